"""Tables that spread a protein or its labels over several columns, rows or files."""

import hashlib

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import protassay
from protassay import InputError
from tests.support.layouts import LAYOUTS, answers, joined, source_of, written
from tests.support.tables import ATP_BINDING, KINASE, NUCLEUS, go_row, load, protein, write_fasta, write_rows

A, B, C = protein(1, 70), protein(2, 70), protein(3, 70)
BASE = LAYOUTS / "00-base.fasta"
DNA_BINDING, PEPTIDASE = "GO:0003677", "GO:0008233"


@pytest.fixture
def fasta(tmp_path):
    return write_fasta(tmp_path / "p.fasta", {"sp|a|A_B": A, "b": B, "c": C})


def terms(records):
    return {record.id: set(record.go) for record in records if record.go}


def test_a_column_for_each_class():
    dataset = load(LAYOUTS / "11-hot.csv", label_columns=["nucleus", " Cytoplasm", "Cell membrane"])
    assert (answers(dataset)["p2"], len(dataset.task.classes.names)) == (["Cell membrane", "Cytoplasm"], 3)
    with pytest.raises(InputError, match='--label-columns "Nucleus,Cytoplasm,Cell membrane"'):
        load(LAYOUTS / "11-hot.csv")
    with pytest.raises(InputError, match='row 2: Kingdom holds "Fungi"; expected 0 or 1'):
        load(LAYOUTS / "11-hot.csv", label_columns=["Nucleus", "Kingdom"])
    with pytest.raises(InputError, match="--label-columns names plastid"):
        load(LAYOUTS / "11-hot.csv", label_columns=["Nucleus", "Plastid"])


def test_class_columns_whose_names_differ_in_a_sign(tmp_path):
    path = written(tmp_path / "t.csv", "sid;aa;Gram+;Gram-", f"a;{A};TRUE;FALSE", f"b;{B};FALSE;TRUE")
    assert answers(load(path, label_columns=["Gram+", "Gram-"])) == {"a": ["Gram+"], "b": ["Gram-"]}


@pytest.mark.parametrize(
    "lines",
    [
        ("EntryID\tterm\taspect", f"a\t{KINASE}\tF", f"b\t{NUCLEUS}\tC", f"a\t{ATP_BINDING}\tF"),
        (f"a\t{KINASE}", f"a\t{ATP_BINDING}", f"b\t{NUCLEUS}"),
        ("id,go_ids,qualifier", f"a,{KINASE};{ATP_BINDING},", f"b,{NUCLEUS},located_in", f"b,{KINASE},NOT|enables"),
        (
            *("### GO-terms (molecular_function)", f"{KINASE}\t{ATP_BINDING}"),
            "### PDB-chain\tGO-terms (molecular_function)\tGO-terms (cellular_component)",
            *(f"a\t{KINASE},{ATP_BINDING}\t", f"b\t\t{NUCLEUS}"),
        ),
    ],
)
def test_a_table_of_ids_beside_fasta(tmp_path, fasta, lines):
    path, right = written(tmp_path / "terms.txt", *lines), [[ATP_BINDING, KINASE], [NUCLEUS]]
    dataset = load(path, sequences=fasta)
    assert answers(dataset) == dict(zip("ab", right, strict=True))
    assert {example.id: example.question.sequence for example in dataset.examples} == {"a": A, "b": B}
    assert [sorted(each) for each in terms(joined(fasta, path)).values()] == right


def test_deepfri_s_files_build_a_label_table(tmp_path, caplog):
    files = LAYOUTS / "10-annot.tsv", LAYOUTS / "10-chains.fasta"
    assert protassay.data_build(files, task="label", out=tmp_path / "t.csv").rows == 3
    assert not caplog.text
    assert answers(load(tmp_path / "t.csv")) == answers(load(files[0], sequences=files[1]))
    assert answers(load(tmp_path / "t.csv"))["p1-A"] == ["2.7.1.25", "2.7.7.4"]


