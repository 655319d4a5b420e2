"""The optional part of a task that fills knowledge bases, and draws on them."""

from collections.abc import Iterable
from typing import Any

from protassay.formats.records import Record
from protassay.formats.rows import Row
from protassay.tasks.task import AnyTask


class Records:
    """Between a task's rows and a knowledge base's proteins. As it stands, neither says anything of the other."""

    def __init__(self, task: AnyTask) -> None:
        self.task = task

    def read_entries(self, row: Row) -> dict[str, str]:
        """Return the InterPro entries, with their names, that a row's answer adds to a knowledge base."""
        return {}

    def read_enzymes(self, row: Row) -> Iterable[str]:
        """Return the EC numbers that a row's answer adds to a knowledge base."""
        return ()

    def stored_answers(self, record: Record) -> Iterable[Any]:
        """Return what a knowledge base's protein says about this task."""
        return ()
