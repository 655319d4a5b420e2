"""Reading, asking and grading descriptions."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from protassay.core.errors import InputError
from protassay.core.example import AnyExample, Example, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.core.ontology import Ontology
from protassay.core.progress import notices
from protassay.core.replies import marked_answers, outside_reasoning, why_no_answer
from protassay.core.text import composed, encodable
from protassay.formats.cache import cached, content_digest, local_copy
from protassay.formats.obo import load_ontology
from protassay.formats.records import Record, describe_function
from protassay.formats.rows import Row, Table
from protassay.metrics.overlap import Overlap, set_overlap
from protassay.metrics.vocabulary import Vocabulary, build_vocabulary, entity_key
from protassay.tasks.task import ID_ALIASES, Grade, Layout, Task, TaskOptions, TaskRows
from protassay.tasks.text.build import TextRows
from protassay.tasks.text.content import CONTENT_FORMULA, ContentMatch
from protassay.tasks.text.hedges import committed
from protassay.tasks.text.meteor import meteor
from protassay.tasks.text.phrasing import bleu_counts, metadata_words, rouge, words
from protassay.tasks.text.rapm_protocol import RAPM_RETRIEVAL, paper_leakage, protocol_sentences
from protassay.tasks.text.resources import bundled_vocabulary, load_tokenizer, read_entities
from protassay.tasks.text.rubric import RUBRIC
from protassay.tasks.text.scores import ENTITY_SCORES, ROUGES, TEXT_METRICS

if TYPE_CHECKING:
    import polars as pl

    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

_UNIPROT_COMMENTS = ("function_cc", "catalytic_activity")
_DEFAULT_INSTRUCTION = "Describe the function of the protein with this sequence."
_NO_VOCABULARY = (
    "entity_f1 has no grader from a text data set, so it knows only GO's names, and right answers about reactions or "
    "domains score 0. Pass grader= a folder from `protassay export`, or use content_score, which needs none."
)


@dataclass(frozen=True)
class Description:
    text: str
    metadata: str


class TextTask(Task[Description]):
    name, title, answer_name = "text", "Protein to text", "description"
    layout = Layout(
        "sequence",
        ("description",),
        optional=("instruction", "metadata"),
        aliases={"id": ID_ALIASES, "sequence": ("input",), "description": ("output", *_UNIPROT_COMMENTS)},
        telling=("metadata",),
    )
    row_maker = TextRows
    metrics = TEXT_METRICS
    rewards = ("entity_f1", "content_score")
    takes, rubric = ("rapm",), RUBRIC
    terminal_metrics = ("judge", "entity_f1", "rouge_l")

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        self._listed = [names for source in self.options.entities for names in read_entities(local_copy(source))]
        tokenizer = self.options.tokenizer
        self._tokenize, self._tokenizer = load_tokenizer(tokenizer) if tokenizer else (words, "words")
        self.is_as_rapm = self.options.protocol == "rapm"
        if self.is_as_rapm:
            self.retrieval = RAPM_RETRIEVAL
        self._should_warn_of_vocabulary = not self.rows.all
        if self.options.ontology:
            # Now, so that a mistake in the file shows before any model is asked.
            self._ontology = load_ontology(self.options.ontology)

    @cached_property
    def _ontology(self) -> Ontology:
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
        ontology, listed = self._ontology, self._listed
        name = f"vocabularies/{content_digest([ontology.names, ontology.synonyms, listed, *described])}"
        return Vocabulary(cached(name, lambda: build_vocabulary(described, ontology, listed).entities))

    @classmethod
    def prepare(cls, table: Table) -> None:
        if {"description", "output"}.isdisjoint(table.columns):
            table.columns.append("description")
            for row in table.rows:
                description, reactions = describe_function(*map(row.text, _UNIPROT_COMMENTS))
                row.put("description", description)
                row.put("metadata", row.cells.get("metadata") or reactions)

    def read_answer(self, row: Row) -> Description | None:
        text = row.text("description")
        return Description(text, row.text("metadata", join=" | ")) if text else None

    def stored_answers(self, record: Record) -> Iterable[Description]:
        return [Description(record.description, record.metadata)] if record.description else []

    def label(self, answer: Description) -> Hashable:
        if self.is_as_rapm:
            return answer.metadata or answer.text
        return self.label_parts(answer) or entity_key(answer.metadata or answer.text)

    def label_parts(self, answer: Description) -> frozenset[str]:
        return self.vocabulary.extract(committed(answer.text))

    def answer_cells(self, answer: Description) -> dict[str, Any]:
        return {"description": answer.text, "metadata": answer.metadata}

    def read_question(self, row: Row) -> Question:
        return Question(self.read_sequence(row), {"instruction": row.text("instruction") or _DEFAULT_INSTRUCTION})

    def wording(self, question: Question) -> tuple[str, ...]:
        return question.sequence, question.fields["instruction"]

    def prompt(self, question: Question) -> str:
        return f"{question.fields['instruction']}\n\nSequence: {question.sequence}"

    def named_label(self, text: str) -> str | None:
        return text if entity_key(text) in self.vocabulary.entities else None

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Only the named labels are written, since a classifier may score thousands."""
        if named := [name for name, score in scores.items() if score >= MIN_CONFIDENCE]:
            return "; ".join(named)
        best = max(scores, key=scores.__getitem__, default=None)
        return "" if best is None else f"{best} (confidence {scores[best]!r})"

    def lookup(self, reference: "ReferenceSet") -> "Baselines":
        from protassay.tasks.text.baselines import TextBaselines

        return TextBaselines(self, reference)

    def truth(self, example: Example[Description]) -> str:
        return example.answer.text

    def example_of(self, truth: Any) -> AnyExample:
        return super().example_of(Description(_true_text(truth), ""))

    def grade(self, reply: str, truth: Any) -> Grade:
        text, truth = encodable(final_text(reply)), _true_text(truth)
        claimed, truth = committed(text), committed(truth)
        predicted, found = self._entities(claimed, truth)
        counts = {f"entity_{name}": score for name, score in found._asdict().items()}
        counts["content_score"] = ContentMatch(claimed, truth).score
        if not text:
            return Grade(None, counts, unparsed_reason=why_no_answer(reply, "the reply is empty"))
        return Grade(" | ".join(sorted(predicted, key=entity_key)), counts, predicted, answer_text=text)

    def load_tables(self, reward: str) -> None:
        if reward == "content_score":
            ContentMatch("A kinase.", "A kinase.")
        else:
            self.vocabulary.extract("")

    def reward(self, name: str, reply: str, truth: Any) -> float:
        """Return one count of `grade`, without the work that only the other needs."""
        text, truth = committed(encodable(final_text(reply))), committed(_true_text(truth))
        if name == "content_score":
            return ContentMatch(text, truth).score
        if self._should_warn_of_vocabulary:
            self._should_warn_of_vocabulary = False
            notices.warning(_NO_VOCABULARY)
        return self._entities(text, truth)[1].f1

    def _entities(self, text: str, truth: str) -> tuple[frozenset[str], Overlap]:
        predicted, expected = self.vocabulary.extract(text), self.vocabulary.extract(truth)
        # Where there is no entity to find, only the reference itself is known to be right.
        if text and not expected and entity_key(text) == entity_key(truth):
            return predicted, Overlap(1.0, 1.0, 1.0)
        return predicted, set_overlap(predicted, expected)

    def grade_example(self, example: Example[Description], replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        text, truth = texts = grade.answer_text, _true_text(example.answer.text)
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
        entities = f"vocabulary:{self.vocabulary.digest}|ontology:{self._ontology.release}"
        tokens = f"tokenizer:{self._tokenizer}|smoothing:none|counts:nltk"
        stems = f"tokenizer:{self._tokenizer}|stemmer:porter|synonyms:none"
        has_metadata = any(metadata for _, metadata in self._described)
        return {
            "content_score": f"formula:{CONTENT_FORMULA}",
            **dict.fromkeys(ENTITY_SCORES, entities),
            **dict.fromkeys(("entity_bleu2", "entity_bleu4"), f"{entities}|smoothing:none"),
            **dict.fromkeys(("meta_bleu2", "meta_bleu4") * has_metadata + ("bleu2", "bleu4"), tokens),
            **dict.fromkeys(ROUGES, "tokenizer:rouge-score|stemmer:none"),
            **dict.fromkeys(("meteor",) + ("meta_meteor",) * has_metadata, stems),
            "exact_match": "whitespace:trimmed",
        }

    def grader_state(self) -> dict[str, Any]:
        return {"vocabulary": dict(sorted(self.vocabulary.entities.items()))}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        if state.get("vocabulary") is not None:
            self.vocabulary = Vocabulary(state["vocabulary"])
            self._should_warn_of_vocabulary = False

    def compare_parts(self, answer: Description, grade: Grade) -> Mapping[str, Set[str]]:
        return ContentMatch(committed(grade.answer_text), committed(_true_text(answer.text))).explanation

    def details(self, answers: Sequence[Description]) -> dict[str, str | int | float]:
        without = sum(not self.vocabulary.extract(answer.text) for answer in answers)
        return {"ontology": self._ontology.release, "references_without_entities": without}

    def leakage_details(self, examples: "pl.DataFrame") -> dict[str, float]:
        return paper_leakage(examples) if self.is_as_rapm else {}

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        yield from protocol_sentences(summary.details)
        if without := summary.details.get("references_without_entities"):
            yield f"{without:,} references name no known entity, so only their exact words earn an entity F1."


def _true_text(truth: Any) -> str:
    if not isinstance(truth, str):
        raise InputError(f"the reference for a description must be text, not {type(truth).__name__}")
    return composed(encodable(truth)).strip()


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
