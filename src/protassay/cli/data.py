"""`data`."""

from dataclasses import asdict
from typing import Annotated

import typer

import protassay
from protassay.cli.commands import Json, Out, command
from protassay.cli.console import running, show_json, show_line

data_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@data_app.callback()
def _group() -> None:
    """Download public databases.

    \b
    Example:
      protassay data fetch go@2023-01-01 --out downloads
    """


@data_app.command()
@command()
def fetch(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME[@RELEASE]",
            help="go, swissprot, interpro, enzyme, goa-SPECIES such as goa-human, or a model organism's such as sgd.",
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
