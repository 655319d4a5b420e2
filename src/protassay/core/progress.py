"""How the library tells its caller what is going on; only the command line prints."""

import logging
from collections.abc import Callable, Iterable
from contextvars import ContextVar

notices = logging.getLogger("protassay")

Advance = Callable[[int], None]
"""Counts finished steps, from any thread."""

progress_display: ContextVar[Callable[[str, int | None], Advance]] = ContextVar("progress_display")


def begin_stage(name: str, steps: int | None) -> Advance:
    """`steps` is None where their number is not known."""
    display = progress_display.get(None)
    return display(name, steps) if display else lambda steps: None


def announce(notes: Iterable[str]) -> None:
    for note in notes:
        notices.warning("%s", note)
