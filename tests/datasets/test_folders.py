"""A folder is read whole or not at all, and in the splits that its card gives."""

import zipfile
from pathlib import Path

import polars as pl
import pytest

import protassay
from protassay.datasets.reading import Reading
from protassay.datasets.sources import read_source
from protassay.tasks.task import PlainSequences
from tests.support.tables import NUCLEUS, protein


@pytest.fixture
def folder(tmp_path):
    def folder(*names, card=None):
        """Each file holds one protein, whose id is the file's name."""
        for name in names:
            (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"id,sequence,go_ids\n{name},{protein(name)},{NUCLEUS}\n")
        if card:
            (tmp_path / "set" / "README.md").write_text(f"---\nlicense: mit\nconfigs:\n{card}\n---\n# A card\n")
        return tmp_path / "set"

    return folder


def placed(path):
    entries = read_source(path, [PlainSequences], Reading(), needs_labels=False).entries
    return sorted((entry.row.text("id"), entry.split, entry.subtask) for entry in entries)


@pytest.mark.parametrize(
    ("shards", "missing"),
    [
        (["train-00000-of-00003.csv"], "train-00001-of-00003.csv, train-00002-of-00003.csv"),
        (["train-00000-of-00002-0a1b2c3d4e5f6071.csv"], "train-00001-of-00002.csv"),
        (["train/part_1_of_3.csv", "train/part_3_of_3.csv"], "part_2_of_3.csv"),
        (["a/train-0-of-2.csv", "b/train-1-of-2.csv"], "train-1-of-2.csv"),
    ],
)
def test_a_folder_that_lacks_a_shard_is_refused(folder, shards, missing):
    with pytest.raises(protassay.InputError, match=rf"the download is incomplete \(missing: {missing}\)"):
        protassay.audit(folder("test.csv", *shards))


def test_so_is_a_zip_file(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for path in folder("test.csv", "train-00000-of-00002.csv").iterdir():
            archive.write(path, path.name)
    with pytest.raises(protassay.InputError, match="1 of the 2 shards"):
        placed(tmp_path / "set.zip")


@pytest.mark.parametrize(
    "names",
    [
        ["train-00000-of-00002-0a1b2c3d4e5f6071.csv", "train-00001-of-00002-ffffffff00000000.csv"],
        ["train-1-of-2.csv", "train-2-of-2.csv"],
        ["train_fold_1_of_5.csv"],
    ],
)
def test_whole_sets_of_shards_and_single_folds_are_read(folder, names):
    assert placed(folder(*names)) == [(name, "train", "") for name in names]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("train_b.csv.crdownload", "id,seq", "unfinished download"),
        ("train.csv.aria2", "\0", "unfinished download"),
        ("train_b.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "git lfs pull"),
    ],
)
def test_what_an_unfinished_download_leaves_is_refused(folder, name, content, cause):
    (folder("train.csv", "test.csv") / name).write_text(content)
    with pytest.raises(protassay.InputError, match=cause):
        placed(folder())


def test_a_glob_takes_the_files_that_it_names(folder):
    root = folder("test.csv", "train-0-of-3.csv", "train-1-of-3.csv")
    assert [name for name, *_ in placed(root / "train-[01]*")] == ["train-0-of-3.csv", "train-1-of-3.csv"]
    with pytest.raises(protassay.InputError, match="2 of the 3 shards"):
        placed(root / "train-*.csv")
    with pytest.raises(protassay.InputError, match="matches no file"):
        placed(root / "*.parquet")


@pytest.mark.parametrize(
    ("name", "split"),
    [("eval.csv", "test"), ("my_evaluation/a.csv", "test"), ("eval/dev.csv", "validation"), ("evalue.csv", None)],
)
def test_eval_in_a_name_means_test(folder, name, split):
    assert {name: its_split for name, its_split, _ in placed(folder("train.csv", name))}[name] == split


