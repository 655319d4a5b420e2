"""Giving annotations by id to the proteins that they were made for, and to no other."""

from collections import defaultdict
from collections.abc import Sequence, Set

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.progress import notices
from protassay.datasets.entries import without_mark
from protassay.formats.annotations import was_scanned
from protassay.formats.fasta import accessions, matching_key, plain_id
from protassay.formats.records import Record

Key = tuple[str, str, str]
"""A protein's id, sequence and subtask."""


class Join:
    def __init__(self, proteins: dict[Key, Record], just_read: Set[Key]) -> None:
        """`proteins` is changed in place. Those `just_read` go before any that were known with the same id."""
        self._proteins, self._just_read = proteins, just_read
        exact, respelled = defaultdict(list), defaultdict(list)
        for key in proteins:
            for name in {key[0], without_mark(key[0])}:
                exact[name].append(key)
            for name in accessions(key[0]) | accessions(without_mark(key[0])):
                respelled[name].append(key)
        # As our own GAF spells them, unless that is another protein's id.
        self._keys_of = {plain_id(name): keys for name, keys in respelled.items()} | respelled
        for name, keys in exact.items():
            # A sequence that is spelled `sp|P1|A_B` in one file and `P1` in another is one protein.
            if not just_read.isdisjoint(keys):
                own = {key[1] for key in keys}
                self._keys_of[name] = [key for key in respelled[name] if key[1] in own]

    def add(self, path: str, records: Sequence[Record]) -> set[str]:
        """Add one file's annotations. Return the ids that have no sequence."""
        strangers, other_versions, placed = set[str](), set[str](), 0
        for record in records:
            namesakes = self._keys_of.get(record.id) or self._keys_of.get(matching_key(record.id), [])
            if keys := self._meant(path, record, namesakes):
                placed += 1
            else:
                (other_versions if namesakes else strangers).add(record.id)
            for key in keys:
                self._proteins[key] = self._proteins[key].updated(record)
        if other_versions and not placed:
            raise InputError(
                f"{path}: its MD5s fit none of the sequences of {listing(sorted(other_versions), 3)}; "
                "give the proteins that were scanned"
            )
        if not placed:
            raise InputError(
                f"{path}: none of its proteins ({listing(sorted(strangers), 3)}) has a sequence; add their FASTA"
            )
        for names, cause in ((strangers, "have no sequence"), (other_versions, "have another sequence's MD5")):
            if names:
                count, shown = f"{len(names):,}", listing(sorted(names))
                notices.warning("%s: %s of its proteins %s and are left out: %s.", path, count, cause, shown)
        return strangers | other_versions

    def _meant(self, path: str, record: Record, namesakes: Sequence[Key]) -> Sequence[Key]:
        md5 = record.origin.md5
        keys = [key for key in namesakes if was_scanned(key[1], md5)] if md5 else namesakes
        if len(keys) < 2:
            return keys
        keys = [key for key in keys if key in self._just_read] or keys
        # An entry that UniProt has split in two lends its old accession to both.
        rivals = {key[1] for key in keys if record.id not in self._proteins[key].origin.former_ids}
        if len(rivals) > 1:
            raise InputError(
                f"{path}: the id {excerpt(record.id)} stands for {len(rivals)} different sequences, and nothing tells "
                "which is meant; give each protein an id of its own"
            )
        return keys
