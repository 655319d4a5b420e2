"""`report.html`: one file with nothing to fetch."""

import base64
import functools
import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path

import jinja2

from protassay.core.summary import Overview, Summary
from protassay.datasets.audit import Audit, percent_name
from protassay.datasets.breakdowns import breakdowns, share_meanings
from protassay.formats.files import write_text
from protassay.reports import standings, wording
from protassay.reports.caveats import caveats
from protassay.reports.charts import identity_chart
from protassay.reports.cross_table import CrossView
from protassay.reports.example_list import example_json, menu, most_disputed
from protassay.reports.scatter import scatters
from protassay.reports.score_table import ScoreTable
from protassay.reports.styles import styles_of
from protassay.reports.tables import audit_finding
from protassay.reports.verdict_table import VerdictTable, pair_cells
from protassay.tasks.registry import TASKS

_TEMPLATES = Path(__file__).with_name("templates")
_PAIRS_SHOWN = 50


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
    environment.filters["percent"] = "{:.1%}".format
    environment.globals |= {"VerdictTable": VerdictTable, "caveats": caveats, "pair_cells": pair_cells}
    environment.globals |= {"CrossView": CrossView, "standings": standings}
    return environment


def write_page(path: Path, template: str, script_name: str, **values: object) -> None:
    script = (_TEMPLATES / script_name).read_text(encoding="utf-8")
    # The page's policy lets this one script run, and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    write_text(path, _environment().get_template(template).render(script=script, script_hash=digest, **values))


def write_report(path: Path, summary: Summary) -> None:
    results, scored = wording.ranked(summary), wording.scored(summary)
    styles = styles_of(results)
    write_page(
        path,
        "report.html.j2",
        "examples.js",
        summary=summary,
        results=scored,
        attempted=results,
        wording=wording,
        report=TASKS[summary.task].report,
        breakdowns=breakdowns(),
        share_meanings=share_meanings(),
        styles=styles,
        chart=identity_chart(summary) if summary.leakage and scored else None,
        scatters=scatters(summary) if TASKS[summary.task].report.plots_numbers and scored else [],
        examples=example_json(summary) if results else None,
        menu=list(menu(summary)),
        disputed=most_disputed(summary),
        across=_along(summary),
    )


def _along(summary: Summary) -> Callable[[float], str]:
    """Return where a score lies on the leaderboard's bars."""
    low, high = wording.scale(summary)
    return lambda score: f"{(score - low) / (high - low):.1%}"


def write_audit(path: Path, audit: Audit, data: str, train: str) -> None:
    page = _environment().get_template("audit.html.j2")
    shown = {"finding": audit_finding(audit), "closest": audit.closest_relatives()[:_PAIRS_SHOWN]}
    write_text(path, page.render(audit=audit, data=data, train=train, chosen=percent_name(audit.max_identity), **shown))


def write_overview(path: Path, overview: Overview, links: Mapping[str, str]) -> None:
    page = _environment().get_template("overview.html.j2")
    write_text(path, page.render(overview=overview, table=ScoreTable(overview.datasets), links=links, wording=wording))
