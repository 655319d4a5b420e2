"""All that can be checked with a run's folder alone."""

from collections.abc import Iterator
from pathlib import Path

from protassay.core.errors import InputError, listing
from protassay.metrics.judged import JUDGE
from protassay.runs.checking.findings import CheckedRun
from protassay.runs.checking.replies import grade_differences, journal_differences
from protassay.runs.checking.scores import has_todays_statistics, summary_differences, table_differences
from protassay.runs.storage.earlier_reading import digest_of_examples
from protassay.runs.storage.finished import FinishedRun
from protassay.runs.storage.folder import RunFolder
from protassay.runs.storage.grading_rows import DamagedGradingError, StoredGrading, read_grading
from protassay.runs.storage.journal import Journal
from protassay.tasks.task import AnyTask


def check_figures(checked: CheckedRun, run: FinishedRun, journal: Journal) -> None:
    figures = "scores, intervals, verdicts and leakage figures" if has_todays_statistics(run) else "scores"
    checked.record(f"the {figures} in summary.json", summary_differences(run))
    if not has_todays_statistics(run):
        checked.unchecked.append("the intervals and verdicts: an earlier release made them, by other rules")
    checked.record("each example's scores in examples.parquet", table_differences(run))
    checked.record("the saved replies", journal_differences(run, journal))
    if JUDGE in run.settings:
        checked.unchecked.append("the judge's grades: only asking it again would show them")


def stored_grading(checked: CheckedRun, run: FinishedRun, folder: RunFolder, scratch: Path) -> StoredGrading | None:
    """Return None, and say why, if the task cannot be set up from the folder."""
    try:
        grading = read_grading(folder.grading, run.manifest.task, scratch)
    except DamagedGradingError as error:
        checked.differences.append(str(error))
    except InputError as error:
        checked.unchecked.append(f"the grades: {error}")
    else:
        checked.record("the right answers and the metrics' settings", _of_grading(run, grading))
        return grading
    return None


def _of_grading(run: FinishedRun, grading: StoredGrading) -> Iterator[str]:
    if digest_of_examples(grading.task, grading.examples) != run.manifest.examples_sha256:
        yield "grading.zip: its examples are not those whose digest the manifest has"
    if run.is_of_this_release and (changed := _other_settings(run, grading.task)):
        yield f"summary.json: grading.zip gives other settings for {listing(changed)}"


def _other_settings(run: FinishedRun, task: AnyTask) -> list[str]:
    settings = task.metric_settings()
    return [name for name, how in run.settings.items() if name != JUDGE and settings.get(name) != how]


def check_grades(checked: CheckedRun, run: FinishedRun, journal: Journal, grading: StoredGrading) -> None:
    task, digests, by_id = grading.task, grading.replies_sha256, {each.id: each for each in grading.examples}
    if strangers := [name for name in run.examples["id"] if name not in by_id]:
        checked.differences.append(f"examples.parquet: {listing(strangers)} is not among the data's examples")
        return
    asked = [by_id[name] for name in run.examples["id"]]
    checked.record("every result's replies, graded again", grade_differences(run, journal, task, asked, digests))
    if others := _other_settings(run, task):
        checked.unchecked.append(f"{listing(others, 12)}: the run computed these with other settings")
