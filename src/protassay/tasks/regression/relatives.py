"""Copying values from related training rows, and the consensus for proteins that are no measured scan's variants."""

from collections.abc import Callable, Container, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.alignment.index import Hits
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.outside import OutsideMatches
from protassay.tasks.regression.distances import NO_ROW, find_neighbours, pooled_with_constructs
from protassay.tasks.regression.ridge import FOLDS, Tuned, held_out_folds, tune_ridge, words

_NO_RELATIVE, _REMOTE, _CLOSE, _NEAR_COPY, _IN_A_SCAN, _OUTSIDE = range(6)
"""How close a query's relatives are. From the last on, they are the hits of each other program in turn."""
_CLOSE_IDENTITY = 0.5
# A hit counts e times less for each tenth of the best hit's score that it lacks.
_FALLOFF = 0.1
_REHEARSED = 1200
_ROWS_TO_TRUST = 10
_UNTRIED = np.array([0.5, 0])


class Found(NamedTuple):
    hits: Hits
    outside: Sequence[OutsideMatches]
    """The hits of each other program."""


Search = Callable[[Indices], Sequence[Found]]
"""From the numbers of some queries, their hits."""


class Copied(NamedTuple):
    """What each query's relatives among the training rows say."""

    rows: Indices
    """The closest, or `NO_ROW`."""
    nearest: Floats
    """The mean of those that are as close, by protassay's own search."""
    weighted: Floats
    """The mean of all, in which the closer count more."""
    fitted: Floats
    """That same mean of what a ridge makes of them."""
    closeness: Indices

    def gaps(self, ridge: Floats) -> Floats:
        """Return how far the relatives' values lie from the ridge's for each query, and from its values for them."""
        return np.column_stack([self.weighted - ridge, self.weighted - self.fitted])


class Relatives:
    """Measured proteins, in random order. Hits name them by their place in that order."""

    def __init__(
        self, sequences: Sequence[str], values: Floats, variants: Container[str], *, counts_substitutions: bool
    ) -> None:
        """Without `counts_substitutions`, only what a search shows is copied."""
        self._sequences, self._values, self._counts_substitutions = sequences, values, counts_substitutions
        self._variants = variants

    def copy(self, queries: Sequence[str], search: Search) -> Copied:
        """`search` is asked only about the queries that are not a few substitutions from a row."""
        return self._copy(queries, search, np.arange(len(self._values)), self._tuned.ridge.predict(self._words))

    def _copy(self, queries: Sequence[str], search: Search, among: Indices, fitted: Floats) -> Copied:
        values = self._values
        prior = np.full(len(queries), values[among].mean())
        found = Copied(
            np.full(len(queries), NO_ROW), prior, prior.copy(), prior.copy(), np.full(len(queries), _NO_RELATIVE)
        )
        if self._counts_substitutions:
            sequences = [self._sequences[row] for row in among]
            neighbours = find_neighbours(queries, sequences, pooled_with_constructs(sequences, values[among]))
            is_near = neighbours.rows != NO_ROW
            found.rows[is_near], found.closeness[is_near] = among[neighbours.rows[is_near]], _NEAR_COPY
            found.nearest[is_near] = found.weighted[is_near] = neighbours.means[is_near]
            found.fitted[is_near] = fitted[found.rows[is_near]]
        is_allowed, others = np.isin(np.arange(len(values)), among), np.flatnonzero(found.rows == NO_ROW)
        for place, (hits, outside) in zip(others, search(others) if len(others) else (), strict=True):
            outside = [each.without(each.rows[~is_allowed[each.rows]]).trusted() for each in outside]
            if len(hits := hits.where(np.flatnonzero(is_allowed[hits.rows]))):
                rows, bits = hits.rows, hits.bits
                found.nearest[place] = values[rows[bits >= bits[0]]].mean()
                found.closeness[place] = _CLOSE if hits.identity[0] >= _CLOSE_IDENTITY else _REMOTE
            elif any(map(len, outside)):
                surest = int(np.argmax([each.trust for each in outside]))
                rows, bits, found.closeness[place] = outside[surest].rows, outside[surest].scores, _OUTSIDE + surest
            else:
                continue
            weights = np.exp(-(1 - bits / bits[0]) / _FALLOFF)
            found.rows[place], found.weighted[place] = rows[0], np.average(values[rows], weights=weights)
            found.fitted[place] = np.average(fitted[rows], weights=weights)
        # A scan's variants stand to their wild type otherwise than a design does to its broken control.
        is_scanned = np.array([query in self._variants for query in queries])
        found.closeness[is_scanned & np.isin(found.closeness, (_CLOSE, _NEAR_COPY))] = _IN_A_SCAN
        return found

    @cached_property
    def _words(self) -> sparse.csr_array:
        return words(self._sequences)

    @cached_property
    def _tuned(self) -> Tuned:
        return tune_ridge(self._words, self._values, np.arange(len(self._values)) % FOLDS)

    def ridge(self, queries: Sequence[str]) -> Floats:
        return self._tuned.ridge.predict(words(queries))

    def consensus(self, queries: Sequence[str], copied: Copied, search_own: Search) -> Floats:
        """Go from the ridge towards the relatives, as far as helped held-out training rows with relatives as close.

        `search_own` gives the hits of training rows.
        """
        ridge = self.ridge(queries)
        if not (len(self._tuned.held_out) and (copied.rows != NO_ROW).any()):
            return ridge
        rehearsed, rows = self._rehearse(search_own), self._tuned.held_out[:_REHEARSED]
        known = self._tuned.predicted[: len(rows)]
        errors, doubt = self._values[rows] - known, _ROWS_TO_TRUST * float(self._values.var() or 1)
        predicted = ridge.copy()
        for closeness in np.setdiff1d(copied.closeness, _NO_RELATIVE).tolist():
            chosen, asked = rehearsed.closeness == closeness, copied.closeness == closeness
            gaps = rehearsed.gaps(known)[chosen]
            # With few such rows, it goes half the way.
            shares = np.linalg.solve(gaps.T @ gaps + doubt * np.eye(2), gaps.T @ errors[chosen] + doubt * _UNTRIED)
            predicted[asked] += copied.gaps(ridge)[asked] @ shares
        return predicted

    def _rehearse(self, search_own: Search) -> Copied:
        parts, room = [], _REHEARSED
        folds = held_out_folds(np.arange(len(self._values)) % FOLDS)
        for held_out, ridge in zip(folds, self._tuned.by_fold, strict=True):
            if len(rows := np.flatnonzero(held_out)[:room]):
                queries, search = [self._sequences[row] for row in rows], partial(_among, search_own, rows)
                parts.append(self._copy(queries, search, np.flatnonzero(~held_out), ridge.predict(self._words)))
                room -= len(rows)
        return Copied._make(map(np.concatenate, zip(*parts, strict=True)))


def _among(search: Search, rows: Indices, places: Indices) -> Sequence[Found]:
    return search(rows[places])
