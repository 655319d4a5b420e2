"""Predictions in the layouts that the field's tools and other harnesses write."""

import gzip
import json
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay import InputError
from tests.support.commands import run

CASES = Path(__file__).parents[1] / "cases" / "predictions"
EC, GO, MCQ, RESIDUES = "ec-truth.tsv", "00-go.tsv", "00-mcq.jsonl", "13b-truth.csv"
PANNZER = {"id": "qpid", "label": "goid", "score": "ARGOT_PPV"}


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="predictions.txt"):
        (path := tmp_path / name).write_text(text)
        return path

    return saved


def result_of(data, replies, **options):
    return protassay.score(CASES / data, CASES / replies, baselines=False, **options).models.popitem()[1]


@pytest.mark.parametrize(
    ("data", "replies", "options", "expected"),
    [
        (EC, "05-rows.txt", {}, {"label_f1": 1}),
        (EC, "06-parents.tsv", {}, {"label_f1": 1, "accuracy": 1}),
        ("07-truth.csv", "07-replies.jsonl", {}, {"label_f1": 1}),
        (EC, "09-result_maxsep.csv", {}, {"label_f1": 1}),
        ("09b-truth.csv", "09b-single.csv", {}, {"label_f1": 1}),
        ("13-reference.fasta", "13-replies.csv", {}, {"residue_f1": 1}),
        (RESIDUES, "13b-scores.caid", {}, {"residue_f1": 1, "aupr": 1}),
        (MCQ, "08-lm-eval.jsonl", {}, {"accuracy": 1}),
        (MCQ, "08-lm-eval.jsonl", {"reply_columns": "filtered_resps"}, {"accuracy": 1}),
        (MCQ, "08-lm-eval.jsonl", {"columns": {"reply": "resps"}}, {"accuracy": 1}),
        (MCQ, "09-epochs.csv", {"columns": {"sample": "epoch"}}, {"accuracy": 6 / 9}),
        (GO, "12-pannzer.tsv", {"columns": PANNZER}, {"fmax": 1, "ontology_f1": 1}),
        (GO, "12-pannzer.tsv", {}, {"fmax": 1, "ontology_f1": 1}),
        (GO, "13-deepgoplus.tsv", {}, {"fmax": 1, "ontology_f1": 1}),
    ],
)
def test_a_published_layout_is_read_as_it_is(data, replies, options, expected):
    result = result_of(data, replies, **options)
    assert {name: result.metrics[name].value for name in expected} == pytest.approx(expected)
    assert (result.failed, result.unparsed) == (0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "p1,EC:2.7.7.4/0.01,EC:2.7.1.25/0.02\np2,EC:1.1.1.27/0.3\np3,EC:3.2.1.17/0.1\n",
        "Results;;\n\nzz;EC:1.1.1.1/6,1;\np1;EC:2.7.7.4/6,1;EC:2.7.1.25/7,1\np2;EC:1.1.1.27/6;\np3;EC:3.2.1.17/6;\n",
        "p1,EC:2.7.7.4/0.9,EC:2.7.1.25/0.8,EC:1.1.1.1/0.1\np2,EC:1.1.1.27/0.9\np3,EC:3.2.1.17/0.9\n",
        "p1\t2.7.7.4\t2.7.1.25\np2\t1.1.1.27\np3\t3.2.1.17\n",
        "p1\t2.7.7.4\np2\t1.1.1.27\np3\t3.2.1.17\np1\t2.7.1.25\n",
        "p1 2.7.7.4 0.9\np1 2.7.1.25 1\np1 1.1.1.1 0.2\np2 1.1.1.27 0.6\np3 3.2.1.17 0.5\n",
        "p1 GO:0016301 0.9\np1 2.7.7.4 0.9\np1 2.7.1.25 1\np2 1.1.1.27 0.6\np3 3.2.1.17 0.5\n",
        "# a comment\np1\t1.1.1.1:0.1\t2.7.7.4:0.9\t2.7.1.25:0.9\np2\t1.1.1.27:1\np3\t3.2.1.17:0.7\n",
        "p1\tIt is 2.7.7.4, and 2.7.1.25.\np2\tEC 1.1.1.27, I think\np3\tA lysozyme: 3.2.1.17\n",
        "name,pred_ec,probability\np1,2.7.7.4,.9\np1,2.7.1.25,.9\np1,1.1.1.1,.1\np2,1.1.1.27,1\np3,3.2.1.17,1\n",
        "id,ec,qualifier\np1,2.7.7.4,\np1,2.7.1.25,\np2,1.1.1.27,\np3,3.2.1.17,\np3,1.1.1.1,NOT\n",
        "id,fold,2.7.7.4,2.7.1.25,1.1.1.27,3.2.1.17\np1,0,.9,.8,0,0\np2,1,0,0,1,0\np3,1,0,0,0,1\n",
        "id,ec,name,distance\np1,2.7.7.4,a,1\np1,2.7.1.25,b,2\np2,1.1.1.27,c,9\np3,3.2.1.17,d,4\n",
        "Protein,GO_term/EC_number,Score\np1,2.7.7.4,1\np1,2.7.1.25,1\np2,1.1.1.27,1\np3,3.2.1.17,1\np3,1.1.1.1,0.1\n",
        "id,fold,guess\np1,0,2.7.7.4; 2.7.1.25\np2,1,1.1.1.27\np3,1,3.2.1.17\n",
    ],
)
def test_other_spellings_of_those_layouts(saved, text):
    metrics = result_of(EC, saved(text)).metrics
    assert (metrics["label_f1"].value, metrics["accuracy"].value) == (1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "id,term,score\np1,16301,0.9\np2,3677,0.9\np3,8233,0.9\n",
        "p1\tgo:0016301\t0.9\np2\tGO_0003677\t0.9\np3\tGO:0008233\t0.9\n",
        "p1\tGO:0016301;go:0016301\np2\tGO:0003677\np3\tGO:0008233\n",
        "id,go\np1,GO:0016301; GO:0016301\np2,GO:0003677\np3,GO:0008233\n",
    ],
)
def test_a_go_number_may_lack_its_prefix_and_its_zeros(saved, text):
    assert result_of(GO, saved(text)).metrics["f1"].value == 1


