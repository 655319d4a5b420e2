"""A whole task in one file, with two sequences to an example and a number for its answer."""

import re

import numpy as np

from protassay.metrics.metric import Metric, mean_metric
from protassay.tasks.layout import Layout
from protassay.tasks.task import Grade, Task


class DistanceTask(Task):
    name = "distance"
    layout = Layout("bait", ("distance",), partner="prey")
    metrics = (
        Metric(
            "mean_error", lambda totals: totals["error_n"] / totals["examples"], lower_is_better=True, bounds=(0, 9)
        ),
        mean_metric("nearness"),
    )
    rewards = ("nearness",)

    def read_answer(self, row):
        return float(row.required("distance"))

    def prompt(self, question):
        return "How far apart are {} and {}?".format(*(protein.sequence for protein in question.proteins))

    def grade(self, reply, truth):
        found = re.findall(r"\d(?:\.\d+)?", reply)
        error = abs(float(found[-1]) - float(truth)) if found else 9
        return Grade(found[-1] if found else None, {"error_n": error, "nearness": np.exp(-error)})
