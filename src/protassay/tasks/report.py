"""The optional part of a task that words its results."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, ClassVar

from protassay.tasks.task import AnyTask, Grade

if TYPE_CHECKING:
    import polars as pl

    from protassay.core.summary import Summary

PART_LISTS = ("matched", "false", "missed", "implied", "ungraded")
Details = dict[str, str | int | float]


class Report:
    """What reports say of a task. The class methods serve a stored run, whose data is not at hand."""

    title: ClassVar[str] = ""
    """If not the task's name."""
    terminal_metrics: ClassVar[Sequence[str]] = ()
    """Shown beside the one that ranks."""
    groupings: ClassVar[Mapping[str, str]] = {}
    """The extra columns that scores are broken down by, each with its heading."""
    metric_parts: ClassVar[Mapping[str, Sequence[str]]] = {}
    """The breakdowns that split a metric and not the examples, each with the endings of those metrics' names."""
    baseline_meanings: ClassVar[Mapping[str, str]] = {}
    """Of the baselines that are its own."""
    lists_parts: ClassVar[bool] = True
    """Whether the report lists a reply's matched, false and missed labels."""
    groups_a_lone_subtask: ClassVar[bool] = False
    without_answer: ClassVar[str] = "score zero"
    """What examples do that have no prediction."""
    scores_covered: ClassVar[bool] = False
    """Whether results are also scored on the examples that all of them answer."""
    plots_numbers: ClassVar[bool] = False
    """Whether predictions and references are numbers, which the page plots against each other."""

    def __init__(self, task: AnyTask) -> None:
        self.task = task

    def compare_parts(self, answer: Any, grade: Grade) -> Mapping[str, Set[str]]:
        """Return the labels of a reply and its answer under any of the headings in `PART_LISTS`."""
        predicted, truth = set(grade.parts), self.task.label_parts(answer)
        return {"matched": predicted & truth, "false": predicted - truth, "missed": truth - predicted}

    @classmethod
    def positions(cls, reference: str) -> int:
        """Return how many positions the report draws an example's parts along, if they are ranges such as 12-40."""
        return 0

    def label_names(self, labels: Iterable[str]) -> Mapping[str, str]:
        """Return the names of those labels that are ids, for the report. It may be asked with no rows at hand."""
        return {}

    def details(self, answers: Sequence[Any]) -> Details:
        """Return the facts that a reader needs to interpret scores against these answers."""
        return {}

    def leakage_details(self, examples: "pl.DataFrame") -> dict[str, float]:
        """Return leakage as a paper measures it, from the columns of `examples.parquet` that are about examples."""
        return {}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        """Put a finished run's details into words."""
        return ()

    @classmethod
    def caveats(cls, summary: "Summary") -> Iterable[str]:
        """Say what a reader must know beside the verdict."""
        return ()
