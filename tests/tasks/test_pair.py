import json
import math
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import protassay
from protassay.metrics.bootstrap import PairBootstrap
from protassay.metrics.metric import Totals
from protassay.rewards import reward
from protassay.tasks.pair.metrics import PAIR_METRICS
from protassay.tasks.pair.replies import read_probability
from tests.support.commands import run
from tests.support.tables import mutated, protein

metrics = pytest.importorskip("sklearn.metrics")
SEQUENCES = {f"P{at}": protein(at, 50 + at % 30) for at in range(120)}


def network(size=900, seed=0):
    """Hubs, which are the proteins with low numbers, take part in most positive pairs."""
    chance, rows = random.Random(seed), {}
    while len(rows) < size:
        first, second = chance.sample(range(120), 2)
        label = int(chance.random() < (0.9 if min(first, second) < 30 else 0.1))
        split = "test" if chance.random() < 0.25 else "train"
        rows[frozenset((first, second))] = {"a": f"P{first}", "b": f"P{second}", "label": label, "split": split}
    return pl.DataFrame(list(rows.values()))


def with_sequences(table):
    return table.with_columns(sequence_a=pl.col("a").replace(SEQUENCES), sequence_b=pl.col("b").replace(SEQUENCES))


def swapped(table):
    return table.with_columns(a="b", b="a")


def values(summary, metric="auroc"):
    return {name: result.metrics[metric].value for name, result in summary.results.items()}


@pytest.fixture
def fasta(tmp_path):
    path = tmp_path / "proteins.fasta"
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in SEQUENCES.items()))
    return path


@pytest.mark.parametrize(
    ("reply", "probability"),
    [
        ("Yes, they interact.", 1),
        ("**No.** Both are membrane proteins.", 0),
        ("<think>Yes?</think>[ANSWER]no[/ANSWER]", 0),
        ("[ANSWER]0.73[/ANSWER]", 0.73),
        (".25", 0.25),
        ("0,25", 0.25),
        ("1e-05", 1e-5),
        ("85%", 0.85),
        ("1", 1),
        ("False", 0),
        ("Yes (0.8)", 0.8),
        ("No, with a confidence of 90%.", 0.1),
        ("No. The probability that they interact is 0.2.", 0.2),
        ("Both have 300 residues. I put the probability at 0.65.", 0.65),
        ("The answer is yes.", 1),
        ('{"answer": "no"}', 0),
        ("No evidence speaks against it, so these proteins likely interact.", 1),
        ("The two proteins do not interact.", 0),
        ("It is unclear whether they interact.", None),
        ("[ANSWER]yes or no[/ANSWER]", None),
        ("yes/no", None),
        ("57.3", None),
        ("-0.4", None),
        ("Sequence A has 1 domain.", None),
        ("<think>Yes, yes", None),
    ],
)
def test_a_reply_is_yes_no_or_a_probability(reply, probability):
    assert read_probability(reply) == (probability if probability is None else pytest.approx(probability))


@given(
    st.lists(
        st.sampled_from(["yes", "No", " ", "0.7", "%", "probability", "\n", "(", "9", "-", "e", ".", "they interact"])
    )
)
def test_any_reply_gives_a_probability_or_nothing(pieces):
    probability = read_probability("".join(pieces))
    assert probability is None or 0 <= probability <= 1


def test_a_prompt_that_is_given_back_earns_nothing():
    prompt = protassay.evaluate(with_sequences(network(20)), models="openai:m", dry_run=True).first_prompt
    assert reward("accuracy", prompt, "1") == reward("accuracy", prompt, "0") == 0


def test_accuracy_is_the_reward_of_pairs_and_of_letters():
    assert [reward("accuracy", "Yes", truth) for truth in ("1", 1, 0, "0")] == [1, 1, 0, 0]
    assert reward("accuracy", "C", "C") == 1


@pytest.mark.parametrize("digits", [1, 9])
def test_the_metrics_equal_scikit_learn_s_under_any_weights(digits):
    chance = np.random.default_rng(digits)
    truth = chance.integers(2, size=300)
    scores = (0.3 * truth + 0.7 * chance.random(300)).round(digits)
    weights = np.vstack([np.ones(300), chance.poisson(1, 300)]).astype(float)
    called = (scores >= 0.5).astype(float)
    columns = {"probability": scores, "positive": truth.astype(float), "called": called, "examples": np.ones(300)}
    totals = Totals(columns | {"accuracy": (called == truth).astype(float)}, weights)
    oracles = [
        (metrics.roc_auc_score, scores),
        (metrics.average_precision_score, scores),
        (metrics.accuracy_score, called),
        (metrics.matthews_corrcoef, called),
    ]
    for metric, (oracle, predicted) in zip(PAIR_METRICS, oracles, strict=True):
        expected = [oracle(truth, predicted, sample_weight=each) for each in weights]
        assert metric.compute(totals) == pytest.approx(expected, abs=1e-9)
    graded = protassay.grade("pair", scores.tolist(), truth.tolist())
    assert graded["auroc"] == pytest.approx(metrics.roc_auc_score(truth, scores), abs=1e-9)


