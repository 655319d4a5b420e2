"""What a reader must know about the labels of a finished run."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from protassay.core.limits import MIN_CONFIDENCE

if TYPE_CHECKING:
    from protassay.core.summary import Summary

BUNDLED_LIST = "bundled"


def label_sentences(summary: "Summary") -> Iterator[str]:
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
