"""The tasks. Each folder holds all that is particular to one; `task.py` says what that is."""

from protassay.tasks.go.task import GoTask
from protassay.tasks.label.task import LabelTask
from protassay.tasks.mcq.task import McqTask
from protassay.tasks.residue.task import ResidueTask
from protassay.tasks.task import AnyTask
from protassay.tasks.text.task import TextTask

# A table is taken for the first task that its columns fit: a GO table may well have a description too.
TASKS: dict[str, type[AnyTask]] = {
    "mcq": McqTask,
    "go": GoTask,
    "text": TextTask,
    "residue": ResidueTask,
    "label": LabelTask,
}
