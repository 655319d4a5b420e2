"""How a task's tables are recognised, and brought to its own column names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from protassay.core.example import Protein
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import read_sequence

ID_ALIASES = ("protein_id", "entry")
SEQUENCE_ALIASES = ("seq_fragment", "seq_full", "protein_sequence")


@dataclass(frozen=True)
class Layout:
    """The columns of a task's tables. A task whose published tables need more than aliases overrides the methods."""

    sequence: str
    answers: tuple[str, ...]
    """A table needs at least one of these."""
    question: tuple[str, ...] = ()
    """Columns that evaluated rows need, and training rows do not."""
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=lambda: {"id": ID_ALIASES})
    """The names that published tables give these columns."""
    telling: tuple[str, ...] = ()
    """Columns that are not read as the answer, but give it away."""
    required: tuple[str, ...] = ()
    """Further columns that every table needs."""
    also_read: tuple[str, ...] = ()
    """Columns that few tables have, and that tell nothing about which task a table holds."""
    lists_labels: bool = False
    """Whether an answer is a set of labels, so that a table may give each in a row of its own."""

    answer_name: str = "label"
    """What messages call an answer."""
    extra_columns: tuple[str, ...] = ()
    """Cells that an example keeps beside its question and answer."""
    partner: str | None = None
    """The column of a second sequence, where an example is about two proteins."""
    partner_ids: tuple[str, str] = ("a", "b")
    """The columns that name the two."""

    @property
    def sequences(self) -> tuple[str, ...]:
        return (self.sequence, self.partner) if self.partner else (self.sequence,)

    @property
    def names(self) -> set[str]:
        return {*self.sequences, *self.answers, *self.required, *self.question, *self.optional}.union(
            *self.aliases.values()
        )

    @property
    def never_shown(self) -> set[str]:
        return {*self.answers, *self.telling}.union(*(self.aliases.get(name, ()) for name in self.answers))

    def lacks(self, table: Table) -> list[str]:
        columns = {*table.columns}
        columns.update(name for name, others in self.aliases.items() if columns.intersection(others))
        needs = (*zip(self.sequences), *zip(self.required), self.answers)
        return [" or ".join(names) for names in needs if names and columns.isdisjoint(names)]

    def fits(self, table: Table) -> bool:
        """Say whether a table is recognised as this task's."""
        return not self.lacks(table)

    def misfit(self, table: Table) -> str | None:
        """Say why a table that has this task's columns cannot be its table."""
        return None

    def infer_columns(self, table: Table) -> None:
        """Add any column without which a published layout would not be recognised."""

    def answer_columns(self, table: Table) -> Sequence[str]:
        """Return the columns that the answers are read from."""
        return [name for name in self.answers if name in table.columns]

    def prepare(self, table: Table) -> None:
        """Add any column that a published layout leaves to be worked out."""

    def cells_from_path(self, row: Row) -> dict[str, str]:
        """Return what only the file's name says of a row, and so must be written down when the row moves."""
        return {}

    def read_sequence(self, row: Row) -> str:
        column = self.sequence if self.partner else "sequence"
        return read_sequence(row, column, in_parts="seq_fragment" in row.cells).replace("|", "")

    def id_columns(self, table: Table) -> list[str]:
        """Return the two columns that name a row's partners, if the table has both."""
        names = ((name, *self.aliases.get(name, ())) for name in self.partner_ids)
        found = [next((name for name in each if name in table.columns), "") for each in names]
        return found if self.partner and all(found) else []

    def read_members(self, row: Row) -> tuple[Protein, ...]:
        if not self.partner:
            return ()
        columns = zip(self.partner_ids, self.sequences, strict=True)
        return tuple(Protein(row.text(name), read_sequence(row, column)) for name, column in columns)