def test_audit_and_split_take_sequences_by_id(tmp_path, fasta):
    pairs = written(tmp_path / "pairs.csv", "first,b,label,split", "a,b,1,train", "c,a,0,test")
    assert protassay.audit(pairs, sequences=fasta).duplicates == 1
    classes = written(tmp_path / "classes.csv", "Locus,label", "a,x", "b,y", "c,x")
    protassay.split(classes, sequences=fasta, out=tmp_path / "split.csv")
    assert pl.read_csv(tmp_path / "split.csv").columns == ["Locus", "label", "split"]
    assert len(load(tmp_path / "split.csv", sequences=fasta).training) == 2


def test_labels_in_a_fasta_of_their_own(tmp_path, fasta):
    labels = write_fasta(tmp_path / "labels.fasta", {"b SET=test": "1" * 20 + "0" * 50})
    assert answers(load(labels, sequences=fasta)) == {"b": ["1-20"]}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (("id,label", "a,x", "z,y"), "row 3: .* has no sequence for z"),
        (("id,label", "twice,x"), "row 2: .* has 2 sequences with the id twice"),
        (("a,x", "a,y"), "has no header"),
        (("name,label", "y,x"), "no column .* holds the ids"),
        (("id,sequence,label", f"a,{A},x"), "--sequences would not be used"),
    ],
)
def test_a_join_that_fails_is_named(tmp_path, lines, cause):
    fasta = write_fasta(tmp_path / "p.fasta", [("a", A), ("twice", B), ("twice", C)])
    with pytest.raises(InputError, match=cause):
        load(written(tmp_path / "t.csv", *lines), sequences=fasta)


def test_rows_of_one_protein_are_one_example(tmp_path):
    rows = [("a", A, "x", "test"), ("b", B, "y", "test"), ("a", A, "y", "test"), ("a", A, "z", "train")]
    dataset = load(written(tmp_path / "t.csv", "id,sequence,label,split", *map(",".join, rows)))
    assert answers(dataset) == {"a": ["x", "y"], "b": ["y"]}


REPEATED = [
    go_row("p", A, [KINASE], setting="LK"),
    go_row("p", A, [NUCLEUS], setting="PK"),
    go_row("p", B, [ATP_BINDING]),
    go_row("q", C, [KINASE]),
    go_row("q", C, [NUCLEUS]),
    go_row("p", C, [KINASE], "train"),
    go_row("p", B, [KINASE], "train"),
]


@settings(max_examples=15)
@given(st.permutations(REPEATED))
def test_the_names_of_repeated_ids_do_not_depend_on_the_order_of_the_rows(tmp_path, rows):
    usual, shuffled = (load(write_rows(tmp_path / "t.jsonl", each)) for each in (REPEATED, rows))
    assert (answers(shuffled), len(answers(usual)), "p" in answers(usual)) == (answers(usual), 4, False)
    assert {row.protein for row in shuffled.training} == {row.protein for row in usual.training}


def test_repeated_ids_are_told_apart_by_interproscan_s_md5(tmp_path):
    records = joined(LAYOUTS / "02-repeated-ids.fasta", LAYOUTS / "02-repeated-ids.tsv")
    assert [set(record.go) for record in records] == [{KINASE}, {DNA_BINDING}, {PEPTIDASE}]
    assert len({record.id for record in records}) == 3
    with pytest.raises(InputError, match="the id g_00001 stands for 2 different sequences"):
        joined(LAYOUTS / "02-repeated-ids.fasta", written(tmp_path / "t.tsv", f"g_00001\t{KINASE}"))


