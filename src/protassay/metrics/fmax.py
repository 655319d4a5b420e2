"""CAFA's Fmax, weighted Fmax and Smin for a run's examples."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from protassay.core.ontology import ASPECTS
from protassay.metrics.metric import Floats, Metric, Totals, as_list, harmonic_mean, ratio
from protassay.metrics.propagation import Integers, OntologyGraph, TermLevels
from protassay.metrics.thresholds import batches, confusions, levels, thresholds

MIN_SCORE = 0.01
_TAUS = thresholds(MIN_SCORE)
# Naming every term of the ontology comes to about 40,000 bits.
_SMIN_BOUNDS = (0, 100_000)
_EXAMPLES_AT_ONCE = 1000
_MAX_CELLS_IN_DOUBLE_PRECISION = 800_000
_KEPT_COUNTS = {"": ("n", "pr", "rc"), "weighted_": ("n", "pr", "rc", "fp", "fn")}


class ScoredTerms(NamedTuple):
    terms: Integers
    """By number in the ontology."""
    scores: Floats

    @classmethod
    def certain(cls, terms: Sequence[int]) -> "ScoredTerms":
        return cls(np.array(terms, np.int64), np.ones(len(terms)))


def curve_columns(
    graph: OntologyGraph,
    weights: Floats,
    aspects: dict[str, int],
    truths: Sequence[ScoredTerms],
    predictions: Sequence[ScoredTerms],
    *,
    roots: bool = False,
    known: Sequence[ScoredTerms] = (),
) -> dict[str, Floats]:
    """Return each example's counts at every threshold that matters, for each aspect and its namespace."""
    blocks = [slice(start, start + _EXAMPLES_AT_ONCE) for start in range(0, len(truths), _EXAMPLES_AT_ONCE)]
    # Thresholds between two scores that occur all give the same counts, and a plain list of ids needs only one.
    distinct = np.unique(np.concatenate([np.unique(_annotations(predictions[block]).levels) for block in blocks]))
    counted = graph.has_parent | roots
    width, weightings = max(len(distinct), 1), [counted.astype(float), counted * weights]
    columns = _empty_columns(aspects, len(truths), width)
    for block in blocks:
        size, truth, predicted = len(truths[block]), _annotations(truths[block]), _annotations(predictions[block])
        predicted = predicted._replace(levels=np.searchsorted(distinct, predicted.levels) + 1)
        left_out = _annotations(known[block] or [ScoredTerms.certain([])])
        for aspect, namespace in aspects.items():
            true_here = truth.where(graph.namespaces[truth.terms] == namespace)
            has_truth = np.isin(np.arange(size), true_here.proteins)
            here = predicted.where((graph.namespaces[predicted.terms] == namespace) & has_truth[predicted.proteins])
            known_here = left_out.where(graph.namespaces[left_out.terms] == namespace)
            columns[f"{aspect}_targets"][block, 0], start = has_truth, block.start
            for batch in batches(true_here, here, known_here, size, width):
                by_weighting = confusions(graph, batch, width, weightings)
                for (prefix, names), confusion in zip(_KEPT_COUNTS.items(), by_weighting, strict=True):
                    counts = confusion.counts()
                    for name in names:
                        columns[f"{aspect}_{prefix}{name}"][start : start + batch.size] = counts[name]
                start += batch.size
    return columns


def _empty_columns(aspects: Iterable[str], examples: int, width: int) -> dict[str, Floats]:
    """These tables are most of a run's memory. In large ones, seven digits are far more than any interval needs."""
    precision = np.float32 if examples * width > _MAX_CELLS_IN_DOUBLE_PRECISION else np.float64
    columns: dict[str, Any] = {}
    for aspect in aspects:
        columns[f"{aspect}_targets"] = np.empty((examples, 1))
        for prefix, names in _KEPT_COUNTS.items():
            for name in names:
                # `n` is 0 or 1.
                columns[f"{aspect}_{prefix}{name}"] = np.empty((examples, width), np.int8 if name == "n" else precision)
    return columns


def _annotations(proteins: Sequence[ScoredTerms]) -> TermLevels:
    terms, scores = (np.concatenate(column) for column in zip(*proteins, strict=True))
    owners = np.repeat(np.arange(len(proteins)), [len(protein.terms) for protein in proteins])
    annotations = TermLevels(owners, terms.astype(np.int64), levels(scores, _TAUS))
    return annotations.where(annotations.levels > 0)


