"""Compilation of hot loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_Function = TypeVar("_Function", bound=Callable[..., Any])
wide = cast(Callable[[Any], int], np.int64)
"""Widen an integer in compiled code, where a variable that changes its type costs a second compilation."""


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that is full, read-only or damaged only costs the time to compile."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import its whole compiler, for 0.4 s. Loops over numbers need only its allocator.
        with suppress(Exception):
            rtsys.initialize(context)
            return self._load_overload(signature, context)

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def compiled(function: _Function) -> _Function:
    """Compile on first use, keep the machine code on disk, and release the GIL while it runs."""
    dispatcher = numba.njit(nogil=True)(function)
    # What `cache=True` does. It raises if no folder is writable, as in a read-only container.
    with suppress(RuntimeError):
        dispatcher._cache = _OptionalCache(function)
    return cast(_Function, dispatcher)


def inlined(function: _Function) -> _Function:
    """Compile a small function as part of each compiled function that calls it."""
    return cast(_Function, numba.njit(inline="always")(function))
