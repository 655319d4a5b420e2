"""The path of `eval` and `score`, once the data is loaded: ask, grade, summarise, save."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from protassay.core.background import in_background
from protassay.core.errors import InputError
from protassay.core.memory import release_freed_memory
from protassay.core.progress import notices
from protassay.core.summary import Summary
from protassay.formats.stored import write_stored
from protassay.formats.table_output import write_frame
from protassay.metrics.judged import JUDGE
from protassay.models.in_process import DECODING, TransformersClient
from protassay.models.model import CallOptions, Client
from protassay.runs.inference.jobs import Job, ask_jobs
from protassay.runs.inference.prompts import TOOLS, Prompting
from protassay.runs.inference.reuse import drop_unusable, has_changed
from protassay.runs.run import Run
from protassay.runs.scoring.baselines import BaselineResults, run_baselines
from protassay.runs.scoring.grading import Sampled
from protassay.runs.scoring.judging import Judge
from protassay.runs.scoring.results import summarise
from protassay.runs.storage.counts import write_counts
from protassay.runs.storage.example_table import describe_replies, example_table, labels_in, write_label_names
from protassay.runs.storage.folder import Manifest, RunFolder, continued, refusal
from protassay.runs.storage.journal import NOT_ASKED, Journal, Reply, Samples, commonest_failure, sample_id
from protassay.tasks.registry import prompts_of, report_of
from protassay.tasks.task import AnyTask

_STYLES = ("zero-shot", "few-shot", "rapm", TOOLS)


def keep_wording(task: AnyTask, begun: Manifest, folder: RunFolder) -> None:
    """Go on asking in the words that the folder's replies answer."""
    if begun.task == task.name and begun.prompt_edition < prompts_of(task).edition:
        task.options = replace(task.options, prompt_edition=begun.prompt_edition)
        notices.warning("%s goes on with its earlier prompt; a new --out gets today's wording.", folder.path)


def result_name(model: str, style: str) -> str:
    return model if style == "zero-shot" else f"{model}+{style}"


def plan_jobs(
    clients: Mapping[str, Client], ways: Sequence[Prompting], samples: int, options: CallOptions
) -> list[Job]:
    """Return a job for each way to ask each model, those that need no search first."""
    if (
        samples > 1
        and options.sampling.get("temperature") == 0
        and any("temperature" in each.settings for each in clients.values())
    ):
        notices.warning("At temperature 0 the %d samples will hardly differ; see --temperature.", samples)
    jobs = []
    for way in ways:
        drawn = {**way.settings, **({"samples": samples} if samples > 1 else {})}
        for name, client in clients.items():
            settings = {**({"model": client.name} if name != client.name else {}), **client.settings, **drawn}
            prompts = partial(getattr, way, "prompts")
            result = result_name(name, way.style)
            jobs.append(Job(result, client, settings, prompts, way.retrieves, samples, way.agent, model=name))
    return sorted(jobs, key=lambda job: job.is_slow)


def ask_models(
    run: Run, jobs: Sequence[Job], manifest: Manifest, folder: RunFolder | None, *, fresh: bool
) -> tuple[dict[str, Samples], Manifest]:
    """Ask for what the folder lacks. Return its replies too, and the manifest that has their models."""
    journal, manifest = resumed(run, jobs, manifest, folder, fresh=fresh)
    if folder:
        # Forgotten replies go first, or a kill could leave them under the new settings.
        if folder.manifest.exists():
            journal.tidy()
        write_stored(folder.manifest, manifest)
    with journal:
        ask_jobs(jobs, run.variant_ids, journal)
    answers: dict[str, Samples] = {}
    for model, settings in manifest.models.items():
        samples = range(int(settings.get("samples", 1)))
        asked = [sample_id(key, sample) for sample in samples for key in run.variant_ids]
        replies = {key: reply for key in asked if (reply := journal.get(model, key))}
        if len(replies) == len(asked) or any(job.name == model for job in jobs):
            error = f"{NOT_ASKED}{commonest_failure(replies.values())}"
            whole = (replies.get(key) or Reply(model=model, id=key, reply=None, error=error) for key in asked)
            answers[model] = [[list(islice(whole, len(variants))) for variants in run.variants] for _ in samples]
        else:
            notices.warning("%s has not been asked every example and is left out; name it to finish it.", model)
    return answers, manifest


def save_predictions(predicted: Mapping[str, Samples], manifest: Manifest, folder: RunFolder | None) -> Manifest:
    """The manifest goes first, or a kill could leave replies that it does not tell from a model's."""
    manifest = manifest.model_copy(update={"predictors": list(predicted)})
    if folder and predicted:
        write_stored(folder.manifest, manifest)
        with Journal(folder.replies) as journal:
            for reply in each_reply(predicted):
                journal.append(reply)
    return manifest


def each_reply(results: Mapping[str, Samples]) -> Iterator[Reply]:
    for samples in results.values():
        for answers in samples:
            yield from chain.from_iterable(answers)


