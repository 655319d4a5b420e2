"""A run's folder, and the manifest that keeps a resumed run from mixing replies to different questions."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from protassay.core.errors import InputError
from protassay.core.text import encodable
from protassay.core.version import __version__
from protassay.formats.hub import pinned, revision_of
from protassay.formats.outputs import Outputs
from protassay.formats.stored import read_stored
from protassay.models.model import Settings
from protassay.runs.run import Run
from protassay.runs.storage.earlier_reading import examples_digest
from protassay.runs.storage.grading_rows import is_grading_file
from protassay.runs.storage.journal import Journal
from protassay.tasks.registry import prompts_of

RUN_FORMAT = 1
# These describe a model's replies, and change none that is saved.
_FREE_SETTINGS = ("samples", "template_name", "context")
_MAX_SHOWN_LENGTH = 120


class Input(BaseModel, frozen=True):
    option: str
    """`data`, `replies`, or the option that named it."""
    name: str
    sha256: str | None
    """None for what cannot be read again: a pipe, vectors in memory, or a model on the Hub."""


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
    metric: str | None = None
    """The one that ranks, if the user chose it."""
    grouped_by: str | None = None
    examples_sha256: str
    """Of the whole split, whatever the limit or the order of the rows."""
    prompts_sha256: str | None
    prompt_edition: int = 1
    models: dict[str, Settings]
    predictors: list[str] = []
    """The results whose replies are saved, but made anew by every run."""
    training_sha256: str | None = None
    """Of the training rows and any knowledge base's, whatever their order; None if there are none."""
    training_rows: int = 0
    command_line: str | None = None
    options: dict[str, Any] = {}
    """Those that were given, and bear on a result."""
    inputs: list[Input] = []
    """Empty in a run of an earlier release, which has none of these fields."""

    def context_of(self, model: str) -> list[str] | None:
        shown = self.models.get(model, {}).get("context")
        return self.context if shown is None else list(filter(None, str(shown).split(",")))


def describe_run(run: Run, models: dict[str, Settings] | None) -> Manifest:
    """`models` is None for `score`, which cannot know what the model was shown."""
    dataset, task, options, asks = run.dataset, run.task, run.options, models is not None
    source = dataset.options
    return Manifest(
        format=RUN_FORMAT,
        version=__version__,
        command="eval" if asks else "score",
        task=task.name,
        data=pinned(source.data),
        revision=revision_of(source.data),
        train=pinned(source.train) if source.train else None,
        split=dataset.split,
        aspect=task.options.aspect,
        protocol=task.options.protocol,
        context=list(prompts_of(task).context) if asks else None,
        metric=options.metric,
        grouped_by=run.grouping,
        limit=options.limit,
        seed=options.seed,
        engine=run.searcher.engine_name,
        kb=encodable(str(options.kb)) if options.kb else None,
        embedding=run.embedder.name if run.embedder else None,
        max_identity=options.max_identity,
        examples_sha256=examples_digest(dataset),
        prompts_sha256=_digest(dataset.prompts.values()) if asks else None,
        prompt_edition=task.options.prompt_edition or prompts_of(task).edition,
        models=models or {},
    )


def _digest(items: Iterable[str | Sequence[str]]) -> str:
    digest = hashlib.sha256()
    for item in items:
        digest.update(json.dumps(item).encode())
    return digest.hexdigest()


def continued(old: Manifest, new: Manifest, answering: Set[str], folder: Path) -> Manifest:
    """Return the manifest of `new` resuming `old`, or refuse. Only models in `answering` have answers to keep."""
    binding = {"task", "split", "aspect", "context"} if answering else {"task", "split", "aspect"}
    changes = _changes(old.model_dump(include=binding), new.model_dump(include=binding))
    if not changes and old.examples_sha256 != new.examples_sha256:
        changes = [f"the data changed ({old.data} had other examples than {new.data} has)"]
    if not changes and answering and old.prompts_sha256 != new.prompts_sha256:
        changes = [f"the prompts changed, with the data or since protassay {old.version}"]
    kept = {name: settings for name, settings in old.models.items() if name in answering}
    for name in sorted(kept.keys() & new.models.keys()):
        changes += (f"{change} for {name}" for change in _changed_settings(kept[name], new.models[name]))
    if changes:
        raise refusal(folder, "; ".join(changes))
    return new.model_copy(update={"models": kept | new.models})


def refusal(folder: Path, change: str) -> InputError:
    return InputError(f"cannot resume {folder}: {change}; restore it or choose another --out")


def _changed_settings(old: Settings, new: Settings) -> Iterator[str]:
    changed = [name for name in {**old, **new} if old.get(name) != new.get(name) and name not in _FREE_SETTINGS]
    for name in changed:
        before, now = (str(settings.get(name, "none")) for settings in (old, new))
        if name == "template_values":
            yield from (["the cells that the template shows changed"] if "template" not in changed else [])
        elif name in ("template", "system") or max(len(before), len(now)) > _MAX_SHOWN_LENGTH:
            yield f"{name} changed"
        else:
            yield f"{name} changed from {before} to {now}"


def _changes(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [
        f"{name} changed from {_shown(old.get(name))} to {_shown(new.get(name))}"
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    ]


def _shown(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else "all" if value is None else str(value)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "manifest.json"
        self.replies = path / "replies.jsonl"
        self.judgements = path / "judgements.jsonl"
        self.examples = path / "examples.parquet"
        self.counts = path / "counts.npz"
        self.grading = path / "grading.zip"
        self.label_names = path / "labels.json"
        self.spreadsheet = path / "examples.csv"
        self.summary = path / "summary.json"
        self.report = path / "report.html"

    def outputs(self, command: str, inputs: Iterable[object]) -> Outputs:
        """Claim the files of `eval` or `score`. A file that a run gains must be listed here."""
        self.earlier_run(command)
        results = [self.examples, self.counts, self.grading, self.label_names, self.summary, self.report]
        saved, known = [self.manifest, self.replies], [self.grading] if is_grading_file(self.grading) else []
        if command == "eval":
            return Outputs(command, results, inputs, journals=[*saved, self.judgements], known=known)
        return Outputs(command, [*saved, *results], inputs, journals=[self.judgements], known=known)

    def earlier_run(self, command: str) -> Manifest | None:
        """Return the manifest of the run that is here, refusing a folder whose files are not this command's."""
        if not self.manifest.exists():
            # Nothing says what such replies answer, so they must not be taken for saved ones.
            if command == "eval" and self.replies.exists():
                raise InputError(f"{self.replies} exists and belongs to no protassay run; choose another --out")
            return None
        manifest = read_stored(self.manifest, Manifest, RUN_FORMAT, "a protassay run; choose another --out")
        if manifest.command != command:
            raise InputError(f"{self.path} holds a run of `protassay {manifest.command}`; choose another --out")
        return manifest

    def begun(self) -> Manifest | None:
        """Return the manifest of an `eval` that has saved some answers here."""
        if not (manifest := self.earlier_run("eval")):
            return None
        is_begun = any(reply.model not in manifest.predictors for reply in Journal(self.replies).answers())
        return manifest if is_begun else None
