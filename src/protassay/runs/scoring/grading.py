"""From replies to grades, in the same way for models and baselines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from protassay.core.example import AnyExample
from protassay.core.replies import cut_in_reasoning
from protassay.core.text import counted
from protassay.metrics.judged import JUDGE, judged_columns
from protassay.metrics.metric import Floats, as_columns
from protassay.runs.storage.counts import MAJORITY, UNPARSED, Counted
from protassay.runs.storage.journal import Answers, Reply, Samples, commonest_failure
from protassay.tasks.registry import predictions_of, report_of
from protassay.tasks.task import AnyTask, Grade

Status = Literal["answered", "unparsed", "truncated", "failed"]


class Judged(NamedTuple):
    state: Literal["read", "unreadable", "failed", "not asked"]
    score: float | None
    reason: str | None


class Graded:
    """One reply to each example."""

    def __init__(self, task: AnyTask, examples: Sequence[AnyExample], answers: Answers) -> None:
        self.calls = answers
        self._reads_scores = any(metric.reads_scores for metric in task.metrics)
        texts = iter(whole_texts(list(chain.from_iterable(answers))))
        self.replies: list[Reply] = []
        """For each example its first reply, or one that failed, which fails the example."""
        self.grades: list[Grade] = []
        for example, calls in zip(examples, answers, strict=True):
            reply, whole = min(calls, key=lambda call: call.reply is not None), list(islice(texts, len(calls)))
            grade = task.grade_example(example, [""] if reply.reply is None else whole)
            self.replies.append(reply)
            self.grades.append(grade if reply.scores is None else replace(grade, scores=reply.scores))
        pooled = task.pooled_columns([example.answer for example in examples], self.grades)
        self.columns = as_columns([grade.counts for grade in self.grades]) | pooled
        """The counts behind the metrics, with a row for each example."""
        pairs = list(zip(self.replies, self.grades, strict=True))
        self.statuses = [_status(reply, grade) for reply, grade in pairs]
        self.unparsed_reasons = [None if reply.reply is None else grade.unparsed_reason for reply, grade in pairs]
        self.judged: Sequence[Judged] = ()

    def judge(self, judged: Sequence[Judged]) -> None:
        self.judged = judged
        self.columns |= judged_columns([each.score for each in judged], [each.state != "not asked" for each in judged])

    def tallies(self) -> dict[str, ArrayLike]:
        statuses = np.array(self.statuses)
        tallies: dict[str, ArrayLike] = {status: statuses == status for status in get_args(Status)}
        if any(call.prompt_tokens is not None or call.completion_tokens is not None for call in chain(*self.calls)):
            for side in ("prompt_tokens", "completion_tokens"):
                tallies[side] = [sum(getattr(call, side) or 0 for call in its_calls) for its_calls in self.calls]
        if any(call.tool_calls is not None for call in chain(*self.calls)):
            uses = [[use for call in its_calls for use in call.tool_calls or ()] for its_calls in self.calls]
            tallies["tool_calls"] = list(map(len, uses))
            tallies["refused_tool_calls"] = [sum("error" in use.result for use in its_uses) for its_uses in uses]
        for remark in dict.fromkeys(remark for grade in self.grades for remark in grade.remarks):
            tallies[remark] = [grade.remarks.get(remark, 0) for grade in self.grades]
        for reason in sorted(set(filter(None, self.unparsed_reasons))):
            tallies[UNPARSED + reason] = [each == reason for each in self.unparsed_reasons]
        for state in ("unreadable", "failed") if self.judged else ():
            tallies[f"{JUDGE}_{state}"] = [each.state == state for each in self.judged]
        if self._reads_scores:
            tallies["replies_with_scores"] = [grade.has_scores for grade in self.grades]
        return tallies


class Sampled:
    """One result, in each of its samples."""

    def __init__(self, task: AnyTask, examples: Sequence[AnyExample], samples: Samples) -> None:
        self._task, self.samples = task, [Graded(task, examples, answers) for answers in samples]
        self._replies = [reply for sample in self.samples for reply in sample.replies]

    def counted(self, kind: Literal["model", "baseline"], context: list[str] | None) -> Counted:
        first, *others = self.samples
        tallies: dict[str, Floats] = {}
        for name, tally in (item for sample in self.samples for item in sample.tallies().items()):
            tallies[name] = tallies.get(name, 0) + np.array(tally, float)
        by_example = zip(*(sample.grades for sample in self.samples), strict=True) if others else ()
        votes = list(map(predictions_of(self._task).majority, by_example))
        calls = (call for sample in self.samples for call in chain(*sample.calls))
        return Counted(
            kind,
            first.columns | ({MAJORITY: np.array(votes, float)} if votes and None not in votes else {}),
            tallies,
            {field: sent for call in calls for field, sent in call.adjustments.items()},
            context,
            commonest_failure(self._replies),
            [sample.columns for sample in others],
        )

    def notes(self, name: str) -> Iterator[str]:
        replies, noun = self._replies, "example" if len(self.samples) == 1 else "sample"
        if failed := sum(reply.reply is None for reply in replies):
            cause, fate = commonest_failure(replies), report_of(self._task).without_answer
            yield f"{name}: {failed:,} of {counted(len(replies), noun)} failed and {fate}; most often: {cause}"
        for field, sent in sorted({item for reply in replies for item in reply.adjustments.items()}):
            yield f"{name}: the server refused {field}, so it was {sent if sent == 'omitted' else f'sent as {sent}'}."


def whole_texts(replies: Sequence[Reply]) -> list[str]:
    """Open the reasoning block of each reply that was cut off inside one that the chat template opened."""
    texts = [reply.reply or "" for reply in replies]
    # A server that sets reasoning apart does so at its closing mark, and leaves it in a reply that has none.
    closed = [("</think>" if reply.reasoning else "") + text for reply, text in zip(replies, texts, strict=True)]
    cut = cut_in_reasoning(closed, [reply.truncated or reply.reply is None for reply in replies])
    return [("<think>" if is_cut else "") + text for text, is_cut in zip(texts, cut, strict=True)]


def _status(reply: Reply, grade: Grade) -> Status:
    if reply.reply is None:
        return "failed"
    if reply.truncated:
        return "truncated"
    return "unparsed" if grade.prediction is None else "answered"
