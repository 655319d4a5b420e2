"""Scores over classes, as scikit-learn computes them: macro averages and Matthews' correlation."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from protassay.metrics.metric import Floats, Metric, Totals, ratio


def marks(rows: Sequence[Collection[str]], numbers: Mapping[str, int]) -> Floats:
    """Return a sparse table of rows by the numbered labels."""
    from scipy import sparse  # Late, since a reward has no use for it.

    cells = [(row, numbers[label]) for row, labels in enumerate(rows) for label in labels if label in numbers]
    places = np.array(cells, np.int64).reshape(-1, 2).T
    table: Floats = sparse.csr_array((np.ones(len(cells)), tuple(places)), shape=(len(rows), max(len(numbers), 1)))
    return table


def numbered(labels: Iterable[str]) -> dict[str, int]:
    return {label: number for number, label in enumerate(dict.fromkeys(labels))}


def class_columns(answers: Sequence[Sequence[str]], named: Sequence[Sequence[str]]) -> dict[str, Floats]:
    """Return the counts behind `CLASS_METRICS`. Each example's labels are distinct, and the first named leads."""
    pairs, true = list(zip(answers, named, strict=True)), numbered(chain(*answers))
    uses = Counter(label for labels in named for label in labels if label not in true)
    # With several true labels, the one that was named first stands for them.
    firsts = [[labels[0] if labels else ""] for labels in named]
    leading = [first if first[0] in answer else answer[:1] for first, answer in zip(firsts, answers, strict=True)]
    every_first = numbered(chain(true, *firsts))
    return {
        "class_true": marks(answers, true),
        "class_named": marks(named, true),
        "class_right": marks([set(answer).intersection(labels) for answer, labels in pairs], true),
        # Labels that are never true only add classes that score 0. Most are named once, and need no column.
        "shared_strays": marks(named, numbered(label for label, count in uses.items() if count > 1)),
        "own_strays": np.array([sum(uses[label] == 1 for label in labels) for labels in named], float),
        "first_true": marks(leading, every_first),
        "first_named": marks(firsts, every_first),
        "first_right": np.array([first[0] == lead[0] for first, lead in zip(firsts, leading, strict=True)], float),
    }


def _macro(name: str, quantity: str, score: Callable[[Floats, Floats, Floats], Floats]) -> Metric:
    """Average over the classes that are true or named."""

    def compute(totals: Totals) -> Floats:
        right, named, true = (totals[f"class_{count}"] for count in ("right", "named", "true"))
        classes = np.count_nonzero(named + true, axis=1) + np.count_nonzero(totals["shared_strays"], axis=1)
        # A label that one example names is one class, however often that example is drawn.
        strays = (totals.weights > 0) @ totals.columns["own_strays"]
        return ratio(score(right, named, true).sum(axis=1), classes + strays)

    meaning = f"The {quantity} of each label that is true or named, averaged so that all labels count alike."
    return Metric(name, compute, per_example=False, meaning=meaning)


def _matthews(totals: Totals) -> Floats:
    size, true, named = totals["examples"], totals["first_true"], totals["first_named"]
    spread = (size**2 - (true**2).sum(axis=1)) * (size**2 - (named**2).sum(axis=1))
    return ratio(totals["first_right"] * size - (true * named).sum(axis=1), np.sqrt(spread.clip(0)))


CLASS_METRICS = (
    _macro("macro_precision", "precision", lambda right, named, true: ratio(right, named)),
    _macro("macro_recall", "recall", lambda right, named, true: ratio(right, true)),
    _macro("macro_f1", "F1", lambda right, named, true: ratio(2 * right, named + true)),
    Metric(
        "mcc",
        _matthews,
        per_example=False,
        bounds=(-1, 1),
        meaning="Matthews' correlation of the first label named with the true one: 0 for guessing, 1 at best.",
    ),
)
