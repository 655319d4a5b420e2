"""`data build`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from protassay.api.arguments import data_options, local, pick, public, several
from protassay.api.building_pairs import build_from_fragments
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
from protassay.datasets.building.papers import Papers
from protassay.datasets.building.proteins import Funnel, read_old_proteins, read_proteins
from protassay.datasets.reading import DataOptions
from protassay.formats.files import read_head
from protassay.formats.globs import fixed_part
from protassay.formats.kinds import EGGNOG, FLAT_FILE, GAF, INTERPROSCAN
from protassay.formats.obo import BUNDLED_ONTOLOGY
from protassay.formats.outputs import Outputs
from protassay.formats.records import EvidenceFilter
from protassay.formats.remote import local_copy
from protassay.formats.stored import manifest_path
from protassay.formats.table_output import require_table_name, write_table
from protassay.tasks.build import RowMaker, RowOptions
from protassay.tasks.registry import TASKS

_EVIDENCE_COLUMN = re.compile(r"[^\n>]*(?<![a-z])evidence(?![a-z])", re.IGNORECASE)


@public
def data_build(
    sources: Data | Sequence[Data], *, task: str, out: AnyPath, **options: Unpack[DataBuildOptions]
) -> BuiltTable:
    """Write a task's table from UniProt, GAF and other annotation files, with a manifest: `protassay data build`."""
    path = local(out)
    given = {
        role: [replace(data_options(each, options), split="all") for each in several(files)]
        for role, files in (("new", sources), ("old", options["since"]))
    }
    if not given["new"]:
        raise InputError("no source is given")
    if options["new_papers"] and not given["old"]:
        raise InputError("--new-papers needs --since, whose files tell which papers are old")
    if task in TASKS and TASKS[task].build_from_fragments:
        return build_from_fragments(task, given["new"], path, options)
    kind = _row_maker(task)
    if options["pairs"] or options["negatives"] or options["seed"]:
        raise InputError(f"--pairs, --negatives and --seed are for pairs of fragments, and the task is {task}")
    by_date = bool(given["old"])
    codes = options["evidence"] or _default_evidence(kind, given["new"], by_date=by_date)
    evidence = replace(EvidenceFilter.parse(codes), covers_comments=kind.evidence_of == "comments")
    require_table_name(path)
    outputs = Outputs("data build", [path, manifest_path(path)], [options, *_files_in(given["new"] + given["old"])])
    files = [describe_source(role, each.data) for role in given for each in given[role]]
    _require_order(files)

    funnels = [new_funnel := Funnel("new")]
    new = read_proteins(given["new"], evidence, new_funnel, kind.evidence_of)
    chosen, gains = pick(RowOptions, options, by_date=by_date), None
    if by_date:
        old = read_old_proteins(given["old"], evidence, kind.evidence_of, later=new)
        cites = kind.evidence_of == "annotations"
        papers = Papers(given["new"], given["old"], evidence) if cites else Papers((), (), evidence)
        if chosen.new_papers and not papers.newest_old:
            raise InputError(
                "--new-papers needs --task go, and old and new sources that cite PubMed ids for their terms, as GAFs do"
            )
        maker = kind(replace(chosen, newest_old_paper=papers.newest_old), new)
        rows, gained = table_by_date(maker, new, old, papers, new_funnel)
        gains, funnels = maker.tally(gained), [old.funnel, new_funnel]
    else:
        maker = kind(chosen, new)
        rows = whole_table(maker, new, new_funnel)
    if maker.ontology_release:
        files.append(_describe_ontology(options["ontology"], maker.ontology_release))
    notes = list(maker.notes())
    kept = _evidence_kept(codes, kind.evidence_of, funnels)
    if evidence.codes and kept == "all" and (by_date or options["evidence"]):
        notes.append(f"The sources give no evidence for a {maker.answer_name}, so --evidence left nothing out.")
    elif evidence.codes and kept not in (codes, "all"):
        notes.append(f"Some sources give no evidence for a {maker.answer_name}; all that they state is kept.")

    types = column_types(rows, maker)
    built = BuiltTable(
        format=BUILD_FORMAT,
        version=__version__,
        task=task,
        evidence=kept if evidence.codes else codes,
        ontology=maker.ontology_release,
        sources=files,
        steps=[step for funnel in funnels for step in funnel.steps],
        rows=len(rows),
        splits=Counter(row["split"] for row in rows if "split" in row),
        gains=gains,
        newest_old_paper=maker.options.newest_old_paper or None,
        new_papers=options["new_papers"],
        notes=notes,
    )
    announce(notes)
    with outputs:
        write_table(path, [{name: row.get(name) for name in types} for row in rows], types)
        return write_manifest(path, built)


def _default_evidence(kind: type[RowMaker], sources: Sequence[DataOptions], *, by_date: bool) -> str:
    """GO terms with the code IEA come from the very search that is the baseline, so a benchmark leaves them out."""
    if by_date and kind.evidence_of:
        return "experimental"
    if kind.evidence_of != "annotations":
        return "all"
    heads = [read_head(each.data) for each in sources if isinstance(each.data, Path)]
    is_predicted = any(INTERPROSCAN.fits(head) or EGGNOG.fits(head) for head in heads)
    states_evidence = any(GAF.fits(head) or FLAT_FILE.fits(head) or _EVIDENCE_COLUMN.match(head) for head in heads)
    # A predictor's file states no codes, and all its terms count as IEA. Given alone, it is what the user wants.
    return "all" if is_predicted and not states_evidence else "experimental"


def _evidence_kept(codes: str, unit: str, funnels: Sequence[Funnel]) -> str:
    """Name what the rows rest on. Asking for a code does not make a list that states none experimental."""
    if not any(step.unit == unit for funnel in funnels for step in funnel.steps):
        return "all"
    return f"{codes} and unstated" if any(funnel.unstated for funnel in funnels) else codes


def _files_in(sources: Sequence[DataOptions]) -> list[Path]:
    files = []
    for path in (each.data for each in sources if isinstance(each.data, Path)):
        folder = fixed_part(path)
        for match in [path] if folder == path else folder.glob(path.relative_to(folder).as_posix()):
            files += [match, *(match.rglob("*") if match.is_dir() else ())]
    return files


def _row_maker(task: str) -> type[RowMaker]:
    makers = {name: maker for name, each in TASKS.items() if (maker := each.build)}
    if task not in makers:
        built = [*makers, *(name for name, parts in TASKS.items() if parts.build_from_fragments)]
        raise InputError(f'--task is "{excerpt(task)}"; expected {" or ".join(built)}')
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
