"""What `--probe` may be given: a file, an encoder, or from Python an array, a table, a mapping or a function."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.text import encodable, numbered_repeats, positions_by
from protassay.embeddings.embedder import Embedder, Vectors
from protassay.embeddings.given import Given, GivenVectors, TableProtein, as_array
from protassay.formats.vector_files import (
    ListedVectors,
    MappedVectors,
    TableVectors,
    names_vector_file,
    open_vectors,
)
from protassay.probes.table import TableProteins

_UNNAMED = "probe"


class VectorSource(Protocol):
    """Vectors for a list of proteins that is fixed beforehand."""

    def means(self) -> Vectors:
        """Return a row for each protein."""

    def residues(self, numbers: Iterable[int]) -> Iterator[tuple[int, Vectors]]:
        """Yield these proteins' numbers, in any order, each with a vector for each residue."""


class EncodedVectors:
    def __init__(self, embedder: Embedder, proteins: Sequence[TableProtein]) -> None:
        self._embedder, self._sequences = embedder, [protein.sequence for protein in proteins]

    def means(self) -> Vectors:
        return self._embedder.means(self._sequences)

    def residues(self, numbers: Iterable[int]) -> Iterator[tuple[int, Vectors]]:
        numbers = list(numbers)
        places = positions_by(self._sequences[number] for number in numbers)
        for sequence, vectors in self._embedder.residues(places):
            yield from ((numbers[place], vectors) for place in places[sequence])


def named_inputs(probes: Any, table: TableProteins) -> dict[str, Any]:
    """Return each set of vectors under the name of its result."""
    if isinstance(probes, Mapping) and _gives_names(probes, table):
        return dict(probes)
    inputs = list(probes) if isinstance(probes, list | tuple) and not _is_array(probes) else [probes]
    return dict(zip(result_names(inputs), inputs, strict=True))


def result_names(inputs: Sequence[Any]) -> list[str]:
    """A file is named without its ending, and an encoder without its owner, unless two would then be alike."""
    choices = list(map(_names_for, inputs))
    names = [each[0] for each in choices]
    for fuller in (1, 2):
        names = [each[fuller] if names.count(name) > 1 else name for name, each in zip(names, choices, strict=True)]
    return numbered_repeats(list(map(encodable, names)))


def _names_for(given: Any) -> tuple[str, str, str]:
    if not isinstance(given, str | os.PathLike):
        name = getattr(given, "__name__", "") if callable(given) else ""
        return (name if name.isidentifier() else _UNNAMED,) * 3
    path = Path(given)
    last = path.resolve().name if path.is_dir() else path.name
    return path.stem if names_vector_file(path) else last, last, str(given)


def _is_array(values: Sequence[Any]) -> bool:
    """Tell a list of vectors from a list of inputs."""
    return bool(values) and (isinstance(values[0], list | tuple) or getattr(values[0], "ndim", None) == 1)


def _gives_names(mapping: Mapping[Any, Any], table: TableProteins) -> bool:
    """Tell {"mine": vectors} from {"P12345": vector}."""
    first = next(iter(mapping.values()), None)
    if isinstance(first, str | os.PathLike | Mapping) or callable(first) or hasattr(first, "columns"):
        return True
    if getattr(first, "ndim", 0) < 2 and not (isinstance(first, list) and _is_array(first)):
        return False
    keys = set(map(str, mapping))
    return len(keys) < len(table.proteins) // 2 and all(keys.isdisjoint(each.ids) for each in table.proteins)


def is_encoder(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and not names_vector_file(Path(given))


def open_source(name: str, given: Any, table: TableProteins, searcher: Searcher, layer: int | None) -> VectorSource:
    if is_encoder(given):
        return EncodedVectors(Embedder(os.fspath(given), searcher, layer=layer), table.proteins)
    if isinstance(given, str | os.PathLike):
        return GivenVectors(os.fspath(given), open_vectors(Path(given)), table.proteins, table.rows)
    return GivenVectors(name, _in_memory(name, given), table.proteins, table.rows)


def _in_memory(name: str, given: Any) -> Given:
    if isinstance(given, Mapping):
        return MappedVectors(given)
    if isinstance(given, pl.DataFrame):
        is_matrix = all(kind.is_float() for kind in given.dtypes)
        return given.to_numpy() if is_matrix else TableVectors(given.lazy(), name)
    if hasattr(given, "iloc"):
        return _from_pandas(given)
    if callable(given):
        function: Given = given
        return function
    if isinstance(given, list | tuple):
        return np.fromiter(given, object, len(given))
    if not isinstance(array := as_array(given), np.ndarray):
        raise InputError(
            f"{name} is {type(given).__name__}; expected a file, an encoder, an array, a mapping or a function"
        )
    return array


def _from_pandas(table: Any) -> Given:
    """Its ids are in a column, or else in its index, unless that only numbers the rows."""
    has_ids = "id" in getattr(table, "columns", ())
    table = table.set_index("id") if has_ids else table
    values = (table["embedding"] if "embedding" in getattr(table, "columns", ()) else table).to_numpy()
    is_named = has_ids or table.index.name or table.index.dtype.kind not in "iu"
    return ListedVectors(table.index.tolist(), values) if is_named else np.asarray(values)
