"""A task together with its optional parts. A part imports its task, and the task never imports it back."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from protassay.core.example import Annotated, AnyExample
from protassay.tasks.build import RowMaker
from protassay.tasks.predictions import Predictions
from protassay.tasks.predictor import Predictor
from protassay.tasks.prompts import Prompts
from protassay.tasks.records import Records
from protassay.tasks.relatedness import Relatedness
from protassay.tasks.report import Report
from protassay.tasks.serving import Serving
from protassay.tasks.task import AnyTask

if TYPE_CHECKING:
    from protassay.alignment.searcher import Searcher
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines


def _usual_baselines(task: AnyTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.baselines import Baselines

    return Baselines(task, reference)


@dataclass(frozen=True)
class Parts:
    """`Parts(MyTask)` works with every command. Each further field replaces one default."""

    task: type[AnyTask]
    takes: Collection[str] = ()
    """Which of aspect, context, rotate and homologs mean something here, and the names of the task's protocols."""
    baselines: Callable[[Any, "ReferenceSet"], "Baselines"] = _usual_baselines
    """A function that imports them when it is called, so that a reward does not load the search."""
    untrained_baselines: Callable[[Any, Sequence[AnyExample], "Searcher"], Sequence[Predictor]] | None = None
    """Those that need no training rows."""
    prompts: type[Prompts] = Prompts
    predictions: type[Predictions] = Predictions
    relatedness: type[Relatedness] = Relatedness
    records: type[Records] = Records
    report: type[Report] = Report
    serving: type[Serving] = Serving
    build: type[RowMaker] | None = None
    """How `data build` makes its table from annotated proteins."""
    build_from_fragments: Callable[[Sequence[Annotated[str]], int, str, int], list[dict[str, Any]]] | None = None
    """Or from fragments with their entries: given those, the number of rows, `--negatives` and the seed."""
    other_forms: Sequence["Parts"] = ()
    """The task in other layouts, which are tried first. They share its name and metrics."""
    training_forms: Sequence[type[AnyTask]] = ()
    """Subclasses of the task, for further layouts that `--train` may have."""

    @property
    def forms(self) -> list[type[AnyTask]]:
        return [*(form.task for form in self.other_forms), self.task]
