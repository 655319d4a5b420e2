"""How the library tells its caller what is going on; only the command line prints."""

import logging
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Protocol

notices = logging.getLogger("protassay")
readings = notices.getChild("read")


class Advance(Protocol):
    def __call__(self, steps: int, status: str = "") -> None:
        """Count finished steps, from any thread. `status` stands beside the count until the next one."""


progress_display: ContextVar[Callable[[str, int | None], Advance]] = ContextVar("progress_display")


def begin_stage(name: str, steps: int | None) -> Advance:
    """`steps` is None where their number is not known."""
    display = progress_display.get(None)
    return display(name, steps) if display else unseen


def unseen(steps: int, status: str = "") -> None:
    """Progress that nobody watches."""


def announce(notes: Iterable[str]) -> None:
    for note in notes:
        notices.warning("%s", note)


def say_read(line: str) -> None:
    """Say what an input was taken for. It is no warning, so Python's logging hides it unless asked."""
    readings.info("%s", line)
