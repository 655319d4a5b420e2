"""`--hits`: matching the ids in another program's hits to a run's rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from protassay.core.errors import InputError, listing
from protassay.core.example import Annotated, Protein
from protassay.core.text import counted, encodable
from protassay.datasets.entries import without_mark
from protassay.formats.blast_hits import read_hit_table
from protassay.formats.fasta import matching_key
from protassay.formats.files import uncompressed_name
from protassay.formats.structure_folders import entry_of
from protassay.retrieval.evidence.outside import OutsideHits

# Foldseek names an entry for its file, and may add the file's ending, the model and the chain.
_FILE_ENDING = re.compile(r"(?i)\.(?:pdb|ent|cif|mmcif)(?:\.gz)?(?=_|$)")
_MODEL_AND_CHAIN = re.compile(r"(?:_MODEL_\d+)?_(?:[A-Z]{1,2}|[a-z])$")


def search_name(path: Path) -> str:
    return encodable(uncompressed_name(path).stem)


class OutsideSearch:
    """One file of hits. Only a row that may be looked up can be a target, so a hit on a test row is never used."""

    def __init__(self, path: Path, tests: Sequence[Annotated[Any]], known: Iterable[Annotated[Any]]) -> None:
        """`known` are the rows of all the run's reference sets. Among folds, a row is one of both."""
        self.path, self.name = path, search_name(path)
        self._table = table = read_hit_table(path)
        self.digest = table.digest
        self._is_of_pairs = any(row.members for row in tests)
        by_test_id, by_known_id = _by_id(tests), _by_id(known)
        ids = [_first_known(name, by_test_id, by_known_id) for name in table.names]
        self._tests = [by_test_id.get(name, set()) for name in ids]
        self._known = [by_known_id.get(name, set()) for name in ids]
        self._is_test, self._is_known = (
            np.array(list(map(bool, self._tests)), bool),
            np.array(list(map(bool, self._known)), bool),
        )
        # Two tables may both number their rows, so that one id means two proteins.
        self._is_twofold = self._is_test & self._is_known
        for number in np.flatnonzero(self._is_twofold):
            self._is_twofold[number] = not _sequences(self._tests[number]) & _sequences(self._known[number])
        self._is_target = self._is_known & ~self._is_twofold if self._searched_test_rows() else self._is_known
        self._refuse_another_search()

    def kind(self, rows: Sequence[Annotated[Any]]) -> OutsideHits:
        """Return the hits on one reference set. Those of pairs name the distinct sequences, in their sorted order."""
        place_of = defaultdict(list)
        numbers = {sequence: at for at, sequence in enumerate(sorted({each for row in rows for each in row.sequences}))}
        for place, row in enumerate(rows):
            for protein in row.members:
                place_of[protein] = [numbers[protein.sequence]]
            if not row.members:
                place_of[row.protein].append(place)
        rows_named, test_names, own_names = [], defaultdict(list), defaultdict(list)
        for name, (tests, known) in enumerate(zip(self._tests, self._known, strict=True)):
            places = sorted({place for protein in known for place in place_of.get(protein, ())})
            rows_named.append(places if self._is_target[name] else [])
            for key in sorted({key for protein in tests for key in (protein.id, protein.sequence) if key}):
                test_names[key].append(name)
            for place in () if self._is_twofold[name] else places:
                own_names[place].append(name)
        return OutsideHits(self.name, self._table, rows_named, dict(test_names), dict(own_names))

    def notes(self) -> Iterator[str]:
        table = self._table
        if not len(table.queries):
            yield f"{self.path} holds no hits."
        if len(unknown := np.flatnonzero(~self._is_test & ~self._is_known)):
            names = listing([table.names[name] for name in unknown])
            yield f"{self.path}: ids that match no test or training row were left out ({len(unknown):,}): {names}."
        if on_tests := int((self._is_test & ~self._is_target)[table.targets].sum()):
            yield f"{self.path}: left out {counted(on_tests, 'hit')} on test rows."

    def _searched_test_rows(self) -> bool:
        """If most queries with a twofold id match that id exactly, they have found themselves."""
        queries = self._table.queries
        twofold = set(queries[self._is_twofold[queries]].tolist())
        return 2 * len(twofold & self._table.self_hits) > len(twofold)

    def _refuse_another_search(self) -> None:
        table = self._table
        if not len(table.queries) or self._is_test[table.queries].any():
            return
        if self._is_test[table.targets].any():
            raise InputError(f"{self.path}: the test rows are its targets; search with them as the queries")
        names = listing([table.names[name] for name in np.unique(table.queries)])
        if self._is_of_pairs:
            raise InputError(
                f"{self.path}: none of its queries is a protein of a test pair: {names}; name each protein as the "
                "columns a and b do, or without those by its row's id and _a or _b"
            )
        raise InputError(f"{self.path}: none of its queries has the id of a test row: {names}")


def _by_id(rows: Iterable[Annotated[Any]]) -> dict[str, set[Protein]]:
    """By each row's id in the run, as its table gives it, and as a bare accession. Partners go by their own ids."""
    found = defaultdict(set)
    for row in rows:
        given = without_mark(row.protein.id.removeprefix(f"{row.subtask}/"))
        named = [(row.protein, [row.protein.id, *_spellings(given)])]
        if row.members:
            named = [
                (protein, _spellings(protein.id) if protein.id else [f"{given}_{side}"])
                for protein, side in zip(row.members, "ab", strict=True)
            ]
        for protein, names in named:
            for name in names:
                found[name].add(protein)
    return found


def _spellings(name: str) -> list[str]:
    # A search program cuts an id at its first space.
    return [name, matching_key(name), name.partition(" ")[0]]


def _first_known(name: str, *known: Mapping[str, object]) -> str:
    """Return the first way to read a name that is a row's id."""
    stem = _FILE_ENDING.sub("", name)
    entry = _MODEL_AND_CHAIN.sub("", stem)
    for spelling in (name, matching_key(name), stem, entry, entry_of(entry)):
        if any(spelling in ids for ids in known):
            return spelling
    return name


def _sequences(proteins: Iterable[Protein]) -> set[str]:
    return {protein.sequence for protein in proteins}
