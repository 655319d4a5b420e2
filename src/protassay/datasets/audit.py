"""`audit`: how much of a test set is in its training set, and where."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import Field

from protassay.alignment.programs import Program, first_accepted_hits
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.example import Annotated
from protassay.core.text import counted, positions_by
from protassay.core.version import __version__
from protassay.datasets.breakdowns import shares_in_words
from protassay.datasets.closest import Closest, Examined, LeakageFigures, examine, figures_of, own_training
from protassay.datasets.dataset import Dataset, LabelledRows, annotated
from protassay.datasets.leakage import same_label, sharing_rows
from protassay.datasets.related_rows import RelatedRow, TrainingTable, most_identical_first, related_rows
from protassay.datasets.split_pairs import TRAIN, SplitPair, among_held_out, held_out_splits
from protassay.datasets.unread import unread_parts
from protassay.formats.rows import Entry
from protassay.tasks.task import AnyTask

AUDIT_FORMAT = 3
"""Up to format 2, the closest example was the best hit. In format 1, it and the first figures were against each
subtask's own training rows."""
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
_PAPER_NOTE = (
    "label_match uses the paper's MMseqs2 command, whose hit is the first accepted at E <= 1e5, not the best. "
    "The other figures come from protassay's search."
)
_LEFT_OUT = re.compile(
    r" to predict and are left out\.$|^No split is given for |^[\d,]+ rows in other splits are not used"
)


class Audit(LeakageFigures, frozen=True):
    """The outcome of an audit, field for field as in `audit.json`."""

    format: int
    version: str
    task: str
    training: int
    max_identity: float
    protocol: str
    subtasks: dict[str, LeakageFigures]
    """Each against its own training rows alone."""
    pooled: LeakageFigures | None
    """Against the training rows of all subtasks, as the first figures are; None where no subtask has its own."""
    between: list[SplitPair] = Field(default_factory=list)
    """Every other pair of splits."""
    unread: list[str] = Field(default_factory=list)
    """The records and files that may hold proteins, and were not read."""
    related_at: dict[str, float] = Field(default_factory=dict)
    """By percent identity, what `related` would be with that threshold."""
    closest: list[Closest]
    relatives: list[RelatedRow] = Field(default_factory=list)
    """The training rows that are related to an example of any held-out split, the most identical first."""
    relatives_complete: bool = False
    """Whether those are all that there are."""
    notes: list[str]

    def closest_relatives(self) -> list[Closest]:
        """Return the related examples, the one with the most identical relative first."""
        return sorted((row for row in self.closest if row.related), key=lambda row: -(row.closest_identity or 0))

    def remedy(self) -> str | None:
        """Say what to remove for the training rows to hold no relative."""
        named = len(self.relatives)
        if not self.relatives_complete:
            if not (named or self.related):
                return None
            return (
                f"relatives.tsv names {counted(named, 'related training row')}, and more may remain. To remove them "
                "all, remove those and audit again until it names none."
            )
        if not named:
            return None
        if named == self.training:
            return (
                "Every training row is a relative, so removing them leaves none: make new sides with protassay split."
            )
        splits = " or ".join(dict.fromkeys(row.split for row in self.relatives))
        return (
            f"To leave no relative of a {splits} row, remove the {counted(named, 'training row')} in relatives.tsv. "
            "An example may have more relatives than its closest."
        )

    def caveats(self) -> Iterator[str]:
        """Say what the first figures do not show."""
        if shares := self.further_shares:
            yield f"Of the examples, {shares_in_words(shares)}."
        elif not self.related:
            yield "That is no sequence relative. Structures were not compared, and remote relatives may remain."
        yield from (f"{pair.finding()}." for pair in self.between if pair.related)
        yield from (f"Not read: {part}." for part in self.unread)

    def failures(self, limit: float) -> Iterator[str]:
        """Say why the data does not pass `--fail-above`, if it does not."""
        related = (self.pooled or self).related
        if related > limit:
            yield f"related is {related:.4g}, above {limit:g}"
        if (by_structure := self.further_shares.get("structure_related", 0)) > limit:
            yield f"structure_related is {by_structure:.4g}, above {limit:g}"
        for pair in self.between:
            if pair.related > limit:
                yield f"related is {pair.related:.4g} for {pair.split} against {pair.against}, above {limit:g}"
        if self.unread:
            yield f"not all was read, so it may leak unseen; mend or remove: {'; '.join(self.unread[:5])}"


