"""`eval`, `score`, `report` and `demo`: load, predict, grade, summarise, show."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from protassay.api.arguments import data_options, local, opened, pick, public, searcher_for, several, task_options
from protassay.api.options import Data, DemoOptions, EvaluateOptions, GradeOptions, ReportOptions, ScoreOptions
from protassay.core import limits
from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.progress import announce
from protassay.core.summary import Summary
from protassay.core.text import AnyPath
from protassay.datasets.dataset import Dataset
from protassay.datasets.demo import write_demo_data
from protassay.datasets.layouts import set_up, task_named
from protassay.formats.stored import held_folder, write_stored
from protassay.models.model import CallOptions, Model
from protassay.models.specs import make_client
from protassay.reports.example_list import write_spreadsheet
from protassay.reports.html import write_report
from protassay.retrieval.rapm import Fusion
from protassay.runs.asking import Job
from protassay.runs.comparison import compare, read_runs
from protassay.runs.evaluation import ask_models, assess, keep_wording
from protassay.runs.folder import RunFolder, describe_run
from protassay.runs.given import RESULT_NAME, GivenReplies, mapped_replies, read_replies
from protassay.runs.grading import Graded
from protassay.runs.journal import write_replies
from protassay.runs.predicting import predict_own
from protassay.runs.prompts import prompt_settings, write_prompts
from protassay.runs.run import Run, RunOptions
from protassay.tasks import TASKS
from protassay.tasks.lookup import BASELINE_MEANINGS
from protassay.tasks.predictor import Predictor
from protassay.tasks.task import TaskRows


@public
def evaluate(
    data: Data,
    *,
    out: AnyPath | None = None,
    models: str | Sequence[str | Model] = (),
    predictors: Sequence[Predictor] = (),
    **options: Unpack[EvaluateOptions],
) -> Summary:
    """Ask models about the data's test rows, and score them beside the baselines: `protassay eval`.

    `data` is a file, a folder, a data set on the Hub or a table in memory. A model is "openai:NAME", "hf:NAME" or a
    `Model` of your own; a predictor is a `Predictor`. With `out`, the replies and the report are saved in that folder,
    and calling again resumes. Without it, no file is written.
    """
    styles, fusion = list(dict.fromkeys(several(options["prompts"]))), pick(Fusion, options)
    clients = [make_client(model, pick(CallOptions, options)) for model in several(models)]
    planned = [(f"{each.name}+{style}".removesuffix("+zero-shot"), each, style) for style in styles for each in clients]
    _require_distinct([*(name for name, *_ in planned), *(predictor.name for predictor in predictors)])
    dataset = Dataset(data_options(data, options), task_options(options))
    if out is not None:
        keep_wording(dataset.task, RunFolder(local(out)))
    with searcher_for(options) as searcher:
        run = Run(dataset, _run_options(options), searcher, retrieves=styles != ["zero-shot"])
        settings = {style: prompt_settings(style, run, fusion) for style in styles}
        prompts = {style: cache(partial(write_prompts, style, run, fusion)) for style in styles}
        jobs = [
            Job(name, client, {**client.settings, **settings[style]}, prompts[style], is_slow=style != "zero-shot")
            for name, client, style in planned
        ]
        jobs.sort(key=lambda job: job.is_slow)
        manifest = describe_run(run, {job.name: job.settings for job in jobs})
        with _claimed(out) as folder:
            # Models go before the baselines, so that a bad key shows within seconds.
            answers = ask_models(run, jobs, manifest, folder)
            _require_distinct([*answers, *(predictor.name for predictor in predictors)])
            answers |= {predictor.name: predict_own(run, predictor) for predictor in predictors}
            return _show(assess(run, answers, manifest, folder), folder)


@public
def score(
    data: Data, replies: Data | Mapping[Any, Any], *, out: AnyPath | None = None, **options: Unpack[ScoreOptions]
) -> Summary:
    """Grade replies that were made elsewhere beside the baselines, calling no model: `protassay score`.

    `replies` is a file or table with `id` and `reply`, a CAFA prediction file, or a mapping from ids to replies. In a
    mapping, a reply may also be labels with their scores.
    """
    source = data_options(data, options)
    table = (
        mapped_replies(replies)
        if isinstance(replies, Mapping)
        else read_replies(opened(replies, "replies"), source.columns)
    )
    dataset = Dataset(source, task_options(options), other_columns=table.columns)
    given = GivenReplies(table, dataset.task, dataset.examples)
    with searcher_for(options) as searcher:
        run = Run(dataset, _run_options(options), searcher)
        manifest, answers = describe_run(run, None), given.to(run.examples)
        with _claimed(out) as folder:
            if folder:
                if folder.replies.resolve() == table.path.resolve():
                    raise InputError(f"{table.path} would be overwritten; choose another --out")
                folder.earlier_run("score")
                write_stored(folder.manifest, manifest)
                write_replies(folder.replies, chain.from_iterable(answers))
            return _show(given.noted_in(assess(run, {RESULT_NAME: answers}, manifest, folder)), folder)


@public
def grade(
    task: str, replies: Sequence[Any], references: Sequence[Any], **options: Unpack[GradeOptions]
) -> dict[str, float]:
    """Return every metric of a task for two lists, with no file and no sequence.

    A reference is a text for "text", a list of GO ids for "go", a letter for "mcq", one label or a list for "label",
    and a 0 or 1 for each residue for "residue". A reply is text, chat messages, or labels with their scores.
    Weights and entities are the bundled ones, unless the options give others.

    >>> grade("mcq", ["The answer is C.", "B"], ["C", "A"])
    {'accuracy': 0.5}
    """
    replies, references = list(replies), list(references)
    if not references or len(replies) != len(references):
        raise InputError(f"there are {len(replies):,} replies and {len(references):,} references; expected one of each")
    chosen = set_up(task_named(task, needs_labels=True), task_options(options), TaskRows(), "this")
    examples = [replace(chosen.example_of(truth), protein=Protein(str(at), "")) for at, truth in enumerate(references)]
    given = GivenReplies(mapped_replies(dict(enumerate(replies))), chosen, examples)
    totals = {
        name: np.ones((1, len(examples))) @ column
        for name, column in Graded(chosen, examples, given.to(examples)).columns.items()
    }
    values = {each.name: each.compute(totals)[0] for each in chosen.metrics if each.name in chosen.metric_settings()}
    return {name: round(float(value), 12) for name, value in values.items() if not np.isnan(value)}


@public
def report(
    runs: AnyPath | Sequence[AnyPath], *, out: AnyPath | None = None, **options: Unpack[ReportOptions]
) -> Summary:
    """Compare the finished runs in these folders, example by example: `protassay report`."""
    if not (found := read_runs([local(run) for run in several(runs)])):
        raise InputError("name at least one run's folder")
    with _claimed(out) as folder:
        if folder:
            folder.require_own_comparison()
        summary = _show(compare(found, options["seed"]), folder)
        if folder:
            write_spreadsheet(folder.spreadsheet, summary.table())
    return summary


@public
def demo(*, out: AnyPath = limits.DEFAULT_DEMO_FOLDER, **options: Unpack[DemoOptions]) -> dict[str, Summary]:
    """Run the baselines on bundled samples of every task, offline: `protassay demo`."""
    return {
        task: evaluate(table, out=Path(out) / task, **options) for task, table in write_demo_data(Path(out)).items()
    }


def _run_options(options: ScoreOptions) -> RunOptions:
    return pick(RunOptions, options, kb=local(options["kb"]) if options["kb"] else None)


def _require_distinct(results: Sequence[str]) -> None:
    names = [*BASELINE_MEANINGS, *(name for task in TASKS.values() for name in task.baseline_meanings), *results]
    if not all(isinstance(name, str) and name for name in results):
        raise InputError("a model's or predictor's name must be text, and not empty")
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two results would be named {repeated}; give each model a name of its own")


@contextmanager
def _claimed(out: AnyPath | None) -> Iterator[RunFolder | None]:
    with nullcontext() if out is None else held_folder(local(out)):
        yield None if out is None else RunFolder(local(out))


def _show(summary: Summary, folder: RunFolder | None) -> Summary:
    if folder:
        write_stored(folder.summary, summary)
        write_report(folder.report, summary)
    announce(summary.notes)
    return summary
