import math
import statistics

import pytest

import protassay
from tests.support.ontologies import (
    P2,
    PROCESS,
    UNKNOWN,
    B,
    P,
    Q,
    R,
    X,
    write_lines,
    write_obo,
    write_random_cafa,
)
from tests.support.oracles import NAMESPACES, cafaeval_tables
from tests.support.tables import go_row, protein, write_rows

BITS = {B: 1, P: 2, Q: 4, PROCESS: 5}


@pytest.fixture
def score(tmp_path, out):
    def score(truth, reply, training=(), bits=BITS, **options):
        rows = [go_row("x", "MKV", truth)]
        rows += [go_row(str(number), protein(number), terms, "train") for number, terms in enumerate(training)]
        return protassay.score(
            write_rows(tmp_path / "go.jsonl", rows),
            write_rows(tmp_path / "replies.jsonl", [{"id": "x", "reply": reply}]),
            out=out,
            ontology=write_obo(tmp_path),
            ia=write_lines(tmp_path / "ia.txt", bits.items()) if bits else None,
            **options,
        )

    return score


def values(summary, *names):
    return pytest.approx(tuple(summary.results["replies"].metrics[name].value for name in names))


@pytest.mark.parametrize(
    ("truth", "reply", "f1", "ontology_f1"),
    [
        ([P], f"<think>not {Q}</think>{P}", 2 / 3, 1),
        ([P], f"<think>{P}</think>", 1, 0),
        ([R, B, P], P, 0.5, 1),
        ([P], R, 0, 0),
        ([P], B, 0, 2 * 1 / (1 + 3)),
        ([P], f"{P} {Q}", 2 / 3, 2 * 3 / (7 + 3)),
        ([P], f"{P} {PROCESS}", 2 / 3, 1),
        ([P, PROCESS], P, 2 / 3, 2 * 3 / (3 + 8)),
        ([P], f"{P} {UNKNOWN}", 2 / 3, 2 * 3 / (3 + 3 + 3)),
        ([P, UNKNOWN], f"{P} {UNKNOWN}", 1, 1),
        ([UNKNOWN], P, 0, 0),
    ],
    ids=[
        *("thinking", "only thinking", "closure", "root", "general", "padding", "aspect with no truth"),
        *("aspects pooled", "unknown id", "unknown truth", "no known truth"),
    ],
)
def test_ontology_f1(score, truth, reply, f1, ontology_f1):
    assert values(score(truth, reply), "f1", "ontology_f1") == (f1, ontology_f1)


@pytest.mark.parametrize("old_id", [P2, X])
def test_old_ids_are_remapped_and_counted(score, old_id):
    summary = score([P], old_id)
    assert values(summary, "f1", "ontology_f1", "fmax") == (0, 1, 1)
    assert summary.results["replies"].details["remapped_ids"] == 1
    details = score([old_id, UNKNOWN], P).details
    assert (details["remapped_terms"], details["unknown_terms"]) == (1, 1)


def test_the_right_answer_scores_1_even_if_it_weighs_nothing(score):
    assert values(score([P], P, bits={Q: 1}), "ontology_f1") == (1,)


@pytest.mark.parametrize("options", [{}, {"baselines": False}, {"aspect": "mf"}])
def test_weights_come_from_the_training_rows_alone(score, options):
    summary = score([P], B, training=[[B], [P]], bits=None, **options)
    b_bits = math.log2(4 / 3)
    assert summary.details["ia"] == "training"
    assert values(summary, "ontology_f1") == (2 * b_bits / (2 * b_bits + 1),)


def test_with_no_training_rows_the_weights_are_the_bundled_ones(score):
    assert "ia:bundled" in score([P], B, bits=None).results["replies"].metrics["ontology_f1"].signature


def test_scores_in_a_reply_give_fmax_its_thresholds_and_the_report_says_when_there_are_none(score, out):
    assert values(score([P], f"{P} {Q}"), "fmax", "smin") == (0.8, 4)
    assert "No scores came from replies" in (out / "report.html").read_text()
    assert values(score([P], f"{P} 0.06\n{Q} 0.05"), "fmax", "smin") == (1, 0)
    assert "No scores came from" not in (out / "report.html").read_text()


def test_an_aspect_with_no_truth_has_no_score_and_one_with_no_prediction_has_zero(score):
    metrics = score([P, PROCESS], P).results["replies"].metrics
    assert "fmax_cc" not in metrics
    assert [metrics[name].value for name in ("fmax_mf", "fmax_bp", "fmax", "smin_bp")] == [1, 0, 0.5, 5]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_score_on_a_cafa_file_equals_cafaeval(tmp_path, out, seed):
    obo, predictions, truth = write_random_cafa(tmp_path, seed)
    terms = {}
    for line in truth.read_text().splitlines():
        terms.setdefault(line.split()[0], []).append(line.split()[1])
    data = write_rows(tmp_path / "go.jsonl", [go_row(target, "MKV", ids) for target, ids in terms.items()])
    # cafaeval weighs a root that the file weighs, whatever -no_orphans says.
    ia = write_lines(tmp_path / "ia", [line.split() for line in (tmp_path / "ia.txt").read_text().splitlines()[2:]])
    ours = protassay.score(data, predictions / "one.tsv", out=out, ontology=obo, ia=ia).results["replies"].metrics
    rows, _ = cafaeval_tables(obo, predictions, truth, ia=ia, no_orphans=True)
    for name, column, best in (("fmax", "f", max), ("weighted_fmax", "f_w", max), ("smin", "s_w", min)):
        theirs = {
            aspect: best(row[column] for row in rows if (row["filename"], row["ns"]) == ("one.tsv", namespace))
            for aspect, namespace in NAMESPACES.items()
        }
        assert {aspect: ours[f"{name}_{aspect}"].value for aspect in theirs} == pytest.approx(theirs, abs=1e-9)
        assert ours[name].value == pytest.approx(statistics.mean(theirs.values()), abs=1e-9)
        assert ours[name].low < ours[name].value < ours[name].high


def test_a_prediction_with_a_damaged_id_is_named(tmp_path, caplog):
    (path := tmp_path / "mine.tsv").write_text("MODEL 1\na GO:0016301 0.5\na GO:001630 0.9\na ATP binding 0.8\nEND\n")
    data = write_rows(tmp_path / "go.jsonl", [{"id": "a", "sequence": "MKV", "go_ids": "GO:0016301"}])
    assert protassay.score(data, path).results["replies"].metrics["f1"].value == 1
    assert 'line 3: "GO:001630" is no GO id; 2 such' in caplog.text


def test_a_table_of_replies_that_look_like_predictions_is_still_a_table(tmp_path, out):
    data = write_rows(tmp_path / "go.jsonl", [go_row("x", "MKV", [P, Q])])
    replies = write_lines(tmp_path / "replies.tsv", [("id", "reply"), ("x", f"{P} 0.9, {Q} 0.8")])
    assert protassay.score(data, replies, out=out).results["replies"].metrics["f1"].value == 1
