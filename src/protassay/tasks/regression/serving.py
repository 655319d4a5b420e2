"""Training on measured values."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from protassay.core.example import AnyExample
from protassay.tasks.guessing import Guesser
from protassay.tasks.regression.task import RegressionTask
from protassay.tasks.serving import Serving

_MAX_RATIO_OF_SPREADS = 3


class _Guesser(Guesser):
    def constants(self) -> Iterator[str]:
        return iter(self._deciles)

    def shotgun(self, example: AnyExample) -> str:
        return self._whole_range

    def everything(self, example: AnyExample) -> Sequence[str]:
        return self._deciles

    @cached_property
    def _deciles(self) -> list[str]:
        values = np.quantile([each.answer for each in self.examples], np.linspace(0.1, 0.9, 9))
        return list(map(repr, values.tolist()))

    @cached_property
    def _whole_range(self) -> str:
        values = [each.answer for each in self.examples]
        return f"{min(values)!r} to {max(values)!r}"


class RegressionServing(Serving):
    task: RegressionTask

    has_labels = False

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _Guesser(self.task, examples)

    def grader_state(self) -> dict[str, Any]:
        return {"deviation": self.task.deviation}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        self.task.deviation = float(state.get("deviation") or 1)

    def answer_warnings(self, reward: str, answers: Sequence[float]) -> Iterator[str]:
        spreads = [values.std() for values in self.task.values_by_assay(self.task.rows.all) if len(values) > 10]
        if spreads and max(spreads) > _MAX_RATIO_OF_SPREADS * min(spreads):
            yield (
                f"The assays' standard deviations range from {min(spreads):.3g} to {max(spreads):.3g}, but "
                f"{reward} has one scale for all; standardise each assay's values first."
            )
