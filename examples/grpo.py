"""GRPO with TRL, from an export to its learning curve. Needs `pip install trl`, and the extras embed and figures.

Usage: python examples/grpo.py [EXPORT_DIR REWARD] [--model NAME] [--steps 24] [--out runs/grpo]

With no export, it makes one from the bundled GO sample: is a protein in the Golgi, the mitochondria or the nucleus?
That task is cut down to suit two CPU cores.
"""

import argparse
import math
import tempfile
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import protassay
from protassay.rewards import TrlReward

PLACES = {"GO:0005794": "Golgi", "GO:0005739": "mitochondria", "GO:0005634": "nucleus"}
TEST_ROWS = 200
CHECKPOINTS = 3
TRAINED_LAYERS = 6
WARM_UP_STEPS = 12
# Every token costs time, so the prompt is short and shows only the start of the sequence.
SYSTEM = "Be brief."
TEMPLATE = "{{ sequence[:10] }}: Golgi, mitochondria or nucleus? Final answer:"


def export_sample(folder: Path) -> Path:
    """Export the bundled proteins that are in exactly one of the places, split at random."""
    proteins = pl.read_parquet(files("protassay").joinpath("data/demo/go.parquet").read_bytes())
    places = pl.col("go_ids").list.set_intersection(list(PLACES))
    table = proteins.filter(places.list.len() == 1).select("id", "sequence", label=places.list.first().replace(PLACES))
    table = table.sample(fraction=1, shuffle=True, seed=0)
    table = table.with_columns(split=pl.Series(["test"] * TEST_ROWS + ["train"] * (len(table) - TEST_ROWS)))
    with tempfile.TemporaryDirectory() as scratch:
        (template := Path(scratch, "lines.j2")).write_text(TEMPLATE)
        protassay.export(table, to="trl", out=folder, template=template, system=SYSTEM)
    return folder


def train_only_last_layers(model: torch.nn.Module) -> None:
    """The backward pass then stops at the first of them, which halves the time of a step."""
    model.requires_grad_(False)
    model.get_decoder().layers[-TRAINED_LAYERS:].requires_grad_(True)


def teach_the_format(trainer: GRPOTrainer) -> None:
    """Show the model every answer to each of a few prompts. It sees no label, so it can only learn to guess evenly.

    GRPO can only pay for what a model does by chance, and so small a model seldom gives a marked, valid answer.
    """
    model, tokenizer = trainer.model, trainer.processing_class
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, WARM_UP_STEPS)
    for prompt in trainer.train_dataset[:WARM_UP_STEPS]["prompt"]:
        opening = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, return_dict=True)["input_ids"]
        for place in PLACES.values():
            reply = tokenizer(f"Final answer: {place}{tokenizer.eos_token}", add_special_tokens=False)["input_ids"]
            tokens = torch.tensor([opening + reply], device=model.device)
            logits = model(tokens[:, :-1], logits_to_keep=len(reply)).logits
            torch.nn.functional.cross_entropy(logits[0], tokens[0, -len(reply) :]).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("export", type=Path, nargs="?", help="a folder from `protassay export --to trl`")
    parser.add_argument("reward", nargs="?", default="label_f1")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=24)
    parser.add_argument("--max-tokens", type=int, help="the longest reply: 8 for the bundled task, or else 32")
    parser.add_argument("--learning-rate", type=float, help="2e-5 for the bundled task, or else 1e-5")
    parser.add_argument("--limit", type=int, default=TEST_ROWS, help="how many held-out rows to ask at each checkpoint")
    parser.add_argument("--out", type=Path, default=Path("runs/grpo"))
    arguments = parser.parse_args()
    out, is_sample = arguments.out, arguments.export is None
    export = export_sample(out / "export") if is_sample else arguments.export
    max_tokens = arguments.max_tokens or (8 if is_sample else 32)

    settings = GRPOConfig(
        output_dir=str(out),
        max_steps=arguments.steps,
        per_device_train_batch_size=16 if is_sample else 4,
        num_generations=4,
        max_completion_length=max_tokens,
        learning_rate=arguments.learning_rate or (2e-5 if is_sample else 1e-5),
        gradient_checkpointing=False,
        logging_steps=1,
        save_steps=math.ceil(arguments.steps / CHECKPOINTS),
        save_only_model=True,
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        report_to="none",
    )
    trainer = GRPOTrainer(
        model=arguments.model,
        reward_funcs=TrlReward(arguments.reward, grader=export),
        train_dataset=Dataset.from_parquet(str(export / "train.parquet")),
        args=settings,
    )
    if is_sample:
        train_only_last_layers(trainer.model)
        teach_the_format(trainer)
    trainer.save_model(str(out / "checkpoint-0"))
    if not any((export / f"{split}.parquet").exists() for split in ("test", "validation")):
        trainer.train()
        print(f"The checkpoints are in {out}. The export has no held-out rows, so there is no curve.")
        return
    asking = {"limit": arguments.limit, "max_tokens": max_tokens, "temperature": settings.temperature, "batch_size": 32}
    trainer.add_callback(callback := protassay.CurveCallback(trainer, export, out=out / "steps", **asking))
    trainer.train()

    figures = "png" if find_spec("matplotlib") else None
    show(protassay.report(callback.runs, curve=True, out=out / "curve", figures=figures))
    print(f"Curve: {out / 'curve' / 'report.html'}")


def show(summary: protassay.Summary) -> None:
    [line] = summary.curve.lines
    for point in (*line.points, *summary.curve.references):
        if score := point.score:
            print(f"{point.result:>12}  {summary.metric} {score.value:.3f} ({score.low:.3f} to {score.high:.3f})")
    if change := line.change:
        print(f"From the first checkpoint to the last: {change.value:+.3f} ({change.low:+.3f} to {change.high:+.3f})")


if __name__ == "__main__":
    main()
