"""The footer's sizes, against pyarrow's reading of them."""

import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from protassay.formats.parquet_footer import declared_size

TABLE = pl.DataFrame({"id": range(50), "terms": [["a", "b", None]] * 50, "more": [{"x": 1.5, "y": True}] * 50})


def by_polars(file):
    TABLE.write_parquet(file, row_group_size=2)


def by_pyarrow(file):
    parquet.write_table(TABLE.to_arrow(), file, row_group_size=20, write_page_index=True, data_page_version="2.0")


def empty(file):
    TABLE.clear().write_parquet(file)


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("write", [by_polars, by_pyarrow, empty])
def test_the_sizes_are_those_that_pyarrow_reads(write):
    footer = parquet.read_metadata(io.BytesIO(data := written(write))).to_dict()
    columns = [column for group in footer["row_groups"] for column in group["columns"]]
    size = sum(column["total_uncompressed_size"] + 8 * column["num_values"] for column in columns)
    assert declared_size(data) == (size, footer["num_rows"])


@given(st.binary(max_size=60))
def test_a_footer_that_makes_no_sense_declares_nothing(footer):
    assert declared_size(b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1") == (0, 0)
