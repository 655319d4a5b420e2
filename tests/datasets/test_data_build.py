"""`data build`."""

import hashlib
import json
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.datasets.building.manifest import BUILD_FORMAT, BuiltTable, manifest_of
from protassay.formats.comments import without_citations
from protassay.formats.stored import read_stored
from tests.support.commands import run
from tests.support.tables import ATP_BINDING, CYTOSOL, KINASE, NUCLEUS, go_row, protein, write_fasta, write_rows

TRANSFERASE, TRANSLATION, PROTEIN_BINDING, BINDING = "GO:0016740", "GO:0006412", "GO:0005515", "GO:0005488"
ROOT, NEWER, FORMER_TRANSLATION = "GO:0003674", "GO:0999999", "GO:0006416"


def write_gaf(path, lines, date="2020-01-01"):
    """Each line is a protein, a term, and then any evidence code and qualifier."""
    rows = (
        f"DB\t{name}\tg{name}\t{qualifier}\t{term}\tPMID:1\t{code}\t\tF\t\t\tprotein\ttaxon:9606\t20190101\tDB\n"
        for name, term, code, qualifier in ((*line, *("IDA", "")[len(line) - 2 :]) for line in lines)
    )
    path.write_text(f"!gaf-version: 2.2\n!date-generated: {date}\n" + "".join(rows))
    return path


def entry(accessions, sequence, name="Kinase", go=(), comments=(), ec=""):
    lines = [
        *("ID   X_HUMAN  Reviewed;", f"AC   {accessions};", f"DE   RecName: Full={name};"),
        *[f"DE            EC={ec};"] * bool(ec),
        *("GN   Name=ABC1 {ECO:0000303}; Synonyms=X;", "OS   Homo sapiens", "OS   (Human)."),
        *(f"CC   -!- {comment}" for comment in comments),
        *(f"DR   GO; {term}; F:x; IDA:UniProtKB." for term in go),
        *("DR   InterPro; IPR000719; Prot_kinase_dom.", "SQ   SEQUENCE", f"     {sequence}", "//\n"),
    ]
    return "\n".join(lines)


@pytest.fixture
def build(tmp_path):
    def build(*sources, task="go", **options):
        built = protassay.data_build(sources, task=task, out=tmp_path / "built.parquet", **options)
        return built, pl.read_parquet(tmp_path / "built.parquet")

    return build


@pytest.fixture
def files(tmp_path):
    old = [("lk", NUCLEUS), ("pk", TRANSFERASE), ("same", KINASE), ("same", FORMER_TRANSLATION), ("root", ROOT)]
    old += [("nk", KINASE, "IEA"), ("binds", NUCLEUS), ("gone", CYTOSOL), ("rna", NUCLEUS)]
    new = [
        *(("nk", KINASE), ("nk", NUCLEUS), ("nk", NEWER), ("nk", CYTOSOL, "IDA", "NOT|located_in")),
        *(("lk", NUCLEUS), ("lk", KINASE), ("lk", ATP_BINDING, "IEA")),
        *(("pk", TRANSFERASE), ("pk", KINASE), ("pk", PROTEIN_BINDING), ("pk", TRANSLATION)),
        *(("same", TRANSFERASE), ("same", TRANSLATION), ("root", TRANSLATION), ("root", PROTEIN_BINDING)),
        *(("binds", PROTEIN_BINDING), ("binds", BINDING), ("rna", KINASE), ("newer", NEWER)),
    ]
    names = ("nk", "lk", "pk", "same", "root", "binds", "gone", "newer", "bare")
    fasta = write_fasta(tmp_path / "p.fasta", {f"{name} a telling name": protein(name) for name in names})
    return fasta, write_gaf(tmp_path / "new.gaf", new, "2025-01-06"), write_gaf(tmp_path / "old.gaf", old)


def test_each_gain_is_a_test_row_in_its_setting(build, files):
    built, table = build(*files[:2], since=files[2])
    assert table.filter(split="test").select("id", "setting", "go_ids", "known_go_ids").rows() == [
        ("lk", "LK", [KINASE], [NUCLEUS]),
        ("nk", "NK", [NUCLEUS, KINASE], []),
        ("pk#LK", "LK", [TRANSLATION], [TRANSFERASE]),
        ("pk#PK", "PK", [PROTEIN_BINDING, KINASE], [TRANSFERASE]),
        ("root", "NK", [TRANSLATION], []),
    ]
    assert built.gains == {
        "NK": {"mf": 1, "bp": 1, "cc": 1},
        "LK": {"mf": 1, "bp": 1, "cc": 0},
        "PK": {"mf": 1, "bp": 0, "cc": 0},
    }


