"""Baselines for residues."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.alignment.columns import align_pair
from protassay.alignment.residues import plain_codes
from protassay.alignment.traceback import Alignment
from protassay.core.example import Annotated, Question
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.evidence.kind import AlignedMatches, Evidence, Matches
from protassay.retrieval.evidence.outside import OutsideMatches
from protassay.retrieval.labels import Labels, flat_labels
from protassay.tasks.baselines import Baselines
from protassay.tasks.predictor import ListedScores
from protassay.tasks.residue.cells import Marked
from protassay.tasks.residue.intervals import NONE, likely, runs, written
from protassay.tasks.residue.transfer import ResidueRanker, carry
from protassay.tasks.residue.voters import outside_alignment

_PARTS = 20
_LENGTHS = (100, 200, 400, 800)
# A length that few proteins have leans on the others, as if by so many residues.
_BORROWED = 200
_DIGITS = 2


class ResidueBaselines(Baselines):
    fits_a_ranker = False

    @cached_property
    def labels(self) -> Labels:
        """For RAPM's confidence marks, which cannot be calibrated on positions."""
        return flat_labels([[row.answer.entry] if row.answer.entry else [] for row in self.rows])

    def prior(self, question: Question) -> ListedScores:
        """Score each twentieth of the sequence by how often it is marked in training proteins of about its length."""
        shares, cut_off = self._by_part
        return _listed(shares[_size_class(length := len(question.sequence)), _parts(length)], cut_off)

    def nearest_among(self, question: Question, evidence: Evidence, matches: Matches) -> str:
        """Without a match, nothing is marked: the prior's long intervals would bury the right ones."""
        if not len(matches):
            return NONE
        if isinstance(matches, AlignedMatches):
            return self._carried(evidence, int(matches.rows[0]), matches.hits.alignment(0))
        if isinstance(matches, OutsideMatches):
            alignment = outside_alignment(evidence, matches, 0, self.rows[matches.rows[0]].protein)
            return self._carried(evidence, int(matches.rows[0]), alignment) if alignment else NONE
        return self._transferred(int(matches.rows[0]), evidence)

    def consensuses(self, questions: Sequence[Question], found: Sequence[Evidence]) -> Iterator[ListedScores]:
        for scores in self._ranker.predict(found):
            yield _listed(scores.round(_DIGITS), self._ranker.cut_off)

    def annotation(self, answer: Marked) -> str:
        return answer.text

    def retrieved(self, row: int, evidence: Evidence) -> str:
        """A hit's own positions would mislead."""
        return f"its marked residues align with these of this protein: {self._transferred(row, evidence)}"

    def solved(self, row: Annotated[Marked], like: Question) -> tuple[Question, str]:
        return Question(row.protein.sequence, like.fields), f"[ANSWER]{written(row.answer.intervals)}[/ANSWER]"

    def _transferred(self, row: int, evidence: Evidence) -> str:
        if len(places := np.flatnonzero(evidence.hits.rows == row)):
            return self._carried(evidence, row, evidence.hits.alignment(places[0]))
        alignment = align_pair(plain_codes(evidence.sequence), plain_codes(self.rows[row].protein.sequence))
        return self._carried(evidence, row, alignment) if alignment else NONE

    def _carried(self, evidence: Evidence, row: int, alignment: Alignment) -> str:
        carried = carry(plain_codes(evidence.sequence), self.rows[row], alignment)
        return written(runs((carried.marked * carried.aligned).tolist()))

    @cached_property
    def _ranker(self) -> ResidueRanker:
        return ResidueRanker(self.reference)

    @cached_property
    def _by_part(self) -> tuple[Floats, float]:
        """Return the share of marked residues by length and part, and the least share to name for the best F1."""
        true, residues = np.zeros((2, len(_LENGTHS) + 1, _PARTS))
        for row in self.rows:
            size, parts = _size_class(row.answer.length), _parts(row.answer.length)
            true[size] += np.bincount(parts, row.answer.flags, _PARTS)
            residues[size] += np.bincount(parts, row.answer.known, _PARTS)
        at_any_length = ratio(true.sum(axis=0), residues.sum(axis=0))
        shares = ((true + _BORROWED * at_any_length) / (residues + _BORROWED)).round(2 * _DIGITS)
        named = shares.ravel() >= shares.reshape(-1, 1)
        f1 = ratio(named @ true.ravel(), named @ residues.ravel() + true.sum())
        return shares, float(shares.ravel()[f1.argmax()])


def _size_class(length: int) -> int:
    return bisect_right(_LENGTHS, length)


def _parts(length: int) -> Indices:
    return np.arange(length) * _PARTS // length


def _listed(scores: Floats, cut_off: float) -> ListedScores:
    intervals = runs(scores.tolist())
    return ListedScores(((each.name, each.score) for each in intervals), written(likely(intervals, cut_off)))
