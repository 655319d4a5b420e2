"""Reading, asking and grading labels."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from protassay.core.errors import InputError
from protassay.core.example import Example, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.formats.enzyme_transfers import Transfers, bundled_transfers, read_transfers
from protassay.formats.remote import local_copy
from protassay.formats.rows import Row, Table
from protassay.metrics.classification import CLASS_METRICS, class_columns
from protassay.metrics.metric import Floats, mean_metric
from protassay.metrics.overlap import set_overlap
from protassay.tasks.confidence import named_labels
from protassay.tasks.label.cells import LABEL_COLUMNS, LabelSyntax, split_items
from protassay.tasks.label.classes import Classes
from protassay.tasks.label.enzymes import EC_RECALLS, as_in_truth, claims, ec_recalls, most_specific
from protassay.tasks.label.misfits import why_no_classes
from protassay.tasks.label.stated import StatedLabels
from protassay.tasks.label.unknown_classes import UnknownClasses
from protassay.tasks.layout import ID_ALIASES, SEQUENCE_ALIASES, Layout
from protassay.tasks.task import Grade, Task, TaskOptions, TaskRows

Labelled = tuple[str, ...]
"""A protein's distinct labels, as the table orders them."""

_MAX_LISTED = 50
# Listing the EC numbers or entries of a small sample would give its answers away.
_MIN_ROWS_A_LISTED_ID = 5
_NONE = "none"


class _Layout(Layout):
    def answer_columns(self, table: Table) -> Sequence[str]:
        return super().answer_columns(table)[:1]

    def fits(self, table: Table) -> bool:
        return super().fits(table) and not self.misfit(table)

    def misfit(self, table: Table) -> str | None:
        return why_no_classes(table)


class LabelTask(Task[Labelled]):
    name = "label"
    layout = _Layout(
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

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        # All rows of the data set, so that a reply is read alike on any part of it.
        self.stated = StatedLabels(self.rows.all)
        if self.rows.all and not self.classes.has_ec:
            self.rewards = self.rewards[:1]
        if self.options.enzymes:
            # Now, so that a mistake in the file shows before any model is asked.
            self.transfers = read_transfers(local_copy(self.options.enzymes))

    @cached_property
    def classes(self) -> Classes:
        return self.stated.classes

    @cached_property
    def transfers(self) -> Transfers:
        return bundled_transfers()

    @property
    def has_one_label(self) -> bool:
        return self.stated.has_one_label

    def read_answer(self, row: Row) -> Labelled | None:
        return tuple(dict.fromkeys(map(self.classes.spelling, self.stated.of(row)))) or None

    def label_parts(self, answer: Labelled) -> frozenset[str]:
        return frozenset(self._graded(answer, self.classes))

    def _graded(self, answer: Labelled, classes: Classes) -> list[str]:
        labels = list(dict.fromkeys(map(classes.spelling, answer)))
        return most_specific(labels, self.transfers) if classes.has_ec else labels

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
        is_closed = classes.names or len(self.stated.rows) >= _MIN_ROWS_A_LISTED_ID * len(classes.all)
        if 1 < len(classes.all) <= _MAX_LISTED and is_closed:
            asked += f" Choose from: {'; '.join(classes.all)}"
        given = (
            f"one {kind}"
            if self.has_one_label
            else f"each {kind} that applies, likeliest first and joined by semicolons,"
        )
        return asked, f"End your reply with {given} in place of X: [ANSWER]X[/ANSWER]"

    def truth(self, example: Example[Labelled]) -> str:
        return "; ".join(example.answer)

    def example_of(self, truth: Any) -> Example[Labelled]:
        """The references are all that is known of the classes."""
        self.stated.add(labels := _true_labels(truth, Classes(())))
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

    def lacks_classes_for(self, truth: Any) -> bool:
        """Say whether a reply must be read with no list of the classes. Ids need none."""
        return not self.classes.all and bool(_classes_of(_true_labels(truth, self.classes)).names)

    def grade_example(self, example: Example[Labelled], replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        unknown = sum(label not in self._known_labels for label in grade.parts)
        return replace(grade, remarks={**grade.remarks, "unknown_labels": unknown})

    @cached_property
    def _known_labels(self) -> Set[str]:
        labels = self.classes.all
        return {*labels, *map(self.transfers.current, labels)} if self.classes.has_ec else set(labels)

    def pooled_columns(self, answers: Sequence[Labelled], grades: Sequence[Grade]) -> dict[str, Floats]:
        true = [self._graded(answer, self.classes) for answer in answers]
        return class_columns(true, [list(grade.parts) for grade in grades])

    def metric_settings(self) -> dict[str, str]:
        names = (metric.name for metric in self.metrics if self.classes.has_ec or metric.name not in EC_RECALLS)
        how = f"labels:final-answer|named-from:{MIN_CONFIDENCE}|classes:{self.classes.signature}"
        return dict.fromkeys(names, f"{how}|transfers:{self.transfers.digest}" if self.classes.has_ec else how)


_classes_of = lru_cache(maxsize=1024)(UnknownClasses)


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
