"""What reports say of GO terms."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, ClassVar

from protassay.core.errors import listing
from protassay.core.ontology import ASPECTS, newer_terms_notice
from protassay.tasks.go.known import GoTerms, Known, known_ids
from protassay.tasks.go.task import GoTask
from protassay.tasks.report import Details, Report
from protassay.tasks.task import Grade

if TYPE_CHECKING:
    from protassay.core.summary import Summary

_REMARKED_IDS = {
    "unknown_ids": "Ids that the release lacks",
    "remapped_ids": "Ids that it remaps",
    "unscored_ids": "Ids in rated replies for which no score could be read, and which count as 1",
}


class GoReport(Report):
    task: GoTask

    title = "GO term prediction"
    terminal_metrics = ("ontology_f1", "list_fmax", "fmax", "f1")
    groupings: ClassVar = {"setting": "setting"}
    metric_parts: ClassVar = {"aspect": tuple(ASPECTS)}
    baseline_meanings: ClassVar = {
        "speculation": "a copy of the data's go_pred column",
        "known": "what the old files said of the protein, under any evidence",
    }

    def compare_parts(self, answer: GoTerms, grade: Grade) -> Mapping[str, Set[str]]:
        graded = Known.of(self.task.ontology, known_ids(answer)).others(grade.parts)
        lists = self.task.weighted.explain(graded, answer.keys())
        return lists | {"ungraded": lists["ungraded"] | (grade.parts - graded)}

    def label_names(self, labels: Iterable[str]) -> Mapping[str, str]:
        names, resolve = self.task.ontology.names, self.task.ontology.resolve
        return {label: names[terms[0]] for label in labels if (terms := resolve(label))}

    def details(self, answers: Sequence[GoTerms]) -> Details:
        unknown, remapped = self.task.unknown_and_remapped({term for answer in answers for term in answer})
        lacking = sum(self.task.ontology.lacks_any(answer) for answer in answers)
        with_known = sum(bool(known_ids(answer)) for answer in answers)
        return {
            "aspect": self.task.aspect or "all",
            "ontology": self.task.ontology.release,
            "unknown_terms": unknown,
            "remapped_terms": remapped,
            "ia": self.task.weighted.source,
            **({"examples_with_unknown_terms": lacking} if lacking else {}),
            **({"examples_with_known_terms": with_known} if with_known else {}),
            **({"protocol": "bioreason"} if self.task.as_bioreason else {}),
        }

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        details = summary.details
        yield (
            f"Aspect: {details['aspect']}. GO release {details['ontology']} lacks {details['unknown_terms']:,} "
            f"of the reference terms, and has another id for {details.get('remapped_terms', 0):,}."
        )
        if lacking := int(details.get("examples_with_unknown_terms", 0)):
            yield newer_terms_notice(lacking / summary.examples, "examples", details["ontology"], "Fmax leaves out")
        if with_known := int(details.get("examples_with_known_terms", 0)):
            yield (
                f"{with_known:,} examples had terms before, which count neither for nor against. Such a protein's "
                "own earlier row is no leak, so the leakage figures are about the closest other protein."
            )
        if "protocol" in details:
            yield (
                "Fmax is computed as BioReason-Pro's scorer does: every id in the whole reply scores 1, and the roots "
                "count. That paper used the GO release of 2023-01-01."
            )
        elif unscored := [name for name, result in summary.results.items() if not result.gives_scores]:
            yield (
                f"No scores came from {listing(unscored)}. Only a result with scores gets its best threshold in "
                "fmax, so compare a plain list by ontology_f1 or list_fmax."
            )
        for detail, ids in _REMARKED_IDS.items():
            if counts := summary.counts_by_model(detail):
                yield f"{ids}: {counts}."
