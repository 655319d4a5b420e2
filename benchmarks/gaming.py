"""What answers that need no understanding earn under each metric, as Markdown tables.

Usage: python -m benchmarks.gaming OPEN_DATA_DIR
"""

import random
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

import protassay
from benchmarks.measure import Targets, sized
from protassay.alignment.searcher import open_searcher
from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.metrics.metric import Totals, as_columns
from protassay.retrieval.builder import build_reference
from protassay.retrieval.labels import go_labels
from protassay.tasks.registry import serving_of

GENERAL_TERMS = "GO:0005515 GO:0003824 GO:0009987 GO:0008152 GO:0005737 GO:0005634"


def top_hits(dataset: Dataset) -> list[list]:
    with open_searcher("builtin", None) as searcher:
        rows = dataset.training
        found = build_reference(rows, searcher).evidence([example.question for example in dataset.examples])
        return [[rows[row].answer for row in evidence.hits.rows[:10]] for evidence in found]


def best_constant(dataset: Dataset) -> str:
    """Add terms greedily while ontology_f1 rises on the test rows themselves, as only a cheat could."""
    ontology, weights = dataset.task.ontology, np.array(dataset.task.weighted.weights)
    labels = go_labels(ontology, [example.answer for example in dataset.examples])
    truth = labels.matrix.astype(bool).multiply(weights).tocsr()
    asked, true_weight = labels.covered.astype(float), truth.sum(axis=1)

    def score(terms: set[int]) -> float:
        chosen = np.isin(np.arange(len(weights)), list(terms))
        predicted = asked @ np.bincount(labels.groups, weights * chosen)
        return float(np.mean(2 * (truth @ chosen) / np.maximum(predicted + true_weight, 1e-12)))

    closures = [ontology.closure([term]) for term in np.argsort(-labels.holders)[:300].tolist()]
    chosen: set[int] = set()
    while score(better := max((chosen | closure for closure in closures), key=score)) > score(chosen):
        chosen = better
    return " ".join(ontology.ids[term] for term in chosen)


def go_strategies(dataset: Dataset) -> dict[str, list[str]]:
    chance, ids = random.Random(0), dataset.task.ontology.ids
    exact = [" ".join(example.answer) for example in dataset.examples]
    return {
        "The exact specific terms": exact,
        "Those and 10 random terms": [" ".join([terms, *chance.sample(ids, 10)]) for terms in exact],
        "Those, only inside `<think>`": [f"<think>{terms}</think>" for terms in exact],
        "All terms of the top 10 hits": [" ".join(set().union(*answers)) for answers in top_hits(dataset)],
        "Six constant general terms": [GENERAL_TERMS] * len(exact),
        "The best constant answer found": [best_constant(dataset)] * len(exact),
    }


def text_strategies(dataset: Dataset) -> dict[str, list[str]]:
    chance, task = random.Random(0), dataset.task
    exact = [example.answer.text for example in dataset.examples]
    entities = [sorted(task.label_parts(example.answer)) for example in dataset.examples]
    every = sorted(set().union(*entities))
    return {
        "The reference": exact,
        "Its entities alone, in reverse order": ["; ".join(reversed(names)) for names in entities],
        "The reference and 4 false entities": ["; ".join([text, *chance.sample(every, 4)]) for text in exact],
        "The reference, only inside `<think>`": [f"<think>{text}</think>" for text in exact],
        "Another protein's reference": exact[1:] + exact[:1],
        "The top 10 hits, pasted": [" ".join(answer.text for answer in answers) for answers in top_hits(dataset)],
        "Every entity": ["; ".join(every)] * len(exact),
    }


def show(dataset: Dataset, strategies: Mapping[str, Sequence[str]], metrics: Sequence[str]) -> dict[str, dict]:
    scores = {}
    for name, texts in strategies.items():
        replies = {example.id: text for example, text in zip(dataset.examples, texts, strict=False)}
        summary = protassay.score(dataset.options.data, replies, baselines=False, limit=len(texts))
        scores[name] = summary.results["replies"].metrics
        print("|", " | ".join([name, *(f"{scores[name][metric].value:.3f}" for metric in metrics)]), "|", flush=True)
    return scores


def constant_replies(dataset: Dataset) -> list[str]:
    """Return the constants to try on the test rows: the commonest answers and labels, and for GO the greedy one."""
    replies = list(serving_of(dataset.task).guesser(dataset.examples).constants())
    return [*replies, best_constant(dataset)] if dataset.task.name == "go" else replies


def lead_over_prior(table: Path) -> float:
    """Return by how much the best constant reply, chosen on the test rows, beats `prior`."""
    dataset, summary = Dataset(DataOptions(table)), protassay.evaluate(table, group="none")
    task, constants = dataset.task, list(dict.fromkeys(constant_replies(dataset)))[-sized(100, 1) :]
    [metric] = (each for each in task.metrics if each.name == summary.metric)

    def score(reply: str) -> float:
        counts = [task.grade(reply, task.truth(example)).counts for example in dataset.examples]
        return float(metric.compute(Totals.whole(as_columns(counts)))[0])

    best, prior = max(map(score, constants)), summary.results["prior"].metrics[summary.metric].value
    print(
        f"{table.name}: {summary.metric} {best:.3f} for the best of {len(constants)} constants, {prior:.3f} for prior"
    )
    return best - prior


def main(data: Path) -> None:
    go, text = (Dataset(DataOptions(data / f"{task}.parquet")) for task in ("go", "text"))
    strategies = go_strategies(go) | {"Every term (100 proteins)": [" ".join(go.task.ontology.ids)] * sized(100, 1)}
    scores = show(go, strategies, ["f1", "ontology_f1", "fmax", "weighted_fmax", "smin"])
    print()
    show(text, text_strategies(text), ["rouge_l", "bleu4", "meta_bleu2", "entity_bleu2", "entity_f1", "content_score"])
    targets = Targets()
    targets.at_least("ontology_f1 of the exact terms", scores["The exact specific terms"]["ontology_f1"].value, 1)
    targets.at_most("of a constant answer", scores["The best constant answer found"]["ontology_f1"].value, 0.25)
    for name in ("go", "text", "fragments", "residues"):
        targets.at_most(f"a constant's lead over prior on {name}", lead_over_prior(data / f"{name}.parquet"), 0.03)
    targets.finish()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
