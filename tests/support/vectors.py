"""Made-up tables whose answers follow from made-up vectors, and those vectors in each kind of file."""

import h5py
import numpy as np
import polars as pl

from tests.support.tables import protein

SUFFIXES = (".h5", ".npz", ".npy", ".parquet")


def splits(train, validation=0, test=60):
    return ["train"] * train + ["validation"] * validation + ["test"] * test


def proteins(parts, length=30, **columns):
    """Unrelated sequences, which give no answer away."""
    rows = range(len(parts))
    named = {"id": [f"P{row}" for row in rows], "sequence": [protein(row, length) for row in rows]}
    return pl.DataFrame({**named, **columns, "split": parts})


def classes(parts, count=4, width=8, noise=0.3, seed=0):
    """Return a table of labels, and for each row its class's centre with noise."""
    random = np.random.default_rng(seed)
    numbers = random.integers(count, size=len(parts))
    vectors = random.normal(size=(count, width))[numbers] + noise * random.normal(size=(len(parts), width))
    return proteins(parts, label=[f"class{number}" for number in numbers]), vectors.astype(np.float32)


def write_vectors(path, ids, vectors):
    if path.suffix == ".npy":
        np.save(path, vectors)
    elif path.suffix == ".npz":
        np.savez(path, **dict(zip(ids, vectors, strict=True)))
    elif path.suffix == ".parquet":
        pl.DataFrame({"id": list(ids), "embedding": [each.tolist() for each in vectors]}).write_parquet(path)
    else:
        with h5py.File(path, "w") as file:
            for name, vector in zip(ids, vectors, strict=True):
                file[name] = vector
    return path


def score(summary, result, metric):
    return summary.results[result].metrics[metric].value


def replies(summary, result):
    return dict(summary.table().filter(result=result).select("id", "prediction").rows())
