"""What reports say of descriptions."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, ClassVar

from protassay.tasks.report import Details, Report
from protassay.tasks.task import Grade
from protassay.tasks.text.content import ContentMatch
from protassay.tasks.text.hedges import committed
from protassay.tasks.text.rapm_protocol import paper_leakage, protocol_sentences
from protassay.tasks.text.task import Description, TextTask, true_text

if TYPE_CHECKING:
    import polars as pl

    from protassay.core.summary import Summary


class TextReport(Report):
    task: TextTask

    title = "Protein to text"
    terminal_metrics = ("judge", "entity_f1", "rouge_l")
    baseline_meanings: ClassVar = {"known": "what the old files said of the protein, under any evidence"}

    def compare_parts(self, answer: Description, grade: Grade) -> Mapping[str, Set[str]]:
        return ContentMatch(committed(grade.answer_text), committed(true_text(answer.text))).explanation

    def details(self, answers: Sequence[Description]) -> Details:
        without = sum(not self.task.vocabulary.extract(answer.text) for answer in answers)
        return {"ontology": self.task.ontology.release, "references_without_entities": without}

    def leakage_details(self, examples: "pl.DataFrame") -> dict[str, float]:
        return paper_leakage(examples) if self.task.is_as_rapm else {}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        yield from protocol_sentences(summary.details)
        if without := summary.details.get("references_without_entities"):
            yield f"{without:,} references name no known entity, so only their exact words earn an entity F1."
