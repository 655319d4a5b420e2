"""Summaries for the terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from protassay.core.summary import DryRun, Overview, Summary
from protassay.core.text import counted, printable
from protassay.reports import wording
from protassay.reports.score_table import ScoreTable
from protassay.reports.tables import text_table

# Every two of four models. With more, the page and summary.json have them.
_MOST_PAIRS = 6


def render_summary(summary: Summary) -> RenderableType:
    sentences: list[str | None] = [" ".join(verdict).strip() for verdict in wording.verdicts(summary)]
    if len(summary.pairs) <= _MOST_PAIRS and not summary.against:
        sentences += wording.pair_sentences(summary)
    sentences += [wording.leakage_sentence(summary), *wording.detail_sentences(summary)]
    sentences.append(wording.agreement_sentence(summary))
    for name, result in summary.models.items():
        tokens = result.tokens
        sentences.append(
            f"{name}: {result.answered:,} answered, {result.unparsed:,} unparsed, "
            f"{result.truncated:,} truncated, {result.failed:,} failed"
            + (f"; {tokens.prompt:,} tokens in, {tokens.completion:,} out." if tokens else ".")
        )
    return Group(
        Text(wording.title(summary), style="bold"),
        *([_leaderboard(summary)] if summary.results else []),
        *(_by_group(summary, "setting") if summary.results else []),
        *(Text(printable(sentence)) for sentence in sentences if sentence),
    )


def _leaderboard(summary: Summary) -> Table:
    ranking, *others = ScoreTable({"": summary}).columns
    rows = []
    for name, _ in wording.ranked(summary):
        score = ranking.score(name)
        interval = f"{score.low:.3f}-{score.high:.3f}" if score and summary.examples > 1 else "-"
        values = [f"{each.value:.3f}" if (each := column.score(name)) else "-" for column in (ranking, *others)]
        rows.append([name, values[0], interval, *values[1:]])
    # The first heading has said it, and the table must fit in 80 columns.
    headings = (column.metric.removeprefix(f"{summary.task}_") for column in others)
    return text_table(["result", summary.metric, "95% interval", *headings], rows)


def _by_group(summary: Summary, grouping: str) -> list[Table]:
    results = dict(wording.ranked(summary))
    if not (groups := next(iter(results.values())).groups.get(grouping)):
        return []
    rows = []
    for name, result in results.items():
        scores = (result.groups[grouping][group].metrics.get(summary.metric) for group in groups)
        rows.append([name, *(f"{score.value:.3f}" if score else "-" for score in scores)])
    headings = (f"{name} ({group.examples:,})" for name, group in groups.items())
    return [text_table([f"{summary.metric} by {grouping}", *headings], rows)]


def render_overview(overview: Overview) -> RenderableType:
    table = ScoreTable(overview.datasets)
    rows = [
        [name, *(f"{score.value:.3f}" if (score := column.score(name)) else "-" for column in table.columns)]
        for names in table.rows.values()
        for name in names
    ]
    headings = ["result", *(f"{column.data_set}: {column.metric}" for column in table.columns)]
    return text_table(headings, [*rows, *([fact, *cells] for fact, cells in table.facts.items())])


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