def test_training_rows_hold_only_what_the_old_file_knew(build, files):
    _, table = build(*files[:2], since=[files[2]])
    assert dict(table.filter(split="train").select("id", "go_ids").rows()) == {
        "binds": [NUCLEUS],
        "gone": [CYTOSOL],
        "lk": [NUCLEUS],
        "pk": [TRANSFERASE],
        "same": [TRANSLATION, KINASE],
    }
    assert "protein_names" not in table.columns
    assert set(table["organism"]) == {"NCBI taxon 9606"}


def test_the_manifest_has_the_digests_and_every_loss(files, tmp_path):
    out = tmp_path / "built.csv"
    done = run("data", "build", *files[:2], "--since", files[2], "--task", "go", "--out", out, "--json")
    manifest = json.loads((tmp_path / "built.csv.manifest.json").read_text())
    assert json.loads(done.stdout) == manifest
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (*files, out)]
    assert [source["sha256"] for source in manifest["sources"][:3]] + [manifest["sha256"]] == digests
    assert [tuple(step.values())[1:] for step in manifest["steps"] if step["role"] == "new"] == [
        ("annotations", "read", 0, 19),
        ("annotations", "NOT", 1, 18),
        ("annotations", "other evidence", 1, 17),
        ("proteins", "read", 0, 10),
        ("proteins", "no sequence", 1, 9),
        ("proteins", "no GO term", 2, 7),
        ("proteins", "only roots, or obsolete or unknown terms", 1, 6),
        ("proteins", "no gain", 1, 5),
        ("proteins", "gains only protein binding", 1, 4),
    ]
    assert "28.6% of the annotated proteins have a term that is newer" in done.stderr
    assert "--ontology go@current" in done.stderr
    assert set(protassay.evaluate(out).results["nearest"].groups["setting"]) == {"NK", "LK", "PK"}


def test_with_all_evidence_and_no_date_newer_terms_stay(build, files):
    built, table = build(*files[:2], evidence="all")
    assert table.columns == ["id", "sequence", "organism", "gene", "protein_names", "go_ids"]
    terms = dict(table.select("id", "go_ids").rows())
    assert (terms["lk"], terms["newer"], built.gains) == ([ATP_BINDING, NUCLEUS, KINASE], [NEWER], None)
    assert build(*files[:2], evidence="IEA")[1]["go_ids"].to_list() == [[ATP_BINDING]]


def test_a_repeated_protein_is_one_row_and_a_counted_loss(build):
    rows = {"id": ["P1", "P1", "sp|P1|A_HUMAN", "P2"], "sequence": [protein(0)] * 3 + [protein(1)]}
    built, table = build(pl.DataFrame(rows | {"go_ids": [KINASE, NUCLEUS, KINASE, KINASE]}))
    assert table["go_ids"].to_list() == [[NUCLEUS, KINASE], [KINASE]]
    assert [(step.lost, step.left) for step in built.steps[:2]] == [(0, 4), (2, 2)]


@pytest.mark.parametrize(
    ("command", "is_told"),
    [
        (["eval", "--no-baselines"], True),
        (["kb", "build"], True),
        (["export", "--to", "trl", "--reward", "ontology_f1", "--no-baselines"], True),
        (["export", "--to", "trl", "--reward", "f1", "--no-baselines"], False),
    ],
)
@pytest.mark.slow
def test_terms_newer_than_the_ontology_are_told_of_where_they_matter(command, is_told, tmp_path, out):
    rows = [go_row(f"p{number}", protein(number), [KINASE] + [NEWER] * (not number)) for number in range(4)]
    done = run(*command, write_rows(tmp_path / "go.jsonl", rows), "--out", out)
    said = " ".join((done.stdout + done.stderr).split())
    assert (done.exit_code, "25.0% of the" in said, "add --ontology go@current" in said) == (0, is_told, is_told)


