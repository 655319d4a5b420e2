"""`audit`, `split` and `search`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import protassay
from protassay.api.declaring import SHARE, require
from protassay.api.options import AuditOptions, SearchOptions, SplitOptions
from protassay.cli.commands import DataArgument, Json, OutFile, command
from protassay.cli.console import fail_check, running, show, show_json, show_line


@command(AuditOptions)
def audit(
    data: DataArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder for the results and a page.")] = None,
    fail_above: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="Exit with status 1 if any two splits share more, or if not all was read."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure how much of a test set is in its training set.

    \b
    Example:
      protassay audit test.fasta --train train.fasta --fail-above 0.01
    """
    require("fail_above", fail_above, SHARE)
    with running():
        result = protassay.audit(data, out=out, **options)
    if as_json:
        show_json(result.model_dump())
    else:
        from protassay.reports.tables import render_audit

        show(render_audit(result))
        if remedy := result.remedy():
            show_line(remedy)
        saved = f"Every example: {out / 'closest.tsv'}. As a page: {out / 'audit.html'}" if out else None
        show_line(saved or "For every example, relatives.tsv and a page with more thresholds, add --out DIR.")
    if fail_above is not None and (failures := list(result.failures(fail_above))):
        fail_check("; ".join(failures))


@command(SplitOptions)
def split(data: DataArgument, out: OutFile, as_json: Json = False, **options: Any) -> None:
    """Split rows so that no relatives lie on different sides.

    \b
    Example:
      protassay split go.parquet --out go-split.parquet --test-size 0.1
    """
    with running():
        summary = protassay.split(data, out=out, **options)
    if as_json:
        show_json(summary.model_dump())
    else:
        from protassay.reports.tables import render_split

        show(render_split(summary))
        show_line(f"Written: {out}")


@command(SearchOptions)
def search(
    queries: Annotated[str, typer.Argument(metavar="QUERIES", help="FASTA, or a table with a sequence column.")],
    targets: Annotated[str, typer.Argument(metavar="TARGETS", help="The same, to search in.")],
    out: OutFile,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find each query's closest targets, as BLAST's 12 columns.

    \b
    Example:
      protassay search queries.fasta swissprot.fasta.gz --out hits.tsv
    """
    with running():
        found = protassay.search_sequences(queries, targets, out=out, **options)
    if as_json:
        show_json(asdict(found))
    else:
        show_line(f"{found.hits:,} hits for {found.queries_with_hits:,} of {found.queries:,} queries: {out}")
