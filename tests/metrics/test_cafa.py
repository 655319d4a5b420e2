import gzip
import json
import random
import subprocess
import sys

import polars as pl
import pytest

import protassay
from protassay.formats.files import read_lines
from tests.support.commands import run
from tests.support.ontologies import PROCESS, B, P, Q, write_lines, write_obo, write_random_cafa
from tests.support.oracles import cafaeval_tables


def assert_same(ours, theirs):
    ordered = [sorted(rows, key=lambda row: (row["filename"], row["ns"], row["tau"])) for rows in (ours, theirs)]
    for our_row, their_row in zip(*ordered, strict=True):
        assert list(our_row) == list(their_row)
        assert our_row == pytest.approx(their_row, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("prop", ["max", "fill"])
@pytest.mark.parametrize("norm", ["cafa", "pred", "gt"])
@pytest.mark.slow
def test_every_figure_equals_cafaeval_s(tmp_path, monkeypatch, norm, prop, weighted, seed):
    monkeypatch.setattr("protassay.metrics.thresholds._ROWS_AT_ONCE", [7, 40, 1000][seed])
    files = write_random_cafa(tmp_path, f"{norm}{prop}{weighted}{seed}")
    options = {"norm": norm, "prop": prop, "ia": tmp_path / "ia.txt" if weighted else None}
    options |= {"no_orphans": seed == 1, "th_step": [0.01, 0.05, 0.02][seed]}
    ours, (rows, best) = protassay.cafa(*files, **options), cafaeval_tables(*files, **options)
    assert_same(ours.rows, rows)
    assert list(ours.best) == list(best)
    for measure in best:
        assert_same(ours.best[measure], best[measure])


def test_real_annotations_on_the_real_ontology_equal_cafaeval_s(shared, tmp_path):
    table = pl.read_parquet(shared / "open" / "go.parquet").head(60).select("id", "go_ids").rows()
    chance = random.Random(0)
    truth = write_lines(tmp_path / "truth.tsv", [(name, term) for name, terms in table[:30] for term in terms])
    guesses = [(name, term) for name, terms in table for term in [*terms[::2], *chance.choice(table)[1]]]
    write_lines(tmp_path / "predictions" / "m", [(*pair, chance.randrange(10) / 10 + 0.05) for pair in guesses])
    (tmp_path / "go.obo").write_text("\n".join(read_lines(shared / "open" / "go-basic_2021-12-15.obo.gz")))
    files = tmp_path / "go.obo", tmp_path / "predictions", truth
    assert_same(protassay.cafa(*files, th_step=0.1).rows, cafaeval_tables(*files, th_step=0.1)[0])


@pytest.mark.slow
def test_the_command_writes_the_files_that_cafaeval_writes(tmp_path):
    flags = [*write_random_cafa(tmp_path, 0), "-ia", tmp_path / "ia.txt", "-no_orphans", "-norm", "gt", "-prop", "fill"]
    flags += ["-th_step", "0.001", "-threads", "2", "-log_level", "error", "-out_dir"]
    subprocess.run([sys.executable, "-m", "cafaeval", *flags, tmp_path / "theirs"], check=True)
    done = run("cafa", *flags, tmp_path / "ours")
    assert (done.exit_code, done.stderr) == (0, "")
    ours, theirs = ({path.name: path for path in (tmp_path / side).iterdir()} for side in ("ours", "theirs"))
    assert ours.keys() == theirs.keys()
    for name in set(ours) - {"evaluation_all.tsv"}:
        assert ours[name].read_text() == theirs[name].read_text()
    assert len(read_lines(ours["evaluation_all.tsv"])) == len(read_lines(theirs["evaluation_all.tsv"]))


@pytest.fixture
def fmax(tmp_path):
    def fmax(predictions, truth=(("a", P),), **options):
        if not isinstance(predictions, bytes):
            predictions = write_lines(tmp_path / "predictions" / "m", predictions).read_bytes()
        write_lines(tmp_path / "predictions" / "m", []).write_bytes(predictions)
        files = write_obo(tmp_path), tmp_path / "predictions", write_lines(tmp_path / "truth", truth)
        return {row["ns"][0]: row["f"] for row in protassay.cafa(*files, **options).best["f"]}

    return fmax


@pytest.mark.parametrize("order", [1, -1])
def test_max_terms_keeps_the_top_terms_in_any_order(fmax, order):
    assert fmax([("a", Q, 0.5), ("a", P, 0.9), ("a", P, 0.1)][::order], max_terms=1) == {"m": 1}
    assert fmax([("a", Q, 0.9), ("a", P, 0.5)][::order], max_terms=1) == {"m": pytest.approx(2 / 3)}


def test_thresholds_are_exact_decimals(fmax):
    for hundredths in range(2, 100):
        assert fmax([("a", P, hundredths / 100), ("a", Q, (hundredths - 1) / 100)]) == {"m": 1}


def test_scores_of_zero_and_aspects_with_no_prediction_give_zero(fmax):
    assert fmax([("a", P, 0)]) == {"m": 0}
    assert fmax([("a", P, 1)], truth=[("a", P), ("a", PROCESS)], norm="pred") == {"m": 1, "b": 0}


@pytest.mark.parametrize("score", ["90", "-0.1", "nan", "high", ""])
def test_a_bad_score_is_an_error_that_names_the_line(fmax, monkeypatch, score):
    monkeypatch.setattr("protassay.formats.files._CHUNK", 16)
    monkeypatch.setattr("protassay.formats.files._BLOCK", 32)
    with pytest.raises(protassay.InputError, match="m, line 7: the score is"):
        fmax([(), ("AUTHOR", "x"), ("a", B, 1), (), (), ("a", Q, 0.1), ("a", P, score)])


@pytest.mark.parametrize(
    "content",
    [
        f"AUTHOR team\nMODEL 1\nKEYWORDS sequence alignment.\n  a   {P}  0.9 extra\na {Q} 0.2\nEND".encode(),
        f"target\tterm\tscore\r\na\t{P}\t0.9\r\na\t{Q}\t0.2\r\n".encode("utf-16"),
        f'"a","{P}",0.9\r"a","{Q}",0.2\r'.encode("utf-8-sig"),
        f"a;{P};0,9\na;{Q};0,2\n".encode(),
        gzip.compress(f"a\t{P}\t9e-1\na\t{Q}\t.2\n".encode()),
    ],
    ids=["submission", "utf-16", "csv", "decimal commas", "gzip"],
)
def test_files_read_as_people_save_them(fmax, content):
    assert fmax(content) == {"m": 1}


def test_json_holds_the_unrounded_tables_and_other_files_are_passed_over(tmp_path):
    files = write_random_cafa(tmp_path, 0)
    (files[1] / ".DS_Store").write_bytes(b"\xff\x00\x81")
    (files[1] / "README").write_text("Our two methods.\n")
    done = run("cafa", *files, "--out-dir", tmp_path / "results", "--json")
    assert json.loads(done.stdout)["best"] == protassay.cafa(*files).best
    assert "README is left out" in done.stderr


def test_predictions_for_other_targets_are_an_error(fmax):
    with pytest.raises(protassay.InputError, match="holds no prediction for the targets"):
        fmax([("b", P, 1)])
