"""A residue whose state is unknown counts in no metric, reward or baseline."""

import random

import polars as pl
import pytest
from sklearn import metrics

import protassay
from protassay.rewards import reward
from tests.support.tables import load, protein, write_rows


@pytest.mark.parametrize(
    "label",
    ["--11000000", "??11000000", [None, None, 1, 1, *[0] * 6], [-100, -100, 1, 1, *[0] * 6], "-1 nan 1 1 0 0 0 0 0 0"],
)
def test_unknown_residues_as_people_mark_them(tmp_path, label):
    dataset = load(write_rows(tmp_path / "r.jsonl", [{"sequence": protein(0, 10), "label": label}]))
    truth = dataset.task.truth(dataset.examples[0])
    assert truth == "3-4 (of 10 residues; unknown: 1-2)"
    for reference in (truth, label):
        assert [reward("residue_f1", reply, reference) for reply in ("1-4", "3-4", "1-2")] == [1, 1, 0]


def test_a_range_of_ones_and_zeros_is_still_a_range():
    assert reward("residue_f1", "1-5", "1-10") == pytest.approx(2 / 3)


def test_the_metrics_are_scikit_learn_s_on_the_known_residues():
    chance = random.Random(0)
    labels = ["".join(chance.choices("01-", k=40)) for _ in range(8)]
    scores = [[round(chance.random(), 1) for _ in label] for label in labels]
    pairs = (pair for each in zip(labels, scores, strict=True) for pair in zip(*each, strict=True))
    true, scored = zip(*((state == "1", score) for state, score in pairs if state != "-"), strict=True)
    named = [score >= 0.5 for score in scored]
    assert protassay.grade("residue", scores, labels) == pytest.approx(
        {
            "residue_f1": metrics.f1_score(true, named),
            "residue_precision": metrics.precision_score(true, named),
            "residue_recall": metrics.recall_score(true, named),
            "aupr": metrics.average_precision_score(true, scored),
            "macro_f1": metrics.f1_score(true, named, average="macro"),
        }
    )


def test_the_baselines_learn_nothing_from_unknown_residues():
    """Taken as 0, the unknown starts would outvote the one that is marked, and the ends would seem likelier."""
    start, end = "1" * 20 + "0" * 80, "-" * 20 + "0" * 60 + "1" * 20
    labels = [start, end, end, *["-" * 20 + "0" * 80] * 7, start]
    data = pl.DataFrame({"sequence": [protein(0, 100)] * 11, "label": labels, "split": ["train"] * 10 + ["test"]})
    results = protassay.evaluate(data).results
    assert [results[name].metrics["aupr"].value for name in ("prior", "consensus")] == [1, 1]