def test_a_pair_with_no_prediction_is_ranked_in_the_middle_and_is_wrong():
    graded = protassay.grade("pair", ["0.99", "0.98", "0.97", "", "?"], [1, 1, 0, 1, 0])
    assert graded["auroc"] == pytest.approx(metrics.roc_auc_score([1, 1, 0, 1, 0], [3, 2, 1, 2, 2]))
    assert graded["accuracy"] == 0.4


@pytest.mark.slow
def test_hubs_let_degree_win_whichever_partner_comes_first(fasta):
    summary = protassay.evaluate(network(), sequences=fasta)
    scores = values(summary)
    assert set(scores) == {"prior", "degree", "length", "similarity", "nearest", "consensus"}
    assert scores["prior"] == 0.5
    assert min(scores["degree"], scores["consensus"]) > 0.85
    assert summary.leakage.both == summary.leakage.related == 1
    assert values(protassay.evaluate(with_sequences(swapped(network()).reverse()))) == pytest.approx(scores)


def test_a_new_protein_inherits_from_its_relative_and_a_reversed_pair_is_a_duplicate():
    hub, loner, new = protein("hub"), protein("loner"), protein("new")
    others = [protein(at) for at in range(4)]
    train = [(hub, each, 1) for each in others] + [(loner, each, 0) for each in others]
    test = [
        (others[0], hub, 1),
        (mutated(loner, 0.7), mutated(others[1], 0.7), 0),
        (new, mutated(hub, 0.6), 1),
        (new, protein("other"), 0),
    ]
    test, train = (pl.DataFrame(rows, ["sequence_a", "sequence_b", "label"], orient="row") for rows in (test, train))
    audit = protassay.audit(test, train=train)
    assert (audit.duplicates, audit.related, audit.both, audit.one, audit.neither) == (1, 0.75, 0.5, 0.25, 0.25)
    summary = protassay.evaluate(test, train=train)
    assert {name: part.examples for name, part in summary.results["degree"].groups["partners"].items()} == {
        "both": 2,
        "one": 1,
        "neither": 1,
    }
    said = {name: rows["reply"].cast(float) - 0.5 for (name,), rows in summary.table().group_by("result")}
    assert said["degree"].sign().to_list() == [1, -1, 1, 0]
    assert said["nearest"].sign().to_list() == [1, -1, 0, 0]


def test_predictions_are_matched_by_their_partners_in_either_order(fasta, tmp_path):
    table = network(200)
    table.write_csv(data := tmp_path / "pairs.tsv", separator="\t")
    predicted = pl.when(pl.col("split") == "test", pl.col("a") != "P7").then(0.1 + 0.8 * pl.col("label"))
    swapped(table.with_columns(mine=predicted)).reverse().write_csv(
        replies := tmp_path / "mine.csv", separator=";", decimal_comma=True
    )
    missing = len(table.filter(split="test", a="P7"))
    for options in (["--sequences", fasta], ["--no-baselines"]):
        done = run("score", data, replies, "--reply-column", "mine", *options, "--out", tmp_path / "run", "--json")
        summary = json.loads(done.stdout)
        result = summary["results"]["replies"]
        assert (summary["task"], summary["unknown_ids"], result["unparsed"]) == ("pair", [], missing)
        assert result["metrics"]["accuracy"]["value"] == pytest.approx(1 - missing / summary["examples"])


def test_a_predictor_is_fitted_on_pairs_and_returns_probabilities():
    class Hubs:
        name = "hubs"

        def fit(self, train):
            self.shares = dict(train.unpivot(["a", "b"], index="label").group_by("value").agg(pl.mean("label")).rows())

        def predict(self, questions):
            assert "label" not in questions.columns
            return np.array([max(self.shares[a], self.shares[b]) for a, b in questions.select("a", "b").rows()])

    assert values(protassay.evaluate(with_sequences(network()), predictors=[Hubs()], baselines=False))["hubs"] > 0.85


def test_a_label_that_is_no_yes_or_no_names_its_row():
    table = with_sequences(network(6)).with_columns(pl.col("label").cast(str))
    table[3, "label"] = "maybe"
    with pytest.raises(protassay.InputError, match='row 4: label is "maybe"'):
        protassay.audit(table)


