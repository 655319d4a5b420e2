"""One contract for every engine, through `search`."""

import os
import stat

import pytest

import protassay
from tests.support.commands import run
from tests.support.tables import mutated, protein, write_fasta

KINASE = protein("kinase", 300)


@pytest.fixture
def search(tmp_path, engine):
    def search(queries, targets, **options):
        files = write_fasta(tmp_path / "q.fasta", queries), write_fasta(tmp_path / "t.fasta", targets)
        protassay.search_sequences(*files, out=tmp_path / "hits.tsv", engine=engine, **options)
        return [line.split("\t") for line in (tmp_path / "hits.tsv").read_text().splitlines()]

    return search


def pairs(hits):
    return [(query, target) for query, target, *_ in hits]


def test_hits_come_in_query_order_best_first_with_ids_unchanged(search):
    queries = [("ucp1", KINASE), ("alone", protein(1)), ("prot 1", protein(2)), ("prot 2", protein(3))]
    targets = {
        "far": mutated(KINASE, 0.5),
        "twin_b": mutated(KINASE, 0.7),
        "sp|X1|A_B": mutated(KINASE, 0.9),
        "twin_a": mutated(KINASE, 0.7),
        "007": mutated(protein(2), 0.8),
        "$(x);y": mutated(protein(3), 0.8),
    }
    assert pairs(search(queries, targets, top=3)) == [
        ("ucp1", "sp|X1|A_B"),
        ("ucp1", "twin_a"),
        ("ucp1", "twin_b"),
        ("prot", "007"),
        ("prot#2", "$(x);y"),
    ]


def test_the_twelve_columns_are_blast_s(search):
    query = "PPP" + KINASE[:100] + "WWW" + KINASE[100:200]
    target = "EDKGN" + KINASE[:50] + ("C" if KINASE[50] != "C" else "D") + KINASE[51:200]
    [hit] = search({"q": query}, {"t": target})
    assert hit[:10] == ["q", "t", "98.030", "203", "1", "1", "4", "206", "6", "205"]
    assert float(hit[10]) == pytest.approx(len(query) * len(target) * 2 ** -float(hit[11]), rel=0.05)


def test_peptides_repeats_and_identical_sequences_are_found(search):
    same = {
        "site": "HCIAGLGR",
        "collagen": "GPPGPPGAPGPPGPPGPPGAPGPPGPPGPP",
        "polyq": "Q" * 90,
        "odd": "MUOJBZX",
        "w": "W",
    }
    queries = same | {"near": "DRVYIHPFHL", "too far": "DRVYAAAFHL"}
    hits = search(
        queries, same | {"holder": protein(5, 40) + "DRVYIHPFAL", "long": protein(6, 50) + "DRVYIHPFHL"}, top=1
    )
    assert pairs(hits) == [*((name, name) for name in same), ("near", "holder")]
    assert {hit[2] for hit in hits[:5]} == {"100.000"}


def test_low_complexity_relates_nothing(search):
    tail = "Q" * 60 + "SP" * 40
    assert search({"q": protein(1, 80) + tail}, {"t": protein(2, 80) + tail}) == []


def test_only_peptides_or_dna_letters_are_no_trouble(search):
    assert pairs(search({"q": "HCIAGLGR"}, {"t": "HCIAGLGR"})) == [("q", "t")]
    assert pairs(search({"q": "GATTACAGCTAGGCTAACGT"}, {"t": "GATTACAGCTAGGCTAACGT"})) == [("q", "t")]


def test_threads_and_target_order_change_nothing(search):
    targets = [(f"t{number}", mutated(KINASE, 0.4 + number % 5 / 10, number)) for number in range(90)]
    first = search({"q": KINASE}, targets, threads=1)
    assert len(first) == 25
    assert search({"q": KINASE}, targets[::-1], threads=3) == first


@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "diamond is not on PATH"), ("echo out of memory >&2; exit 3", "ended with status 3: out of memory")],
)
def test_a_missing_or_failing_program_is_one_line_and_harms_nothing(tmp_path, monkeypatch, script, cause):
    if script:
        (tmp_path / "diamond").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "diamond").chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    proteins, hits = write_fasta(tmp_path / "p.fasta", {"p": KINASE}), tmp_path / "hits.tsv"
    protassay.search_sequences(proteins, proteins, out=hits)
    earlier = hits.read_text()
    done = run("search", proteins, proteins, "--out", hits, "--engine", "diamond")
    assert (done.exit_code, hits.read_text()) == (2, earlier)
    assert cause in done.stderr


def test_an_input_is_never_the_output(tmp_path):
    proteins = write_fasta(tmp_path / "p.txt", {"p": KINASE})
    with pytest.raises(protassay.InputError, match="also an input"):
        protassay.search_sequences(proteins, proteins, out=proteins)
