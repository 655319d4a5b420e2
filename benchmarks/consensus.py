"""`consensus` on go.parquet against a bit-score vote over the same hits, its calibration, and `annotate`'s speed.

Usage: python -m benchmarks.consensus OPEN_DATA_DIR
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import protassay
from benchmarks.measure import PROTASSAY, Targets, measure
from protassay.alignment.searcher import open_searcher
from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.metrics.fmax import ScoredTerms
from protassay.metrics.metric import ratio
from protassay.retrieval.builder import build_reference
from protassay.retrieval.evidence.kind import Evidence
from protassay.retrieval.labels import Labels, go_labels
from protassay.tasks.registry import baselines_of


def bit_score_vote(labels: Labels, evidence: Evidence) -> ScoredTerms:
    """DiamondScore, within each aspect."""
    rows, bits = evidence.hits.rows, evidence.hits.bits
    terms = np.unique(labels.held(rows)).astype(np.int64)
    return ScoredTerms(
        terms, ratio(bits @ labels.dense(rows, terms), (bits @ labels.covered[rows])[labels.groups[terms]])
    )


def calibration_error(truth: Labels, predictions: Sequence[ScoredTerms]) -> float:
    """Over ten bins, for scores of 0.1 or more in the aspects that have truth."""
    scores, right = [], []
    for row, (terms, probabilities) in enumerate(predictions):
        counted = truth.covered[row, truth.groups[terms]] & (probabilities >= 0.1)
        scores += probabilities[counted].tolist()
        right += np.isin(terms[counted], truth.of(row)).tolist()
    gaps = np.bincount(np.minimum(np.multiply(scores, 10), 9).astype(int), np.subtract(scores, right))
    return float(np.abs(gaps).sum() / len(scores))


def main(data: Path, folder: Path) -> None:
    targets = Targets()
    dataset = Dataset(DataOptions(data / "go.parquet"))
    task, examples = dataset.task, dataset.examples
    with open_searcher("builtin", None) as searcher:
        lookup = baselines_of(task, build_reference(dataset.training, searcher))
        found = lookup.reference.evidence([example.question for example in examples])
        remote = [each.without(each.hits.rows[each.hits.identity >= 0.3]) for each in found]
        scored = {
            "vote": [bit_score_vote(lookup.labels, each) for each in found],
            "consensus": list(lookup.ranker.predict(found)),
            "consensus, hits under 30% only": list(lookup.ranker.predict(remote)),
        }
    fmax, ids = {}, task.ontology.ids
    for name, predictions in scored.items():
        replies = [{ids[term]: min(score, 1) for term, score in zip(*each, strict=True)} for each in predictions]
        fmax[name] = protassay.grade("go", replies, list(map(task.truth, examples)))["fmax"]
    print(fmax)
    targets.at_least("Fmax", fmax["consensus"], 0.6)
    targets.at_least("gain over the vote", fmax["consensus"] - fmax["vote"], 0.015)
    truth = go_labels(task.ontology, [example.answer for example in examples])
    for name in list(scored)[1:]:
        targets.at_most(f"calibration error of {name}", calibration_error(truth, scored[name]), 0.05)

    queries, reference = folder / "queries.fasta", folder / "reference.fasta"
    for path, rows in ((queries, examples[:1000]), (reference, dataset.training)):
        path.write_text("".join(f">{row.protein.id}\n{row.protein.sequence}\n" for row in rows))
    built = measure(*PROTASSAY, "kb", "build", data / "go.parquet", "--out", folder / "kb")
    measure("diamond", "makedb", "--in", reference, "-d", folder / "reference", "--quiet")
    ours = measure(*PROTASSAY, "annotate", queries, "--kb", folder / "kb", "--out", folder / "annotations.tsv")
    print(f"kb build {built.seconds:.0f} s, annotate {ours.seconds:.1f} s")
    # The first mode finds about as many hits as our search, and so is the fair peer.
    for mode in ("--very-sensitive", "--ultra-sensitive"):
        peer = measure("diamond", "blastp", "-q", queries, "-d", folder / "reference", mode, "-k", 100, "--quiet")
        print(f"annotate / DIAMOND {mode} ({peer.seconds:.1f} s): {ours.seconds / peer.seconds:.2f}")
    targets.at_most("annotate / DIAMOND's slowest mode", ours.seconds / peer.seconds, 1)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