def resumed(
    run: Run, jobs: Sequence[Job], manifest: Manifest, folder: RunFolder | None, *, fresh: bool
) -> tuple[Journal, Manifest]:
    """Return the saved replies and the manifest to go on with, or refuse. This writes nothing."""
    earlier = folder.earlier_run("eval") if folder else None
    journal = Journal(folder.replies if folder else None)
    journal.forget({job.name for job in jobs if fresh}.union(earlier.predictors if earlier else ()))
    if folder and earlier:
        _drop_replies_of_other_models(jobs, journal, folder, fresh=fresh)
        manifest = _with_earlier_decoding(jobs, earlier, manifest, journal)
    saved = journal.answers()
    # A first try that got nowhere, such as one with a mistyped URL, binds nothing.
    if folder and earlier and (saved or folder.summary.exists()):
        manifest = continued(earlier, manifest, {reply.model for reply in saved}, folder.path)
        within = set(run.variant_ids) | {example.id for example in run.examples}
        if any(within.isdisjoint(_owners(reply.id)) for reply in saved):
            raise refusal(folder.path, f"limit was lowered from {earlier.limit or 'all'} to {manifest.limit}")
    return journal, manifest


def _drop_replies_of_other_models(jobs: Sequence[Job], journal: Journal, folder: RunFolder, *, fresh: bool) -> None:
    """Also those in a style that is not asked now, which would stand beside the new replies as the same model's."""
    for model, client in {job.model: job.client for job in jobs}.items():
        results = [result_name(model, style) for style in _STYLES]
        # The checkpoint that gave them may be gone for good, so only the user can give them up.
        if client.fingerprint and client.fingerprint.is_exact and not fresh and has_changed(client, results, journal):
            raise InputError(
                f"cannot resume {folder.path}: {model} is not the model that gave the saved replies, as "
                f"{client.fingerprint.doubt()}; drop them with --fresh, or choose another --name or --out"
            )
        drop_unusable(client, results, journal)


def _with_earlier_decoding(jobs: Sequence[Job], earlier: Manifest, manifest: Manifest, journal: Journal) -> Manifest:
    """A run that began with its checkpoint's own penalties goes on with them."""
    for job in jobs:
        has_begun = job.name in earlier.models and journal.answers([job.name])
        if isinstance(job.client, TransformersClient) and has_begun and DECODING not in earlier.models[job.name]:
            job.client.keeps_own_decoding = True
    models = {name: dict(settings) for name, settings in manifest.models.items()}
    for job in jobs:
        if isinstance(job.client, TransformersClient) and job.client.keeps_own_decoding:
            del models[job.name][DECODING]
    return manifest.model_copy(update={"models": models})


def _owners(key: str) -> list[str]:
    """A reply's id is its example's, then "@" and a name for any variant, then the same for any sample."""
    return [key.rsplit("@", cuts)[0] for cuts in range(3)]


@contextmanager
def baselines_beside(run: Run, jobs: Sequence[Job], judge: Judge | None) -> Iterator[Callable[[], BaselineResults]]:
    """Work out the baselines while the jobs are asked, unless those need the search or this machine's cores."""
    work = partial(run_baselines, run, is_judged=bool(judge))
    # An outside program would outlive a run that fails.
    is_beside = jobs and run.searcher.engine_name == "builtin"
    is_beside = is_beside and all(job.client.is_remote and not job.is_slow for job in jobs)
    with in_background(work) if is_beside else nullcontext(work) as baselines:
        yield baselines


def assess(
    run: Run,
    models: Mapping[str, Samples],
    baselines: BaselineResults,
    manifest: Manifest,
    folder: RunFolder | None,
    judge: Judge | None,
) -> Summary:
    """Grade the models' replies, set them beside the baselines', and save what `report` will need."""
    task, examples, about = run.task, run.examples, baselines.examples
    graded = {name: Sampled(task, examples, samples) for name, samples in models.items()} | dict(baselines.to_judge)
    if judge:
        judge.grade(examples, graded, folder.judgements if folder else None)
    counted = {name: graded[name].counted("model", manifest.context_of(name)) for name in models}
    counted |= {name: graded[name].counted("baseline", None) for name in baselines.to_judge} | dict(baselines.counted)
    settings = task.metric_settings() | ({JUDGE: judge.setting} if judge else {})
    details = report_of(task).details([example.answer for example in examples]) | dict(baselines.details)
    remarks = chain(*(graded[name].notes(name) for name in models), judge.notes(graded) if judge else ())
    notes = [*run.dataset.notes, *remarks, *baselines.notes]
    described = list(describe_replies(run, graded, settings))
    del graded, remarks
    release_freed_memory(len(examples))
    details |= report_of(task).leakage_details(about)
    summary = summarise(counted, about, manifest, settings).model_copy(update={"details": details, "notes": notes})
    if folder:
        write_counts(folder.counts, counted)
    # The counts make room for the table, unless the caller keeps them.
    baselines = replace(baselines, counted={})
    del counted
    release_freed_memory(len(examples))
    table = example_table(about, chain(described, map(baselines.replies, baselines.packed_replies)))
    summary.keep(table, names := report_of(task).label_names(labels_in(table)))
    if folder:
        write_frame(folder.examples, table, rows_in_a_group=4096)
        write_label_names(folder.label_names, names)
    return summary
