"""`grader.json`: what a task has learnt from a data set, so that it grades alike with no data at hand."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from protassay.formats.files import write_text
from protassay.formats.stored import read_stored
from protassay.tasks.registry import serving_of
from protassay.tasks.task import AnyTask

GRADER_FORMAT = 1


class _StoredGrader(BaseModel, extra="allow"):
    """The task's `grader_state` stands beside these."""

    format: int
    ontology: dict[str, Any] | None
    weights: list[float] | None
    vocabulary: dict[str, str] | None
    marked_answers: bool = False
    """Whether all the exported prompts ask for a marked answer."""


def save_grader(task: AnyTask, path: Path) -> str:
    """Return the text that was written."""
    state = dict.fromkeys(_StoredGrader.model_fields) | {"format": GRADER_FORMAT, "marked_answers": True}
    state |= serving_of(task).grader_state()
    write_text(path, text := _StoredGrader.model_validate(state).model_dump_json())
    return text


def read_grader(path: Path) -> dict[str, Any]:
    return dict(read_stored(path, _StoredGrader, GRADER_FORMAT, "a grader saved by `protassay export`"))
