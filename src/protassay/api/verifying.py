"""`verify`."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from protassay.api.arguments import data_options, local, opened, public, searcher_for, several, task_options
from protassay.api.declaring import options_of
from protassay.api.options import Data, EvaluateOptions, GradedRunOptions, VerifyOptions
from protassay.api.provenance import DATA, DECLARED, files_read, flag_of, grading_files, input_digest, names_models
from protassay.api.run_setup import start_run, with_defaults
from protassay.core.errors import InputError
from protassay.core.summary import BY_COLUMN, BY_ROW
from protassay.core.text import AnyPath, encodable
from protassay.datasets.breakdowns import CORPUS
from protassay.datasets.dataset import Dataset
from protassay.formats.globs import is_glob
from protassay.formats.hub import located
from protassay.formats.rows import Table, column_name
from protassay.runs.checking.baselines import check_baselines
from protassay.runs.checking.earlier_releases import check_rewards
from protassay.runs.checking.findings import CheckedRun
from protassay.runs.checking.folder import check_figures, check_grades, stored_grading
from protassay.runs.scoring.baselines import run_baselines
from protassay.runs.scoring.corpus import with_corpus
from protassay.runs.storage.earlier_reading import dataset_for_run, examples_digest
from protassay.runs.storage.finished import FinishedRun, read_finished, read_run, run_folders
from protassay.runs.storage.folder import Input, Manifest, RunFolder
from protassay.runs.storage.grading_rows import StoredGrading
from protassay.runs.storage.journal import Journal
from protassay.runs.storage.training_rows import training_digest
from protassay.tasks.registry import TASKS
from protassay.tasks.task import TaskOptions

# A stranger's manifest must not make this machine call a server.
_REPEATED = {*options_of(GradedRunOptions), "context", "rotate"} - {"judge", "judge_base_url", "scheduler", "names"}
_IN_EARLIER_MANIFESTS = ("train", "aspect", "limit", "seed", "engine", "kb", "max_identity", "protocol", "metric")
Found = Data | None


@public
def verify(run: AnyPath, *, data: Data | None = None, **options: Unpack[VerifyOptions]) -> CheckedRun:
    """Work a finished run out again, and name what differs: `protassay verify`.

    The folder alone is enough to grade its replies again. With `data`, the digests of the inputs are checked too, and
    the baselines and leakage figures are computed again. No model is asked, and no file is written.
    """
    folders = run_folders([local(run)])
    if data is None and (options["train"] is not None or options["inputs"]):
        raise InputError("--train and --input need --data")
    if data is not None and len(folders) > 1:
        raise InputError(f"{run} holds {len(folders)} runs; with --data, name one of them, such as {folders[0]}")
    checked = CheckedRun(run=encodable(str(run)))
    for folder in folders:
        found = _verified(RunFolder(folder), data, options)
        for name in ("checked", "differences", "unchecked"):
            getattr(checked, name).extend(
                (f"{folder.name}: " if len(folders) > 1 else "") + each for each in getattr(found, name)
            )
    return checked


def _verified(folder: RunFolder, data: Data | None, options: VerifyOptions) -> CheckedRun:
    checked, stored = CheckedRun(run=""), read_finished(folder)
    try:
        run, journal = read_run(folder, "", *stored), Journal(folder.replies)
        check_figures(checked, run, journal)
    except (InputError, LookupError) as error:
        checked.differences.append(f"the folder's files do not fit each other: {str(error).partition(';')[0]}")
        return checked
    with tempfile.TemporaryDirectory() as scratch:
        grading = stored_grading(checked, run, folder, Path(scratch)) if run.manifest.inputs else None
        if grading:
            check_grades(checked, run, journal, grading)
        dataset = None if data is None else _check_data(checked, run, data, options, grading)
    if not run.manifest.inputs:
        check_rewards(checked, run, dataset)
    if data is None:
        checked.unchecked.append("the inputs, and how the baselines and leakage follow from them: that needs --data")
    return checked


def _check_data(
    checked: CheckedRun, run: FinishedRun, data: Data, given: VerifyOptions, grading: StoredGrading | None
) -> Dataset | None:
    """Return the data, if it has the run's examples."""
    manifest, data = run.manifest, located(data) if isinstance(data, str | os.PathLike) else data
    if isinstance(data, Path) and not (data.exists() or is_glob(data)):
        raise InputError(f"{data}: no such file")
    inputs = [(each, _find(each, manifest, data, given)) for each in manifest.inputs or _earlier_inputs(manifest)]
    copied = {name: getattr(grading.task.options, name) for name in grading_files()} if grading else {}
    lost = [each for each, found in inputs if found is None and each.option in _REPEATED - copied.keys()]
    checked.unchecked += (f"{flag_of(each.option)} {each.name} was not found; give it with --input" for each in lost)
    lacking = {each.option for each in lost}
    options = with_defaults(**_stored_options(run, inputs, lacking) | copied, threads=given["threads"])
    dataset, failure = None, None
    try:
        dataset = None if "sequences" in lacking else _read(data, options, manifest)
    except InputError as error:
        failure = error
    changed = list(_changed_inputs(inputs, files_read(dataset) if dataset else []))
    if failure and not changed:
        raise failure
    if manifest.inputs:
        checked.record("the digests of the inputs", changed)
    else:
        checked.unchecked.append("the digests of the inputs and training rows: an earlier release stored none")
    if not dataset:
        return None
    is_same = examples_digest(dataset) == manifest.examples_sha256
    checked.record(
        "the examples", [] if is_same else [f"{dataset.options.data}: has other examples or answers than the run had"]
    )
    if not is_same:
        return None
    if lacking - {"corpus"}:
        checked.unchecked.append("the baselines: some of their inputs are missing")
        return None
    _check_training(checked, run, dataset, options, skipped=([CORPUS] if lacking else []))
    return dataset


