"""The tasks by name, and the way from a task to its parts."""

from typing import TYPE_CHECKING

from protassay.tasks.go.parts import GO
from protassay.tasks.label.parts import LABEL
from protassay.tasks.mcq.parts import MCQ
from protassay.tasks.pair.parts import PAIR
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions
from protassay.tasks.prompts import Prompts
from protassay.tasks.records import Records
from protassay.tasks.regression.parts import REGRESSION
from protassay.tasks.relatedness import Relatedness
from protassay.tasks.report import Report
from protassay.tasks.residue.parts import RESIDUE
from protassay.tasks.serving import Serving
from protassay.tasks.task import AnyTask, PlainSequences
from protassay.tasks.text.parts import TEXT

if TYPE_CHECKING:
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

# A table is taken for the first task that its columns fit: a GO table may well have a description too.
TASKS: dict[str, Parts] = {parts.task.name: parts for parts in (PAIR, MCQ, GO, TEXT, RESIDUE, REGRESSION, LABEL)}
SEQUENCES = Parts(PlainSequences)


def parts_of(task: AnyTask | type[AnyTask]) -> Parts:
    parts, its_class = TASKS.get(task.name, SEQUENCES), task if isinstance(task, type) else type(task)
    return next((form for form in parts.other_forms if issubclass(its_class, form.task)), parts)


def baselines_of(task: AnyTask, reference: "ReferenceSet") -> "Baselines":
    return parts_of(task).baselines(task, reference)


def prompts_of(task: AnyTask) -> Prompts:
    return parts_of(task).prompts(task)


def predictions_of(task: AnyTask) -> Predictions:
    return parts_of(task).predictions(task)


def relatedness_of(task: AnyTask) -> Relatedness:
    return parts_of(task).relatedness(task)


def records_of(task: AnyTask) -> Records:
    return parts_of(task).records(task)


def report_of(task: AnyTask) -> Report:
    return parts_of(task).report(task)


def serving_of(task: AnyTask) -> Serving:
    return parts_of(task).serving(task)
