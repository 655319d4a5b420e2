"""Replies as models write them."""

import json
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.rewards import TrlReward, reward
from protassay.tasks.written_scores import written_scores
from tests.support.chat_server import completion
from tests.support.tables import CYTOSOL, KINASE, NUCLEUS, go_row, protein, read_rows, write_rows

CASES = Path(__file__).parents[1] / "cases"
K, N = KINASE, NUCLEUS
MARKUP = [
    *(f"<{tag}>{{}}</{tag}>{{}}" for tag in ("think", "THINKING", "thought", "reasoning", "seed:think")),
    "[THINK]{}[/THINK]{}",
    "{}[/THINK]{}",
    "\u25c1think\u25b7{}\u25c1/think\u25b7{}",
    "<|channel>thought\n{}<channel|>{}<turn|>",
    "<|start|>assistant<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
    "analysis{}assistantfinal{}",
    "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<think>{}</think><answer><|begin_of_box|>{}<|end_of_box|></answer>",
]
ANSWERS = {
    "ontology_f1": (f"Perhaps {N}.", K, [K, "GO:0005829"], reward("ontology_f1", K, [K, "GO:0005829"])),
    "accuracy": ("The answer is B.", "C", "C", 1),
    "entity_f1": ("In the nucleus.", "It has kinase activity.", "kinase activity", 1),
}


@pytest.mark.parametrize("case", read_rows(CASES / "replies.jsonl"), ids=lambda case: case["kind"])
def test_the_reported_replies(case):
    assert reward(case["reward"], case["reply"], case["reference"]) == case["expected"]


@pytest.mark.parametrize("markup", MARKUP)
@pytest.mark.parametrize("name", ANSWERS)
def test_reasoning_is_never_graded_whole_or_cut_off(markup, name):
    reasoning, answer, reference, expected = ANSWERS[name]
    assert reward(name, markup.format(reasoning, answer), reference) == expected > 0
    if opening := markup.partition("{}")[0]:
        assert reward(name, f"{opening}Well. {answer}", reference) == 0


@pytest.mark.parametrize(
    "reply",
    [
        f"Not {N}.\n\n**Final answer:** {K}\n{CYTOSOL}",
        f"Not {N}.\n## Final GO terms\n- {K}\n- {CYTOSOL}",
        f"Not {N}. My final predictions are {K} and {CYTOSOL}.",
        f"Final answer: {N}. No, wait. FINAL ANSWER: {K}, {CYTOSOL}",
        f"Not {N}.\nFinal MF terms: {K}\nFinal CC terms: {CYTOSOL}",
        f"Not {N}.\nFinal answer (MF): {K}\nFinal answer (CC): {CYTOSOL}",
        f"Not {N}.\nAnswer: {K} {CYTOSOL}",
        f"MF\nAnswer: {K}\nCC\nAnswer: {CYTOSOL}",
        f"<answer>{K} {CYTOSOL}</answer> I ruled out {N}.",
        f"Not {N}. \\boxed{{{K}}} and \\boxed{{\\text{{{CYTOSOL}}}}}",
        f"{K}, {CYTOSOL}\nFinal answer: as listed above.",
        f'{{"rejected": ["{N}"], "final_answer": ["{K}", "{CYTOSOL}"]}}',
        "GO_0016301 and GO: 0005829",
    ],
)
def test_a_marked_answer_outranks_other_ids(reply):
    assert reward("ontology_f1", reply, [K, CYTOSOL]) == 1


def test_negation_in_prose_is_not_guessed_at_and_f1_stays_as_published():
    assert reward("ontology_f1", f"Not {N}, but {K} {CYTOSOL}", [K, CYTOSOL]) < 1
    assert reward("f1", f"Rejected: {N}\nFinal answer: {K}", [K]) == pytest.approx(2 / 3)


ITEMS = [
    *("{t} {s}", "{t}\t{s}", "{t}: {s}", "{t}={s}", "{t} ({s})", "{t} [{s}]", "{t} - {s}", "{t},{s}", "{t} {s}."),
    *("{t} {n} {s}", "{t} ({n}): {s}", "{t} ({n}, {s})", "{t} - {n} - {s}", "{t},{n},{s}", "{t} {s} {n}"),
    *("{n} ({t}): {s}", "1. **{t}** {n}: **{s}**", "{t} {n} (confidence: {s}) because of 45% identity"),
    *("{t} {n}, score={s}", "{t} (p={s})", "{t} {n} (identity 45%, E-value 1e-30) ({s})", "{t} ({s}) - EC 2.7.1.1"),
    *("{s} {t}", "- ({s}) {t} {n}", "Confidence {s}: {t}", "{t} {n}\n  Confidence: {s}", "- id: {t}\n  score: {s}"),
    *("{t} {n} ({p}%)", "{t}: {p} %", "{t} {n}, {p}% confident", "{t} confidence: {p}", "{t} ({d}/10)", "{t}: {p}"),
    *("{t} 0,{d}", "{t} {n} [confidence: high ({s})]", "| {s} | {t} | {n} |", '["{t}", {s}],', "('{t}', '{n}', {s}),"),
    *('{{"confidence": {s}, "id": "{t}"}},', "{{'go_id': '{t}', 'name': '{n}', 'prob': '{s}'}}"),
    '"{t}": {{\n"name": "{n}",\n"score": {s}\n}},',
]


