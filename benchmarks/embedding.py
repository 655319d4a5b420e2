"""Embedding on the CPU, against transformers' loop over one protein at a time.

Usage: python -m benchmarks.embedding OPEN_DATA_DIR
"""

import os
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.measure import Targets, sized
from protassay.alignment.searcher import open_searcher
from protassay.datasets.reading import Reading
from protassay.datasets.sources import stream_proteins
from protassay.embeddings.embedder import Embedder
from protassay.embeddings.loading import MAX_CONTEXT

MODEL = "facebook/esm2_t6_8M_UR50D"


def main(data: Path) -> None:
    proteins = stream_proteins(data / "queries_1k.fasta.gz", Reading())
    sequences = list(islice((each.sequence for each in proteins if len(each.sequence) <= MAX_CONTEXT), sized(300, 3)))
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
    loop = batched = 0.0
    theirs, ours = [], []
    with open_searcher("builtin", None) as searcher, torch.inference_mode():
        embedder = Embedder(MODEL, searcher)
        # Taking turns, so that a machine's slow minute hits both.
        for part in (sequences[turn::3] for turn in range(3)):
            start = time.perf_counter()
            states = (model(**tokenizer(sequence, return_tensors="pt")).last_hidden_state for sequence in part)
            theirs += (state[0, 1:-1].mean(dim=0).numpy() for state in states)
            middle = time.perf_counter()
            ours += list(embedder.embed(part))
            loop, batched = loop + middle - start, batched + time.perf_counter() - middle
    print(f"{len(sequences)} proteins: the loop {loop:.1f} s, protassay {batched:.1f} s")
    targets = Targets()
    targets.at_least(
        "least cosine", float((np.multiply(ours, theirs).sum(axis=1) / np.linalg.norm(theirs, axis=1)).min()), 0.999
    )
    targets.at_least("speed / the loop's", loop / batched, 1)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["PROTASSAY_CACHE"]:
        main(Path(sys.argv[1]))
