"""The report's charts, as SVG. They hold no outside text: the page has the legend."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protassay.core.summary import Group, Summary
from protassay.datasets.leakage import IDENTITY_BINS
from protassay.reports import wording
from protassay.reports.styles import Look

# Stands for the page's text colour, which differs between the light and the dark theme.
_INK = "#010203"
_STYLE = {
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.usetex"), False),
    "font.size": 10,
    "font.family": "sans-serif",
    "svg.fonttype": "none",
    "svg.hashsalt": "protassay",
}


def score_by_identity(summary: Summary, looks: Mapping[str, Look]) -> str:
    with _axes(summary.metric) as axes:
        draw_by_identity(axes, summary, looks)
        return _svg(axes)


def draw_by_identity(axes: Axes, summary: Summary, looks: Mapping[str, Look], *, with_counts: bool = False) -> None:
    results, ends = wording.scored(summary), [*wording.scale(summary)]
    for number, (name, result) in enumerate(results):
        groups, shift = result.groups["identity"], 0.4 * ((number + 0.5) / len(results) - 0.5)
        scores = {
            key: group.metrics[summary.metric] for key, group in groups.items() if summary.metric in group.metrics
        }
        places = [IDENTITY_BINS.index(group) + shift for group in scores]
        shown = [
            (place, score.low, score.high)
            for place, (key, score) in zip(places, scores.items(), strict=True)
            if wording.has_interval(score, groups[key].groups)
        ]
        if shown:
            at, lows, highs = zip(*shown, strict=True)
            axes.vlines(at, lows, highs, looks[name].colour, lw=0.8)
            ends += [*lows, *highs]
        ends += (score.value for score in scores.values())
        axes.plot(places, [score.value for score in scores.values()], **looks[name].line, ms=4, lw=1.2, clip_on=False)
    axes.set_ylim(min(ends), max(ends))
    _mark_bins(axes, results[0][1].groups["identity"] if with_counts else None)


def _mark_bins(axes: Axes, groups: Mapping[str, Group] | None = None) -> None:
    labels = list(IDENTITY_BINS)
    if groups is not None:
        labels = [f"{name}\n({groups[name].examples if name in groups else 0:,})" for name in labels]
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.set_xlabel("identity to the best training hit, %" + " (examples)" * (groups is not None))


def identity_histogram(groups: Mapping[str, Group]) -> str:
    counts = [groups[name].examples if name in groups else 0 for name in IDENTITY_BINS]
    with _axes("examples") as axes:
        axes.bar_label(
            axes.bar(range(len(counts)), counts, color="#8795a5"), [f"{count:,}" for count in counts], padding=2
        )
        _mark_bins(axes)
        axes.set_ylim(0, 1.1 * max(counts))
        axes.locator_params("y", integer=True, nbins=5)
        return _svg(axes)


@contextmanager
def _axes(label: str) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type, unused-ignore]
        axes = Figure(figsize=(4.6, 3.1)).add_axes((0.15, 0.16, 0.84, 0.8))
        axes.set_ylabel(label)
        yield axes


def _svg(axes: Axes) -> str:
    text = io.StringIO()
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.savefig(text, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # Inside HTML, it needs neither the XML header nor namespaces, and takes its size from the page.
    drawing = text.getvalue().partition("<svg")[2].partition(">")[2].replace(_INK, "currentColor")
    width, height = figure.get_size_inches() * 72
    return f'<svg viewBox="0 0 {width:g} {height:g}" aria-hidden="true">{drawing}'
