"""GO rows from annotated proteins, and their gains between two dates as CAFA counts them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from protassay.core.ontology import ASPECTS, newer_terms_notice
from protassay.formats.citations import Citation
from protassay.formats.obo import load_ontology
from protassay.formats.records import Record
from protassay.tasks.build import Change, Gain, RowMaker, RowOptions
from protassay.tasks.go.known import CITATIONS_COLUMN, EARLIER_COLUMN, KNOWN_COLUMN, PAPER_COLUMN

SETTINGS = ("NK", "LK", "PK")
_PROTEIN_BINDING = "GO:0005515"
_ONLY_BINDING, _NO_NEW_PAPER = "gains only protein binding", "no gain from a new paper"


class GoRows(RowMaker):
    answer_name, evidence_of = "GO term", "annotations"

    def __init__(self, options: RowOptions, proteins: Sequence[Record]) -> None:
        super().__init__(options, proteins)
        self.columns = dict.fromkeys(("go_ids", KNOWN_COLUMN, EARLIER_COLUMN, CITATIONS_COLUMN), list[str])
        self.columns[PAPER_COLUMN] = str
        self.uncounted_gains = [_ONLY_BINDING, _NO_NEW_PAPER] if options.new_papers else [_ONLY_BINDING]
        self._ontology = ontology = load_ontology(options.ontology)
        self.ontology_release = ontology.release
        self._binding = ontology.closure(ontology.resolve(_PROTEIN_BINDING))

    def cells(self, protein: Record) -> dict[str, Any]:
        # Without its place in the ontology, a term cannot be told to be a gain. Elsewhere it is graded as itself.
        newer = (name for name in protein.go if not self.options.by_date and self._ontology.lacks_any([name]))
        return {"go_ids": sorted([*self._ids(self._terms(protein.go)), *newer])}

    def requirements(self) -> dict[str, Callable[[Record], object]]:
        unusable = (
            "only roots, or obsolete or unknown terms" if self.options.by_date else "only roots or obsolete terms"
        )
        return {"no GO term": lambda protein: protein.go, unusable: self.has_answer}

    def gains(self, change: Change) -> list[Gain]:
        has, had = self._terms(change.now.go), self._terms(change.before.go)
        known, had_in = self._ontology.closure(had), self._by_aspect(had)
        by_setting: dict[str, dict[str, set[int]]] = {setting: {} for setting in SETTINGS}
        from_new_papers = self._terms(each.term for each in change.citations if self._cites_a_new_paper(each))
        gains = []
        for aspect, terms in self._by_aspect(has - known).items():
            setting = "PK" if aspect in had_in else "LK" if had else "NK"
            kept = terms & from_new_papers if self.options.new_papers else terms
            if self._is_only_binding(terms, has, aspect):
                gains.append(Gain(setting, {}, uncounted=_ONLY_BINDING))
            elif not kept or self._is_only_binding(kept, has, aspect):
                gains.append(Gain(setting, {}, uncounted=_NO_NEW_PAPER))
            else:
                by_setting[setting][aspect] = kept
        before = {
            KNOWN_COLUMN: self._ids(had),
            EARLIER_COLUMN: self._ids(self._terms(change.said_before.go) - known),
        }
        for setting, gained in by_setting.items():
            if terms := set().union(*gained.values()):
                cells = {"go_ids": self._ids(terms), **before, **self._cited(terms, change.citations)}
                gains.append(Gain(setting, cells, gained))
        return gains

    def _is_only_binding(self, gained: set[int], has: set[int], aspect: str) -> bool:
        return (self._by_aspect(has)[aspect] if self.options.binding_gains else gained) <= self._binding

    def _cites_a_new_paper(self, citation: Citation) -> bool:
        return 0 < self.options.newest_old_paper < citation.newest_paper

    def _cited(self, gained: set[int], citations: Sequence[Citation]) -> dict[str, Any]:
        lines, is_new = set(), False
        for citation in citations:
            for name in self._ids(self._terms([citation.term]) & gained):
                parts = citation.evidence, citation.references, citation.date
                lines.add(" ".join([name, *(part or "-" for part in parts)]))
                is_new = is_new or self._cites_a_new_paper(citation)
        paper = "new" if is_new else "old" if self.options.newest_old_paper else None
        return {CITATIONS_COLUMN: sorted(lines) or None, PAPER_COLUMN: paper}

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
        if self.options.by_date and not self.options.newest_old_paper:
            yield "The sources do not both cite PubMed ids for their terms, so nothing tells which papers are new."

    def _terms(self, names: Iterable[str]) -> set[int]:
        ontology = self._ontology
        return {term for name in names for term in ontology.resolve(name) if ontology.parents[term]}

    def _by_aspect(self, terms: set[int]) -> dict[str, set[int]]:
        found = defaultdict(set)
        for term in sorted(terms):
            if aspect := self._ontology.aspects[self._ontology.namespaces[term]]:
                found[aspect].add(term)
        return found

    def _ids(self, terms: set[int]) -> list[str]:
        return sorted(self._ontology.ids[term] for term in terms)
