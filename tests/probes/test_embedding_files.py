"""`--embedding FILE`, in `eval` and for knowledge bases."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import protassay
from protassay import InputError
from tests.support.vectors import classes, score, splits, write_vectors

TABLE, VECTORS = classes(splits(40, 0, 10), noise=0.1)
TABLE = TABLE.with_columns(pl.col("label").str.replace(r"class(\d)", "1.1.1.1$1"))
TRAIN, TEST = TABLE.head(40), TABLE.tail(10)


@pytest.mark.parametrize("suffix", [".h5", ".npy"])
@pytest.mark.slow
def test_the_closest_vector_in_a_file_is_a_baseline_and_other_vectors_give_another(tmp_path, suffix):
    path = write_vectors(tmp_path / f"mine{suffix}", TABLE["id"], VECTORS)
    assert score(protassay.evaluate(TABLE, embedding=path), "nearest-embedding", "label_f1") == 1
    write_vectors(path, TABLE["id"], np.vstack([VECTORS[:40], -VECTORS[40:]]))
    assert score(protassay.evaluate(TABLE, embedding=path), "nearest-embedding", "label_f1") == 0


def test_a_missing_or_empty_vector_is_named(tmp_path):
    with pytest.raises(InputError, match="has no vector for P0"):
        protassay.evaluate(TABLE, embedding=write_vectors(tmp_path / "a.npz", TABLE["id"][1:], VECTORS[1:]))
    with pytest.raises(InputError, match="the vector of P0 is all zeros"):
        protassay.evaluate(TABLE, embedding=write_vectors(tmp_path / "a.npy", [], [np.zeros(8), *VECTORS[1:]]))


@pytest.mark.slow
def test_a_base_built_with_a_file_takes_the_queries_vectors_from_another(tmp_path, caplog):
    kb, out = tmp_path / "kb", tmp_path / "found.tsv"
    first, added, asked = (
        write_vectors(tmp_path / f"{rows.start}.h5", TABLE["id"][rows], VECTORS[rows])
        for rows in (slice(0, 30), slice(30, 40), slice(40, 50))
    )
    protassay.kb_build(TRAIN.head(30), out=kb, embedding=first)
    assert protassay.kb_add(TRAIN.tail(10), kb=kb, embedding=added).annotated == 40
    assert score(protassay.evaluate(TEST, kb=kb, embedding=asked), "nearest-embedding", "label_f1") == 1
    assert "nearest-embedding" not in protassay.evaluate(TEST, kb=kb).results
    assert "using alignments alone" in caplog.text
    queries = TEST.select("id", "sequence")
    protassay.annotate(queries, kb=kb, out=out, embedding=asked)
    with pytest.raises(InputError, match="its vectors have length 3, and the base's 8"):
        protassay.annotate(queries, kb=kb, out=out, embedding=write_vectors(tmp_path / "b.npy", [], VECTORS[40:, :3]))
    with pytest.raises(InputError, match="the base has another vector for P0"):
        protassay.evaluate(TRAIN.drop("split"), kb=kb, embedding=write_vectors(first, TABLE["id"], -VECTORS))


@pytest.mark.slow
def test_the_command_line_needs_no_torch_for_files(tmp_path):
    TABLE.write_csv(tmp_path / "data.csv")
    write_vectors(tmp_path / "mine.h5", TABLE["id"], VECTORS)
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers', 'faiss', 'sklearn', 'pyarrow']))\n"
        "from protassay.cli.main import main; main()"
    )
    arguments = ["eval", "data.csv", "--probe", "mine.h5", "--embedding", "mine.h5", "--out", "run"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(name in done.stdout for name in ("mine+knn", "composition", "nearest-embedding"))
