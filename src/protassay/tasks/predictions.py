"""The optional part of a task that deals with predictions which are not prose: labels, scores and numbers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from protassay.core.example import Question
from protassay.tasks.predictor import Prediction
from protassay.tasks.task import AnyTask, Grade

if TYPE_CHECKING:
    from protassay.metrics.fmax import ScoredTerms
    from protassay.metrics.metric import Floats
    from protassay.retrieval.labels import Labels

TargetKind = Literal["labels", "residues", "number"]


class Predictions:
    """Between a task and methods that do not write. As it stands, this suits an answer that is one short label."""

    kind: ClassVar[TargetKind] = "labels"
    """What a method that is fitted on the training rows predicts for an example."""
    is_probability: ClassVar[bool] = False
    """Whether the number is the probability of a yes, where an answer is 0 or 1."""
    takes_probes: ClassVar[bool] = True
    """False where an answer does not follow from a protein and a fixed set of labels."""

    def __init__(self, task: AnyTask) -> None:
        self.task = task

    def answer_cells(self, answer: Any) -> dict[str, Any]:
        """Return an answer as the columns that a predictor's `fit` gets."""
        return {self.task.layout.answers[0]: answer}

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Return the reply that stands for a predictor's scored labels. Raise ValueError for one that is no label."""
        return max(scores, key=scores.__getitem__, default="")

    def named_label(self, text: str) -> str | None:
        """Return the one label that a cell of a prediction file names, as replies spell it; None for any other text."""
        return None

    def listed_reply(self, question: Question, scores: Sequence[float]) -> str:
        """Return the reply that stands for a predictor's plain list of scores, or raise ValueError."""
        raise ValueError("a list of scores names no labels; expected text, or a mapping of labels to scores")

    def majority(self, grades: Sequence[Grade]) -> float | None:
        """Score the commonest answer in one example's samples, if an answer is one choice. See `commonest`."""
        return None

    def number_reply(self, number: float) -> str:
        """Return the reply that stands for a plain number, or raise ValueError. NaN is no answer."""
        raise ValueError("a number names no label; expected text, or a mapping of labels to scores")

    def labels(self, answers: Sequence[Any]) -> "Labels":
        """Return the labels that a classifier is to learn from these answers."""
        from protassay.retrieval.labels import flat_labels

        return flat_labels([self.task.label_parts(answer) for answer in answers])

    def label_weights(self) -> "Floats | None":
        """Return what each of those labels counts for in an F1, if not the same."""
        return None

    def numbered_reply(
        self, question: Question, names: Sequence[str], scored: "ScoredTerms", chosen: int
    ) -> Prediction:
        """As `labelled_reply`, from the labels' places among those of `labels`, and how many of them are chosen."""
        named = list(map(names.__getitem__, scored.terms.tolist()))
        return self.labelled_reply(question, dict(zip(named, scored.scores.tolist(), strict=True)), named[:chosen])

    def labelled_reply(self, question: Question, scores: Mapping[str, float], chosen: Sequence[str]) -> Prediction:
        """Return the reply of a classifier that has its own cut-off. Both lists have the likeliest label first."""
        return self.scored_reply(question, dict.fromkeys(chosen, 1.0))

    def residue_flags(self, answer: Any) -> tuple[Sequence[int], Sequence[int]]:
        """Return for each residue whether it is marked, and whether that is known."""
        raise TypeError(f"the {self.task.name} task marks no residues")

    def residue_reply(self, scores: Sequence[float], cut_off: float) -> Prediction:
        raise TypeError(f"the {self.task.name} task marks no residues")

    def variant(self, sequence: str) -> tuple[str, Sequence[tuple[int, str, str]]] | None:
        """Return a variant's wild type and substitutions: each a position from 0, the wild residue and the new one."""
        return None


def commonest(grades: Sequence[Grade]) -> Grade:
    """Return the first grade with the commonest prediction. A reply with no answer has no vote."""
    votes = Counter(grade.prediction for grade in grades if grade.prediction is not None)
    return max(grades, key=lambda grade: votes[grade.prediction or ""])
