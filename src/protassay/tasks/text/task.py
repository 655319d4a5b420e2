"""Reading, asking and grading descriptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from protassay.core.errors import InputError
from protassay.core.example import AnyExample, Example, Question
from protassay.core.ontology import Ontology
from protassay.core.replies import final_text, why_no_answer
from protassay.core.text import composed, encodable
from protassay.formats.cache import cached, content_digest
from protassay.formats.obo import load_ontology
from protassay.formats.records import describe_function
from protassay.formats.remote import local_copy
from protassay.formats.rows import Row, Table
from protassay.metrics.overlap import Overlap, set_overlap
from protassay.metrics.vocabulary import Vocabulary, build_vocabulary, entity_key
from protassay.tasks.layout import ID_ALIASES, Layout
from protassay.tasks.task import Grade, Task, TaskOptions, TaskRows
from protassay.tasks.text.content import CONTENT_FORMULA, ContentMatch
from protassay.tasks.text.hedges import committed
from protassay.tasks.text.meteor import meteor
from protassay.tasks.text.phrasing import bleu_counts, metadata_words, rouge, words
from protassay.tasks.text.resources import bundled_vocabulary, load_tokenizer, read_entities
from protassay.tasks.text.scores import ENTITY_SCORES, ROUGES, TEXT_METRICS

_UNIPROT_COMMENTS = ("function_cc", "catalytic_activity")
_DEFAULT_INSTRUCTION = "Describe the function of the protein with this sequence."


@dataclass(frozen=True)
class Description:
    text: str
    metadata: str


class _Layout(Layout):
    def prepare(self, table: Table) -> None:
        if {"description", "output"}.isdisjoint(table.columns):
            table.columns.append("description")
            for row in table.rows:
                description, reactions = describe_function(*map(row.text, _UNIPROT_COMMENTS))
                row.put("description", description)
                row.put("metadata", row.cells.get("metadata") or reactions)


class TextTask(Task[Description]):
    name = "text"
    layout = _Layout(
        "sequence",
        ("description",),
        optional=("instruction", "metadata"),
        aliases={"id": ID_ALIASES, "sequence": ("input",), "description": ("output", *_UNIPROT_COMMENTS)},
        telling=("metadata",),
        answer_name="description",
    )
    metrics = TEXT_METRICS
    rewards = ("entity_f1", "content_score")

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        self._listed = [names for source in self.options.entities for names in read_entities(local_copy(source))]
        tokenizer = self.options.tokenizer
        self._tokenize, self._tokenizer = load_tokenizer(tokenizer) if tokenizer else (words, "words")
        self.is_as_rapm = self.options.protocol == "rapm"
        if self.options.ontology:
            # Now, so that a mistake in the file shows before any model is asked.
            self.ontology = load_ontology(self.options.ontology)

    @cached_property
    def ontology(self) -> Ontology:
        return load_ontology(None)

    @cached_property
    def _described(self) -> list[tuple[str, str]]:
        """All rows of the data set, so that the vocabulary is the same for any part of it."""
        return [(row.text("description"), row.text("metadata", join=" | ")) for row in self.rows.all]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if self._described or self._listed or self.options.ontology:
            return self.vocabulary_of(self._described)
        return bundled_vocabulary()

    def vocabulary_of(self, described: Sequence[tuple[str, str]]) -> Vocabulary:
        """Return the vocabulary for pairs of a description and its metadata."""
        ontology, listed = self.ontology, self._listed
        name = f"vocabularies/{content_digest([ontology.names, ontology.synonyms, listed, *described])}"
        return Vocabulary(cached(name, lambda: build_vocabulary(described, ontology, listed).entities))

    def read_answer(self, row: Row) -> Description | None:
        text = row.text("description")
        return Description(text, row.text("metadata", join=" | ")) if text else None

    def label_parts(self, answer: Description) -> frozenset[str]:
        return self.vocabulary.extract(committed(answer.text))

    def read_question(self, row: Row) -> Question:
        return Question(
            self.layout.read_sequence(row), {"instruction": row.text("instruction") or _DEFAULT_INSTRUCTION}
        )

    def prompt(self, question: Question) -> str:
        return f"{question.fields['instruction']}\n\nSequence: {question.sequence}"

    def truth(self, example: Example[Description]) -> str:
        return example.answer.text

    def example_of(self, truth: Any) -> AnyExample:
        return super().example_of(Description(true_text(truth), ""))

    def grade(self, reply: str, truth: Any) -> Grade:
        text, truth = encodable(final_text(reply)), true_text(truth)
        claimed, truth = committed(text), committed(truth)
        predicted, found = self.compare_entities(claimed, truth)
        counts = {f"entity_{name}": score for name, score in found._asdict().items()}
        counts["content_score"] = ContentMatch(claimed, truth).score
        if not text:
            return Grade(None, counts, unparsed_reason=why_no_answer(reply, "the reply is empty"))
        return Grade(" | ".join(sorted(predicted, key=entity_key)), counts, predicted, answer_text=text)

    def compare_entities(self, text: str, truth: str) -> tuple[frozenset[str], Overlap]:
        predicted, expected = self.vocabulary.extract(text), self.vocabulary.extract(truth)
        # Where there is no entity to find, only the reference itself is known to be right.
        if text and not expected and entity_key(text) == entity_key(truth):
            return predicted, Overlap(1.0, 1.0, 1.0)
        return predicted, set_overlap(predicted, expected)

    def grade_example(self, example: Example[Description], replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        text, truth = texts = grade.answer_text, true_text(example.answer.text)
        entities = (sorted(side, key=entity_key) for side in (grade.parts, self.label_parts(example.answer)))
        tokens = [self._tokenize(side) for side in texts]
        reduced = [self._tokenize(metadata_words(side, composed(example.answer.metadata))) for side in texts]
        counts = {
            **bleu_counts("entity_bleu", *entities),
            **bleu_counts("meta_bleu", *reduced),
            **bleu_counts("bleu", *tokens),
            **rouge(text, truth),
            "meteor": meteor(*tokens),
            "meta_meteor": meteor(*reduced),
            "exact_match": text == truth,
        }
        return replace(grade, counts=grade.counts | counts)

    def metric_settings(self) -> dict[str, str]:
        entities = f"vocabulary:{self.vocabulary.digest}|ontology:{self.ontology.release}"
        tokens = f"tokenizer:{self._tokenizer}|smoothing:none|counts:nltk"
        stems = f"tokenizer:{self._tokenizer}|stemmer:porter|synonyms:none"
        has_metadata = any(metadata for _, metadata in self._described)
        return {
            "content_score": f"formula:{CONTENT_FORMULA}",
            **dict.fromkeys(ENTITY_SCORES, entities),
            **dict.fromkeys(("entity_bleu2", "entity_bleu4"), f"{entities}|smoothing:none"),
            **dict.fromkeys((("meta_bleu2", "meta_bleu4") if has_metadata else ()) + ("bleu2", "bleu4"), tokens),
            **dict.fromkeys(ROUGES, "tokenizer:rouge-score|stemmer:none"),
            **dict.fromkeys(("meteor",) + (("meta_meteor",) if has_metadata else ()), stems),
            "exact_match": "whitespace:trimmed",
        }


def true_text(truth: Any) -> str:
    if not isinstance(truth, str):
        raise InputError(f"the reference for a description must be text, not {type(truth).__name__}")
    return composed(encodable(truth)).strip()
