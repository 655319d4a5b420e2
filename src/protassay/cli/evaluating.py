"""`demo`, `eval`, `score`, `report`, `verify` and `cafa`."""

import logging
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import protassay
from protassay.api.declaring import one_of, require
from protassay.api.options import DemoOptions, EvaluateOptions, ReportOptions, ScoreOptions, VerifyOptions
from protassay.cli.commands import DataArgument, Json, Out, command
from protassay.cli.console import running, show, show_json, show_line
from protassay.core.errors import InputError
from protassay.core.limits import DEFAULT_DEMO_FOLDER

if TYPE_CHECKING:
    from protassay.core.summary import DryRun, Overview, Summary

_LOG_LEVELS = ("debug", "info", "warning", "error", "critical")


@command(DemoOptions)
def demo(out: Out = Path(DEFAULT_DEMO_FOLDER), as_json: Json = False, **options: Any) -> None:
    """Run five tasks on bundled samples, offline.

    \b
    Example:
      protassay demo --out protassay-demo
    """
    with running():
        summaries = protassay.demo(out=out, **options)
    if as_json:
        show_json({task: summary.model_dump() for task, summary in summaries.items()})
        return
    for task, summary in summaries.items():
        _show_summary(summary, out / task, as_json=False)
        typer.echo()
    # After `make demo`, the command is in a virtual environment that is not on PATH.
    program = ["protassay"] if shutil.which("protassay") else [sys.executable, "-m", "protassay"]
    again = shlex.join([*program, "eval", summaries["mcq"].data, "--out", str(out / "mcq")])
    typer.echo(
        "Data: samples of Swiss-Prot, GOA and GO (CC BY 4.0), and of Pfam and InterPro (CC0).\n"
        "They are small, so they leak less than the full data sets do.\n\n"
        "To add a model from any OpenAI-compatible server:\n"
        f"  {again} \\\n      --model openai:NAME --base-url http://localhost:8000/v1\n"
        "Or, with the embed extra, to run one in process: --model hf:HuggingFaceTB/SmolLM2-135M-Instruct"
    )


@command(EvaluateOptions, kept="any replies so far are saved")
def evaluate(
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATA...", help="A table, a folder or zip of them, or hf://datasets/OWNER/NAME."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. Only --dry-run needs none.")
    ] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="SPEC", help="openai:NAME or hf:NAME. Repeatable.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score models beside baselines and leakage figures.

    Run it again to resume, to add a model or to raise --limit. Several tables give a verdict across them.

    \b
    Example:
      protassay eval go.parquet --out runs/go --model openai:my-model \\
          --base-url http://localhost:8000/v1
    """
    if out is None and not options["dry_run"]:
        raise InputError("name the run's folder with --out")
    with running():
        summary = protassay.evaluate(data, out=out, models=model or (), **options)
    if isinstance(summary, protassay.DryRun):
        _show_dry_run(summary, as_json=as_json)
    elif out:
        _finish_run(summary, out, as_json=as_json)


@command(ScoreOptions)
def score(
    data: DataArgument,
    replies: Annotated[
        list[str], typer.Argument(metavar="REPLIES...", help="Tables of replies or of scores, or a folder of them.")
    ],
    out: Out,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Grade replies made elsewhere, with no model call.

    \b
    Example:
      protassay score go.parquet replies.jsonl --out runs/mine
    """
    with running():
        summary = protassay.score(data, replies, out=out, **options)
    _finish_run(summary, out, as_json=as_json)


