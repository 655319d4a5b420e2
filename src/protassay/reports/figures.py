"""A paper's figures: a panel for each data set, at the size that they are printed."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from protassay.core.progress import notices
from protassay.core.summary import Summary
from protassay.core.text import printable
from protassay.formats.files import write_bytes
from protassay.metrics.metric import Floats, Totals
from protassay.reports import wording
from protassay.reports.charts import IdentityChart, Point, identity_chart
from protassay.reports.curve_chart import CurveChart, Panel
from protassay.reports.styles import Style, styles_of
from protassay.runs.scoring.comparison import Comparison
from protassay.tasks.registry import TASKS

_STYLE = {
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.usetex", "text.parse_math"), False),
    **dict.fromkeys(("font.size", "axes.titlesize"), 8),
    # Journals refuse Type 3 fonts, and in an SVG the words stay editable.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "protassay",
    "savefig.dpi": 300,
    "legend.frameon": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# In inches: one column of a journal's page, and both.
_COLUMN, _PAGE = 3.4, 7.0
_MAX_LINE_LENGTH = 26
_Curves = Mapping[str, tuple[Floats, Floats]]


def write_figures(folder: Path, compared: Mapping[str, Comparison], suffix: str) -> None:
    summaries = {name: each.summary for name, each in compared.items() if wording.scored(each.summary)}
    styles = styles_of(item for summary in summaries.values() for item in wording.scored(summary))
    searched = {name: summary for name, summary in summaries.items() if summary.leakage}
    panels = dict(panel for name in summaries for panel in _curves(name, compared[name], len(summaries) > 1))
    learning = {name: chart for name, summary in summaries.items() if (chart := CurveChart.of(summary))}
    with _drawing():
        if summaries:
            _save(_leaderboard(summaries, styles), folder / f"leaderboard.{suffix}")
        if searched:
            _save(_by_identity(searched, styles), folder / f"identity.{suffix}")
        if panels:
            _save(_precision_recall(panels, styles), folder / f"precision_recall.{suffix}")
        if learning:
            _save(_learning_curves(learning), folder / f"curve.{suffix}")
    if not searched:
        notices.warning("No run searched training rows, so there is no figure of the score against identity.")


@contextmanager
def _drawing() -> Iterator[None]:
    with matplotlib.rc_context(), warnings.catch_warnings(record=True) as caught:
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type, unused-ignore]
        warnings.simplefilter("always")
        yield
    if any("Glyph" in str(warning.message) for warning in caught):
        notices.warning("The figures' font lacks some letters of a name; in an SVG, the viewer's own fonts draw them.")


def _save(figure: Figure, path: Path) -> None:
    content, kind = io.BytesIO(), path.suffix[1:]
    figure.savefig(content, format=kind, metadata=_UNDATED.get(kind))
    write_bytes(path, content.getvalue())


def _label(name: str) -> str:
    return textwrap.fill(printable(name), _MAX_LINE_LENGTH, max_lines=3, placeholder="…")


def _panels(titles: Sequence[str], height: float, legend: Mapping[str, Style], across: int = 2) -> list[Axes]:
    columns, rows = min(len(titles), across), ceil(len(titles) / across)
    labels, legend_columns = list(map(_label, legend)), 2 if columns == 1 else 4
    legend_lines = ceil(len(labels) / legend_columns) * max((label.count("\n") + 1 for label in labels), default=0)
    figure = Figure((_COLUMN if columns == 1 else _PAGE, rows * height + 0.16 * legend_lines), layout="constrained")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(_label(title), fontweight="bold")
    if legend:
        handles = [Line2D([], [], **style.line, ms=4, lw=1.2) for style in legend.values()]
        figure.legend(handles, labels, loc="outside lower center", ncols=legend_columns, fontsize=7, columnspacing=1)
    return panels


def _figure_of(panels: Sequence[Axes]) -> Figure:
    figure = panels[0].figure
    assert isinstance(figure, Figure)
    return figure


def _leaderboard(summaries: Mapping[str, Summary], styles: Mapping[str, Style]) -> Figure:
    labels = {title: [_label(name) for name, _ in wording.scored(summary)] for title, summary in summaries.items()}
    height = max(len(each) * (0.12 + 0.11 * max(label.count("\n") + 1 for label in each)) for each in labels.values())
    panels = _panels(list(summaries), 0.8 + height, {})
    for axes, (title, summary) in zip(panels, summaries.items(), strict=True):
        for place, (name, result) in enumerate(wording.scored(summary)):
            score = result.metrics[summary.metric]
            colour = styles[name].colour if result.kind == "model" else "#c3cad2"
            axes.barh(place, score.value, 0.65, color=colour)
            end = score.value
            if wording.has_interval(score, summary.groups):
                axes.plot([score.low, score.high], [place, place], color="black", lw=0.8, marker="|", ms=4, mew=0.8)
                end = max(end, score.high)
            beside: dict[str, Any] = {"xytext": (3, 0), "textcoords": "offset points", "va": "center", "fontsize": 7}
            axes.annotate(f"{score.value:.3f}", (end, place), **beside)
        if isinstance(chance := summary.details.get("chance"), float) and summary.metric == "accuracy":
            axes.axvline(chance, color="black", lw=0.7, ls=":")
        axes.set_yticks(range(len(labels[title])), labels[title])
        axes.tick_params("y", length=0)
        axes.set(xlim=wording.scale(summary), ylim=(len(labels[title]) - 0.4, -0.6), xlabel=_axis(summary))
    return _figure_of(panels)


def _axis(summary: Summary) -> str:
    if wording.lower_is_better(summary, summary.metric):
        return f"{summary.metric} (lower is better)"
    return summary.metric


def _by_identity(summaries: Mapping[str, Summary], styles: Mapping[str, Style]) -> Figure:
    drawn = {name: styles[name] for summary in summaries.values() for name, _ in wording.scored(summary)}
    panels = _panels(list(summaries), 2.6, drawn)
    for axes, summary in zip(panels, summaries.values(), strict=True):
        _draw_by_identity(axes, identity_chart(summary), styles)
        axes.set_ylabel(_axis(summary))
        axes.tick_params("x", labelsize=7)
    return _figure_of(panels)


def _draw_lines(axes: Axes, lines: Mapping[str, Sequence[Point]], styles: Mapping[str, Style]) -> None:
    for name, points in lines.items():
        for point in points:
            if point.interval:
                axes.vlines(point.x, *point.interval, styles[name].colour, lw=0.8)
        places, scores = [point.x for point in points], [point.value for point in points]
        axes.plot(places, scores, **styles[name].line, ms=4, lw=1.2, clip_on=False)


def _draw_by_identity(axes: Axes, chart: IdentityChart, styles: Mapping[str, Style]) -> None:
    _draw_lines(axes, chart.lines, styles)
    axes.set_xticks(range(len(chart.counts)), [f"{name}\n({count:,})" for name, count in chart.counts.items()])
    axes.set(xlim=(-0.5, len(chart.counts) - 0.5), ylim=(chart.score_axis.low, chart.score_axis.high))
    axes.set_xlabel("identity to the best training hit, % (examples)")


def _learning_curves(charts: Mapping[str, CurveChart]) -> Figure:
    """A line or a level that several data sets have keeps the style that it has in the first."""
    lines, levels = dict[str, Style](), dict[str, Style]()
    drawn: dict[str, tuple[CurveChart, Panel]] = {}
    for data_set, chart in charts.items():
        lines, levels = chart.line_styles | lines, chart.level_styles | levels
        for panel in chart.panels:
            drawn[f"{data_set}: {panel.title}" if len(charts) > 1 else panel.title] = chart, panel
    panels = _panels(list(drawn), 2.6, lines | levels)
    for axes, (chart, panel) in zip(panels, drawn.values(), strict=True):
        steps, scores = chart.step_axis, chart.score_axis
        for name, value in panel.levels.items():
            across = [steps.low, chart.marker_step(name), steps.high]
            axes.plot(across, [value] * 3, **levels[name].line, markevery=[1], ms=4, lw=1.2)
        _draw_lines(axes, panel.lines, lines)
        axes.set_xticks(list(steps.ticks()), list(steps.ticks().values()))
        axes.set(xlim=(steps.low, steps.high), ylim=(scores.low, scores.high))
        axes.set(xlabel="training step", ylabel=_axis(chart.summary))
    return _figure_of(panels)


def _curves(data_set: str, compared: Comparison, is_one_of_several: bool) -> Iterator[tuple[str, _Curves]]:
    """A result with several samples is drawn from its first."""
    summary, panels = compared.summary, dict[str, dict[str, tuple[Floats, Floats]]]()
    curve = next(
        (each.curve for each in TASKS[summary.task].task.metrics if each.curve and each.name in summary.settings), None
    )
    for name, _ in wording.scored(summary):
        totals = Totals.whole(compared.counted[name].counts)
        for title, points in curve(totals).items() if curve else ():
            panels.setdefault(title, {})[name] = points
    for title, curves in panels.items():
        yield data_set if len(panels) == 1 else f"{data_set}: {title}" if is_one_of_several else title, curves


def _precision_recall(curves: Mapping[str, _Curves], styles: Mapping[str, Style]) -> Figure:
    drawn = {name: styles[name] for panel in curves.values() for name in panel}
    panels = _panels(list(curves), 2.4, drawn, across=3)
    for axes, panel in zip(panels, curves.values(), strict=True):
        for name, (recall, precision) in panel.items():
            # The mark is at the best threshold, which is all that a list without scores has.
            best = [int(np.argmax(recall * precision / np.maximum(recall + precision, 1e-12)))] if len(recall) else []
            axes.plot(recall, precision, **styles[name].line, markevery=best, ms=4, lw=1.2, clip_on=False)
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="recall", ylabel="precision")
    return _figure_of(panels)
