"""The baselines that are fitted on measured variants: `site_mean`, and the consensus."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.metrics.metric import Floats
from protassay.tasks.regression.profile import Profile
from protassay.tasks.regression.ridge import FOLDS, tune_ridge
from protassay.tasks.regression.scan_features import ScanFeatures
from protassay.tasks.regression.variants import Variant

_MAX_ROWS = 50_000
_MIN_ROWS_FOR_TREES = 100
_TREES = 150
# Trees do not extrapolate, so not all of their correction is trusted.
_TRUST_IN_TREES = 0.6
_TREE_SETTINGS = {
    "learning_rate": 0.07,
    "num_leaves": 15,
    "feature_fraction": 0.5,
    "extra_trees": True,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


class Scan:
    """Measured variants, in random order."""

    def __init__(self, variants: Sequence[Variant], values: Floats, seed: int) -> None:
        self._variants, self._values, self._seed = variants, values, seed
        self._uses = Counter(site for variant in variants for site in variant.sites)

    def site_means(self, queries: Sequence[Variant]) -> Floats:
        """Return the mean of the training variants that differ at a site, averaged over a query's sites."""
        totals = dict.fromkeys(self._uses, 0.0)
        for variant, value in zip(self._variants, self._values.tolist(), strict=True):
            for site in variant.sites:
                totals[site] += value
        means, overall = {site: total / self._uses[site] for site, total in totals.items()}, self._values.mean()
        by_site = ([means.get(site, overall) for site in query.sites] or [overall] for query in queries)
        return np.array([sum(its) / len(its) for its in by_site])

    def consensus(
        self, queries: Sequence[Variant], wild_types: Sequence[str], profiles: Mapping[str, Profile]
    ) -> Floats:
        """Fit ranks by a ridge, and what it gets wrong by trees. Both are tuned on rows held out as the query is."""
        training = self._variants[:_MAX_ROWS]
        features = ScanFeatures(training, wild_types, profiles)
        linear, for_trees = features.linear(training), features.for_trees(training)
        is_unseen = np.array([not all(site in self._uses for site in query.sites) for query in queries])
        ranks = np.zeros(len(queries))
        for by_site in np.unique(is_unseen).tolist():
            places = np.flatnonzero(is_unseen == by_site)
            asked = [queries[place] for place in places.tolist()]
            folds = self._site_folds(training) if by_site else np.arange(len(training)) % FOLDS
            ranks[places] = self._ranks((linear, for_trees), folds, (features.linear(asked), features.for_trees(asked)))
        return self._as_values(ranks)

    def _site_folds(self, training: Sequence[Variant]) -> Indices:
        numbers = {site: number for number, site in enumerate(self._uses)}
        rarest = (min(variant.sites, key=self._uses.__getitem__, default=None) for variant in training)
        return np.array([numbers[site] % FOLDS if site else 0 for site in rarest])

    def _ranks(
        self, training: tuple[sparse.csr_array, Floats], folds: Indices, asked: tuple[sparse.csr_array, Floats]
    ) -> Floats:
        known = np.interp(self._values[: len(folds)], *self._quantiles)
        tuned = tune_ridge(training[0], known, folds)
        ranks = tuned.ridge.predict(asked[0])
        if len(tuned.held_out) < _MIN_ROWS_FOR_TREES:
            return ranks
        import lightgbm

        seen = np.column_stack([tuned.predicted, training[1][tuned.held_out]])
        errors = lightgbm.Dataset(seen, known[tuned.held_out] - tuned.predicted)
        trees = lightgbm.train({**_TREE_SETTINGS, "seed": self._seed % 2**31}, errors, _TREES)
        corrections = np.asarray(trees.predict(np.column_stack([ranks, asked[1]]), num_threads=1), np.float64)
        return ranks + _TRUST_IN_TREES * corrections

    @cached_property
    def _quantiles(self) -> tuple[Floats, Floats]:
        """The distinct values, and the mean rank of each as a share."""
        values, counts = np.unique(self._values, return_counts=True)
        return values, (counts.cumsum() - counts / 2) / counts.sum()

    def _as_values(self, ranks: Floats) -> Floats:
        """Ranks beyond those of the training rows keep their order."""
        values, shares = self._quantiles
        beyond = ranks - np.clip(ranks, shares[0], shares[-1])
        predicted: Floats = np.interp(ranks, shares, values) + beyond * self._values.std()
        return predicted