@pytest.mark.parametrize(
    ("data", "text", "cause"),
    [
        (GO, "p1\tGO:0016301|90\tGO:0003677|10\n", "row 1: a label has the number 90"),
        (EC, "p1,some,other,words\n", "line 1: there is no header"),
        (EC, "id,ec,a_score,b_score\np1,1.1.1.1,0.1,0.2\n", "--column score="),
        (RESIDUES, ">p1\n0\tM\t0.9\n", "line 2: the position is 0; expected 1"),
        (RESIDUES, ">p1\n1\tM\t0.9\n2\tK\t7.5\n", 'line 3: the score is "7.5"'),
        (RESIDUES, ">p1\n1\tM\t0.9\n", "there are 1 scores for 106 residues"),
        (RESIDUES, (CASES / "13b-scores.caid").read_text().replace("2\tK", "2\tW", 1), "residue 2 of p1 is W"),
        (RESIDUES, "id,position,score\np1,0,0.9\n", "residues count from 1"),
        (MCQ, '{"doc_id": 0, "resps": [[[-1.2, false]], [[-0.1, true]]]}', "log-likelihoods"),
        (MCQ, (CASES / "09-epochs.csv").read_text(), "--column sample=epoch"),
    ],
    ids=range(10),
)
def test_what_cannot_be_read_is_named(saved, data, text, cause):
    with pytest.raises(InputError, match=f"predictions.txt.*{cause}"):
        result_of(data, saved(text))


def test_row_numbers_that_were_saved_as_floats_still_match(saved):
    assert result_of(MCQ, saved("id,reply\n0.0,B\n1.0,C\n2.0,A\n")).metrics["accuracy"].value == 1


def test_a_workbook_with_no_header_is_not_read_without_its_first_row(tmp_path):
    rows = pl.read_csv(CASES / "09b-single.csv")
    rows.write_excel(tmp_path / "clean.xlsx")
    with pytest.raises(InputError, match="begins with p1; add a first row"):
        result_of("09b-truth.csv", tmp_path / "clean.xlsx")


