import os
import shutil
import subprocess
import sys

import pytest

from protassay.formats import cache
from protassay.formats.cache import read_entry, write_entry
from protassay.formats.files import BUNDLED


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTASSAY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    "damage", [lambda old: old[:-1], lambda old: old + b"0", lambda old: old.replace(b"0.25", b"0.75"), lambda old: b""]
)
def test_a_damaged_entry_is_not_read(folder, damage):
    write_entry("scores/a", b"fmax\n0.25")
    assert read_entry("scores/a") == b"fmax\n0.25"
    [path] = folder.rglob("*.entry")
    path.write_bytes(damage(path.read_bytes()))
    assert read_entry("scores/a") is None


def test_an_entry_under_anothers_name_is_not_read(folder):
    write_entry("first/a", b"1")
    write_entry("second/a", b"2")
    shutil.copy(*sorted(folder.rglob("*.entry")))
    assert (read_entry("first/a"), read_entry("second/a")) == (b"1", None)


@pytest.mark.slow
def test_changed_code_does_not_read_what_the_old_code_kept(tmp_path):
    def read():
        program = "from protassay.formats.cache import read_entry; print(read_entry('hits/a'))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).strip()

    write_entry("hits/a", b"kept")
    shutil.copytree(BUNDLED.parent, tmp_path / "protassay", ignore=shutil.ignore_patterns("__pycache__"))
    assert read() == "b'kept'"
    with (tmp_path / "protassay" / "alignment" / "relation.py").open("a") as source:
        source.write("_MAX_EVALUE = 1\n")
    assert read() == "None"


def test_a_full_cache_drops_what_was_used_longest_ago_and_no_other_file(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2500)
    for age, name in enumerate("ab"):
        write_entry(f"{name}/1", bytes(1000))
        os.utime(next((folder / name).iterdir()), (age, age))
    (own := folder / "a" / "notes.entry").write_bytes(bytes(5000))
    assert read_entry("a/1")
    write_entry("c/1", bytes(1000))
    assert [bool(read_entry(f"{name}/1")) for name in "abc"] == [True, False, True]
    assert own.exists()
