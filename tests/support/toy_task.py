"""A whole task in one file: is a protein an acid or a base?"""

import re

from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.metrics.metric import mean_metric
from protassay.tasks.layout import Layout
from protassay.tasks.task import Grade, Task


class ChargeTask(Task):
    name = "charge"
    layout = Layout("sequence", ("charge",))
    metrics, rewards = [mean_metric("right_charge")], ["right_charge"]

    def read_answer(self, row):
        return row.text("charge") or None

    def prompt(self, question):
        return f"Is {question.sequence} an acid or a base?"

    def grade(self, reply, truth):
        if not (named := re.findall("acid|base", outside_reasoning(reply))):
            return Grade(None, {"right_charge": 0}, unparsed_reason=why_no_answer(reply, "the reply names neither"))
        return Grade(named[-1], {"right_charge": float(named[-1] == truth)}, {named[-1]})
