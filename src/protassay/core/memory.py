"""Handing freed memory back to the system."""

import ctypes
import gc
import platform


def release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread, so after a search the next step would add to it."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
