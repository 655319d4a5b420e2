"""Grading again a run that has no `grading.zip`. Some rules have changed since, and that is no fault of the run."""

import re
from collections.abc import Iterator, Mapping, Sequence

from protassay.core.errors import listing
from protassay.core.example import AnyExample
from protassay.datasets.dataset import Dataset
from protassay.runs.checking.findings import CheckedRun, for_examples
from protassay.runs.checking.scores import metrics_of, samples_of
from protassay.runs.storage.finished import FinishedRun
from protassay.tasks.registry import TASKS
from protassay.tasks.task import AnyTask, TaskOptions

# A label of any confidence once counted as named.
_CONFIDENCE = re.compile(r"\.\d|%")


def check_rewards(checked: CheckedRun, run: FinishedRun, dataset: Dataset | None) -> None:
    """Only those whose settings are still the same are compared."""
    parts, manifest = TASKS[run.manifest.task], run.manifest
    task = dataset.task if dataset else parts.task(TaskOptions(aspect=manifest.aspect, protocol=manifest.protocol))
    same = {metric.name for metric in metrics_of(run, task.metric_settings())}
    rewards = [name for name in task.rewards if name in same]
    # Where a question offers options, a reply may answer in their words.
    if not dataset and any(form.layout.question or form.layout.required for form in parts.forms):
        rewards = []
    if rewards:
        examples = {example.id: example for example in dataset.examples} if dataset else {}
        checked.record(f"{listing(rewards)} of the replies, graded again", _differences(run, task, examples, rewards))
    cause = "have other rules now" if dataset else "need --data, or have other rules now"
    checked.unchecked.append(f"the {'other ' * bool(rewards)}grades: an earlier release made them, and they {cause}")


def _differences(
    run: FinishedRun, task: AnyTask, examples: Mapping[str, AnyExample], rewards: Sequence[str]
) -> Iterator[str]:
    for name, result in run.results.items():
        changed: dict[str, list[str]] = {reward: [] for reward in rewards if reward in result.counts}
        for rows, counts in zip(samples_of(run, name), result.samples, strict=True):
            for at, row in enumerate(rows.select("id", "reply", "reference", "status", "prediction").rows()):
                key, reply, reference, status, prediction = row
                if status not in ("answered", "unparsed") or _CONFIDENCE.search(reply or ""):
                    continue
                example = examples.get(key)
                grade = task.grade_example(example, [reply or ""]) if example else task.grade(reply or "", reference)
                for reward in changed if grade.prediction != prediction else ():
                    if abs(grade.counts[reward] - counts[reward][at]) > 1e-8:
                        changed[reward].append(key)
        for reward, ids in changed.items():
            if ids:
                yield f"{name}: grading its replies again gives another {reward} {for_examples(ids)}"
