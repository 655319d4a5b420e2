import re

import pytest

import protassay
from protassay import InputError, ModelError
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, mcq_row, mutated, protein, read_rows, text_row, write_rows

QUERY = protein(0, 100)
TEST = text_row("q", QUERY, "It has SECRET.", "SECRET")
OTHERS = [
    text_row(f"o{number}", protein(number, 100), f"It has FAR{number}.", f"FAR{number}", "train")
    for number in range(1, 5)
]


def relative(identity, name=None):
    name = name or f"AT{round(100 * identity)}"
    return text_row(name, mutated(QUERY, identity), f"It has {name}.", name, "train")


class Quiet:
    name = "m"

    def complete(self, prompt):
        return '{"description": "It has SECRET."}'


@pytest.fixture
def prompt(tmp_path):
    def prompt(rows, style="rapm", **options):
        out = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        data = write_rows(tmp_path / "data.jsonl", rows)
        prompt.summary = protassay.evaluate(data, out=out, models=[Quiet()], prompts=style, **options)
        [saved] = read_rows(out / "replies.jsonl")
        assert saved["model"] == f"m+{style}"
        return saved["prompt"]

    return prompt


def retrieved(text):
    return re.findall(r"^- (\w+) confidence \(.*?\): It has (\w+)", text, re.MULTILINE)


@pytest.mark.slow
def test_rapm_lists_distinct_annotations_closest_first_with_no_padding(prompt):
    rows = [TEST, relative(0.45), relative(0.95), relative(0.7), relative(0.8, "AT95") | {"id": "again"}, *OTHERS]
    text = prompt(rows, confidence="paper")
    assert retrieved(text) == [("High", "AT95"), ("Medium", "AT70"), ("Low", "AT45")]
    assert (QUERY in text, "SECRET" in text, '{"description"' in text) == (True, False, True)
    assert prompt.summary.results["m+rapm"].metrics["entity_f1"].value == 1
    assert retrieved(prompt(rows, top_k=1, baselines=False)) == [("High", "AT95")]


@pytest.mark.slow
def test_a_near_copy_ranks_first_with_high_confidence_and_a_copy_under_another_id_is_hidden(esm, prompt):
    rows = [TEST, *OTHERS, relative(0.5), relative(0.99), relative(1)]
    for alpha in (0, 0.5):
        found = retrieved(prompt(rows, embedding=esm, alpha=alpha))
        assert (found[0], len(found)) == (("High", "AT99"), 6)
    assert "nearest-embedding" in prompt.summary.results


@pytest.mark.slow
def test_confidence_is_calibrated_on_the_reference(prompt):
    def rows(labels_follow_families):
        labels = (f"F{number // 2 if labels_follow_families else number}" for number in range(300))
        sequences = (mutated(protein(f"f{number // 2}", 100), 0.8, number) for number in range(300))
        return [text_row(str(at), *row, row[1], "train") for at, row in enumerate(zip(sequences, labels, strict=True))]

    assert retrieved(prompt([TEST, relative(0.75), *rows(True)])) == [("High", "AT75")]
    assert retrieved(prompt([TEST, relative(0.75), *rows(False)])) == [("Low", "AT75")]


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.slow
def test_a_base_never_shows_the_example_itself_and_its_relatives_count_as_leakage(prompt, tmp_path, request, embedded):
    embedding = request.getfixturevalue("esm") if embedded else None
    stored = [TEST | {"id": "another name", "split": "train"}, relative(0.8), relative(0.45), *OTHERS]
    protassay.kb_build(write_rows(tmp_path / "base.jsonl", stored), out=tmp_path / "kb", embedding=embedding)
    text = prompt([TEST, *OTHERS], kb=tmp_path / "kb")
    assert (retrieved(text)[0][1], "SECRET" in text) == ("AT80", False)
    assert prompt.summary.leakage.related == 1
    assert {
        result.metrics["entity_f1"].value for result in prompt.summary.results.values() if result.kind == "baseline"
    } <= {0}
    for style in ("rapm", "few-shot"):
        text = prompt([TEST, *OTHERS], style, kb=tmp_path / "kb", max_identity=0.7)
        assert ("AT80" in text, "SECRET" in text) == (False, False)
    assert "The knowledge base holds a relative of 1 of the 1 examples" in " ".join(prompt.summary.notes)


@pytest.mark.slow
def test_a_training_copy_of_the_example_s_own_row_is_not_retrieved(prompt):
    assert "SECRET" not in prompt([TEST, TEST | {"split": "train"}, *OTHERS])


@pytest.mark.slow
def test_few_shot_examples_follow_from_their_content_not_their_position(prompt):
    text = prompt([TEST, *OTHERS], "few-shot")
    assert text == prompt([*reversed(OTHERS), TEST], "few-shot")
    assert len(re.findall(r"Reply: It has FAR", text)) == 3


@pytest.mark.slow
def test_go_and_mcq_keep_their_answer_formats(prompt):
    go = [go_row("q", QUERY, [NUCLEUS]), go_row("t", mutated(QUERY, 0.9), [KINASE, "GO:0003824"], "train")]
    assert f"): {KINASE} kinase activity\n" in prompt(go)
    assert f"Reply: Final answer:\nGO:0003824\n{KINASE}" in prompt(go, "few-shot")
    mcq = [
        mcq_row("q", QUERY),
        *(mcq_row(f"t{n}", mutated(QUERY, 0.9, n), f"IPR00000{n}", "train") for n in range(1, 5)),
    ]
    assert "): IPR000002 - Domain 2\n" in prompt(mcq)
    assert len(re.findall(r"Reply: \[ANSWER\][A-D]", prompt(mcq, "few-shot"))) == 3
    assert len(re.findall(r"Reply: \[ANSWER\][A-D]", prompt(mcq[:2], "few-shot"))) == 1


@pytest.mark.slow
def test_styles_resume_apart_and_changed_retrieval_is_refused_by_name(tmp_path, out, server):
    data = write_rows(tmp_path / "data.jsonl", [TEST, relative(0.9), *OTHERS])
    command = ["eval", data, "--out", out, "--model", "openai:m", "--base-url", server.url, "--prompt", "rapm"]
    assert run(*command).exit_code == run(*command, "--prompt", "zero-shot").exit_code == 0
    assert [row["model"] for row in read_rows(out / "replies.jsonl")] == ["openai:m+rapm", "openai:m"]
    assert len(server.bodies) == 2
    assert "top_k changed from 10 to 3 for openai:m+rapm" in run(*command, "--top-k", 3).stderr
    write_rows(data, [TEST, *OTHERS])
    assert "reference changed" in run(*command).stderr


def test_a_dead_endpoint_shows_before_the_search(tmp_path, out, server, monkeypatch):
    server.stop()
    monkeypatch.delattr("protassay.retrieval.reference.ReferenceSet.retrieve")
    data = write_rows(tmp_path / "data.jsonl", [TEST, *OTHERS])
    with pytest.raises(ModelError, match="cannot connect"):
        protassay.evaluate(data, out=out, models="openai:m", base_url=server.url, prompts="rapm")


def test_rapm_needs_a_reference(prompt):
    with pytest.raises(InputError, match="--prompt rapm needs training rows"):
        prompt([TEST])
