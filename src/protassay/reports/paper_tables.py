"""`table.md`, `table.tex` and `table.csv`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from protassay.core.summary import Result, Summary
from protassay.formats.files import write_text
from protassay.formats.table_output import write_table
from protassay.reports.caveats import caveats
from protassay.reports.escaping import latex, markdown
from protassay.reports.score_table import Column, ScoreTable
from protassay.reports.verdict_table import Cell, VerdictTable

_VERDICT_HEADINGS = ("data set", "model", "all examples", "no training relative")


def write_tables(folder: Path, summaries: Mapping[str, Summary], formats: Collection[str]) -> None:
    table = ScoreTable(summaries)
    if "markdown" in formats:
        write_text(folder / "table.md", "\n".join([*_markdown(table), *_markdown_verdicts(summaries)]) + "\n")
    if "latex" in formats:
        write_text(folder / "table.tex", "\n".join([*_latex(table), *_latex_verdicts(summaries)]) + "\n")
    if "csv" in formats:
        records = list(_records(ScoreTable(summaries, every_metric=True)))
        write_table(folder / "table.csv", records, dict.fromkeys(records[0]))


def _cell(column: Column, name: str, bold: Callable[[str], str], small: Callable[[str], str]) -> str:
    if not (score := column.score(name)):
        return "-"
    value = bold(f"{score.value:.3f}") if column.is_best(name) else f"{score.value:.3f}"
    ends = column.interval(name) if column.ranks else None
    return f"{value} {small('[{:.3f}, {:.3f}]'.format(*ends))}" if ends else value


def _markdown(table: ScoreTable) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def heading(column: Column) -> str:
        metric = column.metric + " ↓" * column.lower_is_better
        return markdown(f"{column.data_set}: {metric}" if table.is_by_data_set else metric)

    yield line(["result", *map(heading, table.columns)])
    yield line([":--", *["--:"] * len(table.columns)])
    for kind, names in table.rows.items():
        for name in names:
            cells = (_cell(column, name, "**{}**".format, str) for column in table.columns)
            yield line([markdown(name) + " (baseline)" * (kind == "baseline"), *cells])
    yield from (line([f"*{fact}*", *cells]) for fact, cells in table.facts.items())
    yield from ("", markdown(table.caption))


def _latex(table: ScoreTable) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    yield from (r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering\small")
    yield rf"\caption{{{latex(table.caption)}}}"
    yield from (rf"\begin{{tabular}}{{l{'c' * len(table.columns)}}}", r"\toprule")
    if table.is_by_data_set:
        yield line(["", *(latex(column.data_set) for column in table.columns)])
    yield line(["Result", *(latex(each.metric) + r" $\downarrow$" * each.lower_is_better for each in table.columns)])
    for names in table.rows.values():
        yield r"\midrule"
        for name in names:
            cells = (_cell(each, name, r"\textbf{{{}}}".format, r"{{\scriptsize {}}}".format) for each in table.columns)
            yield line([latex(name), *cells])
    yield r"\midrule"
    yield from (line(map(latex, [fact.capitalize(), *cells])) for fact, cells in table.facts.items())
    yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")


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
                record |= _verdict_fields(summary.results.get(name), f"{data_set}: " * table.is_by_data_set)
            yield record


def _verdict_fields(result: Result | None, prefix: str) -> dict[str, Any]:
    unrelated = result and result.groups["relation"].get("unrelated")
    compared = {"versus": result and result.versus, "unrelated_versus": unrelated and unrelated.versus}
    return {
        f"{prefix}{examples}_{field}": getattr(difference, field, None)
        for examples, difference in compared.items()
        for field in ("verdict", "adjusted_verdict", "baseline", "metric", "value", "low", "high", "detectable")
    }


def _verdict_rows(summaries: Mapping[str, Summary]) -> Iterator[tuple[str, str, list[Cell]]]:
    """Yield each data set's models, with a cell for all examples and one for those with no relative."""
    for data_set, summary in summaries.items():
        is_all_unrelated = summary.leakage and not summary.leakage.related
        for name, cells in VerdictTable(summary).rows.items():
            yield data_set, name, [*cells, cells[0] if is_all_unrelated else Cell("", "-")][:2]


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
        yield from ("", f"| {' | '.join(_VERDICT_HEADINGS)} |", "| :-- | :-- | :-- | :-- |")
        for data_set, name, cells in rows:
            yield f"| {' | '.join([markdown(data_set), markdown(name), *map(shown, cells)])} |"
        yield from ("", markdown(_verdict_caption(summaries)))


def _latex_verdicts(summaries: Mapping[str, Summary]) -> Iterator[str]:
    def shown(cell: Cell) -> str:
        finding = latex(cell.finding)
        marked = {"beats": rf"$\uparrow$ \textbf{{{finding}}}", "loses": rf"$\downarrow$ {finding}"}
        details = (rf"{{\scriptsize {latex(line)}}}" for line in cell[2:] if line)
        return r" \newline ".join([marked.get(cell.outcome, finding), *details])

    if rows := list(_verdict_rows(summaries)):
        yield from ("", r"\begin{table}", r"\centering\small", rf"\caption{{{latex(_verdict_caption(summaries))}}}")
        widths = "".join(rf"p{{{share}\linewidth}}" for share in (0.11, 0.17, 0.29, 0.29))
        yield from (rf"\begin{{tabular}}{{{widths}}}", r"\toprule")
        yield from (" & ".join(map(str.capitalize, _VERDICT_HEADINGS)) + r" \\", r"\midrule")
        for data_set, name, cells in rows:
            yield " & ".join([latex(data_set), latex(name), *map(shown, cells)]) + r" \\"
        yield from (r"\bottomrule", r"\end{tabular}", r"\end{table}")
