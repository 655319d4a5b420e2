"""Sorting finished runs into those that compare: the same examples, and the same rows to learn from."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

from protassay.core.errors import listing
from protassay.core.progress import notices
from protassay.formats.files import uncompressed_name
from protassay.runs.storage.finished import FinishedRun
from protassay.runs.storage.folder import Manifest
from protassay.runs.storage.training_rows import found_other_rows


def by_data_set(runs: Sequence[FinishedRun]) -> dict[str, list[FinishedRun]]:
    """A data set is named for its file, and for its first run if that does not tell it from another."""
    by_examples = defaultdict(list)
    for run in runs:
        by_examples[run.manifest.task, run.manifest.aspect, run.manifest.examples_sha256].append(run)
    names = [_data_name(members[0].manifest) for members in by_examples.values()]
    for name in dict.fromkeys(name for name in names if names.count(name) > 1):
        notices.warning("Runs on data named %s had different examples, so they stand apart and are not paired.", name)
    groups = [group for members in by_examples.values() for group in _by_training(members)]
    names = [_data_name(members[0].manifest) for members in groups]
    return {
        name if names.count(name) == 1 else f"{name} ({members[0].name})": members
        for name, members in zip(names, groups, strict=True)
    }


def _by_training(runs: Sequence[FinishedRun]) -> list[list[FinishedRun]]:
    """A run that has no training rows takes the others' baselines, unless there is a choice of them."""
    groups: list[list[FinishedRun]] = []
    # Those that say most go first, so that the groups do not depend on the order of the runs.
    for run in sorted(runs, key=lambda run: (not _has_training(run), not run.manifest.inputs, not _corpus(run))):
        fitting = [group for group in groups if not any(_differ(run, other) for other in group)]
        if len(fitting) > 1:
            fitting = [group for group in fitting if _says_as_much(run, group[0])]
        if fitting:
            fitting[0].append(run)
        else:
            groups.append([run])
    place = {id(run): number for number, run in enumerate(runs)}
    groups = [sorted(group, key=lambda run: place[id(run)]) for group in groups]
    groups.sort(key=lambda group: place[id(group[0])])
    if len(groups) > 1:
        notices.warning(
            "%s had the same examples, but different training rows or corpora. Each stands apart, with its own "
            "baselines and leakage figures.",
            listing((group[0].name for group in groups), 12),
        )
    return groups


def _has_training(run: FinishedRun) -> bool:
    return bool(run.manifest.training_sha256 or run.summary.leakage)


def _corpus(run: FinishedRun) -> str | None:
    return next((each.sha256 for each in run.manifest.inputs if each.option == "corpus"), None)


def _says_as_much(first: FinishedRun, second: FinishedRun) -> bool:
    return (_has_training(first), _corpus(first)) == (_has_training(second), _corpus(second))


def _differ(first: FinishedRun, second: FinishedRun) -> bool:
    if len({_corpus(first), _corpus(second)} - {None}) > 1:
        return True
    if first.manifest.training_sha256 and second.manifest.training_sha256:
        return first.manifest.training_sha256 != second.manifest.training_sha256
    return found_other_rows(first.examples, second.examples)


def _data_name(manifest: Manifest) -> str:
    stem = uncompressed_name(Path(PurePath(manifest.data).name or "data")).stem.strip("<>")
    return f"{stem} {manifest.aspect}" if manifest.aspect else stem
