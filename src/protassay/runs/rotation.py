"""`--rotate`: each question in all four rotations of its options, so that a favourite letter earns nothing."""

from collections.abc import Sequence
from dataclasses import replace

from protassay.runs.journal import Reply
from protassay.tasks.mcq import LETTERS
from protassay.tasks.task import AnyExample, AnyTask, Grade

TURNS = len(LETTERS)


def asked_id(example_id: str, turn: int) -> str:
    return f"{example_id}@rotation{turn}" if turn else example_id


def rotated(example: AnyExample, turn: int) -> AnyExample:
    if not turn:
        return example
    options = example.question.options
    return replace(example, question=replace(example.question, options=options[turn:] + options[:turn]))


def grade_rotations(
    task: AnyTask, example: AnyExample, replies: Sequence[Reply], texts: Sequence[str]
) -> tuple[Reply, Grade]:
    """Return one reply and grade for all rotations: the first's, unless any call failed."""
    if failed := next((reply for reply in replies if reply.reply is None), None):
        return failed.model_copy(update={"id": example.id}), task.grade(example, "")
    grades = [task.grade(rotated(example, turn), text) for turn, text in enumerate(texts)]
    right = [grade.counts["accuracy"] for grade in grades]
    counts = grades[0].counts | {"consistent_accuracy": min(right), "rotation_accuracy": sum(right) / len(right)}
    letters = {name: sum(grade.remarks[name] for grade in grades) for name in grades[0].remarks}
    return replies[0], replace(grades[0], counts=counts, remarks=letters)
