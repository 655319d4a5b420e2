"""RAPM's retrieval: the annotations that alignments and embeddings find together, each with a confidence."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from protassay.alignment.alphabet import Indices
from protassay.embeddings.vectors import VectorIndex
from protassay.formats.cache import cached
from protassay.metrics.metric import Floats
from protassay.retrieval.consensus import fit_digest
from protassay.retrieval.evidence.embedding import EMBEDDING, neighbours_in
from protassay.retrieval.evidence.kind import SEQUENCE, Evidence
from protassay.retrieval.labels import Labels
from protassay.retrieval.reference import ReferenceSet

JSON_ANSWER = 'Reply with one JSON object and nothing else: {"description": "your answer"}'

_PAPER_CUT_OFFS = (0.9, 0.6)
# The share of an annotation's labels that must hold for the query, on average, for High and for Medium.
_CALIBRATED_SHARES = (0.7, 0.4)
_SAMPLE, _MIN_SAMPLE = 600, 100
_IDENTICAL = 0.9999


@dataclass(frozen=True)
class Fusion:
    top_k: int
    alpha: float
    confidence: str


@dataclass(frozen=True)
class Retrieved:
    row: int
    score: float
    identity: float | None
    cosine: float | None

    @property
    def closeness(self) -> str:
        identity = "no alignment" if self.identity is None else f"identity {self.identity:.0%}"
        return identity if self.cosine is None else f"{identity}, embedding cosine {self.cosine:.3f}"


class AnnotationFinder:
    def __init__(
        self, reference: ReferenceSet, labels: Labels, annotations: Iterable[Hashable], fusion: Fusion
    ) -> None:
        """`annotations` has for each protein a value that is equal for annotations that say the same."""
        self._reference, self._labels, self._fusion = reference, labels, fusion
        numbers: dict[Hashable, int] = {}
        self._annotation_of = np.array([numbers.setdefault(key, len(numbers)) for key in annotations], np.int64)

    def completed(self, found: Sequence[Evidence]) -> list[Evidence]:
        """Add the embeddings' neighbours. That is quicker for many queries at once."""
        embeddings = self._reference.embeddings
        return self._reference.complete(found, [embeddings] if embeddings else [])

    def retrieve(self, evidence: Evidence) -> list[Retrieved]:
        """Return up to K distinct annotations by falling `alpha * identity + (1 - alpha) * cosine`."""
        [evidence] = self.completed([evidence])
        alpha, neighbours = self._fusion.alpha, neighbours_in(evidence)
        identities = dict(zip(evidence.hits.rows.tolist(), evidence.hits.identity.tolist(), strict=True))
        if neighbours is None:
            found = [Retrieved(row, identity, identity, None) for row, identity in identities.items()]
        else:
            found, rows = [], np.concatenate([evidence.hits.rows, neighbours.rows])
            for row, cosine in zip(rows.tolist(), neighbours.scores_of(rows).tolist(), strict=True):
                score = alpha * identities.get(row, 0) + (1 - alpha) * cosine
                found.append(Retrieved(row, score, identities.get(row), cosine))
            for row, cosine in self._closest_means(evidence):
                found.append(Retrieved(row, (1 - alpha) * cosine, None, cosine))
        best: dict[int, Retrieved] = {}
        for each in sorted(found, key=lambda each: -each.score):
            best.setdefault(int(self._annotation_of[each.row]), each)
        return list(best.values())[: self._fusion.top_k]

    def block(self, evidence: Evidence, text_of: Callable[[int], str]) -> str:
        """Return the paragraph of a prompt that lists what was retrieved."""
        lines = [
            f"- {self.confidence(each)} confidence ({each.closeness}): {' '.join(text_of(each.row).split())}"
            for each in self.retrieve(evidence)
        ]
        if not lines:
            return "A search of annotated proteins found none that resembles this one."
        return (
            "A search found these annotations on proteins that resemble this one, closest first. Each may be wrong "
            "here: rely on High confidence, and doubt Low.\n" + "\n".join(lines)
        )

    def confidence(self, retrieved: Retrieved) -> str:
        high, medium = self.cut_offs
        return "High" if retrieved.score >= high else "Medium" if retrieved.score >= medium else "Low"

    @cached_property
    def cut_offs(self) -> tuple[float, float]:
        """The least scores for High and for Medium."""
        if self._fusion.confidence == "paper":
            return _PAPER_CUT_OFFS
        kinds = [kind for kind in self._reference.kinds if kind.name in (SEQUENCE, EMBEDDING)]
        digest = fit_digest(self._reference, self._labels, kinds, self._fusion, self._annotation_of.tolist())
        high, medium = cached(f"confidence/{digest}", self._calibrate)
        return high, medium

    def _calibrate(self) -> tuple[float, float]:
        from scipy import optimize

        labels = self._labels
        rows = self._reference.shuffled(np.flatnonzero(labels.covered.any(axis=1)).tolist())[:_SAMPLE]
        if len(rows) < _MIN_SAMPLE:
            return _PAPER_CUT_OFFS
        pairs = []
        for row, evidence in zip(rows, self.completed(self._reference.leave_one_out(rows)), strict=True):
            for each in self.retrieve(evidence):
                claims = labels.of(each.row)
                claims = claims[labels.informative[claims] & labels.covered[row, labels.groups[claims]]]
                if len(claims):
                    pairs.append((each.score, np.isin(claims, labels.of(row)).mean()))
        if len(pairs) < _MIN_SAMPLE:
            return _PAPER_CUT_OFFS
        scores, inverse, counts = np.unique([score for score, _ in pairs], return_inverse=True, return_counts=True)
        shares = optimize.isotonic_regression(
            np.bincount(inverse, [share for _, share in pairs]) / counts, weights=counts
        ).x
        high, medium = (float(scores[shares >= least].min(initial=_IDENTICAL)) for least in _CALIBRATED_SHARES)
        return high, medium

    def _closest_means(self, evidence: Evidence) -> list[tuple[int, float]]:
        """Return a row and the cosine for the closest annotations' mean embeddings."""
        if (neighbours := neighbours_in(evidence)) is None or not self._means:
            return []
        rows, means = self._means
        # A mean that holds a hidden protein would give it away.
        tainted = np.unique(self._annotation_of[evidence.hidden])
        closest = means.nearest(neighbours.vector, self._fusion.top_k + len(tainted))
        closest = closest[~np.isin(closest, tainted)]
        cosines: Floats = np.clip(means.vectors[closest].astype(float) @ neighbours.vector, -1, 1)
        return list(zip(rows[closest].tolist(), cosines.tolist(), strict=True))

    @cached_property
    def _means(self) -> tuple[Indices, VectorIndex] | None:
        if not self._reference.embeddings:
            return None
        size = len(self._annotation_of)
        sums = sparse.csr_array((np.ones(size, np.float32), (self._annotation_of, np.arange(size))))
        sums = sums @ self._reference.embeddings.index.vectors
        first_rows = np.unique(self._annotation_of, return_index=True)[1]
        return first_rows, VectorIndex(sums / np.linalg.norm(sums, axis=1, keepdims=True))
