"""Reading, asking and grading residues."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice, starmap
from typing import TYPE_CHECKING, Any

from protassay.core.example import Example, Protein, Question
from protassay.core.replies import outside_reasoning, why_no_answer
from protassay.formats.records import INTERPRO_ID
from protassay.formats.rows import Row, Table
from protassay.metrics.metric import Floats
from protassay.tasks.residue.cells import LABEL_COLUMNS, Marked, as_marked, label_column, looks_like_flags, read_flags
from protassay.tasks.residue.guessing import ResidueGuesser
from protassay.tasks.residue.intervals import LIKELY, Interval, disjoint, divided, likely, runs, without, written
from protassay.tasks.residue.replies import read_intervals
from protassay.tasks.residue.scoring import RESIDUE_METRICS, count_residues, scored_columns
from protassay.tasks.task import ID_ALIASES, Grade, Layout, Task

if TYPE_CHECKING:
    from protassay.core.summary import Summary
    from protassay.retrieval.reference import ReferenceSet
    from protassay.tasks.baselines import Baselines

_ANY_REGION = "a functional site, a motif or a domain"
# VenusX says what is marked only in the names of its data sets.
_VENUSX_REGIONS = {
    "act": "an active site",
    "bindi": "a binding site",
    "dom": "a domain",
    "evo": "a conserved site",
    "motif": "a motif",
}
_VENUSX_NAME = re.compile(r"venusx_res_([a-z]+)_", re.IGNORECASE)
_NAMED = re.compile(r"\d{1,9}(?:-\d{1,9})?")
_ROWS_TO_TELL_BY = 100


class ResidueTask(Task[Marked]):
    name, title = "residue", "Residues"
    layout = Layout(
        "sequence",
        LABEL_COLUMNS,
        optional=("question",),
        aliases={"id": (*ID_ALIASES, "uid"), "sequence": ("seq_full", "protein_sequence")},
        telling=("interpro_id", "interpro_label", "seq_fragment", "start", "end"),
        also_read=("annotation",),
    )
    metrics = RESIDUE_METRICS
    rewards = ("residue_f1", "residue_precision", "residue_recall")
    terminal_metrics = ("residue_precision", "residue_recall", "aupr")
    _knows_lengths = True

    @classmethod
    def answer_columns(cls, table: Table) -> Sequence[str]:
        return super().answer_columns(table)[:1]

    @classmethod
    def fits(cls, table: Table) -> bool:
        labelled = (row for row in table.rows if row.cells.get(label_column(row)))
        return super().fits(table) and any(map(looks_like_flags, islice(labelled, _ROWS_TO_TELL_BY)))

    def read_answer(self, row: Row) -> Marked | None:
        return read_flags(row, len(self.read_sequence(row)))

    def read_question(self, row: Row) -> Question:
        return Question(self.read_sequence(row), {"question": self._asked(row)})

    @classmethod
    def cells_from_path(cls, row: Row) -> dict[str, str]:
        return {"question": cls._asked(row)} if _VENUSX_NAME.search(str(row.path)) else {}

    @staticmethod
    def _asked(row: Row) -> str:
        named = _VENUSX_NAME.findall(f"{row.path} {row.text('subtask')}") or [row.text("annotation")]
        region = _VENUSX_REGIONS.get(named[-1].lower(), _ANY_REGION)
        return row.text("question") or f"Which residues of this protein belong to {region}?"

    def read_entries(self, row: Row) -> dict[str, str]:
        return dict.fromkeys(INTERPRO_ID.findall(row.text("interpro_id", join=" ")), "")

    def label_parts(self, answer: Marked) -> frozenset[str]:
        """Relatives share an entry far more often than positions."""
        return frozenset([answer.entry] if answer.entry else (each.name for each in answer.intervals))

    def answer_cells(self, answer: Marked) -> dict[str, Any]:
        pairs = zip(answer.flags, answer.known, strict=True)
        return {"label": [flag if is_known else None for flag, is_known in pairs]}

    def wording(self, question: Question) -> tuple[str, ...]:
        return question.sequence, question.fields["question"]

    def prompt(self, question: Question) -> str:
        return (
            f"{question.fields['question']}\n\nSequence of {len(question.sequence)} residues: {question.sequence}\n\n"
            "Number the residues from 1. Write each stretch as FIRST-LAST and a lone residue as its number, joined by "
            "commas, or write none. You may follow each with its probability in brackets. "
            "End your reply with that list in place of X: [ANSWER]X[/ANSWER]"
        )

    def named_label(self, text: str) -> str | None:
        return text if _NAMED.fullmatch(text) else None

    def scored_reply(self, question: Question, scores: Mapping[str, float]) -> str:
        if stranger := next((name for name in scores if not _NAMED.fullmatch(name)), None):
            raise ValueError(f'"{stranger}" is no position or range, such as 55 or 12-40')
        if any(Interval.named(name).first == 0 for name in scores):
            raise ValueError("there is a position 0, but residues count from 1")
        intervals = (Interval.named(name, score) for name, score in scores.items())
        return written(disjoint(Interval(min(ends), max(ends), score) for *ends, score in intervals))

    def listed_reply(self, question: Question, scores: Sequence[float]) -> str:
        if question.sequence and len(scores) != len(question.sequence):
            raise ValueError(f"there are {len(scores):,} scores for {len(question.sequence):,} residues")
        return written(runs(scores))

    def lookup(self, reference: "ReferenceSet") -> "Baselines":
        from protassay.tasks.residue.baselines import ResidueBaselines

        return ResidueBaselines(self, reference)

    def guesser(self, examples: Sequence[Example[Marked]]) -> ResidueGuesser:
        return ResidueGuesser(self, examples)

    def truth(self, example: Example[Marked]) -> str:
        return example.answer.text

    def example_of(self, truth: Any) -> Example[Marked]:
        marked = as_marked(truth)
        self._knows_lengths &= bool(marked.length)
        return Example(Protein("", ""), "", marked, Question("X" * marked.length))

    def grade(self, reply: str, truth: Any) -> Grade:
        marked, scored = as_marked(truth), read_intervals(outside_reasoning(reply))
        if scored is None:
            reason = why_no_answer(reply, "the answer names no residue")
            return Grade(None, count_residues(None, marked), unparsed_reason=reason)
        named = likely(scored)
        is_outside = bool(marked.length and scored and (scored[0].first < 1 or scored[-1].last > marked.length))
        return Grade(
            written(named),
            count_residues(named, marked),
            {each.name for each in named},
            scores={each.name: each.score for each in scored},
            remarks={"outside": is_outside},
        )

    def pooled_columns(self, answers: Sequence[Marked], grades: Sequence[Grade]) -> dict[str, Floats]:
        return scored_columns([sorted(starmap(Interval.named, grade.scores.items())) for grade in grades], answers)

    def metric_settings(self) -> dict[str, str]:
        how = f"ranges:final-answer|pooled|named-from:{LIKELY}"
        # References that are only ranges do not say how many residues are not in them.
        return {metric.name: how for metric in self.metrics if metric.per_example or self._knows_lengths}

    def compare_parts(self, answer: Marked, grade: Grade) -> Mapping[str, Set[str]]:
        named = without(sorted(map(Interval.named, grade.parts)), answer.unknown)
        pieces = list(divided(named, answer.intervals))
        return {
            "matched": {piece.name for piece, is_true in pieces if is_true},
            "false": {piece.name for piece, is_true in pieces if not is_true},
            "missed": {piece.name for piece, is_named in divided(answer.intervals, named) if not is_named},
        }

    @classmethod
    def positions(cls, reference: str) -> int:
        return as_marked(reference).length

    def details(self, answers: Sequence[Marked]) -> dict[str, str | int | float]:
        true = sum(each.size for answer in answers for each in answer.intervals)
        known = sum(answer.known_length for answer in answers)
        unknown = sum(answer.length for answer in answers) - known
        return {"residues": known, "true_residues": true} | ({"unknown_residues": unknown} if unknown else {})

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterable[str]:
        residues, true = (int(summary.details[name]) for name in ("residues", "true_residues"))
        yield (
            f"Of {residues:,} residues, {true / residues:.1%} are true, which is the aupr of guessing. "
            f"Naming every residue scores residue_f1 {2 * true / (true + residues):.3f}."
        )
        if unknown := summary.details.get("unknown_residues"):
            yield f"Further residues whose state is unknown, and which count in no score: {unknown:,}."
        for name, result in summary.models.items():
            if outside := result.details.get("outside"):
                yield f"Replies of {name} with positions outside the sequence, which count as false: {outside:,}."
