"""Audits and splits for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from protassay.leakage.audit import Audit, Findings
from protassay.leakage.rates import Leakage
from protassay.leakage.split_summary import SplitSummary
from protassay.reports.text_table import text_table

_RATES = ("related", "label_match", "no_hit")
_CLOSEST_SHOWN = 5
_BAR_WIDTH = 30


def render_audit(audit: Audit) -> RenderableType:
    scopes: list[tuple[str, Findings]] = [("all", audit), *audit.subtasks.items()]
    if audit.pooled:
        scopes.append(("all, pooled training", audit.pooled))
    rates = [[name, f"{found.examples:,}", *_rates(found), f"{found.duplicates:,}"] for name, found in scopes]
    histogram = [
        [name, f"{count:,}", ("#" * round(_BAR_WIDTH * count / audit.examples)).ljust(_BAR_WIDTH, ".")]
        for name, count in audit.identity.items()
    ]
    closest = sorted((row for row in audit.closest if row.related), key=lambda row: -(row.closest_identity or 0))
    pairs = [
        [row.id, str(row.closest_id), _percent(row.closest_identity), _percent(row.coverage)]
        for row in closest[:_CLOSEST_SHOWN]
    ]
    return Group(
        Text(
            f"{audit.related:.1%} of {audit.examples:,} test examples have a relative at {audit.max_identity:.0%} "
            f"identity among {audit.training:,} training rows.",
            style="bold",
        ),
        text_table(["test set", "examples", *_RATES, "duplicates"], rates),
        text_table(["best identity, %", "examples", ""], histogram),
        *([text_table(["test example", "closest training example", "identity", "coverage"], pairs)] if pairs else []),
    )


def render_split(summary: SplitSummary) -> RenderableType:
    sizes = [
        [
            *(name, f"{side.rows:,}", _percent(side.rows / summary.rows), f"{side.median_length:,.0f}"),
            _percent(side.labels_seen_in_training),
            "" if side.label_distance is None else f"{side.label_distance:.2f}",
        ]
        for name, side in summary.splits.items()
        if side.rows
    ]
    leakage = [[f"before ({summary.compared_with} split)", *_rates(summary.before)], ["after", *_rates(summary.after)]]
    return Group(
        Text(f"Split {summary.rows:,} rows by {summary.method} at {summary.max_identity:.0%} identity.", style="bold"),
        text_table(["split", "rows", "share", "median length", "labels in train", "label distance"], sizes),
        text_table(["leakage", *_RATES], leakage),
    )


def _rates(leakage: Leakage) -> list[str]:
    return [_percent(getattr(leakage, rate)) for rate in _RATES]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
