"""Protein-to-text: describe a sequence as an instruction asks."""

import json
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from protassay.core.example import Example, Question
from protassay.core.replies import marked_answers, outside_reasoning, why_no_answer
from protassay.core.text import composed, encodable
from protassay.formats.downloads import local_copy
from protassay.formats.entity_lists import read_entities
from protassay.formats.obo import load_ontology
from protassay.formats.rows import Row
from protassay.formats.sequences import read_sequence
from protassay.formats.tokenizers import load_tokenizer
from protassay.metrics.bleu import bleu_counts, bleu_metric, metadata_words, words
from protassay.metrics.entities import Vocabulary, entity_key
from protassay.metrics.metric import Metric, mean_metric
from protassay.metrics.overlap import Overlap, set_overlap
from protassay.metrics.rouge import ROUGE_METRICS, rouge
from protassay.metrics.vocabulary import build_vocabulary
from protassay.tasks.task import Grade, Task, TaskOptions

UNIPROT_COMMENTS = ("function_cc", "catalytic_activity")
_DEFAULT_INSTRUCTION = "Describe the function of the protein with this sequence."


@dataclass(frozen=True)
class TextQuestion(Question):
    instruction: str

    @property
    def wording(self) -> tuple[str, ...]:
        return self.sequence, self.instruction


@dataclass(frozen=True)
class Description:
    text: str
    metadata: str


def final_text(reply: str) -> str:
    """Return the answer outside the reasoning: a JSON object's description, the part marked as the answer, or all.

    >>> final_text('<think>hm</think>{"description": "Binds ATP."}'), final_text("<answer>A kinase.</answer> I hope.")
    ('Binds ATP.', 'A kinase.')
    """
    text = outside_reasoning(reply)
    answer = _described(text) or next(filter(None, marked_answers(text)), "")
    return _described(answer) or answer


def _described(text: str) -> str | None:
    start = text.rfind("```json") + len("```json") if "```json" in text else 0
    if not text[start:].lstrip("` \r\n").startswith("{"):
        return None
    try:
        fields, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{", start))
    except (ValueError, RecursionError):
        return None
    described = next((fields[key] for key in ("description", "final_answer", "answer") if key in fields), None)
    return composed(encodable(described)).strip() if isinstance(described, str) else None


def entity_overlap(predicted: Set[str], expected: Set[str], text: str, reference: str) -> Overlap:
    # Where there is no entity to find, only the reference itself is known to be right.
    if text and not expected and entity_key(text) == entity_key(reference):
        return Overlap(1.0, 1.0, 1.0)
    return set_overlap(predicted, expected)


class TextTask(Task[TextQuestion, Description]):
    name = "text"
    context = ("sequence",)

    def __init__(self, rows: Sequence[Row], options: TaskOptions) -> None:
        """`rows` are all rows of the data set, so that the vocabulary is the same for any part of it."""
        self._ontology = load_ontology(options.ontology)
        self._listed = [names for source in options.entities for names in read_entities(local_copy(source))]
        self._tokenize, self._tokenizer = load_tokenizer(options.tokenizer) if options.tokenizer else (words, "words")
        self._references = [(row.text("description"), row.text("metadata", join=" | ")) for row in rows]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return build_vocabulary(self._references, self._ontology, self._listed)

    @cached_property
    def metrics(self) -> Sequence[Metric]:
        settings = f"vocabulary:{self.vocabulary.digest}|ontology:{self._ontology.release}"
        families = ["meta_bleu", "bleu"] if any(metadata for _, metadata in self._references) else ["bleu"]
        tokenizer = f"tokenizer:{self._tokenizer}"
        return [
            *(mean_metric(f"entity_{name}", settings) for name in ("f1", "precision", "recall")),
            *(bleu_metric("entity_bleu", order, settings) for order in (2, 4)),
            *(bleu_metric(family, order, tokenizer) for family in families for order in (2, 4)),
            *ROUGE_METRICS,
            mean_metric("exact_match", "whitespace:trimmed"),
        ]

    def read_sequence(self, row: Row) -> str:
        return read_sequence(row, "sequence")

    def read_question(self, row: Row) -> TextQuestion:
        return TextQuestion(self.read_sequence(row), row.text("instruction") or _DEFAULT_INSTRUCTION)

    def read_answer(self, row: Row) -> Description | None:
        text = row.text("description")
        return Description(text, row.text("metadata", join=" | ")) if text else None

    def prompt(self, question: TextQuestion) -> str:
        return f"{question.instruction}\n\nSequence: {question.sequence}"

    def grade(self, example: Example[TextQuestion, Description], reply: str) -> Grade:
        text, reference = final_text(reply), composed(example.answer.text)
        predicted, expected = self.vocabulary.extract(text), self.vocabulary.extract(reference)
        entities = entity_overlap(predicted, expected, text, reference)
        ordered = sorted(predicted, key=entity_key)
        reduced = (metadata_words(side, composed(example.answer.metadata)) for side in (text, reference))
        counts = {
            **{f"entity_{name}": score for name, score in entities._asdict().items()},
            **bleu_counts("entity_bleu", ordered, sorted(expected, key=entity_key)),
            **bleu_counts("meta_bleu", *map(self._tokenize, reduced)),
            **bleu_counts("bleu", self._tokenize(text), self._tokenize(reference)),
            **rouge(text, reference),
            "exact_match": text == reference,
        }
        if not text:
            return Grade(None, counts, unparsed_reason=why_no_answer(reply, "the reply is empty"))
        return Grade(" | ".join(ordered), counts, predicted)

    def label(self, answer: Description) -> Hashable:
        return self.label_parts(answer) or entity_key(answer.metadata or answer.text)

    def label_parts(self, answer: Description) -> frozenset[str]:
        return self.vocabulary.extract(answer.text)

    def show_answer(self, example: Example[TextQuestion, Description]) -> str:
        return example.answer.text

    def details(self, answers: Sequence[Description]) -> dict[str, str | int | float]:
        without = sum(not self.vocabulary.extract(answer.text) for answer in answers)
        return {"ontology": self._ontology.release, "references_without_entities": without}
