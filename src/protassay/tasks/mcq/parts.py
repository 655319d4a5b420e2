"""The optional parts of multiple-choice questions, in VenusX's layout and in any other."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protassay.core.example import AnyExample, Question
from protassay.core.limits import MIN_CONFIDENCE
from protassay.formats.records import Record
from protassay.formats.rows import Entry, Row
from protassay.tasks.confidence import is_distribution
from protassay.tasks.mcq.choosing import Choosing, choosing
from protassay.tasks.mcq.fragments import FragmentTask, entry_names, offered
from protassay.tasks.mcq.letters import ALL_LETTERS
from protassay.tasks.mcq.report import FragmentReport, McqReport
from protassay.tasks.mcq.serving import ChoiceServing
from protassay.tasks.mcq.statements import Statement, spelled_out
from protassay.tasks.mcq.task import AnnotatedProteins, Known, McqTask, known_from
from protassay.tasks.parts import Parts
from protassay.tasks.predictions import Predictions, commonest
from protassay.tasks.prompts import Prompts
from protassay.tasks.records import Records
from protassay.tasks.relatedness import Relatedness
from protassay.tasks.task import Grade

if TYPE_CHECKING:
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines


class _ChoicePrompts(Prompts):
    task: Choosing[Any]

    def variants(self, example: AnyExample) -> Mapping[str, Question]:
        """With --rotate, every rotation of the options, so that a favourite letter earns nothing."""
        turns = range(1, len(self.task.offered(example.question)) if self.task.options.rotate else 0)
        rotations = {f"{example.id}@rotation{turn}": self.task.rotated(example.question, turn) for turn in turns}
        return {example.id: example.question} | rotations


class _FragmentPrompts(_ChoicePrompts):
    def wording(self, question: Question) -> tuple[str, ...]:
        return question.fields["seq_fragment"], *offered(question)


class _McqPrompts(_ChoicePrompts):
    def template_fields(self, question: Question) -> Mapping[str, Any]:
        """A row's own columns of choices would not follow --rotate."""
        lettered = dict(zip(ALL_LETTERS, self.task.offered(question), strict=False))
        return {**question.fields, "options": lettered, "multiple_choices": lettered}

    def wording(self, question: Question) -> tuple[str, ...]:
        return question.sequence, question.fields["question"], *self.task.offered(question)


class _ChoicePredictions(Predictions):
    task: Choosing[Any]

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        """Labels are letters, or the options themselves, of which those that are not offered cannot be chosen."""
        options = self.task.offered(question)
        chances = [
            scores.get(letter, scores.get(option, 0)) for letter, option in zip(ALL_LETTERS, options, strict=False)
        ]
        best = max(sorted(range(len(options)), key=options.__getitem__), key=chances.__getitem__)
        is_named = chances[best] >= MIN_CONFIDENCE or (chances[best] > 0 and is_distribution(scores))
        return choosing(best) if is_named else ""

    def majority(self, grades: Sequence[Grade]) -> float:
        return commonest(grades).counts["accuracy"]


class _FragmentPredictions(_ChoicePredictions):
    def answer_cells(self, answer: str) -> dict[str, Any]:
        return {"correct_ipr": answer}

    def labelled_reply(self, question: Question, scores: Mapping[str, float], chosen: Sequence[str]) -> str:
        """Ties go by accession, so the order of the options changes nothing."""
        options = offered(question)
        return choosing(options.index(max(sorted(options), key=lambda entry: scores.get(entry, 0))))


class _McqPredictions(_ChoicePredictions):
    takes_probes = False

    def answer_cells(self, answer: Known) -> dict[str, Any]:
        return {"choices": list(answer.choices), "answer": "; ".join(answer.texts)}


class _FragmentRecords(Records):
    def read_entries(self, row: Row) -> dict[str, str]:
        entry = self.task.read_answer(row)
        return {entry: entry_names([row]).get(entry, "")} if entry else {}

    def stored_answers(self, record: Record) -> Iterable[str]:
        return record.interpro


class _McqRecords(Records):
    def stored_answers(self, record: Record) -> Iterable[Known]:
        entries = (f"{entry} {name}".strip() for entry, name in record.interpro.items())
        known = known_from([record.name, record.description, *sorted(record.ec), *sorted(record.go), *entries])
        return [known] if known else []


class _FragmentRelatedness(Relatedness):
    def after_split(self, entries: Sequence[Entry], splits: Sequence[str], out: Path | None) -> Iterable[str]:
        from protassay.tasks.mcq.build.verification import split_questions

        return split_questions(entries, splits, out)


class _McqRelatedness(Relatedness):
    task: McqTask

    def after_split(self, entries: Sequence[Entry], splits: Sequence[str], out: Path | None) -> Iterable[str]:
        from protassay.tasks.mcq.build.any_layout import shortcuts_after_split

        return shortcuts_after_split(entries, splits)

    def has_label(self, known: Known, answer: Known) -> bool:
        """A row that asks nothing has many annotations, of which one may be the right choice."""
        if known.choices or not answer.choices:
            return super().has_label(known, answer)
        right, stated = Statement.of(answer.texts[0]).keys, spelled_out(known.texts, lambda: self.task.ontology)
        return any(right & Statement.of(text).keys for text in stated)


def _fragment_baselines(task: FragmentTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.mcq.fragment_baselines import FragmentBaselines

    return FragmentBaselines(task, reference)


def _baselines(task: McqTask, reference: "ReferenceSet") -> "Baselines":
    from protassay.tasks.mcq.baselines import McqBaselines

    return McqBaselines(task, reference)


_FRAGMENTS = Parts(
    FragmentTask,
    takes=("rotate",),
    baselines=_fragment_baselines,
    prompts=_FragmentPrompts,
    predictions=_FragmentPredictions,
    relatedness=_FragmentRelatedness,
    records=_FragmentRecords,
    report=FragmentReport,
    serving=ChoiceServing,
)
MCQ = Parts(
    McqTask,
    takes=("rotate",),
    baselines=_baselines,
    prompts=_McqPrompts,
    predictions=_McqPredictions,
    relatedness=_McqRelatedness,
    records=_McqRecords,
    report=McqReport,
    serving=ChoiceServing,
    other_forms=[_FRAGMENTS],
    training_forms=[AnnotatedProteins],
)
