"""One evaluation's examples, and the reference sets that it may look them up in."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import Annotated, AnyExample, Protein, Question
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.datasets.dataset import Dataset, LabelledRows
from protassay.datasets.leakage import (
    ClosestRow,
    closest_in_evidence,
    find_closest,
    labelled_rows,
    pool_subtasks,
    sharing_rows,
)
from protassay.datasets.placement import placed_rows, with_structural_relatives
from protassay.datasets.split_pairs import validation_notes
from protassay.embeddings.embedder import SequenceEmbedder
from protassay.embeddings.from_file import open_embedder
from protassay.probes.table import embedded_proteins
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.kb.embedding import base_embedder
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from protassay.runs.library import Library
from protassay.runs.outside_hits import OutsideSearch
from protassay.runs.scoring.groups import choose_grouping
from protassay.tasks.baselines import Baselines
from protassay.tasks.registry import baselines_of, prompts_of, records_of
from protassay.tasks.task import AnyTask


@dataclass(frozen=True)
class RunOptions:
    limit: int | None = None
    baselines: bool = True
    seed: int = 0
    kb: Path | None = None
    embedding: str | Path | None = None
    max_identity: float | None = None
    metric: str | None = None
    group: str | None = None
    hits: tuple[Path, ...] = ()


def stored_rows(
    task: AnyTask, base: KnowledgeBase, subtasks: Collection[str], *, may_be_empty: bool = False
) -> Mapping[str, LabelledRows]:
    """Give each subtask its own rows, or all rows if the base has none of that name."""
    rows = [
        Annotated(Protein(record.id, record.sequence), record.subtask, answer)
        for record in base.records
        for answer in records_of(task).stored_answers(record)
    ]
    if not (rows or may_be_empty):
        raise InputError(f"{base.folder}: no protein has the kind of label that the {task.name} task asks for")
    are_apart = len(subtasks) > 1 and not prompts_of(task).retrieval.pools_subtasks
    own = {subtask: [row for row in rows if row.subtask == subtask] for subtask in subtasks if are_apart}
    return {subtask: own.get(subtask) or rows for subtask in subtasks}


@dataclass(frozen=True)
class Holdout:
    """Examples that are held out together, and what they may be looked up in. Only folds make more than one."""

    fold: str | None
    dataset: Dataset
    positions: list[int]
    library: Library


class Run:
    """One evaluation: the examples to score, and for each holdout the reference sets that its baselines search."""

    def __init__(self, dataset: Dataset, options: RunOptions, searcher: Searcher, *, retrieves: bool = False) -> None:
        """`retrieves` says that prompts need the reference sets, even if no baseline does."""
        self.dataset, self.task, self.options, self.searcher = dataset, dataset.task, options, searcher
        if self.task.layout.partner and options.embedding:
            raise InputError("--embedding is for rows of one protein; for pairs, try --probe")
        self.examples = dataset.first(options.limit)
        self.grouping = choose_grouping(dataset, options.group)
        base = KnowledgeBase(options.kb) if options.kb else None
        self.base_info = base.info if base else None
        first_token = prompts_of(self.task).retrieval.embeds_first_token
        wanted = partial(embedded_proteins, dataset, self.examples, base)
        self.embedder: SequenceEmbedder | None = None
        if base and base.info.embedding:
            if first_token:
                raise InputError(
                    f"{base.folder} holds mean embeddings, which this --protocol does not use; use --train"
                )
            self.embedder = base_embedder(base, options.embedding, searcher, wanted)
        elif options.embedding:
            self.embedder = open_embedder(options.embedding, searcher, wanted, first_token=first_token)
        self.holdouts = [self._holdout(name, fold, base, retrieves) for name, fold in dataset.folds.items()]
        self.holdouts = self.holdouts or [self._holdout(None, dataset, base, retrieves)]
        known = [row for holdout in self.holdouts for rows in holdout.library.rows.values() for row in rows]
        if options.hits and not (known and options.baselines):
            raise InputError("--hits adds a baseline, so it needs training rows, and does not go with --no-baselines")
        self.outside_searches = [OutsideSearch(path, dataset.tests, known) for path in options.hits]
        self.lookups: list[tuple[Baselines, list[int]]] = []
        """Each with the positions of the examples that it serves. Nothing is searched until it is needed."""
        for holdout in self.holdouts:
            library = holdout.library
            for rows, places in sharing_rows(self.examples_at(holdout.positions), library.rows) if library.rows else ():
                if labelled := labelled_rows(rows):
                    outside = [search.kind(labelled) for search in self.outside_searches]
                    reference = library.reference_set(
                        labelled, embedder=self.embedder, other_kinds=outside, seed=options.seed, caches_hits=True
                    )
                    (lookup := baselines_of(self.task, reference)).tune_for(options.metric)
                    self.lookups.append((lookup, [holdout.positions[place] for place in places]))

    def _holdout(self, fold: str | None, dataset: Dataset, base: KnowledgeBase | None, retrieves: bool) -> Holdout:
        # Read now even beside a base, so that their faults and notes show whatever the cache holds.
        rows = dataset.training_by_subtask if self.options.baselines or (retrieves and not base) else {}
        if base:
            rows = stored_rows(self.task, base, {test.subtask: None for test in dataset.tests})
        library = Library(
            self.task,
            rows,
            self.searcher,
            hide_from_identity=self.options.max_identity,
            # A base cannot tell the example itself from another protein with its sequence.
            hide_copies=bool(base),
            entry_names=base.entry_names if base else {},
        )
        positions = [at for at, example in enumerate(self.examples) if example.id in dataset.rows_by_id]
        return Holdout(fold, dataset, positions, library)

    @property
    def has_references(self) -> bool:
        return any(holdout.library.rows for holdout in self.holdouts)

    def examples_at(self, positions: Sequence[int]) -> list[AnyExample]:
        return [self.examples[position] for position in positions]

    @cached_property
    def variants(self) -> list[Mapping[str, Question]]:
        return list(map(prompts_of(self.task).variants, self.examples))

    @cached_property
    def variant_ids(self) -> list[str]:
        return [key for variants in self.variants for key in variants]

    @cached_property
    def prompts(self) -> dict[str, str]:
        """The plain prompt of every variant."""
        own = self.dataset.prompts
        return {key: own.get(key) or self.task.prompt(asked) for each in self.variants for key, asked in each.items()}

    @cached_property
    def digest(self) -> str:
        """Of every row that may be retrieved, whatever the limit."""
        digest = hashlib.sha256()
        for subtask, rows in (item for holdout in self.holdouts for item in holdout.library.rows.items()):
            for row in labelled_rows(rows):
                digest.update(json.dumps([subtask, row.protein.sequence, row.answer], default=vars).encode())
        return digest.hexdigest()[:16]

    def evidence(self) -> Iterator[tuple[int, Baselines, Evidence]]:
        for lookup, positions in self.lookups:
            found = lookup.reference.evidence([example.question for example in self.examples_at(positions)])
            yield from ((position, lookup, evidence) for position, evidence in zip(positions, found, strict=True))

    def closest_rows(self) -> Sequence[ClosestRow] | None:
        """Return each example's closest row, hidden or not, among the base and all subtasks' training rows."""
        if not (self.has_references and self.options.baselines):
            return None
        found: dict[int, ClosestRow] = {}
        for holdout in self.holdouts:
            examples, training = self.examples_at(holdout.positions), holdout.dataset.training
            placed = placed_rows(self.task, examples, training, self.searcher, Relation(DEFAULT_IDENTITY))
            closest = with_structural_relatives(placed or self._closest_in(holdout), examples, training, self.searcher)
            found.update(zip(holdout.positions, closest, strict=True))
        return [found[position] for position in range(len(self.examples))]

    @cached_property
    def _looked_up(self) -> dict[int, ClosestRow]:
        found: dict[int, ClosestRow] = {}
        for lookup, positions in self.lookups:
            evidence = lookup.reference.evidence([example.question for example in self.examples_at(positions)])
            closest = closest_in_evidence(lookup.rows, evidence, lookup.reference.alignments.index)
            found.update(zip(positions, closest, strict=True))
        return found

    def _closest_in(self, holdout: Holdout) -> Sequence[ClosestRow]:
        """Search the training rows that the baselines did not."""
        looked_up = [self._looked_up.get(position, ClosestRow()) for position in holdout.positions]
        examples, relation = self.examples_at(holdout.positions), Relation(DEFAULT_IDENTITY)
        own, training = holdout.dataset.training_by_subtask, holdout.dataset.training
        if not (own and examples):
            return looked_up
        # Without a base, the reference sets are the labelled training rows.
        others = find_closest(examples, own, self.searcher, relation, only_unlabelled=not self.options.kb)
        found = [first.merged(second) for first, second in zip(looked_up, others, strict=True)]
        if any(len(rows) < len(training) for rows in own.values()):
            return pool_subtasks(self.task, examples, found, training, self.searcher, relation)
        return found

    def search_details(self) -> dict[str, float]:
        tallies: Counter[str] = Counter()
        for lookup, positions in self.lookups if self.options.baselines else ():
            tallies.update(lookup.tallies(self.examples_at(positions)))
        return {name: count / len(self.examples) for name, count in tallies.items()}

    def search_notes(self) -> Iterator[str]:
        options, size = self.options, len(self.examples)
        if not options.baselines:
            return
        if not self.has_references:
            yield "No training rows, so no prior, nearest or leakage figures; give some with --train or --kb."
        yield from validation_notes(self.dataset, self.examples, self.searcher)
        for search in self.outside_searches:
            yield from search.notes()
        yield from dict.fromkeys(note for lookup, _ in self.lookups for note in lookup.search_notes())
        if not options.kb and options.max_identity is None:
            return
        found = [evidence for _, _, evidence in self.evidence()]
        if options.kb and (related := sum(evidence.best.related for evidence in found)):
            yield f"The knowledge base holds a relative of {related:,} of the {size:,} examples; see --max-identity."
        if hidden := sum(bool(len(evidence.hidden)) for evidence in found):
            limit = options.max_identity
            rule = "their own sequence" if limit is None else f"{limit:.0%} identity or more"
            yield f"For {hidden:,} examples, rows with {rule} were not retrieved; the leakage figures count them."
