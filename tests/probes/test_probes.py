"""What probes learn in each task, how they are tuned, and what they must not learn."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import protassay
from protassay import InputError
from protassay.probes.logistic import fit_logistic
from protassay.probes.problem import Problem, Split, Standardiser, Targets
from protassay.probes.ridge import fit_ridge
from protassay.probes.tuning import hold_out, related_groups
from tests.support.families import FAMILY_TERMS
from tests.support.tables import AMINO_ACIDS, mcq_row, mutated, protein, text_row
from tests.support.vectors import classes, proteins, replies, score, splits, write_vectors

PARTS = splits(150, 40)


def probed(table, given, **options):
    return protassay.evaluate(table, probes={"mine": given}, **{"baselines": False, "group": "none", **options})


def noise(*shape):
    return np.random.default_rng(1).normal(size=shape).astype(np.float32)


def problem_of(vectors, values, searcher):
    """A hundred training rows, and the others to tune on."""
    split = Split(np.arange(100), np.arange(100, len(vectors)))
    return Problem(Standardiser(vectors[:100])(vectors), Targets.of(values), 100, [split], searcher.executor)


@pytest.mark.parametrize("width", [8, 300])
@pytest.mark.parametrize("exclusive", [True, False])
def test_probabilities_are_scikit_learn_s_at_the_chosen_strength(searcher, width, exclusive):
    table, vectors = classes(splits(100, 100, 0), width=width, noise=width**0.4)
    truth = table["label"].to_dummies().to_numpy().astype(float)
    problem = problem_of(vectors * np.logspace(-3, 3, width, dtype=np.float32) + 5, truth, searcher)
    fit, scaled = fit_logistic(problem, exclusive=exclusive), problem.vectors
    peer = LogisticRegression(C=1 / fit.setting, tol=1e-8, max_iter=1000)
    if exclusive:
        expected = peer.fit(scaled[:100], truth[:100].argmax(axis=1)).predict_proba(scaled)
    else:
        expected = np.column_stack([peer.fit(scaled[:100], each).predict_proba(scaled)[:, 1] for each in truth[:100].T])
    assert np.abs(fit.estimate(scaled) - expected).mean() < 0.005


@pytest.mark.parametrize("width", [8, 300])
def test_numbers_are_scikit_learn_s_ridge_at_the_chosen_strength(searcher, width):
    vectors = noise(200, width)
    values = vectors[:, :8].sum(axis=1, keepdims=True) + vectors[::-1, :1]
    problem = problem_of(vectors, values, searcher)
    fit = fit_ridge(problem)
    expected = Ridge(100 * fit.setting).fit(problem.vectors[:100], values[:100, 0]).predict(problem.vectors)
    assert fit.setting < 10
    assert fit.estimate(problem.vectors)[:, 0] == pytest.approx(expected, abs=0.01)


def test_dimensions_that_repeat_one_another_are_fitted_at_the_weakest_penalty(searcher, monkeypatch):
    monkeypatch.setattr("protassay.probes.ridge._PENALTIES", (1e-5,))
    vectors = noise(600, 2) @ noise(2, 480)
    values = vectors[:, :1].astype(float)
    split = Split(np.arange(500), np.arange(500, 600))
    problem = Problem(Standardiser(vectors)(vectors), Targets.of(values), 500, [split], searcher.executor)
    assert fit_ridge(problem).estimate(problem.vectors) == pytest.approx(values, abs=0.01)


@pytest.mark.slow
def test_probes_are_models_with_verdicts_and_composition_is_a_baseline(out):
    table, vectors = classes(PARTS)
    summary = protassay.evaluate(table, probes={"mine": vectors, "noise": noise(250, 50)}, out=out)
    kinds = {name: result.kind for name, result in summary.results.items()}
    assert {name for name in kinds if kinds[name] == "model"} == {"mine", "mine+knn", "noise", "noise+knn"}
    assert kinds["composition"] == "baseline"
    assert min(score(summary, name, "label_f1") for name in ("mine", "mine+knn")) > 0.95
    verdicts = {name: result.versus.verdict for name, result in summary.models.items()}
    assert (verdicts["mine"], verdicts["mine+knn"]) == ("beats", "beats")
    assert "beats" not in (verdicts["noise"], verdicts["noise+knn"])
    assert {"mine", "mine+knn"} in [{pair.a, pair.b} for pair in summary.pairs]
    assert "The probes were tuned on the validation rows." in summary.notes
    assert "composition" in (out / "report.html").read_text()


def test_vectors_that_say_nothing_get_the_commonest_label():
    labels = [f"class{min(row % 13, 11)}" for row in range(600)]
    summary = probed(proteins(splits(300, 200, 100), label=labels), noise(600, 100))
    assert set(replies(summary, "mine").values()) == {"class11"}


@pytest.mark.slow
def test_composition_finds_a_class_that_is_rich_in_one_residue():
    table, _ = classes(PARTS, count=2)
    rich = pl.when(label="class0").then(pl.col("sequence").str.replace_all("[A-H]", "W")).otherwise("sequence")
    summary = probed(table.with_columns(sequence=rich), noise(250, 4), baselines=True)
    assert score(summary, "composition", "label_f1") > 0.9


def test_replies_depend_on_neither_threads_nor_row_order_nor_test_labels(monkeypatch):
    monkeypatch.setattr("protassay.probes.problem._CELLS_AT_ONCE", 1)
    table, vectors = classes(splits(300, 40, 60), count=5, width=60, noise=4)
    first = probed(table, vectors, threads=1)
    wrong = table.with_columns(label=pl.when(split="test").then(pl.lit("class0")).otherwise("label"))
    second = probed(wrong.reverse(), vectors[::-1], threads=3)
    assert 0.3 < score(first, "mine", "label_f1") < 1
    assert all(replies(first, name) == replies(second, name) for name in ("mine", "mine+knn"))


def test_several_labels_are_named_and_validation_rows_teach_none():
    vectors = noise(250, 3)
    labels = ["; ".join(["every", *np.array(["red", "green", "blue"])[row > 0]]) for row in vectors]
    labels = [label + "; unseen" * (part != "train") for label, part in zip(labels, PARTS, strict=True)]
    summary = probed(proteins(PARTS, label=labels), vectors)
    assert score(summary, "mine", "label_f1") > 0.78
    assert score(summary, "mine+knn", "label_f1") > 0.7
    assert "unseen" not in str([replies(summary, name) for name in summary.results])


def test_go_terms_are_scored_and_an_aspect_that_a_protein_lacks_says_nothing():
    table, vectors = classes(PARTS, count=3)
    # Few training proteins have a component, and for all that do it follows from the class.
    terms = [
        FAMILY_TERMS[int(label[-1]) :: 3][: 3 if part != "train" or row % 5 == 0 else 2]
        for row, (label, part) in enumerate(table.select("label", "split").rows())
    ]
    summary = probed(proteins(PARTS, go_ids=terms), vectors)
    for name in ("mine", "mine+knn"):
        assert summary.results[name].details["replies_with_scores"]
        assert min(score(summary, name, metric) for metric in ("fmax_cc", "fmax_mf", "ontology_f1")) > 0.95


def test_a_probe_neither_names_nor_scores_what_a_protein_is_known_to_have():
    table, vectors = classes(PARTS, count=3)
    terms = [FAMILY_TERMS[int(label[-1]) :: 3][:2] for label in table["label"]]
    known = [each[:1] if part == "test" else [] for each, part in zip(terms, table["split"], strict=True)]
    summary = probed(proteins(PARTS, go_ids=terms, known_go_ids=known), vectors)
    tested = [each for each, part in zip(terms, table["split"], strict=True) if part == "test"]
    for name in ("mine", "mine+knn"):
        replies = summary.table().filter(result=name).select("reply", "scored_reply").rows()
        for (had, gained), (reply, scored) in zip(tested, replies, strict=True):
            assert gained in reply
            assert had not in reply + scored


def test_a_fragment_question_gets_the_likeliest_option_that_is_offered_in_every_rotation():
    """Test fragments lie nearest to an entry that is not offered, and next nearest to the right one."""
    rows, vectors = [], []
    for number in range(240):
        entry, is_test = 1 + number % 5, number >= 200
        entry = 1 + number % 4 if is_test else entry
        row = mcq_row(
            f"q{number}",
            protein(number, 30),
            f"IPR{entry:06}",
            "test" if is_test else "train",
            (1, 2, 3, 4 if is_test else max(entry, 4)),
        )
        rows.append(row)
        vectors.append(np.eye(5)[entry - 1] * (0.2 if is_test else 1) + np.eye(5)[4] * is_test)
    summary = probed(pl.DataFrame(rows), np.array(vectors) + 0.01 * noise(240, 5), rotate=True)
    assert [score(summary, name, "consistent_accuracy") for name in ("mine", "mine+knn")] == [1, 1]


def residue_table():
    table = proteins(splits(60, 20, 20), 50)
    return table.with_columns(label=pl.Series([[int(each == "W") for each in text] for text in table["sequence"]]))


def one_hot(sequences):
    return [np.array([[each == letter for letter in AMINO_ACIDS] for each in text], float) for text in sequences]


@pytest.mark.parametrize("suffix", [".h5", ".parquet"])
def test_residues_are_scored_from_a_sample_of_their_vectors(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("protassay.probes.residues._MAX_FITTED", 400)
    monkeypatch.setattr("protassay.probes.residues._MAX_COMPARED", 200)
    table = residue_table()
    summary = probed(table, write_vectors(tmp_path / f"mine{suffix}", table["id"], one_hot(table["sequence"])))
    for name in ("mine", "mine+knn"):
        assert [score(summary, name, metric) for metric in ("aupr", "residue_precision")] == pytest.approx(
            [1, 1], abs=0.1
        )


def test_composition_knows_each_residue_s_own_letter():
    summary = probed(residue_table(), lambda sequences: noise(len(sequences), 50, 2), baselines=True)
    assert score(summary, "composition", "residue_f1") == 1
    assert score(summary, "mine", "aupr") < 0.2


def test_residues_need_a_vector_each():
    with pytest.raises(InputError, match=r"P\d+ has one vector, but this task needs one for each of its 50 residues"):
        probed(residue_table(), noise(100, 4))


@pytest.mark.slow
def test_a_number_is_predicted_on_its_own_scale():
    vectors = noise(250, 2)
    summary = probed(proteins(PARTS, target=1000 + 20 * vectors[:, 0].astype(float)), vectors)
    assert score(summary, "mine", "rmse") < 0.1
    assert score(summary, "mine+knn", "spearman") > 0.9


def test_a_pair_is_scored_alike_in_either_order():
    table, vectors = classes(splits(0, 0, 120), count=3)
    sequences, labels, random = table["sequence"].to_list(), table["label"].to_list(), np.random.default_rng(0)
    drawn = sorted({tuple(sorted(random.choice(120, 2, replace=False).tolist())) for _ in range(500)})
    rows = [
        (sequences[a], sequences[b], int(labels[a] == labels[b]), ("train", "train", "test")[(a + b) % 3])
        for a, b in drawn
    ]
    given = dict(zip(sequences, vectors, strict=True))
    first, second = (
        probed(pl.DataFrame(rows, [*names, "label", "split"], orient="row"), given)
        for names in (("sequence_a", "sequence_b"), ("sequence_b", "sequence_a"))
    )
    for name in ("mine", "mine+knn"):
        assert score(first, name, "auroc") > 0.95
        assert replies(first, name) == replies(second, name)


def test_pairs_with_no_training_rows_are_scored_by_their_cosine():
    a, b, c = (protein(seed, 30) for seed in range(3))
    table = pl.DataFrame({"sequence_a": [a, a, b], "sequence_b": [b, c, c], "label": [1, 0, 0]})
    summary = probed(table, {a: [1, 0.1], b: [5, 0], c: [0, 1]}, baselines=True)
    assert list(summary.models) == ["mine+cosine"]
    assert score(summary, "mine+cosine", "auroc") == 1


@pytest.mark.slow
def test_each_fold_and_subtask_has_a_probe_of_its_own():
    table, vectors = classes(splits(0, 0, 160), count=2)
    row = pl.int_range(pl.len())
    table = table.drop("split").with_columns(
        fold=row % 2, subtask=pl.when(row < 80).then(pl.lit("a")).otherwise(pl.lit("b"))
    )
    vectors[80:] *= -1
    assert score(probed(table, vectors, split="folds"), "mine", "label_f1") == 1
    # Only a probe that had seen a row could tell its fold.
    by_fold = table.with_columns(label=pl.format("fold{}", "fold"))
    assert score(probed(by_fold, noise(160, 200), split="folds"), "mine", "label_f1") == 0


def test_no_held_row_has_a_relative_among_the_fitted_ones(searcher):
    families = [family for _ in range(4) for family in range(40)]
    sequences = [mutated(protein(family, 80), 0.8, row) for row, family in enumerate(families)]
    found = hold_out([[each] for each in sequences], related_groups(sequences, searcher), 1000)
    assert sorted(row for split in found for row in split.held) == list(range(160))
    for fit, held in found:
        assert {families[row] for row in fit}.isdisjoint(families[row] for row in held)


def test_families_with_arbitrary_values_do_not_lure_the_probe_into_learning_them_by_heart():
    """Tuned on random rows, the weakest penalty would win, and new families would get wild values."""
    families = np.arange(400) // 4
    sequences = [mutated(protein(int(family), 60), 0.8, row) for row, family in enumerate(families)]
    values = noise(100)[::-1].astype(float)[families]
    table = proteins(splits(240, 0, 160), target=values).with_columns(sequence=pl.Series(sequences))
    summary = probed(table, noise(100, 60)[families])
    assert "The probes were tuned on unrelated groups of the training rows." in summary.notes
    assert score(summary, "mine", "rmse") < 1.1 * values[240:].std()


def test_a_scan_is_tuned_on_held_out_positions():
    wild = protein(0, 40)
    variants = [wild[:at] + new + wild[at + 1 :] for at in range(40) for new in "ADKW" if new != wild[at]]
    table = proteins(splits(len(variants) - 20, 0, 20), target=noise(len(variants)).astype(float))
    summary = probed(table.with_columns(sequence=pl.Series(variants)), noise(len(variants), 3))
    assert "The probes were tuned on held-out positions of the training rows." in summary.notes


@pytest.mark.parametrize("training", [1, 2, 5])
def test_a_handful_of_rows_and_constant_vectors_still_get_replies(training):
    table, _ = classes(splits(training, 0, 3), count=2)
    summary = probed(table, np.ones((len(table), 3)))
    assert all(all(replies(summary, name).values()) for name in ("mine", "mine+knn"))


def test_what_cannot_be_probed_is_refused():
    table, vectors = classes(PARTS)
    with pytest.raises(InputError, match="--probe needs labelled training rows"):
        probed(table.tail(60), vectors[-60:])
    with pytest.raises(InputError, match="--layer chooses a layer of an encoder"):
        probed(table, vectors, layer=2)
    with pytest.raises(InputError, match="two results would be named prior"):
        protassay.evaluate(table, probes={"prior": vectors})
    with pytest.raises(InputError, match="two results would be named composition"):
        protassay.evaluate(table, probes={"composition": vectors})
    with pytest.raises(InputError, match="no example is such a variant"):
        protassay.evaluate(table, zero_shot="facebook/esm2_t6_8M_UR50D")
    with pytest.raises(InputError, match="this text table has none"):
        probed(pl.DataFrame([text_row("a", "MKV", "A kinase.", "kinase")]), vectors[:1])
