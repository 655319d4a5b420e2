"""LaTeX tables that stay within the page, with no package but booktabs.

Long names wrap, and columns or rows that do not fit go into a further table. Widths are estimates, in points, for
the small type of the standard article, whose line is among the narrowest in one column.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from protassay.reports.escaping import latex

_ARTICLE_LINE, _PADDING = 345, 8
_LINE = _ARTICLE_LINE - 5
_MIN_NAMES, _MAX_HEADING = 64, 85
# A float cannot go on to the next page, and LaTeX holds only so many back.
_MAX_LINES, _MAX_FLOATS = 40, 8
_NARROW, _WIDE = " .,:;'|![]()fijlrt-", "mwMW%&#@+="
_SCRIPT_SIZE, _BOLD = 0.87, 1.16
_AFTER_A_MARK = re.compile(r"(?<=[-/_.:+@=,\\])")


class Run(NamedTuple):
    """Plain text in one style."""

    text: str
    is_bold: bool = False
    is_small: bool = False

    @property
    def width(self) -> float:
        return sum(map(_letter_width, self.text)) * (_BOLD if self.is_bold else _SCRIPT_SIZE if self.is_small else 1)

    def markup(self, max_width: float = _LINE) -> str:
        """A word that is wider than `max_width` may break."""
        words = (self._replace(text=word) for word in self.text.split(" "))
        text = " ".join(r"\allowbreak{}".join(map(latex, word.pieces(max_width))) for word in words)
        return rf"\textbf{{{text}}}" if self.is_bold else rf"{{\scriptsize {text}}}" if self.is_small else text

    def pieces(self, max_width: float) -> list[str]:
        """LaTeX breaks after a hyphen by itself. Other marks come next, and at last any letter."""
        if self._fits(max_width):
            return [self.text]
        parts = (self._replace(text=part) for part in _AFTER_A_MARK.split(self.text) if part)
        return [piece for part in parts for piece in ([part.text] if part._fits(max_width) else part.text)]

    def _fits(self, max_width: float) -> bool:
        return all(self._replace(text=part).width <= max_width for part in re.split("(?<=-)", self.text))


Cell = Sequence[Run]
Row = Sequence[Cell]


def plain(*texts: str) -> list[Cell]:
    return [[Run(text)] for text in texts]


def figure_table(caption: str, headings: Sequence[Row], names: int, blocks: Sequence[Sequence[Row]]) -> Iterator[str]:
    """The first `names` columns hold names, which may wrap, and the others figures. A rule goes above each block."""
    rows = [row for block in blocks for row in block]
    natural = [max(map(_width, cells)) for cells in zip(*headings, *rows, strict=True)]
    widths = natural.copy()
    if _total(natural) > _LINE:
        for column in range(names, len(widths)):
            words = (Run(word).width for row in headings for run in row[column] for word in run.text.split())
            heading = min(max(words, default=0), _MAX_HEADING)
            widths[column] = min(natural[column], max(heading, *(_width(row[column]) for row in rows)))
    for_names = [min(width, _MIN_NAMES) for width in natural[:names]]
    for number, figures in enumerate(_fitting(widths, names, _LINE - _total(for_names))):
        columns = [*range(names), *figures]
        own = [widths[column] for column in figures]
        own = [*_shared_out(natural[:names], _LINE - _total(own) - names * _PADDING), *own]
        head, *body = ([[row[column] for column in columns] for row in block] for block in (headings, *blocks))
        layout = _Layout(own, "l" * names + "c" * len(figures), " ")
        yield from layout.floats(caption, head, body, is_continued=bool(number))


def text_table(caption: str, headings: Row, shares: Sequence[float], rows: Sequence[Row]) -> Iterator[str]:
    """Each column gets its share of the line, and each run of a cell begins a new line."""
    widths = [share / sum(shares) * (_LINE - len(shares) * _PADDING) for share in shares]
    return _Layout(widths, "l" * len(shares), r" \\ ").floats(caption, [headings], [rows], is_continued=False)


class _Layout(NamedTuple):
    widths: Sequence[float]
    alignments: str
    between_runs: str

    def floats(
        self, caption: str, head: Sequence[Row], blocks: Sequence[Sequence[Row]], *, is_continued: bool
    ) -> Iterator[str]:
        room = _MAX_LINES - sum(map(self._lines, head)) - int(Run(caption).width / _LINE)
        pages = list(self._pages(blocks, max(room, _MAX_LINES // 2)))
        for number, page in enumerate(pages):
            said = Run(f"Continued. {caption}" if number or is_continued else caption).markup(_LINE / 2)
            yield from ("", r"\begin{table}", r"\centering\small\sloppy\setlength{\tabcolsep}{4pt}")
            yield r"\setlength{\belowcaptionskip}{4pt}"
            yield from (rf"\caption{{{said}}}", rf"\begin{{tabular}}{{{self.alignments}}}", r"\toprule")
            yield from (self._row(row, "b") for row in head)
            for block in page:
                yield r"\midrule"
                gap = r" \addlinespace[2pt]" if any(self._lines(row) > 1 for row in block) else ""
                yield from (self._row(row, "t") + gap for row in block)
            yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")
            if len(pages) > _MAX_FLOATS:
                yield r"\clearpage"

    def _pages(self, blocks: Sequence[Sequence[Row]], room: int) -> Iterator[list[list[Row]]]:
        """A block is cut only if no page holds it whole."""
        page: list[list[Row]] = []
        used = 0.0
        for block in blocks:
            if page and room >= sum(map(self._lines, block)) > room - used:
                yield page
                page, used = [], 0
            page.append([])
            # For its rule.
            used += 0.5
            for row in block:
                if page[-1] and used + self._lines(row) > room + 0.5:
                    yield page
                    page, used = [[]], 0
                page[-1].append(row)
                used += self._lines(row)
        yield page

    def _lines(self, row: Row) -> int:
        """Lines that wrap are seldom full."""
        counts = []
        for cell, width in zip(row, self.widths, strict=True):
            parts = [run.width for run in cell] if self._is_stacked(cell) else [_width(cell)]
            counts.append(sum(1 if part <= width else 1 + int(1.15 * part / width) for part in parts))
        return max(counts)

    def _is_stacked(self, cell: Cell) -> bool:
        return len(cell) > 1 and not self.between_runs.isspace()

    def _row(self, row: Row, anchor: str) -> str:
        cells = []
        for cell, width, alignment in zip(row, self.widths, self.alignments, strict=True):
            if _width(cell) <= width and not self._is_stacked(cell):
                cells.append(" ".join(run.markup() for run in cell))
                continue
            text = self.between_runs.join(run.markup(width) for run in cell)
            setting = r"\raggedright" if alignment == "l" else r"\centering"
            cells.append(rf"\parbox[{anchor}]{{{width / _ARTICLE_LINE:.3f}\linewidth}}{{{setting}\strut {text}\strut}}")
        return " & ".join(cells) + r" \\"


def _fitting(widths: Sequence[float], first: int, room: float) -> Iterator[list[int]]:
    """Yield the columns from `first` on, as many at a time as there is room for."""
    columns: list[int] = []
    for column in range(first, len(widths)):
        if columns and _total(widths[each] for each in (*columns, column)) > room:
            yield columns
            columns = []
        columns.append(column)
    yield columns


def _shared_out(wanted: Sequence[float], room: float) -> list[float]:
    """The narrow columns get all that they want, and the wide ones equal shares of the rest."""
    widths = list(wanted)
    for done, column in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[column] = min(wanted[column], room / (len(wanted) - done))
        room -= widths[column]
    return widths


def _total(widths: Iterable[float]) -> float:
    return sum(width + _PADDING for width in widths)


def _width(cell: Cell) -> float:
    return sum(run.width for run in cell) + _letter_width(" ") * (len(cell) - 1)


def _letter_width(letter: str) -> float:
    if not letter.isascii() and (written := latex(letter)).startswith("U+"):
        return Run(written).width
    return 3.1 if letter in _NARROW else 8.3 if letter in _WIDE else 6.9 if letter.isupper() else 4.8