def _f1_curve(weighting: str, aspect: str, totals: Totals) -> Floats:
    predicted, precision, recall = (totals[f"{aspect}_{weighting}{name}"] for name in ("n", "pr", "rc"))
    return harmonic_mean(ratio(precision, predicted), ratio(recall, totals[f"{aspect}_targets"]))


def _fmax(weighting: str, aspect: str, totals: Totals) -> Floats:
    return np.asarray(_f1_curve(weighting, aspect, totals).max(axis=1))


def f1_at_fmax(columns: Mapping[str, Floats]) -> Floats | None:
    """Return each example's F1 at the thresholds that give the result its Fmax, as a mean over the example's aspects.

    None for counts that have no thresholds.
    """
    if not (aspects := [aspect for aspect in ASPECTS if f"{aspect}_targets" in columns]):
        return None
    whole, each_f1 = Totals.whole(columns), []
    for aspect in aspects:
        best = _f1_curve("", aspect, whole).argmax()
        each_f1.append(harmonic_mean(columns[f"{aspect}_pr"][:, best], columns[f"{aspect}_rc"][:, best]))
    return ratio(np.sum(each_f1, axis=0, dtype=float), sum(columns[f"{aspect}_targets"][:, 0] for aspect in aspects))


def _smin(aspect: str, totals: Totals) -> Floats:
    curve = ratio(
        np.hypot(totals[f"{aspect}_weighted_fp"], totals[f"{aspect}_weighted_fn"]), totals[f"{aspect}_targets"]
    )
    # CAFA looks only at thresholds that leave some prediction; with none, all the truth is missed.
    counted = totals[f"{aspect}_n"] > 0
    counted[:, 0] = True
    return np.asarray(curve.min(axis=1, where=counted, initial=np.inf))


def _where_asked(compute: Callable[[str, Totals], Floats], aspect: str, totals: Totals) -> Floats:
    if f"{aspect}_targets" not in totals:
        return np.full(len(totals["examples"]), np.nan)
    return np.where(totals[f"{aspect}_targets"][:, 0] > 0, compute(aspect, totals), np.nan)


def _mean(parts: Sequence[Callable[[Totals], Floats]], totals: Totals) -> Floats:
    values = np.array([part(totals) for part in parts]).reshape(len(parts), len(totals["examples"]))
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def _precision_by_recall(totals: Totals) -> dict[str, tuple[Floats, Floats]]:
    curves = {}
    for aspect, title in ASPECTS.items():
        if f"{aspect}_targets" in totals and (targets := totals[f"{aspect}_targets"][0, 0]):
            predicted, precision, recall = (totals[f"{aspect}_{name}"][0] for name in ("n", "pr", "rc"))
            curves[title] = recall[predicted > 0] / targets, ratio(precision, predicted)[predicted > 0]
    return curves


def _family(name: str, compute: Callable[[str, Totals], Floats], meaning: str, **traits: Any) -> list[Metric]:
    """Return a metric as the mean over the aspects that have truth, then for each aspect."""
    traits |= {"per_example": False, "by_threshold": [f"{aspect}_n" for aspect in ASPECTS]}
    parts = [
        Metric(f"{name}_{aspect}", partial(_where_asked, compute, aspect), meaning=f"{name} in {title}.", **traits)
        for aspect, title in ASPECTS.items()
    ]
    mean = partial(_mean, [part.compute for part in parts])
    return [Metric(name, mean, meaning=f"{meaning}, averaged over the aspects.", **traits), *parts]


CAFA_METRICS = (
    *_family(
        "fmax",
        partial(_fmax, ""),
        "CAFA's F1 of terms and their ancestors, at the score threshold that suits the result best",
        curve=_precision_by_recall,
    ),
    *_family("weighted_fmax", partial(_fmax, "weighted_"), "Fmax in which rare terms weigh more"),
    *_family(
        "smin",
        _smin,
        "The bits of information in false and missed terms, at best",
        lower_is_better=True,
        bounds=_SMIN_BOUNDS,
    ),
)
LIST_FMAX = Metric(
    "list_fmax",
    lambda totals: CAFA_METRICS[0].compute(as_list(totals)),
    per_example=False,
    meaning="Fmax with every listed term given one score, which treats lists and scored results alike.",
)
