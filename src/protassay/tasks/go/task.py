"""Reading, asking and grading GO terms."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, starmap
from typing import Any

import numpy as np

from protassay.core.example import AnyExample, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.core.ontology import ASPECTS, GO_ID, Ontology
from protassay.core.replies import marked_answers, outside_reasoning, why_no_answer
from protassay.formats.obo import load_ontology
from protassay.formats.records import read_terms, stated_terms
from protassay.formats.rows import Row, column_name
from protassay.metrics.fmax import CAFA_METRICS, LIST_FMAX, ScoredTerms, curve_columns
from protassay.metrics.metric import AS_LIST, Floats, mean_metric
from protassay.metrics.overlap import set_overlap
from protassay.metrics.propagation import OntologyGraph
from protassay.tasks.go.known import (
    CITATIONS_COLUMN,
    EARLIER_COLUMN,
    KNOWN_COLUMN,
    PAPER_COLUMN,
    GainedTerms,
    GoTerms,
    Known,
    as_truth,
    known_ids,
    read_truth,
)
from protassay.tasks.go.prompt import ANSWER_COLUMNS, HEADINGS, INSTRUCTIONS, choose_context, write_prompt
from protassay.tasks.go.term_scores import TermScores
from protassay.tasks.go.weights import WeightedOntology, weigh_terms
from protassay.tasks.layout import ID_ALIASES, Layout
from protassay.tasks.task import Grade, Task, TaskOptions, TaskRows
from protassay.tasks.written_scores import mentions_scores, written_scores

AS_STORED = {
    "f1": "BioReason-Pro's reward: the F1 of every id in the whole reply against the stored ids, with no ancestors.",
    "precision": "The share of the ids in the whole reply that are stored for the protein.",
    "recall": "The share of the protein's stored ids that the reply names anywhere.",
}
_ONTOLOGY_F1 = mean_metric(
    "ontology_f1",
    "The F1 of the final answer's terms and their ancestors, in which rare terms weigh more. "
    "An aspect in which the protein has no known term is not graded.",
)
STRICT_F1 = mean_metric(
    "strict_ontology_f1", "As ontology_f1, but a term in an aspect where the protein has no known term is false."
)
_FROM_BEFORE = (KNOWN_COLUMN, EARLIER_COLUMN)
_OTHER_SEPARATOR = re.compile(r"GO(?:\\?_|\\:|: |\uff1a)(?=\d{7}(?!\d))")
_OTHER_CASE = re.compile(r"(?<![A-Za-z])[Gg]o:(?=\d{7}(?!\d))")


class GoTask(Task[GoTerms]):
    name = "go"
    layout = Layout(
        "sequence",
        ANSWER_COLUMNS,
        optional=tuple(HEADINGS),
        lists_labels=True,
        answer_name="GO term",
        extra_columns=("go_pred", "setting"),
        also_read=(KNOWN_COLUMN, EARLIER_COLUMN, PAPER_COLUMN),
        telling=(CITATIONS_COLUMN,),
        aliases={
            "id": ID_ALIASES,
            "go_ids": ("gene_ontology_ids", "gene_ontology_go"),
            **{f"go_{aspect}": (column_name(f"Gene Ontology {name}"),) for aspect, name in ASPECTS.items()},
            "protein_function": ("function_cc",),
            "interpro_formatted": ("interpro",),
            "subcellular_location": ("subcellular_location_cc",),
        },
    )
    metrics = (*CAFA_METRICS, _ONTOLOGY_F1, LIST_FMAX, *starmap(mean_metric, AS_STORED.items()), STRICT_F1)
    rewards = ("ontology_f1", "strict_ontology_f1", "f1")

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        self.aspect, self.as_bioreason = self.options.aspect, self.options.protocol == "bioreason"
        self.context = choose_context(self.options.fields, self.rows.columns)
        if self.options.ia:
            # Now, so that a mistake in the file shows before any model is asked.
            self.weighted = weigh_terms(self.ontology, self.options.ia)

    @cached_property
    def ontology(self) -> Ontology:
        return load_ontology(self.options.ontology)

    @cached_property
    def weighted(self) -> WeightedOntology:
        # From all aspects, so that a reply gets one score however it is asked for.
        return weigh_terms(self.ontology, training=map(stated_terms, self.rows.for_grading))

    def read_answer(self, row: Row) -> GoTerms | None:
        terms = self._stated_answer(row)
        if not (terms and (known := read_terms(row, KNOWN_COLUMN))):
            return terms
        gained = Known.of(self.ontology, known).others(terms)
        return GainedTerms({name: aspect for name, aspect in terms.items() if name in gained}, known) or None

    def _stated_answer(self, row: Row) -> GoTerms | None:
        # A table's own aspect columns also know the terms that are newer than the ontology.
        stated = {term: aspect for aspect in ASPECTS for term in read_terms(row, f"go_{aspect}")}
        if self.aspect and f"go_{self.aspect}" in row.cells:
            return {term: aspect for term, aspect in stated.items() if aspect == self.aspect} or None
        return self.asked_terms(read_terms(row, "go_ids") or sorted(stated), stated) or None

    def asked_terms(self, terms: Iterable[str], stated: GoTerms) -> GoTerms:
        aspects = {term: stated.get(term) or self.ontology.aspect(term) for term in terms}
        return {term: aspect for term, aspect in aspects.items() if self.aspect in (None, aspect)}

    def label_parts(self, answer: GoTerms) -> frozenset[str]:
        return frozenset(answer)

    def read_question(self, row: Row) -> Question:
        sequence = self.layout.read_sequence(row)
        fields = {name: sequence if name == "sequence" else row.text(name, join=", ") for name in self.context}
        # Whatever the prompt shows, the baselines know what the protein had before.
        for column in _FROM_BEFORE:
            if column in self.rows.columns:
                fields[column] = " ".join(read_terms(row, column))
        return Question(sequence, fields)

    @property
    def edition(self) -> int:
        return self.options.prompt_edition or max(INSTRUCTIONS)

    def prompt(self, question: Question) -> str:
        shown = dict(question.fields)
        for column in _FROM_BEFORE:
            if (terms := shown.pop(column, "")) and column in self.context:
                shown[column] = self.ontology.name_specific_terms(terms.split())
        return write_prompt(shown, self.aspect, self.edition)

    def truth(self, example: AnyExample) -> list[str]:
        return as_truth(example.answer)

    def example_of(self, truth: Any) -> AnyExample:
        true_ids, known = read_truth(truth)
        gained = Known.of(self.ontology, known).others(true_ids)
        return super().example_of(GainedTerms(dict.fromkeys(sorted(gained)), known))

    def grade(self, reply: str, truth: Any) -> Grade:
        text = _OTHER_SEPARATOR.sub("GO:", outside_reasoning(reply))
        if "go:" in text or "Go:" in text:
            text = _OTHER_CASE.sub("GO:", text)
        answer = next(filter(GO_ID.search, marked_answers(text)), "")
        anywhere, listed, (true_ids, had) = set(GO_ID.findall(reply)), set(GO_ID.findall(answer)), read_truth(truth)
        scores = written_scores(answer)
        final = {name for name in listed if scores.get(name, 1) >= MIN_CONFIDENCE} if scores else listed
        graded, left_out = final, frozenset[int]()
        if had:
            known = Known.of(self.ontology, had)
            anywhere, graded, true_ids = map(known.others, (anywhere, final, true_ids))
            left_out = known.terms
        counts = set_overlap(anywhere, true_ids)._asdict()
        lenient, strict = self.weighted.compare(graded, true_ids, left_out)
        counts |= {"ontology_f1": lenient.f1, "strict_ontology_f1": strict.f1}
        counts |= {"n_predicted": len(anywhere), "n_truth": len(true_ids)}
        if not listed:
            reason = why_no_answer(reply, "the answer holds no GO id")
            return Grade(None, counts, unparsed_reason=reason, answer_text=reply if self.as_bioreason else "")
        if self.as_bioreason:
            return Grade(" ".join(sorted(final)), counts, final, answer_text=reply)
        return Grade(" ".join(sorted(final)), counts, final, answer_text=answer, scores=scores)

    def grade_example(self, example: AnyExample, replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        scores = grade.scores
        is_rated = bool(scores) or (not self.as_bioreason and mentions_scores(grade.answer_text))
        unknown, remapped = self.unknown_and_remapped({*grade.parts, *scores})
        remarks = {"unknown_ids": unknown, "remapped_ids": remapped}
        remarks["unscored_ids"] = len(grade.parts - scores.keys()) * is_rated
        return replace(grade, scores={**dict.fromkeys(grade.parts, 1.0), **scores}, remarks=remarks)

    def pooled_columns(self, answers: Sequence[GoTerms], grades: Sequence[Grade]) -> dict[str, Floats]:
        truths, weights = list(map(self._as_list, answers)), np.array(self.weighted.weights)
        known = [self._as_list(known_ids(answer)) for answer in answers] if any(map(known_ids, answers)) else []
        curves = partial(curve_columns, self._graph, weights, self._namespaces, truths, known=known)
        if self.as_bioreason:
            return curves([self._as_list(set(GO_ID.findall(grade.answer_text))) for grade in grades], roots=True)
        as_given = as_lists = curves([self._as_list(grade.parts) for grade in grades])
        if any(grade.has_scores for grade in grades):
            as_given = curves([self._numbered(grade.scores) for grade in grades])
        return as_given | {AS_LIST + name: column for name, column in as_lists.items()}

    def _as_list(self, names: Iterable[str]) -> ScoredTerms:
        # BioReason-Pro's scorer is the CAFA evaluator, which follows no obsolete term to its replacement.
        if self.as_bioreason:
            names = (name for name in names if name in self.ontology.numbers or name in self.ontology.alternatives)
        return self._numbered(dict.fromkeys(names, 1.0))

    def _numbered(self, scores: Mapping[str, float]) -> ScoredTerms:
        if isinstance(scores, TermScores):
            return scores.numbered
        resolved = list(map(self.ontology.resolve, scores))
        terms = np.fromiter(chain.from_iterable(resolved), np.int64)
        return ScoredTerms(terms, np.fromiter(scores.values(), float).repeat(list(map(len, resolved))))

    @cached_property
    def _graph(self) -> OntologyGraph:
        return OntologyGraph(self.ontology)

    @property
    def _namespaces(self) -> dict[str, int]:
        aspects = self.ontology.aspects
        return {name: aspects.index(name) for name in ASPECTS if name in aspects and self.aspect in (None, name)}

    def metric_settings(self) -> dict[str, str]:
        asked, release = f"aspect:{self.aspect or 'all'}", f"ontology:{self.ontology.release}"
        asked += "|known:excluded" if (has_known := KNOWN_COLUMN in self.rows.columns) else ""
        closed, ia = f"ids:final-answer|{asked}|{release}", f"ia:{self.weighted.signature}"
        curves = f"{closed}|roots:excluded|norm:cafa|prop:max|step:0.01"
        if self.as_bioreason:
            curves = f"protocol:bioreason|ids:whole-reply|{asked}|{release}|roots:kept|norm:cafa|prop:max|scores:1"
        families = {"fmax": curves, "weighted_fmax": f"{curves}|{ia}", "smin": f"{curves}|{ia}"}
        endings = ["", *(f"_{aspect}" for aspect in self._namespaces)]
        as_stored = f"ids:whole-reply|terms:as-stored|{asked}" + (f"|{release}" if self.aspect or has_known else "")
        return {
            **{family + ending: settings for family, settings in families.items() for ending in endings},
            "ontology_f1": f"{closed}|{ia}",
            "strict_ontology_f1": f"{closed}|{ia}",
            **({} if self.as_bioreason else {"list_fmax": curves}),
            **dict.fromkeys(AS_STORED, as_stored),
        }

    def unknown_and_remapped(self, names: Iterable[str]) -> tuple[int, int]:
        resolved = [bool(self.ontology.resolve(name)) for name in names if name not in self.ontology.numbers]
        return resolved.count(False), resolved.count(True)
