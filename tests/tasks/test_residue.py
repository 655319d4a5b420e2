import random

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import protassay
from protassay import InputError
from protassay.rewards import reward
from tests.support.chat_server import prompt_of
from tests.support.commands import run
from tests.support.tables import load, mutated, protein, write_rows


def residue_row(uid, sequence, first, last, split="test"):
    label = [int(first <= at <= last) for at in range(1, len(sequence) + 1)]
    return {"uid": uid, "seq_full": sequence, "label": label, "split": split}


def values(result):
    return {name: score.value for name, score in result.metrics.items()}


class Given:
    name = "given"

    def __init__(self, predictions):
        self.predictions = predictions

    def predict(self, questions):
        self.columns = questions.columns
        return self.predictions


@pytest.mark.parametrize("digits", [0, 1, 17])
@pytest.mark.parametrize("form", [np.array, list, lambda scores: dict(enumerate(scores, 1))])
def test_the_metrics_equal_scikit_learn_s(digits, form):
    chance = np.random.default_rng(digits)
    labels = [
        (chance.random(size) < share).astype(int) for size, share in zip(range(40, 70), [0, 0.3, 1] * 10, strict=True)
    ]
    scores = [(0.3 * flags + 0.7 * chance.random(len(flags))).round(digits).tolist() for flags in labels]
    table = pl.DataFrame({"sequence": [protein(0, len(flags)) for flags in labels], "label": [*map(list, labels)]})
    summary = protassay.evaluate(table, predictors=[mine := Given(list(map(form, scores)))])
    true, scored = np.concatenate(labels), np.concatenate(scores)
    expected = {
        "residue_f1": metrics.f1_score(true, scored >= 0.5),
        "residue_precision": metrics.precision_score(true, scored >= 0.5),
        "residue_recall": metrics.recall_score(true, scored >= 0.5),
        "aupr": metrics.average_precision_score(true, scored),
        "macro_f1": metrics.f1_score(true, scored >= 0.5, average="macro"),
    }
    assert values(summary.results["given"]) == pytest.approx(expected, abs=1e-9)
    assert protassay.grade("residue", mine.predictions, labels) == pytest.approx(expected, abs=1e-9)
    assert mine.columns == ["id", "subtask", "sequence", "question", "prompt"]


def test_a_subtask_s_aupr_is_nearly_exact_with_many_distinct_scores():
    chance = np.random.default_rng(0)
    labels = (chance.random((40, 200)) < 0.2).astype(int)
    scores = np.linspace(0, 0.5, 40)[:, None] * labels + 0.5 * chance.random(labels.shape)
    table = pl.DataFrame({"sequence": protein(0), "label": labels.tolist(), "subtask": ["a"] * 20 + ["b"] * 20})
    groups = protassay.evaluate(table, predictors=[Given(scores)]).results["given"].groups["subtask"]
    for name, rows in (("a", slice(20)), ("b", slice(20, 40))):
        expected = metrics.average_precision_score(labels[rows].ravel(), scores[rows].ravel())
        assert groups[name].metrics["aupr"].value == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("reply", "precision"),
    [("3-4, 11-12", 2 / 4), ("0, 3-4", 2 / 3), ("3-4, 50-99999999999999999999", 2 / 12), ("20-30", 0)],
)
def test_positions_outside_the_sequence_are_false_up_to_its_length(reply, precision):
    summary = protassay.score(pl.DataFrame([residue_row("p", protein(0, 10), 3, 4)]), {"p": reply})
    assert values(summary.results["replies"])["residue_precision"] == pytest.approx(precision)
    assert summary.results["replies"].details["outside"] == 1


@pytest.mark.parametrize(
    "reference",
    [[0, 1, 1, 0], np.array([0, 1, 1, 0]), "[0, 1, 1, 0]", "0110", "2-3", ["2", "3"], "2-3 (of 4 residues)"],
)
def test_a_reference_is_flags_or_ranges(reference):
    assert reward("residue_f1", "<think>1-4</think>2", reference) == pytest.approx(2 / 3)


def test_saying_none_of_a_protein_with_none_is_right_and_silence_is_not():
    assert [reward("residue_f1", reply, [0, 0, 0]) for reply in ("none", "", "2")] == [1, 0, 0]
    with pytest.raises(InputError, match='a reference is "helix"'):
        reward("residue_f1", "2", "helix")


