"""The optional part of a task that makes it a reward, an export and an environment."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from protassay.core.example import AnyExample
from protassay.core.marking import bounded
from protassay.tasks.guessing import Guesser
from protassay.tasks.task import AnyTask, Grade


class PublishedEnvironment(NamedTuple):
    name: str
    reward: str


class Serving:
    """What training on a task needs besides its prompt and its grade. As it stands, nothing is learnt from data."""

    published: ClassVar[PublishedEnvironment | None] = None
    """Another's environment for the task, which the server offers too."""
    has_labels: ClassVar[bool] = True
    """Whether rows share the parts of their answers, so that these are worth counting."""

    def __init__(self, task: AnyTask) -> None:
        self.task = task
        self.prompts_ask_for_a_mark = True

    def takes_reference(self, truth: Any) -> bool:
        """Say whether a right answer is this task's, where another task has a reward of the same name."""
        return True

    def is_published(self, reward: str) -> bool:
        """Say whether a reward must read a reply just as the published environment does."""
        return self.published is not None and self.published.reward == reward

    def reward(self, name: str, reply: str, truth: Any) -> float:
        """Return one count of the grade."""
        return self.grade(reply, truth).counts[name]

    def grade(self, reply: str, truth: Any) -> Grade:
        """Grade as the task does, in a time that no reply can stretch."""
        return self.task.grade(bounded(reply), truth)

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return Guesser(self.task, examples)

    def load_tables(self, reward: str) -> None:
        """Build now whatever this reward would build on its first use."""

    def grader_state(self) -> dict[str, Any]:
        """Return, as JSON, what `grade` has learnt from the data."""
        return {}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        """Take over a `grader_state`, whichever task stored it."""

    def answer_warnings(self, reward: str, answers: Sequence[Any]) -> Iterable[str]:
        """Say what in the right answers this reward cannot grade."""
        return ()

    def prompt_warnings(self, reward: str, answers: Sequence[Any]) -> Iterable[str]:
        """Say where this reward charges for what the task's own prompt asks."""
        return ()

    def served_parts(self) -> Mapping[str, AnyTask]:
        """Return narrower tasks, which the server offers as further splits."""
        return {}

    def served_spec(self, example_id: str) -> dict[str, str]:
        return {"id": example_id}

    def served_metadata(self, grade: Grade) -> Mapping[str, float]:
        return {}

    def as_published(self, reward: str) -> AnyTask:
        """Return a copy that asks as the published environment does, unless the user's options say otherwise."""
        return self.task
