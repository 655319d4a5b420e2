"""Calls packed for a cluster's worker, with the sequences that they select left out."""

import functools
import io
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError
from protassay.core.version import __version__

_MAX_BYTES = 4_000_000
_MAX_RESIDUES = 16_000_000


_Numbers = NDArray[np.int64]


class Database(Protocol):
    """Sequences that can be placed on the workers in shards."""

    @property
    def lengths(self) -> _Numbers: ...

    def __getitem__(self, span: slice) -> Self: ...

    def blocks(self, size: int) -> list[slice]: ...

    def take(self, numbers: _Numbers) -> Self: ...

    def joined(self, others: Sequence[Self]) -> Self: ...


_Database = TypeVar("_Database", bound=Database)


@dataclass(frozen=True)
class Selection(Generic[_Database]):
    """Some of a database's sequences. A cluster's worker gets them in a smaller database, under other numbers."""

    database: _Database
    numbers: _Numbers


@dataclass(frozen=True)
class Batch:
    calls: bytes
    database: Database | None
    wanted: _Numbers
    """The sequences that the calls select from the database, in order."""


def pack(calls: Sequence[tuple[Any, ...]], max_calls: int) -> Iterator[Batch]:
    """The calls may select from one database only."""
    packer = _Packer()
    for number, call in enumerate(calls, 1):
        packer.add(call)
        if packer.is_full(max_calls) or number == len(calls):
            yield packer.batch()
            packer = _Packer()


def run_batch(version: str, function: bytes, calls: bytes, wanted: _Numbers, *parts: Database) -> bytes:
    """Run on a worker. `parts` are the wanted sequences, from each shard that has some."""
    if version != __version__:
        raise InputError(f"--scheduler: a worker has protassay {__version__}, and this is {version}; install the same")
    stream = io.BytesIO(calls)
    unpacker, results = _Unpacker(stream, parts[0].joined(parts[1:]) if parts else None, wanted), []
    while stream.tell() < len(calls):
        results.append(_unpickled(function)(*unpacker.load()))
    return pickle.dumps(results)


@functools.lru_cache(maxsize=2)
def _unpickled(function: bytes) -> Any:
    """A function may hold an index or a model, which the next tasks need too."""
    return pickle.loads(function)


class _Packer(pickle.Pickler):
    def __init__(self) -> None:
        self._stream = io.BytesIO()
        super().__init__(self._stream)
        self._selections: list[Selection[Any]] = []
        self._calls = self._residues = 0

    def persistent_id(self, obj: Any) -> _Numbers | None:
        if not isinstance(obj, Selection):
            return None
        self._selections.append(obj)
        self._residues += int(obj.database.lengths[obj.numbers].sum())
        return obj.numbers

    def add(self, call: tuple[Any, ...]) -> None:
        self.dump(call)
        self._calls += 1

    def is_full(self, max_calls: int) -> bool:
        return self._calls >= max_calls or self._stream.tell() >= _MAX_BYTES or self._residues >= _MAX_RESIDUES

    def batch(self) -> Batch:
        wanted = np.unique(np.concatenate([np.empty(0, np.int64), *(each.numbers for each in self._selections)]))
        return Batch(self._stream.getvalue(), self._selections[0].database if self._selections else None, wanted)


class _Unpacker(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, fetched: Any, wanted: _Numbers) -> None:
        super().__init__(stream)
        self._fetched, self._wanted = fetched, wanted

    def persistent_load(self, pid: Any) -> Selection[Any]:
        return Selection(self._fetched, np.searchsorted(self._wanted, pid))
