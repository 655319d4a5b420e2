"""One reply gets one score everywhere."""

import json
import pickle
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.core.replies import outside_reasoning
from protassay.rewards import TrlReward
from tests.support.chat_server import completion
from tests.support.served import play, serving
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    go_row,
    mcq_row,
    protein,
    read_rows,
    text_row,
    write_rows,
)

pytestmark = pytest.mark.slow

GO = [
    f"<think>not {CYTOSOL}</think>{KINASE}",
    f"<think>{KINASE} {NUCLEUS}</think>",
    f"{NUCLEUS} GO:9999999 <think>{KINASE}",
]
GO += [f"{CYTOSOL}?</think>{KINASE} {NUCLEUS}", f"{ATP_BINDING} <think>a</think> {NUCLEUS} <think>{KINASE}</think>", ""]
CASES = {
    "f1": GO,
    "ontology_f1": GO,
    "accuracy": [
        "<think>ANSWER: A</think>[ANSWER]C[/ANSWER]",
        "<think>ANSWER: C</think>",
        "B",
        "<think>C",
        "\\boxed{C}",
        "",
    ],
    "entity_f1": [
        "<think>PDZ</think>SH3",
        '{"description": "SH2 and SH3"}',
        "PDZ, SH2, nucleus",
        "<think>SH2</think>",
        "x",
        "",
    ],
    "label_f1": ["<think>Vacuole</think>Nucleus", "cell membrane; nucleus", "Nucleus, Vacuole", "golgi", "<think>", ""],
    "residue_f1": ["<think>1-4</think>5-9", "5-9 (0.4), 6 (0.9)", "residues 3 to 7", "5-900", "none", ""],
}


def rows_for(reward):
    splits = ["test"] * 6 + ["train"] * 2
    if reward == "accuracy":
        return [mcq_row(f"q{at}", protein(at, 20), split=split) for at, split in enumerate(splits)]
    if reward in ("label_f1", "residue_f1"):
        named = [["Nucleus", "Cell membrane"]] * 6 + [["Vacuole"]] * 2
        labels = named if reward == "label_f1" else [[0] * 4 + [1] * 5 + [0] * 11] * 8
        return [
            {"id": f"q{at}", "sequence": protein(at, 20), "label": labels[at], "split": split}
            for at, split in enumerate(splits)
        ]
    if reward == "entity_f1":
        return [
            text_row(f"q{at}", protein(at, 20), "It has SH2, SH3.", "SH2, SH3, PDZ", split)
            for at, split in enumerate(splits)
        ]
    return [go_row(f"q{at}", protein(at, 20), [KINASE, NUCLEUS], split) for at, split in enumerate(splits)]


def through_inspect(task, data, reward, replies, server, folder, monkeypatch):
    if not find_spec("inspect_ai"):
        pytest.skip('needs the inspect extra: pip install ".[inspect]"')
    monkeypatch.setenv("LOCAL_BASE_URL", server.url)
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    server.respond = lambda body, request: completion(
        next(reply for at, reply in enumerate(replies) if protein(at, 20) in body["messages"][0]["content"])
    )
    command = [Path(sys.executable).with_name("inspect"), "eval", f"protassay/{task}", "--model", "openai-api/local/m"]
    command += ["-T", f"data={data}", *(["-T", f"reward={reward}"] if task in ("go", "text") else [])]
    subprocess.run(
        [*command, "--log-dir", folder, "--log-format", "json", "--display", "none"], check=True, cwd=data.parent
    )
    [log] = (json.loads(path.read_text()) for path in folder.glob("2*.json"))
    assert log["status"] == "success", log["error"]
    return [sample["scores"][reward]["value"] for sample in sorted(log["samples"], key=lambda sample: sample["id"])]


@pytest.mark.parametrize("reward", CASES)
def test_score_the_server_trl_verl_lm_eval_and_inspect_agree(tmp_path, out, server, monkeypatch, reward):
    replies, data = CASES[reward], write_rows(tmp_path / "data.jsonl", rows_for(reward))
    given = write_rows(
        tmp_path / "replies.jsonl", [{"id": f"q{at}", "reply": reply} for at, reply in enumerate(replies)]
    )
    task = protassay.score(data, given, out=out, baselines=False).task
    expected = pl.read_parquet(out / "examples.parquet")[reward].to_list()
    assert len(set(expected)) > 1
    for layout in ("trl", "verl", "lm-eval"):
        protassay.export(data, to=layout, out=tmp_path / "written", reward=reward)
        shutil.move(tmp_path / "written", tmp_path / layout)
    found = {}

    trl, columns = (
        pickle.loads(pickle.dumps(TrlReward(reward, tmp_path / "trl"))),
        pl.read_parquet(tmp_path / "trl" / "test.parquet").to_dict(as_series=False),
    )
    prompts = columns.pop("prompt")
    found["trl plain"] = TrlReward(reward, tmp_path / "trl", marked=False)(prompts, replies, **columns)
    marked = [f"Let me see.\n[ANSWER]{outside_reasoning(reply)}[/ANSWER]" for reply in replies]
    # The published reward reads the whole reply everywhere.
    marked = replies if reward == "f1" else marked
    found["trl"] = trl(prompts=prompts, completions=marked, completion_ids=[], **columns)
    found["trl chat"] = trl(
        prompts=prompts, completions=[[{"role": "assistant", "content": reply}] for reply in marked], **columns
    )

    verl = runpy.run_path(str(tmp_path / "verl" / "reward.py"))["compute_score"]
    found["verl"] = [
        verl(
            data_source=row["data_source"],
            solution_str=reply,
            ground_truth=row["reward_model"]["ground_truth"],
            extra_info=row["extra_info"],
        )
        for row, reply in zip(pl.read_parquet(tmp_path / "verl" / "test.parquet").to_dicts(), marked, strict=True)
    ]

    hooks, documents = (
        runpy.run_path(str(tmp_path / "lm-eval" / "hooks.py")),
        read_rows(tmp_path / "lm-eval" / "test.jsonl"),
    )
    found["lm-eval"] = [
        hooks["grade"](document, [reply])[reward] for document, reply in zip(documents, replies, strict=True)
    ]

    with serving(data, "--reward", reward) as client:
        tasks = client.list_tasks("test")
        found["server"] = [play(client, *pair).reward for pair in zip(tasks, replies, strict=True)]

    found["inspect"] = through_inspect(task, data, reward, replies, server, tmp_path / "logs", monkeypatch)
    assert found == dict.fromkeys(found, expected)
    asked = sorted(body["messages"][0]["content"] for body in server.bodies)
    assert asked == sorted(each.task_spec["prompt_text"] for each in tasks)
    request = "\n\nEnd your reply with your answer in place of X: [ANSWER]X[/ANSWER]" if task == "text" else ""
    assert [each + request for each in asked] == sorted(each[0]["content"] for each in prompts)


def test_an_export_overwrites_no_one_else_s_file(tmp_path):
    (tmp_path / "reward.py").write_text("mine")
    with pytest.raises(protassay.InputError, match="belongs to no protassay export"):
        protassay.export(write_rows(tmp_path / "go.jsonl", rows_for("f1")), to="verl", out=tmp_path)
    assert (tmp_path / "reward.py").read_text() == "mine"


def test_rewards_load_no_torch_and_nothing_that_speaks_http():
    code = "import sys; from protassay.rewards import reward; reward('ontology_f1', '', []); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, cwd=Path(__file__).parent
    )
    assert {"torch", "numba", "openai", "huggingface_hub", "http.client"}.isdisjoint(loaded.stdout.split())
