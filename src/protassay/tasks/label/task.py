"""Reading, asking and grading labels."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protassay.core.errors import InputError, listing
from protassay.core.example import Example, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.formats.cache import local_copy
from protassay.formats.enzyme_transfers import Transfers, bundled_transfers, read_transfers
from protassay.formats.records import Record
from protassay.formats.rows import Row, Table
from protassay.metrics.classification import CLASS_METRICS, class_columns
from protassay.metrics.metric import Floats, mean_metric
from protassay.metrics.overlap import set_overlap
from protassay.tasks.confidence import named_labels
from protassay.tasks.label.build import LabelRows
from protassay.tasks.label.cells import LABEL_COLUMNS, MAYBE_MISSING, LabelSyntax, is_entry, split_items
from protassay.tasks.label.classes import Classes
from protassay.tasks.label.enzymes import EC_RECALLS, as_in_truth, claims, ec_recalls, most_specific
from protassay.tasks.label.misfits import why_no_classes
from protassay.tasks.label.sentences import BUNDLED_LIST, label_sentences
from protassay.tasks.label.stated import StatedLabels
from protassay.tasks.task import ID_ALIASES, SEQUENCE_ALIASES, Grade, Layout, Task, TaskOptions, TaskRows, commonest

if TYPE_CHECKING:
    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

Labelled = tuple[str, ...]
"""A protein's distinct labels, as the table orders them."""

_MAX_LISTED = 50
# Listing the EC numbers or entries of a small sample would give its answers away.
_MIN_ROWS_A_LISTED_ID = 5
_NONE = "none"


