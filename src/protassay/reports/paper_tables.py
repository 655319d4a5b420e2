"""`table.md`, `table.tex` and `table.csv`."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from protassay.core.summary import Overview, Result, Standing, Summary
from protassay.datasets.breakdowns import UNRELATED
from protassay.formats.files import write_text
from protassay.formats.table_output import write_table
from protassay.reports.caveats import caveats
from protassay.reports.cross_table import Cell as Figure
from protassay.reports.cross_table import CrossView
from protassay.reports.escaping import markdown
from protassay.reports.latex_table import Run, figure_table, plain, text_table
from protassay.reports.paper_grids import (
    latex_cross_tables,
    latex_figure,
    latex_standings,
    markdown_cross_tables,
    markdown_figure,
    markdown_standings,
)
from protassay.reports.score_table import Column, ScoreTable
from protassay.reports.verdict_table import UNSEEN, Cell, VerdictTable


def write_tables(folder: Path, overview: Overview, formats: Collection[str]) -> None:
    """With `--by`, its tables stand in place of the pooled scores."""
    summaries, views = overview.datasets, CrossView.of(overview.datasets)
    table, has_standings = ScoreTable(summaries), len(summaries) > 1 and bool(overview.standings)
    if "markdown" in formats:
        lines = [*(markdown_cross_tables(views) if views else _markdown(table)), *_markdown_verdicts(summaries)]
        lines += markdown_standings(overview) if has_standings else ()
        write_text(folder / "table.md", "\n".join(lines) + "\n")
    if "latex" in formats:
        lines = [r"% Needs \usepackage{booktabs}", *(latex_cross_tables(views) if views else _latex(table))]
        lines += [*_latex_verdicts(summaries), *(latex_standings(overview) if has_standings else ())]
        write_text(folder / "table.tex", "\n".join(lines) + "\n")
    if "csv" in formats:
        by = list(dict.fromkeys(name for view in views for name in view.table.breakdowns))
        records = [record for view in views for record in view.records(by)]
        records = records or list(_records(ScoreTable(summaries, every_metric=True)))
        for record in records if has_standings else ():
            standing = overview.standings.get(record["result"])
            record |= {f"across_{field}": getattr(standing, field, None) for field in Standing.model_fields}
        columns = dict.fromkeys(name for record in records for name in record)
        write_table(folder / "table.csv", [columns | record for record in records], columns)


def _cell(column: Column, name: str) -> Figure:
    if not (score := column.score(name)):
        return Figure()
    return Figure(f"{score.value:.3f}", column.interval(name) if column.ranks else None, column.is_best(name))


def _metric(column: Column) -> str:
    return column.metric + (" ↓" if column.lower_is_better else "")


def _markdown(table: ScoreTable) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def heading(column: Column) -> str:
        return markdown(f"{column.data_set}: {_metric(column)}" if table.is_by_data_set else _metric(column))

    yield line(["result", *map(heading, table.columns)])
    yield line([":--", *["--:"] * len(table.columns)])
    for kind, names in table.rows.items():
        for name in names:
            cells = (markdown_figure(_cell(column, name)) for column in table.columns)
            yield line([markdown(name) + (" (baseline)" if kind == "baseline" else ""), *cells])
    yield from (line([f"*{fact}*", *cells]) for fact, cells in table.facts.items())
    yield from ("", markdown(table.caption))


def _latex(table: ScoreTable) -> Iterator[str]:
    headings = [plain("", *(column.data_set for column in table.columns))] if table.is_by_data_set else []
    headings.append(plain("Result", *map(_metric, table.columns)))
    blocks = [
        [[*plain(name), *(latex_figure(_cell(column, name)) for column in table.columns)] for name in names]
        for names in table.rows.values()
    ]
    blocks.append([plain(fact.capitalize(), *cells) for fact, cells in table.facts.items()])
    return figure_table(table.caption, headings, 1, blocks)


def _records(table: ScoreTable) -> Iterator[dict[str, Any]]:
    for kind, names in table.rows.items():
        for name in names:
            record: dict[str, Any] = {"result": name, "kind": kind}
            for column in table.columns:
                heading = f"{column.data_set}: {column.metric}" if table.is_by_data_set else column.metric
                score = column.score(name)
                record[heading] = score and score.value
                record |= {f"{heading}_{end}": score and getattr(score, end) for end in ("low", "high")}
            for data_set, summary in table.summaries.items():
                prefix = f"{data_set}: " if table.is_by_data_set else ""
                record |= _verdict_fields(summary.results.get(name), prefix, _unseen(table.summaries))
            yield record


def _verdict_fields(result: Result | None, prefix: str, unseen: Iterable[str]) -> dict[str, Any]:
    compared = {"versus": result and result.versus}
    for breakdown in unseen:
        unrelated = result.groups.get(breakdown, {}).get(UNRELATED) if result else None
        name = UNRELATED if breakdown == "relation" else f"{breakdown}_{UNRELATED}"
        compared[f"{name}_versus"] = unrelated.versus if unrelated else None
    return {
        f"{prefix}{examples}_{field}": getattr(difference, field, None)
        for examples, difference in compared.items()
        for field in ("verdict", "adjusted_verdict", "baseline", "metric", "value", "low", "high", "detectable")
    }


def _unseen(summaries: Mapping[str, Summary]) -> list[str]:
    """Return the breakdowns that have a column of verdicts."""
    results = [result for summary in summaries.values() for result in summary.results.values()]
    return [breakdown for breakdown in UNSEEN if any(breakdown in result.groups for result in results)]


def _verdict_headings(summaries: Mapping[str, Summary]) -> list[str]:
    return ["data set", "model", "all examples", *(UNSEEN[breakdown] for breakdown in _unseen(summaries))]


def _verdict_rows(summaries: Mapping[str, Summary]) -> Iterator[tuple[str, str, list[Cell]]]:
    """Yield each data set's models, with a cell for all examples and one for each kind of those with no relative."""
    for data_set, summary in summaries.items():
        table = VerdictTable(summary)
        for name, (whole, *parts) in table.rows.items():
            cells, by_breakdown = [whole], dict(zip(table.unseen, parts, strict=True))
            for breakdown in _unseen(summaries):
                is_all_unrelated = UNRELATED in summary.results[name].groups.get(breakdown, {})
                cells.append(by_breakdown.get(breakdown) or (whole if is_all_unrelated else Cell("", "-")))
            yield data_set, name, cells


