import pytest

from protassay import InputError
from protassay.tasks.task import shown_truth
from tests.support.tables import KINASE, go_row, load, mcq_row, write_rows


def rows(*ids, split=None, **others):
    return [go_row(row_id, "MKV", [KINASE], split, **others) for row_id in ids]


def ids(dataset):
    return [example.id for example in dataset.examples]


def training_ids(dataset):
    return {
        subtask: [row.protein.id for row in reference] for subtask, reference in dataset.training_by_subtask.items()
    }


def test_test_rows_are_evaluated_and_train_rows_are_the_reference(tmp_path):
    table = [*rows("a", split="Train"), *rows("b", split="TEST"), *rows("c", split="dev"), *rows("d", split="dropped")]
    path = write_rows(tmp_path / "go.jsonl", table)
    assert (ids(load(path)), training_ids(load(path))) == (["b"], {"go": ["a"]})
    assert ids(load(path, split="val")) == ["c"]
    with pytest.raises(InputError, match="its splits are: dropped, test, train, validation"):
        load(path, split="holdout")


def test_rows_lost_to_a_mistyped_split_or_subtask_get_a_note(tmp_path):
    table = rows("a", split="test.", subtask="x") + rows("b", split="tset", subtask="x")
    table += rows("c", split="train", subtask="x") + rows("d", split="train", subtask="X")
    dataset = load(write_rows(tmp_path / "go.jsonl", table))
    assert training_ids(dataset) == {"x": ["x/c"]}
    assert dataset.notes == [
        "1 rows in other splits are not used: tset.",
        "Training rows of subtasks with no example are not used: X.",
    ]


@pytest.mark.parametrize("options", [{"split": "train"}, {"split": "train", "train": True}])
def test_a_table_is_never_its_own_reference(tmp_path, options):
    path = write_rows(tmp_path / "go.jsonl", rows("a", "b", split="train"))
    dataset = load(path, **(options | {"train": path} if "train" in options else options))
    assert (ids(dataset), dataset.training_by_subtask) == (["a", "b"], {})


def test_separate_training_data_replaces_the_table_s_own(tmp_path):
    data = write_rows(tmp_path / "go.jsonl", rows("a", split="train") + rows("b", split="test"))
    whole = write_rows(tmp_path / "whole.jsonl", rows("x", "y"))
    mixed = write_rows(tmp_path / "mixed.jsonl", rows("x", split="train") + rows("y", split="test"))
    assert training_ids(load(data, train=whole)) == {"go": ["x", "y"]}
    assert training_ids(load(data, train=mixed)) == {"go": ["x"]}


def test_plain_fragments_can_train_fragment_questions(questions, tmp_path):
    train = write_rows(tmp_path / "f.jsonl", [{"uid": "f", "interpro_id": "IPR000003", "seq_fragment": "MK|V"}])
    [row] = load(questions, train=train).training_by_subtask["Evo"]
    assert (row.protein.sequence, row.answer) == ("MKV", "IPR000003")


def test_ids_default_to_row_numbers(tmp_path):
    path = write_rows(tmp_path / "go.jsonl", rows(None, split="train") + rows(None, None, split="test"))
    assert ids(load(path)) == ["1", "2"]


def test_repeated_ids_are_numbered_within_a_split(tmp_path):
    table = [mcq_row("u", "MKV", split="train"), *(mcq_row(uid, "MKV") for uid in ("u", "u", "u#3", "u"))]
    assert ids(load(write_rows(tmp_path / "q.jsonl", table))) == ["u", "u#2", "u#3", "u#4"]


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("data/train-00000-of-00001", "data/test-00000-of-00001"),
        ("old_train", "new_test"),
        ("train/0000", "test/0000"),
        ("Training set", "Test set"),
    ],
)
def test_file_names_give_splits(tmp_path, train, test):
    write_rows(tmp_path / f"{train}.jsonl", rows("a"))
    write_rows(tmp_path / f"{test}.jsonl", rows("b"))
    assert (ids(load(tmp_path)), training_ids(load(tmp_path))) == (["b"], {"": ["a"]})


@pytest.mark.parametrize("pattern", ["{subtask}/{split}", "{subtask}_{split}", "{split}/{subtask}"])
def test_file_names_give_subtasks_too(tmp_path, pattern):
    for subtask in ("x", "y"):
        for split in ("train", "test"):
            write_rows(tmp_path / f"{pattern.format(subtask=subtask, split=split)}.jsonl", rows(split))
    assert ids(load(tmp_path)) == ["x/test", "y/test"]
    assert training_ids(load(tmp_path)) == {"x": ["x/train"], "y": ["y/train"]}


