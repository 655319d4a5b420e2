"""The ways to sort examples by what a model may have seen. Each is a text column, and gives its leakage figures."""

from collections.abc import Mapping, Sequence

from protassay.tasks.registry import TASKS
from protassay.tasks.relatedness import Breakdown, Share

STRUCTURE, PARTNERS, CORPUS = "structure", "partners", "corpus"
RELATED, UNRELATED, NO_STRUCTURE = "related", "unrelated", "no structure"
BY_RELATED_PARTNERS = ("neither", "one", "both")
_OF_ANY_TASK = {
    STRUCTURE: Breakdown(
        "with and without a structural relative",
        (RELATED, UNRELATED, NO_STRUCTURE),
        {"structure_related": Share([RELATED], "have a relative by structure")},
    ),
    PARTNERS: Breakdown(
        "by how many partners have a training relative",
        BY_RELATED_PARTNERS[::-1],
        {
            "both": Share(["both"], "have a training relative for both partners"),
            "one": Share(["one"], "have it for one partner only"),
            "neither": Share(["neither"], "have it for neither"),
        },
    ),
    CORPUS: Breakdown(
        "with and without a relative in the corpus",
        (RELATED, UNRELATED),
        {"corpus_related": Share([RELATED], "have a relative in the corpus")},
    ),
}


def breakdowns() -> dict[str, Breakdown]:
    """By column."""
    found = dict(_OF_ANY_TASK)
    for parts in TASKS.values():
        found |= parts.relatedness.breakdowns
    return found


def leakage_shares(columns: Mapping[str, Sequence[str | None]]) -> dict[str, float]:
    """Return the figures of the breakdowns that were looked at, as shares of all examples."""
    shares = {}
    for column, breakdown in breakdowns().items():
        if any(cells := columns.get(column, ())):
            for name, share in breakdown.shares.items():
                shares[name] = sum(cell in share.values for cell in cells) / len(cells)
    return shares


def share_meanings() -> dict[str, str]:
    return {name: share.meaning for breakdown in breakdowns().values() for name, share in breakdown.shares.items()}


def shares_in_words(shares: Mapping[str, float]) -> str:
    """
    >>> shares_in_words({"structure_related": 0.9})
    '90.0% have a relative by structure'
    """
    meanings = share_meanings()
    return ", ".join(f"{share:.1%} {meanings.get(name, name)}" for name, share in shares.items())
