"""`serve` and `export`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import protassay
from protassay.api.options import ExportOptions, ServeOptions
from protassay.cli.commands import DataArgument, Json, Out, command
from protassay.cli.console import running, show_json, show_line
from protassay.core.errors import excerpt

if TYPE_CHECKING:
    from protassay.training.serving import Served

_LABELS_SHOWN = 8


@command(ServeOptions)
def serve(data: DataArgument, as_json: Json = False, **options: Any) -> None:
    """Serve a task as an OpenReward environment.

    \b
    Example:
      protassay serve go.parquet --port 8080
    """

    def on_ready(served: "Served") -> None:
        if as_json:
            show_json(asdict(served))
        else:
            splits = ", ".join(f"{name} {size:,}" for name, size in served.splits.items())
            show_line(f"Serving {served.environment} at {served.url} with the reward {served.reward}; tasks: {splits}")
            for name, reward in served.environments.items():
                if name != served.environment:
                    show_line(f"Beside it, the published environment {name}, with the reward {reward}.")
            _show_shortcuts(served.shortcuts)

    with running():
        protassay.serve(data, on_ready=on_ready, **options)


@command(ExportOptions)
def export(
    data: DataArgument,
    to: Annotated[str, typer.Option(metavar="trl|verl|lm-eval|hub", help="The tool to write for.")],
    out: Out,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write prompts, references and a grader for a trainer or harness, or a data set for the Hub.

    \b
    Example:
      protassay export go.parquet --to verl --out go-verl
    """
    with running():
        done = protassay.export(data, to=to, out=out, **options)
    if as_json:
        show_json(asdict(done))
    else:
        splits = ", ".join(f"{size:,} {name}" for name, size in done.splits.items())
        purpose = f"the reward {done.reward}" if done.reward else "the Hub"
        show_line(f"{splits} rows for {purpose}, in {out}: {', '.join(done.files)}")
        if left_out := ", ".join(f"{size:,} {name}" for name, size in done.left_out.items() if size):
            show_line(f"Left out by --max-baseline: {left_out} rows")
        for split, labels in done.labels.items():
            _show_labels(split, labels)
        for pair in done.leakage:
            show_line(
                f"Leakage, {pair['split']} against {pair['against']}: {pair['related']:.1%} related, "
                f"{pair['duplicates']:,} of {pair['examples']:,} identical"
            )
        if len(done.splits) > 1:
            for split, shortcuts in done.shortcuts_by_split.items():
                _show_shortcuts(shortcuts, f" on {split}")
        if done.shortcuts:
            _show_shortcuts(done.shortcuts)


def _show_labels(split: str, labels: Mapping[str, Mapping[str, int]]) -> None:
    left = sum(bool(rows["after"]) for rows in labels.values())
    commonest = list(labels.items())[:_LABELS_SHOWN]
    kept = ", ".join(f"{excerpt(label)} {rows['after']:,} of {rows['before']:,}" for label, rows in commonest)
    show_line(f"Labels left in {split}: {left:,} of {len(labels):,}. Rows kept of the commonest: {kept}")


def _show_shortcuts(shortcuts: Mapping[str, float], scope: str = "") -> None:
    show_line(f"Mean rewards{scope}: {', '.join(f'{name} {mean:.3f}' for name, mean in shortcuts.items())}")
