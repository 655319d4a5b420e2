"""The report's charts, as SVG. They hold no outside text: the page has the legend."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from protassay.core.summary import Group, Result
from protassay.datasets.leakage import IDENTITY_BINS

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


def score_by_identity(results: Sequence[tuple[str, Result]], metric: str, colours: Mapping[str, str]) -> str:
    with _axes(metric) as axes:
        for number, (name, result) in enumerate(results):
            groups, shift = result.groups["identity"], 0.4 * ((number + 0.5) / len(results) - 0.5)
            scores = [group.metrics[metric] for group in groups.values()]
            places = [IDENTITY_BINS.index(group) + shift for group in groups]
            axes.vlines(places, [each.low for each in scores], [each.high for each in scores], colours[name], lw=1)
            style = "o-" if result.kind == "model" else "s--"
            axes.plot(places, [each.value for each in scores], style, color=colours[name], ms=4, lw=1.4, clip_on=False)
        axes.set_ylim(0, 1)
        return _svg(axes)


def identity_histogram(groups: Mapping[str, Group]) -> str:
    counts = [groups[name].examples if name in groups else 0 for name in IDENTITY_BINS]
    with _axes("examples") as axes:
        axes.bar_label(
            axes.bar(range(len(counts)), counts, color="#8795a5"), [f"{count:,}" for count in counts], padding=2
        )
        axes.set_ylim(0, 1.1 * max(counts))
        axes.locator_params("y", integer=True, nbins=5)
        return _svg(axes)


@contextmanager
def _axes(label: str) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type, unused-ignore]
        axes = Figure(figsize=(4.6, 3.1)).add_axes((0.15, 0.16, 0.84, 0.8))
        axes.set_xticks(range(len(IDENTITY_BINS)), IDENTITY_BINS)
        axes.set(xlim=(-0.5, len(IDENTITY_BINS) - 0.5), xlabel="identity to the best training hit, %", ylabel=label)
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
