"""Asking models for the replies that the journal lacks."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import NamedTuple

from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.progress import Advance, begin_stage, notices, unseen
from protassay.core.text import encodable
from protassay.models.model import Call, CallError, Client, Outcome, Settings
from protassay.runs.inference.agent import Agent
from protassay.runs.inference.reuse import drop_unusable, note_unchecked, record_model
from protassay.runs.storage.journal import Journal, Reply, sample_id

_FAILURES_IN_AN_OUTAGE = 24
_BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True)
class Job:
    """One result: a model, asked in one style."""

    name: str
    client: Client
    settings: Settings
    prompts: Callable[[], Mapping[str, str]]
    """By example id. Called only if some are left to ask."""
    is_slow: bool = False
    """Whether writing the prompts takes a search."""
    samples: int = 1
    agent: Agent | None = None
    model: str = ""
    """The result's name without its style."""


class Draw(NamedTuple):
    example_id: str
    sample: int

    @property
    def id(self) -> str:
        return sample_id(*self)


def ask_jobs(jobs: Sequence[Job], example_ids: Sequence[str], journal: Journal) -> None:
    """Journal a reply or a failure for each job, example and sample."""
    for job in jobs:
        drop_unusable(job.client, [job.name], journal)
        note_unchecked(job.client, job.name, journal)
    waiting = [job for job in jobs if pending(job, example_ids, journal)]
    clients = list(dict.fromkeys(job.client for job in waiting))
    with ExitStack() as stack:
        for client in clients:
            stack.enter_context(closing(client)).open()
        # A first word with each endpoint, so that a mistake shows now and not after a search or another model.
        for position, client in enumerate(clients):
            first = next(job for job in waiting if job.client is client)
            if first.is_slow:
                client.check()
            elif position and client.is_remote:
                _Requester(first, journal, unseen).ask(pending(first, example_ids, journal)[:1])
        for client in clients:
            for job in waiting:
                if job.client is client:
                    _ask_pending(job, example_ids, journal)
            client.close()
    for job in jobs:
        record_model(job.client, job.name, journal)


def ask_job(job: Job, example_ids: Sequence[str], journal: Journal) -> None:
    """Ask an open client for what the journal lacks."""
    drop_unusable(job.client, [job.name], journal)
    note_unchecked(job.client, job.name, journal)
    _ask_pending(job, example_ids, journal)
    record_model(job.client, job.name, journal)


def _ask_pending(job: Job, example_ids: Sequence[str], journal: Journal) -> None:
    if draws := pending(job, example_ids, journal):
        _Requester(job, journal, begin_stage(job.name, len(draws))).ask(draws)


def pending(job: Job, example_ids: Sequence[str], journal: Journal) -> list[Draw]:
    draws = (Draw(example_id, sample) for example_id in example_ids for sample in range(job.samples))
    saved = {draw: journal.get(job.name, draw.id) for draw in draws}
    missing = [draw for draw, reply in saved.items() if reply is None]
    # Failures go last: prompts that always fail would otherwise look like an outage and hold up the rest.
    return missing + [draw for draw, reply in saved.items() if reply and reply.reply is None]


class _Requester:
    def __init__(self, job: Job, journal: Journal, advance: Advance) -> None:
        self._name, self._client, self._prompts = job.name, job.client, job.prompts()
        self._journal, self._agent = journal, job.agent
        self._advance = advance
        self._lock = threading.Lock()
        self._tokens_in = self._tokens_out = self._failures_in_a_row = 0
        self._last_cause = ""
        self._stopped = False
        self._fingerprint = job.client.fingerprint if journal.is_saved else None
        if self._fingerprint:
            self._fingerprint.current()

    def ask(self, draws: Sequence[Draw]) -> None:
        with ThreadPoolExecutor(self._client.concurrency) as pool:
            try:
                calls = {pool.submit(self._ask_batch, batch) for batch in self._batches(draws)}
                while calls:
                    # Once polars is loaded, Ctrl-C no longer ends a wait that has no timeout.
                    done, calls = wait(calls, timeout=1, return_when=FIRST_EXCEPTION)
                    for call in done:
                        call.result()
            except BaseException:
                self._stopped = True
                self._client.close()
                raise
        if self._stopped:
            notices.warning(
                "%s: stopped asking after %d failures in a row (%s); run the command again to go on.",
                *(self._name, _FAILURES_IN_AN_OUTAGE, self._last_cause),
            )

    def _batches(self, draws: Sequence[Draw]) -> Iterable[Sequence[Draw]]:
        """Prompts of like length need little padding. Sorting only a window keeps the time left honest."""
        size = self._client.batch_size
        window = size * _BATCHES_SORTED_TOGETHER if size > 1 else 1
        for start in range(0, len(draws), window):
            alike = sorted(draws[start : start + window], key=lambda draw: len(self._prompts[draw.example_id]))
            yield from (alike[at : at + size] for at in range(0, len(alike), size))

    def _ask_batch(self, draws: Sequence[Draw]) -> None:
        if self._stopped:
            return
        try:
            calls = [Call(self._prompts[draw.example_id], draw.sample) for draw in draws]
            for reply in self._replies(draws, calls):
                self._journal.append(reply)
        except BaseException:
            self._stopped = True
            raise
        tokens = self._tokens_in, self._tokens_out
        self._advance(len(draws), "{:,} tokens in, {:,} out".format(*tokens) if any(tokens) else "")

    def _replies(self, draws: Sequence[Draw], calls: Sequence[Call]) -> Iterator[Reply]:
        if not self._agent:
            for draw, call, outcome in zip(draws, calls, self._client.complete(calls), strict=True):
                yield self._reply(draw.id, call.prompt, outcome)
            return
        for draw, call in zip(draws, calls, strict=True):
            outcome, uses = self._agent.converse(self._client, draw.example_id, call)
            yield self._reply(draw.id, call.prompt, outcome).model_copy(update={"tool_calls": uses})

    def _reply(self, key: str, prompt: str, outcome: Outcome) -> Reply:
        if not isinstance(outcome, CallError) and len(encodable(outcome.text).encode()) > MAX_REPLY_BYTES:
            outcome = CallError(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
        with self._lock:
            if isinstance(outcome, CallError):
                self._failures_in_a_row += outcome.transient
                if self._failures_in_a_row >= _FAILURES_IN_AN_OUTAGE:
                    self._stopped, self._last_cause = True, str(outcome)
                return Reply(model=self._name, id=key, reply=None, error=encodable(str(outcome)), prompt=prompt)
            self._failures_in_a_row = 0
            self._tokens_in += outcome.prompt_tokens or 0
            self._tokens_out += outcome.completion_tokens or 0
        return Reply(
            model=self._name,
            id=key,
            reply=encodable(outcome.text),
            truncated=outcome.truncated,
            reasoning=outcome.reasoning and encodable(outcome.reasoning),
            prompt_tokens=outcome.prompt_tokens,
            completion_tokens=outcome.completion_tokens,
            adjustments=dict(outcome.adjustments),
            prompt=prompt,
            fingerprint=self._fingerprint.current() if self._fingerprint else None,
        )
