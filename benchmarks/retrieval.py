"""Every baseline, and a small model with and without RAPM, on random and leak-free splits.

It takes about an hour on two cores; run it again with the same OUT_DIR to resume.
Usage: python -m benchmarks.retrieval OPEN_DATA_DIR OUT_DIR
"""

import sys
from pathlib import Path

import protassay
from benchmarks.measure import Targets, sized
from scripts.bundle_data import sample

EMBEDDING = "facebook/esm2_t6_8M_UR50D"
MODEL, MODEL_EXAMPLES, MODEL_TOKENS = "hf:HuggingFaceTB/SmolLM2-135M-Instruct", sized(40, 1), sized(64, 2)


def evaluate(table: Path, name: str, **options: object) -> dict[str, float]:
    summary = protassay.evaluate(table, out=table.with_name(f"{table.stem}-{name}"), **options)
    metric = "fmax" if summary.task == "go" else summary.metric
    scores = {name: result.metrics[metric] for name, result in summary.results.items()}
    shown = ", ".join(f"{name} {each.value:.3f} ({each.low:.3f}-{each.high:.3f})" for name, each in scores.items())
    print(
        f"{table.stem}, {name}, {summary.examples} examples, related {summary.leakage.related:.3f}: {shown}", flush=True
    )
    return {name: score.value for name, score in scores.items()}


def both_splits(source: Path, sizes: dict[str, int], stem: Path) -> list[Path]:
    tables = [stem.with_name(f"{stem.name}-{split}.parquet") for split in ("random", "leak-free")]
    if not tables[1].exists():
        sample(source, sizes).write_parquet(tables[0])
        protassay.split(tables[0], out=tables[1], test_size=sizes["test"] / sum(sizes.values()))
    return tables


def main(data: Path, out: Path) -> None:
    out.mkdir(exist_ok=True)
    targets = Targets()
    for table in both_splits(
        data / "text.parquet", {"train": sized(9000, 16), "test": sized(1000, 4)}, out / "text-whole"
    ):
        scores = evaluate(table, "alignments")
        targets.at_least("consensus - nearest", scores["consensus"] - scores["nearest"], 0)
    subsets = {
        task: both_splits(data / f"{task}.parquet", {"train": sized(4000, 8), "test": sized(1000, 2)}, out / task)
        for task in ("go", "text")
    }
    for table in (*subsets["go"], *subsets["text"]):
        evaluate(table, "alignments")
        evaluate(table, "embeddings", embedding=EMBEDDING)
    asking = {"models": [MODEL], "prompts": ["zero-shot", "rapm"], "limit": MODEL_EXAMPLES, "max_tokens": MODEL_TOKENS}
    for table in subsets["text"]:
        evaluate(table, "model", embedding=EMBEDDING, **asking)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
