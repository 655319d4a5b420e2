"""What a Parquet file's footer announces. polars does not tell, and aborts the process when memory runs out."""

from typing import Any, NamedTuple

from thrift.protocol.TBase import TBase
from thrift.protocol.TCompactProtocol import TCompactProtocolAccelerated
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

_BYTES_PER_VALUE = 8


class Declared(NamedTuple):
    unpacked_bytes: int
    rows: int


class _Protocol(TCompactProtocolAccelerated):  # type: ignore[misc]
    # Where it has no C module, thrift would decode as UTF-8 the bytes that it skips, such as a column's minimum.
    readString = TCompactProtocolAccelerated.readBinary


def _thrift_struct(*fields: tuple[int, int, str, Any]) -> list[Any]:
    """Describe a struct by the number, type, name and content of each field that is wanted. The rest are skipped."""
    by_number = {field[0]: (*field, None) for field in fields}
    spec = tuple(by_number.get(number) for number in range(max(by_number) + 1))
    return [type("Struct", (TBase,), {"thrift_spec": spec}), spec]


# The numbers and names are those of the format's own definition, parquet.thrift.
_COLUMN_METADATA = _thrift_struct((5, TType.I64, "num_values", None), (6, TType.I64, "total_uncompressed_size", None))
_COLUMN_CHUNK = _thrift_struct((3, TType.STRUCT, "meta_data", _COLUMN_METADATA))
_ROW_GROUP = _thrift_struct((1, TType.LIST, "columns", (TType.STRUCT, _COLUMN_CHUNK, False)))
_FileMetadata, _ = _thrift_struct(
    (3, TType.I64, "num_rows", None), (4, TType.LIST, "row_groups", (TType.STRUCT, _ROW_GROUP, False))
)


def declared_size(data: bytes) -> Declared:
    """Return zeros for a footer that makes no sense, which is left to polars to describe."""
    # A file ends with its footer, the footer's length in four bytes, and "PAR1".
    length = int.from_bytes(data[-8:-4], "little")
    footer = _FileMetadata()
    try:
        footer.read(_Protocol(TMemoryBuffer(data[-8 - length : -8]), container_length_limit=len(data)))
        size = 0
        for group in footer.row_groups:
            for column in group.columns:
                size += column.meta_data.total_uncompressed_size + _BYTES_PER_VALUE * column.meta_data.num_values
        return Declared(size, footer.num_rows)
    except Exception:  # On damaged bytes thrift raises anything from EOFError to TypeError.
        return Declared(0, 0)
