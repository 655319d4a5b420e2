"""`--protocol rapm`: retrieval and leakage as in the code of Wu et al. (2025)."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from protassay.tasks.prompts import RetrievalMethod

if TYPE_CHECKING:
    import polars as pl

RAPM_RETRIEVAL = RetrievalMethod("rapm", "paper", pools_subtasks=True, shows_copies=True, embeds_first_token=True)
_LEAKAGE = "paper_leakage"


def paper_leakage(examples: "pl.DataFrame") -> dict[str, float]:
    """Of the examples that have a hit, the share with its metadata: in all, and in each subtask."""
    with_hit = examples.drop_nulls(["closest_id", "same_label"])
    subtasks = with_hit.drop_nulls("subtask").partition_by("subtask", as_dict=True)
    parts = {_LEAKAGE: with_hit} | {
        f"{_LEAKAGE}:{name}": rows for (name,), rows in subtasks.items() if len(subtasks) > 1
    }
    return {name: sum(rows["same_label"]) / len(rows) for name, rows in parts.items() if len(rows)}


def protocol_sentences(details: Mapping[str, str | int | float]) -> Iterator[str]:
    if _LEAKAGE in details:
        named = ((key.removeprefix(f"{_LEAKAGE}:"), share) for key, share in details.items())
        parts = ", ".join(f"{name} {share:.1%}" for name, share in named if f"{_LEAKAGE}:{name}" in details)
        yield (
            f"Leakage as the RAPM paper counts it: {details[_LEAKAGE]:.1%} of the examples with a hit have its metadata"
            + (f" ({parts})." if parts else ".")
        )