def audit_dataset(dataset: Dataset, searcher: Searcher, relation: Relation, paper: Program | None) -> Audit:
    """With `paper`, labels are compared with the hits of the paper's own search."""
    task, training, held_out = dataset.task, dataset.training, held_out_splits(dataset)
    first, *others = held_out
    tests, parts, between = held_out[first], list[Examined](), list[SplitPair]()
    relatives: dict[int, RelatedRow] = {}
    table = TrainingTable(dataset.sources[-1].entries)
    for rows, known, entries in [(tests, training, _training_entries(dataset))] if training else _each_fold(dataset):
        splits = held_out if training else {first: rows}
        by_split = {
            name: examine(task, splits[name], known, searcher, relation, every_relative=True) for name in splits
        }
        part = by_split[first]
        parts.append(_with_paper_hits(part, task, rows, _paper_hits(paper, rows, known)) if paper else part)
        between += (SplitPair.of(name, TRAIN, by_split[name].pooled) for name in others if training)
        links = related_rows(task, splits, by_split, known, searcher, relation)
        for row, entry in zip(known, entries, strict=True):
            if row in links:
                named = table.whole_row(entry)
                relatives.setdefault(id(named), links.described(row, named.id, table.place(named)))
    pooled = [row for part in parts for row in part.pooled]
    has_own = any(part.own is not part.pooled for part in parts)
    examined = Examined(pooled, [row for part in parts for row in part.own] if has_own else pooled)
    between += among_held_out(task, held_out, searcher, relation)
    audit = summarise(examined, between, dataset, len(training or tests), relation)
    audit = audit.model_copy(update={"relatives": most_identical_first(relatives.values()), "relatives_complete": True})
    return audit.model_copy(update={"protocol": "paper", "notes": [*audit.notes, _PAPER_NOTE]}) if paper else audit


def _training_entries(dataset: Dataset) -> list[Entry]:
    by_row = {id(entry.row): entry for entry in dataset.sources[-1].entries}
    return [by_row[id(row)] for row in dataset.training_rows]


def _each_fold(dataset: Dataset) -> Iterator[tuple[LabelledRows, LabelledRows, list[Entry]]]:
    """Yield each fold's rows, with those of the other folds and their entries."""
    evaluated = set(map(id, dataset.task.rows.evaluated))
    entries = [entry for entry in dataset.sources[0].entries if id(entry.row) in evaluated]
    rows, folds = annotated(dataset.task, entries), [entry.row.text("fold").removesuffix(".0") for entry in entries]
    for fold, positions in sorted(positions_by(folds).items()):
        others = [at for at, its in enumerate(folds) if its != fold]
        yield [rows[at] for at in positions], [rows[at] for at in others], [entries[at] for at in others]


def summarise(
    examined: Examined, between: Sequence[SplitPair], dataset: Dataset, training: int, relation: Relation
) -> Audit:
    rows, figures = examined.pooled, figures_of(examined.pooled)
    subtasks = positions_by(row.subtask or "" for row in rows)
    reaches = [row.related_up_to for row in rows if row.related_up_to is not None]
    return Audit(
        **figures.model_dump(),
        format=AUDIT_FORMAT,
        version=__version__,
        task=dataset.task.name,
        training=training,
        max_identity=relation.identity,
        protocol="default",
        subtasks={
            name: figures_of([examined.own[position] for position in positions])
            for name, positions in subtasks.items()
            if len(subtasks) > 1
        },
        pooled=None if examined.own is rows else figures,
        between=list(between),
        unread=list(unread_parts(dataset)),
        related_at={
            percent_name(threshold): sum(reach >= threshold for reach in reaches) / len(rows)
            for threshold in sorted({*_THRESHOLDS, relation.identity})
        },
        closest=rows,
        # Rows that are not scored are audited all the same.
        notes=[note for note in dataset.notes if dataset.task.options.aspect or not _LEFT_OUT.search(note)],
    )


def percent_name(share: float) -> str:
    return f"{100 * share:g}"


def _with_paper_hits(
    examined: Examined, task: AnyTask, tests: LabelledRows, hits: dict[int, Annotated[Any]]
) -> Examined:
    def compared(rows: Sequence[Closest]) -> list[Closest]:
        changed = []
        for position, (test, row) in enumerate(zip(tests, rows, strict=True)):
            hit = hits.get(position)
            same = None if test.answer is None else same_label(task, test, hit)
            changed.append(row.model_copy(update={"same_label": same, "paper_hit_id": hit and hit.protein.id}))
        return changed

    pooled = compared(examined.pooled)
    return Examined(pooled, pooled if examined.own is examined.pooled else compared(examined.own))


def _paper_hits(mmseqs: Program, tests: LabelledRows, training: LabelledRows) -> dict[int, Annotated[Any]]:
    """The paper searches each subtask by itself."""
    hits: dict[int, Annotated[Any]] = {}
    for rows, positions in sharing_rows(tests, own_training(tests, training)):
        queries = [tests[position].protein.sequence for position in positions]
        found = first_accepted_hits(mmseqs, queries, [row.protein.sequence for row in rows])
        hits |= {positions[query]: rows[target] for query, target in found.items()}
    return hits
