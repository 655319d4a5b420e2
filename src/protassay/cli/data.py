"""`data`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

import protassay
from protassay.api.options import DataBuildOptions
from protassay.cli.commands import Json, Out, OutFile, command
from protassay.cli.console import running, show, show_json, show_line

data_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@data_app.callback()
def _group() -> None:
    """Download public databases, and build benchmarks from them.

    \b
    Example:
      protassay data fetch go@2023-01-01 --out downloads
    """


@data_app.command()
@command(DataBuildOptions)
def build(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="UniProt flat files or exports, tables, or FASTA with a GAF or InterProScan TSV."
        ),
    ],
    task: Annotated[str, typer.Option(metavar="go|text|label|pair", help="The task to make a table for.")],
    out: OutFile,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Make a task's table from annotation files, split by date with --since.

    \b
    Example:
      protassay data build proteins.fasta 2025.gaf --since 2019.gaf --task go --out fresh.parquet
    """
    with running():
        built = protassay.data_build(sources, task=task, out=out, **options)
    if as_json:
        show_json(built.model_dump())
    else:
        from protassay.reports.tables import render_build

        show(render_build(built))
        show_line(f"Written: {out}, and {out}.manifest.json")


@data_app.command()
@command()
def fetch(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME[@RELEASE]",
            help="go, go-taxon, swissprot, interpro, enzyme, goa-SPECIES such as goa-human, or a model organism's "
            "such as sgd.",
        ),
    ],
    out: Out,
    as_json: Json = False,
) -> None:
    """Download a release from its official address. Run it again to resume.

    \b
    Example:
      protassay data fetch swissprot@2023_01 --out downloads
    """
    with running():
        fetched = protassay.data_fetch(name, out=out)
    if as_json:
        show_json(asdict(fetched))
    else:
        for file in fetched.files:
            show_line(f"{file['path']}: {file['bytes']:,} bytes, SHA-256 {file['sha256']}, {fetched.licence}")