class LabelTask(Task[Labelled]):
    name, title = "label", "Labels"
    row_maker = LabelRows
    layout = Layout(
        "sequence",
        LABEL_COLUMNS,
        aliases={"id": (*ID_ALIASES, "uid"), "sequence": SEQUENCE_ALIASES},
        telling=("interpro_label", "ec_all", "ec1", "ec2", "ec3", "label_id", "label_name"),
        lists_labels=True,
    )
    metrics = (
        mean_metric("label_f1", "The F1 of the named labels against the true ones, averaged over examples."),
        mean_metric("accuracy", "The share of examples in which the first label named is true."),
        *CLASS_METRICS,
        *(
            mean_metric(name, f"The share of true EC numbers that some named number matches to level {level}.")
            for level, name in enumerate(EC_RECALLS, 1)
        ),
    )
    # The reward named accuracy reads a letter.
    rewards: Sequence[str] = ("label_f1", *EC_RECALLS)
    terminal_metrics = ("accuracy", "macro_f1", "ec_recall4")

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        # All rows of the data set, so that a reply is read alike on any part of it.
        self._stated = StatedLabels(self.rows.all)
        if self.rows.all and not self.classes.has_ec:
            self.rewards = self.rewards[:1]
        if self.options.enzymes:
            # Now, so that a mistake in the file shows before any model is asked.
            self.transfers = read_transfers(local_copy(self.options.enzymes))

    @classmethod
    def answer_columns(cls, table: Table) -> Sequence[str]:
        return super().answer_columns(table)[:1]

    @classmethod
    def fits(cls, table: Table) -> bool:
        return super().fits(table) and not cls.misfit(table)

    @classmethod
    def misfit(cls, table: Table) -> str | None:
        return why_no_classes(table)

    @cached_property
    def classes(self) -> Classes:
        return self._stated.classes

    @cached_property
    def transfers(self) -> Transfers:
        return bundled_transfers()

    @property
    def has_one_label(self) -> bool:
        return self._stated.has_one_label

    def read_answer(self, row: Row) -> Labelled | None:
        return tuple(dict.fromkeys(map(self.classes.spelling, self._stated.of(row)))) or None

    def read_entries(self, row: Row) -> dict[str, str]:
        return dict.fromkeys(filter(is_entry, self._stated.of(row)), "")

    def read_enzymes(self, row: Row) -> Iterable[str]:
        return self._stated.enzymes_of(row)

    def stored_answers(self, record: Record) -> Iterable[Labelled]:
        labels = (*sorted(record.ec) * self.classes.has_ec, *sorted(record.interpro) * self.classes.has_entries)
        return [labels] if labels else []

    def label_parts(self, answer: Labelled) -> frozenset[str]:
        return frozenset(self._graded(answer, self.classes))

    def _graded(self, answer: Labelled, classes: Classes) -> list[str]:
        labels = list(dict.fromkeys(map(classes.spelling, answer)))
        return most_specific(labels, self.transfers) if classes.has_ec else labels

    def answer_cells(self, answer: Labelled) -> dict[str, Any]:
        return {"label": answer[0] if self.has_one_label else list(answer)}

    def prompt(self, question: Question) -> str:
        opening, closing = self._instructions
        return f"{opening}\n\nSequence: {question.sequence}\n\n{closing}"

    @cached_property
    def _instructions(self) -> tuple[str, str]:
        classes, subject = self.classes, "protein fragment" if "seq_fragment" in self.rows.columns else "protein"
        if classes.only_ec:
            asked, kind = f"Which Enzyme Commission (EC) number does this {subject} have?", "EC number"
        elif classes.has_entries and not (classes.has_ec or classes.names):
            asked, kind = f"Which InterPro entry does this {subject} belong to?", "InterPro accession"
        else:
            asked, kind = f"Which class does this {subject} belong to?", "class"
        is_closed = classes.names or len(self._stated.rows) >= _MIN_ROWS_A_LISTED_ID * len(classes.all)
        if 1 < len(classes.all) <= _MAX_LISTED and is_closed:
            asked += f" Choose from: {'; '.join(classes.all)}"
        given = (
            f"one {kind}"
            if self.has_one_label
            else f"each {kind} that applies, likeliest first and joined by semicolons,"
        )
        return asked, f"End your reply with {given} in place of X: [ANSWER]X[/ANSWER]"

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        return {"classes": self.classes.all}

    def named_label(self, text: str) -> str | None:
        items = split_items([text])
        if len(items) != 1:
            return None
        if items[0] in self.classes:
            return self.classes.spelling(items[0])
        ids = self._stated.syntax.ids_in(items[0])
        return ids[0] if len(ids) == 1 else None

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Only the named labels are written, since a classifier may score thousands."""
        if named := named_labels(scores):
            return "; ".join(named)
        best = max(scores, key=scores.__getitem__, default=None)
        return "" if best is None else f"{best} ({scores[best]!r})"

    def lookup(self, reference: "ReferenceSet") -> "Baselines":
        from protassay.tasks.label.baselines import LabelBaselines

        return LabelBaselines(self, reference)

    def truth(self, example: Example[Labelled]) -> str:
        return "; ".join(example.answer)

    def example_of(self, truth: Any) -> Example[Labelled]:
        """The references are all that is known of the classes."""
        self._stated.add(labels := _true_labels(truth, Classes(())))
        return super().example_of(labels)

    def grade(self, reply: str, truth: Any) -> Grade:
        stated = _true_labels(truth, self.classes)
        classes = self.classes if self.classes.all else _classes_of(stated)
        true, confidences = self._graded(stated, classes), classes.read(outside_reasoning(reply))
        named = counted = shown = named_labels(confidences)
        remarks = {"unsure_replies": int(bool(confidences) and not named)}
        recalls = dict.fromkeys(EC_RECALLS, 0.0)
        if classes.has_ec:
            remarks["transferred_numbers"] = sum(label in self.transfers.successors for label in named)
            recalls = ec_recalls(as_in_truth(named, true, self.transfers), true)
            counted, shown = claims(named, true, self.transfers), most_specific(named, self.transfers)
        is_first_true = bool(counted) and counted[0] in true
        counts = {"label_f1": set_overlap(set(counted), set(true)).f1, "accuracy": float(is_first_true), **recalls}
        if not confidences:
            return Grade(None, counts, unparsed_reason=why_no_answer(reply, "the answer names no label"))
        return Grade("; ".join(shown) or _NONE, counts, dict.fromkeys(counted).keys(), remarks=remarks)

    def grade_example(self, example: Example[Labelled], replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        unknown = sum(label not in self._known_labels for label in grade.parts)
        return replace(grade, remarks={**grade.remarks, "unknown_labels": unknown})

    @cached_property
    def _known_labels(self) -> Set[str]:
        labels = self.classes.all
        return {*labels, *map(self.transfers.current, labels)} if self.classes.has_ec else set(labels)

    def majority(self, grades: Sequence[Grade]) -> float | None:
        return commonest(grades).counts["label_f1"] if self.has_one_label else None

    def pooled_columns(self, answers: Sequence[Labelled], grades: Sequence[Grade]) -> dict[str, Floats]:
        true = [self._graded(answer, self.classes) for answer in answers]
        return class_columns(true, [list(grade.parts) for grade in grades])

    def metric_settings(self) -> dict[str, str]:
        names = (metric.name for metric in self.metrics if self.classes.has_ec or metric.name not in EC_RECALLS)
        how = f"labels:final-answer|named-from:{MIN_CONFIDENCE}|classes:{self.classes.signature}"
        return dict.fromkeys(names, f"{how}|transfers:{self.transfers.digest}" if self.classes.has_ec else how)

    def grader_state(self) -> dict[str, Any]:
        transfers = self.transfers.successors if self.classes.has_ec else None
        return {"classes": self.classes.all, "has_enzymes": self.classes.has_ec, "transfers": transfers}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        self.classes = Classes(state.get("classes") or (), has_enzymes=state.get("has_enzymes"))
        if state.get("transfers") is not None:
            self.transfers = Transfers(state["transfers"])

    def details(self, answers: Sequence[Labelled]) -> dict[str, str | int | float]:
        true = list(map(self.label_parts, answers))
        details: dict[str, str | int | float] = {"classes": len(set(chain(*true)))}
        training = filter(None, map(self.read_answer, self.rows.training))
        if trained := set(chain.from_iterable(map(self.label_parts, training))):
            details["unseen_labels"] = sum(trained.isdisjoint(labels) for labels in true)
        if self.classes.has_ec:
            details["transferred_numbers"] = sum(label in self.transfers.successors for label in chain(*answers))
            details["enzymes"] = Path(self.options.enzymes).name if self.options.enzymes else BUNDLED_LIST
        if lookalikes := self.classes.lookalikes:
            details["lookalike_classes"] = listing(" and ".join(names) for names in lookalikes)
        if marks := MAYBE_MISSING.intersection(self.classes.all):
            details["classes_like_missing"] = listing(sorted(marks))
        return details

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        return label_sentences(summary)


_classes_of = lru_cache(maxsize=1024)(Classes)


@lru_cache(maxsize=1024)
def _spelled_alone(items: Labelled, has_enzymes: bool) -> Labelled:
    return tuple(LabelSyntax(items, has_enzymes=has_enzymes).labels(items))


def _true_labels(truth: Any, classes: Classes) -> Labelled:
    texts = truth if isinstance(truth, Iterable) and not isinstance(truth, str) else [truth]
    items = tuple(split_items(str(text) for text in texts if text is not None))
    if not all(item in classes for item in items):
        items = _spelled_alone(items, classes.has_ec)
    if not items:
        raise InputError("a reference holds no label; expected a label, or a list of labels")
    return tuple(dict.fromkeys(items))
