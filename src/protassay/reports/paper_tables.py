"""`table.md`, `table.tex` and `table.csv`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from protassay.core.summary import Summary
from protassay.formats.files import write_text
from protassay.formats.table_output import write_table
from protassay.reports.escaping import latex, markdown
from protassay.reports.score_table import Column, ScoreTable


def write_tables(folder: Path, summaries: Mapping[str, Summary], formats: Collection[str]) -> None:
    if "markdown" in formats:
        write_text(folder / "table.md", "\n".join(_markdown(ScoreTable(summaries))) + "\n")
    if "latex" in formats:
        write_text(folder / "table.tex", "\n".join(_latex(ScoreTable(summaries))) + "\n")
    if "csv" in formats:
        records = list(_records(ScoreTable(summaries, every_metric=True)))
        write_table(folder / "table.csv", records, dict.fromkeys(records[0]))


def _cell(column: Column, name: str, bold: Callable[[str], str], small: Callable[[str], str]) -> str:
    if not (score := column.score(name)):
        return "-"
    value = bold(f"{score.value:.3f}") if column.is_best(name) else f"{score.value:.3f}"
    return f"{value} {small(f'[{score.low:.3f}, {score.high:.3f}]')}" if column.ranks else value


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
            yield record
