"""Splitting variants by their positions, or by how many substitutions they have."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from protassay.core.errors import InputError
from protassay.core.text import positions_by
from protassay.tasks.regression.variants import Variant


def split_by_position(variants: Sequence[Variant], shares: Sequence[float], seed: int) -> list[int | None]:
    """Give each position to one part. A variant with positions in several is dropped, and a wild type trains.

    The last part is the training rows.
    """
    uses = Counter(site for variant in variants for site in variant.sites)
    if len(uses) < len(shares):
        raise InputError(
            f"cannot give each of {len(shares)} parts its own positions: the variants differ at {len(uses)}"
        )
    order = sorted(uses, key=lambda site: hashlib.sha256(f"{seed}:{site}".encode()).digest())
    place_of = {site: place for place, site in enumerate(order)}
    spans = np.array(
        [(min(its), max(its)) for variant in variants if (its := [place_of[each] for each in variant.sites])]
    )
    # Each part is a run of that order, so a variant lies in it if its first and its last position do.
    kept, best = len(spans), [0]
    for _ in range(20):
        best = _cuts(spans, [share * kept for share in shares[:-1]], len(order))
        parts = np.searchsorted(best, spans, "right")
        kept = (kept + int((parts[:, 0] == parts[:, 1]).sum())) // 2
    part_of = dict(zip(order, np.searchsorted(best, np.arange(len(order)), "right").tolist(), strict=True))
    assigned = ({part_of[site] for site in variant.sites} or {len(shares) - 1} for variant in variants)
    return [its.pop() if len(its) == 1 else None for its in assigned]


def _cuts(spans: NDArray[np.int64], sizes: Sequence[float], sites: int) -> list[int]:
    """Return where each held-out part ends: nearest to its size, and with a position left for each later part."""
    cuts, wanted = [0], 0.0
    for number, size in enumerate(sizes):
        rows = np.bincount(spans[spans[:, 0] >= cuts[-1], 1], minlength=sites).cumsum()
        rows, wanted = rows[cuts[-1] : sites - (len(sizes) - number)], wanted + size
        best = int(np.argmin(np.where(rows, abs(rows - wanted), np.inf)))
        cuts.append(cuts[-1] + 1 + best)
        wanted -= rows[best]
    return cuts[1:]


def split_by_mutations(variants: Sequence[Variant], shares: Sequence[float]) -> list[int | None]:
    """Hold out those with the most substitutions. All with one number of them stay together, so sizes are rough."""
    rows_by_count = positions_by(len(variant.substitutions) for variant in variants)
    counts = sorted(rows_by_count.keys() - {0}, reverse=True)
    if len(counts) < len(shares):
        found = " or ".join(map(str, reversed(counts))) or "no"
        raise InputError(
            f"cannot make {len(shares)} parts by the number of substitutions, since every variant has {found}; "
            "try --method position"
        )
    part_of = {}
    for part, share in enumerate(shares[:-1]):
        available = counts[: len(counts) - (len(shares) - 1 - part)]
        sizes = np.cumsum([len(rows_by_count[count]) for count in available])
        taken = 1 + int(np.argmin(abs(sizes - share * len(variants))))
        part_of.update(dict.fromkeys(counts[:taken], part))
        counts = counts[taken:]
    return [part_of.get(len(variant.substitutions), len(shares) - 1) for variant in variants]
