"""What reports say of measured values."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from protassay.tasks.regression.task import RegressionTask
from protassay.tasks.report import Details, Report
from protassay.tasks.task import Grade

if TYPE_CHECKING:
    from protassay.core.summary import Summary


class RegressionReport(Report):
    task: RegressionTask
    title = "Measured values"
    terminal_metrics = ("pearson", "rmse")
    baseline_meanings = {  # noqa: RUF012
        "prior": "the mean of the training values, without reading the sequence",
        "nearest": "the value of the closest training sequences",
        "ridge": "a linear fit to one-hot residues, or for different proteins to composition and short words",
        "site_mean": "the mean of the training variants at the same position",
        "profile": "how often homologs have the new residue and the old, with no training rows",
        "consensus": "what the other baselines know, combined on the training rows",
    }
    lists_parts = False
    without_answer = "are ranked in the middle"
    scores_covered = True
    plots_numbers = True

    def compare_parts(self, answer: Any, grade: Grade) -> Mapping[str, Set[str]]:
        return {}

    def details(self, answers: Sequence[float]) -> Details:
        details: Details = {"deviation": self.task.deviation}
        variants = map(self.task.variant_of.get, self.task.sequences_of(self.task.rows.evaluated))
        if guessed := self.task.guessed_wild_types.intersection(each.wild_type for each in variants if each):
            details["guessed_wild_types"] = len(guessed)
        return details

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterator[str]:
        results, leakage = summary.results, summary.leakage
        first = next(iter(results.values()), None)
        if first and len(assays := first.groups.get("subtask", {})) > 1:
            yield (
                f"Correlations and errors are means over the {len(assays):,} assays. ProteinGym averages by protein "
                "and then by function, so its figures differ."
            )
        if covered := {
            name: each.groups["covered"]["all"] for name, each in results.items() if each.groups.get("covered")
        }:
            scores = (
                f"{name} {part.metrics[summary.metric].value:.4f}"
                for name, part in covered.items()
                if summary.metric in part.metrics
            )
            size = next(iter(covered.values())).examples
            yield (
                f"Examples with no prediction are ranked in the middle. On the {size:,} that every result covers, "
                f"{summary.metric} is: {', '.join(scores)}."
            )
        if leakage and summary.details.get("guessed_wild_types"):
            yield (
                "The sequences do not show which is the wild type, so positions are counted from the commonest "
                "residues of the training rows; a column wild_type can say."
            )

    @classmethod
    def caveats(cls, summary: "Summary") -> Iterator[str]:
        first = next(iter(summary.results.values()), None)
        unseen = first.groups.get("position", {}).get("unseen") if first else None
        if unseen and "profile" not in summary.results:
            yield (
                f"{unseen.examples:,} of {summary.examples:,} examples are at positions that training never saw. An "
                "opponent that needs no training rows, the profile of homologs, is missing, so a win there says "
                "little; add it with --homologs."
            )
