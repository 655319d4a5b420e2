"""`report.html`: one file with nothing to fetch."""

import base64
import hashlib
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import jinja2

from protassay.core.summary import Result, Summary
from protassay.formats.files import write_text
from protassay.reports import wording
from protassay.reports.example_list import example_json
from protassay.tasks import TASKS

_TEMPLATES = Path(__file__).with_name("templates")
_COLOURS = {
    "model": ("#2f7de1", "#d55e00", "#cc79a7", "#8a5cd6", "#56b4e9", "#c9384f"),
    "baseline": ("#009e73", "#c99400", "#8795a5", "#8c6d4f", "#5f9ea0"),
}


def write_report(path: Path, summary: Summary) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "signed": "{:+.3f}".format, "number": "{:,}".format}
    environment.filters["percent"] = "{:.1%}".format
    results, script = wording.ranked(summary), (_TEMPLATES / "examples.js").read_text(encoding="utf-8")
    scored = [(name, result) for name, result in results if wording.has_verdict(summary, result)]
    palettes = {kind: cycle(colours) for kind, colours in _COLOURS.items()}
    colours = {name: next(palettes[result.kind]) for name, result in results}
    page = environment.get_template("report.html.j2").render(
        summary=summary,
        results=scored,
        attempted=results,
        wording=wording,
        groupings=TASKS[summary.task].groupings,
        colours=colours,
        charts=_charts(scored, summary.metric, colours) if summary.leakage and scored else None,
        examples=example_json(summary) if results else None,
        script=script,
        # The page's policy lets this one script run, and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(path, page)


def _charts(results: Sequence[tuple[str, Result]], metric: str, colours: dict[str, str]) -> dict[str, str]:
    from protassay.reports import charts

    return {
        "score": charts.score_by_identity(results, metric, colours),
        "histogram": charts.identity_histogram(results[0][1].groups["identity"]),
    }
