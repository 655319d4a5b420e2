"""Annotating new proteins from a knowledge base, with the evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from protassay.alignment.residues import Indices
from protassay.core.progress import notices
from protassay.formats.obo import load_ontology
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.knowledge_base import KnowledgeBase
from protassay.retrieval.rapm import JSON_ANSWER, AnnotationFinder, Fusion
from protassay.retrieval.reference import Evidence, ReferenceSet

_SUPPORTERS_SHOWN = 3
# How much surer than its listed descendants a GO term must be, to be listed too.
_WORTH_A_ROW = 0.1
_INSTRUCTION = "Describe the likely function of this protein, and say how sure that is."


class Finding(NamedTuple):
    kind: str
    label: str | None = None
    name: str | None = None
    confidence: float | None = None
    supporters: int | None = None
    evidence: str | None = None


NO_EVIDENCE = Finding("no evidence")


class Annotator:
    def __init__(self, base: KnowledgeBase, reference: ReferenceSet, least_confidence: float, fusion: Fusion) -> None:
        self._fusion = fusion
        self._base, self.reference, self._least = base, reference, least_confidence
        self._consensuses = dict(base.consensuses(reference, embedded=bool(reference.embedder)))
        self._ontology = load_ontology(base.ontology_file)
        self._entry_names = base.entry_names
        if rough := [kind for kind, consensus in self._consensuses.items() if not consensus.ranker.trees]:
            notices.warning(
                "The base has too few related proteins to calibrate on; %s confidences are rough.", ", ".join(rough)
            )

    def findings(self, found: Sequence[Evidence]) -> Iterator[list[Finding]]:
        """Yield for each query what its hits and neighbours support."""
        predictions = zip(*(consensus.predict(found) for consensus in self._consensuses.values()), strict=True)
        for evidence, by_kind in zip(found, predictions, strict=True):
            findings: list[Finding] = []
            for kind, likely in zip(self._consensuses, by_kind, strict=True):
                findings += (
                    self._description(evidence, likely)
                    if kind == "description"
                    else self._labels(kind, evidence, likely)
                )
            if not findings and len(evidence.hits.rows):
                findings = [Finding("weak evidence", evidence=self._cite(evidence, evidence.hits.rows))]
            yield findings or [NO_EVIDENCE]

    def go_scores(self, found: Sequence[Evidence]) -> Iterator[list[tuple[str, float]]]:
        """Yield each query's terms, also those that only the prior or its make-up suggests; none without evidence."""
        for evidence, likely in zip(found, self._consensuses["go"].predict(found), strict=True):
            kept = (likely.scores >= self._least) & bool(len(_voters(evidence)))
            terms = (self._ontology.ids[term] for term in likely.terms[kept].tolist())
            yield list(zip(terms, likely.scores[kept].tolist(), strict=True))

    def rapm_prompts(self, found: Sequence[Evidence]) -> Iterator[str]:
        for evidence in found:
            block = self._finder.block(evidence, self._summary)
            task = f"{_INSTRUCTION}\n\nSequence: {evidence.sequence}"
            yield "\n\n".join([block, task, JSON_ANSWER])

    @cached_property
    def _finder(self) -> AnnotationFinder:
        commonest_kind = max(self._base.labels.values(), key=lambda labels: labels.covered.any(axis=1).sum())
        keys = ((record.description, record.go, frozenset(record.interpro), record.ec) for record in self._base.records)
        return AnnotationFinder(self.reference, commonest_kind, keys, self._fusion)

    def _labels(self, kind: str, evidence: Evidence, likely: ScoredTerms) -> Iterator[Finding]:
        labels, voters = self._base.labels[kind], _voters(evidence)
        confident = likely.scores >= self._least
        terms, scores = likely.terms[confident], likely.scores[confident].tolist()
        holders = labels.dense(voters, terms).T > 0
        supported = [each for each in zip(terms.tolist(), scores, holders, strict=True) if each[2].any()]
        # The best score listed below each GO term. Children have higher numbers than their parents.
        below: defaultdict[int, float] = defaultdict(lambda: -1)
        for term, score, _ in sorted(supported, key=lambda each: -each[0]) if kind == "go" else ():
            if score > below[term] + _WORTH_A_ROW:
                for ancestor in self._ontology.closure(self._ontology.parents[term]):
                    below[ancestor] = max(below[ancestor], score)
        for term, score, holds in supported:
            if score > below[term] + _WORTH_A_ROW:
                name = self._ontology.names[term] if kind == "go" else self._entry_names.get(labels.names[term])
                yield Finding(
                    kind, labels.names[term], name, score, int(holds.sum()), self._cite(evidence, voters[holds])
                )

    def _description(self, evidence: Evidence, likely: ScoredTerms) -> Iterator[Finding]:
        """Choose the description with the best expected F1; its confidence is the share expected to hold."""
        labels, records = self._base.labels["description"], self._base.records
        voters = _voters(evidence)
        if not len(voters := voters[labels.covered[voters, 0]]):
            return
        right = labels.dense(voters, likely.terms) @ likely.scores
        sizes = np.array([len(labels.of(row)) for row in voters.tolist()])
        best = int(np.argmax(right / (sizes + likely.scores.sum())))
        if (confidence := round(float(right[best] / sizes[best]), 4)) >= self._least:
            same = voters[[np.array_equal(labels.of(row), labels.of(voters[best])) for row in voters.tolist()]]
            yield Finding(
                "description",
                None,
                records[voters[best]].description,
                confidence,
                len(same),
                self._cite(evidence, same),
            )

    def _cite(self, evidence: Evidence, rows: Indices) -> str:
        cited = []
        for row in rows[:_SUPPORTERS_SHOWN].tolist():
            if len(at := np.flatnonzero(evidence.hits.rows == row)):
                closeness = f"identity {evidence.hits.identity[at[0]]:.0%}, {evidence.hits.bits[at[0]]:.0f} bits"
            else:
                closeness = f"cosine {self.reference.cosines(evidence, np.array([row]))[0]:.3f}"
            cited.append(f"{self._base.records[row].id} ({closeness})")
        return "; ".join(cited)

    def _summary(self, row: int) -> str:
        record = self._base.records[row]
        entries = "; ".join(f"{entry} {self._entry_names.get(entry, '')}".strip() for entry in record.interpro)
        terms, numbers = self._ontology.name_specific_terms(record.go), (f"EC {each}" for each in sorted(record.ec))
        return " | ".join(filter(None, [record.name, record.description, terms, entries, "; ".join(numbers)]))


def _voters(evidence: Evidence) -> Indices:
    return np.concatenate([evidence.hits.rows, evidence.neighbours[~np.isin(evidence.neighbours, evidence.hits.rows)]])
