"""What the machine offers: cores, memory, and the pool that CPU-bound work runs on."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def thread_pool(threads: int | None) -> Iterator[Executor]:
    """Yield a pool that drops its queue on an error, and on Ctrl-C does not wait for running work either."""
    pool = ThreadPoolExecutor(threads or usable_cores())
    waits = True
    try:
        yield pool
    except (KeyboardInterrupt, SystemExit):
        waits = False
        raise
    finally:
        pool.shutdown(waits, cancel_futures=True)


def usable_cores() -> int:
    # On a cluster node, a job may use fewer cores than the machine has.
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_memory() -> int:
    """Return the bytes that this process may have, at most."""
    import psutil

    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(psutil, "RLIMIT_AS") else -1
    return int(min(psutil.virtual_memory().total, limit - process.memory_info().vms if limit > 0 else math.inf))


def is_running(process_id: int) -> bool:
    import psutil

    return bool(psutil.pid_exists(process_id))
