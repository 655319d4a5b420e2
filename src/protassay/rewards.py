"""Rewards for reinforcement learning: `ontology_f1`, `content_score`, `accuracy` and each task's others.

They need no torch and no network, can be pickled, and never raise on a model's text.
"""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from protassay.core.replies import cut_in_reasoning, message_text, opens_reasoning
from protassay.training.grader import load_grader, require_reward

__all__ = ["TrlReward", "compute_score", "reward"]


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
    """A reward function for TRL's trainers, which reads the data set's `reference` column."""

    def __init__(self, name: str, grader: str | PathLike[str] | None = None) -> None:
        self.__name__ = require_reward(name)
        self._grader = Path(grader).resolve() if grader else None

    def __call__(
        self, prompts: object = None, completions: Sequence[Any] = (), *, reference: Sequence[Any], **columns: object
    ) -> list[float]:
        texts = list(map(message_text, completions))
        opened = cut_in_reasoning(texts)
        if isinstance(prompts, Sequence) and len(prompts) == len(texts):
            opened = [cut or opens_reasoning(str(prompt)) for cut, prompt in zip(opened, prompts, strict=True)]
        whole = (("<think>" if is_open else "") + text for text, is_open in zip(texts, opened, strict=True))
        return [reward(self.__name__, text, truth, self._grader) for text, truth in zip(whole, reference, strict=True)]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str | Iterable[str],
    extra_info: Mapping[str, Any] | None = None,
    *,
    grader: str | PathLike[str] | None = None,
    **others: object,
) -> float:
    """The reward function for verl. `data_source` is "protassay/" and the reward's name."""
    return reward(data_source.rpartition("/")[2], solution_str, ground_truth, grader)
