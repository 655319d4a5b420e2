"""CAFA's Fmax, weighted Fmax and Smin for a run's examples."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from protassay.metrics.metric import Floats, Metric, Totals, as_list, harmonic_mean, ratio
from protassay.metrics.propagation import Annotations, Graph, Integers
from protassay.metrics.thresholds import batches, confusions, levels, thresholds

LEAST_SCORE = 0.01
_TAUS = thresholds(LEAST_SCORE)
_KEPT_COUNTS = {"": ("n", "pr", "rc"), "weighted_": ("n", "pr", "rc", "fp", "fn")}


class ScoredTerms(NamedTuple):
    terms: Integers
    """By number in the ontology."""
    scores: Floats

    @classmethod
    def certain(cls, terms: Sequence[int]) -> "ScoredTerms":
        return cls(np.array(terms, np.int64), np.ones(len(terms)))

    def as_reply(self, ids: Sequence[str]) -> str:
        """Write each score as the highest threshold that it reaches, so that the text is graded the same."""
        reached = zip(self.terms.tolist(), (levels(self.scores, _TAUS) + (self.scores >= 1)).tolist(), strict=True)
        return "\n".join(f"{ids[term]} {level * LEAST_SCORE:.2f}" for term, level in reached if level)


def curve_columns(
    graph: Graph,
    weights: Floats,
    aspects: dict[str, int],
    truths: Sequence[ScoredTerms],
    predictions: Sequence[ScoredTerms],
    *,
    roots: bool = False,
) -> dict[str, Floats]:
    """Return each example's counts at every threshold that matters, for each aspect and its namespace."""
    truth, predicted = _annotations(truths), _annotations(predictions)
    # Thresholds between two scores that occur all give the same counts, and a plain list of ids needs only one.
    distinct = np.unique(predicted.levels)
    predicted = predicted._replace(levels=np.searchsorted(distinct, predicted.levels) + 1)
    counted = graph.has_parent | roots
    width, weightings = max(len(distinct), 1), [counted.astype(float), counted * weights]
    columns = {}
    for aspect, namespace in aspects.items():
        true_here = truth.where(graph.namespaces[truth.terms] == namespace)
        has_truth = np.isin(np.arange(len(truths)), true_here.proteins)
        here = predicted.where((graph.namespaces[predicted.terms] == namespace) & has_truth[predicted.proteins])
        parts = [confusions(graph, batch, width, weightings) for batch in batches(true_here, here, len(truths), width)]
        columns[f"{aspect}_targets"] = has_truth[:, None].astype(float)
        for (prefix, names), weighted in zip(_KEPT_COUNTS.items(), zip(*parts, strict=True), strict=True):
            counts = [part.counts() for part in weighted]
            columns |= {f"{aspect}_{prefix}{name}": np.concatenate([part[name] for part in counts]) for name in names}
    return columns


def _annotations(proteins: Sequence[ScoredTerms]) -> Annotations:
    terms, scores = (np.concatenate(column) for column in zip(*proteins, strict=True))
    owners = np.repeat(np.arange(len(proteins)), [len(protein.terms) for protein in proteins])
    annotations = Annotations(owners, terms, levels(scores, _TAUS))
    return annotations.where(annotations.levels > 0)


def cafa_metrics(aspects: Sequence[str], settings: str, accretion: str) -> list[Metric]:
    """Return each metric as a mean over the aspects that have truth, then for each aspect."""
    families: dict[str, tuple[Callable[[str, Totals], Floats], str]] = {
        "fmax": (partial(_fmax, ""), settings),
        "weighted_fmax": (partial(_fmax, "weighted_"), f"{settings}|ia:{accretion}"),
        "smin": (_smin, f"{settings}|ia:{accretion}"),
    }
    metrics = []
    for family, (compute, signed) in families.items():
        parts = {f"{family}_{aspect}": partial(_where_asked, compute, aspect) for aspect in aspects}
        for name, function in {family: partial(_mean, list(parts.values())), **parts}.items():
            metrics.append(
                Metric(name, signed, function, per_example=False, lower_is_better=family == "smin", reads_scores=True)
            )
    return metrics


def list_fmax(aspects: Sequence[str], settings: str) -> Metric:
    """Return Fmax with every listed term given one score, which treats lists and scored results alike."""
    fmax = cafa_metrics(aspects, "", "")[0].compute
    return Metric("list_fmax", settings, lambda totals: fmax(as_list(totals)), per_example=False)


def _fmax(weighting: str, aspect: str, totals: Totals) -> Floats:
    predicted, precision, recall = (totals[f"{aspect}_{weighting}{name}"] for name in ("n", "pr", "rc"))
    curve = harmonic_mean(ratio(precision, predicted), ratio(recall, totals[f"{aspect}_targets"]))
    return np.asarray(curve.max(axis=1))


def _smin(aspect: str, totals: Totals) -> Floats:
    curve = ratio(
        np.hypot(totals[f"{aspect}_weighted_fp"], totals[f"{aspect}_weighted_fn"]), totals[f"{aspect}_targets"]
    )
    # CAFA looks only at thresholds that leave some prediction; with none, all the truth is missed.
    counted = totals[f"{aspect}_n"] > 0
    counted[:, 0] = True
    return np.asarray(curve.min(axis=1, where=counted, initial=np.inf))


def _where_asked(compute: Callable[[str, Totals], Floats], aspect: str, totals: Totals) -> Floats:
    return np.where(totals[f"{aspect}_targets"][:, 0] > 0, compute(aspect, totals), np.nan)


def _mean(parts: Sequence[Callable[[Totals], Floats]], totals: Totals) -> Floats:
    values = np.array([part(totals) for part in parts]).reshape(len(parts), len(totals["examples"]))
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))
