"""From replies to grades."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from protassay.core.replies import cut_in_reasoning
from protassay.metrics.metric import Floats, as_columns
from protassay.predictors.guess import Guess
from protassay.runs.counts import UNPARSED, Counted
from protassay.runs.journal import Reply, commonest_failure
from protassay.runs.rotation import grade_rotations
from protassay.tasks.go import GoTask
from protassay.tasks.task import AnyExample, AnyTask, Grade

Status = Literal["answered", "unparsed", "truncated", "failed"]


@dataclass(frozen=True)
class Graded:
    """One model's or baseline's replies to all examples."""

    kind: Literal["model", "baseline"]
    replies: Sequence[Reply]
    grades: Sequence[Grade]
    columns: Mapping[str, Floats]
    """The counts behind the metrics, with a row for each example."""
    calls: Sequence[Sequence[Reply]] = ()
    scored_replies: Sequence[str] = ()
    """A baseline's answers with their scores, where it has any."""

    @property
    def statuses(self) -> list[Status]:
        return [_status(reply, grade) for reply, grade in zip(self.replies, self.grades, strict=True)]

    @property
    def unparsed_reasons(self) -> list[str | None]:
        pairs = zip(self.replies, self.grades, strict=True)
        return [None if reply.reply is None else grade.unparsed_reason for reply, grade in pairs]

    def counted(self, context: list[str] | None) -> Counted:
        statuses, calls = np.array(self.statuses), list(chain.from_iterable(self.calls))
        tallies: dict[str, ArrayLike] = {status: statuses == status for status in get_args(Status)}
        if any(call.prompt_tokens is not None or call.completion_tokens is not None for call in calls):
            for side in ("prompt_tokens", "completion_tokens"):
                tallies[side] = [sum(getattr(call, side) or 0 for call in its_calls) for its_calls in self.calls]
        for remark in dict.fromkeys(remark for grade in self.grades for remark in grade.remarks):
            tallies[remark] = [grade.remarks.get(remark, 0) for grade in self.grades]
        for reason in sorted(set(filter(None, reasons := self.unparsed_reasons))):
            tallies[UNPARSED + reason] = [each == reason for each in reasons]
        if any(scored := [grade.scored_terms for grade in self.grades]):
            tallies["replies_with_scores"] = [bool(terms and (terms.scores < 1).any()) for terms in scored]
        return Counted(
            self.kind,
            self.columns,
            {name: np.array(tally, float) for name, tally in tallies.items()},
            {field: sent for call in calls for field, sent in call.adjustments.items()},
            context if self.kind == "model" else None,
            commonest_failure(self.replies),
        )


def grade_model(task: AnyTask, examples: Sequence[AnyExample], calls: Sequence[Sequence[Reply]]) -> Graded:
    """`calls` holds for each example its reply, or one for each rotation."""
    texts = iter(_whole_texts(list(chain.from_iterable(calls))))
    pairs = [
        grade_rotations(task, example, replies, list(islice(texts, len(replies))))
        if len(replies) > 1
        else (replies[0], task.grade(example, next(texts)))
        for example, replies in zip(examples, calls, strict=True)
    ]
    replies, grades = zip(*pairs, strict=True)
    return Graded("model", replies, grades, _columns(task, examples, grades), calls)


def _whole_texts(replies: Sequence[Reply]) -> list[str]:
    """Open the reasoning block of each reply that was cut off inside one that the chat template opened."""
    texts = [reply.reply or "" for reply in replies]
    # A server that sets reasoning apart does so at its closing mark, and leaves it in a reply that has none.
    closed = ["</think>" * bool(reply.reasoning) + text for reply, text in zip(replies, texts, strict=True)]
    cut = cut_in_reasoning(closed, [reply.truncated or reply.reply is None for reply in replies])
    return ["<think>" * is_cut + text for text, is_cut in zip(texts, cut, strict=True)]


def grade_baseline(task: AnyTask, examples: Sequence[AnyExample], name: str, guesses: Sequence[Guess]) -> Graded:
    replies, grades = [], []
    for example, (text, scored_terms) in zip(examples, guesses, strict=True):
        replies.append(Reply(model=name, id=example.id, reply=text))
        grade = task.grade(example, text)
        grades.append(replace(grade, scored_terms=scored_terms) if scored_terms else grade)
    scored = []
    if isinstance(task, GoTask) and any(guess.scored_terms for guess in guesses):
        # The prior gives every example the same guess.
        distinct = {id(guess): guess for guess in guesses}
        texts = {key: terms.as_reply(task.ontology.ids) if terms else text for key, (text, terms) in distinct.items()}
        scored = [texts[id(guess)] for guess in guesses]
    return Graded("baseline", replies, grades, _columns(task, examples, grades), scored_replies=scored)


def _columns(task: AnyTask, examples: Sequence[AnyExample], grades: Sequence[Grade]) -> dict[str, Floats]:
    answers = [example.answer for example in examples]
    return as_columns([grade.counts for grade in grades]) | task.pooled_columns(answers, grades)


def _status(reply: Reply, grade: Grade) -> Status:
    if reply.reply is None:
        return "failed"
    if reply.truncated:
        return "truncated"
    return "unparsed" if grade.prediction is None else "answered"
