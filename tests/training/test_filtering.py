"""`--max-baseline` drops a row only for what a shortcut knows of that very protein."""

import polars as pl
import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import mcq_row, mutated, protein, write_rows


def label_rows(labels):
    return [{"id": f"p{at}", "sequence": protein(at, 60), "label": label} for at, label in enumerate(labels)]


def test_a_prompt_that_lists_the_classes_gives_no_row_away(tmp_path, out, caplog):
    data = write_rows(tmp_path / "data.csv", label_rows(["Nucleus", "Plastid", "Nucleus", "Vacuole"]))
    done = protassay.export(data, to="trl", out=out, max_baseline=0.3)
    assert (done.shortcuts["echo"], done.left_out, done.labels) == (0.5, {"train": 0}, {})
    assert not caplog.messages


def test_what_the_filter_did_to_the_labels_is_reported(tmp_path, out):
    rows = label_rows(["Nucleus", "Plastid", "Vacuole", "Vacuole"])
    rows += [{"id": f"h{at}", "sequence": mutated(protein(9), 0.8, at), "label": "Golgi"} for at in range(10)]
    rows += [{"id": "v", "sequence": mutated(protein(3, 60), 0.9), "label": "Vacuole"}]
    data = write_rows(tmp_path / "data.csv", rows)
    assert protassay.export(data, to="trl", out=out, max_baseline=0.3).labels == {
        "train": {
            "Golgi": {"before": 10, "after": 0},
            "Vacuole": {"before": 3, "after": 1},
            "Nucleus": {"before": 1, "after": 1},
            "Plastid": {"before": 1, "after": 1},
        }
    }
    done = run("export", data, "--to", "trl", "--out", out, "--max-baseline", 0.3)
    assert "Labels left in train: 3 of 4. Rows kept of the commonest: Golgi 0 of 10, Vacuole 1 of 3," in done.stdout
    assert "leaves no train row of Golgi" in done.stderr


def pairs():
    def pair(name, first, second, split):
        return {"id": name, "sequence_a": protein(first), "sequence_b": protein(second), "label": 1, "split": split}

    return [pair("known", 1, 2, "train"), pair("copied", 2, 1, "test"), pair("guessed", 1, 3, "test")]


def fragments():
    rows = [
        mcq_row("known", protein(1), "IPR000009", "train", (9, 6, 7, 8)),
        mcq_row("common", protein(2), split="train"),
    ]
    return [*rows, mcq_row("copied", mutated(protein(2), 0.9)), mcq_row("guessed", mutated(protein(1), 0.9))]


@pytest.mark.parametrize("rows", [pairs, fragments])
def test_a_hit_that_says_nothing_of_the_question_is_no_lookup(tmp_path, out, rows):
    protassay.export(write_rows(tmp_path / "data.jsonl", rows()), to="trl", out=out, max_baseline=0.5)
    [kept] = pl.read_parquet(out / "test.parquet").to_dicts()
    assert (kept["id"], kept["nearest_reward"], kept["closest_identity"] > 0.8) == ("guessed", 1, True)
