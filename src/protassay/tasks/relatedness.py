"""The optional part of a task that says when a training row gives a test row away."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from protassay.core.example import Annotated
from protassay.formats.rows import Entry
from protassay.tasks.task import AnyTask

if TYPE_CHECKING:
    from protassay.alignment.index import Hits
    from protassay.alignment.relation import Relation
    from protassay.alignment.searcher import Searcher

Rows = Sequence[Annotated[Any]]


class Relative(NamedTuple):
    """A training row that is related to a test row. Variants are compared without an alignment, and have no E-value."""

    row: Annotated[Any]
    identity: float
    is_copy: bool
    score: int = 0
    coverage: float | None = None
    evalue: float | None = None

    @property
    def rank(self) -> tuple[float, bool, int, str]:
        """The closest relative is the most identical."""
        return -self.identity, not self.is_copy, -self.score, self.row.protein.id

    def cells(self) -> dict[str, Any]:
        return {"identity": self.identity, "coverage": self.coverage, "evalue": self.evalue}


def relatives_among(rows: Rows, hits: "Hits", sequence: str, relation: "Relation") -> Iterator[Relative]:
    """Yield those of a sequence's hits that are related to it, the closest first."""
    identities = hits.related_up_to(relation)
    count = ((identities > 0) & (identities >= relation.identity)).sum()
    for place in (-identities).argsort(kind="stable")[:count].tolist():
        row, alignment = rows[hits.rows[place]], hits.alignment(place)
        coverage = alignment.shorter_coverage(hits.query_length, int(hits.target_lengths[place]))
        is_copy = row.protein.sequence == sequence
        yield Relative(row, float(identities[place]), is_copy, alignment.score, coverage, hits.evalue(place))


class Placement(NamedTuple):
    """A test row among the training rows."""

    closest: Annotated[Any] | None
    identity: float | None
    relatives: Sequence[Relative]
    """At least one, if it has any."""
    cells: Mapping[str, str] = {}
    """Its value in each of the breakdowns."""


class Share(NamedTuple):
    """A leakage figure: the share of examples that have one of these values."""

    values: Collection[str]
    meaning: str
    """The words that follow the figure, such as "have a relative by structure"."""


class Breakdown(NamedTuple):
    """A way to sort the examples by what the training rows hold."""

    heading: str
    values: Sequence[str]
    """In the order in which they are shown."""
    shares: Mapping[str, Share] = {}


class Grouping(NamedTuple):
    name: str
    """What the examples of a group share, such as "position"."""
    groups: Sequence[str]


class Relatedness:
    """As it stands, rows are related if the sequence search says so, and share a label if all its parts agree."""

    breakdowns: ClassVar[Mapping[str, Breakdown]] = {}
    """By the column of `examples.parquet` that `place` fills."""
    split_methods: ClassVar[Collection[str]] = ()
    compares_labels: ClassVar[bool] = True
    """False where two answers are hardly ever equal."""

    def __init__(self, task: AnyTask) -> None:
        self.task = task

    def label(self, answer: Any) -> Hashable:
        """Return a value that is equal for answers that say the same."""
        return self.task.label_parts(answer)

    def has_label(self, known: Any, answer: Any) -> bool:
        """Return whether what is known of a training row gives this answer away."""
        return self.label(known) == self.label(answer)

    def known_before(self, answer: Any) -> Set[str]:
        """Return the labels that the protein had at an earlier date, if its answer is only what it gained since."""
        return frozenset()

    def place(
        self, tests: Rows, training: Rows, searcher: "Searcher", relation: "Relation", *, every_relative: bool
    ) -> Sequence[Placement] | None:
        """Return what stands in for the search of these rows, if anything does.

        With `every_relative`, each training row that makes a test row related is among the relatives of some test row.
        """
        return None

    def grouping(self, examples: Rows) -> Grouping | None:
        """Return the groups that intervals resample, if not the families of the sequences."""
        return None

    def are_all_related(self, rows: Rows) -> bool:
        """Say whether it is plain without a search that only `split_methods` can part these rows."""
        return False

    def split(self, method: str, rows: Rows, shares: Sequence[float], seed: int) -> Sequence[int | None]:
        """Return for each row its part, or None to drop it, by one of `split_methods`.

        Each part should get its share of the rows. The test rows are the first part, and the training rows the last.
        """
        raise NotImplementedError

    def after_split(self, entries: Sequence[Entry], splits: Sequence[str], out: Path | None) -> Iterable[str]:
        """Carry over what lies beside the table, and say what shortcuts the new splits open."""
        return ()
