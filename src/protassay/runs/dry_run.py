"""`--dry-run`: what a run would send."""

import re
from collections.abc import Sequence

from protassay.core.summary import DryRun
from protassay.models.model import CallOptions
from protassay.runs.asking import Job, pending
from protassay.runs.folder import Manifest
from protassay.runs.journal import Journal
from protassay.runs.run import Run

# About one token each: a word or a long word's part, two capitals of a sequence, two digits, or a mark.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,8}|[A-Z]{1,2}|\d{1,2}|\S|\n")
_LONG_SEQUENCE = re.compile(r"[A-Z]{20,}")
# Tokenizers lack some pairs of residues, and take 1.7 for a token on average.
_FURTHER_TOKENS_FOR_A_RESIDUE = 1 / 1.7 - 1 / 2
_TOKENS_AROUND_A_MESSAGE = 8


def estimated_tokens(text: str) -> int:
    """Count with no tokenizer, since an endpoint's is not known.

    >>> estimated_tokens("Describe this protein: MKTAYIAKQRQISFVKSHFSRQ")
    17
    """
    residues = sum(map(len, _LONG_SEQUENCE.findall(text)))
    return len(_TOKEN.findall(text)) + round(residues * _FURTHER_TOKENS_FOR_A_RESIDUE)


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
