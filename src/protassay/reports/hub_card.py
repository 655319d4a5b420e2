"""A data set's card for the Hub: its sources, licences, method, leakage and baselines."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from protassay.core.summary import Summary
from protassay.datasets.building.manifest import BuiltTable, SourceFile
from protassay.datasets.hub_folder import data_file
from protassay.formats.releases import DATABASES
from protassay.reports import wording
from protassay.reports.escaping import markdown
from protassay.tasks.registry import TASKS

# The Hub's names for them, strictest first.
_LICENCE_IDS = {None: "unknown", "CC BY 4.0": "cc-by-4.0", "CC0 1.0": "cc0-1.0"}


def licence_of(sources: Sequence[SourceFile]) -> str:
    licences = {source.licence if source.licence in _LICENCE_IDS else None for source in sources}
    return next(name for licence, name in _LICENCE_IDS.items() if licence in licences)


def write_card(
    name: str,
    sizes: Mapping[str, int],
    sources: Sequence[SourceFile],
    built: BuiltTable | None,
    summary: Summary,
    release: str,
) -> str:
    """`release` is the GO release that the baselines used, unless it is the bundled one."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        finalize=lambda value: value if isinstance(value, _AsItIs) else markdown(str(value)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "number": "{:,}".format, "percent": "{:.0%}".format}
    environment.filters |= {"as_it_is": _AsItIs, "file_name": lambda path: Path(path).name, "data_file": data_file}
    report, results = TASKS[summary.task].report, wording.ranked(summary)
    shown = dict.fromkeys([summary.metric, *report.terminal_metrics])
    return environment.get_template("hub_card.md.j2").render(
        name=name,
        sizes=sizes,
        sources=sources,
        licence=licence_of(sources),
        built=built,
        summary=summary,
        ontology=release and (f"go@{release}" if re.fullmatch(DATABASES["go"].release, release) else "FILE"),
        groupings=(*report.groupings, "subtask"),
        results=results,
        metrics=[metric for metric in shown if all(metric in result.metrics for _, result in results)],
        wording=wording,
    )


class _AsItIs(str):
    """Text for the card's YAML or a code span, where Markdown's escapes mean nothing."""
