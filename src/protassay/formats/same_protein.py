"""When two rows are records of one protein, so that one gives the other's answer away."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from protassay.core.example import Annotated
from protassay.formats.fasta import matching_key

_SHARED_RESIDUES = 12
_MIN_VARIANTS = 10
_UNIPROT = r"[opq]\d[a-z\d]{3}\d|[a-nr-z]\d(?:[a-z][a-z\d]{2}\d){1,2}"
_REFSEQ_GENBANK_OR_ENSEMBL = r"[anwxy]p_\d{6,9}|[a-z]{3}\d{5}(?:\d\d)?(?=\.\d+$)|ens[a-z]{0,4}p\d{11}"
_ACCESSION = re.compile(
    rf"(?:uniref\d+_|af-|afdb:af-)?({_UNIPROT}|{_REFSEQ_GENBANK_OR_ENSEMBL})(?:[-.]\d+|-f\d+|-model_v\d+|-pro_\d+|/\d+-\d+)*"
)
_AFTER_A_GI_NUMBER = re.compile(r"^gi\|\d+\|(?=.)|^lcl\|", re.IGNORECASE)
_VERSION_OR_ISOFORM = re.compile(r"(.*[a-z].*)[-.]\d{1,3}")


def _key(name: str) -> str:
    """Return an id in one spelling. Only a public accession surely ends in a version or an isoform.

    >>> [_key(name) for name in ("sp|P12345-2|AATM_RABIT", "NP_000508.1", "g1.2", "Prot-2#7f03aa")]
    ['p12345', 'np_000508', 'g1.2', 'prot-2']
    """
    # What follows # only tells apart the rows that have one id.
    key = matching_key(_AFTER_A_GI_NUMBER.sub("", name.partition("#")[0] or name)).casefold()
    return accession[1] if (accession := _ACCESSION.fullmatch(key)) else key


def _shorter_names(name: str, key: str) -> Iterator[str]:
    """Yield what else a table may call it: `g1` for `g1.2`, which is still not `g1.1`, and UniProt's entry name."""
    while stem := _VERSION_OR_ISOFORM.fullmatch(key):
        yield (key := stem[1])
    if name.count("|") == 2 and (entry_name := name.rpartition("|")[2].partition("#")[0]):
        yield entry_name.casefold()


class ProteinRecords:
    """Rows in which to find a protein's own: its id in any usual spelling, on a version or a part of its sequence.

    An id alone proves nothing, since two tables may both number their rows.
    """

    def __init__(self, rows: Sequence[Annotated[Any]]) -> None:
        self._rows = rows

    def of(self, name: str, sequence: str) -> list[int]:
        """Return the places of the rows that are this protein by its id. That may begin with a subtask and a slash."""
        by_key, by_shorter_name = self._index
        found: set[int] = set()
        parts = name.split("/")
        for spelling in filter(None, ("/".join(parts[start:]) for start in range(len(parts)))):
            key = _key(spelling)
            found.update(by_shorter_name.get(key, ()))
            for each in (key, *_shorter_names(spelling, key)):
                found.update(by_key.get(each, ()))
        return sorted(row for row in found if _overlap(sequence, self._rows[row].protein.sequence))

    @cached_property
    def _index(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        by_key, by_shorter_name = defaultdict(list), defaultdict(list)
        names = [row.protein.id.removeprefix(f"{row.subtask}/") for row in self._rows]
        for place, name in enumerate(names):
            by_key[_key(name)].append(place)
        for key, places in list(by_key.items()):
            if len(places) >= _MIN_VARIANTS and _are_variants(self._rows[at].protein.sequence for at in places):
                del by_key[key]
                continue
            for place in places:
                for shorter in _shorter_names(names[place], key):
                    by_shorter_name[shorter].append(place)
        return by_key, by_shorter_name


def _are_variants(sequences: Iterable[str]) -> bool:
    """A mutational scan may give every row its protein's id, and each row has an answer of its own."""
    return max(Counter(map(len, set(sequences))).values()) >= _MIN_VARIANTS


def _overlap(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    starts = range(max(len(shorter) - _SHARED_RESIDUES, 0) + 1)
    return any(shorter[start : start + _SHARED_RESIDUES] in longer for start in starts)
