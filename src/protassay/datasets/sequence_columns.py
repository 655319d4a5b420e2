"""Finding the columns that hold proteins, whatever their names, and giving sequences to a table of ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from statistics import median

from protassay.core.errors import InputError, excerpt, listing
from protassay.formats.fasta import accessions, matching_key, stated_id
from protassay.formats.rows import Row, Table

_ROWS_TO_TELL_BY = 200
_BETWEEN_SEQUENCES = re.compile(r"""[;,:|/'"\[\]]+""")
_LETTERS = re.compile(r"[A-Z*.\s-]++|[a-z*.\n-]++|[A-Za-z#*]{20,}+|(?:[A-Z#][a-z#])++")
_PAIRED = re.compile(r"(?:[A-Z#][a-z#])++")
_NOT_A_LETTER = re.compile(r"[^A-Za-z]+")
_NAMED_AS_SEQUENCE = re.compile(r"seq|pep|epitope|antigen|cdr|chain|fasta|partner|(?:^|_)aa(?:_|$)")
_NAMED_AS_STRUCTURE = re.compile(r"3di|foldseek|(?:^|_)struct")
_SHORTEST_PEPTIDE, _SHORTEST_PROTEIN = 5, 20


def sequences_in(row: Row, column: str) -> list[str]:
    """Return what could be sequences in a cell, which may list several. Other text gives none."""
    cell = row.cells.get(column)
    if isinstance(cell, list) and all(isinstance(item, str) for item in cell):
        cell = ";".join(cell)
    parts = [part.strip("` \n") for part in _BETWEEN_SEQUENCES.split(cell)] if isinstance(cell, str) else []
    parts = list(filter(None, parts))
    return parts if all(map(_LETTERS.fullmatch, parts)) else []


def holds_sequences(table: Table, column: str) -> bool:
    """Words, DNA and the states of residues are letters too, but use too few of the amino acids, or others."""
    filled = (row for row in table.rows if row.cells.get(column) not in (None, "", "NA", "nan", "-"))
    cells = [sequences_in(row, column) for row in islice(filled, _ROWS_TO_TELL_BY)]
    if _NAMED_AS_STRUCTURE.search(column) or 2 * sum(map(bool, cells)) <= len(cells):
        return False
    texts = [_letters(text) for cell in cells for text in cell]
    letters, length = Counter("".join(texts)), median(map(len, texts))
    if sum(letters[rare] for rare in "BJOUZ") > 0.02 * letters.total():
        return False
    if length >= _SHORTEST_PROTEIN:
        return len(letters) > 10
    is_named = bool(_NAMED_AS_SEQUENCE.search(column))
    is_varied = len(set(texts)) >= 10 and len(letters) >= 16 and length > _SHORTEST_PEPTIDE + 1
    return length >= _SHORTEST_PEPTIDE and ((is_named and len(letters) > 6) or is_varied)


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text[::2] if _PAIRED.fullmatch(text) else text).upper()


def other_proteins(table: Table, own: str, unused: Iterable[str]) -> list[str]:
    """Return the columns with proteins that are not the row's own, whole or in part."""
    return [
        column
        for column in unused
        if holds_sequences(table, column) and not all(_is_same_protein(row, own, column) for row in table.rows)
    ]


def _is_same_protein(row: Row, own: str, column: str) -> bool:
    ours, theirs = ([_letters(text) for text in sequences_in(row, name)] for name in (own, column))
    return _are_within(theirs, ours) or (bool(ours) and len(theirs) == 1 and _are_within(ours, theirs))


def _are_within(parts: Sequence[str], wholes: Sequence[str]) -> bool:
    return all(any(part in whole for whole in wholes) for part in parts)


class SequencesById:
    """The records of `--sequences`, under each name by which a table may mean them."""

    def __init__(self, table: Table) -> None:
        self.path = table.path
        exact, respelled = defaultdict(set), defaultdict(set)
        for row in table.rows:
            exact[name := stated_id(row) if table.is_fasta else row.required("id")].add(row.text("sequence"))
            for alias in accessions(name):
                respelled[alias].add(row.text("sequence"))
        self._sequences: Mapping[str, set[str]] = respelled | exact

    def _find(self, name: str) -> Collection[str]:
        return self._sequences.get(name) or self._sequences.get(matching_key(name), ())

    def is_named_in(self, table: Table) -> bool:
        return "id" in table.columns or any(self._is_column_of_ids(table, column) for column in table.columns)

    def holds_labels(self, fasta: Table) -> bool:
        """Say whether another FASTA has, in place of each of these sequences, a label for each of its residues."""
        rows = fasta.rows[:_ROWS_TO_TELL_BY]
        found = [next(iter(self._find(row.text("id"))), "") for row in rows]
        pairs = zip(found, (row.text("sequence") for row in rows), strict=True)
        return not holds_sequences(fasta, "sequence") and all(len(a) == len(b) and a != b for a, b in pairs)

    def add_to(self, table: Table, id_names: Sequence[str], ignored: Collection[str]) -> None:
        """Give the table `sequence`. In a further column of ids, as a table of pairs has, sequences replace them."""
        taken = {*ignored, *id_names, "header", *table.taken_from, *table.taken_from.get("id", ())}
        naming = [name for name in table.columns if name not in taken and self._is_column_of_ids(table, name)]
        named = [name for name in id_names if name in table.columns]
        # An id may name the row, where other columns name its proteins.
        if named and not (naming and not any(self._find(row.text(named[0])) for row in table.rows)):
            column = named[0]
        elif naming:
            column = naming[0]
        else:
            raise InputError(
                f"{table.path}: no column ({listing(table.columns, 12)}) holds the ids of {self.path}; "
                "name it with --column id=THEIRS"
            )
        if not named and self._find(table.spelling(column)):
            raise InputError(f"{table.path}: has no header; add a first row that names the columns, such as id,label")
        table.add_column("sequence", self.of_column(table, column))
        table.taken_from["sequence"] = [self.path.name]
        if not named:
            table.copy_column(column, "id")
        for other in (name for name in naming if name != column):
            table.add_column(other, self.of_column(table, other))

    def _is_column_of_ids(self, table: Table, column: str) -> bool:
        cells = [row.cells.get(column) for row in table.rows[:_ROWS_TO_TELL_BY]]
        names = [cell.strip() for cell in cells if isinstance(cell, str) and not cell.strip().isdecimal()]
        return 2 * sum(bool(self._find(name)) for name in names) > len(cells)

    def of_column(self, table: Table, column: str) -> list[str]:
        if missing := [row for row in table.rows if not self._find(row.required(column))]:
            names = dict.fromkeys(row.text(column) for row in missing)
            raise missing[0].error(f"{self.path} has no sequence for {listing(names)}; add theirs, or remove the rows")
        sequences = []
        for row in table.rows:
            first, *others = self._find(row.text(column))
            if others:
                raise row.error(
                    f"{self.path} has {len(others) + 1} sequences with the id {excerpt(row.text(column))}; "
                    "give each an id of its own"
                )
            sequences.append(first)
        return sequences
