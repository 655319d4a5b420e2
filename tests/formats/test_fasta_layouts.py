"""FASTA that holds more than sequences, or was damaged on its way."""

import pytest

import protassay
from protassay import InputError
from protassay.datasets.reading import Reading
from protassay.datasets.sources import stream_proteins
from protassay.formats.headers import read_header
from tests.support.commands import run
from tests.support.layouts import LAYOUTS, answers, joined, sequences_of, source_of, splits_of, written
from tests.support.tables import KINASE, load, protein, write_fasta

A, B, C = protein(1, 70), protein(2, 70), protein(3, 70)
BROKEN_OFF = "Error encountered when streaming data. Please try again later."


def streamed(path):
    return [each.sequence for each in stream_proteins(path, Reading())]


def test_a_training_file_that_was_joined_with_no_newline_cannot_pass_an_audit():
    command = ("audit", LAYOUTS / "00-base.fasta", "--train", LAYOUTS / "01-glued.fasta")
    audit = protassay.audit(command[1], train=command[3])
    assert (audit.training, audit.duplicates) == (3, 1)
    assert run(*command, "--fail-above", 0.01).exit_code == 1


@pytest.mark.parametrize("read", [sequences_of, streamed])
@pytest.mark.parametrize("joint", ["", "*", "\ufeff", " "])
def test_glued_records_are_parted(tmp_path, read, joint):
    path = written(tmp_path / "p.fasta", ">a 5'->3' nuclease", A[:60], f"{A[60:]}{joint}>b", f"{B}{joint}>c", C)
    assert read(path) == [A, B, C]


def test_skipped_records_are_counted(tmp_path):
    assert source_of(write_fasta(tmp_path / "p.fasta", {"a": A, "b": "", "c": "MK7V"})).skipped == 2


@pytest.mark.parametrize("read", [sequences_of, streamed, joined])
@pytest.mark.parametrize(
    "lines",
    [
        (">a", A, "", BROKEN_OFF),
        (">a", A + BROKEN_OFF, ">b", B),
        ("Entry\tSequence", f"a\t{A}", BROKEN_OFF),
        ("Sequence", A, BROKEN_OFF),
    ],
)
def test_a_download_that_uniprot_broke_off_is_refused(tmp_path, read, lines):
    with pytest.raises(InputError, match=r"line \d: UniProt broke this download off"):
        read(written(tmp_path / "uniprot.txt", *lines))


@pytest.mark.parametrize(
    "lines", [(f"a\t{KINASE}", BROKEN_OFF), ("ID   A_B", "AC   P1;", f"     {A}", "//", BROKEN_OFF)]
)
def test_annotations_that_uniprot_broke_off_are_refused(tmp_path, lines):
    with pytest.raises(InputError, match="UniProt broke this download off"):
        joined(written(tmp_path / "uniprot.txt", *lines))


@pytest.mark.parametrize("read", [sequences_of, streamed])
def test_a_line_of_labels_is_no_part_of_the_sequence(read):
    assert read(LAYOUTS / "02-three-line.fasta") == read(LAYOUTS / "01-plain.fasta")


@pytest.mark.parametrize(
    "labels", ["I" * 70, "S" * 20 + "O" * 50, "CCHHHHHEEE" * 7, "-" * 10 + "1" * 60, ",".join("01" * 35)]
)
def test_labels_below_a_sequence_are_its_label_column(tmp_path, labels):
    source = source_of(written(tmp_path / "p.fasta", ">a", A, labels, ">b", B, labels, ">c", C, "-" * 70))
    found = [(entry.row.text("sequence"), entry.row.text("label")) for entry in source.entries]
    assert found == [(A, labels), (B, labels), (C, "-" * 70)]


def test_wrapped_labels_and_a_labelled_file_joined_to_a_plain_one(tmp_path):
    wrapped = written(tmp_path / "a.fasta", ">a", A[:60], A[60:], "H" * 60, "C" * 10)
    joined_to = written(tmp_path / "b.fasta", ">b", B, ">c", C, ">a", A + "MK", "S" * 12 + "O" * 60)
    assert (sequences_of(wrapped), sequences_of(joined_to)) == ([A], [B, C, A + "MK"])


