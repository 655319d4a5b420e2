"""What another program's hits say of the proteins of pairs."""

from collections.abc import Set

import numpy as np

from protassay.core.example import Protein
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.evidence.outside import OutsideHits, OutsideMatches
from protassay.tasks.pair.network import Partner

# A hit with so many bits counts as half as similar as a copy.
_HALF_BITS = 200
_MIN_PROTEINS_TO_LEARN = 30


class OutsideRelatives:
    """The hits name training proteins by their numbers in the network."""

    def __init__(self, hits: OutsideHits, proteins: int, max_relatives: int) -> None:
        self.name, self._hits, self._max_relatives = hits.name, hits, max_relatives
        others = (self._found("", number, {number}).trusted() for number in range(proteins))
        self.can_be_learned = sum(bool(len(found)) for found in others) >= _MIN_PROTEINS_TO_LEARN
        """Whether the training proteins were searched too, so that their pairs show what the hits are worth."""

    def partner(self, sequence: str, own: int | None, hidden: Set[int], *, only_trusted: bool) -> Partner:
        """`own` is its number if it is a training protein, which `hidden` may hold too."""
        found = self._found(sequence, own, hidden if own is None else {own, *hidden})
        found = found.trusted() if only_trusted else found
        rows, bits = found.rows[: self._max_relatives], found.scores[: self._max_relatives]
        relatives = dict(zip(rows.tolist(), (bits / (bits + _HALF_BITS)).tolist(), strict=True))
        return Partner(None if own in hidden else own, relatives)

    def _found(self, sequence: str, own: int | None, hidden: Set[int]) -> OutsideMatches:
        [found] = self._hits.find([Evidence(Protein("", sequence), own_row=own)])
        return found.without(np.array(sorted(hidden), np.int64))


def with_further_relatives(pair: tuple[Partner, Partner], other: tuple[Partner, Partner]) -> tuple[Partner, Partner]:
    return _joined(pair[0], other[0]), _joined(pair[1], other[1])


def _joined(partner: Partner, other: Partner) -> Partner:
    """Add the relatives that only another search has found, after its own and as no closer than those."""
    relatives, limit = dict(partner.relatives), min(partner.relatives.values(), default=1)
    for protein, similarity in other.relatives.items():
        relatives.setdefault(protein, min(similarity, limit))
    return Partner(partner.own, relatives)
