"""Probes that give one answer for each example: its labels, or a number."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.core.background import in_background
from protassay.core.example import Question
from protassay.embeddings.embedder import Vectors
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import ratio
from protassay.probes.logistic import fit_logistic
from protassay.probes.neighbours import fit_neighbours
from protassay.probes.problem import CUT_OFFS, Fit, Problem, Split, Standardiser, Targets
from protassay.probes.ridge import fit_ridge
from protassay.probes.rows import Asked, TrainingRows, Tuning
from protassay.probes.tuning import ENOUGH_HELD
from protassay.tasks.predictor import Prediction

# A row tries each of its many GO terms, so fewer rows tell as much.
_MAX_HELD_IN_AN_ONTOLOGY = 600
_MIN_SCORE, _MAX_SCORED, _DIGITS = 0.01, 200, 4
# A reply whose scores are all 1 counts as a plain list.
_MAX_SCORE = 0.9999
_ASKED_AT_ONCE = 512


class ProteinProbe:
    """All that depends on the training rows alone, and so serves every set of vectors."""

    def __init__(self, rows: TrainingRows) -> None:
        self._rows = rows
        self._answers = _NumberAnswers(rows) if rows.part.kind == "number" else _LabelAnswers(rows)
        self.tuning = self._answers.tuning

    def predict(self, means: Vectors, asked: Sequence[Asked], *, with_neighbours: bool) -> list[list[Prediction]]:
        """Return the linear probe's predictions, and then the nearest neighbours'. `means` has a row a protein."""
        rows, answers = self._rows, self._answers
        if not len(answers.targets.groups):
            return [[""] * len(asked)] * (1 + with_neighbours)
        proteins = np.array([row.proteins for row in rows.rows])
        describe = _describer(means, proteins[: rows.training])
        vectors = describe(proteins)
        standardise = Standardiser(vectors[: rows.training])
        standardise(vectors, in_place=True)
        problem = Problem(vectors, answers.targets, rows.training, self.tuning.splits, rows.searcher.executor)

        def predict_with(learner: Callable[[Problem], Fit]) -> list[Prediction]:
            fit = learner(problem)
            reply = answers.replier(problem, fit)
            predictions: list[Prediction] = []
            for start in range(0, len(asked), _ASKED_AT_ONCE):
                batch = asked[start : start + _ASKED_AT_ONCE]
                estimates = fit.estimate(standardise(describe(np.array([each.proteins for each in batch]))))
                predictions += map(reply, (each.question for each in batch), estimates)
            return predictions

        if not with_neighbours:
            return [predict_with(answers.fit_linear)]
        # Each has long steps that keep only one core busy.
        with in_background(partial(predict_with, partial(fit_neighbours, exclusive=answers.is_exclusive))) as voted:
            return [predict_with(answers.fit_linear), voted()]


def _describer(means: Vectors, training: Indices) -> Callable[[Indices], Vectors]:
    """Return a function from examples' proteins to one vector each, which is the same in any order of the proteins."""
    if training.shape[1] == 1:
        return lambda proteins: means[proteins[:, 0]]
    scaled = Standardiser(means[np.unique(training)])(means)

    def describe(proteins: Indices) -> Vectors:
        # The sum shows what each partner is like, and the product what they have in common.
        vectors = np.empty((len(proteins), 2 * means.shape[1]), np.float32)
        for start in range(0, len(proteins), _ASKED_AT_ONCE):
            partners = scaled[proteins[start : start + _ASKED_AT_ONCE]]
            vectors[start : start + _ASKED_AT_ONCE] = np.hstack([partners.sum(axis=1), partners.prod(axis=1)])
        return vectors

    return describe


Replier = Callable[[Question, Vectors], Prediction]


