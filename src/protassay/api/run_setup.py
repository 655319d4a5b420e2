"""From the options of `eval`, `score` and `verify` to a run, its judge and its results' names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from protassay.alignment.searcher import Searcher
from protassay.api.arguments import (
    local,
    pick,
    public,
    several,
)
from protassay.api.options import EvaluateOptions, GradedRunOptions
from protassay.core.errors import InputError, listing
from protassay.core.text import counted, encodable
from protassay.datasets.corpus import Corpus
from protassay.datasets.dataset import Dataset
from protassay.datasets.exports import ExportFolder
from protassay.metrics.judged import JUDGE
from protassay.models.address import has_address
from protassay.models.endpoint import EndpointClient
from protassay.models.model import CallOptions, Client
from protassay.models.specs import make_client
from protassay.runs.outside_hits import search_name
from protassay.runs.run import Run, RunOptions
from protassay.runs.scoring.corpus import open_corpus
from protassay.runs.scoring.judging import Judge
from protassay.runs.scoring.results import require_metric
from protassay.tasks.baselines import BASELINE_MEANINGS, COMPOSITION
from protassay.tasks.registry import report_of
from protassay.tasks.task import AnyTask


def start_run(
    dataset: Dataset, options: GradedRunOptions, searcher: Searcher, *, retrieves: bool = False
) -> tuple[Run, Corpus | None]:
    if options["metric"]:
        require_metric(options["metric"], [*dataset.task.metric_settings(), *([JUDGE] if options["judge"] else [])])
    hits = tuple(map(local, several(options["hits"])))
    chosen = pick(RunOptions, options, kb=local(options["kb"]) if options["kb"] else None, hits=hits)
    if dataset.export:
        chosen = _as_exported(chosen, dataset, dataset.export, retrieves=retrieves)
    run = Run(dataset, chosen, searcher, retrieves=retrieves)
    return run, open_corpus(local(options["corpus"]), run) if options["corpus"] else None


def _as_exported(chosen: RunOptions, dataset: Dataset, export: ExportFolder, *, retrieves: bool) -> RunOptions:
    """Rank by the export's reward, and look up as it did, unless the user says otherwise."""
    settings = export.settings
    if chosen.metric is None and settings.reward in dataset.task.metric_settings():
        chosen = replace(chosen, metric=settings.reward)
    if chosen.max_identity is None:
        chosen = replace(chosen, max_identity=settings.max_identity)
    if settings.kb and not (chosen.kb or dataset.options.train) and (chosen.baselines or retrieves):
        if not Path(settings.kb).is_dir():
            raise InputError(f"{export.path}: was exported with --kb {settings.kb}, which is gone; name it with --kb")
        chosen = replace(chosen, kb=Path(settings.kb))
    return chosen


def with_exported_system(calling: CallOptions, dataset: Dataset) -> CallOptions:
    if dataset.export and calling.system is None:
        return replace(calling, system=dataset.export.system(dataset.prompts))
    return calling


@public
def with_defaults(**options: Unpack[EvaluateOptions]) -> EvaluateOptions:
    """Fill in the defaults of `eval`, and check the options that are given."""
    return options


def judge_for(dataset: Dataset, options: Mapping[str, Any], models: CallOptions | None = None) -> Judge | None:
    """The judge shares the models' endpoint and patience, and none of their prompt or sampling."""
    if not options["judge"]:
        if options["judge_base_url"]:
            raise InputError("--judge-base-url needs --judge, to name the model")
        return None
    url = options["judge_base_url"] or (models.base_url if models else None)
    patience = (options[name] for name in ("judge_max_tokens", "concurrency", "timeout", "retries"))
    calling = replace(CallOptions(url, *patience), dry_run=bool(options.get("dry_run")))
    if str(options["judge"]).startswith("openai:") and not (calling.dry_run or has_address(calling)):
        raise InputError("an openai: judge needs --judge-base-url for your own server, or OPENAI_API_KEY for OpenAI's")
    return Judge(make_client(options["judge"], calling, "--judge"), dataset.task, fresh=bool(options.get("fresh")))


def given_names(options: GradedRunOptions, defaults: Sequence[str], noun: str) -> list[str]:
    names = [encodable(name.strip()) for name in several(options["names"])]
    if names and len(names) != len(defaults):
        there = f"{counted(len(defaults), noun)} ({listing(defaults)})" if defaults else f"no {noun}"
        raise InputError(f"--name gives {counted(len(names), 'name')} for {there}; give one for each, or none")
    return names or list(defaults)


def require_endpoints(clients: Sequence[Client]) -> None:
    if others := [client.name for client in clients if not isinstance(client, EndpointClient)]:
        raise InputError(f"--tools needs an endpoint that makes tool calls; serve {listing(others)} as openai:NAME")


def require_distinct(task: AnyTask, options: GradedRunOptions, results: Sequence[str]) -> None:
    outside = (f"nearest-{search_name(local(path))}" for path in several(options["hits"]))
    # Only probes bring that baseline, and it is then among their names. Else a user's own model may well be called so.
    taken = {*BASELINE_MEANINGS, *report_of(task).baseline_meanings, *outside} - {COMPOSITION}
    names = [*taken, *results]
    if not all(isinstance(name, str) and name for name in results):
        raise InputError("a model's or predictor's name must be text, and not empty")
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two results would be named {repeated}; give each a name of its own with --name")
