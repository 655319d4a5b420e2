"""`eval`, `score` and `demo`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from protassay.api.arguments import (
    AnyPath,
    announce,
    local,
    require_choice,
    require_not_negative,
    require_positive,
    require_share,
    several,
)
from protassay.core import limits
from protassay.core.errors import InputError
from protassay.formats.hub import located
from protassay.knowledge.fusion import Fusion
from protassay.models.model import CallOptions, Model
from protassay.models.specs import make_client
from protassay.predictors.prompts import PROMPT_STYLES
from protassay.reports.html import write_report
from protassay.runs.assessment import BASELINE_NAMES
from protassay.runs.consultation import Consultation, RunOptions
from protassay.runs.demo_data import write_demo_data
from protassay.runs.evaluation import plan_jobs, run_evaluation
from protassay.runs.example_table import read_examples
from protassay.runs.folder import RunFolder, claim_folder
from protassay.runs.manifest import describe_run
from protassay.runs.scoring import match_replies, read_reply_table, run_scoring
from protassay.runs.summary import Summary
from protassay.search.searcher import open_searcher
from protassay.tasks.dataset import load_dataset
from protassay.tasks.partition import DataOptions
from protassay.tasks.task import TaskOptions


def evaluate(
    data: AnyPath,
    *,
    out: AnyPath,
    models: Sequence[str | Model] = (),
    base_url: str | None = None,
    prompts: str | Sequence[str] = "zero-shot",
    rotate: bool = False,
    top_k: int = limits.DEFAULT_TOP_K,
    alpha: float = limits.DEFAULT_ALPHA,
    confidence: str = "calibrated",
    train: AnyPath | None = None,
    kb: AnyPath | None = None,
    embedding: str | None = None,
    max_identity: float | None = None,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    split: str | None = None,
    aspect: str | None = None,
    context: str | Sequence[str] | None = None,
    ontology: AnyPath | None = None,
    ia: AnyPath | None = None,
    entities: AnyPath | Sequence[AnyPath] = (),
    tokenizer: str | None = None,
    protocol: str = "default",
    limit: int | None = None,
    concurrency: int = limits.DEFAULT_CONCURRENCY,
    max_tokens: int = limits.DEFAULT_MAX_TOKENS,
    timeout: float = limits.DEFAULT_TIMEOUT,
    retries: int = limits.DEFAULT_RETRIES,
    baselines: bool = True,
    engine: str = "builtin",
    scheduler: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Summary:
    """Ask models about the data's test rows, and score them beside the baselines: `protassay eval`.

    A model is "openai:NAME", "hf:NAME" or a `Model` of your own. Calling again with the same `out` resumes.
    Raises `InputError` for bad input, and `ModelError` for a model that cannot be asked at all.
    """
    require_positive(
        limit=limit, top_k=top_k, concurrency=concurrency, max_tokens=max_tokens, timeout=timeout, threads=threads
    )
    require_not_negative(retries=retries, seed=seed)
    require_share(alpha=alpha, max_identity=max_identity)
    require_choice("confidence", confidence, ("calibrated", "paper"))
    styles = [prompts] if isinstance(prompts, str) else list(dict.fromkeys(prompts))
    for style in styles:
        require_choice("prompt", style, PROMPT_STYLES)
    calls = CallOptions(base_url, max_tokens, concurrency, timeout, retries)
    clients = [make_client(model, calls) for model in ([models] if isinstance(models, str) else models)]
    names = [
        *BASELINE_NAMES,
        *(f"{client.name}+{style}".removesuffix("+zero-shot") for client in clients for style in styles),
    ]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"two results would be named {repeated}; give each model a name of its own")
    source = DataOptions(
        located(data),
        located(train) if train else None,
        task,
        columns or {},
        split,
        baselines or styles != ["zero-shot"],
    )
    require_choice("protocol", protocol, ("default", "bioreason"))
    options = TaskOptions(aspect, context, ontology, ia, several(entities), tokenizer, rotate, protocol)
    dataset = load_dataset(source, options)
    with open_searcher(engine, threads, scheduler) as searcher:
        consulted = Consultation(
            dataset, RunOptions(limit, baselines, seed, searcher, local(kb) if kb else None, embedding, max_identity)
        )
        jobs = plan_jobs(clients, styles, consulted, Fusion(top_k, alpha, confidence == "calibrated"))
        manifest = describe_run(consulted, source, options, {job.name: job.settings for job in jobs})
        with claim_folder(local(out)) as folder:
            return _publish(folder, run_evaluation(consulted, jobs, manifest, folder))


def score(
    data: AnyPath,
    replies: AnyPath,
    *,
    out: AnyPath,
    train: AnyPath | None = None,
    kb: AnyPath | None = None,
    embedding: str | None = None,
    max_identity: float | None = None,
    task: str | None = None,
    columns: Mapping[str, str] | None = None,
    split: str | None = None,
    aspect: str | None = None,
    ontology: AnyPath | None = None,
    ia: AnyPath | None = None,
    entities: AnyPath | Sequence[AnyPath] = (),
    tokenizer: str | None = None,
    protocol: str = "default",
    limit: int | None = None,
    baselines: bool = True,
    engine: str = "builtin",
    scheduler: str | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Summary:
    """Grade a table of `id` and `reply` beside the baselines, calling no model: `protassay score`."""
    require_positive(limit=limit, threads=threads)
    require_not_negative(seed=seed)
    require_share(max_identity=max_identity)
    source = DataOptions(located(data), located(train) if train else None, task, columns or {}, split, baselines)
    table = read_reply_table(located(replies), source.columns)
    require_choice("protocol", protocol, ("default", "bioreason"))
    options = TaskOptions(aspect, None, ontology, ia, several(entities), tokenizer, protocol=protocol)
    dataset = load_dataset(source, options, table.columns)
    given = match_replies(table, dataset.examples)
    with open_searcher(engine, threads, scheduler) as searcher:
        consulted = Consultation(
            dataset, RunOptions(limit, baselines, seed, searcher, local(kb) if kb else None, embedding, max_identity)
        )
        with claim_folder(local(out)) as folder:
            if folder.replies.resolve() == Path(replies).resolve():
                raise InputError(f"{replies} would be overwritten; choose another --out")
            return _publish(
                folder, run_scoring(consulted, given, describe_run(consulted, source, options, None), folder)
            )


def demo(*, out: AnyPath = limits.DEFAULT_DEMO_FOLDER, seed: int = 0, threads: int | None = None) -> dict[str, Summary]:
    """Run the baselines on bundled samples of all three tasks, offline: `protassay demo`."""
    return {
        task: evaluate(table, out=Path(out) / task, seed=seed, threads=threads)
        for task, table in write_demo_data(Path(out)).items()
    }


def _publish(folder: RunFolder, summary: Summary) -> Summary:
    folder.write_summary(summary)
    write_report(folder.report, summary, read_examples(folder.examples, summary))
    announce(summary.notes)
    return summary
