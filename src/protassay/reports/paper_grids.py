"""The tables of `--by` and of the verdict across data sets, as Markdown and LaTeX."""

from collections.abc import Callable, Iterator, Sequence

from protassay.core.summary import Overview
from protassay.reports.cross_table import Block, Cell, CrossView
from protassay.reports.escaping import latex, markdown
from protassay.reports.standings import HEADINGS, standing_caption, standing_rows

Rows = Sequence[Sequence[str]]
# A float cannot go on to the next page.
_MAX_ROWS_IN_A_FLOAT = 36


def markdown_cross_tables(views: Sequence[CrossView]) -> Iterator[str]:
    for number, view in enumerate(views):
        [grid] = view.grids(max(len(view.table.parts), 1))
        rows = [row for block in grid.blocks for row in _rows(view, block, markdown, "**{}**".format, str)]
        yield from ([""] if number else [])
        yield from _markdown(["result", *view.down, *grid.across], 1 + len(view.down), rows, view.caption)


def latex_cross_tables(views: Sequence[CrossView]) -> Iterator[str]:
    bold, small = r"\textbf{{{}}}".format, r"{{\scriptsize {}}}".format
    for view in views:
        for grid in view.grids():
            blocks = [_rows(view, block, latex, bold, small) for block in grid.blocks]
            headings = ["Result", *map(str.capitalize, view.down), *grid.across]
            at_once = max(_MAX_ROWS_IN_A_FLOAT // len(blocks[0]), 1)
            for start in range(0, len(blocks), at_once):
                yield from _latex(headings, 1 + len(view.down), blocks[start : start + at_once], view.caption)
                # LaTeX holds only so many floats back.
                yield from ([r"\clearpage"] if len(view.table.parts) > _MAX_ROWS_IN_A_FLOAT else [])


def _rows(
    view: CrossView, block: Block, escape: Callable[[str], str], bold: Callable[[str], str], small: Callable[[str], str]
) -> list[list[str]]:
    def shown(cell: Cell) -> str:
        value = bold(cell.value) if cell.is_best else cell.value
        return f"{value} {small('[{:.3f}, {:.3f}]'.format(*cell.interval))}" if cell.interval else value

    down, rows = list(map(escape, block.down)), []
    for name, cells in block.rows.items():
        is_marked = escape is markdown and view.summary.results[name].kind == "baseline"
        rows.append([escape(name) + (" (baseline)" if is_marked else ""), *down, *map(shown, cells)])
    return [*rows, ["examples", *down, *block.examples]]


def markdown_standings(overview: Overview) -> Iterator[str]:
    yield ""
    yield from _markdown(
        HEADINGS, 1, [list(map(markdown, row)) for row in standing_rows(overview)], standing_caption(overview)
    )


def latex_standings(overview: Overview) -> Iterator[str]:
    rows = [[*map(latex, cells), rf"{{\scriptsize {latex(interval)}}}"] for *cells, interval in standing_rows(overview)]
    # The caption says the rest, for which a page has no room.
    headings = [each.capitalize().removesuffix(" of the room") for each in HEADINGS]
    return _latex(headings, 1, [rows], standing_caption(overview))


def _markdown(headings: Sequence[str], names: int, rows: Rows, caption: str) -> Iterator[str]:
    """The first `names` columns hold names, and the others figures."""
    alignments = [":--"] * names + ["--:"] * (len(headings) - names)
    for cells in (map(markdown, headings), alignments, *rows):
        yield f"| {' | '.join(cells)} |"
    yield from ("", markdown(caption))


def _latex(headings: Sequence[str], names: int, blocks: Sequence[Rows], caption: str) -> Iterator[str]:
    yield from ("", r"\begin{table}", r"\centering\small\setlength{\tabcolsep}{4pt}", rf"\caption{{{latex(caption)}}}")
    yield from (rf"\begin{{tabular}}{{{'l' * names}{'c' * (len(headings) - names)}}}", r"\toprule")
    yield " & ".join(map(latex, headings)) + r" \\"
    for rows in blocks:
        yield r"\midrule"
        yield from (" & ".join(row) + r" \\" for row in rows)
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")
