"""Work that goes on in another thread while its caller does something else."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from typing import TypeVar

from protassay.core.progress import Advance, progress_display, unseen

_Result = TypeVar("_Result")


@contextmanager
def in_background(work: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Yield a function that waits for the work's result, or raises its error.

    Leaving the block waits for nothing, so that an error or Ctrl-C acts at once. Work that is still going on ends
    when it next reports progress.
    """
    outcome, unwanted, display = Future[_Result](), threading.Event(), progress_display.get(None)

    def begin(stage: str, total: int | None) -> Advance:
        def advance(steps: int, status: str = "") -> None:
            if unwanted.is_set():
                raise CancelledError
            shown(steps, status)

        shown = display(stage, total) if display else unseen
        advance(0)
        return advance

    def run() -> None:
        progress_display.set(begin)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    def result() -> _Result:
        # Once polars is loaded, Ctrl-C no longer ends a wait that has no timeout.
        while not wait([outcome], timeout=0.25).done:
            pass
        return outcome.result()

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    try:
        yield result
    finally:
        unwanted.set()
