"""`split`."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from protassay.api import arguments
from protassay.api.arguments import AnyPath, local
from protassay.core import limits
from protassay.core.errors import InputError
from protassay.core.example import Annotated, Protein
from protassay.core.version import __version__
from protassay.formats.files import prepare_output
from protassay.formats.hub import located
from protassay.leakage.rates import Leakage, measure_leakage
from protassay.leakage.sides import DROPPED, SIDE_NAMES, TEST, TRAIN, VALIDATION
from protassay.leakage.split_summary import SplitSummary, describe_sides
from protassay.leakage.splitting import Splitter
from protassay.questions.verification import split_questions
from protassay.search.programs import Program
from protassay.search.relation import Relation
from protassay.search.residues import Indices
from protassay.search.searcher import open_searcher
from protassay.tasks.dataset import make_labeller
from protassay.tasks.partition import DataOptions, dna_notes, read_sources
from protassay.tasks.rewriting import check_format, write_with_splits
from protassay.tasks.sources import Entry
from protassay.tasks.task import TaskOptions


def split(
    data: AnyPath,
    *,
    out: AnyPath,
    method: str = "graph",
    max_identity: float = limits.DEFAULT_IDENTITY,
    test_size: float = limits.DEFAULT_TEST_SIZE,
    validation_size: float = 0,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    engine: str = "builtin",
    scheduler: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> SplitSummary:
    """Write the rows with a `split` column that leaves no relatives across sides: `protassay split`."""
    arguments.require_choice("method", method, ("graph", "purge", "paper"))
    arguments.require_share(max_identity=max_identity, test_size=test_size, validation_size=validation_size)
    arguments.require_positive(test_size=test_size, threads=threads)
    arguments.require_not_negative(seed=seed)
    if test_size + validation_size >= 1:
        raise InputError("--test-size and --validation-size leave no training rows")
    mmseqs = Program("mmseqs", threads) if method == "paper" else None
    with open_searcher(engine, threads, scheduler) as searcher:
        [source] = read_sources(DataOptions(located(data), None, task, columns or {}), needs_labels=False)
        labeller = make_labeller([source], TaskOptions())
        rows = [
            Annotated(
                Protein(entry.id, labeller.read_sequence(entry.row)), entry.subtask, labeller.read_answer(entry.row)
            )
            for entry in source.entries
        ]
        given = _given_sides(source.entries, strictly=method == "purge")
        has_split = TEST in given and TRAIN in given
        if method == "purge" and not has_split:
            raise InputError(f"{data}: --method purge needs rows marked train and test")
        check_format(local(out), source)
        prepare_output(local(out), (table.path for table in source.tables))
        shares = {TEST: test_size, VALIDATION: validation_size}
        targets = {side: max(1, round(share * len(rows))) for side, share in shares.items() if share}
        splitter = Splitter(rows, Relation(max_identity), searcher, seed)
        if method == "purge":
            sides = splitter.purged(given)
        else:
            sides = splitter.by_paper(targets, mmseqs) if mmseqs else splitter.by_graph(targets)
        write_with_splits(local(out), source, splits := [SIDE_NAMES[side] for side in sides])
        source.notes += split_questions(source, located(data), splits, local(out))

        def leakage(sides: Indices) -> Leakage:
            tests = list(compress(rows, sides == TEST))
            return measure_leakage(labeller, tests, splitter.look_up(sides))

        summary = SplitSummary(
            version=__version__,
            method=method,
            max_identity=max_identity,
            seed=seed,
            rows=len(rows),
            splits=describe_sides(labeller, rows, sides),
            compared_with="given" if has_split else "random",
            before=leakage(given if has_split else splitter.at_random(targets)),
            after=leakage(sides),
            notes=[*source.notes, *dna_notes([row.protein for row in rows])],
        )
    arguments.announce(summary.notes)
    return summary


def _given_sides(entries: Sequence[Entry], *, strictly: bool) -> Indices:
    for entry in entries if strictly else ():
        if entry.split not in SIDE_NAMES:
            raise entry.row.error(f"--method purge needs a split of train, validation or test, not {entry.split}")
    return np.array([SIDE_NAMES.index(entry.split) if entry.split in SIDE_NAMES else DROPPED for entry in entries])
