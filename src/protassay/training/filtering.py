"""`--max-baseline`: dropping the rows that need no model, and what that does to the labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from protassay.core.errors import InputError, listing
from protassay.tasks.registry import serving_of
from protassay.training.catalogue import Item, Rows
from protassay.training.shortcuts import echo_is_a_guess

LabelCounts = dict[str, dict[str, int]]
"""Each label's number of rows, `before` and `after` the filter, the commonest first."""

_COMMON_SHARE = 0.05
_MIN_ROWS_OF_A_COMMON_LABEL = 10


def harder_rows(rows: Rows, reward: str, limit: float) -> Rows:
    """Keep the rows on which no shortcut earns more than the limit by what it knows of that very protein.

    A guess is right on every row of some class, so counting it would only take that class away.
    """
    everything = [item for items in rows.values() for item in items]

    def best(item: Item) -> float:
        nearest, echo = (item.baselines.nearest_reward or 0) * item.is_looked_up, item.baselines.echo_reward
        return nearest if echo > limit and echo_is_a_guess(item, everything, reward) else max(nearest, echo)

    kept = {split: [item for item in items if best(item) <= limit] for split, items in rows.items()}
    if not any(kept.values()):
        least = min(map(best, everything))
        raise InputError(f"--max-baseline {limit:g} leaves no row: a shortcut earns at least {least:.3f} on each")
    return kept


def label_counts(rows: Rows, kept: Rows) -> dict[str, LabelCounts]:
    """Return the counts of each split that lost rows, if the task's answers are labels."""
    counts: dict[str, LabelCounts] = {}
    for split, items in rows.items():
        if len(kept[split]) < len(items) and serving_of(items[0].task).has_labels:
            before, after = _rows_by_label(items), _rows_by_label(kept[split])
            labels = sorted(before, key=lambda label: (-before[label], label))
            counts[split] = {label: {"before": before[label], "after": after[label]} for label in labels}
    return counts


def _rows_by_label(items: Sequence[Item]) -> Counter[str]:
    return Counter(label for item in items for label in item.task.label_parts(item.example.answer))


def lost_label_warnings(rows: Rows, counts: Mapping[str, LabelCounts]) -> Iterator[str]:
    for split, items in rows.items():
        common = max(_COMMON_SHARE * len(items), _MIN_ROWS_OF_A_COMMON_LABEL)
        labels = counts.get(split, {})
        if lost := [label for label, rows_of in labels.items() if rows_of["before"] >= common and not rows_of["after"]]:
            yield f"--max-baseline leaves no {split} row of {listing(lost)}; raise the limit to keep some."
