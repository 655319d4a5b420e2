"""Rewards for reinforcement learning: `ontology_f1`, `content_score`, `accuracy` and each task's others.

They need no torch and no network, can be pickled, and never raise on a model's text.
"""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from protassay.core.marking import asking_for_a_mark, ends_with_a_mark, only_marked
from protassay.core.progress import notices
from protassay.core.replies import message_text, opens_reasoning
from protassay.training.grader import load_grader, needs_a_mark, require_reward

__all__ = ["TrlReward", "compute_score", "reward"]

_NO_MARK_IS_ASKED_FOR = (
    "TrlReward pays only for a marked answer, and the prompt asks for none. Ask for [ANSWER]X[/ANSWER], as "
    "`protassay export` does, or pass marked=False."
)


def reward(
    name: str,
    reply: str | Sequence[Mapping[str, Any]],
    reference: str | Iterable[str],
    grader: str | PathLike[str] | None = None,
) -> float:
    """Grade a reply, as text or as chat messages, against a list of GO ids, a letter or the reference text.

    `grader` is a folder from `protassay export`, or its `grader.json`. With it the result equals that of `score` on
    that data set; without it the bundled ontology, weights and vocabulary are used. `content_score` needs none.

    >>> reward("ontology_f1", "<think>not GO:0005634</think>GO:0016301", ["GO:0016301", "GO:0003824"])
    1.0
    """
    return load_grader(name, grader, reference).reward(name, message_text(reply), reference)


class TrlReward:
    """A reward function for TRL's trainers, which reads the data set's `reference` column.

    It pays only for a marked answer, which exported prompts ask for. With `marked=False` it reads as `reward` does.
    """

    def __init__(self, name: str, grader: str | PathLike[str] | None = None, *, marked: bool = True) -> None:
        self.__name__ = require_reward(name)
        self._grader = Path(grader).resolve() if grader else None
        self._marked, self._has_seen_prompts = marked, False

    def __call__(
        self, prompts: object = None, completions: Sequence[Any] = (), *, reference: Sequence[Any], **columns: object
    ) -> list[float]:
        marked = self._marked and needs_a_mark(self.__name__, self._grader)
        if not (isinstance(prompts, Sequence) and len(prompts) == len(completions)):
            prompts = [""] * len(completions)
        elif marked and prompts and not self._has_seen_prompts:
            self._has_seen_prompts = True
            if asking_for_a_mark(shown := str(prompts[0])) != shown:
                notices.warning(_NO_MARK_IS_ASKED_FOR)
        return [
            reward(self.__name__, _paid_part(prompt, message_text(completion), marked), truth, self._grader)
            for prompt, completion, truth in zip(prompts, completions, reference, strict=True)
        ]


def _paid_part(prompt: object, reply: str, marked: bool) -> str:
    whole = f"<think>{reply}" if isinstance(prompt, str) and opens_reasoning(prompt) else reply
    if not marked:
        return whole
    # The end of a block that the prompt opened may have been stripped. A mark with more text after it is a draft.
    return only_marked(whole) or (only_marked(reply) if whole != reply and ends_with_a_mark(reply) else "")


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str | Iterable[str],
    extra_info: Mapping[str, Any] | None = None,
    *,
    grader: str | PathLike[str] | None = None,
    marked: bool = True,
    **others: object,
) -> float:
    """The reward function for verl. `data_source` is "protassay/" and the reward's name.

    It pays only for a marked answer, as `TrlReward` does.
    """
    name = data_source.rpartition("/")[2]
    paid = _paid_part("", message_text(solution_str), marked and needs_a_mark(name, grader))
    return reward(name, paid, ground_truth, grader)
