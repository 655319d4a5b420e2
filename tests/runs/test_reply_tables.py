"""The forms in which other tools write their predictions."""

import json
from pathlib import Path

import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, protein, write_rows


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_rows(Path("go.jsonl"), [go_row("P1", protein(1), [KINASE]), go_row("P2", protein(2), [NUCLEUS])])


def saved(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def scores(summary):
    return {name: result.metrics["ontology_f1"].value for name, result in summary.models.items()}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"Entry,Response\nP1,{KINASE}\nP2,{NUCLEUS}\n", 'took "Entry" as the id, and "Response" as the reply'),
        (f"id,label,score\nP1,{KINASE},0.9\nP2,{NUCLEUS},0.8\nP2,{KINASE},0\n", "an id, a label and its score"),
        (f"id,term,identity,score\nP1,{KINASE},0,0.9\nP2,{NUCLEUS},0,0.8\n", '"term" as a label with "score"'),
        (f"id,score,term\nP1,0.9,{KINASE}\nP2,0.8,{NUCLEUS}\n", '"term" as a label with "score"'),
        (f",{KINASE},{NUCLEUS}\nP1,0.9,0\nP2,0.0,0.8\n", "took the first column as the id, and 2 columns"),
    ],
)
def test_a_table_is_read_and_its_columns_are_named(data, text, said):
    summary = protassay.score(data, saved("mine.csv", text))
    assert scores(summary) == {"replies": 1}
    assert said in summary.notes[0]


def test_files_folders_and_columns_each_give_a_result(data, out):
    saved("all/good.csv", f"id,reply\nP1,{KINASE}\nP2,{NUCLEUS}\n")
    saved("all/half.csv", f"id,reply\nP1,{KINASE}\nP2,none\n")
    assert scores(protassay.score(data, "all")) == {"good": 1, "half": 0.5}
    done = run("score", data, "all/good.csv", "all/half.csv", "--name", "x", "--name", "y", "--out", out, "--json")
    (pair,) = json.loads(done.stdout)["pairs"]
    assert pair.items() >= {"a": "x", "b": "y", "metric": "ontology_f1", "value": 0.5}.items()
    wide = saved("wide.csv", f"id,Old,New\nP1,no,{KINASE}\nP2,no,{NUCLEUS}\n")
    assert scores(protassay.score(data, wide, reply_columns=["old", "New"])) == {"Old": 0, "New": 1}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"id,old,new\nP1,no,{KINASE}\n", "name yours with --reply-column"),
        (f"id,label,score\nP1,{KINASE},0.9\nP2,{NUCLEUS},-3.2\n", "line 3.*a number from 0 to 1"),
        (f"id,{KINASE},{NUCLEUS}\nP1,12.5,0\n", "expected a score from 0 to 1"),
        (f"id,{KINASE},{NUCLEUS}\nP1,0.5,0\nP2,n/a,1\n", f'row 3: "{KINASE}" is "n/a", but a matrix'),
    ],
)
def test_an_unclear_table_is_refused(data, text, said):
    with pytest.raises(protassay.InputError, match=f"mine.csv.*{said}"):
        protassay.score(data, saved("mine.csv", text))


def test_sequences_are_needed_only_for_baselines(data):
    truth = saved("truth.csv", f"id,go_ids\nP1,{KINASE}\nP2,{NUCLEUS}\n")
    assert scores(protassay.score(truth, {"P1": KINASE, "P2": "no"}, baselines=False)) == {"replies": 0.5}
    with pytest.raises(protassay.InputError, match="--no-baselines"):
        protassay.score(truth, {"P1": KINASE})
