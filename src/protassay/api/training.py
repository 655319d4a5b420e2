"""`serve` and `export`."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Unpack

from protassay.alignment.searcher import Searcher
from protassay.api.arguments import data_options, local, public, searcher_for, task_options
from protassay.api.declaring import one_of, require
from protassay.api.options import Data, ExportOptions, ServeOptions
from protassay.core.errors import InputError
from protassay.core.progress import announce
from protassay.core.text import AnyPath
from protassay.datasets.dataset import Dataset
from protassay.datasets.export_source import ExportSettings
from protassay.datasets.split_pairs import exported_leakage
from protassay.formats.export_tables import refuse_export
from protassay.runs.inference.search_tool import SearchTool
from protassay.runs.inference.templates import PromptTemplate
from protassay.tasks.registry import serving_of
from protassay.training.catalogue import Catalogue, Rows, load_catalogue
from protassay.training.exporting import EXPORT_ROWS, Export, Exported
from protassay.training.filtering import harder_rows, label_counts, lost_label_warnings
from protassay.training.looking_up import Libraries, open_libraries
from protassay.training.prompting import paying_only_marks, reworded
from protassay.training.published import published_catalogue
from protassay.training.serving import Served, listen, run_server
from protassay.training.shortcuts import evenly, measure_shortcuts, shortcut_warnings, with_baselines

_SAMPLED_ROWS = 300


@public
def serve(
    data: Data, *, on_ready: Callable[[Served], object] = lambda served: None, **options: Unpack[ServeOptions]
) -> None:
    """Serve the data as an OpenReward environment until SIGTERM or Ctrl-C: `protassay serve`.

    `on_ready` is told the address, which matters with port 0.
    """
    token = options["token"] or os.environ.get("PROTASSAY_TOKEN")
    with listen(options["host"], options["port"], token) as listener, searcher_for(options) as searcher:
        dataset, template = _read(data, options)
        catalogues, libraries = _catalogues(dataset, template, options, searcher, is_served=True)
        search_tool = _search_tool(catalogues[0], libraries, options) if options["tools"] else None
        shortcuts = _sampled_shortcuts(catalogues, libraries, options)
        del dataset, template, libraries
        run_server(
            list(map(paying_only_marks, catalogues)) if options["marked"] else catalogues,
            listener,
            token,
            options["max_episodes"],
            search_tool,
            lambda served: on_ready(replace(served, shortcuts=shortcuts)),
        )


@public
def export(data: Data, *, to: str, out: AnyPath, **options: Unpack[ExportOptions]) -> Exported:
    """Write the data for "trl", "verl" or "lm-eval", with its grader, or for the "hub": `protassay export`."""
    require("to", to, one_of(*EXPORT_ROWS, "hub"))
    if to == "hub":
        from protassay.api.publishing import export_to_hub

        return export_to_hub(data, out, options)
    with searcher_for(options) as searcher:
        dataset, template = _read(data, options)
        [catalogue], libraries = _catalogues(dataset, template, options, searcher)
        files = Export(catalogue, to, local(out), [options, *(source.paths for source in dataset.sources)])
        rows = _measured(catalogue, {split: catalogue.splits[split] for split in files.splits}, libraries, options)
        kept = rows if options["max_baseline"] is None else harder_rows(rows, catalogue.reward, options["max_baseline"])
        dropped = {id(item.row) for item in chain(*rows.values())} - {id(item.row) for item in chain(*kept.values())}
        pairs, leaks = exported_leakage(dataset, searcher if options["baselines"] else None, dropped)
    shortcuts, warnings = _shortcuts(catalogue, kept)
    labels = label_counts(rows, kept)
    announce([*warnings, *lost_label_warnings(rows, labels), *leaks])
    sizes: dict[str, int] = {split: len(items) for split, items in kept.items() if items}
    by_split: dict[str, dict[str, float]] = {
        split: measure_shortcuts(items, catalogue.reward, _SAMPLED_ROWS) if len(sizes) > 1 else shortcuts
        for split, items in kept.items()
        if items
    }
    left_out: dict[str, int] = {split: len(rows[split]) - len(kept[split]) for split in rows}
    leakage = [pair.model_dump() for pair in pairs]
    written = files.write(kept, dataset.sources, _settings(template, options))
    return Exported(catalogue.reward, sizes, written, shortcuts, left_out, by_split, leakage, labels)


def _read(data: Data, options: ExportOptions | ServeOptions) -> tuple[Dataset, PromptTemplate | None]:
    given = data_options(data, options)
    if isinstance(given.data, Path):
        refuse_export(given.data)
    dataset = Dataset(given, task_options(options), scores=False)
    return dataset, PromptTemplate(local(options["template"]), dataset) if options["template"] else None


def _settings(template: PromptTemplate | None, options: ExportOptions) -> ExportSettings:
    shown = template.settings if template else {}
    return ExportSettings(
        reward=options["reward"],
        kb=str(local(options["kb"]).absolute()) if options["kb"] else None,
        max_identity=options["max_identity"],
        template={name: str(shown[name]) for name in ("template_name", "context") if name in shown},
    )


def _catalogues(
    dataset: Dataset,
    template: PromptTemplate | None,
    options: ExportOptions | ServeOptions,
    searcher: Searcher,
    *,
    is_served: bool = False,
) -> tuple[list[Catalogue], Libraries]:
    """Return the task's own catalogue, and for a server any published one after it."""
    catalogue = load_catalogue(dataset, options["reward"], with_parts=is_served)
    answers = [item.example.answer for item in catalogue.whole]
    announce(serving_of(catalogue.task).answer_warnings(catalogue.reward, answers))
    if not template:
        announce(serving_of(catalogue.task).prompt_warnings(catalogue.reward, answers))
    kb = local(options["kb"]) if options["kb"] else None
    libraries = open_libraries(dataset, catalogue, searcher, kb, options["max_identity"])
    published = published_catalogue(catalogue, options["reward"]) if is_served else None
    catalogues = [catalogue, published] if published else [catalogue]
    return [reworded(each, template, options["system"], libraries, options["top_k"]) for each in catalogues], libraries