def test_each_other_file_is_a_subtask_with_its_own_reference(tmp_path):
    write_rows(tmp_path / "latest.jsonl", rows("a", split="train") + rows("b", "c", "d", split="test"))
    write_rows(tmp_path / "other.jsonl", rows("b", split="test"))
    write_rows(tmp_path / "answers.jsonl", [{"id": "b", "reply": "x"}])
    (tmp_path / "all.fasta").write_text(">b\nMKV\n")
    dataset = load(tmp_path)
    assert training_ids(dataset) == {"latest": ["a"], "other": []}
    assert [example.id for example in dataset.first(3)] == ["latest/b", "latest/c", "other/b"]
    assert len(dataset.notes) == 3


@pytest.mark.parametrize(
    ("name", "content", "example"),
    [
        ("uniprot.tsv", f"Entry\tSequence\tGene Ontology IDs\nP1\tMKV\t{KINASE}\n", ("go", "P1", KINASE)),
        ("caption.jsonl", '["MKV", "A kinase."]\n', ("text", "0", "A kinase.")),
        ("kg25.txt", 'MKVLAAGIWMKVLAAGIW\t"Big" kinase.\n', ("text", "0", '"Big" kinase.')),
        (
            "mol.json",
            '[{"input": "MKV", "output": "No.", "metadata": {"split": "train"}},'
            ' {"input": "```\\nMKV\\n```", "output": "SH3.", "metadata": {"annots": "SH3", "split": "test"}}]',
            ("text", "1", "SH3."),
        ),
    ],
)
def test_published_layouts_are_read_as_they_are(tmp_path, name, content, example):
    (tmp_path / name).write_text(content)
    dataset = load(tmp_path / name)
    [found] = dataset.examples
    assert (dataset.task.name, found.id, shown_truth(dataset.task.truth(found))) == example


def test_columns_and_task_can_be_named(tmp_path):
    path = write_rows(tmp_path / "qa.jsonl", [{"AA": "MKV", "Q": "What?", "A": "This.", "go_ids": [KINASE]}])
    dataset = load(path, task="text", columns={"sequence": "AA", "instruction": "Q", "description": "A"})
    assert dataset.examples[0].question.fields["instruction"] == "What?"
    with pytest.raises(InputError, match="--column instruction=Quest names no column"):
        load(path, columns={"sequence": "AA", "instruction": "Quest"})


@pytest.mark.parametrize("written", ["mkvbzxuoj", " MKV BZX\r\nUOJ*", "MKV--BZX..UOJ"])
def test_sequences_are_read_as_people_paste_them(tmp_path, written):
    path = write_rows(tmp_path / "go.jsonl", [go_row("a", written, [KINASE])])
    assert load(path).examples[0].question.sequence == "MKVBZXUOJ"


def test_dna_that_the_user_insists_on_gets_a_note(tmp_path):
    path = write_rows(tmp_path / "go.jsonl", [go_row("gene", "ATGGCC" * 20, [KINASE])])
    assert load(path, allow_dna=True).notes == ["These sequences look like DNA or RNA, not protein: gene."]


def test_uniprot_s_tsv_serves_both_tasks(tmp_path):
    (tmp_path / "uniprot.tsv").write_text(
        "Entry\tSequence\tGene Ontology IDs\tFunction [CC]\tCatalytic activity\tInterPro\n"
        "P1\tMKV\tGO:0005524; GO:0005634\tFUNCTION: Binds ATP (PubMed:1). {ECO:0000269}.\t"
        "CATALYTIC ACTIVITY: Reaction=ATP = ADP; EC=1.1.1.1;\tIPR000001;\n"
        "P2\tMKL\tGO:0005524\t\t\t\n"
    )
    go, text = load(tmp_path / "uniprot.tsv", context="standard"), load(tmp_path / "uniprot.tsv", task="text")
    assert (go.examples[0].id, list(go.examples[0].answer)) == ("P1", ["GO:0005524", "GO:0005634"])
    prompt = go.task.prompt(go.examples[0].question)
    assert ("IPR000001" in prompt, "Binds" in prompt) == (True, False)
    [described] = text.examples
    assert (described.id, described.answer.text) == ("P1", "Binds ATP. Catalytic activity: ATP = ADP.")
    assert "1 of 2 rows have no description" in text.notes[-1]
