import gzip
import subprocess

import polars as pl
import pytest

import protassay
from protassay.core.errors import InputError
from tests.support.tables import mutated, protein, write_fasta, write_rows

# No two sequences are related, so only the file can tell a test row's label.
TRAIN = [{"id": f"r{n}", "sequence": protein(n, 40), "label": f"class {n}", "split": "train"} for n in range(4)]
TRAIN += [TRAIN[0] | {"id": "r4", "sequence": protein(4, 40)}]
TEST = [{"id": f"t{n}", "sequence": protein(f"t{n}", 40), "label": f"class {n}", "split": "test"} for n in (1, 2, 3)]


def hit(query, target, bits=100, evalue=1e-20):
    return [query, target, 0.2, 40, 32, 0, 1, 40, 1, 40, evalue, bits]


RIGHT = [hit("t1", "r0", 30, 0.5), hit("t1", "r1"), hit("t2", "r2"), hit("t2", "r3", 40), hit("t3", "r3")]


def text(hits, separator="\t"):
    return "".join(separator.join(map(str, cells)) + "\n" for cells in hits)


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(content, name="other.m8", rows=TRAIN + TEST, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return protassay.evaluate(write_rows(tmp_path / "rows.csv", rows), hits=tmp_path / name, **options)

    return evaluate


def replies(summary, result="nearest-other"):
    return summary.table().filter(result=result)["reply"].to_list()


def test_the_best_hit_gives_a_baseline_and_moves_the_consensus(evaluate):
    summary = evaluate(text(RIGHT))
    assert replies(summary) == replies(summary, "consensus") == ["class 1", "class 2", "class 3"]
    assert not any("other.m8" in note for note in summary.notes)
    assert replies(evaluate(text([hit("t1", "r2")]))) == ["class 2", "class 0", "class 0"]


HEADER = ["query", "target", "fident", "alnlen", "mismatch", "gapopen", "qstart", "qend", "tstart", "tend"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.tsv.gz", gzip.compress(f"# BLASTP 2.16\n{text(RIGHT)}\n".replace("\n", "\r\n").encode())),
        ("other.csv", text([[*HEADER, "evalue", "bits"], *RIGHT], ";").replace(".", ",")),
        ("other.csv", text([[f'"{cell}"' for cell in cells] for cells in RIGHT], ",")),
        ("other.txt", text([["bits", "evalue", "target", "query"], *([c[11], c[10], c[1], c[0]] for c in RIGHT)], " ")),
        ("other.m8", text([f"{c[0]}.pdb.gz_A", f"AF-{c[1]}-F1-model_v4.cif", *c[2:], 0.9] for c in RIGHT)),
    ],
    ids=["commented", "a spreadsheet's", "quoted", "named columns", "Foldseek's names"],
)
def test_hits_read_the_same_however_they_are_saved(evaluate, name, content):
    assert replies(evaluate(content, name)) == ["class 1", "class 2", "class 3"]


def test_hits_on_test_rows_and_unknown_ids_are_left_out_and_reported(evaluate):
    own = [hit(row["id"], row["id"], 900) for row in TEST]
    summary = evaluate(text([*own, hit("t1", "t2", 500), hit("t1", "r3"), hit("t2", "ghost"), hit("spook", "r1")]))
    assert replies(summary) == ["class 3", "class 0", "class 0"]
    notes = " ".join(summary.notes)
    assert "left out 4 hits on test rows" in notes
    assert "match no test or training row were left out (2): ghost, spook" in notes


def test_among_folds_only_the_other_folds_are_used(evaluate):
    rows = [{**row, "fold": number % 2} for number, row in enumerate(TRAIN[:4])]
    rows = [{name: cell for name, cell in row.items() if name != "split"} for row in rows]
    everything = [hit(f"r{a}", f"r{b}", 900 if a % 2 == b % 2 else 50 + b) for a in range(4) for b in range(4)]
    assert replies(evaluate(text(everything), rows=rows, split="folds")) == ["class 3", "class 2"] * 2


def test_tables_that_both_number_their_rows(evaluate, tmp_path):
    train = write_rows(tmp_path / "train.csv", [row | {"id": row["id"][1:]} for row in TRAIN])
    tests = [row | {"id": row["id"][1:]} for row in TEST]
    against_training = evaluate(text([hit("1", "2"), hit("2", "2"), hit("3", "3")]), rows=tests, train=train)
    assert replies(against_training) == ["class 2", "class 2", "class 3"]
    themselves = [[name, name, 1.0, *hit(name, name)[3:]] for name in "123"]
    assert replies(evaluate(text(themselves), rows=tests, train=train)) == ["class 0"] * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text([*RIGHT, hit("t1", "r1")[:7]]), "row 6: has 7 columns"),
        (text([hit("t1", "r1", "high")]), 'row 1: the bit score is "high"'),
        (text([hit("t1", "r1", "1,250")]), "mark for thousands"),
        (text([hit("t1", "r1", "1.250", "0,5")]), "mark for thousands"),
        (text([hit("r1", "t1")]), "the test rows are its targets"),
        (text([hit("a", "b")]), "none of its queries has the id of a test row: a"),
    ],
)
def test_a_file_that_is_no_search_of_these_rows_says_why(evaluate, content, cause):
    with pytest.raises(InputError, match=rf"other\.m8.*{cause}"):
        evaluate(content)


@pytest.mark.slow
def test_the_consensus_learns_to_doubt_a_search_that_misleads_the_training_rows(evaluate):
    def row(name, family, split):
        sequence = mutated(protein(family, 60), 0.8, name)
        return {"id": name, "sequence": sequence, "label": f"class {family}", "split": split}

    rows = [row(f"r{n}", n % 40, "train") for n in range(400)]
    rows += [row(f"t{n}", f"new {n}", "test") | {"label": f"class {n}"} for n in range(10)]
    for shift, expected in ((40, 1), (41, 0)):
        hits = [hit(f"r{n}", f"r{(n + shift) % 400}") for n in range(400)] + [hit(f"t{n}", f"r{n}") for n in range(10)]
        results = evaluate(text(hits), rows=rows).results
        assert results["nearest-other"].metrics["accuracy"].value == 1
        assert results["consensus"].metrics["accuracy"].value == pytest.approx(expected, abs=0.35)


@pytest.mark.slow
def test_mmseqs_is_a_baseline(tmp_path, mmseqs):
    tests = [row | {"id": f"t{row['id']}", "sequence": mutated(row["sequence"], 0.9), "split": "test"} for row in TRAIN]
    files = [
        write_fasta(tmp_path / f"{n}.fasta", [(r["id"], r["sequence"]) for r in rows])
        for n, rows in enumerate((tests, TRAIN))
    ]
    command = ["mmseqs", "easy-search", *files, tmp_path / "mmseqs.m8", tmp_path / "scratch", "--threads", "1"]
    subprocess.run(command, check=True, capture_output=True)
    summary = protassay.evaluate(pl.DataFrame(TRAIN + tests), hits=[tmp_path / "mmseqs.m8"])
    assert summary.results["nearest-mmseqs"].metrics["accuracy"].value == 1
