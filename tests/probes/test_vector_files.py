"""Vectors as people save them, and what is said when they do not fit the table."""

import h5py
import numpy as np
import pandas as pd
import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.embeddings.given import GivenVectors, TableProtein
from protassay.formats.vector_files import open_vectors
from tests.support.vectors import SUFFIXES, classes, replies, score, splits, write_vectors

TABLE, VECTORS = classes(splits(60, 20, 30), noise=1.5)
IDS = TABLE["id"].to_list()
PROTEINS = [TableProtein("MKV", ("P12345",), 0), TableProtein("MKVLA", ("WP_01.1/5-9",), 1)]
NAMES = [protein.ids[0] for protein in PROTEINS]
MEANS = np.array([[1, 2], [3, 4]], np.float32)
RESIDUES = [np.array([[0, 2], [1, 2], [2, 2]], np.float32), np.tile(MEANS[1], (5, 1))]


def probed(given, table=TABLE, **options):
    return protassay.evaluate(table, probes=given, baselines=False, group="none", **options)


def read(path):
    return GivenVectors(path.name, open_vectors(path), PROTEINS, 2).means()


def test_the_same_vectors_give_the_same_replies_in_every_form(tmp_path):
    by_id, by_sequence = dict(zip(IDS, VECTORS, strict=True)), dict(zip(TABLE["sequence"], VECTORS, strict=True))
    forms = {
        suffix[1:]: write_vectors(tmp_path / f"mine{suffix}", IDS[::-1], VECTORS[::-1])
        for suffix in (".h5", ".npz", ".parquet")
    }
    forms |= {
        "npy": str(write_vectors(tmp_path / "mine.npy", IDS, VECTORS)),
        "array": VECTORS.astype(float),
        "lists": VECTORS.tolist(),
        "by id": by_id,
        "by sequence": by_sequence,
        "function": lambda sequences: np.array([by_sequence[sequence] for sequence in sequences]),
        "polars": pl.DataFrame({"id": IDS, "embedding": VECTORS}).reverse(),
        "pandas": pd.DataFrame(VECTORS, IDS)[::-1],
    }
    summary = probed(forms)
    assert 0.4 < score(summary, "h5", "label_f1") < 1
    for name in forms:
        assert replies(summary, name) == replies(summary, "h5")
        assert replies(summary, f"{name}+knn") == replies(summary, "h5+knn")


def test_results_are_named_for_their_files_and_functions(tmp_path):
    def lengths(sequences):
        return [[len(sequence)] for sequence in sequences]

    files = [write_vectors(tmp_path / name, IDS, VECTORS) for name in ("mine.h5", "v1.2.npz", "v1.2.npy")]
    names = {"mine", "v1.2.npz", "v1.2.npy", "lengths", "probe"}
    assert set(probed([*files, lengths, VECTORS]).results) == names | {f"{name}+knn" for name in names}
    assert set(probed(dict(zip(IDS, VECTORS, strict=True))).results) == {"probe", "probe+knn"}
    assert set(probed({"mine": VECTORS}).results) == {"mine", "mine+knn"}


@pytest.mark.parametrize("suffix", [".h5", ".npz", ".parquet"])
@pytest.mark.parametrize(
    ("names", "vectors"),
    [
        (NAMES, RESIDUES),
        (NAMES, [each[None] for each in RESIDUES]),
        (NAMES, MEANS[:, None]),
        (NAMES, MEANS.astype(np.float16)),
        (["sp|P12345|AATM_RABIT Aspartate aminotransferase", "WP_01_1_5-9"], MEANS),
        (["other", *NAMES], [np.full(2, np.nan), *MEANS]),
    ],
    ids=["residues", "a batch of residues", "a batch", "half precision", "headers", "others too"],
)
def test_vectors_are_read_as_scripts_save_them(tmp_path, suffix, names, vectors):
    assert (read(write_vectors(tmp_path / f"mine{suffix}", names, vectors)) == MEANS).all()


