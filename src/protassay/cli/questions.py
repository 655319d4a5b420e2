"""`protassay mcq`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

import protassay
from protassay.api.options import McqBuildOptions, McqVerifyOptions
from protassay.cli.commands import Json, OutFile, command
from protassay.cli.console import fail_check, running, show_json, show_line

mcq_app = Typer(no_args_is_help=True, rich_markup_mode=None)
_Entries = Annotated[str, Option(metavar="FILE", help="InterPro's entry.list, as a file or URL.")]
_Tree = Annotated[str, Option(metavar="FILE", help="InterPro's ParentChildTreeFile.txt, as a file or URL.")]
_FAULTS_SHOWN = 50


@mcq_app.callback()
def _group() -> None:
    """Build and check four-choice fragment questions.

    \b
    Example:
      protassay mcq verify questions.parquet --entries entry.list --tree ParentChildTreeFile.txt
    """


@mcq_app.command()
@command(McqBuildOptions)
def build(
    fragments: Annotated[str, Argument(metavar="FRAGMENTS", help="VenusX fragment tables, or an InterProScan TSV.")],
    entries: _Entries,
    tree: _Tree,
    annotation: Annotated[str, Option(metavar="NAME", help="The sub-task: Act, BindI, Evo, Motif, Dom, or your own.")],
    out: OutFile,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Make a question from each labelled fragment.

    \b
    Example:
      protassay mcq build fragments.parquet --annotation Dom --distractors hard \\
          --entries entry.list --tree ParentChildTreeFile.txt --out questions.parquet
    """
    with running():
        made = protassay.mcq_build(fragments, entries=entries, tree=tree, annotation=annotation, out=out, **options)
    if as_json:
        show_json(made.model_dump())
    else:
        show_line(f"{made.questions:,} questions about {made.labels:,} entries, with a manifest and a card: {out}")


@mcq_app.command()
@command(McqVerifyOptions)
def verify(
    data: Annotated[str, Argument(metavar="FILE", help="A table of questions, or a folder of its splits.")],
    entries: Annotated[
        str | None, Option(metavar="FILE", help="For fragment questions: InterPro's entry.list.")
    ] = None,
    tree: Annotated[str | None, Option(metavar="FILE", help="For fragment questions: InterPro's tree.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Check every question, and measure the options-only shortcut.

    \b
    Example:
      protassay mcq verify questions.parquet --entries entry.list --tree ParentChildTreeFile.txt
    """
    with running():
        result = protassay.mcq_verify(data, entries=entries, tree=tree, **options)
    if as_json:
        show_json(result.model_dump())
    else:
        for fault in result.faults[:_FAULTS_SHOWN]:
            show_line(f"{fault.file}{f', row {fault.row} (uid {fault.uid})' if fault.row else ''}: {fault.cause}")
        rebuilt = (
            "built again from its manifest"
            if result.rebuilt
            else "not built again, for it has no manifest or was split since"
        )
        show_line(f"{result.questions:,} {result.distractors} questions, {len(result.faults):,} faults; {rebuilt}.")
        show_line("Right letters: " + ", ".join(f"{letter} {share:.1%}" for letter, share in result.letters.items()))
        show_line(
            f"Picking the commonest option, without the sequence, scores {result.options_only_accuracy:.3f}, "
            f"and the rarest {result.rarest_option_accuracy:.3f}. Chance is {result.chance:.3g}."
        )
    if result.faults:
        advice = "; --json lists them all" if len(result.faults) > _FAULTS_SHOWN else ""
        fail_check(f"{len(result.faults):,} faults{advice}")
