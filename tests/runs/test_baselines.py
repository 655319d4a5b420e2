"""What no reply bears on is worked out once, and never taken from the cache after its inputs changed."""

import asyncio
import threading
import time
from itertools import count

import polars as pl
import pytest

import protassay
from protassay.alignment.index import SequenceIndex
from protassay.core.progress import begin_stage
from protassay.formats.files import BUNDLED
from protassay.runs.scoring import baselines
from tests.support.chat_server import completion, error
from tests.support.families import family_rows
from tests.support.tables import ATP_BINDING, CYTOSOL, NUCLEUS, contents, protein, write_rows

pytestmark = pytest.mark.slow

TRAIN, TEST = family_rows(4, 3), family_rows(4, 1, "test")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def work(monkeypatch):
    """Lists each search, and each time that the baselines predict."""
    done, search, predict = [], SequenceIndex.search, baselines.predict_baselines
    monkeypatch.setattr(SequenceIndex, "search", lambda *args, **more: done.append("search") or search(*args, **more))
    monkeypatch.setattr(baselines, "predict_baselines", lambda *given: done.append("predict") or predict(*given))
    return done


@pytest.fixture
def files(tmp_path):
    """Evaluates into a new folder, and returns its files."""
    numbers = count()

    def files(data, **options):
        protassay.evaluate(data, out=(out := tmp_path / f"run{next(numbers)}"), **options)
        return contents(out)

    return files


@pytest.fixture
def data(tmp_path):
    return write_rows(tmp_path / "go.jsonl", TRAIN + TEST)


@pytest.mark.parametrize("name", ["go", "text", "fragments", "residues"])
def test_a_second_run_repeats_no_work_and_writes_the_same_files(tmp_path, files, work, name):
    table = pl.read_parquet(BUNDLED / "demo" / f"{name}.parquet")
    parts = table.filter(split="train").head(120), table.filter(split="test").head(12)
    pl.concat(parts).write_parquet(data := tmp_path / "data.parquet")
    first = files(data, threads=1)
    assert "search" in work
    work.clear()
    assert files(data) == first
    assert not work


def test_other_replies_cost_only_their_own_grading(data, work):
    expected = protassay.evaluate(data).results
    work.clear()
    results = protassay.score(data, {row["id"]: " ".join(row["go_ids"]) for row in TEST}).results
    assert not work
    assert results.pop("replies").metrics["f1"].value == 1
    assert results == expected


def relabelled(rows, terms):
    return [row | {"go_ids": terms} for row in rows]


CHANGES = {
    "training labels": (relabelled(TRAIN, [NUCLEUS]) + TEST, {}, False),
    "test labels": (TRAIN + relabelled(TEST, [NUCLEUS]), {}, False),
    "a training sequence": ([TRAIN[0] | {"sequence": TEST[1]["sequence"]}, *TRAIN[1:], *TEST], {}, True),
    "a test sequence": ([*TRAIN, TEST[0] | {"sequence": protein("other")}, *TEST[1:]], {}, True),
    "a row's split": ([TRAIN[0] | {"split": "validation"}, *TRAIN[1:], *TEST], {}, True),
    "the training ids": ([row | {"id": f"new {row['id']}"} for row in TRAIN] + TEST, {}, True),
    "aspect": (TRAIN + TEST, {"aspect": "mf"}, False),
    "limit": (TRAIN + TEST, {"limit": 2}, True),
    "max identity": (TRAIN + TEST, {"max_identity": 0.5}, True),
}


@pytest.mark.parametrize(("rows", "options", "searches"), CHANGES.values(), ids=CHANGES)
def test_a_change_gives_what_an_empty_cache_would(data, cache, work, rows, options, searches):
    before = protassay.evaluate(data)
    work.clear()
    changed = protassay.evaluate(write_rows(data, rows), **options)
    assert ("search" in work) == searches
    for entry in cache.rglob("*.entry"):
        entry.unlink()
    uncached = protassay.evaluate(data, **options)
    assert uncached.results == changed.results
    assert uncached.table().equals(changed.table())
    assert not changed.table().equals(before.table())


def test_a_file_that_an_option_names_counts_by_its_content(data, tmp_path, work):
    for bits in (1, 9):
        (tmp_path / "ia.tsv").write_text(f"{ATP_BINDING}\t{bits}\n{CYTOSOL}\t2\n")
        protassay.evaluate(data, ia=tmp_path / "ia.tsv")
    assert work == ["predict", "search", "predict"]


def test_a_knowledge_base_counts_by_its_content(data, tmp_path):
    replies = []
    for term in (NUCLEUS, CYTOSOL):
        protassay.kb_build([write_rows(tmp_path / "kb.jsonl", relabelled(TRAIN, [term]))], out=tmp_path / "kb")
        replies += set(protassay.evaluate(data, kb=tmp_path / "kb").table().filter(result="nearest")["reply"])
    assert replies == [NUCLEUS, CYTOSOL]


def test_notes_on_the_training_rows_do_not_depend_on_the_cache(tmp_path):
    protassay.kb_build([write_rows(tmp_path / "kb.jsonl", TRAIN)], out=tmp_path / "kb")
    data = write_rows(tmp_path / "go.jsonl", relabelled(TRAIN[:1], []) + TRAIN[1:] + TEST)
    first, second = (protassay.evaluate(data, kb=tmp_path / "kb").notes for _ in range(2))
    assert first == second
    assert any("training rows have no GO term" in note for note in second)


def test_the_baselines_run_while_the_model_is_asked(data, server, work):
    async def once_searched(body, request):
        while "search" not in work:
            await asyncio.sleep(0.01)
        return completion(NUCLEUS)

    server.respond = once_searched
    assert protassay.evaluate(data, models=["openai:m"], base_url=server.url).results["openai:m"].answered == len(TEST)


def test_a_bad_key_does_not_wait_for_the_baselines_and_ends_them(data, server, monkeypatch):
    ended = threading.Event()

    def endless(run, once_searched):
        try:
            advance = begin_stage("Searching", None)
            while True:
                advance(1)
                time.sleep(0.01)
        finally:
            ended.set()

    monkeypatch.setattr(baselines, "predict_baselines", endless)
    server.respond = lambda body, request: error(401, "no")
    with pytest.raises(protassay.ModelError):
        protassay.evaluate(data, models=["openai:m"], base_url=server.url)
    ended.wait()