def test_a_matrix_may_stand_beside_its_ids_and_a_data_set_may_state_its_id(tmp_path):
    np.savez_compressed(tmp_path / "ids.npz", ids=NAMES[::-1], embeddings=MEANS[::-1])
    np.savez(tmp_path / "alone.npz", MEANS)
    with h5py.File(tmp_path / "ids.h5", "w") as file:
        file["ids"], file["embeddings"] = NAMES[::-1], MEANS[::-1]
    with h5py.File(tmp_path / "bio_embeddings.h5", "w") as file:
        for key, name, vector in zip("ba", NAMES, MEANS, strict=True):
            file.create_dataset(key, data=vector).attrs["original_id"] = name
    for path in tmp_path.iterdir():
        assert (read(path) == MEANS).all(), path


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("row", [3, 70, 100], ids=["train", "validation", "test"])
def test_a_nan_is_named_before_the_run_begins(tmp_path, suffix, row):
    vectors = VECTORS.copy()
    vectors[row, 2] = np.nan
    path = write_vectors(tmp_path / f"mine{suffix}", IDS, vectors)
    with pytest.raises(InputError, match=f"mine{suffix}: the vector of P{row} holds NaN"):
        probed(path, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "ids", "vectors", "message"),
    [
        ("a.h5", IDS[1:], VECTORS[1:], "has no vector for P0; its ids look like P1"),
        ("a.npz", IDS[:-1], VECTORS[:-1], "has no vector for P109"),
        ("a.npy", IDS, VECTORS[:-2], "has 108 rows for the data's 110, so there is none for P108"),
        ("a.npy", IDS, np.tile(VECTORS, (2, 1)), "has 220 rows for the data's 110"),
        ("a.npy", IDS, VECTORS[:, 0], r"has the shape \(110,\)"),
        ("a.parquet", IDS, [*VECTORS[:-1], np.ones(5)], "the vector of P109 has length 5, and that of P0 8"),
        ("a.h5", IDS, [np.ones((32, 8)), *VECTORS[1:]], "P0 has 32 vectors for 30 residues; cut off .* special"),
        ("a.npz", IDS, [np.ones((9, 8)), *VECTORS[1:]], "P0 has 9 vectors for 30 residues$"),
        ("a.npz", IDS, [np.full(8, 1e300), *VECTORS[1:]], "the vector of P0 holds NaN or infinity"),
        ("a.npz", IDS, [np.array(["x"]), *VECTORS[1:]], "P0 has .*; expected numbers"),
        ("a.parquet", ["P7", *IDS], [VECTORS[0], *VECTORS], "has several different vectors for P7"),
        ("a.npy", IDS, np.array({"P0": [1]}), "holds pickled Python objects"),
    ],
)
def test_vectors_that_do_not_fit_are_refused_by_name(tmp_path, name, ids, vectors, message):
    with pytest.raises(InputError, match=f"{name}: {message}"):
        probed(write_vectors(tmp_path / name, ids, vectors))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_that_is_missing_or_cut_short_is_no_encoder_s_name(tmp_path, suffix):
    with pytest.raises(InputError, match="no such file"):
        probed(path := tmp_path / f"mine{suffix}")
    path.write_bytes(write_vectors(path, IDS, VECTORS).read_bytes()[:1500])
    with pytest.raises(InputError, match="may be cut short"):
        probed(path)


def test_one_id_cannot_stand_for_two_fragments_but_rows_and_sequences_can(tmp_path):
    table = TABLE.with_columns(pl.col("id").replace({"P1": "P0"}))
    with pytest.raises(InputError, match="P0 would stand for different sequences"):
        probed(write_vectors(tmp_path / "mine.h5", IDS, VECTORS), table)
    summary = probed([VECTORS, write_vectors(tmp_path / "mine.h5", table["sequence"], VECTORS)], table)
    assert replies(summary, "mine") == replies(summary, "probe")


def test_an_array_counts_unused_rows_too_and_is_refused_for_two_tables():
    unused = TABLE.head(2).with_columns(id=pl.Series(["a", "b"]), split=pl.lit("dropped"))
    with_unused = probed(np.vstack([np.full((2, 8), np.nan), VECTORS]), pl.concat([unused, TABLE]))
    assert replies(with_unused, "probe") == replies(probed(VECTORS), "probe")
    with pytest.raises(InputError, match="a plain array goes by the rows of one table"):
        probed(VECTORS, TABLE.tail(50), train=TABLE.head(60))


def test_a_function_must_return_a_vector_for_each_sequence():
    with pytest.raises(InputError, match="probe returned 1 vector for 64 sequences"):
        probed(lambda sequences: VECTORS[:1])
