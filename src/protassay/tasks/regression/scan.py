"""The baselines that are fitted on measured variants: `site_mean`, and the consensus."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from protassay.alignment.alphabet import Indices
from protassay.metrics.metric import Floats
from protassay.tasks.regression.profile import Profile
from protassay.tasks.regression.ridge import FOLDS, tune_ridge
from protassay.tasks.regression.scan_features import Described, ScanFeatures
from protassay.tasks.regression.variants import Variant

_MAX_ROWS = 50_000
_PROFILE_CORRELATION = 0.5
_MIN_ROWS_TO_BLEND = 50
_MIN_ROWS_FOR_TREES = 500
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
        """Fit ranks by two ridges, and what they get wrong by trees. All are tuned on rows held out as the query is."""
        training = self._variants[:_MAX_ROWS]
        features = ScanFeatures(training, wild_types, profiles)
        described = features.describe(training)
        is_unseen = np.array([not all(site in self._uses for site in query.sites) for query in queries])
        ranks = np.zeros(len(queries))
        for by_site in np.unique(is_unseen).tolist():
            places = np.flatnonzero(is_unseen == by_site)
            asked = [queries[place] for place in places.tolist()]
            folds = self._site_folds(training) if by_site else np.arange(len(training)) % FOLDS
            ranks[places] = self._ranks(described, folds, features.describe(asked))
        return self._as_values(ranks)

    def _site_folds(self, training: Sequence[Variant]) -> Indices:
        numbers = {site: number for number, site in enumerate(self._uses)}
        rarest = (min(variant.sites, key=self._uses.__getitem__, default=None) for variant in training)
        return np.array([numbers[site] % FOLDS if site else 0 for site in rarest])

    def _ranks(self, training: Described, folds: Indices, asked: Described) -> Floats:
        known = np.interp(self._values[: len(folds)], *self._quantiles)
        # With few rows a ridge learns little, and this start is what remains.
        slope = _PROFILE_CORRELATION * known.std() / (training.profile.std() or 1)
        rich = tune_ridge(training.rich, known - slope * training.profile, folds)
        rows = rich.held_out
        ranks: Floats = rich.ridge.predict(asked.rich) + slope * asked.profile
        if len(rows) < _MIN_ROWS_TO_BLEND:
            return ranks
        plain, rehearsed = tune_ridge(training.plain, known, folds), rich.predicted + slope * training.profile[rows]
        gaps = plain.predicted - rehearsed
        share = float(np.clip(gaps @ (known[rows] - rehearsed) / (gaps @ gaps or 1), 0, 1))
        ranks, rehearsed = ranks + share * (plain.ridge.predict(asked.plain) - ranks), rehearsed + share * gaps
        if len(rows) < _MIN_ROWS_FOR_TREES:
            return ranks
        import lightgbm

        errors = lightgbm.Dataset(np.column_stack([rehearsed, training.for_trees[rows]]), known[rows] - rehearsed)
        trees = lightgbm.train({**_TREE_SETTINGS, "seed": self._seed % 2**31}, errors, _TREES)
        corrections = np.asarray(trees.predict(np.column_stack([ranks, asked.for_trees]), num_threads=1), np.float64)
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