def test_one_id_in_two_genomes(tmp_path):
    genomes = [write_fasta(tmp_path / f"{at}.fasta", {"g1": each}) for at, each in enumerate((A, B))]
    with pytest.raises(InputError, match="the id g1 stands for 2 different sequences"):
        joined(*genomes, written(tmp_path / "t.tsv", f"g1\t{KINASE}"))
    digests = {hashlib.md5(A.encode()).hexdigest(): KINASE, hashlib.md5(f"{B}*".encode()).hexdigest(): NUCLEUS}
    matches = (f"g1\t{md5}\t70\tPfam\tPF1\tx\t1\t9\t0\tT\td\t-\t-\t{term}" for md5, term in digests.items())
    protassay.data_build([*genomes, written(tmp_path / "t.tsv", *matches)], task="go", out=tmp_path / "t.parquet")
    table = pl.read_parquet(tmp_path / "t.parquet")
    assert (dict(table.select("sequence", "go_ids").rows()), table["id"].n_unique()) == ({A: [KINASE], B: [NUCLEUS]}, 2)


def test_matches_of_another_genome_are_left_out_and_named(tmp_path, caplog):
    assert terms(joined(BASE, LAYOUTS / "03-other-genome.tsv")) == {"p2": {DNA_BINDING}}
    assert "another sequence's MD5 and are left out: p1" in caplog.text
    with pytest.raises(InputError, match="MD5s fit none of the sequences of p1, p2"):
        joined(write_fasta(tmp_path / "p.fasta", {"p1": A, "p2": B}), LAYOUTS / "03-other-genome.tsv")


@pytest.mark.parametrize(
    "lines",
    [
        (LAYOUTS / "04-negated.tsv").read_text().splitlines(),
        (
            "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier",
            f"1\tp1\t{KINASE}\tIDA\t-",
            f"1\tp1\t{NUCLEUS}\tIDA\tNOT part_of",
        ),
        ("GENE PRODUCT ID,SYMBOL,QUALIFIER,GO TERM", f"p1,NOT,enables,{KINASE}", f"p1,x,not|enables,{NUCLEUS}"),
        (f"p1\t{KINASE}\tenables", f"p1\t{NUCLEUS}\tNOT|located_in"),
        ("id,term,negated", f"p1,{KINASE},false", f"p1,{NUCLEUS},true"),
    ],
)
def test_a_not_row_is_never_a_label(tmp_path, lines):
    assert terms(joined(BASE, written(tmp_path / "t.txt", *lines)))["p1"] == {KINASE}


def test_a_not_row_beside_its_sequence_is_no_label_either(tmp_path):
    rows = [go_row("a", A, [KINASE], qualifier="enables"), go_row("a", A, [NUCLEUS], qualifier="NOT")]
    path = write_rows(tmp_path / "t.jsonl", rows)
    assert (answers(load(path)), terms(joined(path))) == ({"a": [KINASE]}, {"a": {KINASE}})


def test_test_rows_of_a_table_of_ids_stay_out_of_a_base(tmp_path):
    path = written(tmp_path / "t.csv", "id,term,stage", f"p1,{KINASE},train", f"p2,{NUCLEUS},test")
    assert (list(terms(joined(BASE, path))), list(terms(joined(BASE, path, split="all")))) == (["p1"], ["p1", "p2"])


def test_eggnog_2_0_has_more_cells_than_headings():
    records = joined(BASE, LAYOUTS / "10-eggnog-2.0.annotations")
    assert terms(records) == {"p1": {KINASE}, "p2": {DNA_BINDING}, "p3": {PEPTIDASE}}
    assert (records[0].gene, records[0].description, records[0].ec) == ("abcA", "Does a job", {"2.7.1.1"})


def test_enzyme_s_file_renumbers_the_sources(tmp_path, fasta, caplog):
    enzymes = written(tmp_path / "enzyme.dat", "ID   3.6.3.14", "DE   Transferred entry: 7.1.2.2.", "//")
    numbers = written(tmp_path / "ec.tsv", "b\t3.6.3.14", "c\t1.1.1.1")
    assert [set(each.ec) for each in joined(fasta, numbers, enzymes)] == [set(), {"7.1.2.2"}, {"1.1.1.1"}]
    assert "1 transferred EC number (3.6.3.14)" in caplog.text


