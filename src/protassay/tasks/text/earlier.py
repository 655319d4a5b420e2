"""The baseline that copies what the old files of a table by date said of a protein."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from protassay.core.example import AnyExample
from protassay.tasks.predictor import Predictor
from protassay.tasks.task import AnyTask

if TYPE_CHECKING:
    import polars as pl

    from protassay.alignment.searcher import Searcher

EARLIER_COLUMN = "old_description"


@dataclass(frozen=True)
class _Known:
    by_sequence: Mapping[str, str]
    name: str = "known"

    def predict(self, questions: "pl.DataFrame") -> list[str]:
        return [self.by_sequence.get(sequence, "") for sequence in questions["sequence"]]


def known_baselines(task: AnyTask, examples: Sequence[AnyExample], searcher: "Searcher") -> Sequence[Predictor]:
    if EARLIER_COLUMN not in task.rows.columns:
        return []
    said = sorted((task.layout.read_sequence(row), row.text(EARLIER_COLUMN)) for row in task.rows.evaluated)
    return [_Known(dict(said))]
