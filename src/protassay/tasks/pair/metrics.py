"""The metrics of yes and no, under any weights of the examples. They equal scikit-learn's."""

import numpy as np

from protassay.metrics.metric import Floats, Metric, Totals, mean_metric, ratio


def _areas(totals: Totals) -> Floats:
    from protassay.tasks.pair.ranking import areas  # Late, since a reward has no use for compiled code.

    return areas(totals.columns["probability"], totals.columns["positive"], totals.weights)


def _curve(totals: Totals) -> dict[str, tuple[Floats, Floats]]:
    places = np.unique(-totals.columns["probability"], return_inverse=True)[1]
    positives, called = np.bincount(places, totals.columns["positive"]).cumsum(), np.bincount(places).cumsum()
    return {"pairs": (ratio(positives, positives[-1]), positives / called)}


def _mcc(totals: Totals) -> Floats:
    size, positive, called = totals["examples"], totals["positive"], totals["called"]
    both = totals.weights @ (totals.columns["positive"] * totals.columns["called"])
    spread = positive * (size - positive) * called * (size - called)
    return ratio(both * size - positive * called, np.sqrt(spread.clip(0)))


PAIR_METRICS = (
    Metric(
        "auroc",
        lambda totals: _areas(totals)[0],
        per_example=False,
        meaning="How often a positive pair gets a higher probability than a negative one: 0.5 for guessing.",
    ),
    Metric(
        "aupr",
        lambda totals: _areas(totals)[1],
        per_example=False,
        curve=_curve,
        meaning="The average precision of the pairs, ranked by probability. Guessing earns the share of positive ones.",
    ),
    mean_metric("accuracy", "The share of pairs answered rightly, with a probability of 0.5 or more as a yes."),
    Metric(
        "mcc",
        _mcc,
        per_example=False,
        bounds=(-1, 1),
        meaning="Matthews' correlation of the yes and no with the truth: 0 for guessing, 1 at best.",
    ),
)
