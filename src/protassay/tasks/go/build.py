"""GO rows from annotated proteins, and their gains between two dates as CAFA counts them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from protassay.core.ontology import ASPECTS, newer_terms_notice
from protassay.formats.obo import load_ontology
from protassay.formats.records import Record
from protassay.tasks.build import Gain, RowMaker, RowOptions
from protassay.tasks.go.known import KNOWN_COLUMN

SETTINGS = ("NK", "LK", "PK")
_PROTEIN_BINDING = "GO:0005515"


class GoRows(RowMaker):
    answer_name, evidence_of, trivial_gain = "GO term", "annotations", "gains only protein binding"

    def __init__(self, options: RowOptions, proteins: Sequence[Record]) -> None:
        super().__init__(options, proteins)
        self.columns = {"go_ids": list[str], KNOWN_COLUMN: list[str]}
        self._ontology = ontology = load_ontology(options.ontology)
        self.ontology_release = ontology.release
        self._binding = ontology.closure(ontology.resolve(_PROTEIN_BINDING))

    def cells(self, protein: Record) -> dict[str, Any]:
        # Without its place in the ontology, a term cannot be told to be a gain. Elsewhere it is graded as itself.
        newer = (name for name in protein.go if not self.options.by_date and self._ontology.lacks_any([name]))
        return {"go_ids": sorted([*self._ids(self._terms(protein)), *newer])}

    def requirements(self) -> dict[str, Callable[[Record], object]]:
        unusable = (
            "only roots, or obsolete or unknown terms" if self.options.by_date else "only roots or obsolete terms"
        )
        return {"no GO term": lambda protein: protein.go, unusable: self.has_answer}

    def gains(self, now: Record, before: Record) -> list[Gain]:
        had = self._terms(before)
        known, had_in = self._ontology.closure(had), self._by_aspect(had)
        by_setting: dict[str, dict[str, set[int]]] = {setting: {} for setting in SETTINGS}
        gains = []
        for aspect, terms in self._by_aspect(self._terms(now) - known).items():
            setting = "PK" if aspect in had_in else "LK" if had else "NK"
            judged = self._by_aspect(self._terms(now))[aspect] if self.options.binding_gains else terms
            if judged <= self._binding:
                gains.append(Gain(setting, {}, counts=False))
            else:
                by_setting[setting][aspect] = terms
        return gains + [
            Gain(setting, {"go_ids": self._ids(set().union(*gained.values())), KNOWN_COLUMN: self._ids(had)}, gained)
            for setting, gained in by_setting.items()
            if gained
        ]

    def tally(self, gains: Sequence[Gain]) -> dict[str, dict[str, int]]:
        return {
            setting: {
                aspect: sum(gain.setting == setting and aspect in gain.aspects for gain in gains) for aspect in ASPECTS
            }
            for setting in SETTINGS
        }

    def notes(self) -> Iterator[str]:
        annotated = [protein.go for protein in self.proteins if protein.go]
        if lacking := sum(map(self._ontology.lacks_any, annotated)):
            fate = "is left out" if self.options.by_date else "earns no credit for its ancestors"
            yield newer_terms_notice(lacking / len(annotated), "annotated proteins", self._ontology.release, fate)

    def _terms(self, protein: Record) -> set[int]:
        ontology = self._ontology
        return {term for name in protein.go for term in ontology.resolve(name) if ontology.parents[term]}

    def _by_aspect(self, terms: set[int]) -> dict[str, set[int]]:
        found = defaultdict(set)
        for term in sorted(terms):
            if aspect := self._ontology.aspects[self._ontology.namespaces[term]]:
                found[aspect].add(term)
        return found

    def _ids(self, terms: set[int]) -> list[str]:
        return sorted(self._ontology.ids[term] for term in terms)