@pytest.mark.parametrize("item", ITEMS)
def test_scores_are_read_in_the_usual_forms(item):
    pairs = ((K, "1,3-glucan kinase 2 activity", 9), (N, "nucleus", 2))
    reply = "\n".join(item.format(t=term, n=name, s=d / 10, p=10 * d, d=d) for term, name, d in pairs)
    assert written_scores(reply) == {K: 0.9, N: 0.2}


@pytest.mark.parametrize(
    "case",
    [
        *read_rows(CASES / "scores.jsonl"),
        {"reply": f"{K} (0.9), {N} (0.2)", "scores": {K: 0.9, N: 0.2}},
        {"reply": f"| Term | Identity | Confidence (%) |\n|-|-|-|\n| {K} | 0.45 | 9 |", "scores": {K: 0.09}},
        {"reply": json.dumps([{"score": 0.9, "id": K}, {"score": 0.2, "id": N}], indent=1), "scores": {K: 0.9, N: 0.2}},
    ],
)
def test_scores_in_whole_replies(case):
    assert written_scores(case["reply"]) == case["scores"]


@pytest.mark.parametrize(
    "after",
    [" 1-acylglycerol kinase", " 0.5 kb repeat", " 1,3-glucan", " 25", "\n0.5", " (EC 2.7.1.1)", " (45% identity)",
     " coupling factor F(0)", " (E-value: 1e-30)", " type 1", " at pH 0.5"],
)  # fmt: skip
def test_other_numbers_are_no_scores(after):
    assert written_scores(K + after) == {}


@pytest.fixture
def proteins(tmp_path):
    return write_rows(tmp_path / "go.jsonl", [go_row(f"p{at}", protein(at), [K]) for at in range(3)])


def graded(out):
    return pl.read_parquet(out / "examples.parquet").select("status", "ontology_f1", "unparsed_reason").rows()


@pytest.mark.parametrize("finished", [{"content": f"Hm.</think>{K}"}, {"content": K, "reasoning_content": "Hm."}])
def test_a_reply_cut_off_in_reasoning_that_the_template_opened_has_no_answer(server, proteins, out, finished):
    server.script(completion(**finished), completion(f"It may be {K}, unless", "length"), completion("A kinase."))
    protassay.evaluate(proteins, out=out, models=["openai:m"], base_url=server.url, concurrency=1)
    assert graded(out) == [
        ("answered", 1, None),
        ("truncated", 0, "the reply ends inside its reasoning"),
        ("unparsed", 0, "the answer holds no GO id"),
    ]


def test_score_tells_such_a_reply_with_no_finish_reason(proteins, tmp_path, out):
    texts = [f"Hm.</think>{K}", f"So.</think>{K}", f"It may be {K}, unless"]
    replies = write_rows(tmp_path / "r.jsonl", [{"id": f"p{at}", "reply": text} for at, text in enumerate(texts)])
    result = protassay.score(proteins, replies, out=out).results["replies"]
    assert result.unparsed_reasons == {"the reply ends inside its reasoning": 1}
    assert [score for _, score, _ in graded(out)] == [1, 1, 0]


@pytest.mark.parametrize("name", ["f1", "ontology_f1"])
def test_chat_messages_score_as_the_text_that_they_were_parsed_from(name):
    messages = [{"role": "assistant", "reasoning_content": f"Not {N}", "content": f"Final answer: {K}"}]
    expected = reward(name, f"<think>Not {N}</think>{K}", [K, CYTOSOL])
    assert TrlReward(name)(completions=[messages], reference=[[K, CYTOSOL]]) == [expected]
    assert reward(name, messages, [K, CYTOSOL]) == expected > 0


def test_ratings_that_are_no_numbers_are_counted(proteins, tmp_path, out):
    replies = write_rows(tmp_path / "r.jsonl", [{"id": "p0", "reply": f"{K} confidence: high"}])
    assert protassay.score(proteins, replies, out=out).results["replies"].details["unscored_ids"] == 1
