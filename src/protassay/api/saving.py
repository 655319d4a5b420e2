"""A run's folder, from claiming it to its report."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from protassay.api.arguments import local
from protassay.api.provenance import grading_files
from protassay.core.memory import release_freed_memory
from protassay.core.summary import Summary
from protassay.core.text import AnyPath
from protassay.datasets.dataset import Dataset
from protassay.formats.stored import held_folder, write_stored
from protassay.reports.html import write_report
from protassay.runs.storage.folder import RunFolder
from protassay.runs.storage.grading_rows import replies_digest, write_grading
from protassay.runs.storage.journal import Samples


@contextmanager
def claimed(out: AnyPath | None, command: str, dataset: Dataset, inputs: object) -> Iterator[RunFolder | None]:
    """Keep other processes out of the run's folder, and put its results in place together at the end."""
    if out is None:
        yield None
        return
    folder = RunFolder(local(out))
    outputs = folder.outputs(command, [inputs, [source.paths for source in dataset.sources]])
    with held_folder(folder.path), outputs:
        yield folder


def save_summary(summary: Summary, dataset: Dataset, answers: Mapping[str, Samples], folder: RunFolder) -> None:
    release_freed_memory(summary.examples)
    table = summary.table()
    digests = {name: replies_digest(table.filter(result=name), answers.get(name, ())) for name in summary.results}
    write_grading(folder.grading, dataset, grading_files(), digests)
    write_stored(folder.summary, summary)
    write_report(folder.report, summary)
