"""The confidences that a reply gives its labels, and which labels it names by them."""

from collections.abc import Mapping, Sequence

from protassay.core.limits import MIN_CONFIDENCE
from protassay.tasks.written_scores import written_scores

Confidences = Mapping[str, float | None]
"""Labels in the reply's order. None stands where the reply gives no confidence."""

_ROUNDING = 0.05


def named_labels(confidences: Confidences) -> list[str]:
    """Return the labels that a reply commits to, the surest first.

    >>> named_labels({"a": 0.6, "b": 0.9, "c": 0.4}), named_labels({"a": 0.3})
    (['b', 'a'], [])

    Probabilities that add up to 1 say that exactly one label is right, so they always name the likeliest.

    >>> named_labels({"a": 0.2, "b": 0.45, "c": 0.35})
    ['b']
    """
    given = {label: score for label, score in confidences.items() if score is not None}
    if len(given) < len(confidences):
        return [label for label in confidences if given.get(label, 1) >= MIN_CONFIDENCE]
    ranked = sorted(given, key=lambda label: -given[label])
    likely = [label for label in ranked if given[label] >= MIN_CONFIDENCE]
    return ranked[:1] if not likely and is_distribution(given) else likely


def is_distribution(scores: Mapping[str, float]) -> bool:
    return abs(sum(scores.values()) - 1) <= _ROUNDING


def confidences_in(text: str, mentions: Sequence[tuple[int, int, str]]) -> Confidences:
    """Read the confidence beside each label, given where the labels start and stop in the text, in order.

    >>> confidences_in(">50% (0.9), <50%", [(0, 4, ">50%"), (12, 16, "<50%")])
    {'>50%': 0.9, '<50%': None}
    """
    # With a GO id in each label's place, every task reads the same forms, and no digit of a name is taken for a score.
    stand_ins: dict[str, str] = {}
    pieces, end = [], 0
    for start, stop, label in mentions:
        stand_in = stand_ins.setdefault(label, f"GO:{len(stand_ins):07}")
        pieces += [text[end:start].replace("GO:", "go_"), stand_in]
        end = max(end, stop)
    scores = written_scores("".join([*pieces, text[end:].replace("GO:", "go_")]))
    return {label: scores.get(stand_in) for label, stand_in in stand_ins.items()}
