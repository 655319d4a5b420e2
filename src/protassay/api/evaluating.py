"""`eval`, `score` and `demo`: load, predict, grade, summarise, show."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack, overload

import numpy as np

from protassay.api.arguments import (
    data_options,
    local,
    pick,
    public,
    searcher_for,
    several,
    task_options,
)
from protassay.api.data_sets import evaluate_each
from protassay.api.options import USUAL_PROMPT, Data, DemoOptions, EvaluateOptions, GradeOptions, ScoreOptions
from protassay.api.provenance import with_provenance
from protassay.api.reading_replies import Replies, read_score_inputs
from protassay.api.run_setup import (
    given_names,
    judge_for,
    require_distinct,
    require_endpoints,
    start_run,
    with_exported_system,
)
from protassay.api.saving import claimed, save_summary
from protassay.core import limits
from protassay.core.errors import InputError
from protassay.core.example import Protein
from protassay.core.progress import announce
from protassay.core.summary import Overview, Summary
from protassay.core.text import AnyPath
from protassay.datasets.dataset import Dataset
from protassay.datasets.demo import demo_tables, write_demo_data
from protassay.datasets.layouts import set_up, task_named
from protassay.formats.stored import write_stored
from protassay.metrics.metric import Totals
from protassay.models.model import CallOptions, Model
from protassay.models.request import read_request
from protassay.models.specs import make_client
from protassay.retrieval.rapm import Fusion
from protassay.runs.evaluation import (
    ask_models,
    assess,
    baselines_beside,
    each_reply,
    keep_wording,
    plan_jobs,
    result_name,
    resumed,
    save_predictions,
)
from protassay.runs.inference.dry_run import rehearse
from protassay.runs.inference.prompts import TOOLS, Prompting
from protassay.runs.inference.templates import PromptTemplate
from protassay.runs.predictions.example_ids import ExampleIds
from protassay.runs.predictions.matching import MatchedPredictions, with_id_notes
from protassay.runs.predictions.predictors import predict_own
from protassay.runs.predictions.probing import Probes, ZeroShot
from protassay.runs.predictions.tables import (
    RESULT_NAME,
    PredictionRows,
    mapped_replies,
)
from protassay.runs.scoring.baselines import run_baselines
from protassay.runs.scoring.corpus import with_corpus
from protassay.runs.scoring.grading import Graded, Sampled
from protassay.runs.storage.earlier_reading import dataset_for_run
from protassay.runs.storage.folder import RunFolder, describe_run
from protassay.runs.storage.journal import Samples, write_replies
from protassay.tasks.predictor import Predictor
from protassay.tasks.registry import prompts_of
from protassay.tasks.task import TaskRows


@overload
def evaluate(
    data: Data,
    *,
    out: AnyPath | None = None,
    models: str | Sequence[str | Model] = (),
    predictors: Sequence[Predictor] = (),
    **options: Unpack[EvaluateOptions],
) -> Summary: ...


@overload
def evaluate(
    data: Sequence[Data],
    *,
    out: AnyPath | None = None,
    models: str | Sequence[str | Model] = (),
    predictors: Sequence[Predictor] = (),
    **options: Unpack[EvaluateOptions],
) -> Summary | Overview: ...


@public
def evaluate(
    data: Data | Sequence[Data],
    *,
    out: AnyPath | None = None,
    models: str | Sequence[str | Model] = (),
    predictors: Sequence[Predictor] = (),
    **options: Unpack[EvaluateOptions],
) -> Summary | Overview:
    """Ask models about the data's test rows, and score them beside the baselines: `protassay eval`.

    `data` is a file, a folder, a data set on the Hub or a table in memory. A model is "openai:NAME", "hf:NAME" or a
    `Model` of your own; a predictor is a `Predictor`. With `out`, the replies and the report are saved in that folder,
    and calling again resumes. Without it, no file is written. With `dry_run`, the summary is a `DryRun`.

    A list of several tables gives an `Overview`, and a run for each in a folder of its own inside `out`.
    """
    tables: list[Any] = [data] if hasattr(data, "collect") or hasattr(data, "iloc") else several(data)
    if not tables:
        raise InputError("name at least one table")
    evaluate_one = partial(_evaluate, models=several(models), predictors=list(predictors), options=options)
    if len(tables) == 1:
        return evaluate_one(tables[0], out)
    return evaluate_each(tables, None if out is None else local(out), evaluate_one, dry_run=options["dry_run"])


def _evaluate(
    data: Data,
    out: AnyPath | None,
    models: Sequence[str | Model],
    predictors: Sequence[Predictor],
    options: EvaluateOptions,
) -> Summary:
    calling = pick(CallOptions, options, request=read_request(options["request"]))
    clients = [make_client(model, calling) for model in models]
    names = given_names(options, [client.name for client in clients], "model")
    dataset = _to_ask(data, options, None if out is None else RunFolder(local(out)))
    if dataset.export:
        calling = with_exported_system(calling, dataset)
        clients = [make_client(model, calling) for model in models]
    method, judge = prompts_of(dataset.task).retrieval, judge_for(dataset, options, calling)
    styles = list(dict.fromkeys(several(options["prompts"])))
    if options["prompts"] is USUAL_PROMPT or not styles:
        styles = [] if options["tools"] else [method.prompt if clients else "zero-shot"]
    if options["tools"]:
        styles.append(TOOLS)
        require_endpoints(clients)
    results = [*(result_name(name, style) for style in styles for name in names), *(each.name for each in predictors)]
    require_distinct(dataset.task, options, results)
    if method.embeds_first_token and not options["embedding"]:
        dataset.notes.append(
            "The paper also retrieves by embeddings, which need --embedding; these are alignments alone."
        )
    template = PromptTemplate(local(options["template"]), dataset) if options["template"] else None
    with searcher_for(options) as searcher:
        retrieves = styles != ["zero-shot"] or bool(template and template.shows_hits)
        run, corpus = start_run(dataset, options, searcher, retrieves=retrieves)
        probes = Probes(run, options["probes"], options["layer"])
        zero_shot = ZeroShot(run, several(options["zero_shot"]))
        require_distinct(dataset.task, options, [*results, *probes.names, *zero_shot.names])
        fusion = pick(Fusion, options, confidence=method.confidence or options["confidence"])
        ways = [Prompting(run, style, fusion, template, options["max_tool_calls"]) for style in styles]
        jobs = plan_jobs(dict(zip(names, clients, strict=True)), ways, options["samples"], calling)
        manifest = describe_run(run, {job.name: job.settings for job in jobs})
        if options["dry_run"]:
            saved = None if out is None else RunFolder(local(out))
            journal, _ = resumed(run, jobs, manifest, saved, fresh=options["fresh"])
            announce(dataset.notes)
            return rehearse(
                run, jobs, journal, manifest, calling, ways[0].prompts[run.variant_ids[0]], is_judged=bool(judge)
            )
        if judge:
            judge.check()
        with claimed(out, "eval", dataset, options) as folder, baselines_beside(run, jobs, judge) as baselines:
            if folder:
                manifest = with_provenance(manifest, run, options, [client.name for client in clients], [])
            answers, manifest = ask_models(run, jobs, manifest, folder, fresh=options["fresh"])
            fitted_names = [*(predictor.name for predictor in predictors), *probes.names, *zero_shot.names]
            require_distinct(dataset.task, options, [*answers, *fitted_names])
            predicted: dict[str, Samples] = {predictor.name: [predict_own(run, predictor)] for predictor in predictors}
            # First, so that nothing runs beside the probes and changes their number of threads.
            searched = with_corpus(baselines(), run, corpus)
            probed = probes.fitted()
            predicted |= {name: [replies] for name, replies in (probed.models | zero_shot.models()).items()}
            fitted = {name: Sampled(run.task, run.examples, [each]) for name, each in probed.baselines.items()}
            searched = replace(searched, to_judge={**searched.to_judge, **fitted})
            manifest, answers = save_predictions(predicted, manifest, folder), answers | predicted
            summary = assess(run, answers, searched, manifest, folder, judge)
            # The report needs the room.
            del searched
            return _show(summary, dataset, answers, folder)


@public
def score(
    data: Data,
    replies: Replies,
    *,
    out: AnyPath | None = None,
    **options: Unpack[ScoreOptions],
) -> Summary:
    """Grade replies that were made elsewhere beside the baselines, calling no model: `protassay score`.

    `replies` is a file or table with `id` and `reply`, one of ids, labels and scores, a matrix of scores, or a mapping
    from ids to replies, in which a reply may also be labels with their scores. A folder or a list gives a result for
    each of its members.
    """
    inputs = read_score_inputs(data, replies, options)
    dataset, ids, sets, judge = inputs.dataset, inputs.ids, inputs.sets, judge_for(inputs.dataset, options)
    require_distinct(dataset.task, options, names := given_names(options, [each.name for each in sets], "result"))
    matched = [
        MatchedPredictions(replace(each, name=name), dataset.task, ids) for name, each in zip(names, sets, strict=True)
    ]
    with searcher_for(options) as searcher:
        run, corpus = start_run(dataset, options, searcher)
        manifest, answers = describe_run(run, None), {each.name: each.to(run.examples) for each in matched}
        with claimed(out, "score", dataset, [options, inputs.files]) as folder:
            if folder:
                write_stored(folder.manifest, with_provenance(manifest, run, options, [], inputs.files))
                write_replies(folder.replies, each_reply(answers))
            # Their results get no name here, so that `assess` can free the counts.
            baselines = partial(run_baselines, run, is_judged=bool(judge))
            summary = assess(run, answers, with_corpus(baselines(), run, corpus), manifest, folder, judge)
            summary = with_id_notes(summary, matched, inputs.notes)
            if summary.unknown_ids and "fold" in dataset.sources[0].columns and not dataset.folds:
                summary.notes.append("If these are out-of-fold predictions for every fold, add --split folds.")
            return _show(summary, dataset, answers, folder)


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
    chosen = set_up(task_named(task, needs_labels=True).task, task_options(options), TaskRows(), "this")
    examples = [replace(chosen.example_of(truth), protein=Protein(str(at), "")) for at, truth in enumerate(references)]
    matched = MatchedPredictions(
        PredictionRows(RESULT_NAME, mapped_replies(dict(enumerate(replies))).rows), chosen, ExampleIds(examples)
    )
    totals = Totals.whole(Graded(chosen, examples, matched.to(examples)[0]).columns)
    values = {each.name: each.compute(totals)[0] for each in chosen.metrics if each.name in chosen.metric_settings()}
    return {name: round(float(value), 12) for name, value in values.items() if not np.isnan(value)}


@public
def demo(*, out: AnyPath = limits.DEFAULT_DEMO_FOLDER, **options: Unpack[DemoOptions]) -> dict[str, Summary]:
    """Run the baselines on bundled samples of five tasks, offline: `protassay demo`."""
    for task in demo_tables(Path(out)):
        RunFolder(Path(out) / task).outputs("eval", ())
    write_demo_data(Path(out))
    return {task: evaluate(table, out=Path(out) / task, **options) for task, table in demo_tables(Path(out)).items()}


def _to_ask(data: Data, options: EvaluateOptions, folder: RunFolder | None) -> Dataset:
    """A run that is resumed keeps the examples, the context and the wording that it was begun with."""
    begun = folder.begun() if folder else None
    context = begun.context if begun and options["context"] is None else options["context"]
    stored = folder.earlier_run("eval") if folder else None
    earlier = stored.examples_sha256 if stored else None
    dataset = dataset_for_run(data_options(data, options), task_options(options, context=context), earlier)
    if begun and folder:
        keep_wording(dataset.task, begun, folder)
    return dataset


def _show(summary: Summary, dataset: Dataset, answers: Mapping[str, Samples], folder: RunFolder | None) -> Summary:
    if folder:
        save_summary(summary, dataset, answers, folder)
    announce(summary.notes)
    return summary
