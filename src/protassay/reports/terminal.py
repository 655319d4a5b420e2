"""A summary for the terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from protassay.core.summary import Summary
from protassay.core.text import printable
from protassay.reports import wording
from protassay.reports.tables import text_table
from protassay.tasks import TASKS


def render_summary(summary: Summary) -> RenderableType:
    verdicts = (" ".join(verdict).strip() for verdict in wording.verdicts(summary))
    sentences = [*verdicts, wording.leakage_sentence(summary), *wording.detail_sentences(summary)]
    for name, result in summary.results.items():
        if result.kind == "model":
            tokens = result.tokens
            sentences.append(
                f"{name}: {result.answered:,} answered, {result.unparsed:,} unparsed, "
                f"{result.truncated:,} truncated, {result.failed:,} failed"
                + (f"; {tokens.prompt:,} tokens in, {tokens.completion:,} out." if tokens else ".")
            )
    return Group(
        Text(wording.title(summary), style="bold"),
        *([_leaderboard(summary)] if summary.results else []),
        *(Text(printable(sentence)) for sentence in sentences if sentence),
    )


def _leaderboard(summary: Summary) -> Table:
    results = wording.ranked(summary)
    secondary = [
        metric
        for metric in TASKS[summary.task].terminal_metrics
        if metric in results[0][1].metrics.keys() - {summary.metric}
    ]
    rows = []
    for name, result in results:
        score = result.metrics[summary.metric]
        others = (f"{result.metrics[metric].value:.3f}" for metric in secondary)
        interval = f"{score.low:.3f}-{score.high:.3f}" if summary.examples > 1 else "-"
        figures = [f"{score.value:.3f}", interval, *others]
        rows.append([name, *(figures if wording.has_verdict(summary, result) else ["-"] * len(figures))])
    return text_table(["result", summary.metric, "95% interval", *secondary], rows)
