"""The task that gives a reward, loaded once for all threads."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.core.text import AnyPath
from protassay.tasks.registry import TASKS, serving_of
from protassay.tasks.serving import Serving
from protassay.tasks.task import AnyTask

GRADER_FILE = "grader.json"
_LOADING = threading.Lock()


def load_grader(reward: str, source: AnyPath | None) -> Serving:
    """Return what gives this reward, as `export` stored it, or with no source as it is bundled."""
    if source is None:
        return _ready(reward, None, 0)
    path = Path(source) / GRADER_FILE if Path(source).is_dir() else Path(source)
    return _ready(reward, path.absolute(), path.stat().st_mtime_ns if path.exists() else 0)


@functools.lru_cache(maxsize=16)
def _ready(reward: str, path: Path | None, modified: int) -> Serving:
    require_reward(reward)
    # A trainer's threads all miss the caches at once, and each would build tables of its own.
    with _LOADING:
        grader = _loaded(next(name for name, parts in TASKS.items() if reward in parts.task.rewards), path, modified)
        grader.load_tables(reward)
    return grader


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
    names = names or [name for parts in TASKS.values() for name in parts.task.rewards]
    if name not in names:
        raise InputError(f'the reward is "{excerpt(str(name))}"; expected {" or ".join(names)}')
    return name
