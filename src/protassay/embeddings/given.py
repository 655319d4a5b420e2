"""Vectors that a user brings, in a file or from Python: matched with the data's proteins, and checked."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.progress import begin_stage
from protassay.core.text import counted, positions_by
from protassay.embeddings.embedder import Vectors
from protassay.formats.fasta import matching_key
from protassay.formats.vector_files import KeyedVectors

_SEQUENCES_A_CALL = _ENTRIES_A_STEP = 64


class TableProtein(NamedTuple):
    """A protein, with all that a set of vectors may know it by."""

    sequence: str
    ids: tuple[str, ...]
    """The fullest first."""
    row: int | None = None
    """Its place among the rows of the tables, from 0. None if it shares its row with another protein."""

    def __str__(self) -> str:
        return excerpt(self.ids[0] if self.ids else self.sequence)


Given = KeyedVectors | NDArray[Any] | Callable[[list[str]], Any]


class GivenVectors:
    """A vector for each protein, or for each of its residues. Whatever is read is checked."""

    def __init__(self, where: str, given: Given, proteins: Sequence[TableProtein], table_rows: int | None) -> None:
        """`proteins` are all that may be asked for. `table_rows` is None where their rows have no order."""
        self.where, self._given, self._proteins = where, given, proteins
        self.is_stored = not callable(given)
        """Whether they are there to be read, and need no computing."""
        self._width: int | None = None
        self._entries: list[int] = []
        if isinstance(given, np.ndarray):
            self._entries = _rows_in_order(where, given, proteins, table_rows)
        elif not callable(given):
            self._entries = _entries_by_name(where, given, proteins)

    def means(self) -> Vectors:
        """Return a row for each protein. Vectors of residues are averaged."""
        means = np.empty((0, 0), np.float32)
        for number, values in self._read(range(len(self._proteins))):
            if not means.size:
                means = np.empty((len(self._proteins), values.shape[-1]), np.float32)
            means[number] = values if values.ndim == 1 else values.mean(axis=0, dtype=float)
        return means

    def residues(self, numbers: Iterable[int]) -> Iterator[tuple[int, Vectors]]:
        """Yield these proteins' numbers, in any order, each with a vector for each residue."""
        for number, values in self._read(numbers):
            if values.ndim == 1:
                protein = self._proteins[number]
                raise InputError(
                    f"{self.where}: {protein} has one vector, but this task needs one for each of its "
                    f"{len(protein.sequence):,} residues"
                )
            yield number, values

    def check_residues(self) -> None:
        for _ in self.residues(range(len(self._proteins))):
            pass

    def _read(self, numbers: Iterable[int]) -> Iterator[tuple[int, Vectors]]:
        given = self._given
        served: dict[Any, list[int]] = defaultdict(list)
        for number in numbers:
            served[self._proteins[number].sequence if callable(given) else self._entries[number]].append(number)
        found: Iterable[tuple[Any, Any]]
        if isinstance(given, np.ndarray):
            found = ((row, given[row]) for row in served)
        else:
            found = self._called(given, list(served)) if callable(given) else given.read(served)
        advance = begin_stage("Reading vectors", len(served))
        for done, (key, values) in enumerate(found, 1):
            for number in served[key]:
                yield number, self._checked(values, self._proteins[number])
            if done % _ENTRIES_A_STEP == 0:
                advance(_ENTRIES_A_STEP)
        advance(len(served) % _ENTRIES_A_STEP)

    def _called(self, function: Callable[[list[str]], Any], sequences: list[str]) -> Iterator[tuple[str, Any]]:
        for start in range(0, len(sequences), _SEQUENCES_A_CALL):
            batch = sequences[start : start + _SEQUENCES_A_CALL]
            returned = as_array(function(list(batch)))
            if isinstance(returned, str | Mapping) or not isinstance(returned, Iterable):
                raise InputError(f"{self.where} returned {type(returned).__name__}; expected a vector a sequence")
            if len(vectors := list(returned)) != len(batch):
                raise InputError(
                    f"{self.where} returned {counted(len(vectors), 'vector')} for {counted(len(batch), 'sequence')}"
                )
            yield from zip(batch, vectors, strict=True)

    def _checked(self, given: Any, protein: TableProtein) -> Vectors:
        length = len(protein.sequence)
        try:
            values = _as_floats(given)
        except (TypeError, ValueError):
            raise InputError(f"{self.where}: {protein} has {excerpt(repr(given))}; expected numbers") from None
        # A batch of one keeps its axis in many scripts.
        if values.ndim > 1 and len(values) == 1 and (values.ndim > 2 or length > 1):
            values = values[0]
        if values.ndim not in (1, 2) or not values.size:
            found = f"an array of shape {values.shape}" if values.ndim else "no vector"
            raise InputError(f"{self.where}: {protein} has {found}; expected a vector, or one for each residue")
        if values.ndim == 2 and len(values) != length:
            hint = "; cut off those of the special tokens" if 0 < len(values) - length <= 2 else ""
            raise InputError(f"{self.where}: {protein} has {len(values):,} vectors for {length:,} residues{hint}")
        if not np.isfinite(values).all():
            raise InputError(f"{self.where}: the vector of {protein} holds NaN or infinity")
        if self._width is None:
            self._width, self._first = values.shape[-1], protein
        if values.shape[-1] != self._width:
            raise InputError(
                f"{self.where}: the vector of {protein} has length {values.shape[-1]:,}, and that of {self._first} "
                f"{self._width:,}"
            )
        return values


