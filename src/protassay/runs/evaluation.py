"""The path of `eval` and `score`, once the data is loaded: ask, grade, summarise, save."""

from collections.abc import Mapping, Sequence
from itertools import chain

from protassay.core.progress import notices
from protassay.core.summary import Summary
from protassay.formats.stored import write_stored
from protassay.formats.table_output import write_frame
from protassay.runs.asking import Job, ask_jobs
from protassay.runs.counts import write_counts
from protassay.runs.example_table import describe_examples, describe_replies
from protassay.runs.folder import Manifest, RunFolder, continued, refusal
from protassay.runs.grading import Graded
from protassay.runs.journal import NOT_ASKED, Answers, Journal, Reply, commonest_failure
from protassay.runs.predicting import predict_baselines
from protassay.runs.results import summarise
from protassay.runs.run import Run
from protassay.tasks.task import AnyTask


def keep_wording(task: AnyTask, folder: RunFolder) -> None:
    """Go on asking in the words that the folder's replies answer."""
    if task.prompt_edition > 1 and (edition := folder.begun_in_edition()) and edition < task.prompt_edition:
        task.prompt_edition = edition
        notices.warning("%s goes on with its earlier prompt; a new --out gets today's wording.", folder.path)


def ask_models(run: Run, jobs: Sequence[Job], manifest: Manifest, folder: RunFolder | None) -> dict[str, Answers]:
    """Ask for what the folder lacks, and return its replies too."""
    earlier = folder.earlier_run("eval") if folder else None
    journal, asked = Journal(folder.replies if folder else None), list(chain.from_iterable(run.variants))
    saved = journal.answers()
    # A first try that got nowhere, such as one with a mistyped URL, binds nothing.
    if folder and earlier and (saved or folder.summary.exists()):
        manifest = continued(earlier, manifest, {reply.model for reply in saved}, folder.path)
        # A variant's id is its example's, then "@" and its own name.
        within = {example.id for example in run.examples}
        if any(within.isdisjoint((reply.id, reply.id.rpartition("@")[0])) for reply in saved):
            raise refusal(folder.path, f"limit was lowered from {earlier.limit or 'all'} to {manifest.limit}")
    if folder:
        write_stored(folder.manifest, manifest)
    with journal:
        ask_jobs(jobs, asked, journal)
    answers: dict[str, Answers] = {}
    for model in manifest.models:
        replies = {key: reply for key in asked if (reply := journal.get(model, key))}
        if len(replies) == len(asked) or any(job.name == model for job in jobs):
            error = f"{NOT_ASKED}{commonest_failure(replies.values())}"
            answers[model] = [
                [replies.get(key) or Reply(model=model, id=key, reply=None, error=error) for key in variants]
                for variants in run.variants
            ]
        else:
            notices.warning("%s has not been asked every example and is left out; name it to finish it.", model)
    return answers


def assess(run: Run, models: Mapping[str, Answers], manifest: Manifest, folder: RunFolder | None) -> Summary:
    """Grade the models' replies beside the baselines', and save what `report` will need."""
    task, examples = run.task, run.examples
    baselines = predict_baselines(run) if run.options.baselines else {}
    graded = {name: Graded(task, examples, answers) for name, answers in {**models, **baselines}.items()}
    counted = {name: graded[name].counted("model", manifest.context) for name in models}
    counted |= {name: graded[name].counted("baseline", None) for name in baselines}
    about, settings = describe_examples(run), task.metric_settings()
    summary = summarise(counted, about, manifest, settings).model_copy(
        update={
            "details": task.details([example.answer for example in examples]) | run.search_details(),
            "notes": [*run.dataset.notes, *chain(*(graded[name].notes(name) for name in models)), *run.search_notes()],
        }
    )
    summary.keep(table := describe_replies(run, about, graded, settings))
    if folder:
        write_frame(folder.examples, table)
        write_counts(folder.counts, counted)
    return summary
