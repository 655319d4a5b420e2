"""The task that gives a reward, loaded once for all threads."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, excerpt
from protassay.core.limits import GRADER_FILE
from protassay.core.progress import notices
from protassay.core.text import AnyPath
from protassay.tasks.registry import TASKS, serving_of
from protassay.tasks.serving import Serving
from protassay.tasks.task import AnyTask

_EARLIER_EXPORT = (
    "%s is of an earlier export, so replies are paid with or without a marked answer. If your trainer strips special "
    "tokens, reasoning is then graded as the answer; export again."
)
_LOADING = threading.Lock()


def load_grader(reward: str, source: AnyPath | None, truth: Any) -> Serving:
    """Return what gives this reward for such an answer: as `export` stored it, or with no source as it is bundled."""
    *others, last = _ready(reward, *_located(source))
    return next((grader for grader in others if grader.takes_reference(truth)), last)


def needs_a_mark(reward: str, source: AnyPath | None) -> bool:
    """Say whether a trainer pays only for a marked answer: not in a published reward, nor where none was asked for."""
    return _needs_a_mark(reward, *_located(source))


@functools.lru_cache(maxsize=16)
def _needs_a_mark(reward: str, path: Path | None, modified: int) -> bool:
    grader = _ready(reward, path, modified)[0]
    if grader.is_published(reward):
        return False
    if not grader.prompts_ask_for_a_mark:
        notices.warning(_EARLIER_EXPORT, path)
    return grader.prompts_ask_for_a_mark


def _located(source: AnyPath | None) -> tuple[Path | None, int]:
    """Return a grader's file, and when it was changed."""
    if source is None:
        return None, 0
    path = (Path(source) / GRADER_FILE if Path(source).is_dir() else Path(source)).absolute()
    return path, path.stat().st_mtime_ns if path.exists() else 0


@functools.lru_cache(maxsize=16)
def _ready(reward: str, path: Path | None, modified: int) -> list[Serving]:
    require_reward(reward)
    # A trainer's threads all miss the caches at once, and each would build tables of its own.
    with _LOADING:
        graders = [_loaded(name, path, modified) for name, parts in TASKS.items() if reward in parts.task.rewards]
        for grader in graders:
            grader.load_tables(reward)
    return graders


@functools.lru_cache(maxsize=8)
def _loaded(task: str, path: Path | None, modified: int) -> Serving:
    grader = serving_of(TASKS[task].task())
    if path:
        # Here, because importing pydantic would be a fifth of the time to a first reward.
        from protassay.training.grader_file import read_grader

        grader.restore_grader(state := read_grader(path))
        grader.prompts_ask_for_a_mark = state["marked_answers"]
    return grader


def choose_reward(task: AnyTask, name: str | None) -> str:
    """By default a model is trained on the metric that ranks the task, which is the hardest to game."""
    ranking = next(metric.name for metric in task.metrics if metric.name in task.rewards)
    return require_reward(name or ranking, task.rewards)


def require_reward(name: str, names: Sequence[str] = ()) -> str:
    names = names or list(dict.fromkeys(name for parts in TASKS.values() for name in parts.task.rewards))
    if name not in names:
        raise InputError(f'the reward is "{excerpt(str(name))}"; expected {" or ".join(names)}')
    return name
