"""The baselines of measured values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from protassay.alignment.alphabet import Indices
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import AnyExample, Protein, Question
from protassay.formats.remote import local_copy
from protassay.metrics.metric import Floats
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.evidence.outside import OutsideHits, OutsideMatches
from protassay.retrieval.reference import ReferenceSet
from protassay.tasks.baselines import Baselines
from protassay.tasks.predictor import Prediction, Predictor
from protassay.tasks.regression.homologs import find_homologs
from protassay.tasks.regression.profile import Profile, build_profile
from protassay.tasks.regression.relatives import Copied, Found, Relatives
from protassay.tasks.regression.ridge import FOLDS, one_hot, tune_ridge
from protassay.tasks.regression.scan import Scan
from protassay.tasks.regression.task import RegressionTask
from protassay.tasks.regression.variants import Variant

_PROFILES: WeakKeyDictionary[RegressionTask, Mapping[str, Profile]] = WeakKeyDictionary()
"""Every fold and assay of a run shares one search for homologs."""


@dataclass(frozen=True)
class _Baseline:
    name: str
    method: Callable[[list[str]], Iterable[float]]

    def predict(self, questions: pl.DataFrame) -> list[Prediction]:
        # The last digits of a sum depend on the BLAS build, and must not break ties.
        return ["" if np.isnan(each) else f"{each:.9g}" for each in self.method(questions["sequence"].to_list())]


def profiles_of(task: RegressionTask, searcher: Searcher) -> Mapping[str, Profile]:
    """Return the profile of each wild type that has a relative in `--homologs`."""
    if task.options.homologs and task not in _PROFILES:
        path = local_copy(task.options.homologs)
        wild_types = sorted({variant.wild_type for variant in task.variant_of.values()})
        if not task.are_variants(task.sequences_of(task.rows.evaluated)):
            raise InputError(
                "--homologs is for variants of a protein, and most of these examples are none; leave it out"
            )
        found = find_homologs(path, wild_types, searcher)
        _PROFILES[task] = {each: build_profile(each, rows) for each, rows in found.items() if len(rows)}
        if not _PROFILES[task]:
            raise InputError(f"{path}: holds no relative of the wild type; give other --homologs, or none")
    return _PROFILES.get(task, {})


def profile_baseline(task: RegressionTask, examples: Sequence[AnyExample], searcher: Searcher) -> list[Predictor]:
    profiles = profiles_of(task, searcher)

    def score(sequence: str) -> float:
        variant = task.variant_of.get(sequence)
        return profiles[variant.wild_type].score(variant) if variant and variant.wild_type in profiles else np.nan

    return [_Baseline("profile", lambda sequences: map(score, sequences))] if profiles else []


class RegressionBaselines(Baselines):
    task: RegressionTask
    fits_a_ranker = False
    reads_weak_hits = False

    def __init__(self, task: RegressionTask, reference: ReferenceSet) -> None:
        super().__init__(task, reference)
        self._copied: dict[tuple[str, ...], Copied] = {}

    def baselines(self) -> list[Predictor]:
        methods: dict[str, Callable[[list[str]], Iterable[float]]] = {
            "prior": lambda sequences: [self._mean] * len(sequences),
            "nearest": lambda sequences: self._copy(sequences).nearest,
            "ridge": self._ridge,
        }
        if self._scanned:
            methods["site_mean"] = self._site_means
        methods["consensus"] = self._consensus
        of_other_evidence = [each for each in super().baselines() if each.name not in methods]
        return [*(_Baseline(name, method) for name, method in methods.items()), *of_other_evidence]

    def prior(self, question: Question) -> Prediction:
        return f"{self._mean:.9g}"

    def annotation(self, answer: float) -> str:
        return f"{answer:.6g}"

    def solution(self, answer: float) -> str:
        return f"[ANSWER]{self.annotation(answer)}[/ANSWER]"

    @cached_property
    def _order(self) -> Indices:
        """Folds are assigned in this order, which does not depend on the table's."""
        by_value = sorted(range(len(self.rows)), key=lambda row: self.rows[row].answer)
        return np.array(self.reference.shuffled(by_value))

    @cached_property
    def _sequences(self) -> list[str]:
        return [self.rows[row].protein.sequence for row in self._order]

    @cached_property
    def _values(self) -> Floats:
        return np.array([self.rows[row].answer for row in self._order])

    @cached_property
    def _mean(self) -> float:
        return float(self._values.mean())

    @cached_property
    def _scanned(self) -> dict[int, Variant]:
        """The training rows that are variants, if most are."""
        variants = enumerate(map(self.task.variant_of.get, self._sequences))
        return {row: each for row, each in variants if each} if self.task.are_variants(self._sequences) else {}

    @cached_property
    def _scan(self) -> Scan:
        return Scan(list(self._scanned.values()), self._values[list(self._scanned)], self.reference.seed)

    @cached_property
    def _relatives(self) -> Relatives:
        hides_rows = self.reference.hide_from_identity is not None or self.reference.hide_copies
        return Relatives(self._sequences, self._values, self.task.variant_of, counts_substitutions=not hides_rows)

    @cached_property
    def _places(self) -> Indices:
        return np.argsort(self._order)

    def _copy(self, sequences: Sequence[str]) -> Copied:
        def search(places: Indices) -> list[Found]:
            asked = [sequences[place] for place in places]
            found = self.evidence([Question(self.task.searched_as(sequence)) for sequence in asked])
            return self._placed([replace(each, query=Protein("", own)) for each, own in zip(found, asked, strict=True)])

        if (key := tuple(sequences)) not in self._copied:
            self._copied[key] = self._relatives.copy(sequences, search)
        return self._copied[key]

    def _search_own(self, rows: Indices) -> list[Found]:
        return self._placed(self.reference.leave_one_out(self._order[rows].tolist()))

    def _placed(self, found: Sequence[Evidence]) -> list[Found]:
        """Add other programs' hits, and name all rows by their place in the random order."""
        kinds, placed = [kind for kind in self.reference.other_kinds if isinstance(kind, OutsideHits)], []
        for each in self.reference.complete(found, kinds):
            outside = (matches for matches in each.matches.values() if isinstance(matches, OutsideMatches))
            hits = replace(each.hits, rows=self._places[each.hits.rows])
            placed.append(Found(hits, [replace(matches, rows=self._places[matches.rows]) for matches in outside]))
        return placed

    def _by_kind(
        self,
        sequences: list[str],
        for_variants: Callable[[list[Variant]], Floats],
        for_others: Callable[[list[str]], Floats],
    ) -> Floats:
        variants = [self.task.variant_of.get(sequence) if self._scanned else None for sequence in sequences]
        is_variant, predicted = np.array([each is not None for each in variants]), np.zeros(len(sequences))
        if is_variant.any():
            predicted[is_variant] = for_variants([each for each in variants if each])
        if not is_variant.all():
            predicted[~is_variant] = for_others([sequences[place] for place in np.flatnonzero(~is_variant)])
        return predicted

    def _site_means(self, sequences: list[str]) -> Floats:
        return self._by_kind(sequences, lambda asked: self._scan.site_means(asked), lambda _: np.array(self._mean))

    def _ridge(self, sequences: list[str]) -> Floats:
        wild_types = {variant.wild_type for variant in self._scanned.values()}
        if len(wild_types) != 1:
            return self._relatives.ridge(sequences)
        [wild_type], rows = wild_types, list(self._scanned)
        features = one_hot([self._sequences[row] for row in rows], wild_type)
        ridge = tune_ridge(features, self._values[rows], np.arange(len(rows)) % FOLDS).ridge
        variants, predicted = map(self.task.variant_of.get, sequences), np.zeros(len(sequences))
        is_its_variant = np.array([each is not None and each.wild_type == wild_type for each in variants])
        for flag in np.unique(is_its_variant).tolist():
            asked = [sequences[place] for place in np.flatnonzero(is_its_variant == flag)]
            predicted[is_its_variant == flag] = (
                ridge.predict(one_hot(asked, wild_type)) if flag else self._relatives.ridge(asked)
            )
        return predicted

    def _consensus(self, sequences: list[str]) -> Floats:
        def for_variants(asked: list[Variant]) -> Floats:
            wild_types = sorted({variant.wild_type for variant in (*self._scanned.values(), *asked)})
            return self._scan.consensus(asked, wild_types, profiles_of(self.task, self.reference.searcher))

        def for_others(asked: list[str]) -> Floats:
            return self._relatives.consensus(asked, self._copy(asked), self._search_own)

        return self._by_kind(sequences, for_variants, for_others)
