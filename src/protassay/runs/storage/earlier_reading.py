"""Resuming a run whose table was read otherwise when it began, such as with its repeated ids numbered by row."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from protassay.core.errors import InputError
from protassay.core.example import AnyExample
from protassay.core.progress import notices
from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.tasks.registry import prompts_of
from protassay.tasks.task import AnyTask, TaskOptions, shown_truth


def examples_digest(dataset: Dataset) -> str:
    return digest_of_examples(dataset.task, dataset.examples)


def digest_of_examples(task: AnyTask, examples: Iterable[AnyExample]) -> str:
    """Return a checksum of the ids, questions and answers, whatever their order."""
    digest = hashlib.sha256()
    asked = ([each.id, *prompts_of(task).wording(each.question), shown_truth(task.truth(each))] for each in examples)
    for example in sorted(asked):
        digest.update(json.dumps(example).encode())
    return digest.hexdigest()


def dataset_for_run(options: DataOptions, task_options: TaskOptions, stored_digest: str | None) -> Dataset:
    """Read the data as today, unless only the earlier rules give the examples of the stored run."""
    try:
        dataset = Dataset(options, task_options)
    except InputError:
        if earlier := _as_begun(options, task_options, stored_digest):
            return earlier
        raise
    if stored_digest is None or examples_digest(dataset) == stored_digest:
        return dataset
    return _as_begun(options, task_options, stored_digest) or dataset


def _as_begun(options: DataOptions, task_options: TaskOptions, stored_digest: str | None) -> Dataset | None:
    if stored_digest is None:
        return None
    with suppress(InputError):
        dataset = Dataset(replace(options, by_earlier_rules=True), task_options)
        if examples_digest(dataset) == stored_digest:
            notices.warning("This run goes on with the rows and ids that it began with; a new --out gets today's.")
            return dataset
    return None
