"""The optional parts of the residue task."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from protassay.core.example import Question
from protassay.formats.records import INTERPRO_ID
from protassay.formats.rows import Row
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions
from protassay.tasks.predictor import ListedScores
from protassay.tasks.prompts import Prompts
from protassay.tasks.records import Records
from protassay.tasks.residue.cells import Marked
from protassay.tasks.residue.intervals import Interval, disjoint, likely, runs, written
from protassay.tasks.residue.report import ResidueReport
from protassay.tasks.residue.serving import ResidueServing
from protassay.tasks.residue.task import ResidueTask

if TYPE_CHECKING:
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

_NAMED = re.compile(r"\d{1,9}(?:-\d{1,9})?")


class _Prompts(Prompts):
    def wording(self, question: Question) -> tuple[str, ...]:
        return question.sequence, question.fields["question"]


class _Predictions(Predictions):
    kind = "residues"

    def answer_cells(self, answer: Marked) -> dict[str, Any]:
        pairs = zip(answer.flags, answer.known, strict=True)
        return {"label": [flag if is_known else None for flag, is_known in pairs]}

    def named_label(self, text: str) -> str | None:
        return text if _NAMED.fullmatch(text) else None

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        if stranger := next((name for name in scores if not _NAMED.fullmatch(name)), None):
            raise ValueError(f'"{stranger}" is no position or range, such as 55 or 12-40')
        if any(Interval.named(name).first == 0 for name in scores):
            raise ValueError("there is a position 0, but residues count from 1")
        intervals = (Interval.named(name, score) for name, score in scores.items())
        return written(disjoint(Interval(min(ends), max(ends), score) for *ends, score in intervals))

    def listed_reply(self, question: Question, scores: Sequence[float]) -> str:
        if question.sequence and len(scores) != len(question.sequence):
            raise ValueError(f"there are {len(scores):,} scores for {len(question.sequence):,} residues")
        return written(runs(scores))

    def residue_flags(self, answer: Marked) -> tuple[Sequence[int], Sequence[int]]:
        return answer.flags, answer.known

    def residue_reply(self, scores: Sequence[float], cut_off: float) -> ListedScores:
        intervals = runs(scores)
        return ListedScores(((each.name, each.score) for each in intervals), written(likely(intervals, cut_off)))


class _Records(Records):
    def read_entries(self, row: Row) -> dict[str, str]:
        return dict.fromkeys(INTERPRO_ID.findall(row.text("interpro_id", join=" ")), "")


def _baselines(task: ResidueTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.residue.baselines import ResidueBaselines

    return ResidueBaselines(task, reference)


RESIDUE = Parts(
    ResidueTask,
    baselines=_baselines,
    prompts=_Prompts,
    predictions=_Predictions,
    records=_Records,
    report=ResidueReport,
    serving=ResidueServing,
)
