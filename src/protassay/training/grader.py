"""The task that gives a reward, loaded once for all threads."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from protassay.core.errors import InputError, excerpt
from protassay.core.text import AnyPath
from protassay.tasks.registry import TASKS, serving_of
from protassay.tasks.serving import Serving
from protassay.tasks.task import AnyTask

GRADER_FILE = "grader.json"
_LOADING = threading.Lock()


def load_grader(reward: str, source: AnyPath | None, truth: Any) -> Serving:
    """Return what gives this reward for such an answer: as `export` stored it, or with no source as it is bundled."""
    path, modified = None, 0
    if source is not None:
        path = (Path(source) / GRADER_FILE if Path(source).is_dir() else Path(source)).absolute()
        modified = path.stat().st_mtime_ns if path.exists() else 0
    *others, last = _ready(reward, path, modified)
    return next((grader for grader in others if grader.takes_reference(truth)), last)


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

        grader.restore_grader(read_grader(path))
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