def test_a_protein_is_followed_through_a_new_accession_sequence_and_name(build, tmp_path):
    (old := tmp_path / "old.dat").write_text(entry("Q1", protein(0), "Unknown", [TRANSFERASE]))
    (new := tmp_path / "new.dat").write_text(entry("P1; Q1", protein(1), "Kinase", [KINASE]))
    _, table = build(new, since=old)
    assert table.select("id", "sequence", "protein_names", "go_ids", "setting").rows() == [
        ("Q1", protein(0), "Unknown", [TRANSFERASE], None),
        ("P1", protein(1), "Unknown", [KINASE], "PK"),
    ]
    assert table.select("organism", "gene").row(1) == ("Homo sapiens (Human)", "ABC1")
    assert build(new, since=write_gaf(tmp_path / "old.gaf", [("Q1", TRANSFERASE)]))[0].gains["PK"]["mf"] == 1


def test_one_protein_in_two_files_is_one_row(build, tmp_path):
    (flat := tmp_path / "a.dat").write_text(entry("P1", protein(0), go=[KINASE]))
    fasta = write_fasta(tmp_path / "a.fasta", {"sp|P1|X_HUMAN Kinase OS=Homo sapiens OX=9606 GN=ABC1": protein(0)})
    _, table = build(flat, fasta, write_gaf(tmp_path / "a.gaf", [("P1", NUCLEUS)]))
    assert table.select("id", "organism", "gene", "go_ids").rows() == [("P1", "Homo sapiens", "gP1", [NUCLEUS, KINASE])]


COMMENTS = [
    "FUNCTION: Binds DNA (PubMed:1, Ref.2). Cuts it (By similarity). {ECO:0000250|UniProtKB:P1, ECO:0000269|PubMed:1}.",
    "CATALYTIC ACTIVITY: Reaction=A + B = C; Xref=Rhea:RHEA:1; EC=2.7.11.1; Evidence={ECO:0000255|HAMAP-Rule:MF_1};",
]


@pytest.mark.parametrize("layout", ["flat", "export"])
@pytest.mark.parametrize(
    ("evidence", "expected"),
    [(None, "Binds DNA. Cuts it. Catalytic activity: A + B = C."), ("experimental", "Binds DNA. Cuts it.")],
)
def test_text_has_no_citations_and_is_chosen_by_its_evidence(build, tmp_path, layout, evidence, expected):
    (source := tmp_path / "a.dat").write_text(entry("P1", protein(0), comments=COMMENTS) + entry("P2", protein(1)))
    if layout == "export":
        cells = {"Entry": ["P1", "P2"], "Sequence": [protein(0), protein(1)], "Organism": "Homo sapiens (Human)"}
        source = pl.DataFrame(cells | {"Function [CC]": [COMMENTS[0], ""], "Catalytic activity": [COMMENTS[1], ""]})
    built, table = build(source, task="text", evidence=evidence)
    assert table.select("id", "organism", "description").rows() == [("P1", "Homo sapiens (Human)", expected)]
    assert [step.lost for step in built.steps if step.step == "no description"] == [1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Unwinds dsDNA (PubMed:1. PubMed:2, PubMed:3).", "Unwinds dsDNA."),
        ("Transports (Ref.4) (By similarity). Is toxic (Potential).", "Transports. Is toxic."),
        ("According to PubMed:12, it is inactive.", "According to published work, it is inactive."),
        ("Binds Ca(2+) (probably weakly).", "Binds Ca(2+) (probably weakly)."),
    ],
)
def test_citations_go_and_the_prose_stays(text, expected):
    assert without_citations(text) == expected


def test_labels_and_texts_split_by_date_test_first_answers(build, tmp_path):
    def release(name, *described):
        entries = (
            entry(f"P{at}", protein(at), ec=ec, comments=[f"FUNCTION: Does {ec}."] * bool(ec))
            for at, ec in enumerate(described)
        )
        (tmp_path / name).write_text("".join(entries))
        return tmp_path / name

    old, new = release("old.dat", "1.1.1.1", ""), release("new.dat", "1.1.1.2", "2.7.11.1", "3.4.21.4")
    built, table = build(new, since=old, task="label")
    assert table.select("ec_number", "split").rows() == [
        (["1.1.1.1"], "train"),
        (["2.7.11.1"], "test"),
        (["3.4.21.4"], "test"),
    ]
    assert "--labels interpro" in built.notes[0]
    assert protassay.evaluate(tmp_path / "built.parquet").task == "label"
    assert build(new, task="label", labels="interpro")[1]["interpro_id"].to_list() == [["IPR000719"]] * 3
    assert protassay.evaluate(tmp_path / "built.parquet").task == "label"
    assert list(build(new, since=old, task="text")[1]["description"]) == [
        f"Does {ec}." for ec in table["ec_number"].list[0]
    ]


