"""`protassay mcq`."""

from typing import Annotated

from typer import Argument, Option, Typer

import protassay
from protassay.cli import options
from protassay.cli.console import fail_check, running, show_json, show_line

app = Typer(no_args_is_help=True, rich_markup_mode=None)
_Entries = Annotated[str, Option(metavar="FILE", help="InterPro's entry.list, as a file or URL.")]
_Tree = Annotated[str, Option(metavar="FILE", help="InterPro's ParentChildTreeFile.txt, as a file or URL.")]
_Pool = Annotated[str | None, Option(metavar="FILE", help="The entries to draw from, if not the fragments' labels.")]
_KINDS = "standard|balanced|hard"
_FAULTS_SHOWN = 50


@app.callback()
def _group() -> None:
    """Build and check four-choice fragment questions.

    \b
    Example:
      protassay mcq verify questions.parquet --entries entry.list --tree ParentChildTreeFile.txt
    """


@app.command()
def build(
    fragments: Annotated[str, Argument(metavar="FRAGMENTS", help="VenusX fragment tables, or an InterProScan TSV.")],
    entries: _Entries,
    tree: _Tree,
    annotation: Annotated[str, Option(metavar="NAME", help="The sub-task: Act, BindI, Evo, Motif, Dom, or your own.")],
    out: options.OutFile,
    distractors: Annotated[str, Option(metavar=_KINDS, help="standard is the VenusX MCQ construction.")] = "standard",
    pool: _Pool = None,
    fasta: Annotated[str | None, Option(metavar="FILE", help="InterProScan: the proteins that were scanned.")] = None,
    entry_type: Annotated[
        str | None, Option(metavar="TYPE", help="InterProScan: such as Domain or Active_site.")
    ] = None,
    drop_unknown: Annotated[bool, Option("--drop-unknown", help="Leave out labels that the entry list lacks.")] = False,
    column: options.Columns = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Make a question from each labelled fragment.

    \b
    Example:
      protassay mcq build fragments.parquet --annotation Dom --distractors hard \\
          --entries entry.list --tree ParentChildTreeFile.txt --out questions.parquet
    """
    with running():
        made = protassay.mcq_build(
            fragments,
            entries=entries,
            tree=tree,
            annotation=annotation,
            out=out,
            distractors=distractors,
            pool=pool,
            fasta=fasta,
            entry_type=entry_type,
            drop_unknown=drop_unknown,
            columns=options.column_mapping(column),
            seed=seed,
            threads=threads,
        )
    if as_json:
        show_json(made.model_dump())
    else:
        show_line(f"{made.questions:,} questions about {made.labels:,} entries, with a manifest and a card: {out}")


@app.command()
def verify(
    data: Annotated[str, Argument(metavar="FILE", help="A table of questions, or a folder of its splits.")],
    entries: _Entries,
    tree: _Tree,
    distractors: Annotated[str | None, Option(metavar=_KINDS, help="Its kind, if it has no manifest.")] = None,
    pool: _Pool = None,
    seed: options.UnusedSeed = 0,
    threads: options.Threads = None,
    as_json: options.Json = False,
) -> None:
    """Check every question, and measure the options-only shortcut.

    \b
    Example:
      protassay mcq verify questions.parquet --entries entry.list --tree ParentChildTreeFile.txt
    """
    with running():
        result = protassay.mcq_verify(
            data, entries=entries, tree=tree, distractors=distractors, pool=pool, threads=threads
        )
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
            f"Picking the commonest option, without the fragment, scores {result.options_only_accuracy:.3f}, "
            f"and the rarest {result.rarest_option_accuracy:.3f}."
        )
    if result.faults:
        fail_check(f"{len(result.faults):,} faults" + "; --json lists them all" * (len(result.faults) > _FAULTS_SHOWN))
