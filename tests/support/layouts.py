"""Small files in the field's layouts."""

from pathlib import Path

from protassay.datasets.dataset import read_sources
from protassay.datasets.kb_sources import gather
from protassay.datasets.reading import DataOptions
from protassay.datasets.sources import proteins_of
from protassay.formats.records import EvidenceFilter

LAYOUTS = Path(__file__).parents[1] / "cases" / "layouts"


def written(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def source_of(path, **options):
    return read_sources(DataOptions(path, **options), needs_labels=False)[0]


def sequences_of(path, **options):
    return [protein.sequence for protein in proteins_of(source_of(path, **options))]


def splits_of(path, **options):
    return [entry.split for entry in source_of(path, **options).entries]


def answers(dataset):
    return {example.id: sorted(dataset.task.label_parts(example.answer)) for example in dataset.examples}


def joined(*paths, evidence="all", **options):
    """Return the records that `kb build` and `data build` get from these sources."""
    return gather([], [DataOptions(path, **options) for path in paths], EvidenceFilter.parse(evidence))
