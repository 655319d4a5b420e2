"""The consensus, and what it stores and is tuned for."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from protassay.core.background import in_background
from protassay.core.errors import ProtassayError
from protassay.core.progress import begin_stage
from protassay.formats.cache import cached
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import Floats, ratio
from protassay.retrieval.evidence.embedding import EMBEDDING
from protassay.retrieval.evidence.kind import SEQUENCE, Evidence, EvidenceKind
from protassay.retrieval.features import FEATURES_VERSION, Candidates, candidates
from protassay.retrieval.labels import Labels, closed_and_ranked
from protassay.retrieval.probe import Probe
from protassay.retrieval.reference import ReferenceSet

_SAMPLE_SHARE, _MIN_SAMPLE, _MAX_SAMPLE = 0.25, 1000, 4000
_MIN_WITH_HITS, _MIN_UNCONSTRAINED = 50, 10_000
_MIN_NEARLY_SURE = 30
# Weaker matches would only add noise to what the trees say.
_MIN_TRUST_BESIDE_TREES = 0.5
_QUERIES_AT_ONCE = 250
_TREES = 100
_ROWS_FOR_EACH_THINNING, _MAX_THINNING = 400_000, 4
BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.15,
    "num_leaves": 15,
    "max_bin": 63,
    "lambda_l2": 10,
    "max_delta_step": 4,
    "monotone_constraints_method": "intermediate",
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}
_CUT_OFFS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.8)


class Ranker(BaseModel, frozen=True):
    features: int = FEATURES_VERSION
    trees: str | None = None
    """A LightGBM model as text. None where the reference is too small to fit one: scores are then rough."""
    cut_off: float = _CUT_OFFS[0]
    unlearned: tuple[str, ...] = ()
    """The kinds of evidence that too few training rows had."""


class Objective(NamedTuple):
    """What the labels that a query is answered with are judged by."""

    digest: str
    """Of all that it depends on, beside the reference's proteins and labels."""
    score: Callable[[int, Evidence, list[int]], float]
    """For a row of the reference, from what it finds as a new protein and the labels that are chosen for it."""
    weights: Floats | None = None
    """Of each label, if they do not count alike."""


