"""A Dask cluster as an `Executor`."""

import logging
import math
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from protassay.cluster.batches import Batch, Database, pack, run_batch
from protassay.core.errors import InputError, ProtassayError, excerpt
from protassay.core.progress import notices
from protassay.core.version import __version__

_Result = TypeVar("_Result")
_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_CHECKS = 60
_TASKS_A_THREAD = 3
_MIN_SHARDS = 4
_MAX_RESIDUES_A_SHARD = 100_000_000


class Cluster(Executor):
    """Dask's own executor makes a task of each call and queues them all, with their data, on the scheduler.

    This one packs calls into tasks and keeps only a few for each thread in flight. A database is sent once, in shards,
    and workers pass its sequences to each other, so that this process does not copy each query's candidates.
    """

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._database: Database | None = None
        self._shards: list[tuple[slice, Any]] = []

    def map(
        self, fn: Callable[..., _Result], *iterables: Iterable[Any], timeout: float | None = None, chunksize: int = 1
    ) -> Iterator[_Result]:
        """Yield the results in order. Nothing is sent until the first is asked for."""
        if not (calls := list(zip(*iterables, strict=True))):
            return
        function, running = pickle.dumps(fn), deque[Any]()
        with self._faults_named():
            max_running = _TASKS_A_THREAD * max(self._threads(), 1)
            for batch in pack(calls, math.ceil(len(calls) / max_running)):
                parts = self._fetches(batch)
                running.append(self._submit(run_batch, __version__, function, batch.calls, batch.wanted, *parts))
                if len(running) >= max_running:
                    yield from self._results(running.popleft())
            while running:
                yield from self._results(running.popleft())

    def _fetches(self, batch: Batch) -> Iterator[Any]:
        """Yield tasks that take a batch's sequences from their shards."""
        if batch.database is None:
            return
        for span, shard in self._shards_of(batch.database):
            first, last = np.searchsorted(batch.wanted, [span.start, span.stop])
            # Calls that select nothing still need an empty database.
            if first < last or not (len(batch.wanted) or span.start):
                yield self._submit(type(batch.database).take, shard, batch.wanted[first:last] - span.start)

    def _shards_of(self, database: Database) -> list[tuple[slice, Any]]:
        if database is not self._database:
            spans = database.blocks(min(int(database.lengths.sum()) // _MIN_SHARDS + 1, _MAX_RESIDUES_A_SHARD))
            # As tasks, since Dask cannot bring scattered data back when its worker dies.
            spans = spans or [slice(0, 0)]
            self._shards = [(span, self._submit(pickle.loads, pickle.dumps(database[span]))) for span in spans]
            self._database = database
        return self._shards

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, pure=False)

    def _threads(self) -> int:
        if not (threads := sum(self._client.nthreads().values())):
            notices.warning("%s has no worker; waiting for one.", self._address)
        return int(threads)

    def _results(self, future: Any) -> Any:
        while True:
            try:
                return pickle.loads(future.result(timeout=_SECONDS_BETWEEN_CHECKS))
            except TimeoutError:
                if future.status == "error":
                    raise
                self._threads()

    @contextmanager
    def _faults_named(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except ProtassayError:
            raise
        except KilledWorker:
            raise InputError(
                f"--scheduler {self._address}: one task killed several workers; give them more memory"
            ) from None
        except Exception as error:  # Dask passes on whatever a worker, the scheduler or the network raised.
            cause = excerpt(f"{type(error).__name__}: {error}", 300)
            raise InputError(f"--scheduler {self._address}: the cluster failed: {cause}") from None


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask; in a clone, run: pip install ".[cluster]"')
    from distributed import Client

    # Whatever it would log with a traceback also reaches the caller as an error.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call, unused-ignore]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers there: {excerpt(str(error), 200)}"
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield Cluster(client, address)
