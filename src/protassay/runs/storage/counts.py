"""`counts.npz`: the numbers behind each result, example by example, so that runs can be compared without their data."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from protassay.core.errors import InputError
from protassay.core.summary import Summary
from protassay.formats.files import write_bytes
from protassay.metrics.metric import Floats, Metric

UNPARSED = "unparsed: "
"""Begins the name of a tally of the replies that held no answer for one reason."""
MAJORITY = "majority"


@dataclass(frozen=True)
class Counted:
    """One result. Every array has a row for each example."""

    kind: Literal["model", "baseline"]
    counts: Mapping[str, Floats]
    """What the metrics are functions of."""
    tallies: Mapping[str, Floats]
    """What is only summed: statuses, tokens and remarks."""
    adjustments: Mapping[str, str]
    context: list[str] | None
    commonest_failure: str | None
    further_samples: Sequence[Mapping[str, Floats]] = ()
    """Their counts. The tallies are sums over all samples."""
    digest: str | None = None
    """Of all that decides the counts, for a result that later runs will have too."""

    @property
    def samples(self) -> list[Mapping[str, Floats]]:
        return [self.counts, *self.further_samples]

    def gives_scores(self, metrics: Sequence[Metric]) -> bool:
        """Say whether most replies with an answer score their labels, and not all with one number."""
        scored = self.tallies.get("replies_with_scores")
        curves = [self.counts[name] for metric in metrics for name in metric.by_threshold if name in self.counts]
        thresholds = max((curve.shape[1] for curve in curves), default=0)
        return scored is not None and thresholds > 1 and bool(2 * scored.sum() > self.tallies["answered"].sum())

    def of(self, rows: Sequence[int]) -> "Counted":
        tallies, counts, *further = (
            {name: array[list(rows)] for name, array in each.items()} for each in (self.tallies, *self.samples)
        )
        return replace(self, counts=counts, tallies=tallies, further_samples=further, digest=None)

    def scores_as(self, other: "Counted") -> bool:
        # A run of an earlier release has fewer counts.
        pairs = ((array, other.counts[name]) for name, array in self.counts.items() if name in other.counts)
        return all(ours.shape == theirs.shape and abs(ours - theirs).max() < 1e-9 for ours, theirs in pairs)


def write_counts(path: Path, results: Mapping[str, Counted]) -> None:
    write_bytes(path, pack_counts(results))


def pack_counts(results: Mapping[str, Counted]) -> bytes:
    # numpy's own writer compresses at a level that takes longer than the grading.
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for number, result in enumerate(results.values()):
            for group, arrays in zip(_groups(len(result.samples)), (result.tallies, *result.samples), strict=True):
                for name, array in arrays.items():
                    layout, stored = ("marks", _marks(array)) if sparse.issparse(array) else ("dense", array)
                    with file.open(f"{number}.{group}.{layout}.{name}.npy", "w", force_zip64=True) as member:
                        np.save(member, stored, allow_pickle=False)
    return content.getvalue()


def unpack_counts(source: Path | io.BytesIO, samples: Sequence[int]) -> list[list[dict[str, Floats]]]:
    """Return for each result its tallies, and then the counts of each of its samples."""
    groups: list[dict[str, dict[str, Floats]]] = [{group: {} for group in _groups(each)} for each in samples]
    with np.load(source, allow_pickle=False) as file:
        for key, stored in file.items():
            number, group, layout, name = key.split(".", 3)
            groups[int(number)][group][name] = _from_marks(stored) if layout == "marks" else stored
    return [list(each.values()) for each in groups]


def read_counts(path: Path, summary: Summary) -> dict[str, Counted]:
    try:
        results = unpack_counts(path, [result.samples for result in summary.results.values()])
        if any({array.shape[0] for array in group.values()} != {summary.examples} for group in chain(*results)):
            raise ValueError
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise damaged(path) from None
    return {
        name: Counted(result.kind, counts, tallies, result.adjustments, result.context, result.commonest_failure, more)
        for (name, result), (tallies, counts, *more) in zip(summary.results.items(), results, strict=True)
    }


def _groups(samples: int) -> list[str]:
    return ["tallies", "counts", *(f"sample{number}" for number in range(2, samples + 1))]


def damaged(path: Path) -> InputError:
    return InputError(f"{path}: is missing or damaged; repeat the run's command, which keeps its replies")


def _marks(table: Any) -> NDArray[np.int64]:
    """Return a sparse table of ones as its shape, then the row and column of each."""
    return np.vstack([table.shape, np.transpose(table.nonzero())]).astype(np.int64)


def _from_marks(marks: NDArray[np.int64]) -> Any:
    return sparse.csr_array((np.ones(len(marks) - 1), tuple(marks[1:].T)), shape=tuple(marks[0]))
