"""`split`."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.relation import Relation
from protassay.api.arguments import data_options, local, pick, public, searcher_for
from protassay.api.declaring import POSITIVE, options_of, require
from protassay.api.options import Data, SplitOptions
from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.core.progress import announce
from protassay.core.text import AnyPath, counted
from protassay.core.version import __version__
from protassay.datasets.building.manifest import carry_through_split
from protassay.datasets.dataset import annotated_row, read_sources
from protassay.datasets.sources import Source
from protassay.datasets.splits.columns import groups_in, protect_fold_column, strata_notes, strata_of
from protassay.datasets.splits.methods import SplitMethods, SplitRecipe
from protassay.datasets.splits.output import Describer, SplitSummary, check_format, with_splits, write_with_splits
from protassay.datasets.splits.partition import DROPPED, SPLIT_NAMES, TEST, TRAIN, VALIDATION
from protassay.datasets.splits.plan import Request
from protassay.formats.outputs import Outputs
from protassay.formats.rows import Entry
from protassay.formats.sequences import dna_notes
from protassay.formats.stored import files_beside, manifest_path
from protassay.formats.table_output import records_frame
from protassay.tasks.registry import relatedness_of
from protassay.tasks.task import AnyTask, TaskOptions, TaskRows

_RECIPE = ("method", "max_identity", "seed", "folds", "stratify", "group")


@public
def split(data: Data, *, out: AnyPath | None = None, **options: Unpack[SplitOptions]) -> SplitSummary:
    """Give the rows a `split` column that parts no relatives: `protassay split`.

    With `folds` they also get a `fold` column. The rows are written to the file `out`. Without it, the summary's
    `table()` returns them.
    """
    method = options["method"]
    _check_request(options)
    with searcher_for(options) as searcher, ExitStack() as stack:
        [source] = read_sources(data_options(data, options), needs_labels=False)
        entries = source.entries
        task = source.set_up(TaskOptions(), TaskRows(source.columns, [entry.row for entry in entries]))
        rows = [annotated_row(task, entry, entry.id) for entry in entries]
        given = _given_splits(entries, strictly=method == "purge")
        has_split = TEST in given and TRAIN in given
        if method == "purge" and not has_split:
            raise InputError(f"{source.tables[0].path}: --method purge needs rows marked train and test")
        if path := local(out) if out is not None else None:
            check_format(path, source)
            stack.enter_context(_split_outputs(path, source))
        request, notes = _request(source, task, rows, options), list(source.notes)
        recipe = pick(SplitRecipe, options, relation=Relation(options["max_identity"]))
        methods = SplitMethods(task, rows, recipe, searcher)
        chosen = methods.choose(request, given)
        if request.strata:
            notes += strata_notes(request.strata, str(options["stratify"]), len(request.splits))
        notes += methods.notes(request, chosen)
        splits, describer = request.as_split(chosen), Describer(task, rows, request)
        names, folds = [SPLIT_NAMES[split] for split in splits], request.fold_numbers(chosen) if request.folds else None
        if path:
            write_with_splits(path, source, names, folds)
            if len(source.tables) == 1:
                stored: dict[str, Any] = {name: value for name, value in options.items() if name in _RECIPE and value}
                notes += carry_through_split(source.tables[0].path, path, names, stored)

        before = given if has_split else methods.at_random(request.wanted(len(rows))[TEST])
        summary = SplitSummary(
            version=__version__,
            method=method,
            max_identity=options["max_identity"],
            seed=options["seed"],
            rows=len(rows),
            splits=describer.by_split(splits),
            folds=describer.folds(chosen),
            compared_with="given" if has_split else "random",
            before=methods.leakage(before),
            after=methods.leakage(splits),
            by=options["by"],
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
    refused = {"purge": {"folds", "stratify"}, "paper": {"folds", "stratify", "group"}, "graph": set()}
    if names := sorted(given & refused.get(options["method"], {"stratify", "group", "max_identity", "by"})):
        raise InputError(f"--{names[0].replace('_', '-')} needs --method graph, not {options['method']}")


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
