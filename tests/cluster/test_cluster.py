import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter

import numpy as np
import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.alignment.comparison import Comparison
from protassay.alignment.residues import encode
from protassay.alignment.searcher import open_searcher
from protassay.cluster.batches import pack
from protassay.cluster.executor import open_cluster
from protassay.embeddings.embedder import Embedder
from protassay.formats.files import BUNDLED
from tests.support.cluster import loopback_cluster
from tests.support.commands import run, wait_until
from tests.support.tables import mutated, protein, write_fasta

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def dask():
    pytest.importorskip("distributed", reason='needs the cluster extra: pip install ".[cluster]"')


@pytest.fixture(scope="module")
def cluster(dask, tmp_path_factory):
    with loopback_cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.add_workers(2)
        yield running


@pytest.fixture
def files(tmp_path):
    """Real proteins that fill several shards, with a peptide and a copy."""
    rows = pl.read_parquet(BUNDLED / "demo" / "go.parquet").select("id", "sequence").rows()
    queries = [*rows[-100:], ("peptide", "HCIAGLGR"), ("copy", rows[0][1])]
    targets = [*rows[:1500], ("its twin", "HCIAGLGR")]
    return write_fasta(tmp_path / "queries.fasta", queries), write_fasta(tmp_path / "targets.fasta", targets)


def tasks_done(cluster):
    return np.array(list(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values()))


def test_a_search_gives_the_same_bytes_though_a_worker_is_killed_in_it(dask, files, tmp_path):
    assert protassay.search_sequences(*files, out=tmp_path / "alone.tsv").hits > 100
    with loopback_cluster(tmp_path) as cluster, ThreadPoolExecutor() as pool:
        victim, _ = cluster.add_workers(2)
        [address] = (at for at, pid in cluster.client.run(os.getpid).items() if pid == victim.pid)
        job = pool.submit(protassay.search_sequences, *files, out=tmp_path / "spread.tsv", scheduler=cluster.address)

        def is_caught_with_tasks_and_a_shard():
            victim.send_signal(signal.SIGSTOP)
            holds_a_shard = any(key.startswith("loads") for key in cluster.client.has_what()[address])
            if not (caught := holds_a_shard and cluster.client.processing()[address]):
                victim.send_signal(signal.SIGCONT)
            return caught

        wait_until(is_caught_with_tasks_and_a_shard)
        victim.kill()
        assert not job.done()
        job.result()
    assert (tmp_path / "spread.tsv").read_bytes() == (tmp_path / "alone.tsv").read_bytes()


def test_a_split_is_the_same_and_both_workers_share_it(cluster, tmp_path):
    members = {f"p{number}": mutated(protein(number % 60, 20 + number % 60 * 3), 0.9, number) for number in range(700)}
    data, before = write_fasta(tmp_path / "all.fasta", members), tasks_done(cluster)
    alone = run("split", data, "--out", tmp_path / "alone.csv", "--json")
    spread = run("split", data, "--out", tmp_path / "spread.csv", "--json", "--scheduler", cluster.address)
    assert (spread.exit_code, spread.stdout) == (0, alone.stdout)
    assert (tmp_path / "spread.csv").read_bytes() == (tmp_path / "alone.csv").read_bytes()
    assert (tasks_done(cluster) > before).all()


def test_questions_are_the_same(cluster, tmp_path):
    source, before = BUNDLED / "demo", tasks_done(cluster)
    lists = ("--entries", source / "entry.list", "--tree", source / "ParentChildTreeFile.txt")
    command = ("mcq", "build", source / "fragments.parquet", *lists, "--annotation=Dom", "--distractors=hard")
    for name, flags in (("alone", []), ("spread", ["--scheduler", cluster.address])):
        out = tmp_path / f"{name}.jsonl"
        assert run(*command, "--out", out, *flags).exit_code == 0
    assert (tmp_path / "spread.jsonl").read_bytes() == (tmp_path / "alone.jsonl").read_bytes()
    assert tasks_done(cluster).sum() > before.sum()


def test_embeddings_have_the_same_bits(cluster, esm, tmp_path, monkeypatch):
    sequences, vectors, before = [protein(number, 30 + 10 * number) for number in range(20)], [], tasks_done(cluster)
    for scheduler in (None, cluster.address):
        monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / str(len(vectors))))
        with open_searcher("builtin", None, scheduler) as searcher:
            vectors.append(Embedder(esm, searcher).embed(sequences).tobytes())
    assert vectors[0] == vectors[1]
    assert tasks_done(cluster).sum() > before.sum()


def test_a_task_gets_its_candidates_from_other_workers_and_never_the_database(cluster, searcher):
    database = encode([protein(number) for number in range(1000)], searcher.executor)
    comparisons = [Comparison(*database.sequence(7), database, np.array(some, int)) for some in ([900, 7, 400], [])]
    [batch] = pack([(each,) for each in comparisons], 2)
    assert len(batch.calls) < len(database.plain) / 50
    with open_cluster(cluster.address) as workers:
        assert list(map(len, workers.map(attrgetter("targets"), comparisons))) == [3, 0]
        [ends] = workers.map(Comparison.ends, comparisons[:1], [np.arange(3)])
    assert (ends == comparisons[0].ends(np.arange(3))).all()


def test_a_worker_s_fault_and_another_version_are_named(cluster, monkeypatch):
    with open_cluster(cluster.address) as workers:
        with pytest.raises(InputError, match="the cluster failed: ValueError"):
            list(workers.map(int, ["1", "x"]))
        monkeypatch.setattr("protassay.cluster.executor.__version__", "0.0.0")
        with pytest.raises(InputError, match=r"a worker has protassay .* this is 0\.0\.0"):
            list(workers.map(int, ["1"]))


def test_baselines_are_the_same(cluster, tmp_path, monkeypatch):
    pl.read_parquet(BUNDLED / "demo" / "go.parquet")[-350:].write_parquet(data := tmp_path / "go.parquet")
    summaries = []
    for name, scheduler in (("alone", None), ("spread", cluster.address)):
        monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / f"{name}-cache"))
        summaries.append(protassay.evaluate(data, out=tmp_path / name, limit=30, scheduler=scheduler))
    assert summaries[0].leakage
    assert summaries[0] == summaries[1]


@pytest.mark.usefixtures("dask")
def test_a_dead_address_is_one_line(files, tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.cluster.executor._SECONDS_TO_CONNECT", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = run("search", *files, "--out", tmp_path / "hits", "--scheduler", f"127.0.0.1:{unused.getsockname()[1]}")
    [line] = done.stderr.splitlines()
    assert (done.exit_code, "no Dask scheduler answers" in line) == (2, True)


def test_without_the_extra_the_error_says_what_to_install(files, tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.cluster.executor.find_spec", lambda name: None)
    assert 'pip install ".[cluster]"' in run("search", *files, "--out", tmp_path / "hits", "--scheduler", "any").stderr
