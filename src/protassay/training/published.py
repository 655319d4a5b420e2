"""A published environment, which the server offers beside the task's own with its name, prompt and reward."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from protassay.core.example import Question
from protassay.tasks.task import AnyTask
from protassay.training.catalogue import Catalogue, Item


@runtime_checkable
class HasPublishedForm(Protocol):
    """A task that somebody has published as an environment."""

    published_name: str
    published_reward: str

    def as_published(self, reward: str) -> AnyTask:
        """Return a copy that asks as the published environment does, unless the user's options say otherwise."""


def published_catalogue(catalogue: Catalogue, reward: str | None) -> Catalogue | None:
    """Return the same rows as the published environment asks them, if the task has one."""
    if not isinstance(catalogue.task, HasPublishedForm):
        return None
    reward = reward or catalogue.task.published_reward
    tasks = {items[0].task for items in catalogue.items.values() if items} | {catalogue.task}
    twins: dict[AnyTask, AnyTask] = {
        task: task.as_published(reward) for task in tasks if isinstance(task, HasPublishedForm)
    }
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
        catalogue.task.published_name,
        twins[catalogue.task],
        reward,
        {key: asked(items) for key, items in catalogue.items.items()},
        {twin: task for task, twin in twins.items()},
    )
