"""`annotate`."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Unpack

from protassay.annotation import writers
from protassay.annotation.annotator import Annotator, Wanted
from protassay.annotation.answers import ModelAnswers
from protassay.annotation.findings import NO_EVIDENCE, Annotation
from protassay.annotation.gaf import write_gaf
from protassay.annotation.job import AnnotationJob
from protassay.annotation.page import write_annotation_page
from protassay.annotation.queries import Queries
from protassay.annotation.taxa import choose_taxa
from protassay.annotation.terms import named_terms
from protassay.api.arguments import local, opened, pick, public, reading_options, searcher_for, several
from protassay.api.options import AnnotateOptions, Data
from protassay.core.errors import InputError, listing
from protassay.core.ontology import Ontology
from protassay.core.text import AnyPath
from protassay.formats.files import uncompressed_name
from protassay.formats.obo import load_ontology
from protassay.formats.outputs import Outputs
from protassay.formats.stored import held_folder
from protassay.formats.table_output import require_text_name
from protassay.metrics.fmax import MIN_SCORE
from protassay.models.model import CallOptions, Model
from protassay.models.specs import make_client
from protassay.retrieval.kb.embedding import base_embedder
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
from protassay.retrieval.kb.store import KbInfo
from protassay.retrieval.rapm import Fusion

_DEFAULT_CONFIDENCE = 0.3
_FILE_NAMES = {
    "table": "findings.tsv",
    "cafa": "cafa.tsv",
    "proteins": "proteins.tsv",
    "gaf": "annotations.gaf",
    "gene2go": "gene2go.tsv",
    "html": "annotations.html",
}
_OWN_SUFFIXES = {"gaf": (".gaf",), "gene2go": (".gene2go", ".map"), "html": (".html", ".htm")}


@dataclass
class AnnotationSummary:
    """How many queries were read, how many had no evidence, and how many rows were written."""

    queries: int = 0
    no_evidence: int = 0
    rows: int = 0
    """Of the first format."""
    failed: int = 0
    """Model calls."""
    skipped: int = 0
    """Records that hold no protein, which are not among the queries."""
    resumed: int = 0
    """Records that an earlier run had finished."""
    taxa: list[str] = field(default_factory=list)
    """Whose constraints applied."""
    removed_terms: int = 0
    """GO terms that would be listed but for those, summed over the queries."""
    base: str = ""
    """The knowledge base's sources, and the digest of its content."""
    doubted_terms: list[str] = field(default_factory=list)
    """GO terms that pass so poorly between the base's relatives that they keep less than half of a confidence."""


@public
def annotate(
    queries: Data, *, kb: AnyPath, out: AnyPath, model: str | Model | None = None, **options: Unpack[AnnotateOptions]
) -> AnnotationSummary:
    """Write the likely names, GO terms, entries and EC numbers of proteins, with evidence: `protassay annotate`."""
    paths, least = _output_paths(several(options["format"]), local(out)), options["min_confidence"]
    if model and "table" not in paths:
        raise InputError(f"--format {next(iter(paths))} has no place for a model's answer; use --format table")
    proteins = Queries(source := opened(queries, "queries"), reading_options(options))
    base = KnowledgeBase(local(kb))
    if not base.info.with_go and (needy := paths.keys() & {"cafa", "gaf", "gene2go"}):
        raise InputError(f"{kb}: holds no GO terms, which --format {min(needy)} needs")
    taxon, folder = options["taxon"], options["constraints"]
    outputs = Outputs("annotate", paths.values(), [source])
    # The rules are about GO terms alone.
    in_headers = proteins.taxa if base.info.with_go or folder else ()
    taxa = choose_taxa(None if taxon is None else str(taxon), in_headers, None if folder is None else local(folder))
    ontology = load_ontology(base.ontology_file)
    excluded = named_terms(several(options["exclude_term"] or []), ontology)
    wanted = Wanted(
        (_DEFAULT_CONFIDENCE if least is None else least) if paths.keys() - {"cafa"} else None,
        (MIN_SCORE if least is None else least) if "cafa" in paths else None,
        pick(Fusion, options) if model else None,
        taxa,
        excluded,
    )
    # Finished work is kept beside the output until that is whole.
    beside = local(out) if len(paths) > 1 else local(out).parent
    batches, replies = (beside / f".{local(out).name}.{kind}" for kind in ("batches", "replies"))
    client = make_client(model, pick(CallOptions, options)) if model else None
    with searcher_for(options) as searcher, ExitStack() as stack:
        if client:
            stack.enter_context(closing(client)).open()
            client.check()
        embedder = base_embedder(base, options["embedding"], searcher, proteins.to_embed)
        reference = base.reference_set(searcher, embedder, hide_from_identity=options["max_identity"])
        annotator = Annotator(base, reference, wanted)
        stack.enter_context(held_folder(batches))
        stack.callback(_remove_if_no_work_is_kept, batches)
        job = AnnotationJob(batches)
        job.run(annotator, proteins, proteins.count)
        summary = AnnotationSummary(resumed=job.resumed, taxa=taxa.titles, base=base.info.title)
        summary.doubted_terms = [_titled(ontology, ontology.numbers[name]) for name in annotator.heritability.doubted()]
        _count(summary, job, is_cafa=next(iter(paths)) == "cafa")
        about = _about(base, summary, [_titled(ontology, term) for term in excluded])
        by_format, rows = _writers(base.info, ontology, annotator.too_general, Path(str(source)).name, about), []
        answers = ModelAnswers(client, replies) if client else None
        with outputs:
            for name, path in paths.items():
                found = answers.added_to(job) if answers and name == "table" else job
                rows.append(by_format[name](path, found))
        summary.rows, summary.failed = rows[0], answers.failed if answers else 0
        if not summary.failed:
            shutil.rmtree(batches, ignore_errors=True)
            shutil.rmtree(replies, ignore_errors=True)
    return summary


