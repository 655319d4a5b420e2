"""Choosing how to split: by the search, by a pair's partners, or by a method of the task's own."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.programs import Program
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.summary import Leakage
from protassay.datasets.dataset import LabelledRows
from protassay.datasets.leakage import measure_leakage
from protassay.datasets.placement import placed_rows, with_structural_relatives
from protassay.datasets.splits.output import SEARCH_METHODS
from protassay.datasets.splits.partition import DROPPED, TEST, TRAIN
from protassay.datasets.splits.partners import PairSplitter, pair_notes
from protassay.datasets.splits.plan import Request, loss_notes, without_tested_groups
from protassay.datasets.splits.splitter import Splitter
from protassay.tasks.registry import TASKS, relatedness_of
from protassay.tasks.task import AnyTask


@dataclass(frozen=True)
class SplitRecipe:
    method: str
    by: str
    relation: Relation
    seed: int
    threads: int | None


class SplitMethods:
    def __init__(self, task: AnyTask, rows: LabelledRows, recipe: SplitRecipe, searcher: Searcher) -> None:
        self._task, self._rows, self._recipe, self._searcher = task, rows, recipe, searcher
        self._mmseqs = Program("mmseqs", recipe.threads) if recipe.method == "paper" else None
        self._without_structure = sum(not row.protein.structure for row in rows)
        if recipe.by == "structure" and self._without_structure == len(rows):
            raise InputError("--by structure needs structures: a column 3di, or their files with --structures DIR")

    @cached_property
    def _splitter(self) -> Splitter:
        recipe = self._recipe
        return Splitter(self._rows, recipe.relation, self._searcher, recipe.seed, by_structure=recipe.by == "structure")

    def choose(self, request: Request, given: Indices) -> Indices:
        """Return a split for each row. `given` are the data's own."""
        method = self._recipe.method
        if method not in SEARCH_METHODS:
            return self._by_the_task(request)
        if self._task.layout.partner:
            if method == "paper" or request.strata or request.groups:
                raise InputError("pairs are split by their partners; leave out --method paper, --stratify and --group")
            pairs = PairSplitter(self._rows, self._recipe.relation, self._searcher, self._recipe.seed)
            return pairs.purged(given) if method == "purge" else pairs.by_graph(request)
        if method == "purge":
            return self._splitter.purged(without_tested_groups(given, request.groups or ()))
        self._refuse_one_group()
        return self._splitter.by_paper(request, self._mmseqs) if self._mmseqs else self._splitter.by_graph(request)

    def _refuse_one_group(self) -> None:
        """Variants of a few proteins are all related, which a search would take long to find."""
        relatedness = relatedness_of(self._task)
        if relatedness.split_methods and relatedness.are_all_related(self._rows):
            methods = " or ".join(relatedness.split_methods)
            raise InputError(
                f"every row is a relative of every other, so no search can part them; use --method {methods}"
            )

    def _by_the_task(self, request: Request) -> Indices:
        method, relatedness = self._recipe.method, relatedness_of(self._task)
        if method not in relatedness.split_methods:
            takers = " and ".join(name for name, parts in TASKS.items() if method in parts.relatedness.split_methods)
            raise InputError(
                f"--method {method} is for the {takers} task, and the data holds the {self._task.name} task"
            )
        wanted = request.wanted(len(self._rows))
        shares = [wanted[split] / sum(wanted.values()) for split in request.splits]
        parts = relatedness.split(method, self._rows, shares, self._recipe.seed)
        return np.array([DROPPED if part is None else request.splits[part] for part in parts])

    def notes(self, request: Request, chosen: Indices) -> Iterator[str]:
        if self._task.layout.partner:
            yield from pair_notes(self._rows, chosen)
        elif self._recipe.method == "graph":
            yield from loss_notes(request, chosen)
        if self._recipe.by == "structure" and self._without_structure:
            yield f"{self._without_structure:,} rows have no structure, and are kept apart by their sequences alone."

    def at_random(self, test_rows: int) -> Indices:
        """Split by row, as is usual, for comparison."""
        seed, rows = self._recipe.seed, self._rows
        sequences = sorted({row.protein.sequence for row in rows}, key=lambda each: _drawn(f"{seed}:{each}"))
        number = {sequence: at for at, sequence in enumerate(sequences)}
        keys = [_drawn(f"{row.protein.id}:{number[row.protein.sequence]}") for row in rows]
        splits = np.full(len(keys), TRAIN)
        splits[sorted(range(len(keys)), key=keys.__getitem__)[:test_rows]] = TEST
        return splits

    def leakage(self, splits: Indices) -> Leakage:
        tests, training = (list(compress(self._rows, splits == split)) for split in (TEST, TRAIN))
        placed = placed_rows(self._task, tests, training, self._searcher, self._recipe.relation)
        found = with_structural_relatives(
            placed or self._splitter.closest_rows(splits), tests, training, self._searcher
        )
        return measure_leakage(self._task, tests, found)


def _drawn(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