def _check_training(
    checked: CheckedRun, stored: FinishedRun, dataset: Dataset, options: EvaluateOptions, skipped: Sequence[str]
) -> None:
    manifest = stored.manifest
    with searcher_for(options) as searcher:
        run, corpus = start_run(dataset, options, searcher)
        if manifest.inputs:
            digest, rows = training_digest(run)
            counts = f" ({rows:,}, not {manifest.training_rows:,})" if rows != manifest.training_rows else ""
            is_same = digest == manifest.training_sha256
            checked.record("the training rows", [] if is_same else [f"the training rows are not the run's{counts}"])
        again = with_corpus(run_baselines(run, is_judged=False), run, corpus)
    check_baselines(checked, stored, again, dataset.task, skipped=skipped)


def _stored_options(run: FinishedRun, inputs: Sequence[tuple[Input, Found]], lacking: set[str]) -> dict[str, Any]:
    manifest = run.manifest
    options = {name: value for name, value in manifest.options.items() if name in _REPEATED}
    if not manifest.inputs:
        options = manifest.model_dump(include=set(_IN_EARLIER_MANIFESTS))
        grouped_by = manifest.grouped_by or BY_ROW
        options["group"] = grouped_by.removeprefix(BY_COLUMN) if grouped_by.startswith((BY_COLUMN, BY_ROW)) else None
        options["baselines"] = len(run.summary.models) < len(run.results) or bool(run.summary.leakage)
        options |= {"split": manifest.split, "task": manifest.task, "embedding": manifest.embedding}
        options["rotate"] = _was_rotated(run)
    options["context"] = manifest.context
    for name in {each.option for each, _ in inputs} & _REPEATED:
        found = [where for each, where in inputs if each.option == name]
        options[name] = None if name in lacking else found if DECLARED[name][1].repeatable else found[0]
    return options


def _was_rotated(run: FinishedRun) -> bool:
    """Earlier manifests do not say, but the run then has metrics that it would otherwise lack."""
    parts = TASKS[run.manifest.task]
    if "rotate" not in parts.takes:
        return False
    plain, rotated = (parts.task(TaskOptions(rotate=each)).metric_settings() for each in (False, True))
    return not (rotated.keys() - plain.keys()).isdisjoint(run.settings)


def _earlier_inputs(manifest: Manifest) -> list[Input]:
    named = {DATA: manifest.data, "train": manifest.train, "kb": manifest.kb}
    return [Input(option=option, name=name, sha256=None) for option, name in named.items() if name]


def _find(wanted: Input, manifest: Manifest, data: Data, given: VerifyOptions) -> Found:
    """Look among the files that were given, then where the input lay relative to the data, then where it lay."""
    if wanted.option == DATA:
        return data
    if wanted.option == "train" and given["train"] is not None:
        return given["train"]
    offered, name = [local(each) for each in several(given["inputs"])], Path(wanted.name)
    places = [each for each in offered if each.name == name.name]
    if not places and wanted.sha256:
        places = [each for each in offered if input_digest(each, ()) == wanted.sha256]
    if isinstance(data, Path) and not wanted.name.startswith("<"):
        relative = os.path.relpath(name, Path(manifest.data).parent)
        places += [Path(os.path.normpath(data.parent / relative)), name, data.parent / name.name]
    if found := next((each for each in places if each.exists() or (is_glob(each) and wanted.sha256)), None):
        return found
    is_on_the_hub = wanted.name.startswith("hf://") or (not wanted.sha256 and names_models(wanted.option))
    return wanted.name if is_on_the_hub and not wanted.name.startswith("<") else None


def _changed_inputs(inputs: Sequence[tuple[Input, Found]], read: Sequence[Path]) -> Iterator[str]:
    for wanted, found in inputs:
        if found is None or not wanted.sha256:
            continue
        source = opened(found, wanted.option)
        # A file and a table in memory have different digests. Their rows are compared below.
        if isinstance(source, Table) == wanted.name.startswith("<") and input_digest(source, read) != wanted.sha256:
            yield f"{source}: its SHA-256 is not that of the run's {flag_of(wanted.option)}, {wanted.name}"


def _read(data: Data, options: Mapping[str, Any], manifest: Manifest) -> Dataset:
    source, chosen = data_options(data, options), task_options(options, prompt_edition=manifest.prompt_edition)
    if manifest.command == "eval":
        return dataset_for_run(source, chosen, manifest.examples_sha256)
    # `--column` may have named a column of the replies.
    others = set(map(column_name, source.columns.values()))
    return Dataset(replace(source, needs_sequences=options["baselines"]), chosen, other_columns=others)
