import csv
import json
import shutil
from pathlib import Path

import pytest

import protassay
from protassay import InputError
from protassay.reports.caveats import caveats
from tests.support.commands import run
from tests.support.constant import Constant
from tests.support.tables import KINASE, NUCLEUS, contents, mcq_row, protein, read_rows, write_rows

FIXTURES = Path(__file__).parents[1] / "fixtures" / "run-format-1"
RIGHT = f"{KINASE} {NUCLEUS}"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scored(data, name, replies, **options):
    table = write_rows(Path(f"{name}.jsonl"), [{"id": key, "reply": reply} for key, reply in replies.items()])
    return protassay.score(data, table, out=name, **options)


@pytest.mark.slow
def test_two_runs_compare_as_one_run_of_both_models_would_and_need_no_data(data, out):
    first, second = Constant(RIGHT, "first"), Constant(KINASE, "second")
    together = protassay.evaluate(data, out="together", models=[first, second])
    protassay.evaluate(data, out="a", models=[first], baselines=False)
    protassay.evaluate(data, out="b", models=[second])
    data.unlink()
    compared = protassay.report(["a", "b"], out=out)
    assert (compared.results, compared.leakage) == (together.results, together.leakage)
    assert protassay.report(["a", "b", "./b"], out=out) == compared


@pytest.mark.parametrize("task", ["mcq", "text", "go"])
def test_a_stored_run_gives_the_scores_that_it_stored(task, out):
    stored = protassay.Summary.model_validate_json((FIXTURES / task / "summary.json").read_text())
    compared = protassay.report(FIXTURES / task, out=out)
    for name, result in stored.results.items():
        assert compared.results[name].metrics.keys() == result.metrics.keys()
        for metric, score in result.metrics.items():
            assert compared.results[name].metrics[metric].value == pytest.approx(score.value)


@pytest.mark.slow
def test_examples_are_paired_by_id_whatever_the_order_and_the_limit(data, out):
    replies = {f"q{number}": RIGHT if number < 9 else "no idea" for number in range(12)}
    scored(data, "whole", replies)
    scored(write_rows(Path("reversed.jsonl"), read_rows(data)[::-1]), "last", replies, limit=4)
    compared = protassay.report(["whole", "last"], out=out)
    assert list(compared.results) == ["replies (whole)", "prior", "nearest", "consensus", "replies (last)"]
    assert compared.results["replies (whole)"] == compared.results["replies (last)"]
    result = compared.results["replies (last)"]
    assert (result.answered, result.unparsed, result.metrics["f1"].value, compared.leakage.related) == (1, 3, 0.25, 0.5)
    assert "Only the 4 examples" in compared.notes[0]


@pytest.mark.slow
def test_each_verdict_names_its_own_run_s_context(data, out):
    for name, context in {"bare": "sequence", "full": "standard"}.items():
        protassay.evaluate(data, out=name, models=[Constant(RIGHT)], context=context)
    said = caveats(protassay.report(["bare", "full"], out=out))
    assert [each for each in said if "saw" in each] == [
        "m (full): it saw id, sequence; a sequence search sees only the sequence."
    ]


def test_a_metric_computed_in_two_ways_is_left_out(data, out):
    Path("ia.tsv").write_text(f"{KINASE}\t3\n")
    scored(data, "a", {"q0": KINASE}, baselines=False)
    scored(data, "b", {"q0": KINASE}, baselines=False, ia="ia.tsv")
    compared = protassay.report(["a", "b"], out=out)
    assert {"fmax", "ontology_f1"}.intersection(compared.results["replies (a)"].metrics) == {"fmax"}
    assert "ontology_f1" in compared.notes[0]


@pytest.mark.parametrize("change", [{"options": (5, 2, 3, 4)}, {"fragment": protein(1)}, {"answer": "IPR000001"}])
def test_different_data_is_not_paired_though_the_ids_agree(out, change):
    for name, its_own in {"a": {}, "b": change}.items():
        row = mcq_row("q", **{"fragment": protein(0)} | its_own)
        scored(write_rows(Path("questions.jsonl"), [row]), name, {"q": "C"})
    done = run("report", "a", "b", "--out", out)
    assert "data named questions had different examples" in done.stderr
    datasets = json.loads((out / "summary.json").read_text())["datasets"]
    assert {name: each["runs"] for name, each in datasets.items()} == {"questions (a)": ["a"], "questions (b)": ["b"]}


@pytest.mark.parametrize("name", ["counts.npz", "examples.parquet", "summary.json"])
def test_a_damaged_run_is_named(out, name):
    damaged = Path(shutil.copytree(FIXTURES / "go", "a"), name)
    damaged.write_bytes(damaged.read_bytes()[:300])
    with pytest.raises(InputError, match=name):
        protassay.report("a", out=out)


def test_neither_a_run_nor_a_stranger_s_report_is_overwritten():
    shutil.copytree(FIXTURES / "go", "a")
    Path("theirs").mkdir()
    Path("theirs/report.html").write_text("theirs")
    for folder in map(Path, ("a", "theirs")):
        before = contents(folder)
        assert run("report", "a", "--out", folder).exit_code == 2
        assert contents(folder).items() >= before.items()


def test_replies_stay_text_in_a_spreadsheet(data, out):
    formulas = ['=HYPERLINK("x")', "+1+1", "- SUM(A1)", "@A1", "\t=A1"]
    scored(data, "a", {f"q{number}": text for number, text in enumerate([*formulas, "x" * 40_000])}, baselines=False)
    protassay.report("a", out=out)
    with (out / "examples.csv").open(newline="") as lines:
        replies = [row["reply"] for row in csv.DictReader(lines)]
    assert replies[:5] == [f"'{text}" for text in formulas]
    assert 0 < len(replies[5]) < 32_767


def test_scores_that_an_earlier_rule_graded_are_not_compared_with_today_s(data):
    for name in ("earlier", "later"):
        scored(data, name, {"q0": f"{KINASE} 0.9\n{NUCLEUS} 0.1"}, baselines=False)
    manifest = json.loads(Path("earlier/manifest.json").read_text())
    del manifest["grouped_by"]
    Path("earlier/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"cannot compare earlier with later: .* repeat its command"):
        protassay.report(["later", "earlier"])