def test_a_score_on_each_residue_s_row_of_a_table(saved):
    lines = [f"{name},{at},{0.9 if at <= 20 else 0.1}" for name in ("p1", "p2") for at in range(90, 0, -1)]
    assert result_of(RESIDUES, saved("\n".join(["id,position,score", *lines]))).metrics["residue_f1"].value == 1


def test_lm_eval_s_repeats_are_samples_and_its_filters_are_not(saved):
    rows = [
        {"doc_id": 2 - at, "doc": {"id": at}, "target": 0, "resps": [[right, "D"]], "filter": name}
        for at, right in enumerate("BCA")
        for name in ("strict", "flexible")
    ]
    result = result_of(MCQ, saved(json.dumps(rows)))
    assert (result.samples, result.metrics["accuracy"].value) == (2, 0.5)


def test_inspect_s_json_log(saved):
    def output(text, ending):
        return {"choices": [{"message": {"role": "assistant", "content": text}, "stop_reason": ending}]}

    samples = [
        {"id": at, "epoch": epoch, "target": right, "output": output(*reply)}
        for at, right in enumerate("BCA")
        for epoch, reply in enumerate([(f"ANSWER: {right}", "stop"), ("Well", "max_tokens")], 1)
    ]
    result = result_of(MCQ, saved(json.dumps({"eval": {}, "samples": samples}, indent=2)))
    assert (result.metrics["accuracy"].value, result.truncated) == (0.5, 3)


def test_the_command_says_what_it_read(out):
    done = run("score", CASES / MCQ, CASES / "09-epochs.csv", "--column", "sample=epoch", "--out", out)
    said = '09-epochs.csv: 9 rows of replies; took "id" as the id, and "output" as the reply; samples from "epoch"'
    assert said in " ".join(done.stderr.split())


@pytest.mark.parametrize(
    "truth",
    [
        (CASES / "04-negated.tsv").read_text(),
        "p1,GO:0016301\np1,NOT,GO:0003677\np2,GO:0003677\np3,GO:0008233\np3,GO:0016301,not enables\n",
        "p1\tgo:0016301\np2\tGO_0003677\tCCR4-NOT is not its name\np3\tGO:0008233\n",
    ],
    ids=["qualifier", "other spellings", "prefixes"],
)
def test_cafa_s_truth_has_no_negated_term_and_any_prefix(saved, truth):
    predictions = saved("p1\tGO:0016301\t0.9\np2\tGO:0003677\t0.9\np3\tGO:0008233\t0.9\n")
    (best,) = protassay.cafa(CASES / "00-toy.obo", predictions, saved(truth, "truth.tsv")).best["f"]
    assert (best["f"], best["n"]) == (1, 3)


def test_clean_s_own_result_file_gives_its_figures(shared):
    folder = shared / "outside" / "enzymes"
    result = result_of(folder / "clean_price.csv.gz", folder / "clean_price_predictions.csv.gz")
    assert [round(result.metrics[name].value, 3) for name in ("label_f1", "accuracy")] == [0.424, 0.403]


def test_caid_s_aupr_is_scikit_learn_s_on_the_known_residues(shared):
    from sklearn.metrics import average_precision_score, f1_score

    folder = shared / "outside" / "labels"
    data, replies = folder / "caid_disorder_pdb.fasta.gz", folder / "caid_AIUPred.caid.gz"
    scores = {}
    for record in gzip.decompress(replies.read_bytes()).decode().split(">")[1:]:
        name, *lines = record.splitlines()
        scores[name] = [float(line.split()[2]) for line in lines]
    records = (record.split() for record in gzip.decompress(data.read_bytes()).decode().split(">")[1:])
    # A protein with no prediction stays in the denominator.
    pairs = (
        pair for name, _, states in records for pair in zip(states, scores.get(name, [0] * len(states)), strict=True)
    )
    true, scored = zip(*((state == "1", score) for state, score in pairs if state != "-"), strict=True)
    metrics = result_of(data, replies).metrics
    assert metrics["aupr"].value == pytest.approx(average_precision_score(true, scored), abs=1e-9)
    assert metrics["residue_f1"].value == pytest.approx(f1_score(true, [score >= 0.5 for score in scored]), abs=1e-9)
