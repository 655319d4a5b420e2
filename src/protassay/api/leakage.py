"""`audit` and `split`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from protassay.alignment.programs import Program
from protassay.alignment.relation import Relation
from protassay.alignment.residues import Indices
from protassay.api.arguments import data_options, local, public, searcher_for, task_options
from protassay.api.options import POSITIVE, AuditOptions, Data, SplitOptions, options_of, require
from protassay.core.errors import InputError
from protassay.core.example import Annotated, Protein
from protassay.core.progress import announce
from protassay.core.summary import Leakage
from protassay.core.text import AnyPath, counted
from protassay.core.version import __version__
from protassay.datasets.audit import Audit, audit_dataset
from protassay.datasets.building.manifest import carry_through_split
from protassay.datasets.closest import Closest
from protassay.datasets.corpus import Corpus, audit_corpus
from protassay.datasets.dataset import DataOptions, Dataset, read_sources
from protassay.datasets.leakage import measure_leakage
from protassay.datasets.sources import Source
from protassay.datasets.splits.columns import groups_in, protect_fold_column, strata_notes, strata_of
from protassay.datasets.splits.output import Describer, SplitSummary, check_format, with_splits, write_with_splits
from protassay.datasets.splits.partition import DROPPED, SPLIT_NAMES, TEST, TRAIN, VALIDATION
from protassay.datasets.splits.plan import Request, loss_notes, without_tested_groups
from protassay.datasets.splits.splitter import Splitter
from protassay.formats.outputs import Outputs
from protassay.formats.rows import Entry
from protassay.formats.sequences import dna_notes
from protassay.formats.stored import files_beside, held_folder, manifest_path, write_stored
from protassay.formats.table_output import records_frame, write_table
from protassay.tasks.registry import relatedness_of
from protassay.tasks.task import AnyTask, TaskOptions, TaskRows

_RECIPE = ("method", "max_identity", "seed", "folds", "stratify", "group")


@public
def audit(data: Data, *, out: AnyPath | None = None, **options: Unpack[AuditOptions]) -> Audit:
    """Measure how much of the test set is in the training set: `protassay audit`.

    With `out`, `audit.json`, `closest.tsv` and `audit.html` are saved in that folder. FASTA given as `train` may be
    of any size, and its audit then resumes where it stopped.
    """
    paper = Program("mmseqs", options["threads"]) if options["protocol"] == "paper" else None
    given, relation = data_options(data, options), Relation(options["max_identity"])
    corpus = None if paper else Corpus.of(given.train, given.data, allow_dna=given.allow_dna)
    folder = local(out) if out else None
    with searcher_for(options) as searcher, ExitStack() as stack:
        read = replace(given, train=corpus.stand_in()) if corpus else given
        dataset = Dataset(read, task_options(options, protocol="default"), needs_labels=False, scores=False)
        if not (dataset.training or len(dataset.folds) > 1):
            raise InputError(
                f"{given.data}: an audit needs test rows and other, training rows; give those with --train"
            )
        if folder:
            inputs = [options, *(source.paths for source in dataset.sources)]
            outputs = Outputs("audit", [folder / name for name in ("audit.json", "closest.tsv", "audit.html")], inputs)
        if progress := folder / "progress.json" if folder and corpus else None:
            stack.enter_context(held_folder(progress.parent))
        if corpus:
            result = audit_corpus(corpus, dataset, searcher, relation, progress)
        else:
            result = audit_dataset(dataset, searcher, relation, paper)
        if folder:
            with outputs:
                _save_audit(folder, result, given)
        if progress:
            progress.unlink(missing_ok=True)
    announce(result.notes)
    return result


def _save_audit(folder: Path, result: Audit, given: DataOptions) -> None:
    from protassay.reports.html import write_audit

    rows = [row.model_dump() for row in result.closest]
    write_table(folder / "closest.tsv", rows, dict.fromkeys(Closest.model_fields))
    write_audit(folder / "audit.html", result, *(Path(str(each or "")).name for each in (given.data, given.train)))
    write_stored(folder / "audit.json", result)


@public
def split(data: Data, *, out: AnyPath | None = None, **options: Unpack[SplitOptions]) -> SplitSummary:
    """Give the rows a `split` column that leaves no relatives across splits: `protassay split`.

    With `folds` they also get a `fold` column. The rows are written to the file `out`. Without it, the summary's
    `table()` returns them.
    """
    method = options["method"]
    _check_request(options)
    mmseqs = Program("mmseqs", options["threads"]) if method == "paper" else None
    with searcher_for(options) as searcher, ExitStack() as stack:
        [source] = read_sources(given_data := data_options(data, options), needs_labels=False)
        entries = source.entries
        task = source.set_up(TaskOptions(), TaskRows(source.columns, [entry.row for entry in entries]))
        rows = [
            Annotated(
                Protein(entry.id, task.layout.read_sequence(entry.row)), entry.subtask, task.read_answer(entry.row)
            )
            for entry in entries
        ]
        given = _given_splits(entries, strictly=method == "purge")
        has_split = TEST in given and TRAIN in given
        if method == "purge" and not has_split:
            raise InputError(f"{given_data.data}: --method purge needs rows marked train and test")
        if path := local(out) if out is not None else None:
            check_format(path, source)
            stack.enter_context(_split_outputs(path, source))
        request, notes = _request(source, task, rows, options), list(source.notes)
        splitter = Splitter(rows, Relation(options["max_identity"]), searcher, options["seed"])
        if method == "purge":
            chosen = splitter.purged(without_tested_groups(given, request.groups or ()))
        else:
            chosen = splitter.by_paper(request, mmseqs) if mmseqs else splitter.by_graph(request)
        if request.strata:
            notes += strata_notes(request.strata, str(options["stratify"]), len(request.splits))
        if method == "graph":
            notes += loss_notes(request, chosen)
        splits, describer = request.as_split(chosen), Describer(task, rows, request)
        names, folds = [SPLIT_NAMES[split] for split in splits], request.fold_numbers(chosen) if request.folds else None
        if path:
            write_with_splits(path, source, names, folds)
            if len(source.tables) == 1:
                recipe: dict[str, Any] = {name: value for name, value in options.items() if name in _RECIPE and value}
                notes += carry_through_split(source.tables[0].path, path, names, recipe)

        def leakage(splits: Indices) -> Leakage:
            return measure_leakage(task, list(compress(rows, splits == TEST)), splitter.closest_rows(splits))

        summary = SplitSummary(
            version=__version__,
            method=method,
            max_identity=options["max_identity"],
            seed=options["seed"],
            rows=len(rows),
            splits=describer.by_split(splits),
            folds=describer.folds(chosen),
            compared_with="given" if has_split else "random",
            before=leakage(given if has_split else splitter.at_random(request.wanted(len(rows))[TEST])),
            after=leakage(splits),
            notes=[
                *notes,
                *relatedness_of(task).after_split(entries, names, path),
                *dna_notes([row.protein for row in rows]),
            ],
        )
    if not path:
        summary.keep(records_frame(source.tables[0].path, *with_splits(source, names, folds)))
    announce(summary.notes)
    return summary


def _split_outputs(path: Path, source: Source) -> Outputs:
    has_manifest = len(source.tables) == 1 and manifest_path(source.tables[0].path).is_file()
    return Outputs("split", [path, *(files_beside(path) if has_manifest else ())], source.paths)


def _check_request(options: SplitOptions) -> None:
    require("test_size", options["test_size"], POSITIVE)
    if options["test_size"] + options["validation_size"] >= 1:
        raise InputError("--test-size and --validation-size leave no training rows")
    given = {name for name, (_, option) in options_of(SplitOptions).items() if dict(options)[name] != option.default}
    if "folds" in given and given & {"test_size", "validation_size"}:
        raise InputError("--folds makes sides of one size; leave out --test-size and --validation-size")
    refused = {"purge": {"folds", "stratify"}, "paper": {"folds", "stratify", "group"}}.get(options["method"], set())
    if names := sorted(given & refused):
        raise InputError(f"--{names[0]} needs --method graph, not {options['method']}")


def _request(source: Source, task: AnyTask, rows: Sequence[Annotated[Any]], options: SplitOptions) -> Request:
    shares, folds = {TEST: options["test_size"], VALIDATION: options["validation_size"]}, options["folds"] or 0
    if folds:
        protect_fold_column(source)
        if folds > len(rows):
            raise InputError(f"{source.tables[0].path}: {counted(len(rows), 'row')} cannot fill {folds:,} folds")
    return Request(
        {split: max(1, round(share * len(rows))) for split, share in shares.items() if share and not folds},
        folds,
        None if options["stratify"] is None else strata_of(source, task, rows, options["stratify"]),
        None if options["group"] is None else groups_in(source, options["group"]),
    )


def _given_splits(entries: Sequence[Entry], *, strictly: bool) -> Indices:
    for entry in entries if strictly else ():
        if entry.split not in SPLIT_NAMES:
            raise entry.row.error(f"--method purge needs a split of train, validation or test, not {entry.split}")
    return np.array([SPLIT_NAMES.index(entry.split) if entry.split in SPLIT_NAMES else DROPPED for entry in entries])
