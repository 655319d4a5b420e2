"""The optional parts of the GO task."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from protassay.core.errors import excerpt
from protassay.core.example import AnyExample, Question
from protassay.core.ontology import ASPECTS, GO_ID
from protassay.formats.records import Record
from protassay.metrics.fmax import ScoredTerms
from protassay.tasks.go.build import GoRows
from protassay.tasks.go.known import EARLIER_COLUMN, KNOWN_COLUMN, PAPER_COLUMN, GoTerms, Known, known_ids
from protassay.tasks.go.prompt import INSTRUCTIONS
from protassay.tasks.go.report import GoReport
from protassay.tasks.go.serving import GoServing
from protassay.tasks.go.speculation import Speculation
from protassay.tasks.go.task import GoTask
from protassay.tasks.go.term_scores import TermScores
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions
from protassay.tasks.predictor import ListedScores, Predictor
from protassay.tasks.prompts import Prompts
from protassay.tasks.records import Records
from protassay.tasks.relatedness import Breakdown, Relatedness

if TYPE_CHECKING:
    from protassay.alignment.searcher import Searcher
    from protassay.metrics.metric import Floats
    from protassay.retrieval.labels import Labels
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

# PANNZER writes the number alone, and spreadsheets drop its zeros.
_GO_NUMBER = re.compile(r"(?:GO[:_ ]?)?([0-9]{1,7})", re.IGNORECASE)
# A run spells millions of scores, most of which have four digits.
_spelled = functools.lru_cache(maxsize=1 << 14, typed=True)(repr)


class _Prompts(Prompts):
    task: GoTask

    edition = max(INSTRUCTIONS)

    @property
    def context(self) -> Sequence[str]:
        return self.task.context

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        return {**question.fields, "aspect": ASPECTS.get(self.task.aspect or "", "all")}


class _Predictions(Predictions):
    task: GoTask

    def answer_cells(self, answer: GoTerms) -> dict[str, Any]:
        return {"go_ids": sorted(answer)}

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        names = () if isinstance(scores, TermScores) else scores
        if stranger := next((name for name in names if not GO_ID.fullmatch(name)), None):
            raise ValueError(f'"{excerpt(stranger)}" is no GO id')
        return "\n".join([f"{name} {_spelled(score)}" for name, score in scores.items() if score > 0])

    def named_label(self, text: str) -> str | None:
        return f"GO:{int(number[1]):07}" if (number := _GO_NUMBER.fullmatch(text)) else None

    def labels(self, answers: Sequence[GoTerms]) -> "Labels":
        from protassay.retrieval.labels import go_labels

        return go_labels(self.task.ontology, answers)

    def label_weights(self) -> "Floats":
        return np.array(self.task.weighted.weights)

    def numbered_reply(
        self, question: Question, names: Sequence[str], scored: ScoredTerms, chosen: int
    ) -> ListedScores:
        ontology = self.task.ontology
        named = scored.terms[:chosen].tolist()
        if known := Known.of(ontology, question.fields.get(KNOWN_COLUMN, "").split()).terms:
            is_new = ~np.isin(scored.terms, list(known))
            scored = ScoredTerms(scored.terms[is_new], scored.scores[is_new])
            named = [term for term in named if term not in known] or scored.terms[:1].tolist()
        return TermScores(ontology, scored, " ".join(ontology.specific([names[term] for term in named])))


class _Relatedness(Relatedness):
    breakdowns: ClassVar = {PAPER_COLUMN: Breakdown("by whether the gain cites a new paper", ("new", "old"))}

    def known_before(self, answer: GoTerms) -> frozenset[str]:
        return known_ids(answer)


class _Records(Records):
    task: GoTask

    def stored_answers(self, record: Record) -> Iterable[GoTerms]:
        return filter(None, [self.task.asked_terms(sorted(record.go), {})])


def _baselines(task: GoTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.go.baselines import GoBaselines

    return GoBaselines(task, reference)


def _untrained(task: GoTask, examples: Sequence[AnyExample], searcher: "Searcher") -> Sequence[Predictor]:
    predicted = {example.id: example.extras["go_pred"] for example in examples}
    baselines = [Speculation(task, predicted)] if any(predicted.values()) else []
    if EARLIER_COLUMN in task.rows.columns:
        earlier = {example.id: example.question.fields[EARLIER_COLUMN] for example in examples}
        baselines.append(Speculation(task, earlier, "known"))
    return baselines


GO = Parts(
    GoTask,
    takes=("aspect", "context", "bioreason"),
    baselines=_baselines,
    untrained_baselines=_untrained,
    prompts=_Prompts,
    predictions=_Predictions,
    relatedness=_Relatedness,
    records=_Records,
    report=GoReport,
    serving=GoServing,
    build=GoRows,
)
