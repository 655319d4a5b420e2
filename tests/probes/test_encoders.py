"""Encoders of each family, as tiny models with their family's kind of tokenizer, against transformers' own output."""

import numpy as np
import polars as pl
import pytest

import protassay
from protassay import InputError, ModelError
from protassay.embeddings.embedder import Embedder
from protassay.embeddings.encoder import Encoder
from protassay.embeddings.masked import MaskedEncoder
from tests.support.tables import AMINO_ACIDS, protein
from tests.support.vectors import classes, proteins, replies, score, splits

SEQUENCES = [protein(0, 30), protein(1, 7), "MKUXV"]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}


@pytest.fixture(autouse=True)
def _empty_cache(esm, tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))


def saved(family, folder):
    """Save a model, and return its encoder, and a function to the tokens of a sequence as its authors make them."""
    import torch
    import transformers as hf

    torch.manual_seed(0)
    if family == "ProtBert":
        names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *AMINO_ACIDS, *"XUBZO"]
        tokenizer = hf.BertTokenizer({name: at for at, name in enumerate(names)}, do_lower_case=False)
        model = hf.BertForMaskedLM(hf.BertConfig(vocab_size=30, max_position_embeddings=42, **SIZES))
        encoder, residues = model.bert, slice(1, -1)
    else:
        pieces = ["<pad>", "</s>", "<unk>", "▁", *(f"▁{letter}" for letter in AMINO_ACIDS + "XUBZO")]
        tokenizer = hf.T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=0)
        config = hf.T5Config(vocab_size=30, d_model=16, d_kv=8, d_ff=16, num_layers=2, num_heads=2)
        model = hf.T5ForConditionalGeneration(config)
        encoder, residues = model.encoder, slice(-1)
    model.eval().save_pretrained(folder)
    tokenizer.save_pretrained(folder)

    def states(sequence, layer=-1):
        tokens = tokenizer(" ".join(sequence.replace("U", "X")), return_tensors="pt")
        return encoder(**tokens, output_hidden_states=True).hidden_states[layer][0, residues].detach().numpy()

    return states


@pytest.mark.parametrize("family", ["ProtBert", "ProtT5"])
@pytest.mark.parametrize("layer", [None, 0, -2])
def test_residues_and_means_are_those_of_the_spaced_sequence(tmp_path, searcher, family, layer):
    states = saved(family, tmp_path)
    Embedder(str(tmp_path), searcher, layer=2 if layer == 0 else 0).means(SEQUENCES)
    embedder = Embedder(str(tmp_path), searcher, layer=layer)
    for sequence, vectors in embedder.residues(SEQUENCES):
        assert vectors == pytest.approx(states(sequence, -1 if layer is None else layer), abs=1e-5)
    expected = [states(sequence, -1 if layer is None else layer).mean(axis=0) for sequence in SEQUENCES]
    assert embedder.means(SEQUENCES) == pytest.approx(np.array(expected), abs=1e-5)


def test_a_sequence_beyond_the_model_s_positions_is_read_in_windows(tmp_path, searcher):
    states, sequence = saved("ProtBert", tmp_path), protein(0, 50)
    [(_, vectors)] = Embedder(str(tmp_path), searcher).residues([sequence])
    assert vectors == pytest.approx(np.vstack([states(sequence[:25]), states(sequence[25:])]), abs=1e-5)


def test_a_token_of_several_residues_gives_each_its_vector(tmp_path, searcher):
    import transformers as hf

    sequence = protein(0, 30)
    tokenizer = hf.RobertaTokenizer().train_new_from_iterator([protein(seed) for seed in range(50)], 700)
    model = hf.RobertaModel(hf.RobertaConfig(vocab_size=700, **SIZES)).eval()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    states = model(**tokenizer(sequence, return_tensors="pt")).last_hidden_state[0, 1:-1].detach().numpy()
    sizes = list(map(len, tokenizer.tokenize(sequence)))
    [(_, vectors)] = Embedder(str(tmp_path), searcher).residues([sequence])
    assert max(sizes) > 1
    assert vectors == pytest.approx(np.repeat(states, sizes, axis=0), abs=1e-5)