def _as_floats(values: Any) -> Vectors:
    if type(values) is np.ndarray and values.dtype == np.float32:
        return values
    with np.errstate(over="ignore"):
        return np.asarray(as_array(values), np.float32)


def as_array(values: Any) -> Any:
    """Return a tensor, a sparse matrix or a table as an array, and anything else as it is."""
    if hasattr(values, "detach"):
        return values.detach().cpu().float().numpy()
    if hasattr(values, "toarray"):
        return values.toarray()
    return values.to_numpy() if hasattr(values, "to_numpy") else values


def _rows_in_order(where: str, array: NDArray[Any], proteins: Sequence[TableProtein], rows: int | None) -> list[int]:
    if rows is None or any(protein.row is None for protein in proteins):
        raise InputError(
            f"{where}: a plain array goes by the rows of one table, with one protein a row; give this data's vectors "
            "by id, as .h5, .npz or Parquet"
        )
    if array.ndim == 0 or (array.ndim == 1 and array.dtype != object):
        raise InputError(f"{where}: has the shape {array.shape}; expected a row for each of the data's {rows:,} rows")
    if len(array) != rows:
        beyond = min((each for each in proteins if (each.row or 0) >= len(array)), key=lambda p: p[2:], default=None)
        raise InputError(
            f"{where}: has {counted(len(array), 'row')} for the data's {rows:,}"
            + (f", so there is none for {beyond}" if beyond else "")
            + "; expected one for every row of every split, in the table's order"
        )
    return [protein.row or 0 for protein in proteins]


def _entries_by_name(where: str, given: KeyedVectors, proteins: Sequence[TableProtein]) -> list[int]:
    names = _Names(keys := given.keys)
    found = [names.entries(protein) for protein in proteins]
    if missing := list(dict.fromkeys(str(each) for each, entries in zip(proteins, found, strict=True) if not entries)):
        theirs = f"its ids look like {listing(keys[:2])}" if keys else "it is empty"
        raise InputError(f"{where}: has no vector for {listing(missing)}; {theirs}")
    owners: dict[int, TableProtein] = {}
    for protein, entries in zip(proteins, found, strict=True):
        owner = owners.setdefault(entries[0], protein)
        if owner.sequence != protein.sequence:
            raise InputError(
                f"{where}: {excerpt(keys[entries[0]])} would stand for different sequences, {owner} and {protein}; "
                "give each row an id of its own, name the vectors by their sequences, or use .npy"
            )
    _require_one_vector_each(where, given, proteins, found)
    return [entries[0] for entries in found]


def _require_one_vector_each(
    where: str, given: KeyedVectors, proteins: Sequence[TableProtein], found: Sequence[Sequence[int]]
) -> None:
    """A name may repeat, as a protein does in a table with a row for each label, but only with the same vector."""
    owners = {entry: each for each, entries in zip(proteins, found, strict=True) for entry in entries if entries[1:]}
    first: dict[TableProtein, NDArray[Any]] = {}
    for entry, values in given.read(owners) if owners else ():
        try:
            vector = np.atleast_2d(_as_floats(values)).mean(axis=0)
        except (TypeError, ValueError):
            raise InputError(f"{where}: {owners[entry]} has {excerpt(repr(values))}; expected numbers") from None
        other = first.setdefault(owners[entry], vector)
        # A GPU's sums differ a little with the batch.
        if other.shape != vector.shape or np.linalg.norm(other - vector) > 0.01 * np.linalg.norm(other):
            raise InputError(f"{where}: has several different vectors for {owners[entry]}")


class _Names:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys, self._exact = keys, positions_by(keys)

    def entries(self, protein: TableProtein) -> list[int]:
        for name in (protein.sequence, *protein.ids):
            if name in self._exact:
                return self._exact[name]
        for name in protein.ids:
            if (short := _loosely(name)) in self._loose:
                return self._loose[short]
        return []

    @cached_property
    def _loose(self) -> Mapping[str, list[int]]:
        entries = defaultdict(list)
        for entry, key in enumerate(self._keys):
            entries[_loosely(key)].append(entry)
        return entries


def _loosely(name: str) -> str:
    """Scripts name a vector by a whole FASTA header, and ProtT5's puts _ in place of each slash and dot.

    >>> _loosely(">sp|P12345|AATM_RABIT Aspartate aminotransferase"), _loosely("WP_01.1/5-80")
    ('P12345', 'WP_01_1_5-80')
    """
    return re.sub(r"[/.]", "_", matching_key("".join(name.removeprefix(">").split()[:1])))
