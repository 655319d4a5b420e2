import pytest

from protassay import InputError
from protassay.formats.tables import read_table
from protassay.tasks.task import PlainSequences

CLEAN = ">sp|P1|A_B first\nMKVL\nAAG\n>007\nNAN\n"


def read(path):
    return [(row.text("id"), PlainSequences.layout.read_sequence(row)) for row in read_table(path, set()).rows]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(">", "\ufeff> ").encode(),
        b"; a comment\n\n>sp|P1|A_B\tfirst\rmkvl aa-g*\r\r>007\rNAN",
    ],
)
def test_fasta_as_people_save_it(tmp_path, content):
    (tmp_path / "p.fa").write_bytes(content)
    assert read(tmp_path / "p.fa") == [("sp|P1|A_B", "MKVLAAG"), ("007", "NAN")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("MKV\n" + CLEAN, "line 1: expected a FASTA header"), (CLEAN + ">empty\n", "row 6: sequence is empty")],
)
def test_broken_fasta_is_named(tmp_path, content, cause):
    (tmp_path / "p.fa").write_text(content)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "p.fa")
