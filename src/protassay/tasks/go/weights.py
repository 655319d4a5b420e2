"""`ontology_f1`, which weighs each term by its information accretion (Clark and Radivojac, 2013)."""

import functools
import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from operator import and_
from os import PathLike

from protassay.core.ontology import Ontology
from protassay.formats.cache import cached, content_digest
from protassay.formats.files import BUNDLED
from protassay.formats.obo import read_accretion
from protassay.formats.remote import local_copy
from protassay.metrics.overlap import Overlap, overlap

UNSEEN_BITS = 1.0
"""What smoothing gives a term whose parents were never seen."""
_PROTEINS_AT_ONCE = 8192
_UNMATCHED = ("false", "missed", "implied", "ungraded")


@dataclass(frozen=True)
class WeightedOntology:
    ontology: Ontology
    weights: Sequence[float]
    """Each term's information accretion."""
    source: str
    """Where the weights come from."""

    @cached_property
    def signature(self) -> str:
        digest = hashlib.sha256(",".join(f"{weight:.9f}" for weight in self.weights).encode()).hexdigest()
        return f"{self.source}-{digest[:12]}"

    @cached_property
    def _roots(self) -> frozenset[int]:
        return frozenset(range(self.ontology.depths.count(0)))

    @cached_property
    def _lineages(self) -> dict[int, tuple[int, ...]]:
        return {}

    @cached_property
    def _average_weight(self) -> float:
        others = self.weights[len(self._roots) :]
        return math.fsum(others) / max(len(others), 1)

    def compare(
        self, predicted_ids: Collection[str], true_ids: Collection[str], known: Set[int] = frozenset()
    ) -> tuple[Overlap, Overlap]:
        """Return the weighted overlap of both sides' closures without roots: in the aspects with truth, and in all.

        An id that the ontology lacks stands for itself, with the average weight. The `known` terms are left out of
        both closures.
        """
        ontology, namespaces = self.ontology, self.ontology.namespaces
        true_terms = {term for name in true_ids for term in ontology.resolve(name)} - self._roots
        true_unknown = self._lacking(true_ids)
        asked = self._asked(true_terms, true_unknown)
        terms: list[int] = []
        others: list[int] = []
        right_unknown = false_unknown = 0
        for name in predicted_ids:
            resolved = ontology.resolve(name)
            right_unknown += name in true_unknown
            false_unknown += not resolved and name not in true_ids
            for term in resolved:
                (terms if namespaces[term] in asked else others).append(term)
        truth, predicted, padding = self._lineage(true_terms), self._lineage(terms), self._lineage(others)
        for side in (truth, predicted, padding) if known else ():
            side -= known
        weigh: Callable[[set[int]], float] = self._weigh
        unit = self._average_weight
        if not (true := weigh(truth) + len(true_unknown) * unit):
            # A user's weights may give all of a protein's terms 0, and the right answer must still score 1.
            weigh, unit, true = len, 1, len(truth) + len(true_unknown)
        shared = weigh(predicted & truth) + right_unknown * unit
        named = weigh(predicted) + (right_unknown + false_unknown) * unit
        return overlap(shared, named, true), overlap(shared, named + weigh(padding), true)

    def _lacking(self, ids: Iterable[str]) -> set[str]:
        numbers = self.ontology.numbers
        return {name for name in ids if name not in numbers and self.ontology.lacks_any([name])}

    def _asked(self, true_terms: Set[int], true_unknown: Set[str]) -> Collection[int]:
        """Return the namespaces that are graded. Unknown terms alone leave none out, or padding would be free."""
        if true_unknown and not true_terms:
            return range(len(self.ontology.namespace_names))
        return {self.ontology.namespaces[term] for term in true_terms}

    def explain(self, predicted_ids: Set[str], true_ids: Set[str]) -> dict[str, set[str]]:
        """Sort both sides' ids by how `compare` treats them. An implied one follows from a term of the other side."""
        resolve, namespaces = self.ontology.resolve, self.ontology.namespaces
        truth, predicted = (
            self._lineage([term for name in names for term in resolve(name)]) for names in (true_ids, predicted_ids)
        )
        true_unknown = self._lacking(true_ids)
        asked, known = self._asked(truth, true_unknown), truth | self._roots
        lists = {"matched": set(predicted_ids & true_ids), **{name: set() for name in _UNMATCHED}}
        for name in predicted_ids - true_ids:
            terms = resolve(name)
            is_graded = not terms or namespaces[terms[0]] in asked
            lists["ungraded" if not is_graded else "implied" if terms and known.issuperset(terms) else "false"].add(
                name
            )
        predicted |= self._roots if predicted else set()
        lists["missed"] = true_unknown - predicted_ids
        for name in true_ids - predicted_ids - true_unknown:
            terms = resolve(name)
            lists["ungraded" if not terms else "implied" if predicted.issuperset(terms) else "missed"].add(name)
        return lists

    def _lineage(self, terms: Collection[int]) -> set[int]:
        """Return the terms and their ancestors, without the roots."""
        known = self._lineages
        for term in terms:
            if term not in known:
                known[term] = tuple(self.ontology.closure([term]) - self._roots)
        return set().union(*map(known.__getitem__, terms))

    def _weigh(self, terms: set[int]) -> float:
        # An exact sum, so that the order of a set cannot move the last digit.
        return math.fsum(map(self.weights.__getitem__, terms))


