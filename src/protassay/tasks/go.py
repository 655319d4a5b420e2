"""Gene Ontology term prediction."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.example import Example, Question
from protassay.core.ontology import ASPECTS, GO_ID, Ontology
from protassay.core.replies import why_no_answer
from protassay.formats.records import read_terms
from protassay.formats.rows import Row, column_name
from protassay.formats.sequences import read_sequence
from protassay.metrics.fmax import ScoredTerms, cafa_metrics, curve_columns, list_fmax
from protassay.metrics.metric import AS_LIST, Floats, Metric, mean_metric
from protassay.metrics.ontology_f1 import WeightedOntology
from protassay.metrics.overlap import set_overlap
from protassay.metrics.propagation import Graph
from protassay.tasks.go_replies import as_reply, final_answer
from protassay.tasks.go_scores import mentions_scores, written_scores
from protassay.tasks.task import Grade, Task

ANSWER_COLUMNS = ("go_ids", *(f"go_{aspect}" for aspect in ASPECTS))
HEADINGS = {
    "id": "Protein ID",
    "protein_names": "Name",
    "organism": "Organism",
    "sequence": "Sequence",
    "protein_function": "Known function",
    "subcellular_location": "Subcellular location",
    "interpro_formatted": "InterPro entries",
    "ppi_formatted": "Interaction partners",
    "go_pred": "GO-GPT speculations (may be wrong)",
}

GoTerms = Mapping[str, str | None]
"""Term ids as stored, each with its aspect where that is known."""


@dataclass(frozen=True)
class GoQuestion(Question):
    shown: tuple[tuple[str, str], ...]
    """The prompt's fields, as (column, text)."""
    speculation: str


def choose_context(named: Sequence[str] | None, columns: Collection[str]) -> list[str]:
    """Return the columns that prompts show, in a fixed order."""
    standard = [column for column in HEADINGS if column in columns]
    if named is None:
        # The curated function text all but states the answer.
        return [column for column in standard if column != "protein_function"]
    wanted = {"id" if name == "protein_id" else name for name in map(column_name, named)} - {""}
    if "all" in wanted:
        wanted = wanted - {"all"} | set(standard)
    if answers := wanted.intersection(ANSWER_COLUMNS):
        raise InputError(f"--context names {listing(sorted(answers))}, which holds the answer")
    if not wanted or not wanted.issubset(columns):
        unknown = listing(sorted(wanted.difference(columns))) or "nothing"
        raise InputError(f"--context names {unknown}; the data offers all, {listing(standard, 9)}")
    return [column for column in standard if column in wanted] + sorted(wanted.difference(standard))


class GoLabeller:
    name = "go"

    def __init__(self, ontology: Ontology, aspect: str | None) -> None:
        if aspect is not None and aspect not in ASPECTS:
            raise InputError(f'--aspect is "{excerpt(aspect)}"; expected mf, bp or cc')
        self.ontology = ontology
        self.aspect = aspect

    def read_sequence(self, row: Row) -> str:
        return read_sequence(row, "sequence")

    def read_answer(self, row: Row) -> GoTerms | None:
        # A table's own aspect columns also know the terms that are newer than the ontology.
        stated = {term: aspect for aspect in ASPECTS for term in read_terms(row, f"go_{aspect}")}
        if self.aspect and f"go_{self.aspect}" in row.cells:
            return {term: aspect for term, aspect in stated.items() if aspect == self.aspect} or None
        terms = {
            term: stated.get(term) or self.ontology.aspect(term) for term in read_terms(row, "go_ids") or sorted(stated)
        }
        return {term: aspect for term, aspect in terms.items() if self.aspect in (None, aspect)} or None

    def label(self, answer: GoTerms) -> Hashable:
        return frozenset(answer)

    def label_parts(self, answer: GoTerms) -> frozenset[str]:
        return frozenset(answer)


