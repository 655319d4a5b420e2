"""A published environment, which the server offers beside the task's own with its name, prompt and reward."""

from collections.abc import Sequence
from dataclasses import replace

from protassay.core.example import Question
from protassay.tasks.registry import serving_of
from protassay.training.catalogue import Catalogue, Item


def published_catalogue(catalogue: Catalogue, reward: str | None) -> Catalogue | None:
    """Return the same rows as the published environment asks them, if the task has one."""
    if not (published := serving_of(catalogue.task).published):
        return None
    reward = reward or published.reward
    tasks = {items[0].task for items in catalogue.items.values() if items} | {catalogue.task}
    twins = {task: serving_of(task).as_published(reward) for task in tasks}
    questions: dict[int, Question] = {}

    def asked(items: Sequence[Item]) -> list[Item]:
        served = []
        for item in items:
            # A row is in several splits, with one question.
            if id(item.row) not in questions:
                questions[id(item.row)] = twins[item.task].read_question(item.row)
            served.append(Item(twins[item.task], replace(item.example, question=questions[id(item.row)]), item.row))
        return served

    return Catalogue(
        published.name,
        twins[catalogue.task],
        reward,
        {key: asked(items) for key, items in catalogue.items.items()},
        {twin: task for task, twin in twins.items()},
    )