def _remove_if_no_work_is_kept(folder: Path) -> None:
    if not any(folder.glob("[!.]*")):
        shutil.rmtree(folder, ignore_errors=True)


def _output_paths(formats: Sequence[str], out: Path) -> dict[str, Path]:
    suffix = uncompressed_name(out).suffix.lower()
    if len(set(formats)) != 1:
        if not formats or suffix in (".tsv", ".csv", ".gaf", ".html"):
            raise InputError(f"--out {out} looks like a file; give one --format, or a folder for several")
        return {name: out / _FILE_NAMES[name] for name in formats}
    named = next((name for name, suffixes in _OWN_SUFFIXES.items() if suffix in suffixes), None)
    if (chosen := formats[0]) != named:
        if named:
            raise InputError(f"{out}: that name is for --format {named}, not {chosen}")
        if chosen == "html":
            raise InputError(f"{out}: expected a name that ends in .html")
        require_text_name(out, or_table=chosen in ("table", "proteins"))
    return {chosen: out}


def _titled(ontology: Ontology, term: int) -> str:
    return f"{ontology.names[term]} ({ontology.ids[term]})"


def _about(base: KnowledgeBase, summary: AnnotationSummary, excluded: Sequence[str]) -> list[str]:
    """Return what a reader of the page or the GAF must know about how it was made."""
    compared = f"{base.info.annotated:,} proteins of the knowledge base {base.folder.resolve().name}"
    about = [
        f"Compared with {compared}, from {summary.base}. GO release {base.info.ontology}.",
        f"Taxon: {listing(summary.taxa, 3)}." if summary.taxa else "No taxon applied, so some terms may be impossible.",
    ]
    if summary.doubted_terms:
        about.append(f"Doubted, as they pass poorly between relatives in the base: {listing(summary.doubted_terms)}.")
    if excluded:
        about.append(f"Excluded, with their kinds and parts: {listing(excluded, 20)}.")
    return about


def _writers(
    info: KbInfo, ontology: Ontology, too_general: set[str], title: str, about: Sequence[str]
) -> Mapping[str, Callable[[Path, Iterable[Annotation]], int]]:
    return {
        "table": partial(writers.write_findings, base=info.data),
        "cafa": writers.write_cafa,
        "proteins": partial(writers.write_proteins, base=info.title),
        "gaf": partial(write_gaf, ontology=ontology, barred=too_general, about=about),
        "gene2go": writers.write_gene2go,
        "html": partial(write_annotation_page, ontology=ontology, title=title, about=about),
    }


def _count(summary: AnnotationSummary, job: AnnotationJob, *, is_cafa: bool) -> None:
    for each in job:
        if not each.length:
            summary.skipped += 1
            continue
        summary.queries += 1
        has_evidence = bool(each.scores) if is_cafa else each.findings != [NO_EVIDENCE]
        if not has_evidence:
            summary.no_evidence += 1
        summary.removed_terms += each.removed_scores if is_cafa else each.removed
