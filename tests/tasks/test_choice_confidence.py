"""A choice with a confidence under 0.5 is not named."""

import pytest

import protassay
from protassay.rewards import reward
from tests.support.tables import write_rows


@pytest.mark.parametrize(
    "wording",
    [
        "[ANSWER]C ({c})[/ANSWER]",
        "ANSWER: C {c}",
        "C: {c}",
        "The answer is C, with a confidence of {c}.",
        "**Answer: C** (probability: {c})",
        "ANSWER: A {a}, C {c}",
        "[ANSWER]C ({c}); A ({a})[/ANSWER]",
        "A: {a}\nB: 0\nC: {c}\nD: 0.0",
        '{{"A": {a}, "C": {c}}}',
    ],
)
@pytest.mark.parametrize("shares", [("0.99", "0.01"), ("60%", "40%"), ("0.5", "0.49")])
def test_swapping_the_confidences_changes_the_reward(wording, shares):
    high, low = shares
    assert reward("accuracy", wording.format(c=high, a=low), "C") == 1
    assert reward("accuracy", wording.format(c=low, a=high), "C") == 0


@pytest.mark.parametrize(
    ("scores", "right"),
    [
        ({"C": 0.9, "A": 0.1}, 1),
        ({"C": 0.4, "A": 0.3}, 0),
        ({"A": 0.6, "C": 0.9}, 1),
        ({"C": 0.2}, 0),
        ({"C": 0.4, "A": 0.3, "B": 0.3}, 1),
    ],
)
def test_text_and_mapping_score_alike(scores, right):
    text = "ANSWER: " + ", ".join(f"{letter} ({score})" for letter, score in scores.items())
    assert [protassay.grade("mcq", [reply], ["C"])["accuracy"] for reply in (scores, text)] == [right, right]


@pytest.mark.parametrize(
    "reply", ["C) 0.2", "ANSWER: C (0.2 mM)", "ANSWER: C. 0.1 is too low.", "ANSWER: C, 30% helix"]
)
def test_other_numbers_are_no_confidence(reply):
    assert reward("accuracy", reply, "C") == 1


def test_an_option_that_is_a_share_may_be_quoted(tmp_path):
    path = write_rows(tmp_path / "q.jsonl", [{"sequence": "MKV", "choices": ["10%", "25%"], "answer": "B"}])
    summary = protassay.score(path, {"0": "ANSWER: B (25%)"}, baselines=False)
    assert summary.results["replies"].metrics["accuracy"].value == 1
