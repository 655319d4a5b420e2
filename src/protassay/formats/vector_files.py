"""Files of vectors: HDF5, NumPy's .npz and .npy, and Parquet. They are read an entry at a time, never whole."""

import io
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError, excerpt, listing

if TYPE_CHECKING:
    import polars as pl

SUFFIXES = (".h5", ".hdf5", ".npz", ".npy", ".parquet")
_OTHER_SUFFIXES = (".pt", ".pth", ".pkl", ".pickle", ".csv", ".tsv", ".json", ".safetensors", ".gz", ".zip")
_ID_COLUMNS = ("id", "protein_id", "entry", "uid", "accession", "sequence")
_VECTOR_COLUMNS = ("embedding", "embeddings", "vector", "vectors")
_ROWS_AT_ONCE = 64


class KeyedVectors(Protocol):
    """Arrays by name."""

    @property
    def keys(self) -> Sequence[str]:
        """The name of each entry. A name may repeat."""

    def read(self, entries: Collection[int]) -> Iterator[tuple[int, Any]]:
        """Yield these entries with their values, in any order."""


def names_vector_file(name: str | Path) -> bool:
    """Tell a file from an encoder's name or folder."""
    path = Path(name)
    return not path.is_dir() and (path.exists() or path.suffix.lower() in (*SUFFIXES, *_OTHER_SUFFIXES))


def open_vectors(path: Path) -> KeyedVectors | NDArray[Any]:
    """Return a file's vectors by name, or its one array. The content tells the format, not the file's name."""
    with _reading(path):
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(b"\x93NUMPY"):
            return np.asarray(np.load(path, mmap_mode="r"))
        if start.startswith(b"PAR1"):
            import polars as pl

            return TableVectors(pl.scan_parquet(path, glob=False), str(path))
        if start.startswith(b"PK") and (archive := _Archive(path)).keys:
            return _unpacked(archive)
        if start.startswith(b"\x89HDF") or (path.suffix.lower() in (".h5", ".hdf5") and start):
            return _unpacked(_Hdf5(path))
    raise InputError(f"{path}: not a file of vectors; save them as .h5, .npz, .npy or Parquet, and unpack any .gz")