@pytest.mark.parametrize(
    "label",
    [
        "[0, 1, 1, 0, 0, 0, 0, 0, 0, 0]",
        "[0 1 1 0 0\n 0 0 0 0 0]",
        "[0. 1. 1. 0. 0. 0. 0. 0. 0. 0.]",
        "0,1,1,0,0,0,0,0,0,0",
        "0110000000",
        str([np.int64(at in (1, 2)) for at in range(10)]),
        [at in (1, 2) for at in range(10)],
    ],
)
def test_labels_as_people_save_them(tmp_path, label):
    dataset = load(write_rows(tmp_path / "r.jsonl", [{"sequence": protein(0, 10), "label": label}]))
    assert dataset.task.truth(dataset.examples[0]) == "2-3 (of 10 residues)"


@pytest.mark.parametrize(
    ("label", "cause"),
    [
        ([0, 1, 1], "label has 3 values and the sequence 4 residues"),
        ([0, 1, 2, 0], 'label holds "2" at position 3'),
        ([0, 1, "yes", 0, 1], 'label holds "yes" at position 3'),
        ("[0 1 ... 0]", "label was cut short"),
    ],
)
def test_a_bad_label_names_its_row(tmp_path, label, cause):
    rows = [residue_row("p", "MKVL", 1, 2), residue_row("q", "MKVL", 1, 2) | {"label": label}]
    with pytest.raises(InputError, match=rf"r\.jsonl, row 2: {cause}"):
        load(write_rows(tmp_path / "r.jsonl", rows))


def test_a_predictor_s_list_must_fit_the_sequence():
    with pytest.raises(InputError, match="given: the prediction for p: there are 3 scores for 4 residues"):
        protassay.evaluate(pl.DataFrame([residue_row("p", "MKVL", 1, 2)]), predictors=[Given([[0, 1, 1]])])


@pytest.fixture
def shifted(tmp_path):
    """The query lacks the first 10 residues of its relative, has 4 more before the marked ones, and 3 among them."""
    known = protein(1, 150)
    query = known[10:40] + "WWPP" + known[40:70] + "PWP" + known[70:]
    rows = [residue_row("known", known, 61, 80, "train"), residue_row("other", protein(3), 1, 30, "train")]
    rows += [residue_row("query", query, 55, 77), residue_row("stranger", protein(2), 5, 9)]
    return write_rows(tmp_path / "r.jsonl", rows)


def test_marks_are_carried_across_gaps(shifted):
    table = protassay.evaluate(shifted).table()
    for baseline in ("nearest", "consensus"):
        assert table.filter(result=baseline)["prediction"].to_list() == ["55-77", "none"]
    assert table.filter(result="nearest")["missed"].to_list() == [[], ["5-9"]]


def test_the_headings_stay_whole_in_80_columns(shifted, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    replies = write_rows(tmp_path / "replies.jsonl", [{"id": "query", "reply": "55-77"}])
    shown = run(
        "score", shifted, replies, "--name", "hf:HuggingFaceTB/SmolLM2-135M-Instruct", "--out", tmp_path / "run"
    )
    assert "result residue_f1 95% interval precision recall aupr" in " ".join(shown.stdout.split())


@pytest.mark.slow
def test_the_closest_embedding_is_aligned_too(shifted, esm):
    table = protassay.evaluate(shifted, embedding=esm).table()
    assert table.filter(result="nearest-embedding")["prediction"][0] == "55-77"


def test_prompts_show_solved_rows_and_hits_in_the_query_s_positions(shifted, server):
    protassay.evaluate(shifted, models="openai:m", base_url=server.url, prompts=["few-shot", "rapm"], limit=1)
    few_shot, rapm = map(prompt_of, server.bodies)
    assert "Reply: [ANSWER]61-80[/ANSWER]" in few_shot
    assert "of this protein: 55-77" in rapm


def test_the_prompt_says_what_venusx_marks_and_names_no_residue(tmp_path):
    dataset = load(write_rows(tmp_path / "VenusX_Res_Act_MF50" / "test.jsonl", [residue_row("p", "MKVL", 1, 2)]))
    assert "belong to an active site?" in dataset.prompts["p"]
    assert dataset.task.grade(dataset.prompts["p"], "1-2").prediction is None


def test_the_consensus_outvotes_a_wrong_best_hit():
    chance, rows = random.Random(0), []
    for family in range(15):
        for member in range(8):
            split = "train" if member else "test"
            first = 20 + 2 * family if split == "test" or chance.random() < 0.7 else 70
            sequence = mutated(protein(family, 100), 0.85, f"{family} {member}")
            rows.append(residue_row(f"{family}_{member}", sequence, first, first + 15, split))
    results = protassay.evaluate(pl.DataFrame(rows)).results
    nearest, consensus = values(results["nearest"]), values(results["consensus"])
    assert consensus["residue_f1"] > nearest["residue_f1"] + 0.1
    assert consensus["aupr"] > nearest["aupr"] + 0.1