def test_a_source_without_evidence_codes_gets_a_notice(build):
    built, _ = build(pl.DataFrame({"sequence": [protein(0)], "go_ids": [KINASE]}), evidence="experimental")
    assert built.notes == ["The sources give no evidence for a GO term, so --evidence left nothing out."]


@pytest.mark.slow
def test_the_manifest_follows_the_table_through_split_but_not_through_an_edit(build, files, tmp_path):
    build(*files[:2], since=files[2])
    summary = protassay.split(tmp_path / "built.parquet", out=(out := tmp_path / "split.csv"), folds=2, group="gene")
    assert any("split by date, which this split undoes" in note for note in summary.notes)
    assert manifest_of(out).later_splits == [{"method": "graph", "max_identity": 0.3, "folds": 2, "group": "gene"}]
    out.write_text(out.read_text().replace(KINASE, NUCLEUS))
    assert manifest_of(out) is None


def test_a_stored_manifest_opens():
    built = read_stored(Path(__file__).parents[1] / "fixtures" / "built-1.json", BuiltTable, BUILD_FORMAT, "a table")
    assert (built.format, built.gains["PK"]["mf"], built.sources[1].licence) == (1, 1, "CC BY 4.0")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["p.fasta", "old.gaf", "--since", "new.gaf"], "new.gaf is from 2025-01-06, and old.gaf from 2020-01-01"),
        (["p.fasta", "new.gaf", "--since", "new.gaf"], "no protein has gained a GO term"),
        (["p.fasta", "new.gaf", "--since", "p.fasta"], "no protein in --since has a GO term"),
        (["numbered.csv", "--since", "numbered.csv"], "a table has only row numbers"),
        (["new.gaf"], "add their FASTA"),
        (["p.fasta"], "no protein in the sources has a GO term"),
        (["p.fasta", "missing.gaf"], "missing.gaf: no such file"),
        (["p.fasta", "new.gaf", "--task", "mcq"], '--task is "mcq"; expected go or text or label'),
        (["p.fasta", "new.gaf", "--evidence", "good"], '--evidence names "GOOD"'),
        (["p.fasta", "new.gaf", "--out", "x.xlsx"], "expected a name that ends in"),
        (["numbered.csv", "--out", "numbered.csv"], "is also an input"),
    ],
)
def test_a_bad_request_is_refused(files, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("numbered.csv").write_text(f"sequence,go_ids\n{protein(0)},{KINASE}\n")
    done = run("data", "build", "--task", "go", "--out", "x.parquet", *arguments)
    assert (done.exit_code, cause in done.stderr, Path("x.parquet").exists()) == (2, True, False), done.stderr


@pytest.mark.slow
def test_the_yeast_benchmark_is_as_the_docs_show_it(shared, tmp_path):
    fasta, old, new = sorted((shared / "outside" / "yeast").iterdir())
    done = run("data", "build", fasta, new, "--since", old, "--task", "go", "--out", tmp_path / "yeast.parquet")
    shown = (Path(__file__).parents[2] / "docs" / "building.md").read_text().split("$ protassay")[1]
    shown = shown.partition("```")[0].splitlines()[1:]
    assert [line for line in shown if " ".join(line.split()) not in " ".join(done.stdout.split())] == []

    table = pl.read_parquet(tmp_path / "yeast.parquet")
    tests = table.filter(split="test")
    assert tests.filter(id="S000001286")["gene"].to_list() == ["YIL024C"]
    assert len(tests.filter(paper="new")) == 765
    copied = {name: " ".join(terms) for name, terms in tests.select("id", "old_go_ids").rows()}
    scores = protassay.score(table, copied, baselines=False, group="none").results["replies"].metrics
    assert round(scores["ontology_f1"].value, 3) == 0.134
