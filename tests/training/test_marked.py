"""A trainer pays only for a marked answer, since it may have stripped every sign of reasoning."""

import runpy
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.rewards import TrlReward, compute_score, reward
from tests.support.served import play, serving
from tests.support.tables import KINASE, NUCLEUS, go_row, protein, write_rows

EARLIER_GRADER = Path(__file__).parents[1] / "fixtures" / "grader-format-1.json"
# The reward, the reference, a right answer and a wrong one.
TASKS = {
    "go": ("strict_ontology_f1", [KINASE], KINASE, NUCLEUS),
    "text": ("content_score", "It binds heme.", "It binds heme.", "It cleaves collagen"),
    "label": ("label_f1", "Plastid", "Plastid", "Nucleus"),
    "mcq": ("accuracy", "C", "C", "A"),
    "residue": ("residue_f1", "5-9", "5-9", "20-30"),
    "regression": ("closeness", "2.5", "2.5", "40"),
    "pair": ("accuracy", "1", "yes", "no"),
}
MARKS = ["[ANSWER]{}[/ANSWER]", "<answer>{}</answer> I hope.", "\\boxed{{{}}}", "Final answer: {}", "\n**Answer:** {}"]
CUT_OFF = [
    "{}",
    "thought\nIt may be {}",
    "I must end with [ANSWER]X[/ANSWER]. So the answer is {}",
    "I must use [ANSWER] tags. The final answer is {}",
    'I must write "Final answer:" and then {}',
    "So [ANSWER]{}",
    "So \\boxed{{{}",
    "<think>Perhaps [ANSWER]{}[/ANSWER]",
]


def paid(name, reply, reference):
    messages = [{"role": "assistant", "content": reply}]
    [by_trl] = set(TrlReward(name)(completions=[reply, messages], reference=[reference] * 2))
    assert compute_score(f"protassay/{name}", reply, reference) == by_trl
    return by_trl


@pytest.mark.parametrize("task", TASKS)
def test_reasoning_with_its_marks_stripped_neither_costs_nor_earns(task):
    name, reference, right, wrong = TASKS[task]
    assert reward(name, right, reference) == 1
    for mark in MARKS:
        assert paid(name, f"thought\nIt may be {wrong}. No, I doubt it.{mark.format(right)}", reference) == 1, mark
        assert paid(name, f"thought\nIt may be {right}. No, I doubt it.{mark.format(wrong)}", reference) < 0.01, mark
    for reply in CUT_OFF:
        assert paid(name, reply.format(right), reference) == 0, reply


def test_the_published_reward_still_reads_the_whole_reply():
    assert paid("f1", f"It may be {KINASE}, unless", [KINASE]) == 1


@pytest.mark.parametrize("marked", [True, False])
def test_a_reward_does_not_depend_on_the_batch(marked):
    replies = ["A?</think>[ANSWER]C[/ANSWER]", "B?</think>C", "Hm.</think>A", "C", "[ANSWER]C[/ANSWER]"]
    trl = TrlReward("accuracy", marked=marked)
    alone = [trl(completions=[reply], reference=["C"])[0] for reply in replies]
    assert trl(completions=replies, reference=["C"] * 5) == alone == ([1, 0, 0, 0, 1] if marked else [1, 1, 0, 1, 1])


def test_in_reasoning_that_the_prompt_opened_a_draft_is_no_answer():
    replies = ["Say [ANSWER]C[/ANSWER]. But wait", "A? No.[ANSWER]C[/ANSWER]", "A?</think>[ANSWER]C[/ANSWER] I hope"]
    prompts = ["Which? [ANSWER]X[/ANSWER]<|assistant|><think>\n"] * 3
    assert TrlReward("accuracy")(prompts, replies, reference=["C"] * 3) == [0, 1, 1]
    assert TrlReward("accuracy", marked=False)(prompts, replies, reference=["C"] * 3) == [0, 0, 1]


def test_prompts_that_ask_for_no_mark_get_one_warning(caplog):
    trl = TrlReward("accuracy")
    for _ in range(2):
        assert trl([[{"role": "user", "content": "Which?"}]], ["C"], reference=["C"]) == [0]
    [warning] = caplog.messages
    assert "marked=False" in warning


def test_an_earlier_export_is_paid_as_it_was(caplog):
    assert TrlReward("entity_f1", EARLIER_GRADER)(completions=["SH2"], reference=["SH2"]) == [1]
    assert compute_score("protassay/entity_f1", "SH2", "SH2", grader=EARLIER_GRADER) == 1
    [warning] = caplog.messages
    assert warning.endswith("export again.")


@pytest.mark.parametrize(
    ("template", "system", "is_added"),
    [
        ("Name the class of {{ sequence }}", None, True),
        ("Name the class of {{ sequence }}", "Answer in \\boxed{}.", False),
        ("{{ sequence }}: reply as <answer>class</answer>", None, False),
        ("{{ prompt }}", None, False),
    ],
)
def test_an_exported_prompt_asks_for_a_mark_once(tmp_path, out, template, system, is_added):
    data = write_rows(tmp_path / "data.csv", [{"sequence": protein(at), "label": f"Class {at}"} for at in range(2)])
    (path := tmp_path / "prompt.txt").write_text(template)
    protassay.export(data, to="verl", out=out, template=path, system=system, baselines=False)
    row = pl.read_parquet(out / "train.parquet").row(0, named=True)
    assert row["prompt"][-1]["content"].endswith("your answer in place of X: [ANSWER]X[/ANSWER]") == is_added
    score = runpy.run_path(str(out / "reward.py"))["compute_score"]
    assert [score(row["data_source"], each, "Class 0") for each in ("Class 0", "\\boxed{Class 0}")] == [0, 1]


def test_the_go_prompt_s_own_heading_is_a_mark(tmp_path, out):
    data = write_rows(tmp_path / "go.jsonl", [go_row("p", protein(1), [KINASE])])
    protassay.export(data, to="trl", out=out, baselines=False)
    prompts = pl.read_parquet(out / "test.parquet")["prompt"].to_list()
    assert "[ANSWER]" not in prompts[0][0]["content"]
    reply = f"Not {NUCLEUS}.\nFinal answer:\n{KINASE}"
    assert TrlReward("strict_ontology_f1", out)(prompts, [reply], reference=[[KINASE]]) == [1]


@pytest.mark.slow
def test_the_server_can_ask_and_pay_as_an_export_does(tmp_path):
    data = write_rows(tmp_path / "text.jsonl", [{"sequence": protein(1), "description": "It binds heme."}])
    with serving(data, "--marked", "--no-baselines") as client:
        [task] = client.list_tasks("train")
        assert task.task_spec["prompt_text"].endswith("[ANSWER]X[/ANSWER]")
        replies = ["It binds heme, unless", "A kinase? No. [ANSWER]It binds heme.[/ANSWER]"]
        assert [play(client, task, reply).reward for reply in replies] == [0, 1]
