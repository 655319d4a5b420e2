import numpy as np
import polars as pl
import pytest

import protassay
from protassay.alignment.searcher import open_searcher
from protassay.core.example import Annotated, Protein, Question
from protassay.formats.obo import load_ontology
from protassay.retrieval.builder import build_reference
from protassay.retrieval.consensus import Consensus
from protassay.retrieval.labels import go_labels
from protassay.retrieval.probe import Probe
from tests.support.families import family_rows
from tests.support.tables import NUCLEUS, mutated, protein, write_rows

pytestmark = pytest.mark.slow

TRAIN, TEST = family_rows(40, 6), family_rows(40, 1, "test")


def prepared(rows, searcher):
    reference = build_reference([Annotated(Protein(row["id"], row["sequence"]), "", None) for row in rows], searcher)
    return reference, go_labels(load_ontology(None), [row["go_ids"] for row in rows])


def predict(rows, sequences, searcher):
    reference, labels = prepared(rows, searcher)
    consensus = Consensus(reference, labels)
    found = consensus.predict(reference.evidence(list(map(Question, sequences))))
    return [dict(zip(terms.tolist(), scores.tolist(), strict=True)) for terms, scores in found], consensus.ranker


def test_consensus_outvotes_a_wrong_best_hit_and_never_sees_the_test_labels(tmp_path):
    def evaluate(name, tests):
        summary = protassay.evaluate(write_rows(tmp_path / f"{name}.jsonl", TRAIN + tests), out=tmp_path / name)
        table = pl.read_parquet(tmp_path / name / "examples.parquet")
        return summary.results, table.filter(result="consensus")["reply"].to_list()

    results, replies = evaluate("true", TEST)
    for metric in ("fmax", "ontology_f1"):
        assert results["consensus"].metrics[metric].value > results["nearest"].metrics[metric].value + 0.03
    assert evaluate("false", [row | {"go_ids": [NUCLEUS]} for row in TEST])[1] == replies


def test_no_term_scores_above_its_parents(searcher):
    ontology, (predictions, ranker) = load_ontology(None), predict(TRAIN, [row["sequence"] for row in TEST], searcher)
    pairs = [
        (score, scores[parent])
        for scores in predictions
        for term, score in scores.items()
        for parent in ontology.parents[term]
        if ontology.parents[parent]
    ]
    assert ranker.trees
    assert len(pairs) > 1000
    assert all(0 <= child <= parent <= 1 for child, parent in pairs)


def test_a_query_with_no_hit_gets_no_confidence_from_the_families(searcher, monkeypatch):
    nucleus = load_ontology(None).numbers[NUCLEUS]
    strangers = [protein(f"stranger {number}", 90) for number in range(20)]
    (member, *others), _ = predict(TRAIN, [TEST[0]["sequence"], *strangers], searcher)
    # Chance hits of the sensitive search move single ones either way.
    assert np.mean([scores[nucleus] for scores in others]) < 0.6 < 0.7 < member[nucleus]
    monkeypatch.setattr("protassay.retrieval.builder.MAX_SCANNED_RESIDUES", 0)
    assert max(scores[nucleus] for scores in predict(TRAIN, strangers, searcher)[0]) < 0.6


def test_a_base_with_no_relatives_to_learn_from_still_trusts_a_close_hit(searcher):
    rows = family_rows(120, 1)
    [scores], ranker = predict(rows, [mutated(rows[0]["sequence"], 0.95)], searcher)
    assert ranker.trees is None
    assert min(scores[load_ontology(None).numbers[term]] for term in rows[0]["go_ids"]) > 0.9


def test_the_ranker_is_the_same_on_any_threads_and_is_fitted_once(tmp_path, monkeypatch):
    results = []
    for threads in (1, 2):
        monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / str(threads)))
        with open_searcher("builtin", threads) as searcher:
            results.append(predict(TRAIN, [TEST[0]["sequence"]], searcher))
    monkeypatch.delattr(Consensus, "_fit")
    with open_searcher("builtin", None) as searcher:
        assert predict(TRAIN, [TEST[0]["sequence"]], searcher) == results[0] == results[1]
        with pytest.raises(AttributeError, match="_fit"):
            predict([TRAIN[0] | {"go_ids": [NUCLEUS]}, *TRAIN[1:]], [TEST[0]["sequence"]], searcher)


def test_the_labels_of_hidden_rows_reach_no_estimate(searcher):
    def estimates(rows, hidden=0):
        reference, labels = prepared(rows, searcher)
        found = [each.without(np.arange(hidden)) for each in reference.retrieve([TRAIN[0]["sequence"]])]
        return next(Probe(reference, labels).estimate(found))

    relabelled = [row | {"go_ids": TRAIN[-1]["go_ids"]} for row in TRAIN[:6]] + TRAIN[6:]
    assert estimates(TRAIN, hidden=6) == pytest.approx(estimates(relabelled, hidden=6), abs=2e-4)
    assert np.abs(estimates(TRAIN) - estimates(relabelled)).max() > 0.01


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_reference_whose_terms_the_ontology_lacks_scores_zero(tmp_path, out):
    rows = [row | {"go_ids": ["GO:9999999"]} for row in (TRAIN[0], TEST[0])]
    results = protassay.evaluate(write_rows(tmp_path / "go.jsonl", rows), out=out).results
    assert (results["consensus"].metrics["fmax"].value, results["nearest"].metrics["f1"].value) == (0, 1)
