"""The demo's tables, from the bundled samples."""

from pathlib import Path

from protassay.datasets.fragments import write_sample_questions
from protassay.formats.files import BUNDLED, file_digest, write_bytes
from protassay.formats.outputs import Outputs
from protassay.tasks.registry import TASKS

_SAMPLES = BUNDLED / "demo"
_COPIED = {"text": "text", "go": "go", "label": "fragments", "residue": "residues", "choices": "choices"}
_CREDITS = b"""Samples written by `protassay demo`.

Sequences: UniProtKB/Swiss-Prot, January 2014 (CC BY 4.0).
GO annotations: the curators of UniProt, GOA and the Gene Ontology Consortium (CC BY 4.0).
Fragments, residues and their names: Pfam 35 and InterPro, EMBL-EBI (CC0).
"""


def demo_tables(out: Path) -> dict[str, Path]:
    """Return where the table of each task with a sample lies."""
    return {name: out / "data" / f"{name}.parquet" for name in ("mcq", *_COPIED) if name in TASKS}


def write_demo_data(out: Path) -> dict[str, Path]:
    """Return those tables. One more, of questions about GO terms, is for use with `--train`."""
    credits, questions = out / "data" / "CREDITS.md", demo_tables(out)["mcq"]
    copies = {out / "data" / f"{name}.parquet": _SAMPLES / f"{sample}.parquet" for name, sample in _COPIED.items()}
    known = [path for path, sample in copies.items() if path.is_file() and file_digest(path) == file_digest(sample)]
    with Outputs("demo", [credits, questions, *copies], known=known):
        write_bytes(credits, _CREDITS)
        for path, sample in copies.items():
            write_bytes(path, sample.read_bytes())
        if questions.is_file() and questions.stat().st_size and (out / "mcq" / "manifest.json").exists():
            # That run can go on only with the questions that it began with.
            write_bytes(questions, questions.read_bytes())
        else:
            write_sample_questions(_SAMPLES, questions)
    return demo_tables(out)
