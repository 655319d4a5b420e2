"""Real data sets against figures that were computed elsewhere."""

import re

import numpy as np
import polars as pl
import pytest
from nltk.translate.bleu_score import corpus_bleu
from rouge_score.rouge_scorer import RougeScorer

import protassay
from protassay.formats.files import BUNDLED
from protassay.metrics.vocabulary import entity_key
from protassay.tasks.text.task import final_text
from tests.support.ontologies import write_lines
from tests.support.oracles import sacrebleu_on_fillable_orders
from tests.support.tables import load, read_rows, write_rows

SAPER_ROUGE_L = {
    "catalytic_activity": 0.425923,
    "domain_motif": 0.193201,
    "general_function": 0.242866,
    "protein_function": 0.283030,
}


@pytest.mark.parametrize(("name", "f1"), [("rl_100", 0.279), ("test_100", 0.312)])
def test_copying_go_gpt_scores_as_measured(shared, out, name, f1):
    summary = protassay.evaluate(shared / "outside" / "bioreason" / f"{name}.parquet", out=out)
    assert summary.examples == 100
    assert round(summary.results["speculation"].metrics["f1"].value, 3) == f1


@pytest.mark.parametrize(("subtask", "rouge_l"), SAPER_ROUGE_L.items())
def test_rouge_l_is_the_published_value(shared, out, subtask, rouge_l):
    folder = shared / "outside" / "prot_inst_ood"
    summary = protassay.score(folder / f"{subtask}.jsonl", folder / f"{subtask}.replies.jsonl", out=out)
    assert summary.results["replies"].metrics["rouge_l"].value == pytest.approx(rouge_l, abs=1e-6)


@pytest.mark.parametrize("subtask", SAPER_ROUGE_L)
def test_real_references_score_1_against_themselves(shared, tmp_path, out, subtask):
    data = shared / "outside" / "prot_inst_ood" / f"{subtask}.jsonl"
    replies = [{"id": example.id, "reply": example.answer.text} for example in load(data).examples]
    metrics = protassay.score(data, write_rows(tmp_path / "replies.jsonl", replies), out=out).results["replies"].metrics
    assert {metrics[name].value for name in metrics if name.startswith(("content", "entity", "rouge", "exact"))} == {1}


@pytest.mark.parametrize("subtask", SAPER_ROUGE_L)
@pytest.mark.parametrize("tokenizer", [None, "openai-community/gpt2"])
def test_real_replies_score_as_in_nltk_rouge_score_and_sacrebleu(shared, out, subtask, tokenizer):
    data, replies = (shared / "outside" / "prot_inst_ood" / f"{subtask}{end}.jsonl" for end in ("", ".replies"))
    ours = protassay.score(data, replies, out=out, tokenizer=tokenizer).results["replies"].metrics
    tokenize = words
    if tokenizer:
        tokenize = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(tokenizer).tokenize
    rows, table = read_rows(data), pl.read_parquet(out / "examples.parquet")
    texts = [(final_text(reply), row["description"].strip()) for reply, row in zip(table["reply"], rows, strict=True)]
    reduced = [
        [" ".join(word for word in words(text) if word in words(row["metadata"])) for text in pair]
        for pair, row in zip(texts, rows, strict=True)
    ]
    vocabulary = load(data).task.vocabulary
    entities = [[sorted(vocabulary.extract(text), key=entity_key) for text in pair] for pair in texts]
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"])
    rouges = np.mean([[score.fmeasure for score in scorer.score(*pair).values()] for pair in texts], axis=0)
    theirs = dict(zip(("rouge1", "rouge2", "rouge_l"), rouges, strict=True))
    for order in (2, 4):
        theirs[f"entity_bleu{order}"] = sacrebleu_on_fillable_orders(entities, order)
        for family, pairs in (("bleu", texts), ("meta_bleu", reduced)):
            references, predictions = [[tokenize(pair[1])] for pair in pairs], [tokenize(pair[0]) for pair in pairs]
            theirs[f"{family}{order}"] = corpus_bleu(references, predictions, [1 / order] * order)
    assert {name: ours[name].value for name in theirs} == pytest.approx(theirs, abs=1e-9)
    assert f"tokenizer:{tokenizer or 'words'}" in ours["bleu4"].signature


def words(text):
    return re.findall(r"\w+", text.lower())


def test_native_prot_inst_ood_files_are_read_with_their_splits(shared, out):
    summary = protassay.evaluate(shared / "outside" / "prot_inst_ood" / "example_task1.json", out=out)
    assert list(summary.results) == ["prior", "nearest", "consensus"]


def test_a_search_beats_the_prior_on_a_random_split(shared, out):
    summary = protassay.evaluate(shared / "open" / "text.parquet", out=out, limit=200)
    nearest, prior = (summary.results[name].metrics["entity_f1"] for name in ("nearest", "prior"))
    assert nearest.low > prior.high
    assert summary.leakage.related > 0.7


def test_the_bioreason_protocol_is_the_cafa_evaluator_on_every_id_with_the_roots(shared, tmp_path, out):
    data = shared / "outside" / "bioreason" / "test_100.parquet"
    table = pl.read_parquet(data)
    replies = table.select(id="protein_id", reply=pl.format("<think>{}</think>", "go_pred"))
    replies.write_ndjson(tmp_path / "replies.jsonl")
    results = protassay.score(data, tmp_path / "replies.jsonl", out=out, protocol="bioreason").results
    for column, name, score in (("go_pred", "predictions/p.tsv", [1]), ("go_ids", "truth.tsv", [])):
        pairs = table.select("protein_id", pl.col(column).str.extract_all(r"GO:\d{7}")).explode(column).drop_nulls()
        write_lines(tmp_path / name, [(*pair, *score) for pair in pairs.rows()])
    best = protassay.cafa(BUNDLED / "go.obo.xz", tmp_path / "predictions", tmp_path / "truth.tsv").best["f"]
    assert results["replies"].metrics["fmax"].value == pytest.approx(np.mean([row["f"] for row in best]), abs=1e-9)
    assert round(results["speculation"].metrics["fmax"].value, 3) == 0.549
