"""Reading, asking and grading labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from protassay.core.errors import InputError, excerpt
from protassay.core.example import Example, Question
from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.formats.enzymes import LEVELS, shared_levels
from protassay.formats.records import Record
from protassay.formats.rows import Row
from protassay.metrics.classification import CLASS_METRICS, class_columns
from protassay.metrics.metric import Floats, mean_metric
from protassay.metrics.overlap import set_overlap
from protassay.tasks.label.building import LabelRows
from protassay.tasks.label.cells import LABEL_COLUMNS, as_labels, is_ec, is_entry, split_at_commas, stated_labels
from protassay.tasks.label.classes import Classes
from protassay.tasks.task import ID_ALIASES, SEQUENCE_ALIASES, Grade, Layout, Task, TaskOptions, TaskRows, commonest

if TYPE_CHECKING:
    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.lookup import Lookup

Labelled = tuple[str, ...]
"""A protein's distinct labels, as the table orders them."""

_EC_RECALLS = tuple(f"ec_recall{level}" for level in range(1, LEVELS + 1))
_MOST_LISTED = 50
# Listing the EC numbers or entries of a small sample would give its answers away.
_LEAST_ROWS_A_LISTED_ID = 5
_LIKELY = 0.5


class LabelTask(Task[Labelled]):
    name, title = "label", "Labels"
    row_maker = LabelRows
    layout = Layout(
        "sequence",
        LABEL_COLUMNS,
        aliases={"id": (*ID_ALIASES, "uid"), "sequence": SEQUENCE_ALIASES},
        telling=("interpro_label", "ec_all", "ec1", "ec2", "ec3", "label_id", "label_name"),
    )
    metrics = (
        mean_metric("label_f1", "The F1 of the named labels against the true ones, averaged over examples."),
        mean_metric("accuracy", "The share of examples in which the first label named is true."),
        *CLASS_METRICS,
        *(
            mean_metric(name, f"The share of true EC numbers that some named number matches to level {level}.")
            for level, name in enumerate(_EC_RECALLS, 1)
        ),
    )
    # The reward named accuracy reads a letter.
    rewards: Sequence[str] = ("label_f1", *_EC_RECALLS)
    terminal_metrics = ("accuracy", "macro_f1", "ec_recall4")

    def __init__(self, options: TaskOptions | None = None, rows: TaskRows | None = None) -> None:
        super().__init__(options, rows)
        # All rows of the data set, so that a reply is read alike on any part of it.
        self._stated: list[Sequence[str]] = list(filter(None, map(stated_labels, self.rows.all)))
        if self._stated and not self.classes.has_ec:
            self.rewards = self.rewards[:1]

    @cached_property
    def _lone_names(self) -> set[str]:
        return {label.lower() for labels in self._stated for label in labels}

    def _separated(self, labels: Iterable[str]) -> Iterable[str]:
        if not self.rows.all:
            return labels
        return (part for label in labels for part in split_at_commas(label, self._lone_names))

    @cached_property
    def classes(self) -> Classes:
        uses = Counter(self._separated(chain(*self._stated)))
        return Classes(sorted(uses, key=lambda label: (-uses[label], label)))

    @cached_property
    def has_one_label(self) -> bool:
        return bool(self._stated) and all(len(set(self._separated(labels))) == 1 for labels in self._stated)

    @cached_property
    def _is_mostly_ec(self) -> bool:
        return 2 * sum(is_ec(labels[0]) for labels in self._stated) > len(self._stated)

    def read_answer(self, row: Row) -> Labelled | None:
        labels = stated_labels(row)
        for label in labels if self.classes.names and self._is_mostly_ec else ():
            if label[0].isdecimal() and not is_ec(label):
                raise row.error(f'the label "{excerpt(label)}" is no EC number, as the others are')
        return tuple(dict.fromkeys(map(self.classes.spelling, self._separated(labels)))) or None

    def read_entries(self, row: Row) -> dict[str, str]:
        return dict.fromkeys(filter(is_entry, stated_labels(row)), "")

    def read_enzymes(self, row: Row) -> Iterable[str]:
        return filter(is_ec, stated_labels(row))

    def stored_answers(self, record: Record) -> Iterable[Labelled]:
        labels = (*sorted(record.ec) * self.classes.has_ec, *sorted(record.interpro) * self.classes.has_entries)
        return [labels] if labels else []

    def label_parts(self, answer: Labelled) -> frozenset[str]:
        return frozenset(answer)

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
        is_closed = classes.names or len(self._stated) >= _LEAST_ROWS_A_LISTED_ID * len(classes.all)
        if 1 < len(classes.all) <= _MOST_LISTED and is_closed:
            asked += f" Choose from: {'; '.join(classes.all)}"
        given = (
            f"one {kind}"
            if self.has_one_label
            else f"each {kind} that applies, likeliest first and joined by semicolons,"
        )
        return asked, f"End your reply with {given} in place of X: [ANSWER]X[/ANSWER]"

    def template_fields(self, question: Question) -> Mapping[str, Any]:
        return {"classes": self.classes.all}

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Name the labels that are likelier than not, or else the likeliest."""
        ranked = sorted((name for name in scores if scores[name] > 0), key=lambda name: (-scores[name], name))
        return "; ".join([name for name in ranked if scores[name] >= _LIKELY] or ranked[:1])

    def lookup(self, reference: "ReferenceSet") -> "Lookup":
        from protassay.tasks.label.lookup import LabelLookup

        return LabelLookup(self, reference)

    def truth(self, example: Example[Labelled]) -> str:
        return "; ".join(example.answer)

    def example_of(self, truth: Any) -> Example[Labelled]:
        """The references are all that is known of the classes."""
        self._stated.append(labels := _true_labels(truth))
        return super().example_of(labels)

    def grade(self, reply: str, truth: Any) -> Grade:
        stated = _true_labels(truth)
        classes = self.classes if self.classes.all else _classes_of(stated)
        true, named = set(map(classes.spelling, stated)), classes.read(outside_reasoning(reply))
        counts = {"label_f1": set_overlap(set(named), true).f1, "accuracy": float(bool(named) and named[0] in true)}
        numbers = list(filter(is_ec, named))
        levels = [max((shared_levels(label, each) for each in numbers), default=0) * is_ec(label) for label in true]
        counts |= {name: sum(at >= level for at in levels) / len(levels) for level, name in enumerate(_EC_RECALLS, 1)}
        if not named:
            return Grade(None, counts, unparsed_reason=why_no_answer(reply, "the answer names no label"))
        return Grade("; ".join(named), counts, dict.fromkeys(named).keys())

    def grade_example(self, example: Example[Labelled], replies: Sequence[str]) -> Grade:
        grade = super().grade_example(example, replies)
        return replace(grade, remarks={"unknown_labels": sum(label not in self.classes for label in grade.parts)})

    def majority(self, grades: Sequence[Grade]) -> float | None:
        return commonest(grades).counts["label_f1"] if self.has_one_label else None

    def pooled_columns(self, answers: Sequence[Labelled], grades: Sequence[Grade]) -> dict[str, Floats]:
        spelled = [list(dict.fromkeys(map(self.classes.spelling, answer))) for answer in answers]
        return class_columns(spelled, [list(grade.parts) for grade in grades])

    def metric_settings(self) -> dict[str, str]:
        names = (metric.name for metric in self.metrics if self.classes.has_ec or metric.name not in _EC_RECALLS)
        return dict.fromkeys(names, f"labels:final-answer|classes:{self.classes.signature}")

    def grader_state(self) -> dict[str, Any]:
        return {"classes": self.classes.all}

    def restore_grader(self, state: Mapping[str, Any]) -> None:
        self.classes = Classes(state.get("classes") or ())

    def details(self, answers: Sequence[Labelled]) -> dict[str, str | int | float]:
        details: dict[str, str | int | float] = {"classes": len(set(chain(*answers)))}
        if trained := set(chain.from_iterable(filter(None, map(self.read_answer, self.rows.training)))):
            details["unseen_labels"] = sum(trained.isdisjoint(answer) for answer in answers)
        return details

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        sentence = f"Labels among the right answers: {summary.details['classes']:,}."
        if unseen := summary.details.get("unseen_labels"):
            sentence += f" Examples with no label that a training row has, so that no lookup can be right: {unseen:,}."
        yield sentence
        for name, result in summary.models.items():
            if unknown := result.details.get("unknown_labels"):
                yield f"Labels that {name} gave and no row of the data has: {unknown:,}."


_classes_of = lru_cache(maxsize=1024)(Classes)


def _true_labels(truth: Any) -> Labelled:
    texts = truth if isinstance(truth, Iterable) and not isinstance(truth, str) else [truth]
    if not (labels := tuple(dict.fromkeys(as_labels(str(text) for text in texts if text is not None)))):
        raise InputError("a reference holds no label; expected a label, or a list of labels")
    return labels
