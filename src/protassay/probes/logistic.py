"""Logistic regression with an L2 penalty, solved by SciPy's L-BFGS.

The objective is scikit-learn's, whose C is one over the penalty here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from protassay.alignment.alphabet import Indices
from protassay.core.progress import begin_stage
from protassay.embeddings.embedder import Vectors
from protassay.probes.problem import Fit, Problem, principal_axes

_MIN_PENALTY, _FIRST_PENALTY, _MAX_PENALTY, _STEP = 1e-3, 16.0, 1e7, 4.0
_MIN_GAIN, _LEVEL = 0.002, 0.0003
# Enough to keep the intercept of a label that no fitted row has from falling for ever.
_INTERCEPT_PENALTY = 1e-3
_MAX_ITERATIONS, _TOLERANCE = 100, 5e-4
# The loss flattens as a fit grows surer, so it bends less on the way than at the start.
_FLATTENING, _MIN_CURVATURE = 0.1, 0.1
# Beyond this, exp overflows, or gives numbers so small that processors slow down on them.
_MAX_LOGIT = 30


class _Trial(NamedTuple):
    penalty: float
    weights: Sequence[Vectors]
    """For each split."""
    held_out: Vectors
    error: float


def fit_logistic(problem: Problem, *, exclusive: bool) -> Fit:
    """With `exclusive`, each row has one label and the probabilities add up to 1. Else each label stands alone."""
    axes, advance = principal_axes(problem), begin_stage("Fitting the probe", None)

    def inputs_of(vectors: Vectors) -> Vectors:
        return np.column_stack([vectors @ axes, np.ones(len(vectors), np.float32)])

    rows, width = problem.vectors.shape
    inputs = np.concatenate(list(problem.in_blocks(lambda block: inputs_of(problem.vectors[block]), rows, width)))
    solver = _Solver(problem, inputs, exclusive)

    def attempt(penalty: float, starts: Sequence[Vectors | None]) -> _Trial:
        weights, estimates = [], [np.empty((0, len(problem.targets.groups)), np.float32)]
        for split, start in zip(problem.splits, starts, strict=True):
            weights.append(solver.solve(split.fit, penalty, start))
            estimates.append(_probabilities(inputs[split.held] @ weights[-1], exclusive))
            advance(1)
        error = sum(map(problem.targets.error, (split.held for split in problem.splits), estimates[1:]))
        return _Trial(penalty, weights, np.concatenate(estimates), error)

    # The error has one dip, so walk downhill: to weaker penalties, or else to stronger ones.
    best = attempt(_FIRST_PENALTY, [None] * len(problem.splits))
    while best.penalty > _MIN_PENALTY:
        trial = attempt(best.penalty / _STEP, best.weights)
        if trial.error >= best.error * (1 - _MIN_GAIN):
            break
        best = trial
    min_error = best.error
    while _FIRST_PENALTY <= best.penalty < _MAX_PENALTY:
        trial = attempt(best.penalty * _STEP, best.weights)
        # On level ground it walks on, so that vectors which say nothing end at the labels' frequencies.
        if trial.error >= min_error * (1 + _LEVEL):
            break
        best, min_error = trial, min(min_error, trial.error)
    final = best.weights[0] if best.weights else None
    if final is None or len(problem.splits[0].fit) < problem.training:
        final = solver.solve(np.arange(problem.training), best.penalty, final)
    return Fit(lambda vectors: _probabilities(inputs_of(vectors) @ final, exclusive), best.held_out, best.penalty)


class _Solver:
    def __init__(self, problem: Problem, inputs: Vectors, exclusive: bool) -> None:
        """The last of the `inputs` is 1, for the intercept."""
        self._problem, self._inputs, self._exclusive = problem, inputs, exclusive

    def solve(self, rows: Indices, penalty: float, start: Vectors | None) -> Vectors:
        """Return the weights: inputs by labels."""
        problem, exclusive = self._problem, self._exclusive
        inputs = self._inputs[: len(rows)] if rows[-1] == len(rows) - 1 else self._inputs[rows]
        truth, row_weights = problem.targets.values[rows], problem.targets.weights[rows]
        penalties = np.append(np.full(inputs.shape[1] - 1, penalty), _INTERCEPT_PENALTY).astype(np.float32)[:, None]
        # The true labels' part of the loss is linear in the weights, so it is summed once.
        true_sums = np.asarray(truth.multiply(row_weights[:, None]).T @ inputs).T
        origin = self._prior(true_sums[-1], float(row_weights.sum())) if start is None else start
        width = max(origin.shape)

        def curvature(block: slice) -> Vectors:
            chances = _probabilities(inputs[block] @ origin, exclusive)
            return (inputs[block] ** 2).T @ (chances * (1 - chances) * row_weights[block, None])

        # In units in which the loss bends alike along every weight, L-BFGS needs a fraction of the steps.
        bends = sum(problem.in_blocks(curvature, len(rows), width), np.zeros_like(origin))
        units = 1 / np.sqrt(_FLATTENING * bends + penalties + _MIN_CURVATURE)

        def loss_and_gradient(moves: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            weights = (origin + units * moves.reshape(origin.shape)).astype(np.float32)

            def of_block(block: slice) -> tuple[float, Vectors]:
                chances, log_sums = _normalised(inputs[block] @ weights, exclusive)
                chances *= row_weights[block, None]
                return float(log_sums @ row_weights[block]), inputs[block].T @ chances

            gradient = penalties * weights
            loss = float((weights * (gradient / 2 - true_sums)).sum(dtype=float))
            for its_loss, its_gradient in problem.in_blocks(of_block, len(rows), width):
                loss += its_loss
                gradient += its_gradient
            return loss, ((gradient - true_sums) * units).ravel().astype(float)

        options = {"maxiter": _MAX_ITERATIONS, "ftol": _TOLERANCE, "maxcor": 5}
        found = minimize(loss_and_gradient, np.zeros(origin.size), method="L-BFGS-B", jac=True, options=options)
        return np.asarray(origin + units * found.x.reshape(origin.shape), np.float32)

    def _prior(self, holders: Vectors, rows: float) -> Vectors:
        weights = np.zeros((self._inputs.shape[1], len(holders)), np.float32)
        shares = (holders + 0.1) / (rows + 0.2)
        weights[-1] = np.log(shares if self._exclusive else shares / np.maximum(1 - shares, 1e-6))
        return weights


def _probabilities(logits: Vectors, exclusive: bool) -> Vectors:
    return _normalised(logits, exclusive)[0]


def _normalised(logits: Vectors, exclusive: bool) -> tuple[Vectors, NDArray[np.float64]]:
    """Return the probabilities in place of the logits, and for each row the logarithm of what they were divided by."""
    if exclusive:
        top = logits.max(axis=1)
        logits -= top[:, None]
        odds = np.exp(np.maximum(logits, -_MAX_LOGIT, out=logits), out=logits)
        sums = odds.sum(axis=1)
        odds /= sums[:, None]
        return odds, np.log(sums, dtype=float) + top
    excess = np.maximum(logits - _MAX_LOGIT, 0).sum(axis=1) if logits.max(initial=0) > _MAX_LOGIT else 0
    odds = np.exp(np.clip(logits, -_MAX_LOGIT, _MAX_LOGIT, out=logits), out=logits)
    log_sums = np.log1p(odds).sum(axis=1).astype(float) + excess
    odds /= odds + 1
    return odds, log_sums
