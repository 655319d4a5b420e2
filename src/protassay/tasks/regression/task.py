"""Reading, asking and grading measured values."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from protassay.core.errors import InputError, excerpt
from protassay.core.example import Example, Question
from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.core.text import positions_by
from protassay.formats.rows import Row
from protassay.metrics.metric import Floats
from protassay.tasks.regression.layout import LAYOUT, VALUE, name_of
from protassay.tasks.regression.metrics import METRICS, with_middle
from protassay.tasks.regression.numbers import ANSWER_FORM, MAX_MAGNITUDE, read_number
from protassay.tasks.regression.variants import Variant, find_variants, is_evident, mutated, named_substitutions
from protassay.tasks.task import Grade, Task

_USUAL_RANGE = (0.05, 0.95)


class RegressionTask(Task[float]):
    name = "regression"
    layout = LAYOUT
    metrics = METRICS
    rewards = ("closeness",)

    def read_answer(self, row: Row) -> float | None:
        value: float | None = row.cells.get(VALUE)
        return value

    def read_question(self, row: Row) -> Question:
        asked = {"question": row.text("question")} if "question" in self.rows.columns else {}
        return Question(self.layout.read_sequence(row), asked)

    @cached_property
    def _sequences(self) -> dict[int, str]:
        return {id(row): self.layout.read_sequence(row) for row in self.rows.all}

    def sequences_of(self, rows: Sequence[Row]) -> list[str]:
        """Each of the data's own rows is read only once."""
        return [self._sequences.get(id(row)) or self.layout.read_sequence(row) for row in rows]

    @cached_property
    def stated_wild_types(self) -> dict[str, str]:
        """By sequence, where a row's `mutant` or `wild_type` tells."""
        stated = {}
        for row in self.rows.all if {"mutant", "wild_type"}.intersection(self.rows.columns) else ():
            [sequence], named = self.sequences_of([row]), named_substitutions(name_of(row))
            given = row.text("wild_type", join=" ").upper()
            if len(given) == len(sequence) and given.isascii() and given.isalpha():
                stated[sequence] = given
            elif named and (wild_type := mutated(sequence, (each.undone for each in named))):
                stated[sequence] = wild_type
        return stated

    @cached_property
    def variant_of(self) -> dict[str, Variant]:
        """By sequence, for all rows of the data, so that it is the same for any part of them."""
        return find_variants(
            self.sequences_of(self.rows.all), self.stated_wild_types, self.sequences_of(self.rows.training)
        )

    @cached_property
    def guessed_wild_types(self) -> set[str]:
        """Those that are neither stated nor evident from their variants."""
        sequences, stated = list(self.variant_of), set(self.stated_wild_types.values())
        scans = positions_by(variant.wild_type for variant in self.variant_of.values())
        return {wild for wild in scans.keys() - stated if not is_evident(wild, [sequences[at] for at in scans[wild]])}

    def are_variants(self, sequences: Sequence[str]) -> bool:
        return 2 * sum(sequence in self.variant_of for sequence in sequences) > len(sequences)

    def searched_as(self, sequence: str) -> str:
        """The variants of one protein have the same remote relatives, so one search serves them all."""
        variant = self.variant_of.get(sequence)
        return variant.wild_type if variant else sequence

    def substitutions_in(self, sequence: str) -> str | None:
        """Name them, unless the wild type is in doubt."""
        variant = self.variant_of.get(sequence)
        if not variant or variant.wild_type in self.guessed_wild_types:
            return None
        return ", ".join(each.name for each in variant.substitutions) or "none"

    def values_by_assay(self, rows: Sequence[Row]) -> list[Floats]:
        """Each file and each `subtask` counts as an assay."""
        measured = [row for row in rows if row.cells.get(VALUE) is not None]
        assays = positions_by((row.path, row.text("subtask")) for row in measured).values()
        return [np.array([measured[at].cells[VALUE] for at in places]) for places in assays]

    @cached_property
    def deviation(self) -> float:
        """How far a value typically lies from its assay's median: the error that halves `closeness`."""
        assays = self.values_by_assay(self.rows.for_grading) or self.values_by_assay(self.rows.all)
        deviations = np.concatenate([abs(values - np.median(values)) for values in assays]) if assays else np.zeros(1)
        return float(f"{deviations.mean():.6g}") or 1.0

    @cached_property
    def _scale(self) -> str:
        assays = self.values_by_assay(self.rows.training)
        if len(assays) != 1:
            return ""
        low, high = np.quantile(assays[0], _USUAL_RANGE)
        return f" Most measured values lie between {low:.3g} and {high:.3g}."

    def prompt(self, question: Question) -> str:
        lines = [f"Sequence: {question.sequence}"]
        if substitutions := self.substitutions_in(question.sequence):
            lines.append(f"Substitutions from the wild type: {substitutions}")
        usual = "What value was measured for this protein?"
        if "dms_score" in self.rows.columns:
            usual = "How fit is this variant in a deep mutational scan? A higher value means a fitter protein."
        asked = question.fields.get("question") or usual
        return "\n\n".join(
            [asked + self._scale, "\n".join(lines), f"End your reply with one number in place of X: {ANSWER_FORM}"]
        )

    def truth(self, example: Example[float]) -> str:
        return repr(example.answer)

    def example_of(self, truth: Any) -> Example[float]:
        return super().example_of(_true_value(truth))

    def grade(self, reply: str, truth: Any) -> Grade:
        value, number = _true_value(truth), read_number(outside_reasoning(reply))
        counts = {"truth": value, "predicted": number or 0.0, "has_number": float(number is not None), "assay": 0.0}
        if number is None:
            reason = why_no_answer(reply, "the answer holds no number")
            return Grade(None, counts | {"closeness": 0.0}, unparsed_reason=reason)
        return Grade(repr(number), counts | {"closeness": 0.5 ** (abs(number - value) / self.deviation)})

    def grade_example(self, example: Example[float], replies: Sequence[str]) -> Grade:
        grade = self.grade(replies[0], example.answer)
        return replace(grade, counts=grade.counts | {"assay": _assay_number(example.subtask)})

    def pooled_columns(self, answers: Sequence[float], grades: Sequence[Grade]) -> dict[str, Floats]:
        columns = (np.array([grade.counts[name] for grade in grades]) for name in ("predicted", "has_number", "assay"))
        return {"predicted": with_middle(*columns)}

    def metric_settings(self) -> dict[str, str]:
        settings = {metric.name: "number:final-answer|missing:median|assays:mean" for metric in self.metrics}
        return settings | {"closeness": f"number:final-answer|halved-at:{self.deviation:g}"}


@cache
def _assay_number(subtask: str) -> float:
    """Counts are numbers. This one is the same in every run, and fits a float exactly."""
    return float(int.from_bytes(hashlib.sha256(subtask.encode()).digest()[:6])) if subtask else 0.0


def _true_value(truth: Any) -> float:
    try:
        value = float(truth[0] if isinstance(truth, list) and len(truth) == 1 else truth)
    except (TypeError, ValueError):
        value = np.nan
    if not abs(value) <= MAX_MAGNITUDE:
        raise InputError(f'a reference is "{excerpt(str(truth))}"; expected a number')
    return value
