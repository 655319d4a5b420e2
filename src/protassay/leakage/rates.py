"""The leakage figures."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from protassay.core.example import Annotated
from protassay.leakage.lookup import Neighbours
from protassay.tasks.sequences import Unlabelled
from protassay.tasks.task import AnyLabeller

IDENTITY_BINS = ("no hit", "<30", "30-50", "50-70", "70-90", "90+")
_BIN_EDGES = (0.3, 0.5, 0.7, 0.9)


class Leakage(BaseModel, frozen=True):
    """Shares of all test examples."""

    related: float
    label_match: float | None
    """None for sequences without labels."""
    no_hit: float


def identity_bin(identity: float | None) -> str:
    """`identity` is that of the best hit, if there is one."""
    return IDENTITY_BINS[0 if identity is None else 1 + bisect_right(_BIN_EDGES, identity)]


def same_label(labeller: AnyLabeller, test: Annotated[Any], hit: Annotated[Any] | None) -> bool | None:
    if isinstance(labeller, Unlabelled):
        return None
    return (
        hit is not None
        and test.answer is not None
        and hit.answer is not None
        and (labeller.label(hit.answer) == labeller.label(test.answer))
    )


def measure_leakage(labeller: AnyLabeller, tests: Sequence[Annotated[Any]], found: Sequence[Neighbours]) -> Leakage:
    same = [same_label(labeller, test, neighbours.labelled_row) for test, neighbours in zip(tests, found, strict=True)]
    return leakage_of(found, same)


def leakage_of(found: Sequence[Neighbours], same_labels: Sequence[bool | None]) -> Leakage:
    return leakage_from_flags([each.related for each in found], same_labels, [not each.best for each in found])


def leakage_from_flags(related: Sequence[bool], same_labels: Sequence[bool | None], no_hit: Sequence[bool]) -> Leakage:
    """Each sequence has a flag for every test example."""
    return Leakage(
        related=sum(related) / len(related),
        label_match=None if None in same_labels else same_labels.count(True) / len(related),
        no_hit=sum(no_hit) / len(related),
    )
