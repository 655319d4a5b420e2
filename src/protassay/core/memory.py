"""Handing freed memory back to the system."""

import ctypes
import gc
import platform

# In a smaller run, it is not worth the time.
_MIN_EXAMPLES = 5000


def release_freed_memory(examples: int) -> None:
    """glibc keeps what a thread has freed for that thread, so after a search the next step would add to it."""
    if examples < _MIN_EXAMPLES:
        return
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
