"""`--dry-run`: what a run would send."""

from collections.abc import Sequence

from protassay.core.summary import DryRun
from protassay.models.model import CallOptions
from protassay.models.tokens import estimated_tokens
from protassay.runs.inference.jobs import Job, pending
from protassay.runs.run import Run
from protassay.runs.storage.folder import Manifest
from protassay.runs.storage.journal import Journal

_TOKENS_AROUND_A_MESSAGE = 8


def rehearse(
    run: Run,
    jobs: Sequence[Job],
    journal: Journal,
    manifest: Manifest,
    options: CallOptions,
    first_prompt: str,
    *,
    is_judged: bool,
) -> DryRun:
    asked = [job.prompts()[draw.example_id] for job in jobs for draw in pending(job, run.variant_ids, journal)]
    sizes = {prompt: estimated_tokens(options.as_one_text(prompt)) for prompt in set(asked)}
    return DryRun(
        **manifest.model_dump(include={"format", "version", "task", "data", "context"}),
        examples=len(run.examples),
        metric=manifest.metric or next(iter(run.task.metric_settings())),
        details={},
        leakage=None,
        results={},
        notes=list(run.dataset.notes),
        first_prompt=first_prompt,
        system=options.system,
        requests=len(asked),
        prompt_tokens=sum(sizes[prompt] + _TOKENS_AROUND_A_MESSAGE for prompt in asked),
        most_reply_tokens=len(asked) * options.max_tokens,
        most_judge_requests=_judged(run, jobs) if is_judged else 0,
    )


def _judged(run: Run, jobs: Sequence[Job]) -> int:
    lookups = run.lookups if run.options.baselines else ()
    by_baselines = sum(len(lookup.baselines()) * len(positions) for lookup, positions in lookups)
    return by_baselines + len(run.examples) * sum(job.samples for job in jobs)
