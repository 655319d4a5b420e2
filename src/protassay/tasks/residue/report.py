"""What reports say of residues."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING

from protassay.tasks.report import Details, Report
from protassay.tasks.residue.cells import Marked, as_marked
from protassay.tasks.residue.intervals import Interval, divided, without
from protassay.tasks.task import Grade

if TYPE_CHECKING:
    from protassay.core.summary import Summary


class ResidueReport(Report):
    title = "Residues"
    terminal_metrics = ("residue_precision", "residue_recall", "aupr")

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

    def details(self, answers: Sequence[Marked]) -> Details:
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