@pytest.mark.parametrize("options", [{"test_size": 0.2, "validation_size": 0.1}, {"folds": 3}])
def test_a_split_leaves_no_partner_with_a_relative_on_another_side(options):
    cousins = {name: mutated(sequence, 0.6) for name, sequence in SEQUENCES.items()}
    table = with_sequences(network()).with_columns(sequence_b=pl.col("b").replace(cousins))
    summary = protassay.split(table, **options)
    kept = summary.table().filter(pl.col("split") != "dropped")
    sides = kept.unpivot(["a", "b"], index="fold" if "folds" in options else "split").drop("variable").unique()
    assert sides["value"].is_unique().all()
    assert (summary.before.neither, summary.after.neither) == (0, 1)
    assert summary.splits["test"].rows / len(kept) == pytest.approx(options.get("test_size", 1 / 3), abs=0.05)
    assert f"{900 - len(kept)} of 900 pairs" in summary.notes[0]


def test_purging_keeps_the_test_pairs_and_drops_what_shares_a_partner():
    table = with_sequences(network(60))
    rows = protassay.split(table, method="purge").table()
    tested = {*table.filter(split="test")["a"], *table.filter(split="test")["b"]}
    expected = [
        "dropped" if split == "train" and {a, b} & tested else split for a, b, split in table["a", "b", "split"].rows()
    ]
    assert rows["split"].to_list() == expected


@pytest.mark.parametrize(("proteins", "effect"), [(60, 1.0), (60, 0.0), (100_000, 0.0)])
@pytest.mark.slow
def test_intervals_allow_for_shared_partners_and_no_more(proteins, effect):
    chance, errors, halves = np.random.default_rng(0), [], []
    ends = np.unique(chance.integers(proteins, size=800), return_inverse=True)[1].reshape(2, 400)
    bootstrap = PairBootstrap(*ends.astype(str).tolist(), seed=0)
    weights = np.concatenate(list(bootstrap.weights()))
    for _ in range(300):
        scores = effect * chance.normal(size=ends.max() + 1)[ends].sum(axis=0) + chance.normal(size=400)
        value, low, high = bootstrap.interval(weights @ scores / weights.sum(axis=1), (-math.inf, math.inf))
        errors.append(value)
        halves.append((high - low) / 2)
    assert np.mean(np.abs(errors) <= halves) >= 0.92
    assert np.mean(halves) < 1.3 * 1.96 * np.std(errors)


@pytest.fixture(scope="module")
def fragments():
    rows = [
        {
            "uid": f"F{entry}_{at}",
            "seq_fragment": mutated(protein(entry, 40 + 3 * entry), 0.7, f"{entry} {at}")[at % 4 :],
        }
        | {"interpro_id": f"IPR{entry:06}"}
        for entry in range(30)
        for at in range(40 if entry == 0 else 6)
    ]
    return pl.DataFrame(rows)


@pytest.mark.parametrize(("negatives", "by_length"), [(None, (0.4, 0.6)), ("random", (0.85, 1))])
def test_matched_negatives_leave_length_nothing_to_go_by(fragments, tmp_path, negatives, by_length):
    built = protassay.data_build(fragments, task="pair", pairs=300, negatives=negatives, out=tmp_path / "pairs.csv")
    rows = pl.read_csv(tmp_path / "pairs.csv")
    assert (built.rows, rows["label"].sum()) == (300, 150)
    assert ((rows["interpro_a"] == rows["interpro_b"]) == (rows["label"] == 1)).all()
    assert set(rows.filter(label=1)["interpro_a"].value_counts()["count"]) == {5}
    scores = values(protassay.evaluate(tmp_path / "pairs.csv"))
    assert by_length[0] < scores["length"] < by_length[1]
    assert scores["similarity"] > 0.99
    protassay.data_build(fragments.reverse(), task="pair", pairs=300, negatives=negatives, out=tmp_path / "again.csv")
    assert pl.read_csv(tmp_path / "again.csv").equals(rows)


def test_pairs_are_exported_with_their_shortcuts(tmp_path):
    exported = protassay.export(with_sequences(network(200)), to="trl", out=tmp_path / "trl")
    assert (exported.reward, exported.shortcuts["exact"], exported.shortcuts["shotgun"]) == ("accuracy", 1, 0)
    # A training pair must not find itself.
    assert pl.read_parquet(tmp_path / "trl/train.parquet")["nearest_reward"].mean() < 0.7
    [truth] = pl.read_parquet(tmp_path / "trl/test.parquet")["reference"][:1]
    assert {reward("accuracy", reply, truth, grader=tmp_path / "trl") for reply in ("yes", "no")} == {0, 1}


def test_few_shot_and_retrieval_prompts_show_training_pairs():
    table, options = with_sequences(network(200)), {"models": "openai:m", "dry_run": True, "limit": 1}
    assert protassay.evaluate(table, prompts="few-shot", **options).first_prompt.count("Sequence B") == 4
    assert "paired with P" in protassay.evaluate(table, prompts="rapm", **options).first_prompt


def test_a_row_named_like_a_partner_s_column_is_no_header(tmp_path):
    (path := tmp_path / "proteins.csv").write_text(f"name,residues\nseq1,{protein(1)}\nprotein2,{protein(2)}\n")
    assert protassay.search_sequences(path, path, out=tmp_path / "hits.tsv").queries == 2
