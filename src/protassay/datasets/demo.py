"""The demo's tables, from the bundled samples."""

from pathlib import Path

from protassay.core.errors import InputError
from protassay.datasets.questions.builder import COLUMNS, Builder
from protassay.datasets.questions.fragments import read_fragments
from protassay.datasets.questions.interpro import InterPro
from protassay.formats.files import BUNDLED, make_folder, write_bytes
from protassay.formats.table_output import write_rows
from protassay.tasks import TASKS

_SAMPLES = BUNDLED / "demo"
_COPIED = {"text": "text", "go": "go", "label": "fragments", "residue": "residues", "choices": "choices"}
_CREDITS = b"""Samples written by `protassay demo`, which overwrites them.

Sequences: UniProtKB/Swiss-Prot, January 2014 (CC BY 4.0).
GO annotations: the curators of UniProt, GOA and the Gene Ontology Consortium (CC BY 4.0).
Fragments, residues and their names: Pfam 35 and InterPro, EMBL-EBI (CC0).
"""


def write_demo_data(out: Path) -> dict[str, Path]:
    """Return a table for each task. One more, of questions about GO terms, is for use with `--train`."""
    tables = {name: out / "data" / f"{name}.parquet" for name in ("mcq", *_COPIED)}
    credits = tables["mcq"].with_name("CREDITS.md")
    for path in tables.values():
        if path.exists() and not credits.exists():
            raise InputError(f"{path} exists and is not the demo's; choose another --out")
    make_folder(credits.parent)
    write_bytes(credits, _CREDITS)
    for name, sample in _COPIED.items():
        write_bytes(tables[name], (_SAMPLES / f"{sample}.parquet").read_bytes())
    fragments, _ = read_fragments(_SAMPLES / "fragments.parquet", "Dom", {})
    entries = InterPro.read(_SAMPLES / "entry.list", _SAMPLES / "ParentChildTreeFile.txt")
    write_rows(tables["mcq"], Builder(entries, "Dom").build(fragments), COLUMNS)
    return {name: path for name, path in tables.items() if name in TASKS}
