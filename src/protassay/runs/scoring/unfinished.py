"""Work that was not done, and so says nothing of a model: failed calls, replies that were cut off, unread judgements.

One rule withholds a verdict: most replies never came to an answer, or finishing the work could have changed it.
"""

import numpy as np

from protassay.core.replies import ENDS_IN_REASONING
from protassay.core.text import counted
from protassay.metrics.judged import JUDGE
from protassay.metrics.metric import Floats, Metric
from protassay.runs.scoring.resampling import Rows
from protassay.runs.storage.counts import UNPARSED, Counted


def is_mostly_unfinished(result: Counted) -> bool:
    """Such a result's score describes what went wrong, and is not shown."""
    return _share(result, _tally(result, "failed") + _cut_before_an_answer(result)) > 0.5


def room_to_change(result: Counted, metric: Metric, value: float, rows: Rows) -> tuple[float, float]:
    """Return how far a score on these rows might fall and rise if the work were finished."""
    unfinished = _share(result, (_tally(result, "failed") + _cut_off(result))[rows])
    unread = _share(result, _unread(result)[rows]) if metric.name == JUDGE else 0
    if metric.lower_is_better:
        return unfinished * value, 0
    lowest, highest = metric.bounds
    return unread * value, min(unfinished * (highest - lowest) + unread * (highest - value), highest - value)


def what_to_change(result: Counted, metric: Metric) -> str | None:
    """Name the largest part of the work that is not done, if any is not."""
    # Only of replies that were made elsewhere is it not known what the model was shown.
    is_given = result.context is None
    asked = counted(len(result.tallies["failed"]) * len(result.samples), "reply", "replies")
    failed, cut_off = int(_tally(result, "failed").sum()), int(_cut_off(result).sum())
    if metric.name == JUDGE and (unread := int(_unread(result).sum())) > max(failed, cut_off):
        return (
            f"the judge gave no grade to {unread:,} of {asked}. Run the command again for the calls that failed; for "
            "those that could not be read, raise --judge-max-tokens or choose another --judge."
        )
    if cut_off > failed:
        limit = "the model's token limit" if is_given else "--max-tokens"
        calls = " or --max-tool-calls" if "tool_calls" in result.tallies else ""
        return f"{cut_off:,} of {asked} were cut off. Raise {limit}{calls}, and ask again."
    if not failed:
        return None
    cause = f" (most often: {result.commonest_failure})" if result.commonest_failure else ""
    if is_given:
        return f"{failed:,} of {asked} are missing{cause}. Add them; where the method has no answer, write none."
    return f"{failed:,} of {asked} failed{cause}. Mend that and run the command again, which asks only for those."


def _cut_off(result: Counted) -> Floats:
    """A reply that ends inside its reasoning was cut off, whether or not its file says so."""
    return np.maximum(_tally(result, "truncated"), _tally(result, UNPARSED + ENDS_IN_REASONING))


def _cut_before_an_answer(result: Counted) -> Floats:
    without_answer = sum(tally for name, tally in result.tallies.items() if name.startswith(UNPARSED))
    return np.maximum(without_answer - _tally(result, "unparsed"), _tally(result, UNPARSED + ENDS_IN_REASONING))


def _unread(result: Counted) -> Floats:
    return _tally(result, f"{JUDGE}_unreadable") + _tally(result, f"{JUDGE}_failed")


def _tally(result: Counted, name: str) -> Floats:
    return result.tallies.get(name, np.zeros_like(result.tallies["failed"]))


def _share(result: Counted, tally: Floats) -> float:
    return float(tally.mean()) / len(result.samples)
