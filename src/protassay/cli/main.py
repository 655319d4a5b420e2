"""The `protassay` command."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from protassay.cli import data, evaluating, knowledge, leakage, questions, training
from protassay.cli.help import GroupedCommand
from protassay.core.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Typer's own tracebacks can show local variables, and so a key.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command("demo")(evaluating.demo)
app.command("eval", cls=GroupedCommand)(evaluating.evaluate)
for _command in (
    *(evaluating.score, evaluating.report, evaluating.verify, evaluating.cafa, leakage.audit, leakage.split),
    *(leakage.search, knowledge.annotate, training.serve, training.export),
):
    app.command(cls=GroupedCommand)(_command)
app.add_typer(data.data_app, name="data")
app.add_typer(knowledge.kb_app, name="kb")
app.add_typer(questions.mcq_app, name="mcq")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"protassay {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Does a model understand protein function, or would a sequence search do as well?

    Start with: protassay demo
    """


def main() -> None:
    # Tables become millions of objects with no cycles, which the collector would scan again and again,
    # and once more at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Ending by an exception lets unfinished files be removed. Under nohup, a hang-up stays ignored.
    for stop in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="protassay")
    except SystemExit as ending:
        if isinstance(ending.code, int) and ending.code > 128:
            # Files are closed by now. Python would wait for every thread, and a compiled loop cannot be stopped.
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(ending.code)
        raise
