import gzip

import pytest

from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.formats.structure_folders import read_structures, structures_in
from protassay.formats.three_di import read_3di
from tests.support.backbones import pdb_text
from tests.support.tables import protein

gemmi = pytest.importorskip("gemmi")

FIRST, SECOND = "M" + protein("first", 49), protein("second", 60)
ONE_CHAIN = pdb_text({"A": FIRST})


def three_di(folder, name, sequence):
    return structures_in(folder, [Protein(name, sequence)])[0]


@pytest.fixture
def expected(tmp_path_factory):
    (path := tmp_path_factory.mktemp("plain") / "x.pdb").write_text(ONE_CHAIN)
    [read] = read_structures(path)
    assert (read.id, read.sequence, len(read.structure)) == ("x", FIRST, 50)
    assert len(set(read.structure)) > 4
    return read.structure


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_3di_is_foldseeks(shared, suffix):
    folder = shared / "outside" / "structure"
    lines = gzip.decompress((folder / "files_foldseek_3di.fasta.gz").read_bytes()).decode().splitlines()
    theirs = {
        name[1:].split()[0].replace("_MODEL_1_", "_"): text for name, text in zip(lines[::2], lines[1::2], strict=True)
    }
    pairs = []
    for path in (folder / "files").glob(f"*.{suffix}.gz"):
        for ours in read_structures(path) if not path.name.startswith("4gxy") else ():
            if expected := theirs.get(ours.id) or theirs.get(f"{ours.id}_A"):
                pairs += zip(ours.structure, expected, strict=True)
    assert len(pairs) > 4500
    assert sum(ours == expected for ours, expected in pairs) >= 0.999 * len(pairs)


@pytest.mark.parametrize(
    ("row", "file"),
    [
        ("P12345", "AF-P12345-F1-model_v4.pdb.gz"),
        ("sp|P12345|AATM_RABIT", "P12345.PDB"),
        ("1ABC", "ab/pdb1abc.ent"),
        ("1abc_A", "1abc.cif"),
        ("g1.t1", "g1.t1.cif.gz"),
    ],
)
def test_files_are_found_as_databases_name_them(tmp_path, expected, row, file):
    text = ONE_CHAIN
    if ".cif" in file:
        (structure := gemmi.read_pdb_string(text)).setup_entities()
        text = structure.make_mmcif_document().as_string()
    (path := tmp_path / file).parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if file.endswith(".gz") else text.encode())
    assert structures_in(tmp_path, [Protein("other", SECOND), Protein(row, FIRST)]) == ["", expected]


@pytest.mark.parametrize(
    "text",
    [
        ONE_CHAIN.replace("\n", "\r\n"),
        ONE_CHAIN.replace("MET", "MSE"),
        ONE_CHAIN.replace("HIS", "HSD").replace("CYS", "CYX"),
        "\n".join(line[:54] for line in ONE_CHAIN.splitlines()),
        ONE_CHAIN.replace("END", "HETATM  999 CA    CA A 300       1.000   1.000   1.000  1.00  0.00          CA\nEND"),
    ],
    ids=["CRLF", "selenomethionine", "force fields' names", "coordinates only", "calcium"],
)
def test_a_file_reads_the_same_as_other_programs_save_it(tmp_path, expected, text):
    (tmp_path / "x.pdb").write_bytes(text.encode())
    assert read_structures(tmp_path) == [Protein("x", FIRST, expected)]


def test_a_row_gets_the_chain_that_has_its_residues_or_that_its_id_names(tmp_path):
    (tmp_path / "x.pdb").write_text(pdb_text({"A": FIRST, "B": SECOND, "C": SECOND}))
    chains = {each.id: each.structure for each in read_structures(tmp_path)}
    assert three_di(tmp_path, "x", SECOND) == chains["x_B"] != chains["x_C"] == three_di(tmp_path, "x_C", SECOND)
    with pytest.raises(InputError, match="chain A has 50 residues, and the row 60"):
        three_di(tmp_path, "x_A", SECOND)


def test_unresolved_residues_are_unknown_states(tmp_path):
    (tmp_path / "x.pdb").write_text(pdb_text({"A": FIRST}, unresolved={0, 1, 20, 21, 22}))
    states = three_di(tmp_path, "x", FIRST)
    assert [place for place, state in enumerate(states) if state == "X"] == [0, 1, 20, 21, 22]
    assert three_di(tmp_path, "x", FIRST[2:20] + FIRST[23:]) == states.replace("X", "")


@pytest.mark.parametrize(
    ("text", "sequence", "cause"),
    [
        (ONE_CHAIN, "W" + FIRST[1:], 'not those of the row "x": chain A has M at position 1, and the row W'),
        (ONE_CHAIN, FIRST[:-1], "chain A has 50 residues, and the row 49"),
        (ONE_CHAIN[: len(ONE_CHAIN) // 2], FIRST, "residues, and the row 50|no whole PDB"),
        ("".join(line for line in ONE_CHAIN.splitlines(True) if " CA " in line), FIRST, "only CA atoms"),
        ("<html>Not found</html>\n", FIRST, "holds no atoms|no whole PDB"),
        ("", FIRST, "holds no atoms|no whole PDB"),
    ],
    ids=["a mutant", "a shorter row", "cut short", "CA only", "a web page", "empty"],
)
def test_a_file_that_is_not_the_rows_is_named(tmp_path, text, sequence, cause):
    (tmp_path / "x.pdb").write_text(text)
    with pytest.raises(InputError, match=rf"x\.pdb: .*({cause})"):
        three_di(tmp_path, "x", sequence)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("DVP", "3 letters for 4"), ("DV7L", '"7" at position 3'), ("MKVL", "repeats"), ("AdKvVpLl", "other residues")],
)
def test_a_bad_3di_cell_says_why(cell, cause):
    with pytest.raises(ValueError, match=cause):
        read_3di(cell, "MKVL")
