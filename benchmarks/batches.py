"""`hf:` models on 64 short prompts of unlike length: batches of 8 against one prompt at a time.

Loading is left out of the times. Replies that differ are printed.
Usage: python -m benchmarks.batches OPEN_DATA_DIR
"""

import sys
import time
from contextlib import closing
from pathlib import Path

import polars as pl

from benchmarks.measure import Targets, sized
from protassay.models.model import Call, CallOptions
from protassay.models.specs import make_client

MODELS = ("google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct")[: sized(2, 1)]
PROMPTS, BATCH, TOKENS = sized(64, 8), 8, sized(32, 2)


def main(data: Path) -> None:
    sequences = pl.read_parquet(data / "go.parquet")["sequence"].head(PROMPTS)
    calls = [Call(f"What does the protein that begins {each[: 10 + at % 30]} do?") for at, each in enumerate(sequences)]
    targets = Targets()
    for model in MODELS:
        replies, seconds = {}, {}
        with closing(make_client(f"hf:{model}", CallOptions(None, TOKENS, 1, 600, 0))) as client:
            client.open()
            client.complete(calls[:1])
            for size in (1, BATCH):
                start = time.perf_counter()
                replies[size] = [
                    each for at in range(0, PROMPTS, size) for each in client.complete(calls[at : at + size])
                ]
                seconds[size] = time.perf_counter() - start
        differing = [pair for pair in zip(*replies.values(), strict=True) if pair[0] != pair[1]]
        print(
            f"{model}: {seconds[1]:.1f} s and {seconds[BATCH]:.1f} s; {len(differing)} of {PROMPTS} replies differ",
            *differing,
            sep="\n",
        )
        targets.at_least(f"{model}, one at a time / batches", seconds[1] / seconds[BATCH], 1.5)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