def test_dead_uniprot_entries_are_skipped_and_named(tmp_path, caplog):
    assert list(terms(joined(LAYOUTS / "11-uniprot-dead.tsv"))) == ["P10001", "P10003"]
    assert "P10002" in caplog.text
    lines = ("Entry\tProtein names\tSequence", f"P1\tKinase\t{A}", "P2\tMerged into P1.\t", "P3\t\t")
    assert source_of(written(tmp_path / "t.tsv", *lines)).skipped == 2
    with pytest.raises(InputError, match="row 3: sequence is empty"):
        joined(written(tmp_path / "t.tsv", *lines[:2], "P4\tKinase\t"))


def test_an_ideal_answer_and_its_distractors():
    dataset = load(LAYOUTS / "14-questions.jsonl")
    assert [len(example.answer.choices) for example in dataset.examples] == [4, 4]
    assert list(answers(dataset).values()) == [["Nucleus"]] * 2
    assert dataset.prompts["p1"].count(dataset.examples[0].question.sequence) == 1


def test_the_ideal_answer_s_place_is_even_and_does_not_depend_on_the_order_of_the_rows(tmp_path):
    lines = [f'q{at},{protein(at, 30)},Which?,A,"[""B"", ""C"", ""D""]"' for at in range(100)]
    places = []
    for rows in (lines, lines[::-1]):
        dataset = load(written(tmp_path / "t.csv", "id,sequence,question,ideal,distractors", *rows))
        assert set(map(tuple, answers(dataset).values())) == {("A",)}
        places.append({example.id: example.answer.position for example in dataset.examples})
    assert places[0] == places[1]
    assert min(map(list(places[0].values()).count, range(4))) > 12


def test_real_label_files_are_read_as_they_are(shared):
    folder = shared / "outside" / "labels"
    classes = ["Cell membrane", "Cytoplasm", "Endoplasmic reticulum", "Golgi apparatus", "Mitochondrion", "Nucleus"]
    found = {}
    for name in ("setHARD.fasta", "scl_rand.fasta", "hpa_testset.csv", "tape_remote_homology.tsv"):
        dataset = load(folder / f"{name}.gz", label_columns=classes if "hpa" in name else ())
        found[name] = len(dataset.examples), len(dataset.training), len(dataset.task.classes.names)
    assert found == {
        "setHARD.fasta": (490, 0, 10),
        "scl_rand.fasta": (3, 115, 9),
        "hpa_testset.csv": (5523, 0, 6),
        "tape_remote_homology.tsv": (718, 12312, 1195),
    }
    caid = load(folder / "caid_disorder_pdb.fasta.gz")
    assert (caid.task.name, len(caid.examples)) == ("residue", 319)


def test_flip_s_validation_rows_of_measured_values_are_training_rows(shared):
    path = shared / "outside" / "regression" / "gb1_two_vs_rest.csv.gz"
    table, splits = pl.read_csv(path), [entry.split for entry in source_of(path).entries]
    assert table["validation"].sum() > 0
    assert splits.count("train") == (table["set"] == "train").sum()
    assert splits.count("test") == (table["set"] == "test").sum()


def test_a_table_built_by_date_has_unique_test_ids_on_real_rows(shared, tmp_path):
    new, old = (next((shared / "outside" / "yeast").glob(f"*{year}*")) for year in (2025, 2019))
    sequences = next((shared / "outside" / "yeast").glob("*.fa*"))
    protassay.data_build([new, sequences], since=old, task="go", out=tmp_path / "t.parquet")
    ids = pl.read_parquet(tmp_path / "t.parquet").filter(split="test")["id"]
    assert (ids.n_unique(), ids.str.ends_with("#LK").sum()) == (len(ids), 118)
