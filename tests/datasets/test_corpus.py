"""`audit` against FASTA that is read one part at a time, and the audit's page."""

import gzip
import json
import re
import shutil
import tracemalloc
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.alignment.index import SequenceIndex
from protassay.datasets.corpus import Corpus
from tests.support.commands import run
from tests.support.tables import mutated, protein, write_fasta

CORPUS = {
    **{f"far{number}": mutated(protein(number), 0.45, "far") for number in range(4)},
    **{f"other{number}": protein(f"other{number}") for number in range(10)},
    "z-copy": protein(0),
    "near": mutated(protein(1), 0.85),
    "a-copy": protein(0),
    "site": "HCIAGLGK",
    # It scores below far2, and is far more identical.
    "piece": protein(2)[:36],
}
TESTS = {f"q{number}": protein(number) for number in range(6)} | {"peptide": "HCIAGLGR"}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.datasets.corpus.PART_RESIDUES", 1000)
    return write_fasta(tmp_path / "test.fasta", TESTS), write_fasta(tmp_path / "corpus.fasta", CORPUS)


@pytest.fixture
def parts(monkeypatch):
    """The sizes of the parts that are searched. Ctrl-C comes when there are `stop_at`."""

    class Parts(list):
        stop_at = None

    def index(proteins, *arguments, **options):
        if len(searched) == searched.stop_at:
            raise KeyboardInterrupt
        searched.append(len(proteins))
        return SequenceIndex(proteins, *arguments, **options)

    searched = Parts()
    monkeypatch.setattr("protassay.datasets.corpus_search.SequenceIndex", index)
    return searched


def as_table(records):
    return pl.DataFrame({"id": list(records), "sequence": list(records.values())})


def test_parts_give_what_the_whole_gives(files, parts, engine):
    audit = protassay.audit(files[0], train=files[1], engine=engine)
    assert len(parts) > 2
    assert audit == protassay.audit(files[0], train=as_table(CORPUS), engine=engine)
    assert [row.closest_id for row in audit.closest[:2]] == ["a-copy", "near"]


def test_the_share_at_each_threshold_is_that_of_an_audit_with_it(files):
    audit = protassay.audit(files[0], train=files[1], max_identity=0.35)
    assert list(audit.related_at) == ["20", "30", "35", "40", "50", "60", "70", "80", "90", "95", "100"]
    for percent in ("35", "70", "100"):
        assert (
            audit.related_at[percent]
            == protassay.audit(*files[:1], train=files[1], max_identity=int(percent) / 100).related
        )
    assert (audit.related_at["35"], audit.related_at["100"]) == (5 / 7, 2 / 7)
    assert audit.closest[-1].related_up_to == 7 / 8
    row = audit.closest[2]
    assert (row.best_hit_id, row.closest_id, row.closest_identity, row.related_up_to) == ("far2", "piece", 1, 1)


def test_an_interrupted_audit_searches_only_the_rest(files, parts, out):
    parts.stop_at = 2
    with pytest.raises(KeyboardInterrupt):
        protassay.audit(files[0], train=files[1], out=out)
    parts.stop_at = None
    for changed, options in (
        ("--max-identity", {"max_identity": 0.5}),
        ("--train", {"train": shutil.copy(files[0], out)}),
    ):
        with pytest.raises(protassay.InputError, match=f"cannot resume .*: {changed} changed"):
            protassay.audit(files[0], out=out, **{"train": files[1]} | options)
    resumed = protassay.audit(files[0], train=files[1], out=out)
    assert sum(parts) == len(CORPUS)
    assert resumed == protassay.audit(files[0], train=files[1])
    assert not (out / "progress.json").exists()


@pytest.mark.parametrize("number", [1, 2])
def test_stored_progress_resumes(files, parts, out, number):
    out.mkdir(exist_ok=True)
    shutil.copy(Path(__file__).parents[1] / "fixtures" / f"audit-progress-{number}.json", out / "progress.json")
    resumed = protassay.audit(files[0], train=files[1], out=out)
    assert 0 < sum(parts) < len(CORPUS)
    assert resumed.related == 5 / 7
    assert ("more may remain" in resumed.remedy()) == (number == 1)


@pytest.mark.slow
def test_reading_a_corpus_takes_the_same_memory_at_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr("protassay.datasets.corpus.PART_RESIDUES", 10_000)
    monkeypatch.setattr("protassay.formats.files._BLOCK", 10_000)
    monkeypatch.setattr("protassay.formats.files._CHUNK", 10_000)
    peaks = []
    for size in (1000, 5000):
        records = {f"p{number}": "MKV*LA" if number % 2 else "not found" for number in range(size)}
        corpus = Corpus(write_fasta(tmp_path / "corpus.fasta", records))
        tracemalloc.start()
        assert sum(map(len, corpus.parts(corpus.survey(), 0))) == size // 2
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_faulty_records_are_counted_and_only_training_rows_are_used(files, tmp_path):
    records = {"a split=train": protein(0), "b split=test": protein(1), "c": "", "d split=train": "MK*" + protein(2)}
    text = write_fasta(tmp_path / "tagged.fasta", records).read_text().replace("\n", "\r\n")
    (packed := tmp_path / "tagged.fa.gz").write_bytes(gzip.compress(text.encode()))
    audit = protassay.audit(files[0], train=packed)
    assert (audit.training, audit.related) == (2, 2 / 7)
    assert re.search(r"no protein were skipped \(1\).*row 5: sequence is empty, in c.*stop.*\(1\).*d", str(audit.notes))
    with pytest.raises(protassay.InputError, match="row 1: sequence is empty"):
        protassay.audit(files[0], train=write_fasta(tmp_path / "empty.fasta", {"c": ""}))


def test_the_page_shows_each_threshold_and_keeps_ids_as_text(files, out):
    tests = write_fasta(files[0], {f"<script>{name}": sequence for name, sequence in TESTS.items()})
    audit = json.loads(run("audit", tests, "--train", files[1], "--out", out, "--json").stdout)
    page = (out / "audit.html").read_text()
    shown = re.findall(r'row">(\d+)%</th><td>\d+</td><td>([\d.]+%)', page)
    assert shown == [(percent, f"{share:.1%}") for percent, share in audit["related_at"].items()]
    assert "<script>q" not in page
    assert r"\u003cscript>q0" in page
