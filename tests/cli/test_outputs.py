"""What each command does with an output that cannot be written."""

import resource
from pathlib import Path

import pytest

from protassay.formats.files import BUNDLED
from tests.support.commands import run
from tests.support.families import family_rows
from tests.support.tables import write_rows

KB = Path(__file__).parents[1] / "fixtures" / "kb-format-1" / "kb"
SAMPLES = BUNDLED / "demo"
INTERPRO = ("--entries", SAMPLES / "entry.list", "--tree", SAMPLES / "ParentChildTreeFile.txt", "--annotation=Dom")
COMMANDS = {
    "run": ["eval", "go.jsonl"],
    "report": ["report", KB.parents[1] / "run-format-1" / "go"],
    "audit": ["audit", "go.jsonl"],
    "split.parquet": ["split", "go.jsonl", "--test-size", 0.2],
    "hits.tsv": ["search", "go.jsonl", "go.jsonl"],
    "kb": ["kb", "build", "go.jsonl"],
    "annotations.parquet": ["annotate", "go.jsonl", "--kb", KB],
    "questions.csv": ["mcq", "build", SAMPLES / "fragments.parquet", *INTERPRO],
    "export": ["export", "go.jsonl", "--to", "trl"],
}


@pytest.fixture(autouse=True)
def _data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(Path("go.jsonl"), family_rows(10, 3) + family_rows(10, 1, "test"))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.slow
def test_a_full_disk_gives_one_line_and_leaves_the_earlier_output_whole(name):
    assert run(*COMMANDS[name], "--out", name).exit_code == 0
    before, limits = files(), resource.getrlimit(resource.RLIMIT_FSIZE)
    # Python ignores the signal, so a write past this size fails as it does on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        done = run(*COMMANDS[name], "--out", name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.exit_code == 2
    assert "cannot be written" in done.stderr.splitlines()[-1]
    assert files() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_an_unwritable_output_fails_before_any_search(name, monkeypatch):
    monkeypatch.setattr("protassay.alignment.residues.mask_repeats", None)
    done = run(*COMMANDS[name], "--out", f"go.jsonl/{name}")
    assert done.exit_code == 2
    assert "cannot be used as a folder" in done.stderr
