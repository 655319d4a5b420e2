"""Predicted against measured values. `templates/scatter.html.j2` draws a panel for each result."""

from typing import NamedTuple

import numpy as np
import polars as pl

from protassay.core.summary import Summary
from protassay.metrics.metric import Floats
from protassay.reports import wording
from protassay.reports.charts import Axis

_MAX_POINTS = 1500
_MARGIN = 0.04
# One wild reply would press all others into a line.
_MAX_RANGES_OUT = 3


class Scatter(NamedTuple):
    name: str
    points: list[tuple[float, float]]
    """Along the axes of truth and prediction, from 0 to 1. An outlier lies on the edge."""
    truth: Axis
    predicted: Axis
    answered: int


def scatters(summary: Summary) -> list[Scatter]:
    """A result with several samples is drawn from its first, and a large one from evenly spaced examples."""
    table = summary.table().filter(sample=1).select("result", pl.col("reference", "prediction").cast(pl.Float64))
    truth, panels = _axis(table["reference"].to_numpy(), hides_outliers=False) if len(table) else Axis(0, 1), []
    for name, _ in wording.scored(summary):
        if len(rows := table.filter(result=name).drop_nulls()):
            predicted = _axis(rows["prediction"].to_numpy(), hides_outliers=True)
            shown = rows.gather_every(1 + (len(rows) - 1) // _MAX_POINTS).select("reference", "prediction").rows()
            points = [(truth.share(x), min(max(predicted.share(y), 0), 1)) for x, y in shown]
            panels.append(Scatter(name, points, truth, predicted, len(rows)))
    return panels


def _axis(values: Floats, *, hides_outliers: bool) -> Axis:
    """
    >>> _axis(np.array([*range(101), 1e9]), hides_outliers=True).high < 500
    True
    """
    low, high = float(values.min()), float(values.max())
    first, last = np.quantile(values, [0.05, 0.95]).tolist()
    if hides_outliers and first < last:
        low, high = (
            max(low, first - _MAX_RANGES_OUT * (last - first)),
            min(high, last + _MAX_RANGES_OUT * (last - first)),
        )
    margin = _MARGIN * ((high - low) or abs(high) or 1)
    return Axis(low - margin, high + margin)
