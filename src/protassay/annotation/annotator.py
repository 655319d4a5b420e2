"""Annotating new proteins from a knowledge base, with the evidence."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protassay.alignment.alphabet import Indices
from protassay.alignment.index import Hits
from protassay.annotation.findings import NO_EVIDENCE, Annotation, Finding, Hit, Query, Term
from protassay.annotation.naming import keeping_stated, name_protein
from protassay.annotation.taxa import Taxa, impossible_terms, misleading_terms, with_descendants
from protassay.annotation.terms import too_general_terms
from protassay.core.progress import notices
from protassay.formats.obo import load_ontology
from protassay.metrics.fmax import ScoredTerms
from protassay.retrieval.evidence.embedding import EMBEDDING
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.heritability import Discount, Heritability
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from protassay.retrieval.rapm import JSON_ANSWER, AnnotationFinder, Fusion
from protassay.retrieval.reference import ReferenceSet

_SUPPORTERS_SHOWN, _HITS_SHOWN = 3, 5
# How much surer than its listed descendants a GO term must be, to be listed too.
_WORTH_A_ROW = 0.1
_INSTRUCTION = "Describe the likely function of this protein, and say how sure that is."


@dataclass(frozen=True)
class Wanted:
    findings_from: float | None
    scores_from: float | None
    """The least confidence to list; None where no output needs that part."""
    prompts: Fusion | None
    taxa: Taxa
    excluded: tuple[int, ...]
    """GO terms, by their numbers in the base's ontology."""


class _Supported(NamedTuple):
    label: int
    """Or for a description, the row that it is copied from."""
    score: float
    holders: Indices
    """The hits and neighbours that have it, closest first."""


