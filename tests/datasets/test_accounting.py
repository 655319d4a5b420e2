"""No column that matters is passed over, and nothing is taken for protein that is not."""

import pytest

import protassay
from protassay import InputError
from tests.support.commands import run
from tests.support.layouts import LAYOUTS, answers, joined, sequences_of, splits_of, written
from tests.support.tables import KINASE, go_row, load, protein, write_fasta, write_rows

PROTEINS = [protein(seed, 60) for seed in range(8)]


def table(path, **columns):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return write_rows(path, [{"sequence": PROTEINS[at], "label": "ab"[at % 2]} | row for at, row in enumerate(rows)])


def test_a_command_says_what_it_read(tmp_path):
    replies = write_rows(tmp_path / "replies.jsonl", [{"id": "4", "reply": "0"}, {"id": "5", "reply": "1"}])
    done = run("score", LAYOUTS / "04-stage.csv", replies, "--out", tmp_path / "run", "--no-baselines", "--json")
    said = "04-stage.csv: task label; sequence, label, split from stage; 6 rows (3 train, 2 test, 1 validation)\n"
    assert (said in done.stderr, "split from stage" in done.stdout) == (True, False)


def test_an_audit_reads_every_column_of_proteins():
    assert protassay.audit(LAYOUTS / "pairs.csv").duplicates == 20
    assert run("audit", LAYOUTS / "pairs.csv", "--fail-above", 0.05).exit_code == 1


@pytest.mark.parametrize(("first", "second"), [("heavy", "light"), ("a", "b")])
def test_an_audit_of_pairs_whose_columns_have_other_names(tmp_path, first, second):
    rows = [
        {first: PROTEINS[0], "label": 1, second: PROTEINS[1], "set": "train"},
        {first: PROTEINS[2], "label": 1, second: PROTEINS[0], "set": "test"},
    ]
    audit = protassay.audit(write_rows(tmp_path / "pairs.jsonl", rows))
    # Columns named a and b are the pair task's; any others are audited protein by protein.
    expected = [("1", "0")] if first == "a" else [("1", None), (f"1:{second}", "0")]
    assert [(each.id, each.closest_id) for each in audit.closest] == expected


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("partner", PROTEINS[4:]),
        ("x", [each.lower() for each in PROTEINS[4:]]),
        ("masked", [each[:20].lower() + each[20:] for each in PROTEINS[4:]]),
        ("chains", [PROTEINS[4:6]] * 4),
        ("epitope", ["GILGFVFTL", "NLVPMVATV", "GILGFVFTL", ""]),
    ],
)
def test_other_commands_stop_at_a_second_column_of_proteins(tmp_path, name, cells):
    path = table(tmp_path / "pairs.jsonl", **{name: cells})
    with pytest.raises(InputError, match=f"{name} holds sequences too.*--ignore-column {name}"):
        load(path)
    assert len(load(path, ignored_columns=[name]).examples) == 4


@pytest.mark.parametrize(
    "cells",
    [
        [each[10:40] for each in PROTEINS[:4]],
        [f"--{each}MKV" for each in PROTEINS[:4]],
        ["ATGGCC" * 30] * 4,
        ["HHHEEECCCC" * 6] * 4,
        ["SECRETED", "PLASTID", "PERIPLASM", "MEMBRANE"],
        ["PUTATIVE UNCHARACTERIZED PROTEIN OF UNKNOWN FUNCTION"] * 4,
        ["a kinase that acts in the liver and the kidney"] * 4,
        ["valid", "invalid", "valid", "valid"],
        ["Val", "Ala", "Val", "Gly"],
    ],
)
def test_columns_that_only_look_like_proteins_or_marks_are_left_alone(tmp_path, cells):
    assert len(load(table(tmp_path / "t.jsonl", other=cells)).examples) == 4


