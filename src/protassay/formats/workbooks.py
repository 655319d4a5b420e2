"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, excerpt
from protassay.formats.files import check_expansion
from protassay.formats.grids import grid_table, has_header
from protassay.formats.rows import Table

_MAX_CELLS = 30_000_000


def parse_workbook(data: bytes, path: Path, expected: Set[str]) -> Table:
    """Read the one sheet that has expected columns."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_expansion(path, sum(member.file_size for member in archive.infolist()), len(data))
        with warnings.catch_warnings(action="ignore"):  # About styles and other things that are not read.
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            grids = {sheet.title: list(_rows(sheet, path)) for sheet in workbook.worksheets}
    except InputError:
        raise
    except Exception as error:  # The zip, XML and spreadsheet readers each have error classes of their own.
        raise InputError(f"{path}: not a readable xlsx file: {excerpt(str(error), 120)}") from None
    fitting = [name for name, grid in grids.items() if has_header([cells for _, cells in grid], expected)]
    if len(fitting) > 1:
        raise InputError(f"{path}: sheets {' and '.join(fitting)} each hold a table; save one to a file")
    grid = grids[fitting[0]] if fitting else next(iter(grids.values()), [])
    width = max((len(cells) for _, cells in grid), default=0)
    return grid_table(((number, cells + [""] * (width - len(cells))) for number, cells in grid), path, expected)


def _rows(sheet: Any, path: Path) -> Iterator[tuple[int, list[str]]]:
    from openpyxl.utils.escape import unescape

    # The size that a sheet states may be wrong.
    sheet.reset_dimensions()
    width = 1
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if number * (width := max(width, len(cells))) > _MAX_CELLS:
            raise InputError(
                f"{path}: a sheet spans {number:,} rows and {width:,} columns, past the limit of "
                f"{_MAX_CELLS:,} cells; delete any stray cell, or save it as CSV"
            )
        if cells:
            yield number, ["" if cell is None else unescape(str(cell)) for cell in cells]