@contextmanager
def _reading(path: Path | str) -> Iterator[None]:
    import polars as pl

    damage = (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except MemoryError:
        raise InputError(f"{path}: too large for the memory that is left") from None
    except (*damage, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if "object" in str(error).lower() and ("pickle" in str(error) or "memory-mapped" in str(error)):
            raise InputError(
                f"{path}: holds pickled Python objects, which are not safe to load; save plain arrays, as with "
                "numpy.savez(FILE, **vectors_by_id)"
            ) from None
        raise InputError(f"{path}: cannot be read, and may be cut short: {excerpt(str(error), 120)}") from None


class ListedVectors:
    """Names, and values in the same order."""

    def __init__(self, keys: Sequence[object], values: Sequence[Any] | NDArray[Any]) -> None:
        self.keys, self._values = list(map(_as_key, keys)), values

    def read(self, entries: Collection[int]) -> Iterator[tuple[int, Any]]:
        return ((entry, self._values[entry]) for entry in entries)


class MappedVectors:
    """A mapping, which may load its values only when they are asked for."""

    def __init__(self, mapping: Mapping[Any, Any]) -> None:
        self._mapping, self._own_keys = mapping, list(mapping)
        self.keys = list(map(_as_key, self._own_keys))

    def read(self, entries: Collection[int]) -> Iterator[tuple[int, Any]]:
        return ((entry, self._mapping[self._own_keys[entry]]) for entry in entries)


def _as_key(name: object) -> str:
    if isinstance(name, bytes):
        return name.decode(errors="replace").strip()
    # A column of whole numbers turns into floats in many tools.
    return str(int(name) if isinstance(name, float) and name.is_integer() else name).strip()


def _unpacked(file: KeyedVectors) -> KeyedVectors | NDArray[Any]:
    """Some files hold one matrix, with or without an array of ids, in place of an entry for each protein."""
    if not 0 < len(file.keys) <= 4:
        return file
    arrays = {file.keys[entry]: np.asarray(array) for entry, array in file.read(range(len(file.keys)))}
    texts = [name for name, array in arrays.items() if array.ndim == 1 and array.dtype.kind in "OSU"]
    names = [name for name in arrays if name.lower().removesuffix("s") in _ID_COLUMNS[:-1]] or texts
    matrices = [name for name, array in arrays.items() if array.ndim > 1]
    if len(matrices) != 1:
        return file
    if not names:
        return arrays[matrices[0]] if matrices[0].lower() in ("arr_0", *_VECTOR_COLUMNS) else file
    ids, matrix = arrays[names[0]], arrays[matrices[0]]
    if ids.shape != matrix.shape[:1]:
        raise ValueError(f"it has {ids.size:,} {names[0]} for {len(matrix):,} rows of {matrices[0]}")
    return ListedVectors(ids.tolist(), matrix)


class _Archive:
    def __init__(self, path: Path) -> None:
        self._path = path
        with zipfile.ZipFile(path) as archive:
            self._members = [each for each in archive.infolist() if each.filename.endswith(".npy")]
        self.keys = [member.filename.removesuffix(".npy") for member in self._members]

    def read(self, entries: Collection[int]) -> Iterator[tuple[int, Any]]:
        with _reading(self._path), zipfile.ZipFile(self._path) as archive:
            for entry in sorted(entries):
                content = archive.read(self._members[entry])
                header = content[: content.find(b"\n", 10) + 1]
                if layout := _plain_layout(header):
                    yield entry, np.frombuffer(content, layout[0], offset=len(header)).reshape(layout[1])
                else:
                    yield entry, np.lib.format.read_array(io.BytesIO(content))


@lru_cache(maxsize=4096)
def _plain_layout(header: bytes) -> tuple[np.dtype[Any], tuple[int, ...]] | None:
    """Return an array's type and shape, if it is an ordinary one. Parsing this takes longer than reading a vector."""
    if np.lib.format.read_magic(stream := io.BytesIO(header)) != (1, 0):
        return None
    shape, is_transposed, kind = np.lib.format.read_array_header_1_0(stream)
    return None if is_transposed or kind.kind != "f" else (kind, shape)


class _Hdf5:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._names: list[bytes] = []
        with self._opened() as file:
            file.id.links.visit(self._names.append)
            # A slash in an id makes a group.
            groups = {name.rpartition(b"/")[0] for name in self._names}
            self._names = [name for name in self._names if name not in groups]
            self.keys = list(map(_as_key, self._names))
            # bio_embeddings names its data sets by a digest or a number.
            if self._names and "original_id" in file[self._names[0]].attrs:
                self.keys = [_as_key(file[name].attrs.get("original_id", name)) for name in self._names]

    def _opened(self) -> Any:
        import h5py

        # Locks fail on some clusters' file systems.
        return h5py.File(self._path, "r", locking="best-effort")

    def read(self, entries: Collection[int]) -> Iterator[tuple[int, Any]]:
        from h5py import h5d, h5s, h5t

        with _reading(self._path), self._opened() as file:
            location, stored_type = file.id, None
            for entry in sorted(entries):
                # Several times as fast as file[name][()].
                stored = h5d.open(location, self._names[entry])
                if stored_type is None or not stored_type.equal(stored.get_type()):
                    stored_type, kind = stored.get_type(), stored.dtype
                    memory_type = h5t.py_create(kind)
                values = np.empty(stored.get_space().shape or (), kind)
                stored.read(h5s.ALL, h5s.ALL, values, memory_type)
                yield entry, values


class TableVectors:
    """A column of ids, and one whose cells are lists of numbers, or lists of those."""

    def __init__(self, table: "pl.LazyFrame", where: str) -> None:
        columns = {name.strip().lower(): name for name in table.collect_schema().names()}
        ids = next((columns[name] for name in _ID_COLUMNS if name in columns), None)
        vectors = next((columns[name] for name in _VECTOR_COLUMNS if name in columns), None)
        if ids is None or vectors is None:
            raise InputError(f"{where}: expected the columns id and embedding; it has {listing(columns.values(), 8)}")
        self.keys = list(map(_as_key, table.select(ids).collect().to_series().to_list()))
        self._vectors, self._where = table.select(vectors), where

    def read(self, entries: Collection[int]) -> Iterator[tuple[int, Any]]:
        wanted, start = set(entries), 0
        with _reading(self._where):
            for batch in self._vectors.collect_batches(chunk_size=_ROWS_AT_ONCE):
                cells = batch.to_series()
                for entry in sorted(wanted.intersection(range(start, start + len(cells)))):
                    yield entry, _cell_values(cells[entry - start])
                start += len(cells)


def _cell_values(cell: Any) -> Any:
    import polars as pl

    if not isinstance(cell, pl.Series):
        return cell
    shape = [len(cell)]
    while isinstance(cell.dtype, pl.List):
        if len(lengths := cell.list.len().unique()) != 1 or not lengths[0]:
            return cell.to_list()
        shape.append(lengths[0])
        cell = cell.explode()
    values = cell.to_numpy()
    return values.reshape(*shape, *values.shape[1:])
