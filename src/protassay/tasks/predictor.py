"""The one way in which baselines and users' own methods answer."""

from collections.abc import ItemsView, Iterable, Iterator, Mapping, Sequence, ValuesView
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    import polars as pl

Prediction = str | float | Mapping[str, float] | Sequence[float]


@runtime_checkable
class Predictor(Protocol):
    """A method of your own, such as a classifier, for `protassay.evaluate`.

    If the object also has `fit(train)`, that is called first, with the labelled training rows as a polars DataFrame:
    `id`, `subtask`, `sequence`, the context that prompts show, and the answer (`go_ids`; `description` and
    `metadata`; `label`; `answer`; or `correct_ipr`).
    """

    @property
    def name(self) -> str:
        """Names the result."""

    def predict(self, questions: "pl.DataFrame") -> Sequence[Prediction]:
        """Return for each row, in order, a reply as a model would write it, or labels with scores from 0 to 1.

        For the regression task a prediction may be a number, and for the pair task a probability.
        For the residue task, a prediction may also be a list or array with a score for each residue.
        `questions` has `id`, `subtask`, `sequence`, `prompt` and the context that prompts show, never an answer.
        """


class ListedScores(Mapping[str, float]):
    """Scored labels, together with the plain list that the predictor would commit to."""

    def __init__(self, scores: Iterable[tuple[str, float]], reply: str) -> None:
        self._scores, self.reply = dict(scores), reply

    def as_dict(self) -> dict[str, float]:
        """A subclass may keep its scores in a smaller form."""
        return self._scores

    def lowest(self) -> float:
        return min(self.values(), default=1)

    def __getitem__(self, label: str) -> float:
        return self.as_dict()[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.as_dict())

    def __len__(self) -> int:
        return len(self.as_dict())

    def items(self) -> ItemsView[str, float]:
        return self.as_dict().items()

    def values(self) -> ValuesView[float]:
        return self.as_dict().values()
