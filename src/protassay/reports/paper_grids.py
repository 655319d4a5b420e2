"""The tables of `--by` and of the verdict across data sets, as Markdown and LaTeX."""

from collections.abc import Iterator, Sequence

from protassay.core.summary import Overview
from protassay.reports.cross_table import Cell, CrossView
from protassay.reports.escaping import markdown
from protassay.reports.latex_table import Run, figure_table, plain
from protassay.reports.standings import HEADINGS, standing_caption, standing_rows

Rows = Sequence[Sequence[str]]
_MANY_PARTS = 36


def markdown_figure(cell: Cell) -> str:
    value = f"**{cell.value}**" if cell.is_best else cell.value
    return f"{value} {_interval(cell.interval)}" if cell.interval else value


def latex_figure(cell: Cell) -> list[Run]:
    value = Run(cell.value, is_bold=cell.is_best)
    return [value, Run(_interval(cell.interval), is_small=True)] if cell.interval else [value]


def _interval(ends: tuple[float, float]) -> str:
    return "[{:.3f}, {:.3f}]".format(*ends)


def markdown_cross_tables(views: Sequence[CrossView]) -> Iterator[str]:
    for number, view in enumerate(views):
        [grid], rows = view.grids(max(len(view.table.parts), 1)), []
        for block in grid.blocks:
            down = list(map(markdown, block.down))
            for name, cells in block.rows.items():
                mark = " (baseline)" if view.summary.results[name].kind == "baseline" else ""
                rows.append([markdown(name) + mark, *down, *map(markdown_figure, cells)])
            rows.append(["examples", *down, *block.examples])
        yield from ([""] if number else [])
        yield from _markdown(["result", *view.down, *grid.across], 1 + len(view.down), rows, view.caption)


def latex_cross_tables(views: Sequence[CrossView]) -> Iterator[str]:
    for view in views:
        for grid in view.grids():
            blocks = []
            for block in grid.blocks:
                rows = [[*plain(name, *block.down), *map(latex_figure, cells)] for name, cells in block.rows.items()]
                blocks.append([*rows, plain("examples", *block.down, *block.examples)])
            headings = plain("Result", *map(str.capitalize, view.down), *grid.across)
            yield from figure_table(view.caption, [headings], 1 + len(view.down), blocks)
            # LaTeX holds only so many floats back.
            yield from ([r"\clearpage"] if len(view.table.parts) > _MANY_PARTS else [])


def markdown_standings(overview: Overview) -> Iterator[str]:
    yield ""
    yield from _markdown(
        HEADINGS, 1, [list(map(markdown, row)) for row in standing_rows(overview)], standing_caption(overview)
    )


def latex_standings(overview: Overview) -> Iterator[str]:
    rows = [[*plain(*cells), [Run(interval, is_small=True)]] for *cells, interval in standing_rows(overview)]
    # The caption says the rest, for which a page has no room.
    headings = [each.capitalize().removesuffix(" of the room") for each in HEADINGS]
    return figure_table(standing_caption(overview), [plain(*headings)], 1, [rows])


def _markdown(headings: Sequence[str], names: int, rows: Rows, caption: str) -> Iterator[str]:
    """The first `names` columns hold names, and the others figures."""
    alignments = [":--"] * names + ["--:"] * (len(headings) - names)
    for cells in (map(markdown, headings), alignments, *rows):
        yield f"| {' | '.join(cells)} |"
    yield from ("", markdown(caption))
