"""Probes that score each residue. They are fitted on a sample of the residues, and the others are never held."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.embeddings.embedder import Vectors
from protassay.metrics.metric import ratio
from protassay.probes.logistic import fit_logistic
from protassay.probes.neighbours import fit_neighbours
from protassay.probes.problem import CUT_OFFS, Fit, Problem, Split, Standardiser, Targets
from protassay.probes.rows import Asked, TrainingRows
from protassay.tasks.predictor import Prediction

ResidueVectors = Callable[[Iterable[int]], Iterator[tuple[int, Vectors]]]
"""Yields these proteins' numbers, in any order, each with a vector for each residue."""

_MAX_FITTED, _MAX_COMPARED, _MAX_HELD = 60_000, 12_000, 10_000
_ENOUGH_HELD = 100
_DIGITS = 3


class ResidueProbe:
    """All that depends on the training rows alone, and so serves every set of vectors."""

    def __init__(self, rows: TrainingRows) -> None:
        self._rows, self.tuning = rows, rows.tuning(_ENOUGH_HELD)
        samples = [self._sample(range(rows.training), _MAX_FITTED)]
        self._training = len(samples[0][0])
        if rows.training < len(rows.rows):
            samples.append(self._sample(range(rows.training, len(rows.rows)), _MAX_HELD))
        self._owners, self._positions, self._marks, self._weights = map(np.concatenate, zip(*samples, strict=True))

    def _sample(self, rows: range, most: int) -> tuple[Indices, Indices, Indices, Vectors]:
        """Return residues in a random order: each one's row, position, mark, and how many it stands for.

        Up to half are marked ones, since a plain sample would hold next to no active sites.
        """
        flags = [np.array(self._rows.part.residue_flags(self._rows.rows[row].answer), bool) for row in rows]
        marked, known = np.concatenate(flags, axis=1)
        random = np.random.RandomState(self._rows.seed % 2**32)
        rarer, commoner = sorted((np.flatnonzero(marked & known), np.flatnonzero(~marked & known)), key=len)
        drawn, weights = [], []
        for residues, share in ((rarer, most // 2), (commoner, most - min(len(rarer), most // 2))):
            drawn.append(random.permutation(residues)[:share])
            weights.append(np.full(len(drawn[-1]), len(residues) / max(len(drawn[-1]), 1), np.float32))
        order = random.permutation(sum(map(len, drawn)))
        residues, starts = np.concatenate(drawn)[order], np.cumsum([0, *(each.shape[1] for each in flags)])
        owners = np.searchsorted(starts, residues, "right") - 1
        return owners + rows.start, residues - starts[owners], marked[residues], np.concatenate(weights)[order]

    def predict(self, read: ResidueVectors, asked: Sequence[Asked], *, with_neighbours: bool) -> list[list[Prediction]]:
        """Return the linear probe's predictions, and then the nearest neighbours'."""
        predicted: list[list[Prediction]] = [[""] * len(asked) for _ in range(1 + with_neighbours)]
        if not self._training:
            return predicted
        vectors = self._sampled_vectors(read)
        standardise = Standardiser(vectors[: self._training])
        standardise(vectors, in_place=True)
        problems = [self._problem(vectors, self._training)]
        fits = [fit_logistic(problems[0], exclusive=False)]
        if with_neighbours:
            problems.append(self._problem(vectors, min(self._training, _MAX_COMPARED)))
            fits.append(fit_neighbours(problems[1], exclusive=False))
        cut_offs = list(map(_best_cut_off, problems, fits))
        places = _places(each.proteins[0] for each in asked)
        for protein, residues in read(places):
            scaled = standardise(residues)
            for predictions, fit, cut_off in zip(predicted, fits, cut_offs, strict=True):
                scores = fit.estimate(scaled)[:, 0].astype(float).round(_DIGITS).tolist()
                for place in places[protein]:
                    predictions[place] = self._rows.part.residue_reply(scores, cut_off)
        return predicted

    def _sampled_vectors(self, read: ResidueVectors) -> Vectors:
        places = _places(self._rows.rows[owner].proteins[0] for owner in self._owners.tolist())
        found = read(places)
        first = next(found)
        vectors = np.empty((len(self._owners), first[1].shape[1]), np.float32)
        for protein, residues in chain([first], found):
            vectors[places[protein]] = residues[self._positions[places[protein]]]
        return vectors

    def _problem(self, vectors: Vectors, training: int) -> Problem:
        """Of the first so many training residues, and the validation residues."""
        kept = np.r_[:training, self._training : len(vectors)]
        owners, splits = self._owners[kept], []
        for split in self.tuning.splits:
            fit, held = (np.flatnonzero(np.isin(owners, rows)) for rows in split)
            if len(fit) and len(held):
                splits.append(Split(fit, held[:_MAX_HELD]))
        targets = Targets.of(self._marks[kept, None].astype(float), self._weights[kept])
        problem = Problem(vectors, targets, training, splits, self._rows.searcher.executor)
        return problem if len(kept) == len(vectors) else replace(problem, vectors=vectors[kept])


def _places(proteins: Iterable[int]) -> dict[int, list[int]]:
    places: dict[int, list[int]] = {}
    for place, protein in enumerate(proteins):
        places.setdefault(protein, []).append(place)
    return places


def _best_cut_off(problem: Problem, fit: Fit) -> float:
    """Return the least score to name, for the best F1 over the held residues."""
    weights = problem.targets.weights[problem.held]
    true = problem.targets.values[problem.held].toarray()[:, 0] * weights
    is_named = fit.held_out[:, 0] >= CUT_OFFS[:, None]
    return float(CUT_OFFS[ratio(2 * (is_named @ true), is_named @ weights + true.sum()).round(6).argmax()])