def _search_tool(catalogue: Catalogue, libraries: Libraries, options: ServeOptions) -> SearchTool:
    if not libraries(catalogue.task).rows:
        raise InputError("--tools search needs training rows; give some with --train or --kb")
    search_tool = SearchTool(libraries, catalogue.held_out, options["top_k"], options["max_tool_calls"])
    # Now, so that the first episodes do not wait for the index.
    for example in {item.example.subtask: item.example for item in catalogue.whole}.values():
        search_tool.search(catalogue.task, example, example.question.sequence, 1).result()
    return search_tool


def _measured(catalogue: Catalogue, rows: Rows, libraries: Libraries, options: ExportOptions | ServeOptions) -> Rows:
    library = libraries(catalogue.searched_as(catalogue.task)) if options["baselines"] else None
    return {
        split: with_baselines(items, catalogue.reward, library, is_training=split == "train")
        for split, items in rows.items()
    }


def _shortcuts(catalogue: Catalogue, rows: Rows) -> tuple[dict[str, float], list[str]]:
    items = list(chain(*rows.values()))
    shortcuts = measure_shortcuts(items, catalogue.reward)
    return shortcuts, list(shortcut_warnings(items, catalogue.reward, shortcuts))


def _sampled_shortcuts(
    catalogues: Sequence[Catalogue], libraries: Libraries, options: ServeOptions
) -> dict[str, float]:
    """Warn of each environment's shortcuts, and return those of the first."""
    measured, said = list[dict[str, float]](), set[str]()
    for catalogue in catalogues:
        size = len(catalogue.whole)
        sample = {
            split: evenly(items, math.ceil(_SAMPLED_ROWS * len(items) / size))
            for split, items in catalogue.splits.items()
        }
        shortcuts, warnings = _shortcuts(catalogue, _measured(catalogue, sample, libraries, options))
        where = f"{catalogue.name}: " if measured else ""
        announce(where + warning for warning in warnings if warning not in said)
        said.update(warnings)
        measured.append(shortcuts)
    return measured[0]
