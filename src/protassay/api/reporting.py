"""`report`: finished runs as one page, and as a paper's tables and figures."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Unpack

from protassay.api.arguments import local, public, several
from protassay.api.options import ReportOptions
from protassay.core.errors import InputError, excerpt, listing
from protassay.core.progress import announce
from protassay.core.summary import Overview, Summary
from protassay.core.text import AnyPath
from protassay.formats.outputs import Outputs
from protassay.formats.stored import held_folder, write_stored
from protassay.reports.html import write_overview, write_report
from protassay.reports.paper_tables import write_tables
from protassay.reports.spreadsheet import write_spreadsheet
from protassay.runs.scoring.comparison import Comparer, Comparison
from protassay.runs.scoring.cross_table import breakdowns_of
from protassay.runs.scoring.results import require_metric
from protassay.runs.scoring.standings import overview_of
from protassay.runs.storage.data_sets import by_data_set
from protassay.runs.storage.finished import read_runs
from protassay.runs.storage.folder import RunFolder

_TABLES = {"markdown": "table.md", "latex": "table.tex", "csv": "table.csv"}
_FIGURES = ("leaderboard", "identity", "precision_recall", "curve")


@public
def report(
    runs: AnyPath | Sequence[AnyPath], *, out: AnyPath | None = None, **options: Unpack[ReportOptions]
) -> Summary | Overview:
    """Compare the finished runs in these folders, example by example: `protassay report`.

    Runs on one data set give a `Summary`. Runs on several give an `Overview`, with a summary for each and the
    verdict across them. Runs with different training rows count as different data sets.
    """
    if options["figures"] and not find_spec("matplotlib"):
        raise InputError('--figures needs matplotlib; in a clone, run: pip install ".[figures]"')
    if not (found := read_runs([local(run) for run in several(runs)])):
        raise InputError("name at least one run's folder")
    formats, metric, against = set(several(options["formats"])) - {"html"}, options["metric"], options["against"]
    if out is None and (formats or options["figures"]):
        raise InputError("tables and figures are files; name their folder with out=")
    comparers = {name: Comparer(members) for name, members in by_data_set(found).items()}
    require_metric(metric, list(dict.fromkeys(name for each in comparers.values() for name in each.settings)))
    results = dict.fromkeys(name for each in comparers.values() for name in each.results)
    if against is not None and not any(each.named(against) for each in comparers.values()):
        raise InputError(f'--against is "{excerpt(against)}"; the results are {listing(results, 30)}')
    by = list(dict.fromkeys(name.strip().lower() for given in several(options["by"]) for name in given.split(",")))
    offered = dict.fromkeys(name for run in found for name in breakdowns_of(run.summary))
    if (unknown := next((name for name in by if name not in offered), None)) is not None:
        raise InputError(
            f'--by is "{excerpt(unknown)}"; these runs can be broken down by: {listing(offered, 30) or "nothing"}'
        )
    if options["curve"] and not any(each.training_runs for each in comparers.values()):
        models = dict.fromkeys(name for run in found for name in run.summary.models)
        raise InputError(
            f"--curve needs results named for their steps, such as checkpoint-20 or step_20, and the models are: "
            f"{listing(models, 12) or 'none'}; name them with --name in eval or score, or name each run's folder so"
        )
    with ExitStack() as stack:
        if folder := None if out is None else RunFolder(local(out)):
            places = _places(folder, comparers)
            outputs = _outputs(folder, places.values(), formats, options["figures"])
            stack.enter_context(held_folder(folder.path))
            stack.enter_context(outputs)
        compared = {
            name: each.compare(options["seed"], metric, against, by, curve=options["curve"])
            for name, each in comparers.items()
        }
        summaries = {name: each.summary for name, each in compared.items()}
        overview = overview_of(summaries)
        if folder:
            _write_pages(folder, overview, places)
            write_tables(folder.path, overview, formats)
            if options["figures"]:
                _write_figures(folder, compared, options["figures"])
    announce(dict.fromkeys(note for summary in summaries.values() for note in summary.notes))
    return overview if len(summaries) > 1 else next(iter(summaries.values()))


def _places(folder: RunFolder, data_sets: Iterable[str]) -> dict[str, RunFolder]:
    """A lone data set's files lie in the folder itself. The number keeps any two names apart on any file system."""
    names = list(data_sets)
    slugs = (f"{number}-" + re.sub(r"\W+", "-", name)[:60].strip("-") for number, name in enumerate(names, 1))
    return {
        name: RunFolder(folder.path / slug) if len(names) > 1 else folder
        for name, slug in zip(names, slugs, strict=True)
    }


def _outputs(folder: RunFolder, places: Collection[RunFolder], formats: Iterable[str], figures: str | None) -> Outputs:
    """Claim every file that may be written. One that a report gains must be listed here."""
    for place in (folder, *places):
        if place.manifest.exists():
            raise InputError(f"{place.path} holds a run; choose another --out")
    paths = [folder.summary, folder.report, *(folder.path / _TABLES[name] for name in sorted(formats))]
    paths += (folder.path / f"{name}.{figures}" for name in _FIGURES if figures)
    for place in places:
        paths += [place.summary, place.report, place.spreadsheet]
    return Outputs("report", paths)


def _write_pages(folder: RunFolder, overview: Overview, places: Mapping[str, RunFolder]) -> None:
    for name, summary in overview.datasets.items():
        write_stored(places[name].summary, summary)
        write_report(places[name].report, summary)
        write_spreadsheet(places[name].spreadsheet, summary.table())
    if len(places) > 1:
        write_stored(folder.summary, overview)
        links = {name: place.report.relative_to(folder.path).as_posix() for name, place in places.items()}
        write_overview(folder.report, overview, links)


def _write_figures(folder: RunFolder, compared: Mapping[str, Comparison], suffix: str) -> None:
    from protassay.reports.figures import write_figures

    write_figures(folder.path, compared, suffix)
