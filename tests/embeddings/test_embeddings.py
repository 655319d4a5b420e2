import numpy as np
import pytest

from protassay import ModelError
from protassay.embeddings.embedder import Embedder
from protassay.embeddings.vectors import VectorIndex
from tests.support.tables import protein


@pytest.fixture
def embedder(esm, searcher, tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    return Embedder(esm, searcher)


def test_vectors_are_transformers_own_means_and_a_long_protein_s_comes_from_windows(esm, embedder):
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(esm), AutoModel.from_pretrained(esm)

    def theirs(*windows):
        states = [model(**tokenizer(window, return_tensors="pt")).last_hidden_state[0, 1:-1] for window in windows]
        total = sum(state.sum(dim=0) for state in states).detach().numpy()
        return total / np.linalg.norm(total)

    short, long, other, odd = protein(0, 50), protein(1, 1023), protein(2, 50), "MKXUBZOJV"
    expected = [theirs(short), theirs(long[:511], long[511:]), theirs(other), theirs(odd)]
    assert embedder.embed([short, long, other, odd]) == pytest.approx(np.array(expected), abs=1e-5)


def test_the_cache_is_keyed_by_sequence_and_by_the_weights_under_any_name(esm, embedder, searcher, tmp_path):
    from transformers import AutoModel, AutoTokenizer

    first = embedder.embed(["MKV", "WWH"])
    model = AutoModel.from_pretrained(esm)
    for folder in ("copy", "changed"):
        model.save_pretrained(tmp_path / folder)
        AutoTokenizer.from_pretrained(esm).save_pretrained(tmp_path / folder)
        model.encoder.layer[0].output.dense.weight.data *= 2
    copy, changed = (Embedder(str(tmp_path / folder), searcher) for folder in ("copy", "changed"))
    copy._map = None
    assert (copy.embed(["WWH", "MKV", "WWH"]) == first[[1, 0, 1]]).all()
    assert not np.allclose(changed.embed(["MKV", "WWH"]), first, atol=1e-3)


@pytest.mark.usefixtures("esm")
def test_a_model_of_another_kind_is_refused(searcher, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="gpt2 model, not an encoder"):
        Embedder(str(tmp_path), searcher)


def test_without_the_extra_the_error_says_what_to_install(searcher, monkeypatch):
    monkeypatch.setattr("protassay.embeddings.embedder.find_spec", lambda name: None)
    with pytest.raises(ModelError, match=r'pip install "\.\[embed\]"'):
        Embedder("any", searcher)


def crowded_vectors(count):
    """Like ESM-2's: in families, and all pointing much the same way."""
    random = np.random.default_rng(0)
    vectors = 3 + random.normal(size=(200, 64))[random.integers(200, size=count)] + random.normal(size=(count, 64))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.usefixtures("esm")
@pytest.mark.parametrize("most_exact", [0, 100])
def test_a_database_smaller_than_k_is_not_padded(monkeypatch, most_exact):
    monkeypatch.setattr("protassay.embeddings.vectors.MAX_EXACT", most_exact)
    vectors = crowded_vectors(3)
    found = VectorIndex(vectors).nearest(vectors[1], 10).tolist()
    assert (found[0], sorted(found)) == (1, [0, 1, 2])


@pytest.mark.usefixtures("esm")
def test_hnsw_finds_the_ten_nearest_also_when_read_back(monkeypatch, tmp_path):
    monkeypatch.setattr("protassay.embeddings.vectors.MAX_EXACT", 100)
    queries, vectors = np.split(crowded_vectors(6000), [100])
    VectorIndex(vectors, tmp_path / "graph")
    index = VectorIndex(np.zeros_like(vectors), tmp_path / "graph")
    assert np.mean([np.isin(np.argsort(-vectors @ query)[:10], index.nearest(query, 10)) for query in queries]) >= 0.95
