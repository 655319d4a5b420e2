"""Summaries for the terminal."""

from collections.abc import Iterator, Mapping, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from protassay.core.summary import DryRun, Overview, Summary
from protassay.core.text import counted, printable
from protassay.datasets.breakdowns import breakdowns
from protassay.reports import wording
from protassay.reports.caveats import caveats
from protassay.reports.cross_table import CrossView
from protassay.reports.curve_chart import CurveChart
from protassay.reports.score_table import ScoreTable
from protassay.reports.standings import HEADINGS, standing_caption, standing_rows
from protassay.reports.tables import text_table
from protassay.reports.verdict_table import Cell, VerdictTable, pair_cells

# Every two of four models. With more, the page and summary.json have them.
_MAX_PAIRS = 6
_MAX_ACROSS = 6


_STYLES = {"beats": "bold green", "loses": "bold red", "undecided": "yellow"}
_SIGNS = {"beats": "+ ", "loses": "- ", "undecided": "? "}


def render_summary(summary: Summary) -> RenderableType:
    verdicts = VerdictTable(summary)
    parts: list[RenderableType] = [Text(wording.title(summary), style="bold")]
    if summary.results:
        parts.append(_leaderboard(summary))
        parts += _cross_tables({"": summary})
        for grouping in () if summary.by else ("setting", *breakdowns(), "fold"):
            parts += _by_group(summary, grouping)
    parts.append(Text(printable(verdicts.headline), style="bold" if summary.models else ""))
    if verdicts.models:
        parts.append(_verdict_table("model", verdicts))
    if 0 < len(summary.pairs) <= _MAX_PAIRS and not summary.against:
        parts.append(_pairs(summary))
    sentences = [*caveats(summary), wording.leakage_sentence(summary), *wording.detail_sentences(summary)]
    sentences += [wording.agreement_sentence(summary), *_reply_counts(summary)]
    return Group(*parts, *(Text(printable(sentence)) for sentence in sentences if sentence), *_curve(summary))


def _curve(summary: Summary, data_set: str = "") -> Iterator[RenderableType]:
    if chart := CurveChart.of(summary):
        title = f"{data_set}: {summary.metric}" if data_set else summary.metric
        yield text_table([title, *chart.headings[1:]], chart.rows())
        yield from (Text(printable(sentence)) for sentence in chart.sentences())


def _verdict_table(title: str, verdicts: VerdictTable) -> Table:
    table, metric = _words_table([title, *verdicts.headings]), verdicts.summary.metric
    for name, cells in verdicts.rows.items():
        table.add_row(Text(printable(name)), *(_lines(cell, metric) for cell in cells))
    return table


def _lines(cell: Cell, metric: str) -> Text:
    """The leaderboard has the scores in the metric that ranks."""
    scores = "" if cell.scores.startswith(f"{metric} ") else cell.scores
    return Text("\n").join([_finding(cell), *map(Text, filter(None, [cell.margin, scores, cell.remark]))])


def _pairs(summary: Summary) -> Table:
    table = _words_table(["model", "against model", "margin"])
    for pair, (name, cell) in zip(summary.pairs, pair_cells(summary), strict=True):
        metric = f"{pair.metric} " if pair.metric != summary.metric else ""
        table.add_row(Text(printable(name)), _finding(cell), Text(metric + cell.margin))
    return table


def _words_table(headings: Sequence[str]) -> Table:
    columns = (Column(Text(printable(heading)), overflow="fold") for heading in headings)
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)


def _finding(cell: Cell) -> Text:
    return Text(_SIGNS.get(cell.outcome, "") + printable(cell.finding), _STYLES.get(cell.outcome, ""))


def _reply_counts(summary: Summary) -> Iterator[str]:
    for name, result in summary.models.items():
        tokens = result.tokens
        if tokens or result.answered < summary.examples * result.samples or len(summary.models) == 1:
            yield (
                f"{name}: {result.answered:,} answered, {result.unparsed:,} unparsed, "
                f"{result.truncated:,} truncated, {result.failed:,} failed"
                + (f"; {tokens.prompt:,} tokens in, {tokens.completion:,} out." if tokens else ".")
            )


def _leaderboard(summary: Summary) -> Table:
    ranking, *others = ScoreTable({"": summary}).columns
    rows = []
    for name, _ in wording.ranked(summary):
        interval = "{:.3f}-{:.3f}".format(*ends) if (ends := ranking.interval(name)) else "-"
        values = [f"{each.value:.3f}" if (each := column.score(name)) else "-" for column in (ranking, *others)]
        rows.append([name, values[0], interval, *values[1:]])
    # The first heading has said it, and the table must fit in 80 columns.
    headings = (column.metric.removeprefix(f"{summary.task}_") for column in others)
    return text_table(["result", summary.metric, "95% interval", *headings], rows)


def _by_group(summary: Summary, grouping: str) -> list[Table]:
    results = dict(wording.scored(summary))
    if not (results and (groups := next(iter(results.values())).groups.get(grouping))):
        return []
    rows = []
    for name, result in results.items():
        scores = (result.groups[grouping][group].metrics.get(summary.metric) for group in groups)
        rows.append([name, *(f"{score.value:.3f}" if score else "-" for score in scores)])
    headings = (f"{name} ({group.examples:,})" for name, group in groups.items())
    return [text_table([f"{summary.metric} by {grouping}", *headings], rows)]


def _cross_tables(summaries: Mapping[str, Summary]) -> Iterator[Table]:
    for view in CrossView.of(summaries):
        for grid in view.grids(_MAX_ACROSS):
            rows: list[list[str]] = []
            for block in grid.blocks:
                rows += ([name, *block.down, *(cell.value for cell in cells)] for name, cells in block.rows.items())
                rows.append(["examples", *block.down, *block.examples])
            title = f"{view.data_set}: {view.table.metric}" if view.data_set else view.table.metric
            yield text_table([title, *view.down, *grid.across], rows)


def render_overview(overview: Overview) -> RenderableType:
    table = ScoreTable(overview.datasets)
    rows = [
        [name, *(f"{score.value:.3f}" if (score := column.score(name)) else "-" for column in table.columns)]
        for names in table.rows.values()
        for name in names
    ]
    headings = ["result", *(f"{column.data_set}: {column.metric}" for column in table.columns)]
    parts: list[RenderableType] = [
        text_table(headings, [*rows, *([fact, *each] for fact, each in table.facts.items())])
    ]
    parts += _cross_tables(overview.datasets)
    for name, summary in overview.datasets.items():
        if (verdicts := VerdictTable(summary)).models:
            parts.append(_verdict_table(name, verdicts))
        parts += _curve(summary, name)
    if overview.standings:
        parts += [text_table(HEADINGS, list(standing_rows(overview))), Text(printable(standing_caption(overview)))]
    said = dict.fromkeys(caveat for summary in overview.datasets.values() for caveat in caveats(summary))
    return Group(*parts, *(Text(printable(caveat)) for caveat in said))


def dry_run_lines(plan: DryRun) -> list[str]:
    """Plain lines, so that the prompt is neither wrapped nor read as markup."""
    system = ["System message:", *plan.system.split("\n"), ""] if plan.system else []
    return [
        *system,
        "First prompt:",
        *plan.first_prompt.split("\n"),
        "",
        f"{counted(plan.requests, 'request')}, with about {plan.prompt_tokens:,} prompt tokens "
        f"and at most {plan.most_reply_tokens:,} reply tokens. Nothing was sent.",
        *(
            [f"The judge would get at most {counted(judged, 'request')}."]
            if (judged := plan.most_judge_requests)
            else []
        ),
    ]