class _NumberAnswers:
    is_exclusive = False

    def __init__(self, rows: TrainingRows) -> None:
        self._part = rows.part
        numbers = np.array([float(row.answer) for row in rows.rows])
        self._mean, self._spread = 0.0, 1.0
        if not rows.part.is_probability:
            self._mean, self._spread = numbers[: rows.training].mean(), numbers[: rows.training].std() or 1.0
        self.targets = Targets.of((numbers[:, None] - self._mean) / self._spread)
        self.tuning: Tuning = rows.tuning(ENOUGH_HELD)

    def fit_linear(self, problem: Problem) -> Fit:
        return fit_logistic(problem, exclusive=False) if self._part.is_probability else fit_ridge(problem)

    def replier(self, problem: Problem, fit: Fit) -> Replier:
        def reply(question: Question, estimates: Vectors) -> Prediction:
            number = float(self._mean + self._spread * float(estimates[0]))
            return self._part.number_reply(min(number, 1.0) if self._part.is_probability else number)

        return reply


class _LabelAnswers:
    def __init__(self, rows: TrainingRows) -> None:
        self._part = rows.part
        labels = rows.part.labels([row.answer for row in rows.rows])
        training = labels.matrix[: rows.training]
        is_taught = np.bincount(training.indices, minlength=len(labels.names)) > 0
        columns = np.flatnonzero(is_taught & labels.informative)
        self._names, self._columns = labels.names, columns
        weights = rows.part.label_weights()
        self._weights = np.ones(len(columns)) if weights is None else weights[columns]
        self._is_ontology = labels.graph is not None
        self.is_exclusive = not self._is_ontology and bool((np.diff(training.indptr) == 1).all())
        values = labels.matrix[:, columns].astype(np.float32)
        self.targets = Targets(values, labels.groups[columns], labels.covered, np.ones(len(rows.rows), np.float32))
        self.tuning = rows.tuning(_MAX_HELD_IN_AN_ONTOLOGY if self._is_ontology else ENOUGH_HELD, self._learnable)

    def _learnable(self, split: Split) -> Split:
        """No setting finds a label that no fitted row has, and such rows would only reward the one that says least."""
        is_taught = self.targets.values[split.fit].sum(axis=0) > 0
        held = split.held[self.targets.values[split.held] @ is_taught > 0]
        return Split(split.fit, held[:_MAX_HELD_IN_AN_ONTOLOGY] if self._is_ontology else held)

    def fit_linear(self, problem: Problem) -> Fit:
        return fit_ridge(problem) if self._is_ontology else fit_logistic(problem, exclusive=self.is_exclusive)

    def replier(self, problem: Problem, fit: Fit) -> Replier:
        cut_off = np.inf if self.is_exclusive else self._best_cut_off(problem.held, fit.held_out)

        def reply(question: Question, estimates: Vectors) -> Prediction:
            columns = np.arange(len(estimates)) if self.is_exclusive else _likely(estimates)
            columns = columns[np.argsort(-estimates[columns], kind="stable")]
            scores = estimates[columns].astype(float)
            chosen = max(int((scores >= cut_off).sum()), 1)
            scores = scores if self.is_exclusive else scores.clip(0, _MAX_SCORE).round(_DIGITS)
            return self._part.numbered_reply(question, self._names, ScoredTerms(self._columns[columns], scores), chosen)

        return reply

    def _best_cut_off(self, held: Indices, held_out: Vectors) -> float:
        """Return the least score to name, for the best mean F1. The likeliest label is always named."""
        totals = np.zeros(len(CUT_OFFS))
        for row, estimates in zip(held.tolist(), held_out, strict=True):
            columns = _likely(estimates)
            true = self.targets.values.indices[self.targets.values.indptr[row] : self.targets.values.indptr[row + 1]]
            counted = self._weights[columns] * self.targets.known[row, self.targets.groups[columns]]
            is_named = estimates[columns] >= np.minimum(CUT_OFFS, estimates.max())[:, None]
            right = is_named @ (counted * np.isin(columns, true))
            totals += ratio(2 * right, is_named @ counted + self._weights[true].sum())
        return float(CUT_OFFS[totals.round(9).argmax()])


def _likely(estimates: Vectors) -> Indices:
    columns = np.flatnonzero(estimates >= _MIN_SCORE)
    if len(columns) > _MAX_SCORED:
        columns = columns[estimates[columns] >= np.partition(estimates[columns], -_MAX_SCORED)[-_MAX_SCORED]]
        return np.sort(columns[np.argsort(-estimates[columns], kind="stable")[:_MAX_SCORED]])
    return columns if len(columns) else np.array([estimates.argmax()])
