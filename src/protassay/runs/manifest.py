"""`manifest.json`: what a run asked, so that a resumed run never mixes replies to different questions."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.core.text import encodable
from protassay.core.version import __version__
from protassay.formats.files import write_text
from protassay.formats.hub import pinned, revision_of
from protassay.formats.stored import read_stored
from protassay.runs.consultation import Consultation
from protassay.tasks.partition import DataOptions
from protassay.tasks.task import TaskOptions

RUN_FORMAT = 1
Settings = Mapping[str, str | int | float]


class Manifest(BaseModel, frozen=True):
    format: int
    version: str
    command: Literal["eval", "score"]
    task: str
    data: str
    revision: str | None = None
    """The commit, for data from the Hub."""
    train: str | None
    split: str | None
    aspect: str | None
    context: list[str] | None
    limit: int | None
    seed: int
    engine: str = "builtin"
    kb: str | None = None
    embedding: str | None = None
    max_identity: float | None = None
    protocol: str = "default"
    examples_sha256: str
    """Of the whole split, whatever the limit or the order of the rows."""
    prompts_sha256: str | None
    models: dict[str, Settings]


def describe_run(
    consulted: Consultation, options: DataOptions, task_options: TaskOptions, models: dict[str, Settings] | None
) -> Manifest:
    """`models` is None for `score`, which cannot know what the model was shown."""
    dataset, run, embedder = consulted.dataset, consulted.options, consulted.access.embedder
    task, asks = dataset.task, models is not None
    return Manifest(
        format=RUN_FORMAT,
        version=__version__,
        command="eval" if asks else "score",
        task=task.name,
        data=pinned(options.data),
        revision=revision_of(options.data),
        train=pinned(options.train) if options.train else None,
        split=dataset.split,
        aspect=task_options.aspect,
        protocol=task_options.protocol,
        context=list(task.context) if asks else None,
        limit=run.limit,
        seed=run.seed,
        engine=run.searcher.engine_name,
        kb=encodable(str(run.kb)) if run.kb else None,
        embedding=embedder.name if embedder else None,
        max_identity=run.max_identity,
        examples_sha256=_digest(
            sorted([example.id, *example.question.wording, task.show_answer(example)] for example in dataset.examples)
        ),
        prompts_sha256=_digest(task.prompt(example.question) for example in dataset.examples) if asks else None,
        models=models or {},
    )


def _digest(items: Iterable[str | Sequence[str]]) -> str:
    digest = hashlib.sha256()
    for item in items:
        digest.update(json.dumps(item).encode())
    return digest.hexdigest()


def read_manifest(path: Path) -> Manifest:
    return read_stored(path, Manifest, RUN_FORMAT, "a protassay run; choose another --out")


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_text(path, manifest.model_dump_json(indent=2) + "\n")


def continued(old: Manifest, new: Manifest, answering: Set[str], folder: Path) -> Manifest:
    """Return the manifest of `new` resuming `old`, or refuse. Only models in `answering` have answers to keep."""
    changes = _changes(*(run.model_dump(include={"task", "split", "aspect", "context"}) for run in (old, new)))
    if not changes and old.examples_sha256 != new.examples_sha256:
        changes = [f"the data changed ({old.data} had other examples than {new.data} has)"]
    if not changes and answering and old.prompts_sha256 != new.prompts_sha256:
        changes = [f"the prompts changed, with the data or since protassay {old.version}"]
    kept = {name: settings for name, settings in old.models.items() if name in answering}
    for name in sorted(kept.keys() & new.models.keys()):
        changes += (f"{change} for {name}" for change in _changes(kept[name], new.models[name]))
    if changes:
        raise refusal(folder, "; ".join(changes))
    return new.model_copy(update={"models": kept | new.models})


def refusal(folder: Path, change: str) -> InputError:
    return InputError(f"cannot resume {folder}: {change}; restore it or choose another --out")


def _changes(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [
        f"{name} changed from {_shown(old.get(name))} to {_shown(new.get(name))}"
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]


def _shown(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else "all" if value is None else str(value)