CARDS = {
    "list": "- config_name: default\n  data_files:\n"
    "  - {split: train, path: data/a.csv}\n  - {split: test, path: data/train.csv}",
    "mapping": "- config_name: default\n  data_files: {train: [data/a.*], eval: '**/t*.csv'}",
    "data_dir": "- config_name: x\n  data_dir: ./data\n  data_files: {training: a.csv, testing: train.csv}",
}


@pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)
@pytest.mark.parametrize("inside", ["", "data", "data/../data"])
def test_a_card_gives_the_splits_whatever_the_files_are_called(folder, card, inside):
    root = folder("data/a.csv", "data/train.csv", "data/old.csv", card=card)
    assert placed(root / inside) == [("data/a.csv", "train", ""), ("data/train.csv", "test", "")]


def test_a_card_s_test_rows_are_not_exported_for_training(folder, out):
    protassay.export(folder("data/a.csv", "data/train.csv", card=CARDS["list"]), to="trl", out=out, baselines=False)
    for split, name in (("train", "data/a.csv"), ("test", "data/train.csv")):
        [[message]] = pl.read_parquet(out / f"{split}.parquet")["prompt"].to_list()
        assert protein(name) in message["content"]


def test_a_card_saved_on_windows_is_followed(folder):
    card = folder("data/a.csv", "data/train.csv", card=CARDS["list"]) / "README.md"
    card.write_bytes(card.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert [split for _, split, _ in placed(card.parent)] == ["train", "test"]


def test_configs_are_subtasks_and_may_share_a_file(folder):
    card = "\n".join(
        f"- config_name: {name}\n  data_files: {{train: pool.csv, test: '{test}'}}"
        for name, test in (("all", "[xy].csv"), ("easy", "x.csv"), ("hard", "y.csv"))
    )
    assert placed(folder("pool.csv", "x.csv", "y.csv", card=card)) == [
        ("pool.csv", "train", "easy"),
        ("pool.csv", "train", "hard"),
        ("x.csv", "test", "easy"),
        ("y.csv", "test", "hard"),
    ]


def test_a_split_of_another_name_is_neither_trained_on_nor_mixed_with_the_test(folder):
    card = "- config_name: default\n  data_files: {train: a.csv, test: b.csv, eval: c.csv, holdout: d.csv}"
    splits = [split for _, split, _ in placed(folder("a.csv", "b.csv", "c.csv", "d.csv", card=card))]
    assert splits == ["train", "test", "eval", "holdout"]


@pytest.mark.parametrize("files", ["'*.csv'", "{train: train.csv, test: test_*}"])
def test_names_still_count_where_the_card_says_no_more(folder, files):
    root = folder("train.csv", "test_a.csv", "test_b.csv", card=f"- config_name: default\n  data_files: {files}")
    assert placed(root) == [("test_a.csv", "test", "a"), ("test_b.csv", "test", "b"), ("train.csv", "train", "")]


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (CARDS["list"], r"names data/a\.csv for train, but there is no such file"),
        ("- data_files: [{split: train}]", "its configs cannot be read"),
        ("- data_files: [", "its configs cannot be read"),
    ],
)
def test_a_card_that_cannot_be_followed_is_an_error(folder, card, cause):
    with pytest.raises(protassay.InputError, match=cause):
        placed(folder("data/train.csv", card=card))


@pytest.mark.slow
def test_the_splits_are_those_of_the_hub_s_own_library(folder, tmp_path):
    datasets = pytest.importorskip("datasets", reason='needs the test extra: pip install ".[test]"')
    root = folder("data/a.csv", "data/train.csv", "data/old.csv", card=CARDS["list"])
    files = datasets.load_dataset_builder(str(root), cache_dir=str(tmp_path / "cache")).config.data_files
    theirs = [(Path(path).relative_to(root).as_posix(), split, "") for split, paths in files.items() for path in paths]
    assert placed(root) == sorted(theirs)
