"""Which examples a row of replies is about. Its place in the file, and theirs, never decides."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from protassay.core.errors import excerpt, listing
from protassay.core.example import AnyExample
from protassay.core.text import counted
from protassay.datasets.entries import cell_texts, without_mark
from protassay.formats.fasta import matching_key
from protassay.formats.rows import Row
from protassay.tasks.layout import SEQUENCE_ALIASES

SEQUENCE_COLUMNS = ("sequence", *SEQUENCE_ALIASES)
_NUMBERED = re.compile(r"(.+)#\d+")
_PLACES = ("subtask", "setting")


def pair_key(names: Iterable[str]) -> str:
    return " with ".join(names)


class ExampleIds:
    def __init__(self, examples: Sequence[AnyExample], rows: Mapping[str, Row] | None = None) -> None:
        """`rows` are the examples' own, by id. Their cells can tell apart examples that share an id."""
        self.typical, self._examples, self._rows = examples[0].id, examples, rows or {}
        self._named = _accepted_ids(examples)
        for name, copies in self._copies().items():
            if any((each.question, each.answer) != (copies[0].question, copies[0].answer) for each in copies):
                # Only the order of their rows says which is ID and which ID#2.
                self._named |= {each.id: copies for each in copies}
            # One reply serves them all, unless a copy has its own.
            self._named[name] = copies

    def _copies(self) -> dict[str, list[AnyExample]]:
        """Return the examples that were numbered because their rows state one id."""
        by_id = {example.id: example for example in self._examples}
        copies: dict[str, list[AnyExample]] = {}
        for example in self._examples:
            numbered, row = _NUMBERED.fullmatch(example.id), self._rows.get(example.id)
            is_stated = row and "header" not in row.cells and _NUMBERED.fullmatch(row.text("id"))
            if numbered and numbered[1] in by_id and not is_stated:
                copies.setdefault(numbered[1], [by_id[numbered[1]]]).append(example)
        return copies

    @cached_property
    def _by_sequence(self) -> dict[str, list[AnyExample]]:
        examples = defaultdict(list)
        for example in self._examples:
            if not example.members:
                examples[example.question.sequence].append(example)
        return {sequence: its for sequence, its in examples.items() if len(sequence) > 1}

    @cached_property
    def _by_partners(self) -> dict[str, list[AnyExample]]:
        """By the two ids or the two sequences. The data's own order comes before the other."""
        found: dict[str, list[AnyExample]] = {}
        for order in (-1, 1):
            examples = defaultdict(list)
            for example in (each for each in self._examples if each.members):
                for names in zip(*((each.id, each.sequence) for each in example.members[::order]), strict=True):
                    examples[pair_key(names)].append(example)
            found |= examples
        return found

    def find(self, given: str) -> Sequence[AnyExample]:
        """Return every example that an id, or a sequence in its place, may mean."""
        if found := self._named.get(given) or self._named.get(matching_key(given)):
            return found
        if (numbered := _NUMBERED.fullmatch(given)) and len(sharing := self._named.get(numbered[1], [])) > 1:
            return sharing
        # A column of whole numbers turns into floats in many tools.
        if given.endswith(".0") and given[:-2].isdecimal():
            return self._named.get(given[:-2], [])
        return self._by_partners.get(given) or self._by_sequence.get(given, [])

    def of_row(self, given: str, row: Row) -> Sequence[AnyExample]:
        """Return the examples that a row answers: several only if they ask the very same question."""
        found = self._with_sequence(given, row)
        if len(found) > 1:
            found = self._told_apart(found, row)
        if any(example.question != found[0].question for example in found[1:]):
            raise row.error(
                f"the id {excerpt(given)} stands for {counted(len(found), 'example')} that ask different things "
                f"({listing(example.id for example in found)}), and the order of rows is no evidence; use those ids, "
                "or add a column that tells them apart, such as sequence, setting or subtask"
            )
        return found

    def _with_sequence(self, given: str, row: Row) -> Sequence[AnyExample]:
        """A sequence that is no example's may have been cut or masked for the model, so it says nothing."""
        found = self.find(given)
        column = next((name for name in SEQUENCE_COLUMNS if name in row.cells), None)
        sequence = "".join(cell_texts(row, [column])[0].split()).upper() if column else ""
        if not (found and sequence and (owners := self._by_sequence.get(sequence))):
            return found
        if same := [example for example in found if example.question.sequence == sequence]:
            return same
        if (its_row := self._rows.get(found[0].id)) and not its_row.text("id"):
            # The data has no ids, so the given one is only a row's number.
            return owners
        if any(example.question.sequence.startswith(sequence) for example in found):
            return found
        raise row.error(
            f"the id is {excerpt(given)}, but in the data this row's sequence is that of {owners[0].id}; "
            "the replies were made for another table"
        )

    def _told_apart(self, examples: Sequence[AnyExample], row: Row) -> Sequence[AnyExample]:
        for column, given in zip(row.cells, cell_texts(row, row.cells), strict=True):
            if not given or column in ("id", "reply"):
                continue
            fitting = [example for example in examples if self._has(example, column, given)]
            # A row for another subtask or setting answers none of them.
            is_elsewhere = column in _PLACES and all(self._cell(example, column) for example in examples)
            if fitting or is_elsewhere:
                examples = fitting
        return examples

    def _has(self, example: AnyExample, column: str, given: str) -> bool:
        if column == "prompt":
            shown = (field for field in example.question.fields.values() if isinstance(field, str))
            return all(text in given for text in (example.question.sequence, *shown))
        return self._cell(example, column).casefold() == given.casefold()

    def _cell(self, example: AnyExample, column: str) -> str:
        if column == "subtask":
            return example.subtask
        return cell_texts(row, [column])[0] if (row := self._rows.get(example.id)) else ""


def _accepted_ids(examples: Sequence[AnyExample]) -> dict[str, list[AnyExample]]:
    """An id may lack its subtask or its mark, or be spelled as an accession. The fuller spelling comes first."""
    full = [example.id for example in examples]
    bare = [example.id.removeprefix(f"{example.subtask}/") for example in examples]
    spellings = [list(map(matching_key, bare)), bare, full]
    if any("#" in name for name in full):
        unmarked = list(map(without_mark, bare))
        spellings = [list(map(matching_key, unmarked)), unmarked, list(map(without_mark, full)), *spellings]
    accepted: dict[str, list[AnyExample]] = {}
    for names in spellings:
        meant = defaultdict(list)
        for name, example in zip(names, examples, strict=True):
            meant[name].append(example)
        accepted |= meant
    return accepted
