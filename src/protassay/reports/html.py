"""The pages. Each is one file with nothing to fetch."""

import base64
import functools
import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from protassay.core.summary import Overview, Result, Summary
from protassay.core.text import counted
from protassay.datasets.audit import Audit, percent_name
from protassay.datasets.breakdowns import breakdowns, share_meanings
from protassay.formats.files import write_chunks, write_text
from protassay.reports import standings, wording
from protassay.reports.caveats import caveats
from protassay.reports.charts import identity_chart
from protassay.reports.cross_table import CrossView
from protassay.reports.curve_chart import CurveChart
from protassay.reports.example_list import example_data, menu, most_disputed
from protassay.reports.scatter import scatters
from protassay.reports.score_table import ScoreTable
from protassay.reports.styles import styles_of
from protassay.reports.tables import audit_finding
from protassay.reports.verdict_table import VerdictTable, pair_cells
from protassay.tasks.registry import TASKS

_TEMPLATES = Path(__file__).with_name("templates")
# In letters: what a sheet of paper has for the columns of results, and the least and the most that one takes.
_SHEET_WIDTH, _MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH = 60, 10, 30
_ABOUT_A_PAIR = {"id", "subtask", "closest_id", "closest_identity", "coverage", "evalue"}
_OTHER_NEIGHBOURS = {"best_hit_id", "closest_structure_id"}


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"score": "{:.3f}".format, "signed": "{:+.3f}".format, "number": "{:,}".format}
    environment.filters |= {"percent": "{:.1%}".format, "counted": counted, "json": _as_json}
    environment.globals |= {"VerdictTable": VerdictTable, "caveats": caveats, "pair_cells": pair_cells}
    environment.globals |= {"CrossView": CrossView, "standings": standings}
    return environment


def _as_json(data: object) -> Markup:
    # With no "<", nothing in it can end the script element or open a comment.
    return Markup(json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"))


def write_page(path: Path, template: str, scripts: Sequence[str], **values: object) -> None:
    """The scripts run as one, after that of the list which all pages share."""
    script = "\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("list.js", *scripts))
    # The page's policy lets this one script run, and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_chunks(path, _environment().get_template(template).generate(script=script, script_hash=digest, **values))


def write_report(path: Path, summary: Summary) -> None:
    results, scored = wording.ranked(summary), wording.scored(summary)
    styles = styles_of(results)
    write_page(
        path,
        "report.html.j2",
        ["examples.js"],
        summary=summary,
        results=scored,
        batches=_batches(scored),
        attempted=results,
        wording=wording,
        report=TASKS[summary.task].report,
        breakdowns=breakdowns(),
        share_meanings=share_meanings(),
        styles=styles,
        learning=CurveChart.of(summary),
        chart=identity_chart(summary) if summary.leakage and scored else None,
        scatters=scatters(summary) if TASKS[summary.task].report.plots_numbers and scored else [],
        examples=example_data(summary) if results else None,
        menu=list(enumerate(entry.title for entry in menu(summary))),
        disputed=most_disputed(summary),
        across=_along(summary),
    )


def _batches(results: Sequence[tuple[str, Result]]) -> list[list[tuple[str, Result]]]:
    """Part the results into tables that fit across a sheet of paper, with no name broken within a word."""
    batches: list[list[tuple[str, Result]]] = []
    room = 0
    for name, result in results:
        longest_word = max(map(len, re.split("[ -]", name)))
        width = min(max(longest_word + 1, _MIN_COLUMN_WIDTH), _MAX_COLUMN_WIDTH)
        if width > room:
            batches.append([])
            room = _SHEET_WIDTH
        batches[-1].append((name, result))
        room -= width
    return batches


def _along(summary: Summary) -> Callable[[float], str]:
    """Return where a score lies on the leaderboard's bars."""
    low, high = wording.scale(summary)
    return lambda score: f"{(score - low) / (high - low):.1%}"


def write_audit(path: Path, audit: Audit, data: str, train: str) -> None:
    fields = _ABOUT_A_PAIR | _OTHER_NEIGHBOURS
    write_page(
        path,
        "audit.html.j2",
        ["pairs.js"],
        audit=audit,
        data=data,
        train=train,
        chosen=percent_name(audit.max_identity),
        finding=audit_finding(audit),
        closest=[row.model_dump(include=fields, exclude_none=True) for row in audit.closest_relatives()],
    )


def write_overview(path: Path, overview: Overview, links: Mapping[str, str]) -> None:
    page = _environment().get_template("overview.html.j2")
    write_text(path, page.render(overview=overview, table=ScoreTable(overview.datasets), links=links, wording=wording))
