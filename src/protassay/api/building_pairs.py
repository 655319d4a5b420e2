"""`data build` from a table of labelled fragments."""

from collections.abc import Sequence
from pathlib import Path

from protassay.api.options import DataBuildOptions
from protassay.core.errors import InputError
from protassay.core.progress import announce
from protassay.core.version import __version__
from protassay.datasets.building.manifest import BUILD_FORMAT, BuiltTable, Step, describe_source, write_manifest
from protassay.datasets.fragments import labelled_fragments
from protassay.datasets.reading import DataOptions
from protassay.formats.outputs import Outputs
from protassay.formats.stored import manifest_path
from protassay.formats.table_output import require_table_name, write_table
from protassay.tasks.registry import TASKS

DEFAULT_PAIRS = 20_000


def build_from_fragments(task: str, sources: Sequence[DataOptions], out: Path, options: DataBuildOptions) -> BuiltTable:
    for name in ("since", "evidence", "labels", "binding_gains", "ontology"):
        if options.get(name):
            raise InputError(f"--{name.replace('_', '-')} is for annotation files, and --task {task} takes fragments")
    require_table_name(out)
    fragments, files = labelled_fragments(sources)
    outputs, wanted = Outputs("data build", [out, manifest_path(out)], files), options["pairs"] or DEFAULT_PAIRS
    make_rows = TASKS[task].build_from_fragments
    assert make_rows
    rows = make_rows(fragments, wanted, options["negatives"] or "matched", options["seed"])
    notes = (
        [f"The fragments give only {len(rows):,} pairs, of the {wanted:,} asked for."] if len(rows) < wanted - 1 else []
    )
    built = BuiltTable(
        format=BUILD_FORMAT,
        version=__version__,
        task=task,
        evidence="all",
        ontology=None,
        sources=[describe_source("new", each.data) for each in sources],
        steps=[Step(role="new", unit="fragments", step="read", lost=0, left=len(fragments))],
        rows=len(rows),
        splits={},
        gains=None,
        notes=notes,
    )
    announce(notes)
    with outputs:
        write_table(out, rows, dict.fromkeys(rows[0]))
        return write_manifest(out, built)
