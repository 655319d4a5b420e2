"""`CurveCallback` in real trainers, on a tiny model."""

import json
import runpy
from pathlib import Path

import pytest

import protassay
from protassay.api import callback as callback_module
from protassay.rewards import TrlReward
from tests.support.tables import mutated, protein, write_rows

transformers = pytest.importorskip("transformers", reason='needs the embed extra: pip install ".[embed]"')

from tests.support import tiny_models  # noqa: E402

pytestmark = pytest.mark.slow
KEY = "eval_protassay/label_f1"


@pytest.fixture
def tokenizer(tmp_path, monkeypatch):
    """Also an export, and a model whose replies of single letters now and then name a class."""
    monkeypatch.chdir(tmp_path)
    rows = [{"id": f"p{n}", "sequence": protein(n, 60), "label": "ab"[n % 2], "split": "test"} for n in range(12)]
    known = [row | {"id": f"t{row['id']}", "sequence": mutated(row["sequence"], 0.9), "split": "train"} for row in rows]
    Path("short.j2").write_text("{{ sequence[:8] }} [ANSWER]?[/ANSWER]")
    data = write_rows(Path("data.jsonl"), rows + known[:4])
    protassay.export(data, to="trl", out="export", template="short.j2", system="Hi.")
    tiny_models.save_llama(Path("model"), repetition_penalty=5.0)
    tokenizer = tiny_models.byte_tokenizer()
    tokenizer.pad_token = "<pad>"
    tokenizer.chat_template = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}"
    tokenizer.save_pretrained("model")
    return tokenizer


class Logger(transformers.TrainerCallback):
    """Stands where the callbacks for wandb and tensorboard do: before the user's own."""

    def __init__(self):
        self.steps = []

    def on_log(self, args, state, control, logs, **others):
        if f"{KEY}/prior" in logs:
            self.steps.append(state.global_step)


def test_trl_logs_the_figures_that_eval_gives_its_checkpoints(tokenizer, monkeypatch):
    trl = pytest.importorskip("trl", reason="needs TRL: pip install trl")
    from datasets import Dataset

    searches, search = [], callback_module.run_baselines
    monkeypatch.setattr(callback_module, "run_baselines", lambda *a, **k: searches.append(1) or search(*a, **k))
    sizes = {"per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 4}
    steps = {"max_steps": 3, "save_steps": 2, "logging_steps": 1, "learning_rate": 0.1}
    trainer = trl.GRPOTrainer(
        "model",
        [TrlReward("label_f1", "export"), lambda completions, **_: [len(each[0]["content"]) for each in completions]],
        trl.GRPOConfig("out", **sizes, **steps, use_cpu=True, bf16=False, report_to="none"),
        Dataset.from_parquet("export/train.parquet", cache_dir="datasets"),
        callbacks=[logger := Logger()],
    )
    trainer.add_callback(callback := protassay.CurveCallback(trainer, "export", out="runs", max_tokens=6))
    trainer.train()
    assert (logger.steps, len(searches)) == ([0, 2, 3], 1)
    assert [entry["step"] for entry in trainer.state.log_history if {"loss", "reward"} <= entry.keys()] == [1, 2, 3]
    saved = json.loads(Path("out/checkpoint-2/trainer_state.json").read_text())["log_history"]
    [logged] = [entry for entry in saved if entry["step"] == 2 and f"{KEY}/prior" in entry]
    again = protassay.evaluate("export", models="hf:out/checkpoint-2", max_tokens=6)
    assert logged | callback_module.logged_figures(again) == logged
    assert logged[f"{KEY}/nearest"] > logged[f"{KEY}_unrelated/nearest"]
    replies = {step: each.table().filter(result=f"step-{step}")["reply"] for step, each in callback.summaries.items()}
    assert replies[2].to_list() == again.table().filter(result="hf:out/checkpoint-2")["reply"].to_list()
    assert replies[2].to_list() != replies[0].to_list()
    [line] = protassay.report("runs", curve=True).curve.lines
    assert [point.step for point in line.points] == [0, 2, 3]
    assert protassay.verify("runs/step-2", data="export").differences == []


def test_the_example_saves_checkpoints_and_ends_with_their_curve(tokenizer, monkeypatch, capsys):
    pytest.importorskip("trl", reason="needs TRL: pip install trl")
    script = str(Path(__file__).parents[2] / "examples" / "grpo.py")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", Path("datasets"))
    monkeypatch.setattr(
        "sys.argv", [script, "export", "label_f1", "--model", "model", "--steps", "2", "--max-tokens", "3"]
    )
    runpy.run_path(script, run_name="__main__")
    assert sorted(path.name for path in Path("runs/grpo").glob("check*")) == [f"checkpoint-{n}" for n in range(3)]
    [line] = json.loads(Path("runs/grpo/curve/summary.json").read_text())["curve"]["lines"]
    assert [point["step"] for point in line["points"]] == [0, 1, 2]
    assert Path("runs/grpo/curve/curve.png").is_file()
    assert "nearest  label_f1" in capsys.readouterr().out


def test_asking_changes_nothing_in_a_plain_trainer_s_training(tokenizer):
    def train(is_watched):
        transformers.set_seed(0)
        model = transformers.AutoModelForCausalLM.from_pretrained("model", attention_dropout=0.5)
        tokens = tokenizer("[ANSWER]a[/ANSWER]")["input_ids"]
        settings = transformers.TrainingArguments(
            "out", max_steps=4, logging_steps=1, save_strategy="no", use_cpu=True, report_to="none"
        )
        rows = [{"input_ids": tokens, "labels": tokens}] * 8
        trainer = transformers.Trainer(model, settings, train_dataset=rows, processing_class=tokenizer)
        if is_watched:
            trainer.add_callback(protassay.CurveCallback(trainer, "export", every=3, max_tokens=4, temperature=1.0))
        trainer.train()
        assert model.generation_config.repetition_penalty == 5
        return trainer.state.log_history

    watched, alone = train(True), train(False)
    assert [entry["step"] for entry in watched if f"{KEY}/prior" in entry] == [0, 3, 4]
    assert [entry["loss"] for entry in watched if "loss" in entry] == [entry["loss"] for entry in alone[:4]]


def test_the_score_and_its_interval_are_those_of_the_summary(tokenizer):
    summary = protassay.score("export", {f"p{n}": "a" if n % 3 else "?" for n in range(12)})
    figures, result = callback_module.logged_figures(summary), summary.results["replies"]
    score = result.metrics["label_f1"]
    assert [figures[KEY + end] for end in ("", "_low", "_high")] == [pytest.approx(1 / 3), score.low, score.high]
    assert figures[f"{KEY}_unrelated"] == 3 / 8
    assert figures["eval_protassay/unparsed"] == pytest.approx(1 / 3)
