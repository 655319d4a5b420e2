"""Small files that would unpack past the memory of the process that reads them."""

import gzip
import subprocess
import sys
import zipfile

import polars as pl
import pytest
import xlsxwriter

pytestmark = pytest.mark.slow

_READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
import numpy, openpyxl, polars
from protassay import InputError
from protassay.formats.tables import read_table

polars.DataFrame({"a": [1]}).select(polars.all().sum())
size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 500_000_000,) * 2)
try:
    read_table(Path(sys.argv[1]), set())
except InputError as error:
    print(error)
"""


def one_line(path):
    path.write_bytes(gzip.compress(b"A" * 10**7) * 1000)


def many_lines(path):
    path.write_bytes(gzip.compress(b"\n" * 10**7) * 1000)


def many_cells(path):
    pl.LazyFrame().select(sequence=pl.repeat(False, 10**8)).sink_parquet(path, row_group_size=10**7)


def repeated_text(path):
    pl.select(sequence=pl.repeat("A" * 10**6, 1000).cast(pl.Enum(["A" * 10**6]))).write_parquet(path)


def repeated_text_in_lists(path):
    text = pl.repeat("A" * 10**6, 1000).cast(pl.Enum(["A" * 10**6]))
    pl.select(go_ids=text.implode()).write_parquet(path)


def repeated_text_beside_ids(path):
    text = pl.repeat("A" * 10**5, 20_000).cast(pl.Enum(["A" * 10**5]))
    pl.select(id=pl.int_range(20_000).hash(), sequence=text).write_parquet(path)


def padded_sheet(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as file:
        file.writestr("xl/worksheets/sheet1.xml", b" " * 130_000_000)


def stray_cell(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "sequence")
        sheet.write("XFD1048576", "x")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (one_line, "limit of 64 MB"),
        (many_lines, "200 times its size"),
        (many_cells, "200 times its size"),
        (repeated_text, "200 times its size"),
        (repeated_text_in_lists, "200 times its size"),
        (repeated_text_beside_ids, "200 times its size"),
        (padded_sheet, "200 times its size"),
        (stray_cell, "30,000,000 cells"),
    ],
)
def test_a_bomb_is_refused_under_a_memory_cap(tmp_path, monkeypatch, write, cause):
    write(tmp_path / "bomb")
    # Or each thread that starts late reserves address space of its own, out of the cap.
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    done = subprocess.run([sys.executable, "-c", _READ_UNDER_A_CAP, tmp_path / "bomb"], capture_output=True, text=True)
    assert cause in done.stdout, done.stderr
