"""What reports say of labels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from protassay.core.errors import listing
from protassay.core.limits import MIN_CONFIDENCE
from protassay.tasks.label.cells import MAYBE_MISSING
from protassay.tasks.label.task import Labelled, LabelTask
from protassay.tasks.report import Details, Report

if TYPE_CHECKING:
    from protassay.core.summary import Summary

BUNDLED_LIST = "bundled"


def _transfer_sentence(summary: "Summary") -> Iterator[str]:
    holders: dict[str, Mapping[str, str | float]] = {"the right answers": summary.details}
    holders |= {f"what {name} gave": result.details for name, result in summary.models.items()}
    counts = [f"{n:,} in {holder}" for holder, details in holders.items() if (n := details.get("transferred_numbers"))]
    if not counts:
        return
    sentence = f"Retired EC numbers that were transferred, and count as their successors: {', '.join(counts)}."
    if summary.details["enzymes"] == BUNDLED_LIST:
        sentence += " That is by the bundled list; for ENZYME's latest enzyme.dat, add --enzymes enzyme@current."
    yield sentence


class LabelReport(Report):
    task: LabelTask

    title = "Labels"
    terminal_metrics = ("accuracy", "macro_f1", "ec_recall4")

    def details(self, answers: Sequence[Labelled]) -> Details:
        true = list(map(self.task.label_parts, answers))
        details: Details = {"classes": len(set(chain(*true)))}
        training = filter(None, map(self.task.read_answer, self.task.rows.training))
        if trained := set(chain.from_iterable(map(self.task.label_parts, training))):
            details["unseen_labels"] = sum(trained.isdisjoint(labels) for labels in true)
        if self.task.classes.has_ec:
            details["transferred_numbers"] = sum(label in self.task.transfers.successors for label in chain(*answers))
            details["enzymes"] = Path(self.task.options.enzymes).name if self.task.options.enzymes else BUNDLED_LIST
        if lookalikes := self.task.classes.lookalikes:
            details["lookalike_classes"] = listing(" and ".join(names) for names in lookalikes)
        if marks := MAYBE_MISSING.intersection(self.task.classes.all):
            details["classes_like_missing"] = listing(sorted(marks))
        return details

    @classmethod
    def sentences(cls, summary: "Summary") -> Iterator[str]:
        details = summary.details
        sentence = f"Labels among the right answers: {details['classes']:,}."
        if unseen := details.get("unseen_labels"):
            sentence += f" Examples with no label that a training row has, so that no lookup can be right: {unseen:,}."
        yield sentence
        if lookalikes := details.get("lookalike_classes"):
            yield f"These are different classes, because the data spells them differently: {lookalikes}."
        if marks := details.get("classes_like_missing"):
            yield f"{marks} is taken as the name of a class. Where a protein has no label, leave its cell empty."
        yield from _transfer_sentence(summary)
        if unknown := summary.counts_by_model("unknown_labels"):
            yield f"Labels that no row of the data has: {unknown}."
        if unsure := summary.counts_by_model("unsure_replies"):
            yield f"Replies that name nothing, with every confidence under {MIN_CONFIDENCE}: {unsure}."
