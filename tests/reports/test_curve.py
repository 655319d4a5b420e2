"""`report --curve`."""

import json
import re
from pathlib import Path

import pytest

import protassay
from protassay.runs.scoring.curve import read_checkpoint
from tests.support.commands import run
from tests.support.tables import mutated, protein, write_rows

TESTS = 40
RELATED = 16


@pytest.fixture(autouse=True)
def _data(tmp_path, monkeypatch):
    """The first examples have a relative in training."""
    monkeypatch.chdir(tmp_path)
    rows = [{"id": f"p{n}", "sequence": protein(n, 60), "label": "ab"[n % 2], "split": "test"} for n in range(TESTS)]
    known = [row | {"id": f"t{row['id']}", "sequence": mutated(row["sequence"], 0.9), "split": "train"} for row in rows]
    write_rows(Path("data.jsonl"), rows + known[:RELATED])


def replies(right):
    return {f"p{n}": "ab"[(n + (n >= right)) % 2] for n in range(TESTS)}


def scored(out, results, **options):
    given = [replies(right) for right in results.values()]
    protassay.score(
        "data.jsonl", given, names=list(results), out=out, **{"baselines": False, "group": "none"} | options
    )
    return out


def drawn(curve):
    return {line.name: [(point.step, point.score.value) for point in line.points] for line in curve.lines}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("checkpoint-20", ("", 20)),
        ("step_20", ("", 20)),
        ("global_step_20", ("", 20)),
        ("Step 1,500", ("", 1500)),
        ("step1.5k", ("", 1500)),
        ("iter_0000020", ("", 20)),
        ("20", ("", 20)),
        ("grpo_20steps", ("grpo", 20)),
        ("qwen2.5-7b-ckpt20", ("qwen2.5-7b", 20)),
        ("hf:runs/lr-1e-5/checkpoint-20/", ("hf:runs/lr-1e-5", 20)),
        ("hf:out/checkpoint-20+few-shot", ("hf:out +few-shot", 20)),
        ("hf:ppo/global_step_20/actor", ("hf:ppo actor", 20)),
        ("epoch=3-step=20-val_loss=0.31.ckpt", ("ckpt", 20)),
        ("llama-3-8b", None),
        ("esm2_t6_8M_UR50D", None),
        ("filter_20", None),
        ("gpt-4", None),
    ],
)
def test_a_step_is_read_from_a_name(name, expected):
    assert read_checkpoint(name) == expected


@pytest.mark.slow
def test_one_run_gives_lines_in_the_order_of_steps_beside_its_baselines():
    results = {"a/checkpoint-100": 16, "a/checkpoint-20": 8, "b/step_5": 4, "b/step_40": 36, "<i>base</i>": 2}
    scored("run", results, baselines=True)
    done = run("report", "run", "--curve", "--out", "paper")
    summary = protassay.Summary.model_validate_json(Path("paper/summary.json").read_text())
    curve = summary.curve
    assert drawn(curve) == {"a": [(20, 0.2), (100, 0.4)], "b": [(5, 0.1), (40, 0.9)]}
    # The first has only memorised.
    assert [[point.unrelated.value for point in line.points] for line in curve.lines] == [
        [0, 0],
        [0, pytest.approx(20 / 24)],
    ]
    assert curve.unrelated_examples == TESTS - RELATED
    assert [(line.change.value, line.change.verdict) for line in curve.lines] == [(0.2, "beats"), (0.8, "beats")]
    assert all(line.change.low < line.change.value < line.change.high for line in curve.lines)
    levels = {point.result: point.score for point in curve.references}
    others = {name: each.metrics["label_f1"] for name, each in summary.results.items() if "/" not in name[:2]}
    assert levels == others
    assert {"<i>base</i>", "prior", "nearest"} <= levels.keys()
    assert "b, from step 5 to 40: label_f1 changes by +0.800" in done.stdout
    assert re.search(r"b +40 +0\.900 +0\.\d+-[01]\.\d+ +0\.833", done.stdout)
    page = Path("paper/report.html").read_text()
    assert (page.count('class="line"'), page.count('class="level"')) == (2 * 2, 2 * len(levels))
    assert "The 24 with no relative" in page
    assert "<i>base" not in page


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ({"x": "checkpoint-20", "y": "checkpoint-3"}, {"model": [3, 20]}),
        ({"step_20": "policy", "step_3": "policy"}, {"policy": [3, 20]}),
        ({"a/step-1": "step-1", "a/step-2": "step-2", "b/step-3": "step-3"}, {"a": [1, 2], "b": [3]}),
        ({"a/step-1": "m", "a/step-2": "m", "b/step-1": "m"}, {"m a": [1, 2], "m b": [1]}),
    ],
)
def test_several_folders_give_a_line_for_each_training_run(runs, expected):
    curve = protassay.report([scored(out, {name: 9}) for out, name in runs.items()], curve=True).curve
    assert {line.name: [point.step for point in line.points] for line in curve.lines} == expected
    assert curve.unrelated_examples is None


def test_a_step_that_only_one_of_two_runs_has_stays_on_its_line():
    runs = [scored("fast", {"step-1": 30, "step-2": 20, "step-3": 10}), scored("slow", {"step-1": 4, "step-2": 8})]
    curve = json.loads(run("report", *runs, "--curve", "--out", "paper", "--json").stdout)["curve"]
    assert {line["name"]: len(line["points"]) for line in curve["lines"]} == {"fast": 3, "slow": 2}
    assert (curve["lines"][0]["change"]["value"], curve["lines"][0]["change"]["verdict"]) == (-0.5, "loses")


def test_a_checkpoint_with_few_replies_has_no_score():
    protassay.score("data.jsonl", [replies(8), {"p0": "a"}], names=["step-1", "step-2"], out="run", baselines=False)
    shown = run("report", "run", "--curve", "--out", "paper").stdout
    assert "too few finished replies for a score at step 2" in shown


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["llama-3", "gpt-4"], "needs results named for their steps, .* llama-3, gpt-4"),
        (["step-20", "checkpoint-020"], "step-20 and checkpoint-020 are both step 20"),
    ],
)
def test_names_that_give_no_curve_are_refused_before_anything_is_written(names, message):
    with pytest.raises(protassay.InputError, match=message):
        protassay.report(scored("run", dict.fromkeys(names, 9)), curve=True, out="paper")
    assert not Path("paper").exists()


@pytest.mark.slow
def test_the_figure_has_both_panels_and_names_every_line():
    scored("run", {"grpo/step-0": 4, "grpo/step-10": 30}, baselines=True)
    protassay.report("run", curve=True, out="paper", figures="svg")
    texts = set(re.findall(r"<text[^>]*>([^<]*)<", Path("paper/curve.svg").read_text()))
    assert {"All 40 examples", "The 24 with no relative", "training step", "grpo", "prior", "nearest"} <= texts