def _verdict_caption(summaries: Mapping[str, Summary]) -> str:
    rival = next((each.against for each in summaries.values() if each.against), "the best baseline")
    said = dict.fromkeys(caveat for summary in summaries.values() for caveat in caveats(summary))
    return " ".join([f"Each model against {rival}: the margin, with its paired 95% interval.", *said])


def _markdown_verdicts(summaries: Mapping[str, Summary]) -> Iterator[str]:
    def shown(cell: Cell) -> str:
        finding = markdown(cell.finding)
        finding = {"beats": f"▲ **{finding}**", "loses": f"▼ {finding}"}.get(cell.outcome, finding)
        return ", ".join([finding, *map(markdown, filter(None, cell[2:]))])

    if rows := list(_verdict_rows(summaries)):
        headings = _verdict_headings(summaries)
        yield from ("", f"| {' | '.join(headings)} |", f"|{' :-- |' * len(headings)}")
        for data_set, name, cells in rows:
            yield f"| {' | '.join([markdown(data_set), markdown(name), *map(shown, cells)])} |"
        yield from ("", markdown(_verdict_caption(summaries)))


def _latex_verdicts(summaries: Mapping[str, Summary]) -> Iterator[str]:
    def shown(cell: Cell) -> list[Run]:
        mark = {"beats": "↑ ", "loses": "↓ "}.get(cell.outcome, "")
        details = (Run(line, is_small=True) for line in cell[2:] if line)
        return [Run(mark + cell.finding, is_bold=cell.outcome == "beats"), *details]

    if rows := [[*plain(data_set, name), *map(shown, cells)] for data_set, name, cells in _verdict_rows(summaries)]:
        headings = _verdict_headings(summaries)
        shares = (0.12, 0.2, 0.27, 0.27) if len(headings) == 4 else (0.1, 0.15, *[0.19] * (len(headings) - 2))
        yield from text_table(_verdict_caption(summaries), plain(*map(str.capitalize, headings)), shares, rows)
