"""Terminal tables, whose cells are never read as markup or escape codes: of data sets and CAFA's scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from protassay.core.text import printable
from protassay.tasks.registry import TASKS

if TYPE_CHECKING:
    from protassay.core.summary import Leakage
    from protassay.datasets.audit import Audit
    from protassay.datasets.building.manifest import BuiltTable
    from protassay.datasets.closest import LeakageFigures
    from protassay.datasets.splits.output import SplitSummary
    from protassay.metrics.cafa_evaluator import CafaResult

_RATES = ("related", "label_match", "no_hit")
_CLOSEST_SHOWN = 5
_BAR_WIDTH = 30

_HEADINGS = {"f": "Fmax", "f_w": "weighted Fmax", "s": "unweighted Smin"}


def audit_finding(audit: "Audit") -> str:
    return (
        f"{audit.related:.1%} of {audit.examples:,} test examples have a relative at {audit.max_identity:.0%} "
        f"identity among {audit.training:,} training rows."
    )


def audit_scopes(audit: "Audit") -> list[tuple[str, "LeakageFigures"]]:
    own = ", own training" if audit.pooled else ""
    return [
        ("all", audit),
        *((name + own, figures) for name, figures in audit.subtasks.items()),
        *((f"{pair.split} against {pair.against}", pair) for pair in audit.between),
    ]


def render_audit(audit: "Audit") -> RenderableType:
    scopes = audit_scopes(audit)
    rates = [[name, f"{found.examples:,}", *_rates(found), f"{found.duplicates:,}"] for name, found in scopes]
    histogram = [
        [name, f"{count:,}", ("#" * round(_BAR_WIDTH * count / audit.examples)).ljust(_BAR_WIDTH, ".")]
        for name, count in audit.identity.items()
    ]
    pairs = [
        [row.id, str(row.closest_id), _percent(row.closest_identity), _percent(row.coverage)]
        for row in audit.closest_relatives()[:_CLOSEST_SHOWN]
    ]
    return Group(
        Text(audit_finding(audit), style="bold"),
        *(Text(printable(caveat), style="bold") for caveat in audit.caveats()),
        text_table(["test set", "examples", *_RATES, "duplicates"], rates),
        text_table(["best identity, %", "examples", ""], histogram),
        *(
            [text_table(["test example", "closest relative in training", "identity", "shorter covered"], pairs)]
            if pairs
            else []
        ),
    )


def render_split(summary: "SplitSummary") -> RenderableType:
    folds = {str(number): fold for number, fold in enumerate(summary.folds)}
    sides = folds | {"dropped": summary.splits["dropped"]} if folds else summary.splits
    sizes = [
        [
            *(name, f"{side.rows:,}", _percent(side.rows / summary.rows), f"{side.median_length:,.0f}"),
            _percent(side.labels_seen_in_training),
            *(
                "" if distance is None else f"{distance:.2f}"
                for distance in (side.label_distance, side.strata_distance)
            ),
            "" if side.groups is None else f"{side.groups:,}",
        ]
        for name, side in sides.items()
        if side.rows
    ]
    headings = ["rows", "share", "median length", "labels in train", "label distance", "strata distance", "groups"]
    further = summary.after.further_shares
    leakage = [
        [when, *_rates(found), *(_percent(found.further_shares.get(name)) for name in further)]
        for when, found in ((f"before ({summary.compared_with} split)", summary.before), ("after", summary.after))
    ]
    return Group(
        Text(f"Split {summary.rows:,} rows by {summary.rule}.", style="bold"),
        text_table(["fold" if folds else "split", *headings], sizes),
        text_table(["leakage of fold 0" if folds else "leakage", *_RATES, *further], leakage),
    )


def render_build(built: "BuiltTable") -> RenderableType:
    sides = " and ".join(f"{rows:,} {name}" for name, rows in built.splits.items()) or f"{built.rows:,}"
    steps = [
        [f"{step.role if built.splits else ''} {step.unit}".strip(), "", f"{step.left:,}"]
        if step.step == "read"
        else [f"  {step.step}", f"{step.lost:,}", f"{step.left:,}"]
        for step in built.steps
    ]
    gains = built.gains or {}
    evidence = "" if TASKS[built.task].build_from_fragments else f", from {built.evidence} evidence"
    counts = [[setting, *(f"{count:,}" for count in found.values())] for setting, found in gains.items()]
    return Group(
        Text(f"Built {sides} rows for the {built.task} task{evidence}.", style="bold"),
        text_table(["step", "lost", "left"], steps),
        *([text_table(["proteins that gain", *next(iter(gains.values()))], counts)] if gains else []),
    )


def _rates(leakage: "Leakage") -> list[str]:
    return [_percent(getattr(leakage, rate)) for rate in _RATES]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def render_cafa(result: "CafaResult") -> Table:
    measures = [measure for measure in _HEADINGS if measure in result.best]
    rows = [
        [str(row["filename"]), str(row["ns"]), *(f"{result.best[name][at][name]:.3f}" for name in measures)]
        for at, row in enumerate(result.best["f"])
    ]
    return text_table(["file", "namespace", *map(_HEADINGS.__getitem__, measures)], rows)


def text_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Return a table of names in the first column and figures in the rest, without its empty columns."""
    shown = [column for column in range(len(headings)) if any(row[column] for row in rows)]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in shown:
        table.add_column(Text(printable(headings[column])), justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(row[column])) for column in shown))
    return table