class Annotator:
    def __init__(self, base: KnowledgeBase, reference: ReferenceSet, wanted: Wanted) -> None:
        self._base, self._reference, self._wanted = base, reference, wanted
        self._consensuses = dict(base.consensuses(reference))
        self._ontology = load_ontology(base.ontology_file)
        self._entry_names = base.entry_names
        self.too_general = too_general_terms(self._ontology, base.ontology_file)
        self.heritability = base.heritability(reference) if base.info.with_go else Heritability()
        self._marks: dict[tuple[str, ...], tuple[NDArray[np.bool_], NDArray[np.bool_]]] = {}
        if rough := [kind for kind, consensus in self._consensuses.items() if not consensus.ranker.trees]:
            notices.warning(
                "The base has too few related proteins to calibrate on; %s confidences are rough.", ", ".join(rough)
            )

    @property
    def identity(self) -> str:
        """All that the annotations depend on, besides the queries."""
        reference = self._reference
        searched = reference.searcher.engine_name, reference.hide_from_identity, bool(reference.embeddings)
        return repr((self._base.info.data, searched, self._wanted))

    def annotate(self, queries: Sequence[Query]) -> Iterator[Annotation]:
        found = self._reference.retrieve([query.sequence for query in queries if not query.fault])
        found = self._reference.complete(found)
        self._reference.keep_latest(0)
        kinds = ["go"] if self._wanted.findings_from is None else list(self._consensuses)
        predicted = zip(found, *(self._predict(kind, found) for kind in kinds), strict=True)
        for query in queries:
            if query.fault:
                yield Annotation(query.id, description=query.description, note=f"Skipped: {query.fault}.")
            else:
                evidence, *by_kind = next(predicted)
                yield self._annotation(query, evidence, dict(zip(kinds, by_kind, strict=True)))

    def _predict(self, kind: str, found: Sequence[Evidence]) -> Iterable[ScoredTerms]:
        scored = self._consensuses[kind].predict(found)
        return self._discount.applied([each.hits for each in found], scored) if kind == "go" else scored

    @cached_property
    def _discount(self) -> Discount:
        excluded = with_descendants(self._ontology, set(self._wanted.excluded))
        return Discount(self.heritability, self._base.records, self._base.labels["go"], self._ontology, excluded)

    def _annotation(self, query: Query, evidence: Evidence, likely: dict[str, ScoredTerms]) -> Annotation:
        wanted, records, hits = self._wanted, self._base.records, evidence.hits
        made = Annotation(query.id, len(query.sequence), wanted.taxa.to_report(query.stated.taxon), query.description)
        impossible, unlisted = self._left_out(wanted.taxa.given or query.stated.taxon)
        if wanted.scores_from is not None and len(evidence.rows):
            terms, scores = likely["go"]
            kept = (confident := scores >= wanted.scores_from) & ~impossible[terms]
            made.scores = list(
                zip((self._ontology.ids[term] for term in terms[kept]), scores[kept].tolist(), strict=True)
            )
            made.removed_scores = int(confident.sum() - kept.sum())
        if (least := wanted.findings_from) is None:
            return made
        cited: list[int] = []
        for kind, (terms, scores) in likely.items():
            if kind == "description":
                supported = self._description(evidence, likely[kind], least)
            else:
                supported = self._supported(kind, evidence, terms[scores >= least], scores[scores >= least].tolist())
            if kind == "go":
                made.removed = sum(bool(unlisted[each.label]) for each in self._specific(supported))
                supported = self._specific([each for each in supported if not unlisted[each.label]])
                supported.sort(key=lambda each: self._ontology.ids[each.label] in self.too_general)
                made.terms = list(map(self._term, sorted(supported, key=self._information, reverse=True)))
            made.findings += (self._finding(kind, evidence, each) for each in supported)
            cited += (row for each in supported for row in each.holders[:_SUPPORTERS_SHOWN].tolist())
        inferred = name_protein(hits, records, made.findings)
        named = keeping_stated(inferred, query.stated)
        made.product, made.product_source = named.product, named.source
        made.inferred_product, made.inferred_source = inferred.product, inferred.source
        made.gene, made.ec, made.note = named.gene, list(named.ec), named.note
        shown = {*range(len(hits))[:_HITS_SHOWN], *named.witnesses, *np.flatnonzero(np.isin(hits.rows, cited)).tolist()}
        made.hits = [self._hit(hits, at) for at in sorted(shown)]
        if not made.findings:
            weak = Finding("weak evidence", evidence=self._cite(evidence, hits.rows))
            made.findings = [weak if len(hits) else NO_EVIDENCE]
        if wanted.prompts:
            task = f"{_INSTRUCTION}\n\nSequence: {evidence.sequence}"
            made.prompt = "\n\n".join([self._finder.block(evidence, self._summary), task, JSON_ANSWER])
        return made

    def _hit(self, hits: Hits, place: int) -> Hit:
        record, aligned = self._base.records[hits.rows[place]], hits.alignment(place)
        return Hit(
            record.id,
            record.name,
            identity=round(aligned.identity, 3),
            bits=round(hits.bits[place]),
            start=aligned.query_start + 1,
            stop=aligned.query_stop,
            length=len(record.sequence),
            evalue=float(f"{hits.evalue(place):.2g}"),
            hit_start=aligned.target_start + 1,
            hit_stop=aligned.target_stop,
        )

    def _left_out(self, taxon: str) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Mark the terms that are impossible in a taxon, and those that are not worth listing for it."""
        # Related taxa mostly share their rules.
        if (rules := tuple(self._wanted.taxa.forbidden.get(taxon, ()))) not in self._marks:
            impossible = impossible_terms(self._ontology, rules)
            self._marks[rules] = impossible, misleading_terms(self._ontology, impossible)
        return self._marks[rules]

    @cached_property
    def _finder(self) -> AnnotationFinder:
        commonest_kind = max(self._base.labels.values(), key=lambda labels: labels.covered.any(axis=1).sum())
        keys = ((record.description, record.go, frozenset(record.interpro), record.ec) for record in self._base.records)
        assert self._wanted.prompts
        return AnnotationFinder(self._reference, commonest_kind, keys, self._wanted.prompts)

    def _supported(self, kind: str, evidence: Evidence, labels: Indices, scores: list[float]) -> list[_Supported]:
        voters = evidence.rows
        holders = self._base.labels[kind].dense(voters, labels).T > 0
        found = zip(labels.tolist(), scores, holders, strict=True)
        return [_Supported(label, score, voters[holds]) for label, score, holds in found if holds.any()]

    def _specific(self, terms: Sequence[_Supported]) -> list[_Supported]:
        # The best score listed below each term. Children have higher numbers than their parents.
        below: defaultdict[int, float] = defaultdict(lambda: -1)
        for term, score, _ in sorted(terms, key=lambda each: -each.label):
            if score > below[term] + _WORTH_A_ROW:
                for ancestor in self._ontology.closure(self._ontology.parents[term]):
                    below[ancestor] = max(below[ancestor], score)
        return [each for each in terms if each.score > below[each.label] + _WORTH_A_ROW]

    def _information(self, term: _Supported) -> float:
        """Return the bits that a term is expected to tell: more if it is rare in the base, and if it is likely."""
        labels = self._base.labels["go"]
        bits = math.log2((labels.group_sizes[labels.groups[term.label]] + 1) / labels.holders[term.label])
        return 0 if self._ontology.ids[term.label] in self.too_general else term.score * bits

    def _term(self, term: _Supported) -> Term:
        name = self._ontology.ids[term.label]
        return Term(name, self._ontology.aspect(name), self._base.records[term.holders[0]].id)

    def _finding(self, kind: str, evidence: Evidence, found: _Supported) -> Finding:
        label, name = None, None
        if kind == "description":
            name = self._base.records[found.label].description
        else:
            label = self._base.labels[kind].names[found.label]
            name = self._ontology.names[found.label] if kind == "go" else self._entry_names.get(label)
        return Finding(kind, label, name, found.score, len(found.holders), self._cite(evidence, found.holders))

    def _description(self, evidence: Evidence, likely: ScoredTerms, least: float) -> list[_Supported]:
        """Choose the description with the best expected F1; its confidence is the share expected to hold."""
        labels, voters = self._base.labels["description"], evidence.rows
        if not len(voters := voters[labels.covered[voters, 0]]):
            return []
        right = labels.dense(voters, likely.terms) @ likely.scores
        sizes = np.array([len(labels.of(row)) for row in voters.tolist()])
        best = int(np.argmax(right / (sizes + likely.scores.sum())))
        if (confidence := round(float(right[best] / sizes[best]), 4)) < least:
            return []
        same = voters[[np.array_equal(labels.of(row), labels.of(voters[best])) for row in voters.tolist()]]
        return [_Supported(int(voters[best]), confidence, same)]

    def _cite(self, evidence: Evidence, rows: Indices) -> str:
        cited = []
        for row in rows[:_SUPPORTERS_SHOWN].tolist():
            if len(at := np.flatnonzero(evidence.hits.rows == row)):
                closeness = f"identity {evidence.hits.identity[at[0]]:.0%}, {evidence.hits.bits[at[0]]:.0f} bits"
            else:
                closeness = f"cosine {evidence.matches[EMBEDDING].scores_of(np.array([row]))[0]:.3f}"
            cited.append(f"{self._base.records[row].id} ({closeness})")
        return "; ".join(cited)

    def _summary(self, row: int) -> str:
        record = self._base.records[row]
        entries = "; ".join(f"{entry} {self._entry_names.get(entry, '')}".strip() for entry in record.interpro)
        terms, numbers = self._ontology.name_specific_terms(record.go), (f"EC {each}" for each in sorted(record.ec))
        return " | ".join(filter(None, [record.name, record.description, terms, entries, "; ".join(numbers)]))
