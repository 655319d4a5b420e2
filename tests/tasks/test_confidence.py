"""A label with a confidence under 0.5 is not named, however the reply is written."""

import json

import polars as pl
import pytest

import protassay
from protassay.rewards import reward
from protassay.tasks.text.hedges import committed
from tests.support.tables import protein

FORMS = {
    "brackets": lambda scores: "; ".join(f"{name} ({score})" for name, score in scores.items()),
    "commas": lambda scores: "[ANSWER]" + ", ".join(f"{name}: {score}" for name, score in scores.items()) + "[/ANSWER]",
    "lines": lambda scores: "\n".join(f"{name} {score}" for name, score in scores.items()),
    "percent": lambda scores: "\n".join(f"- {name} ({score:.0%})" for name, score in scores.items()),
    "labelled": lambda scores: "\n".join(f"- **{name}**, confidence: {score}" for name, score in scores.items()),
    "table": lambda scores: "| Name | Score |\n|--|--|\n" + "".join(f"| {a} | {b} |\n" for a, b in scores.items()),
    "json": json.dumps,
    "objects": lambda scores: json.dumps([{"name": name, "score": score} for name, score in scores.items()], indent=1),
    "mapping": dict,
}
# A task, its metric, a reference, and a right and a wrong label.
KINDS = [
    ("label", "label_f1", "Nucleus", "Nucleus", "Golgi"),
    ("label", "label_f1", "2.7.11.1", "2.7.11.1", "1.1.1.1"),
    ("label", "ec_recall4", "2.7.11.1", "EC 2.7.11.1", "EC 1.1.1.1"),
    ("label", "label_f1", "IPR000001", "IPR000001", "IPR000002"),
    ("residue", "residue_f1", "12-40", "12-40", "60-90"),
    ("text", "entity_f1", "It has kinase activity.", "kinase activity", "DNA binding"),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("task", "metric", "truth", "right", "wrong"), KINDS)
def test_swapping_the_confidences_swaps_the_score(form, task, metric, truth, right, wrong):
    for scores, expected in (({wrong: 0.01, right: 0.99}, 1), ({right: 0.01, wrong: 0.99}, 0)):
        reply = FORMS[form](scores)
        if isinstance(reply, str) and task != "text":
            assert reward(metric, reply, truth) == expected
        else:
            assert protassay.grade(task, [reply], [truth])[metric] == expected


@pytest.mark.parametrize("form", ["brackets", "commas", "lines", "percent", "json"])
def test_the_content_score_follows_the_confidences(form):
    sure, unsure = (FORMS[form]({"SH2": first, "kringle": 1 - first}) for first in (0.75, 0.25))
    assert [reward("content_score", reply, "SH2") for reply in (sure, unsure)] == [1, 0]


@pytest.mark.parametrize(
    ("scores", "named"),
    [
        ({"b": 0.6, "a": 0.9, "c": 0.2}, "a; b"),
        ({"a": 0.5, "b": 0.49}, "a"),
        ({"a": 0.3, "b": 0.1}, "none"),
        ({"b": 0.35, "a": 0.4, "c": 0.25}, "a"),
    ],
)
def test_text_and_a_mapping_get_the_same_scores(scores, named):
    data = pl.DataFrame({"sequence": [protein(at, 30) for at in range(3)], "label": ["a", "b", "c"]})
    replies = [dict.fromkeys(range(3), FORMS[form](scores)) for form in ("brackets", "commas", "mapping")]
    summary = protassay.score(data, replies, names=["x", "y", "z"])
    first, *others = summary.models.values()
    assert all(other.metrics == first.metrics for other in others)
    assert (set(summary.table()["prediction"]), first.answered) == ({named}, 3)


def test_a_metric_that_reads_scores_still_reads_the_low_ones():
    scores = protassay.grade("residue", ["1-2 (0.3), 3 (0.1)"], ["1100" * 3])
    assert (scores["residue_f1"], scores["aupr"] > 0.5) == (0, True)


@pytest.mark.parametrize(
    "text",
    [
        "A kinase with a Km of 0.3 and a pH optimum of 0.9.",
        "It resembles trypsin (35% identity) and elastase, coverage: 0.4.",
        "It is rich in leucine (25%).",
        "It binds ATP (0.3 mM), as EC 2.7.1.1 does; Ca(v)1.2 too.",
    ],
)
def test_a_measurement_in_a_description_is_no_confidence(text):
    assert committed(text) == text


def test_a_name_with_a_comma_is_left_out_whole():
    reply = "oxidoreductase activity, acting on CH-OH group of donors (0.1); kinase activity (0.9)"
    assert protassay.grade("text", [reply], ["It has kinase activity."])["entity_f1"] == 1