@pytest.mark.parametrize(
    "columns",
    [
        {"stage": ["train", "valid", "test"]},
        {"Used for": ["Training", "Dev", "TESTING"]},
        {"set": ["train", "train", "test"], "validation": [None, True, None]},
        {"set": ["train", "train", "test"], "validation": ["FALSE", "TRUE", "FALSE"]},
        {"is_test": [0, 0, 1], "is_val": [0, 1, 0]},
        {"split": ["train", "train", "test"], "validation": [False, True, False]},
        {"split": ["", "", ""], "subset": ["train", "val", "test"], "valid": [True] * 3},
    ],
)
def test_train_and_test_marks_are_read_under_any_name(tmp_path, columns):
    assert splits_of(table(tmp_path / "t.jsonl", **columns)) == ["train", "validation", "test"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"random": ["train", "test"], "hard": ["test", "train"]}, "random, hard disagree"),
        ({"part": ["train", "test_family"]}, "part include test_family"),
        ({"part": ["test", ""]}, "row 2: part holds train and test marks, but none"),
        ({"set": ["train", "test"], "is_test": [1, 0]}, "row 1 in both test and train"),
        ({"split": ["0", "1"], "set": ["train", "test"]}, "split, set disagree"),
        ({"split": ["train", "test"], "stage": ["test", "train"]}, "split, stage disagree"),
    ],
)
def test_unclear_marks_are_named(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        load(table(tmp_path / "t.jsonl", **columns))


def test_marks_that_contradict_the_file_s_name_are_named(tmp_path):
    path = table(tmp_path / "test.jsonl", origin=["train", "train"])
    with pytest.raises(InputError, match="origin disagree with the file's name"):
        load(path)
    assert splits_of(path, ignored_columns=["Origin"]) == ["test", "test"]


def test_the_user_s_choice_of_marks_decides(tmp_path):
    path = table(tmp_path / "t.jsonl", stage=["test", "train"], split=["train", "test"])
    assert [list(answers(load(path, columns={"split": name}))) for name in ("split", "stage")] == [["1"], ["0"]]


@pytest.mark.parametrize("name", ["split.csv", "split.parquet"])
def test_a_new_split_replaces_the_marks_that_the_table_had(tmp_path, name):
    path = table(tmp_path / "t.jsonl", set=["train"] * 7 + ["test"], validation=[True] * 4 + [None] * 4)
    protassay.split(path, out=tmp_path / name, test_size=0.5, validation_size=0.125)
    splits = splits_of(tmp_path / name)
    assert sorted(splits) == ["test"] * 4 + ["train"] * 3 + ["validation"]
    assert splits_of(tmp_path / name, columns={"split": "set"}) == splits


def test_training_rows_are_scored_only_on_request(tmp_path):
    validated = load(table(tmp_path / "a.jsonl", split=["train", "train", "valid"]))
    assert (list(answers(validated)), len(validated.training), validated.split) == (["2"], 2, "validation")
    assert list(answers(load(table(tmp_path / "b.jsonl", split=["train", "holdout"])))) == ["1"]
    for path in (table(tmp_path / "c.jsonl", split=["train"] * 2), table(tmp_path / "train.jsonl", other=[1, 2])):
        with pytest.raises(InputError, match="only training rows; to score those, add --split train"):
            load(path)
        assert len(load(path, split="train").examples) == 2
    with pytest.raises(InputError, match="choose one of test_a, test_b with --split"):
        load(table(tmp_path / "d.jsonl", split=["train", "test_a", "test_b"]))
    with pytest.raises(InputError, match='no row is in the split "test"'):
        load(tmp_path / "a.jsonl", split="test")


def test_saprot_s_letters_leak_like_plain_ones():
    audit = protassay.audit(LAYOUTS / "01-paired.csv", train=LAYOUTS / "01-plain.fasta")
    assert (audit.related, audit.duplicates) == (1, 3)


@pytest.mark.parametrize("spelled", ["M#K#V#L#", "Md Kp V# Lv", "MdKpVvLv*", "MetLysValLeu", "Mkvl"])
def test_other_spellings_of_residues(tmp_path, spelled):
    assert sequences_of(write_fasta(tmp_path / "p.fasta", {"a": spelled})) == ["MKVL"]


@pytest.mark.parametrize(
    "sequences",
    [[PROTEINS[0], "ATGGCCAAG" * 9], ["augcgu" * 8], ["ATGGCCRYN" + "ACGT" * 20], ["ACGTTGCAATGCCGATAGCT"] * 3],
)
def test_dna_is_refused_unless_the_user_insists(tmp_path, sequences):
    path = write_fasta(tmp_path / "p.fasta", dict(enumerate(sequences)))
    for command in (
        ("search", path, path, "--out", tmp_path / "hits.tsv"),
        ("split", path, "--out", tmp_path / "s.csv"),
    ):
        done = run(*command)
        assert (done.exit_code, "like DNA or RNA" in done.stderr, "--allow-dna" in done.stderr) == (2, True, True)
    assert sequences_of(path, allow_dna=True) == [each.upper() for each in sequences]


@pytest.mark.parametrize("peptides", [["GATTACA"], ["CATGAGC", "GILGFVFTL"] * 9, ["GA" * 40, "N" * 50, "AATGGN" * 9]])
def test_short_and_repetitive_peptides_are_not_dna(tmp_path, peptides):
    assert sequences_of(write_fasta(tmp_path / "p.fasta", dict(enumerate(peptides)))) == peptides


@pytest.mark.parametrize("name", ["spilt", "description"])
def test_a_column_option_that_is_not_used_is_an_error(tmp_path, name):
    path = write_rows(tmp_path / "go.jsonl", [go_row("a", "MKV", [KINASE], note="x")])
    with pytest.raises(InputError, match=f"--column {name}=note would not be used"):
        load(path, columns={name: "note"})
    assert load(path, columns={name: "note"}, named_columns=[name]).examples


def test_a_column_option_may_be_meant_for_one_of_several_sources(tmp_path):
    sources = write_fasta(tmp_path / "p.fa", {"a": "MKV"}), written(tmp_path / "t.csv", "n,locus,fn", f"1,a,{KINASE}")
    assert joined(*sources, columns={"id": "locus", "go_ids": "fn"})[0].go == {KINASE}
    with pytest.raises(InputError, match="--column nmae=n would not be used"):
        joined(*sources, columns={"id": "locus", "go_ids": "fn", "nmae": "n"})


def test_a_column_that_is_read_may_have_no_twin(tmp_path):
    with pytest.raises(InputError, match='two columns are named "label"'):
        load(written(tmp_path / "t.csv", "sequence,label,Label", "MKV,a,b"))