def weigh_terms(
    ontology: Ontology, ia: str | PathLike[str] | None = None, training: Iterable[Iterable[str]] = ()
) -> WeightedOntology:
    """Take the weights from the `ia` file, else from the training proteins' ids, else from the bundled table."""
    if ia:
        return WeightedOntology(ontology, read_accretion(local_copy(ia), ontology.ids), "file")
    resolve = functools.cache(ontology.resolve)
    proteins = [list(chain.from_iterable(map(resolve, names))) for names in training]
    if any(proteins):
        name = f"weights/{content_digest([ontology.parents, proteins])}"
        weights = cached(name, lambda: information_accretion(ontology, proteins, smoothed=True))
        return WeightedOntology(ontology, weights, "training")
    return _with_bundled_weights(ontology)


@functools.lru_cache(maxsize=2)
def _with_bundled_weights(ontology: Ontology) -> WeightedOntology:
    return WeightedOntology(ontology, read_accretion(BUNDLED / "ia.tsv.xz", ontology.ids, UNSEEN_BITS), "bundled")


def information_accretion(ontology: Ontology, proteins: Sequence[Collection[int]], *, smoothed: bool) -> list[float]:
    """Return -log2 P(term | all its parents) for each term, from each protein's terms. Roots get 0.

    Smoothing adds one protein with the term and one without, so that every other term weighs something.
    Without it, a term that no protein has gets 0.
    """
    with_term, with_parents = [0] * len(ontology.ids), [0] * len(ontology.ids)
    for start in range(0, len(proteins), _PROTEINS_AT_ONCE):
        holders = _holders(ontology, proteins[start : start + _PROTEINS_AT_ONCE])
        for term, parents in enumerate(ontology.parents):
            with_term[term] += holders[term].bit_count()
            if len(parents) > 1:
                with_parents[term] += reduce(and_, map(holders.__getitem__, parents)).bit_count()
    for term, parents in enumerate(ontology.parents):
        if len(parents) == 1:
            with_parents[term] = with_term[parents[0]]
    added = int(smoothed)
    return [
        math.log2((total + 2 * added) / (count + added)) if parents and count + added else 0.0
        for parents, count, total in zip(ontology.parents, with_term, with_parents, strict=True)
    ]


def _holders(ontology: Ontology, proteins: Sequence[Collection[int]]) -> list[int]:
    """Return for each term the proteins that have it or a descendant, as a set of bits."""
    holders = [0] * len(ontology.ids)
    for number, terms in enumerate(proteins):
        bit = 1 << number
        for term in terms:
            holders[term] |= bit
    for term in reversed(range(len(holders))):
        if holders[term]:
            for parent in ontology.parents[term]:
                holders[parent] |= holders[term]
    return holders
