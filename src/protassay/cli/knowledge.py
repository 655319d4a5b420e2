"""`kb` and `annotate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import protassay
from protassay.api.options import AnnotateOptions, KbAddOptions, KbBuildOptions
from protassay.cli.commands import Json, Out, command
from protassay.cli.console import fail_check, running, show_json, show_line
from protassay.core.errors import listing

if TYPE_CHECKING:
    from protassay.retrieval.kb.store import KbInfo

kb_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

_BUILD_KEPT = "any earlier base is whole, and the same command goes on from the last finished step"
_Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="Task tables, UniProt TSV or flat files, FASTA, GAF, term lists, InterProScan or eggNOG output.",
    ),
]


@kb_app.callback()
def _group() -> None:
    """Keep annotated proteins for annotate and RAPM.

    \b
    Example:
      protassay kb build uniprot_sprot.dat.gz --out kb
    """


@kb_app.command()
@command(KbBuildOptions, kept=_BUILD_KEPT)
def build(sources: _Sources, out: Out, as_json: Json = False, **options: Any) -> None:
    """Make a knowledge base. Run it again to resume.

    \b
    Example:
      protassay kb build proteins.fasta goa.gaf.gz --evidence experimental --out kb
    """
    with running():
        built = protassay.kb_build(sources, out=out, **options)
    _show(built, as_json=as_json)


@kb_app.command()
@command(KbAddOptions, kept=_BUILD_KEPT)
def add(
    sources: _Sources,
    kb: Annotated[
        Path | None, typer.Option("--kb", "--out", metavar="DIR", help="The base, if not the first argument.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Add proteins or annotations to a knowledge base.

    \b
    Example:
      protassay kb add interproscan.tsv --kb kb
    """
    if not kb and len(sources) < 2:
        raise typer.BadParameter("name the base with --kb DIR")
    with running():
        built = protassay.kb_add(sources if kb else sources[1:], kb=kb or sources[0], **options)
    _show(built, as_json=as_json)


@kb_app.command()
@command()
def info(kb: Annotated[Path, typer.Argument(metavar="DIR", help="The base.")], as_json: Json = False) -> None:
    """Say what a knowledge base holds.

    \b
    Example:
      protassay kb info kb
    """
    _show(protassay.kb_info(kb), as_json=as_json)


def _show(info: "KbInfo", *, as_json: bool) -> None:
    if as_json:
        show_json(info.model_dump())
        return
    show_line(
        f"{info.proteins:,} proteins: {info.with_go:,} with GO terms, {info.with_interpro:,} with InterPro entries, "
        f"{info.with_ec:,} with EC numbers, {info.with_description:,} with a description, "
        f"{info.proteins - info.annotated:,} with nothing yet."
    )
    embedding = info.embedding.name if info.embedding else "none"
    show_line(f"Format {info.format}. GO release: {info.ontology}. Embedding model: {embedding}.")
    show_line(f"From: {', '.join(info.sources)}")


@command(AnnotateOptions, kept="the same command goes on from the last finished batch")
def annotate(
    queries: Annotated[str, typer.Argument(metavar="QUERIES", help="FASTA, or a table with a sequence column.")],
    kb: Annotated[Path, typer.Option(metavar="DIR", help="A knowledge base.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write; a folder for several formats.")],
    model: Annotated[
        str | None, typer.Option(metavar="SPEC", help="openai:NAME or hf:NAME, to write an answer too.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Annotate new proteins, with confidences and evidence.

    \b
    Example:
      protassay annotate proteome.fasta --kb kb --taxon bacteria --format proteins --out proteins.tsv
    """
    with running():
        summary = protassay.annotate(queries, kb=kb, out=out, model=model, **options)
    if as_json:
        show_json(asdict(summary))
    else:
        show_line(
            f"{summary.rows:,} rows for {summary.queries:,} proteins, {summary.no_evidence:,} with no evidence: {out}"
        )
        show_line(f"Knowledge base: {summary.base}")
        if summary.doubted_terms:
            show_line(f"Doubted, as they pass poorly between its relatives: {listing(summary.doubted_terms)}.")
        if summary.taxa:
            show_line(f"GO terms removed as impossible in {listing(summary.taxa, 3)}: {summary.removed_terms:,}.")
    if summary.failed:
        fail_check(f"{summary.failed:,} model calls; run the command again to ask only for those")
