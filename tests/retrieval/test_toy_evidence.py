"""A whole kind of evidence, in one file: here, the rows of most similar length."""

import random

import numpy as np
import polars as pl
import pytest

from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.retrieval.builder import build_reference
from protassay.retrieval.evidence.kind import Matches
from protassay.tasks.registry import baselines_of
from tests.support.tables import mutated, protein, write_rows


class Lengths:
    name, digest = "length", "1"

    def __init__(self, rows):
        self.lengths = np.array([len(row.protein.sequence) for row in rows])

    def find(self, queries):
        for query in queries:
            differences = np.abs(self.lengths - len(query.sequence))
            rows = np.argsort(differences, kind="stable")[:8]
            yield Matches(rows, 1 / (1 + differences[rows]))


def labelled(name, sequence, split):
    """The label is the length's last digit, which neither an alignment nor the composition tells."""
    return {"id": name, "sequence": sequence, "label": f"class {len(sequence) % 10}", "split": split}


@pytest.fixture
def dataset(tmp_path):
    lengths, rows = random.Random(0), []
    for number in range(300):
        relative = mutated(protein(f"family {number // 2}", 100), 0.8 + number % 2 / 10)
        rows.append(labelled(f"r{number}", relative[: lengths.randrange(70, 100)], "train"))
    rows += [labelled(f"t{length}", protein(f"stranger {length}", length), "test") for length in range(70, 100)]
    return Dataset(DataOptions(write_rows(tmp_path / "rows.csv", rows)))


def accuracies(dataset, reference):
    asked = pl.DataFrame(
        [{"id": each.id, "sequence": each.protein.sequence, "prompt": ""} for each in dataset.examples]
    )
    answers = np.array([example.answer[0] for example in dataset.examples])
    baselines = baselines_of(dataset.task, reference).baselines()
    return {baseline.name: np.mean(answers == baseline.predict(asked)) for baseline in baselines}


@pytest.mark.slow
def test_a_new_kind_gets_a_baseline_and_the_consensus_learns_to_use_it(dataset, searcher):
    rows = dataset.training
    before = accuracies(dataset, build_reference(rows, searcher))
    after = accuracies(dataset, build_reference(rows, searcher, other_kinds=[Lengths(rows)]))
    assert after.keys() - before.keys() == {"nearest-length"}
    assert after["nearest-length"] == 1
    assert before["consensus"] < 0.4 < 0.9 < after["consensus"]


def test_hidden_rows_are_kept_from_a_kind_that_does_not_know_of_them(dataset, searcher):
    rows = dataset.training
    reference = build_reference(rows, searcher, other_kinds=[Lengths(rows)], hide_copies=True)
    [as_query], [left_out] = reference.retrieve([rows[0].protein.sequence]), reference.leave_one_out([0])
    for evidence in reference.complete([as_query, left_out]):
        assert len(evidence.matches["length"]) == 7
        assert 0 not in evidence.matches["length"].rows
