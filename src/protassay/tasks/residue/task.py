"""Reading, asking and grading residues."""

import re
from collections.abc import Sequence
from itertools import islice, starmap
from typing import Any

from protassay.core.example import Example, Protein, Question
from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.formats.rows import Row, Table
from protassay.metrics.metric import Floats
from protassay.tasks.layout import ID_ALIASES, Layout
from protassay.tasks.residue.cells import LABEL_COLUMNS, Marked, as_marked, label_column, looks_like_flags, read_flags
from protassay.tasks.residue.intervals import LIKELY, Interval, likely, written
from protassay.tasks.residue.replies import read_intervals
from protassay.tasks.residue.scoring import RESIDUE_METRICS, count_residues, scored_columns
from protassay.tasks.task import Grade, Task

_ANY_REGION = "a functional site, a motif or a domain"
# VenusX says what is marked only in the names of its data sets.
_VENUSX_REGIONS = {
    "act": "an active site",
    "bindi": "a binding site",
    "dom": "a domain",
    "evo": "a conserved site",
    "motif": "a motif",
}
_VENUSX_NAME = re.compile(r"venusx_res_([a-z]+)_", re.IGNORECASE)
_ROWS_TO_TELL_BY = 100


def _asked(row: Row) -> str:
    named = _VENUSX_NAME.findall(f"{row.path} {row.text('subtask')}") or [row.text("annotation")]
    region = _VENUSX_REGIONS.get(named[-1].lower(), _ANY_REGION)
    return row.text("question") or f"Which residues of this protein belong to {region}?"


class _Layout(Layout):
    def answer_columns(self, table: Table) -> Sequence[str]:
        return super().answer_columns(table)[:1]

    def fits(self, table: Table) -> bool:
        labelled = (row for row in table.rows if row.cells.get(label_column(row)))
        return super().fits(table) and any(map(looks_like_flags, islice(labelled, _ROWS_TO_TELL_BY)))

    def cells_from_path(self, row: Row) -> dict[str, str]:
        return {"question": _asked(row)} if _VENUSX_NAME.search(str(row.path)) else {}


class ResidueTask(Task[Marked]):
    name = "residue"
    layout = _Layout(
        "sequence",
        LABEL_COLUMNS,
        optional=("question",),
        aliases={"id": (*ID_ALIASES, "uid"), "sequence": ("seq_full", "protein_sequence")},
        telling=("interpro_id", "interpro_label", "seq_fragment", "start", "end"),
        also_read=("annotation",),
    )
    metrics = RESIDUE_METRICS
    rewards = ("residue_f1", "residue_precision", "residue_recall")
    _knows_lengths = True

    def read_answer(self, row: Row) -> Marked | None:
        return read_flags(row, len(self.layout.read_sequence(row)))

    def read_question(self, row: Row) -> Question:
        return Question(self.layout.read_sequence(row), {"question": _asked(row)})

    def label_parts(self, answer: Marked) -> frozenset[str]:
        """Relatives share an entry far more often than positions."""
        return frozenset([answer.entry] if answer.entry else (each.name for each in answer.intervals))

    def prompt(self, question: Question) -> str:
        return (
            f"{question.fields['question']}\n\nSequence of {len(question.sequence)} residues: {question.sequence}\n\n"
            "Number the residues from 1. Write each stretch as FIRST-LAST and a lone residue as its number, joined by "
            "commas, or write none. You may follow each with its probability in brackets. "
            "End your reply with that list in place of X: [ANSWER]X[/ANSWER]"
        )

    def truth(self, example: Example[Marked]) -> str:
        return example.answer.text

    def example_of(self, truth: Any) -> Example[Marked]:
        marked = as_marked(truth)
        self._knows_lengths &= bool(marked.length)
        return Example(Protein("", ""), "", marked, Question("X" * marked.length))

    def grade(self, reply: str, truth: Any) -> Grade:
        marked, scored = as_marked(truth), read_intervals(outside_reasoning(reply))
        if scored is None:
            reason = why_no_answer(reply, "the answer names no residue")
            return Grade(None, count_residues(None, marked), unparsed_reason=reason)
        named = likely(scored)
        is_outside = bool(marked.length and scored and (scored[0].first < 1 or scored[-1].last > marked.length))
        return Grade(
            written(named),
            count_residues(named, marked),
            {each.name for each in named},
            scores={each.name: each.score for each in scored},
            remarks={"outside": is_outside},
        )

    def pooled_columns(self, answers: Sequence[Marked], grades: Sequence[Grade]) -> dict[str, Floats]:
        return scored_columns([sorted(starmap(Interval.named, grade.scores.items())) for grade in grades], answers)

    def metric_settings(self) -> dict[str, str]:
        how = f"ranges:final-answer|pooled|named-from:{LIKELY}"
        # References that are only ranges do not say how many residues are not in them.
        return {metric.name: how for metric in self.metrics if metric.per_example or self._knows_lengths}
