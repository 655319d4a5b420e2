"""Runs that began when tables were read by other rules."""

import shutil
from pathlib import Path

import pytest

import protassay
from protassay import InputError
from protassay.datasets.reading import DataOptions
from protassay.runs.storage.earlier_reading import dataset_for_run
from protassay.tasks.task import TaskOptions
from tests.support.constant import Constant
from tests.support.tables import KINASE, NUCLEUS, read_rows

STORED = Path(__file__).parents[1] / "fixtures" / "unfinished-rows-0.2.0"
IDS = {"repeats": ["p", "p#2", "p#3"], "stages": ["p0", "p1", "p2"]}


def ids(name, digest):
    return [each.id for each in dataset_for_run(DataOptions(STORED / f"{name}.jsonl"), TaskOptions(), digest).examples]


@pytest.mark.parametrize("name", IDS)
def test_a_stored_run_keeps_its_rows_and_ids_and_asks_only_what_is_missing(name, out):
    shutil.copytree(STORED / name, out)
    model = Constant(NUCLEUS)
    summary = protassay.evaluate(STORED / f"{name}.jsonl", out=out, models=[model], baselines=False)
    replies = [(each["id"], each["reply"]) for each in read_rows(out / "replies.jsonl")]
    assert (summary.examples, replies) == (3, list(zip(IDS[name], (KINASE, KINASE, NUCLEUS), strict=True)))


@pytest.mark.parametrize("digest", [None, "of other data"])
def test_any_other_run_gets_today_s_reading(digest):
    assert set(ids("repeats", digest)).isdisjoint(IDS["repeats"])
    with pytest.raises(InputError, match="partner holds sequences too"):
        ids("stages", digest)
