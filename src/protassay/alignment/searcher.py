"""How searching is done in one command."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import islice

from protassay.alignment.alphabet import Indices
from protassay.alignment.builtin import BuiltinEngine, ResidentEngine
from protassay.alignment.engine import Engine
from protassay.alignment.programs import find_engine
from protassay.cluster.executor import open_cluster
from protassay.core.parallel import thread_pool, usable_cores


@dataclass(frozen=True)
class Searcher:
    engine: Engine
    executor: Executor
    """Threads of this process."""
    workers: Executor
    """A cluster, or the same threads. Its work must pickle, and name its targets by a `Selection`."""
    engine_name: str
    threads: int

    def resident(self) -> "Searcher":
        """Return a searcher for many small searches of the same targets, on this machine."""
        engine = ResidentEngine() if isinstance(self.engine, BuiltinEngine) else self.engine
        return replace(self, engine=engine, workers=self.executor)


def rounds(candidates: Iterable[Indices], size: int = 2000) -> Iterator[tuple[range, list[Indices]]]:
    """Yield some queries' numbers and candidates at a time, so that not all candidates are held at once."""
    remaining, start = iter(candidates), 0
    while batch := list(islice(remaining, size)):
        yield range(start, start := start + len(batch)), batch


@contextmanager
def open_searcher(engine: str, threads: int | None, scheduler: str | None = None) -> Iterator[Searcher]:
    found = find_engine(engine, threads)
    with thread_pool(threads) as executor, ExitStack() as stack:
        workers = stack.enter_context(open_cluster(scheduler)) if scheduler else executor
        yield Searcher(found, executor, workers, engine, threads or usable_cores())
