import numpy as np
import pytest

import protassay
from protassay.embeddings.embedder import Embedder
from tests.support.chat_server import prompt_of
from tests.support.tables import mutated, protein, text_row, write_rows


@pytest.fixture
def data(tmp_path):
    """Only the other subtask has a relative of q1; q2 has one with its metadata; q3 has none."""
    subtasks = {
        "domain": [
            text_row("t1", mutated(protein(2), 0.7), "We find a SH3 domain here.", "SH3", "train"),
            *(text_row(f"q{number}", protein(number), "Has an SH3 domain.", "SH3") for number in (1, 2, 3)),
        ],
        "function": [
            text_row("t2", mutated(protein(1), 0.95), "It surely binds ATP.", "ATP binding", "train"),
            text_row("q4", protein(4), "Binds zinc.", "zinc binding"),
        ],
    }
    return write_rows(tmp_path / "text.jsonl", [row | {"subtask": name} for name in subtasks for row in subtasks[name]])


@pytest.mark.slow
def test_the_database_is_pooled_and_shows_metadata_with_fixed_labels(server, data):
    summary = protassay.evaluate(data, models="openai:m", base_url=server.url, protocol="rapm")
    prompts = {
        number: next(prompt_of(body) for body in server.bodies if protein(number) in prompt_of(body))
        for number in (1, 2)
    }
    assert "High confidence (identity 95%): ATP binding\n" in prompts[1]
    assert "Medium confidence (identity 7" in prompts[2]
    assert list(summary.models) == ["openai:m+rapm"]
    assert (summary.leakage.label_match, summary.details["paper_leakage"]) == (0.25, 0.5)
    assert "meta_meteor" in summary.settings


@pytest.mark.slow
def test_without_the_protocol_subtasks_stay_apart(server, data):
    summary = protassay.evaluate(data, models="openai:m", base_url=server.url, prompts="rapm")
    assert "found none" in next(prompt_of(body) for body in server.bodies if protein(1) in prompt_of(body))
    assert "paper_leakage" not in summary.details


def test_each_protocol_belongs_to_one_task(data, questions):
    with pytest.raises(protassay.InputError, match="--protocol bioreason is for the go task"):
        protassay.evaluate(data, protocol="bioreason")
    with pytest.raises(protassay.InputError, match="--protocol rapm is for the text task"):
        protassay.evaluate(questions, protocol="rapm")


def test_the_embedding_is_the_first_token_s(esm, searcher):
    import transformers

    sequences = [protein(0, 60), protein(1, 1100)]
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(esm), transformers.EsmModel.from_pretrained(esm)
    tokens = tokenizer(sequences, padding=True, truncation=True, max_length=1024, return_tensors="pt")
    expected = model(**tokens).last_hidden_state[:, 0].detach().numpy()
    means = Embedder(esm, searcher).embed(sequences)
    found = Embedder(esm, searcher, first_token=True).embed(sequences)
    assert found == pytest.approx(expected / np.linalg.norm(expected, axis=1, keepdims=True), abs=1e-4)
    assert abs(found - means).max() > 0.01
