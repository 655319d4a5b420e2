"""The CAFA evaluator's table: every measure at every threshold, for one namespace."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from protassay.metrics.metric import Floats, harmonic_mean, ratio
from protassay.metrics.propagation import OntologyGraph, TermLevels
from protassay.metrics.thresholds import Batch, Confusion, batches, confusions


@dataclass(frozen=True)
class CafaSettings:
    taus: Floats
    weightings: Mapping[str, Floats]
    """Each term's weight, by the suffix of the columns that use it."""
    norm: str
    prop: str
    """max, fill-stop or fill-through."""
    is_partial: bool = False
    """With known terms or terms of interest. Then a protein is a target only if some of its truth weighs anything."""


def cafa_table(
    graph: OntologyGraph,
    truth: TermLevels,
    predicted: TermLevels,
    known: TermLevels,
    settings: CafaSettings,
    executor: Executor,
) -> dict[str, Floats]:
    """Return the columns for the thresholds that leave some prediction, or else for the lowest one.

    All three are sorted by protein, and every protein from 0 up has truth.
    """
    targets, width = int(truth.proteins[-1]) + 1, len(settings.taus)

    def summed(batch: Batch) -> list[dict[str, Floats]]:
        compared = confusions(graph, batch, width, list(settings.weightings.values()), prop=settings.prop)
        return [_sums(each, is_partial=settings.is_partial) for each in compared]

    parts = list(executor.map(summed, batches(truth, predicted, known, targets, width)))
    covered = np.count_nonzero(sum(part[0]["n"] for part in parts))
    # Dividing by no predicted targets would give a perfect S to a method that said nothing.
    norm = settings.norm if covered else "gt"
    table = {"tau": settings.taus}
    for position, suffix in enumerate(settings.weightings):
        sums = {name: np.sum([part[position][name] for part in parts], axis=0) for name in parts[0][position]}
        table |= {name + suffix: column for name, column in _measures(sums, norm).items()}
    return {name: column[: max(covered, 1)] for name, column in table.items()}


def _sums(confusion: Confusion, *, is_partial: bool) -> dict[str, Floats]:
    if not is_partial:
        sums = {name: counts.sum(axis=0) for name, counts in confusion.counts().items()}
        return sums | {"targets": np.array([len(confusion.truth)], float)}
    # As in CAFA's evaluator, a protein whose truth is all known is no target, but its wrong terms still count.
    counted = confusion.with_known[:, 0] > 0
    sums = {name: counts[counted].sum(axis=0) for name, counts in confusion.counts().items()}
    return sums | {"targets": (confusion.truth > 0).sum(axis=0, dtype=float)}


def _measures(sums: Mapping[str, Floats], norm: str) -> dict[str, Floats]:
    predicted, targets = sums["n"], sums["targets"]
    tp, fp, fn, rc = (ratio(sums[name], predicted if norm == "pred" else targets) for name in ("tp", "fp", "fn", "rc"))
    pr = ratio(sums["pr"], targets if norm == "gt" else predicted)
    pr_micro, rc_micro = ratio(tp, tp + fp), ratio(tp, tp + fn)
    return {
        "n": predicted,
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "pr": pr,
        "rc": rc,
        "cov": ratio(predicted, targets),
        "mi": fp,
        "ru": fn,
        "f": harmonic_mean(pr, rc),
        "s": np.hypot(fn, fp),
        "pr_micro": pr_micro,
        "rc_micro": rc_micro,
        "f_micro": harmonic_mean(pr_micro, rc_micro),
    }
