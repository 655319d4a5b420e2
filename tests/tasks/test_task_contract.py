"""What a new task must give, and what it gets for that."""

import polars as pl
import pytest

import protassay
from protassay.rewards import reward
from protassay.tasks.parts import Parts
from protassay.tasks.registry import TASKS
from protassay.tasks.task import Task
from tests.support.tables import protein
from tests.support.toy_pair_task import DistanceTask


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setitem(TASKS, "distance", Parts(DistanceTask))
    # The test rows' second proteins are training proteins, in one row of two.
    rows = [(at, 100 + at, "train") for at in range(20)] + [
        (200 + at, 100 * (1 + at % 2 * 2) + at, "test") for at in range(20)
    ]
    return pl.DataFrame(
        {"id": f"r{at}", "bait": protein(first, 60), "prey": protein(second, 60), "distance": at % 4, "split": split}
        for at, (first, second, split) in enumerate(rows)
    )


def test_task_has_about_a_dozen_members():
    assert len({name for name in (*vars(Task), *Task.__annotations__) if not name.startswith("_")}) <= 14


def test_a_task_of_two_sequences_and_a_number_is_asked_scored_and_compared(table, tmp_path):
    first = table.row(20, named=True)
    prompt = protassay.evaluate(table, models="openai:m", dry_run=True).first_prompt
    assert prompt == f"How far apart are {first['bait']} and {first['prey']}?"
    protassay.score(table, {f"r{at}": f"About {at % 4}." for at in range(20, 40)}, out=tmp_path / "run")
    summary = protassay.report(tmp_path / "run")
    assert summary.results["replies"].metrics["mean_error"].value == 0
    assert (summary.results["replies"].versus.verdict, summary.grouped_by) == ("beats", "partners")
    assert reward("nearness", "2", "2.0") == 1


def test_its_second_sequence_counts_for_leakage_and_for_splits(table):
    audit = protassay.audit(table)
    assert (audit.related, audit.further_shares) == (0.5, {"both": 0, "one": 0.5, "neither": 0.5})
    assert protassay.split(table, test_size=0.3).after.neither == 1