@pytest.mark.parametrize("second_line", [B[:60], "Q" * 60, "GS" * 30])
def test_a_protein_of_two_full_lines_stays_whole(tmp_path, second_line):
    assert sequences_of(written(tmp_path / "p.fasta", ">a", A[:60], second_line)) == [A[:60] + second_line]


def test_labels_of_another_length_are_named(tmp_path):
    path = written(tmp_path / "p.fasta", ">a", A, "H" * 70, ">b", B, "H" * 70, ">c", C, "H" * 69)
    with pytest.raises(InputError, match="row 7: the labels below the sequence of c"):
        sequences_of(path)


def test_a_split_keeps_the_labels_below_the_sequences(tmp_path):
    lines = [line for at in range(10) for line in (f">p{at}", protein(at, 90), "1" * at + "0" * (90 - at))]
    protassay.split(written(tmp_path / "p.fasta", *lines), out=tmp_path / "split.fasta")
    assert [entry.row.text("label") for entry in source_of(tmp_path / "split.fasta").entries] == lines[2::3]


def test_biotrainer_s_fields_give_the_classes_and_the_split():
    dataset = load(LAYOUTS / "12-headers.fasta")
    assert (len(dataset.examples), sorted(dataset.task.classes.names)) == (2, ["Cell_membrane", "Nucleus"])


@pytest.mark.parametrize(
    "headers",
    [
        ("a TARGET=x SET=train VALIDATION=False", "b SET=train VALIDATION=True TARGET=x", "c TARGET=y SET=test"),
        ("a|label=x|set=train", "b|label=x|set=val", "c|label=y|set=test"),
        ("a|x|training", "b|x|validation", "c|y|testing"),
        ("a x-M", "b x-S val", "c y-U new_test_set"),
    ],
)
def test_header_fields_by_name_and_by_place(tmp_path, headers):
    path = write_fasta(tmp_path / "p.fasta", zip(headers, (A, B, C), strict=True))
    assert (splits_of(path), list(answers(load(path)).values())) == (["train", "validation", "test"], [["y"]])


def test_any_field_can_be_named_by_its_number(tmp_path):
    path = write_fasta(tmp_path / "p.fasta", {"a|ARCHAEA|SP|2": A, "b|EUKARYA|TAT|0": B})
    assert answers(load(path, columns={"id": "field1", "label": "field3"})) == {"a": ["SP"], "b": ["TAT"]}
    with pytest.raises(InputError, match="--column label=field2"):
        load(path)


def test_a_dot_is_a_stop_unless_the_file_is_an_alignment(tmp_path):
    [stopped] = streamed(LAYOUTS / "07-dot-stop.fasta")
    assert (len(stopped), stopped[40]) == (90, "X")
    assert sequences_of(write_fasta(tmp_path / "a.fasta", {"a": "MK.VL.", "b": "MKVLEE"})) == ["MKXVL", "MKVLEE"]
    assert sequences_of(write_fasta(tmp_path / "b.fasta", {"a": "MK.VLE", "b": "MKV--E"})) == ["MKVLE", "MKVE"]


@pytest.mark.parametrize("name", ["05-tildes.fasta", "06-ncbi-nr.fasta"])
def test_databases_protein_names(name):
    names = [record.name.lower() for record in joined(LAYOUTS / name, LAYOUTS / "00-terms.tsv")]
    assert names == ["hexokinase", "alcohol dehydrogenase", "trypsin"]


@pytest.mark.parametrize(
    ("header", "gene"),
    [
        ("x 2.7.1.1~~~hxk~~~Hexokinase", "hxk"),
        ("x hxk~~~Hexokinase~~~EC:2.7.1.1,COG:COG5026", "hxk"),
        ("x 90~~~80~~~80~~~hxk~~~Hexokinase~~~", "hxk"),
        ("x Hexokinase [Bacillus cereus] >WP_2.1 other protein [Bacillus subtilis]", ""),
        ("x RecName: Full=Hexokinase [Bos taurus]", ""),
        ("UniRef50_P1 Hexokinase n=12 Tax=Bacteria TaxID=2 RepID=A_B", ""),
        ("1abc_A mol:protein length:154  Hexokinase", ""),
    ],
)
def test_more_spellings_of_a_name(header, gene):
    assert read_header(header)[:2] == ("Hexokinase", gene)
