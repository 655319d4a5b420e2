"""The hits whose marks are carried onto a query, each with an alignment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from protassay.alignment.alphabet import Codes
from protassay.alignment.columns import align_pair, paired_positions
from protassay.alignment.index import Hits
from protassay.alignment.relation import score_with_evalue
from protassay.alignment.residues import plain_codes
from protassay.alignment.traceback import Alignment
from protassay.core.example import Protein
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.evidence.outside import OutsideMatches
from protassay.retrieval.evidence.remote import RemoteMatches

_VOTERS, _REMOTE_VOTERS = 30, 5
_MIN_EVALUE = 1e-180


class Voters(NamedTuple):
    hits: Hits
    outside: str | None = None
    """The name of the other program whose hits they are."""
    trust: float = 0


def choose_voters(evidence: Evidence, proteins: Sequence[Protein]) -> Voters:
    """Return the significant hits, or without any those of the surest other search. Bits mean the same in all."""
    if len(hits := evidence.hits):
        return Voters(hits.where(np.arange(min(len(hits), _VOTERS))))
    remote = [matches for matches in evidence.matches.values() if isinstance(matches, RemoteMatches)]
    surest = max(remote, key=lambda matches: matches.trust, default=None)
    hits = surest.hits if surest else hits
    voters = Voters(hits.where(np.arange(min(len(hits), _REMOTE_VOTERS))), trust=surest.trust if surest else 0)
    for name, matches in evidence.matches.items():
        if isinstance(matches, OutsideMatches) and (trusted := matches.trusted()).trust > voters.trust:
            voters = Voters(_aligned(evidence, trusted, proteins), name, trusted.trust)
    return voters


def outside_alignment(evidence: Evidence, matches: OutsideMatches, place: int, target: Protein) -> Alignment | None:
    """Follow a significant alignment of the two, else the ends that the program gives, else the best there is."""
    if len(own := np.flatnonzero(evidence.hits.rows == matches.rows[place])):
        return evidence.hits.alignment(own[0])
    pair = plain_codes(evidence.sequence), plain_codes(target.sequence)
    return _between(*pair, matches.spans[place].tolist()) or align_pair(*pair)


def _between(query: Codes, target: Codes, span: Sequence[int]) -> Alignment | None:
    """Return None unless the ends lie within both sequences. The score is not worked out."""
    columns, query_first, query_last, target_first, target_last = span
    if not (1 <= query_first <= query_last <= len(query) and 1 <= target_first <= target_last <= len(target)):
        return None
    sizes = query_last - query_first + 1, target_last - target_first + 1
    gap_columns = 2 * min(max(columns, *sizes), sum(sizes) - 1) - sum(sizes)
    alignment = Alignment(0, 0, gap_columns, 0, query_first - 1, query_last, target_first - 1, target_last)
    paired = paired_positions(query, target, alignment)
    identical = (paired >= 0) & (query[query_first - 1 : query_last] == target[paired])
    return alignment._replace(identical=int(identical.sum()))


def _aligned(evidence: Evidence, matches: OutsideMatches, proteins: Sequence[Protein]) -> Hits:
    places, alignments = [], []
    for place, row in enumerate(matches.rows[:_REMOTE_VOTERS].tolist()):
        if alignment := outside_alignment(evidence, matches, place, proteins[row]):
            places.append(place)
            alignments.append(alignment)
    table = np.array(alignments, np.int32).reshape(-1, len(Alignment._fields))
    length, residues = len(evidence.sequence), evidence.hits.database_residues
    table[:, 0] = score_with_evalue(np.log(matches.evalues[places].clip(_MIN_EVALUE)), length, residues)
    lengths = np.array([len(proteins[row].sequence) for row in matches.rows[places]], np.int32)
    return Hits(matches.rows[places], table, lengths, length, residues, related=False)
