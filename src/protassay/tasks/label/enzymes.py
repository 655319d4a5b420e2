"""Comparing EC numbers, which have parents and are sometimes transferred."""

from collections.abc import Collection, Iterable, Sequence

from protassay.formats.enzyme_transfers import Transfers
from protassay.formats.enzymes import LEVELS, ec_parents, shared_levels
from protassay.tasks.label.cells import is_ec

EC_RECALLS = tuple(f"ec_recall{level}" for level in range(1, LEVELS + 1))


def parents_of(labels: Iterable[str]) -> set[str]:
    return set().union(*map(ec_parents, filter(is_ec, labels)))


def most_specific(labels: Sequence[str], transfers: Transfers) -> list[str]:
    """Return today's numbers, without those that only say which class another is in.

    >>> most_specific(["3.6.-.-", "3.6.3.14", "1.-.-.-"], Transfers({"3.6.3.14": ["7.1.2.2"]}))
    ['7.1.2.2', '1.-.-.-']
    """
    current = list(dict.fromkeys(map(transfers.current, labels)))
    implied = parents_of([*labels, *current])
    return [label for label in current if label not in implied]


def as_in_truth(named: Iterable[str], true: Collection[str], transfers: Transfers) -> list[str]:
    """Return today's numbers. One that was divided matches each of its successors, on whichever side it stands."""
    matched = []
    for label in map(transfers.current, named):
        successors = transfers.successors.get(label, ())
        same = [each for each in true if each in successors or label in transfers.successors.get(each, ())]
        matched += [label] if label in true or not same else same
    return list(dict.fromkeys(matched))


def claims(named: Sequence[str], true: Collection[str], transfers: Transfers) -> list[str]:
    """Return the numbers that are right or wrong. A parent of a named or a true number is neither."""
    implied = parents_of([*named, *map(transfers.current, named), *true])
    return [label for label in as_in_truth(named, true, transfers) if label in true or label not in implied]


def ec_recalls(named: Iterable[str], true: Collection[str]) -> dict[str, float]:
    numbers = list(filter(is_ec, named))
    levels = [max((shared_levels(label, each) for each in numbers), default=0) * is_ec(label) for label in true]
    return {name: sum(at >= level for at in levels) / len(levels) for level, name in enumerate(EC_RECALLS, 1)}
