"""`data build`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from protassay.api.arguments import data_options, local, public, several
from protassay.api.options import Data, DataBuildOptions
from protassay.core.errors import InputError, excerpt
from protassay.core.progress import announce
from protassay.core.text import AnyPath
from protassay.core.version import __version__
from protassay.datasets.building.builder import column_types, table_by_date, whole_table
from protassay.datasets.building.manifest import (
    BUILD_FORMAT,
    ONTOLOGY_CREDIT,
    BuiltTable,
    SourceFile,
    describe_source,
    write_manifest,
)
from protassay.datasets.building.proteins import Funnel, read_proteins
from protassay.datasets.dataset import DataOptions
from protassay.datasets.questions.provenance import manifest_path
from protassay.formats.cache import local_copy
from protassay.formats.obo import BUNDLED_ONTOLOGY
from protassay.formats.outputs import Outputs
from protassay.formats.records import EvidenceFilter
from protassay.formats.table_output import require_table_name, write_table
from protassay.tasks import TASKS
from protassay.tasks.building import RowMaker, RowOptions


@public
def data_build(
    sources: Data | Sequence[Data], *, task: str, out: AnyPath, **options: Unpack[DataBuildOptions]
) -> BuiltTable:
    """Write a task's table from UniProt, GAF and other annotation files, with a manifest: `protassay data build`."""
    kind, path = _row_maker(task), local(out)
    given = {
        role: [replace(data_options(each, options), split="all") for each in several(files)]
        for role, files in (("new", sources), ("old", options["since"]))
    }
    if not given["new"]:
        raise InputError("no source is given")
    by_date = bool(given["old"])
    codes = options["evidence"] or ("experimental" if by_date and kind.evidence_of else "all")
    evidence = replace(EvidenceFilter.parse(codes), covers_comments=kind.evidence_of == "comments")
    require_table_name(path)
    outputs = Outputs("data build", [path, manifest_path(path)], [options, *_files_in(given["new"] + given["old"])])
    files = [describe_source(role, each.data) for role in given for each in given[role]]
    _require_order(files)

    new_funnel, old_funnel = Funnel("new"), Funnel("old")
    new = read_proteins(given["new"], evidence, new_funnel, kind.evidence_of)
    maker, gains = kind(RowOptions(by_date, options["ontology"], options["labels"]), new), None
    if by_date:
        old = read_proteins(given["old"], evidence, old_funnel, kind.evidence_of, later=new)
        rows, gained = table_by_date(maker, new, old, new_funnel, old_funnel)
        gains = maker.tally(gained)
    else:
        rows = whole_table(maker, new, new_funnel)
    if maker.ontology_release:
        files.append(_describe_ontology(options["ontology"], maker.ontology_release))
    notes = list(maker.notes())
    if evidence.codes and not any(step.unit == kind.evidence_of for step in new_funnel.steps):
        notes.append(f"The sources give no evidence for a {maker.answer_name}, so --evidence left nothing out.")

    types = column_types(rows, maker)
    built = BuiltTable(
        format=BUILD_FORMAT,
        version=__version__,
        task=task,
        evidence=codes,
        ontology=maker.ontology_release,
        sources=files,
        steps=old_funnel.steps + new_funnel.steps,
        rows=len(rows),
        splits=Counter(row["split"] for row in rows if "split" in row),
        gains=gains,
        notes=notes,
    )
    announce(notes)
    with outputs:
        write_table(path, [{name: row.get(name) for name in types} for row in rows], types)
        return write_manifest(path, built)


def _files_in(sources: Sequence[DataOptions]) -> list[Path]:
    paths = [each.data for each in sources if isinstance(each.data, Path)]
    return [*paths, *(file for path in paths if path.is_dir() for file in path.rglob("*"))]


def _row_maker(task: str) -> type[RowMaker]:
    makers = {name: maker for name, each in TASKS.items() if (maker := each.row_maker)}
    if task not in makers:
        raise InputError(f'--task is "{excerpt(task)}"; expected {" or ".join(makers)}')
    return makers[task]


def _require_order(files: Sequence[SourceFile]) -> None:
    new, old = (
        [(each.date, each.name) for each in files if each.date and each.role == role] for role in ("new", "old")
    )
    if new and old and min(old)[0] > max(new)[0]:
        raise InputError(
            f"{min(old)[1]} is from {min(old)[0]}, and {max(new)[1]} from {max(new)[0]}; --since takes the earlier file"
        )


def _describe_ontology(given: AnyPath | None, release: str) -> SourceFile:
    credit, licence = ONTOLOGY_CREDIT
    described = describe_source("ontology", local_copy(given or BUNDLED_ONTOLOGY))
    name = str(given or "the bundled GO")
    return described.model_copy(update={"name": name, "date": release, "credit": credit, "licence": licence})