class GoTask(GoLabeller, Task[GoQuestion, GoTerms]):
    context: Sequence[str] = ()
    metrics: Sequence[Metric] = ()

    def __init__(
        self, weighted: WeightedOntology, aspect: str | None, context: Sequence[str], protocol: str = "default"
    ) -> None:
        super().__init__(weighted.ontology, aspect)
        self.weighted = weighted
        self.context = context
        self._as_bioreason = protocol == "bioreason"
        self._namespaces = {
            name: namespace
            for name in ASPECTS
            if aspect in (None, name)
            for namespace, its_aspect in enumerate(self.ontology.aspects)
            if its_aspect == name
        }
        asked, release = f"aspect:{aspect or 'all'}", f"ontology:{self.ontology.release}"
        as_stored = f"ids:whole-reply|terms:as-stored|{asked}" + (f"|{release}" if aspect else "")
        closed = f"ids:final-answer|{asked}|{release}"
        aspects, rule = list(self._namespaces), "norm:cafa|prop:max"
        curves = listed = f"{closed}|roots:excluded|{rule}|step:0.01"
        if self._as_bioreason:
            curves = f"protocol:bioreason|ids:whole-reply|{asked}|{release}|roots:kept|{rule}|scores:1"
        self.metrics = [
            *cafa_metrics(aspects, curves, weighted.signature),
            mean_metric("ontology_f1", f"{closed}|ia:{weighted.signature}"),
            *([] if self._as_bioreason else [list_fmax(aspects, listed)]),
            *(mean_metric(name, as_stored) for name in ("f1", "precision", "recall")),
        ]

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.ontology)

    def read_question(self, row: Row) -> GoQuestion:
        sequence = self.read_sequence(row)
        fields = [(name, sequence if name == "sequence" else row.text(name, join=", ")) for name in self.context]
        return GoQuestion(sequence, tuple(field for field in fields if field[1]), row.text("go_pred", join=" "))

    def prompt(self, question: GoQuestion) -> str:
        asked = (
            f"in the {ASPECTS[self.aspect]} aspect only"
            if self.aspect
            else "in all three aspects: molecular function, biological process and cellular component"
        )
        fields = "\n".join(
            HEADINGS.get(column, column) + (":\n" if "\n" in text or text.startswith("- ") else ": ") + text
            for column, text in question.shown
        )
        return (
            f"Predict this protein's Gene Ontology (GO) terms {asked}.\n\n{fields}\n\n"
            "Reason about what the protein does, then list your terms by id, each written as GO:XXXXXXX "
            "with seven digits. Every id anywhere in your reply counts as a prediction."
        )

    def grade(self, example: Example[GoQuestion, GoTerms], reply: str) -> Grade:
        answer, anywhere = final_answer(reply), set(GO_ID.findall(reply))
        final, scores = set(GO_ID.findall(answer)), written_scores(answer)
        counts = set_overlap(anywhere, example.answer.keys())._asdict()
        counts["ontology_f1"] = self.weighted.compare(final, example.answer).f1
        scored = [(term, scores.get(name, 1.0)) for name in final for term in self.ontology.resolve(name)]
        terms = ScoredTerms(np.array([term for term, _ in scored], np.int64), np.array([score for _, score in scored]))
        unknown, remapped = self._unknown_and_remapped(final)
        unscored = len(final - scores.keys()) if scores or mentions_scores(answer) else 0
        return Grade(
            as_reply(final) or None,
            counts,
            final,
            terms,
            {"unknown_ids": unknown, "remapped_ids": remapped, "unscored_ids": unscored},
            None if final else why_no_answer(reply, "the answer holds no GO id"),
            self._as_list(anywhere if self._as_bioreason else final),
        )

    def pooled_columns(self, answers: Sequence[GoTerms], grades: Sequence[Grade]) -> dict[str, Floats]:
        truths, nothing = list(map(self._as_list, answers)), ScoredTerms.certain([])
        curves = partial(curve_columns, self.graph, np.array(self.weighted.weights), self._namespaces, truths)
        as_lists = curves([grade.listed_terms or nothing for grade in grades], roots=self._as_bioreason)
        if self._as_bioreason:
            return as_lists
        scored = [grade.scored_terms or nothing for grade in grades]
        as_given = curves(scored) if any((terms.scores < 1).any() for terms in scored) else as_lists
        return as_given | {AS_LIST + name: column for name, column in as_lists.items()}

    def _as_list(self, names: Iterable[str]) -> ScoredTerms:
        # BioReason-Pro's scorer is the CAFA evaluator, which follows no obsolete term to its replacement.
        ontology = self.ontology
        if self._as_bioreason:
            names = (name for name in names if name in ontology.numbers or name in ontology.alternatives)
        return ScoredTerms.certain([term for name in names for term in ontology.resolve(name)])

    def show_answer(self, example: Example[GoQuestion, GoTerms]) -> str:
        return as_reply(example.answer)

    def details(self, answers: Sequence[GoTerms]) -> dict[str, str | int | float]:
        unknown, remapped = self._unknown_and_remapped({term for answer in answers for term in answer})
        return {
            "aspect": self.aspect or "all",
            "ontology": self.ontology.release,
            "unknown_terms": unknown,
            "remapped_terms": remapped,
            "ia": self.weighted.source,
            **({"protocol": "bioreason"} if self._as_bioreason else {}),
        }

    def _unknown_and_remapped(self, names: Iterable[str]) -> tuple[int, int]:
        resolved = [bool(self.ontology.resolve(name)) for name in names if name not in self.ontology.numbers]
        return resolved.count(False), resolved.count(True)


def stated_terms(row: Row) -> list[str]:
    """Return a row's ids in all aspects, as `read_answer` chooses them."""
    return read_terms(row, "go_ids") or [term for aspect in ASPECTS for term in read_terms(row, f"go_{aspect}")]
