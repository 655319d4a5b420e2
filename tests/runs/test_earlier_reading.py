"""Runs that began when tables were read by other rules."""

import json
from pathlib import Path

import pytest

from protassay import InputError
from protassay.datasets.dataset import DataOptions
from protassay.runs.earlier_reading import dataset_for_run
from protassay.tasks.task import TaskOptions

STORED = Path(__file__).parents[1] / "fixtures" / "unfinished-rows-0.2.0"
IDS = {"repeats": ["p", "p#2", "p#3"], "stages": ["p0", "p1", "p2"]}


def ids(name, digest):
    return [each.id for each in dataset_for_run(DataOptions(STORED / f"{name}.jsonl"), TaskOptions(), digest).examples]


@pytest.mark.parametrize("name", IDS)
def test_a_stored_run_keeps_its_rows_and_ids(name):
    assert ids(name, json.loads((STORED / name / "manifest.json").read_text())["examples_sha256"]) == IDS[name]


@pytest.mark.parametrize("digest", [None, "of other data"])
def test_any_other_run_gets_today_s_reading(digest):
    assert set(ids("repeats", digest)).isdisjoint(IDS["repeats"])
    with pytest.raises(InputError, match="partner holds sequences too"):
        ids("stages", digest)