def test_an_interrupted_job_resumes(tmp_path, searcher, monkeypatch):
    saved("ProtBert", tmp_path)
    sequences, seen, encode = [protein(seed, 10 + seed % 20) for seed in range(100)], [], Encoder.__call__

    def counting(self, windows, per_residue=False):
        seen.extend(windows)
        return encode(self, windows, per_residue)

    monkeypatch.setattr(Encoder, "__call__", counting)
    next(Embedder(str(tmp_path), searcher).residues(sequences))
    assert 0 < len(seen) < 100
    assert len(dict(Embedder(str(tmp_path), searcher).residues(sequences))) == 100
    assert sorted(seen) == sorted(sequences)


def test_a_layer_or_weights_that_are_not_there_are_refused(tmp_path, searcher):
    import transformers as hf

    saved("ProtBert", tmp_path)
    with pytest.raises(InputError, match="has the layers 0 to 2"):
        Embedder(str(tmp_path), searcher, layer=3)
    hf.BertModel.from_pretrained(tmp_path).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match=r"has no weights for cls\.predictions"):
        MaskedEncoder(str(tmp_path), searcher)


def test_an_encoder_is_probed_like_a_file_of_its_vectors(tmp_path):
    states, (table, _) = saved("ProtBert", folder := tmp_path / "bert-v1.5"), classes(splits(40, 20, 20))
    means = np.array([states(sequence, 1).mean(axis=0) for sequence in table["sequence"]])
    summary = protassay.evaluate(table, probes=[folder, means], layer=1, baselines=False, group="none")
    assert replies(summary, "bert-v1.5+knn") == replies(summary, "probe+knn")
    flags = pl.Series([[int(each == "W") for each in sequence] for sequence in table["sequence"]])
    summary = protassay.evaluate(table.with_columns(label=flags), probes=folder, baselines=False, group="none")
    assert score(summary, "bert-v1.5", "aupr") > 0.9


def test_zero_shot_scores_are_masked_log_odds_from_one_pass_a_position(esm, monkeypatch):
    import transformers as hf

    tokenizer, model = hf.AutoTokenizer.from_pretrained(esm), hf.AutoModelForMaskedLM.from_pretrained(esm)
    wild = "MQIFVKTLTGKTITLEVEPS"

    def theirs(at, new):
        logits = model(**tokenizer(f"{wild[:at]}<mask>{wild[at + 1 :]}", return_tensors="pt")).logits[0, at + 1]
        return (logits[tokenizer.convert_tokens_to_ids(new)] - logits[tokenizer.convert_tokens_to_ids(wild[at])]).item()

    changes = [{}, *({at: new} for at in (0, 7, 12, 19) for new in "AW"), {7: "D", 19: "W"}]
    sequences = ["".join(change.get(at, old) for at, old in enumerate(wild)) for change in changes]
    expected = [sum(theirs(at, new) for at, new in change.items()) + 0.0 for change in changes]
    table = proteins(splits(0, 0, 10), target=expected).with_columns(sequence=pl.Series(sequences))
    passes, predict = [], MaskedEncoder._predict
    monkeypatch.setattr(MaskedEncoder, "_predict", lambda self, each: passes.extend(each) or predict(self, each))
    for _ in range(2):
        summary = protassay.evaluate(table, zero_shot=esm, baselines=False)
        assert score(summary, "esm2_t6_8M_UR50D+zero-shot", "mae") < 1e-3
    assert len(passes) == 4


def test_a_position_in_a_long_protein_is_scored_in_the_window_around_it(tmp_path, searcher):
    saved("ProtBert", tmp_path)
    wild, encoder = protein(0, 100), MaskedEncoder(str(tmp_path), searcher)
    whole = encoder.log_odds([(wild, [(at, wild[at], "W")]) for at in (50, 99)])
    assert whole == encoder.log_odds([(wild[30:70], [(20, wild[50], "W")]), (wild[60:], [(39, wild[99], "W")])])
    assert all(whole)
