"""`export --to hub`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from protassay.api.arguments import data_options, local, searcher_for, task_options
from protassay.api.declaring import options_of
from protassay.api.evaluating import evaluate
from protassay.api.options import Data, ExportOptions, Frame
from protassay.core.errors import InputError
from protassay.core.progress import announce
from protassay.core.text import AnyPath
from protassay.datasets.building.manifest import describe_source, manifest_of
from protassay.datasets.dataset import Dataset, read_sources
from protassay.datasets.hub_folder import CARD, HubFolder, split_tables
from protassay.datasets.split_pairs import exported_leakage
from protassay.reports.hub_card import licence_of, write_card
from protassay.training.exporting import Exported

_FOR_READING = ("task", "columns", "ignored_columns", "allow_dna", "label_columns")
_FOR_THE_BASELINES = (
    *_FOR_READING,
    "ontology",
    "ia",
    "entities",
    "enzymes",
    "engine",
    "scheduler",
    "threads",
    "baselines",
)


def export_to_hub(data: Data, out: AnyPath, options: Mapping[str, Any]) -> Exported:
    for name, (_, option) in options_of(ExportOptions).items():
        if name not in _FOR_THE_BASELINES and (isinstance(options[name], Frame) or options[name] != option.default):
            raise InputError(f"--{name.replace('_', '-')} is for trainers; --to hub writes the table's own rows")
    given, path = data_options(data, options), local(out)
    [source] = read_sources(given, needs_labels=True)
    tables = split_tables(source, given.columns)
    folder = HubFolder(path, tables, [options, source.paths])
    built = manifest_of(given.data) if isinstance(given.data, Path) else None
    sources = built.sources if built else [describe_source("new", given.data)]
    scored = {name: options[name] for name in _FOR_THE_BASELINES if name in options}
    summary = evaluate(data, split="train" if list(tables) == ["train"] else None, **scored)
    with searcher_for(options) as searcher:
        dataset = Dataset(given, task_options(options), scores=False)
        pairs, leaks = exported_leakage(dataset, searcher if options["baselines"] else None)
    announce(leaks)
    sizes = {split: len(table) for split, table in tables.items()}
    used = str(summary.details.get("ontology", ""))
    card = write_card(path.resolve().name, sizes, sources, built, summary, used if options["ontology"] else "")
    files = folder.write(tables, card)
    if built and built.ontology and used and used != built.ontology:
        announce(
            [
                f"The table was built with GO release {built.ontology}, but the card's baselines used {used}. "
                "Export it again with the same --ontology."
            ]
        )
    if licence_of(sources) == "unknown":
        announce([f"A source's licence is not known. Add it to {path / CARD} before you publish."])
    return Exported("", sizes, files, leakage=[pair.model_dump() for pair in pairs])
