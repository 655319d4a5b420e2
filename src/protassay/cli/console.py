"""Everything that a command prints: results on stdout; progress, notices and errors on stderr."""

import json
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

from protassay.core.errors import ProtassayError
from protassay.core.progress import Advance, notices, progress_display, readings
from protassay.core.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Task

_SECONDS_BETWEEN_LOG_LINES = 30
# What was read is said once the work begins, so that an error in the input stands alone.
_waiting_lines: list[str] = []


@contextmanager
def running(level: int = logging.WARNING) -> Iterator[None]:
    """Show progress and notices."""
    handler = _NoticeHandler()
    notices.addHandler(handler)
    notices.setLevel(level)
    readings.setLevel(logging.INFO if level <= logging.WARNING else level)
    try:
        with _progress_shown():
            yield
        _say_what_was_read()
    finally:
        _waiting_lines.clear()
        notices.removeHandler(handler)
        notices.setLevel(logging.NOTSET)
        readings.setLevel(logging.NOTSET)


@contextmanager
def errors_shown(kept: str = "") -> Iterator[None]:
    """Turn a fixable error into one line and an exit status. `kept` says what survives an interruption."""
    try:
        yield
    except BrokenPipeError:
        raise
    except ProtassayError as error:
        _say(f"error: {error}")
        raise typer.Exit(2) from None
    except OSError as error:
        _say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        raise typer.Exit(2) from None
    except MemoryError:
        _say("error: out of memory; use a larger machine or a smaller input")
        raise typer.Exit(2) from None
    except KeyboardInterrupt:
        _say(f"interrupted; {kept}" if kept else "interrupted")
        raise typer.Exit(130) from None


def show(view: "RenderableType") -> None:
    from rich.console import Console

    Console(highlight=False).print(view)


def show_line(line: str) -> None:
    _say_what_was_read()
    typer.echo(printable(line))


def fail_check(cause: str) -> None:
    _say(f"failed: {cause}")
    raise typer.Exit(1)


def show_json(document: object) -> None:
    _say_what_was_read()
    typer.echo(json.dumps(document, indent=2))


def _say(line: str) -> None:
    sys.stderr.write(printable(line) + "\n")


def _say_what_was_read() -> None:
    while _waiting_lines:
        _say(_waiting_lines.pop(0))


class _NoticeHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._read: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        line = record.getMessage()
        if record.name != readings.name:
            _say_what_was_read()
            _say(f"notice: {line}")
        elif line not in self._read:
            # A command may read a file twice.
            self._read.add(line)
            _waiting_lines.append(f"read: {line}")


@contextmanager
def _progress_shown() -> Iterator[None]:
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        # A step of a search can take minutes, and the time left is judged from the steps within this period.
        speed_estimate_period=3600,
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )

    def begin(stage: str, steps: int | None) -> Advance:
        _say_what_was_read()
        bar = bars.add_task(printable(stage), total=steps, status="")
        logged = time.monotonic()

        def advance(steps: int, status: str = "") -> None:
            nonlocal logged
            bars.update(bar, advance=steps, status=status)
            # A batch job's log gets a line now and then instead of a bar.
            if bars.disable and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                logged = time.monotonic()
                _say(_progress_line(stage, bars.tasks[bar], status))

        return advance

    token = progress_display.set(begin)
    try:
        with bars:
            yield
    finally:
        progress_display.reset(token)


def _progress_line(stage: str, task: "Task", status: str) -> str:
    parts = [f"{task.completed:,} of {task.total:,}" if task.total else f"{task.completed:,}"]
    # The first step bears the whole start-up, and would promise days.
    if task.total and task.completed > 1 and task.elapsed:
        parts.append(f"{timedelta(seconds=round(task.elapsed * (task.total / task.completed - 1)))} left")
    return f"{stage}: {', '.join(filter(None, [*parts, status]))}"
