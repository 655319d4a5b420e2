"""Descriptions as a reward."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from protassay.core.example import AnyExample
from protassay.core.marking import bounded
from protassay.core.progress import notices
from protassay.core.replies import final_text
from protassay.core.text import encodable
from protassay.metrics.vocabulary import Vocabulary
from protassay.tasks.guessing import Guesser, first_few
from protassay.tasks.serving import Serving
from protassay.tasks.text.content import ContentMatch
from protassay.tasks.text.hedges import committed
from protassay.tasks.text.task import TextTask, true_text

_NO_VOCABULARY = (
    "entity_f1 has no grader from a text data set, so it knows only GO's names, and right answers about reactions or "
    "domains score 0. Pass grader= a folder from `protassay export`, or use content_score, which needs none."
)


class _DescriptionGuesser(Guesser):
    def constants(self) -> Iterator[str]:
        yield from super().constants()
        # What follows the first statement costs less.
        yield from first_few(self._labels, "\n")


class TextServing(Serving):
    task: TextTask

    def __init__(self, task: TextTask) -> None:
        super().__init__(task)
        self._should_warn_of_vocabulary = not task.rows.all

    def reward(self, name: str, reply: str, truth: Any) -> float:
        """Return one count of `grade`, without the work that only the other needs."""
        text, truth = committed(encodable(final_text(bounded(reply)))), committed(true_text(truth))
        if name == "content_score":
            return ContentMatch(text, truth).score
        if self._should_warn_of_vocabulary:
            self._should_warn_of_vocabulary = False
            notices.warning(_NO_VOCABULARY)
        return self.task.compare_entities(text, truth)[1].f1

    def guesser(self, examples: Sequence[AnyExample]) -> Guesser:
        return _DescriptionGuesser(self.task, examples)

    def load_tables(self, reward: str) -> None:
        if reward == "content_score":
            ContentMatch("A kinase.", "A kinase.")
        else:
            self.task.vocabulary.extract("")

    def grader_state(self) -> dict[str, Any]:
        return {"vocabulary": dict(sorted(self.task.vocabulary.entities.items()))}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        if state.get("vocabulary") is not None:
            self.task.vocabulary = Vocabulary(state["vocabulary"])
            self._should_warn_of_vocabulary = False