class Consensus:
    """A classifier that gives each label a probability, from all the evidence about a query.

    It is a set of boosted trees over the features of `features.py`. It learns from the reference set alone: a sample
    of the rows is searched against the others, as if each were new.
    """

    def __init__(
        self,
        reference: ReferenceSet,
        labels: Labels,
        *,
        kinds: Sequence[EvidenceKind] | None = None,
        stored: Ranker | None = None,
        objective: Objective | None = None,
    ) -> None:
        """`kinds` are the kinds of evidence to use, if not all of the reference set's."""
        self._reference, self._labels, self._kinds = reference, labels, kinds or reference.kinds
        self._names = [kind.name for kind in self._kinds]
        self._embeddings = reference.embeddings if EMBEDDING in self._names else None
        self._objective = objective or f1_objective(labels)
        self._stored = stored if stored and stored.features == FEATURES_VERSION else None

    @property
    def ranker(self) -> Ranker:
        return self.prepare()

    def prepare(self, meanwhile: Callable[[], object] = lambda: None) -> Ranker:
        """Fitting keeps only one core busy, so `meanwhile`, such as the queries' search, is called during any fit."""
        if not self._stored:
            name = f"rankers/{fit_digest(self._reference, self._labels, self._kinds, self._objective.digest)}"
            self._stored = Ranker.model_validate(cached(name, lambda: self._fit(meanwhile).model_dump()))
        return self._stored

    def predict(self, found: Sequence[Evidence]) -> Iterator[ScoredTerms]:
        """Yield each query's labels with their probabilities. No label scores above its ancestors."""
        if not self._labels.holders.any():
            yield from (ScoredTerms.certain([]) for _ in found)
            return
        booster = import_lightgbm().Booster(model_str=self.ranker.trees) if self.ranker.trees else None
        # The rough scores know the alignments.
        unlearned = self.ranker.unlearned if booster else self._names[1:]
        for queries in self._candidates(self._reference.complete(found, self._kinds)):
            yield from self._scored(booster, queries, unlearned)

    @cached_property
    def sample(self) -> list[int]:
        """The rows that it learns from."""
        return learning_sample(self._reference, np.flatnonzero(self._labels.covered.any(axis=1)).tolist())

    def commit(self, scored: ScoredTerms) -> list[int]:
        """Return the labels to answer with, likeliest first."""
        return _above_cut_off(scored, self.ranker.cut_off, self._objective.weights)

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self._reference, self._labels, self._embeddings)

    def _candidates(self, found: Sequence[Evidence]) -> Iterator[list[Candidates]]:
        for start in range(0, len(found), _QUERIES_AT_ONCE):
            batch = found[start : start + _QUERIES_AT_ONCE]
            # On such small matrices, BLAS's threads only wait for each other.
            with threadpool_limits(1, "blas"):
                queries = [
                    candidates(self._labels, evidence, self._names, estimates)
                    for evidence, estimates in zip(batch, self._probe.estimate(batch), strict=True)
                ]
            yield queries

    def _scored(self, booster: Any, queries: Sequence[Candidates], unlearned: Sequence[str] = ()) -> list[ScoredTerms]:
        if booster and any(len(query.labels) for query in queries):
            features = np.concatenate([query.features for query in queries])
            scores = booster.predict(features, num_threads=self._reference.searcher.threads)
        else:
            scores = np.concatenate([query.rough for query in queries])
        by_query = np.split(scores, np.cumsum([len(query.labels) for query in queries[:-1]], dtype=np.int64))
        min_trust = _MIN_TRUST_BESIDE_TREES if booster else 0
        blended = [
            ScoredTerms(query.labels, query.blended(own, unlearned, min_trust))
            for query, own in zip(queries, by_query, strict=True)
        ]
        return closed_and_ranked(self._labels, blended)

    def _fit(self, meanwhile: Callable[[], object]) -> Ranker:
        reference, rows = self._reference, self.sample
        if len(rows) < _MIN_WITH_HITS:
            return Ranker()
        with in_background(self._prepare_to_train) as prepared:
            found = reference.complete(reference.leave_one_out(rows), self._kinds)
            prepared()
        # Trees that have seen only chance hits would trust no hit at all.
        if sum(each.has_a_relative for each in found) < _MIN_WITH_HITS:
            return Ranker()
        with in_background(partial(self._train, rows, found)) as trained:
            meanwhile()
            return trained()

    def _prepare_to_train(self) -> None:
        import_lightgbm()
        # With embeddings, the probe would compute the vectors that the search is computing.
        if not self._embeddings:
            with threadpool_limits(1, "blas"):
                _ = self._probe

    def _train(self, rows: Sequence[int], found: Sequence[Evidence]) -> Ranker:
        labels, advance = self._labels, begin_stage("Fitting the consensus", _TREES)
        queries, truths = [], []
        for row, query in zip(rows, chain.from_iterable(self._candidates(found)), strict=True):
            advance(0)
            known = labels.covered[row, labels.groups[query.labels]]
            queries.append(query.where(known))
            truths.append(np.isin(queries[-1].labels, labels.of(row)))
        truth, lightgbm = np.concatenate(truths), import_lightgbm()
        if not len(truth):
            return Ranker()
        # Nine in ten candidates are false, so of many a sample teaches as much. Its weight keeps the probabilities.
        thinning = int(np.clip(len(truth) // _ROWS_FOR_EACH_THINNING, 1, _MAX_THINNING))
        kept = truth | (np.random.RandomState(0).randint(thinning, size=len(truth)) == 0)
        by_query = zip(queries, np.split(kept, np.cumsum([len(each) for each in truths[:-1]])), strict=True)
        features = np.concatenate([query.features[own] for query, own in by_query])
        # So that no leaf can be about a single query.
        leaf_size = max(50, 3 * int(kept.sum()) // len(rows))
        settings = BOOSTING | {
            # Boosting's threads spin while they wait, which beside a search costs far more than they save.
            "num_threads": 1,
            "min_data_in_leaf": leaf_size,
            # Random thresholds fit a query's many candidates less closely, which holds better on other queries.
            "extra_trees": thinning > 1,
        }
        if labels.covered.any(axis=1).sum() < _MIN_UNCONSTRAINED:
            # Leaving a protein out lowers the frequency of exactly its true labels, and among few proteins free
            # trees learn to read that.
            free = queries[0].context_columns
            settings["monotone_constraints"] = [0] * free + [1] * (features.shape[1] - free)
        table = lightgbm.Dataset(features, truth[kept], weight=np.where(truth[kept], 1, thinning))
        booster = lightgbm.train(settings, table, _TREES, callbacks=[lambda _: advance(1)])
        trees = booster.model_to_string().partition("\nparameters:")[0]
        cut_off = self._best_cut_off(rows, found, self._scored(booster, queries[:_MIN_SAMPLE]))
        unlearned = [name for name in self._names if not _can_be_learned(name, found, queries, leaf_size)]
        return Ranker(trees=trees, cut_off=cut_off, unlearned=tuple(unlearned))

    def _best_cut_off(self, rows: Sequence[int], found: Sequence[Evidence], queries: Sequence[ScoredTerms]) -> float:
        totals = dict.fromkeys(_CUT_OFFS, 0.0)
        for row, evidence, query in zip(rows, found, queries, strict=False):
            # The labels are a query's first few, so their number tells them apart.
            scores: dict[int, float] = {}
            for cut_off in _CUT_OFFS:
                chosen = _above_cut_off(query, cut_off, self._objective.weights)
                if len(chosen) not in scores:
                    scores[len(chosen)] = self._objective.score(row, evidence, chosen)
                totals[cut_off] += scores[len(chosen)]
        return max(totals, key=totals.__getitem__)


def _can_be_learned(kind: str, found: Sequence[Evidence], queries: Sequence[Candidates], leaf_size: int) -> bool:
    """What another kind is worth shows only in the rows that have no significant alignment."""
    rows = backed_labels = 0
    for evidence, query in zip(found, queries, strict=True):
        if evidence.matches[kind].is_nearly_sure and (kind == SEQUENCE or not len(evidence.hits)):
            rows += 1
            backed_labels += int((query.opinions[kind].vote > 0).sum())
    return rows >= _MIN_NEARLY_SURE and backed_labels >= 1.5 * leaf_size


def learning_sample(reference: ReferenceSet, rows: Sequence[int]) -> list[int]:
    size = min(max(round(_SAMPLE_SHARE * len(rows)), _MIN_SAMPLE), _MAX_SAMPLE)
    return reference.shuffled(rows)[:size]


def f1_objective(labels: Labels, weights: Floats | None = None) -> Objective:
    counted = labels.informative * (1.0 if weights is None else weights)

    def score(row: int, evidence: Evidence, chosen: list[int]) -> float:
        true = labels.of(row)
        right = counted[np.intersect1d(true, np.array(chosen, np.int64), assume_unique=True)].sum()
        return float(2 * right / (counted[true].sum() + counted[chosen].sum())) if right else 0.0

    return Objective("" if weights is None else hashlib.sha256(weights.tobytes()).hexdigest(), score, weights)


def fit_digest(reference: ReferenceSet, labels: Labels, kinds: Sequence[EvidenceKind], *settings: object) -> str:
    """Return a name for anything that is fitted on these labels and kinds of evidence."""
    evidence = [(kind.name, kind.digest) for kind in kinds]
    digest = hashlib.sha256(repr((evidence, reference.seed, *settings)).encode())
    for array in (labels.matrix.indptr, labels.matrix.indices, labels.groups, labels.informative):
        digest.update(array.tobytes())
    return digest.hexdigest()[:32]


def _above_cut_off(scored: ScoredTerms, cut_off: float, weights: Floats | None = None) -> list[int]:
    """The cut-off is a share of the best F1 that the query can expect, so a query with weak evidence still answers."""
    if not len(scored.terms):
        return []
    weights = np.ones(len(scored.terms)) if weights is None else weights[scored.terms]
    right = np.cumsum(weights * scored.scores)
    expected = ratio(2 * right, np.cumsum(weights) + right[-1]).max()
    return list(scored.terms[scored.scores >= min(cut_off * expected, scored.scores[0])].tolist())


def import_lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        raise ProtassayError(
            f"LightGBM needs OpenMP ({error}); run `apt install libgomp1` or `brew install libomp`"
        ) from None
    return lightgbm