@command(ReportOptions)
def report(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN_DIR...", help="Folders that eval or score wrote.")],
    out: Out,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare runs, and write a paper's tables and figures.

    Runs on the same data are paired example by example. Runs on several data sets give a verdict across them.

    \b
    Example:
      protassay report runs/go runs/mine --out paper --format latex --figures pdf
    """
    with running():
        summary = protassay.report(runs, out=out, **options)
    _show_summary(summary, out, as_json=as_json)


@command(VerifyOptions)
def verify(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder that eval or score wrote.")],
    data: Annotated[
        str | None,
        typer.Option(
            "--data", metavar="DATA", help="The run's data, to check its digests and compute the baselines again."
        ),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Grade a run's replies again, and name what differs.

    It exits with 1 if anything differs. No model is asked, and no file is written.

    \b
    Example:
      protassay verify runs/go --data go.parquet
    """
    with running():
        checked = protassay.verify(run, data=data, **options)
    if as_json:
        show_json(checked.model_dump())
    else:
        findings = {"agrees": checked.checked, "not checked": checked.unchecked, "DIFFERS": checked.differences}
        for label, lines in findings.items():
            for line in lines:
                show_line(f"{label}: {line}")
        show_line("Everything that could be checked agrees." if checked.ok else f"{run} does not check out.")
    if not checked.ok:
        raise typer.Exit(1)


def _show_dry_run(plan: "DryRun", *, as_json: bool) -> None:
    from protassay.reports.terminal import dry_run_lines

    if as_json:
        show_json(plan.model_dump())
    else:
        for line in dry_run_lines(plan):
            show_line(line)


def _show_summary(summary: "Summary | Overview", out: Path, *, as_json: bool) -> None:
    if as_json:
        show_json(summary.model_dump())
    else:
        from protassay.reports.terminal import render_overview, render_summary

        show(render_overview(summary) if isinstance(summary, protassay.Overview) else render_summary(summary))
        show_line(f"Report: {out / 'report.html'}")


def _finish_run(summary: "Summary | Overview", out: Path, *, as_json: bool) -> None:
    _show_summary(summary, out, as_json=as_json)
    summaries = summary.datasets.values() if isinstance(summary, protassay.Overview) else [summary]
    results = (result for each in summaries for result in each.results.values())
    if any(result.failed or result.details.get("judge_failed") for result in results):
        raise typer.Exit(1)


def _flag(name: str, text: str, metavar: str | None = None) -> Any:
    """The CAFA evaluator's spelling, and that of our other commands."""
    return typer.Option(f"-{name}", f"--{name.replace('_', '-')}", metavar=metavar, help=text)


@command()
def cafa(
    obo: Annotated[str, typer.Argument(metavar="OBO", help="The ontology, as a file or URL.")],
    pred_dir: Annotated[str, typer.Argument(metavar="PRED_DIR", help="A folder of files of: target, term, score.")],
    truth: Annotated[str, typer.Argument(metavar="TRUTH", help="A file of: target, term.")],
    out_dir: Annotated[Path, _flag("out_dir", "The folder for the tables.", "DIR")] = Path("results"),
    ia: Annotated[str | None, _flag("ia", "Information accretion, for the weighted measures.", "FILE")] = None,
    known: Annotated[str | None, _flag("known", "Terms that the targets had, which are left out.", "FILE")] = None,
    toi: Annotated[str | None, _flag("toi", "Terms of interest, one a line: only these count.", "FILE")] = None,
    no_orphans: Annotated[bool, _flag("no_orphans", "Leave the roots out of the unweighted measures.")] = False,
    norm: Annotated[
        str, _flag("norm", "Average over predicted targets: precision only, everything, or nothing.", "cafa|pred|gt")
    ] = "cafa",
    prop: Annotated[
        str, _flag("prop", "fill: an ancestor with a score of its own keeps it.", "max|fill|fill-stop|fill-through")
    ] = "max",
    th_step: Annotated[float, _flag("th_step", "The distance between thresholds.", "STEP")] = 0.01,
    max_terms: Annotated[int | None, _flag("max_terms", "Keep a target's N best terms in each namespace.", "N")] = None,
    threads: Annotated[int, _flag("threads", "Cores; 0 for all.", "N")] = 0,
    log_level: Annotated[str, _flag("log_level", "The least grave notice to show.", "|".join(_LOG_LEVELS))] = "info",
    as_json: Json = False,
) -> None:
    """Compute Fmax and Smin, in place of the CAFA evaluator.

    \b
    Example:
      protassay cafa go-basic.obo predictions truth.tsv -ia IA.txt -no_orphans
    """
    require("log_level", log_level, one_of(*_LOG_LEVELS))
    with running(logging.getLevelNamesMapping()[log_level.upper()]):
        result = protassay.cafa(
            obo,
            pred_dir,
            truth,
            out_dir=out_dir,
            ia=ia,
            known=known,
            toi=toi,
            no_orphans=no_orphans,
            norm=norm,
            prop=prop,
            th_step=th_step,
            max_terms=max_terms,
            threads=threads,
        )
    if as_json:
        show_json(vars(result))
    else:
        from protassay.reports.tables import render_cafa

        show(render_cafa(result))
        show_line(f"Tables: {out_dir}")
