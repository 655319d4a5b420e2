"""Asking models for the replies that the journal lacks."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass

from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.progress import Advance, begin_stage, notices
from protassay.core.text import encodable
from protassay.models.model import CallError, Client
from protassay.runs.journal import Journal, Reply

_FAILURES_IN_AN_OUTAGE = 24


@dataclass(frozen=True)
class Job:
    """One result: a model, asked in one style."""

    name: str
    client: Client
    settings: Mapping[str, str | int | float]
    prompts: Callable[[], Mapping[str, str]]
    """By example id. Called only if some are left to ask."""
    is_slow: bool = False
    """Whether writing the prompts takes a search."""


def ask_jobs(jobs: Sequence[Job], example_ids: Sequence[str], journal: Journal) -> None:
    """Journal a reply or a failure for each job and example."""
    waiting = [job for job in jobs if _pending(job.name, example_ids, journal)]
    clients = list({job.client.name: job.client for job in waiting}.values())
    with ExitStack() as stack:
        for client in clients:
            stack.enter_context(closing(client)).open()
        # A first word with each endpoint, so that a mistake shows now and not after a search or another model.
        for position, client in enumerate(clients):
            first = next(job for job in waiting if job.client is client)
            if first.is_slow:
                client.check()
            elif position and client.is_remote:
                _Asker(first, journal, lambda steps: None).ask(_pending(first.name, example_ids, journal)[:1])
        for client in clients:
            for job in waiting:
                if job.client is client:
                    ask_job(job, example_ids, journal)
            client.close()


def ask_job(job: Job, example_ids: Sequence[str], journal: Journal) -> None:
    """Ask an open client for what the journal lacks."""
    if pending := _pending(job.name, example_ids, journal):
        _Asker(job, journal, begin_stage(job.name, len(pending))).ask(pending)


def _pending(model: str, example_ids: Sequence[str], journal: Journal) -> list[str]:
    saved = {example_id: journal.get(model, example_id) for example_id in example_ids}
    missing = [example_id for example_id, reply in saved.items() if reply is None]
    # Failures go last: prompts that always fail would otherwise look like an outage and hold up the rest.
    return missing + [example_id for example_id, reply in saved.items() if reply and reply.reply is None]


class _Asker:
    def __init__(self, job: Job, journal: Journal, advance: Advance) -> None:
        self._name, self._client, self._prompts = job.name, job.client, job.prompts()
        self._journal = journal
        self._advance = advance
        self._failures_in_a_row = 0
        self._last_cause = ""
        self._stopped = False

    def ask(self, example_ids: Sequence[str]) -> None:
        with ThreadPoolExecutor(self._client.concurrency) as pool:
            try:
                calls = {pool.submit(self._ask_one, example_id) for example_id in example_ids}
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

    def _ask_one(self, example_id: str) -> None:
        if self._stopped:
            return
        try:
            self._journal.append(self._call(example_id))
        except BaseException:
            self._stopped = True
            raise
        self._advance(1)

    def _call(self, example_id: str) -> Reply:
        model, prompt = self._name, self._prompts[example_id]
        try:
            completion = self._client.complete(prompt)
            text = encodable(completion.text)
            if len(text.encode()) > MAX_REPLY_BYTES:
                raise CallError(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
        except CallError as error:
            self._failures_in_a_row += error.transient
            if self._failures_in_a_row >= _FAILURES_IN_AN_OUTAGE:
                self._stopped, self._last_cause = True, str(error)
            return Reply(model=model, id=example_id, reply=None, error=encodable(str(error)), prompt=prompt)
        self._failures_in_a_row = 0
        return Reply(
            model=model,
            id=example_id,
            reply=text,
            truncated=completion.truncated,
            reasoning=completion.reasoning and encodable(completion.reasoning),
            prompt_tokens=completion.prompt_tokens,
            completion_tokens=completion.completion_tokens,
            adjustments=dict(completion.adjustments),
            prompt=prompt,
        )
