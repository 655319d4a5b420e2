"""Models behind an OpenAI-compatible chat endpoint.

Requests run on a private event loop: only a cancellable request can have a total deadline and end at Ctrl-C.
"""

import asyncio
import random
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from anyio.from_thread import start_blocking_portal

from protassay.core.errors import ModelError, excerpt
from protassay.models.address import find_address
from protassay.models.model import (
    Call,
    CallError,
    CallOptions,
    Completion,
    Fingerprint,
    Outcome,
    RateLimitError,
    Settings,
    UnreachableError,
)
from protassay.models.refusals import Refusal
from protassay.models.responses import read_completion
from protassay.models.throttle import Throttle

_LIST_MODELS_TIMEOUT = 8.0
_FIRST_BACKOFF = 0.5
_MAX_BACKOFF_SECONDS = 30.0
_RATE_LIMIT_SECONDS_PER_RETRY = 45.0
_GREETING = [{"role": "user", "content": "Hello"}]


class EndpointClient:
    is_remote, batch_size = True, 1
    fingerprint: Fingerprint | None = None

    def __init__(self, model: str, options: CallOptions) -> None:
        self._model = model
        self._options = options
        self._address = find_address(options)
        self._adjustments: dict[str, str] = {}
        self._has_answered = False
        self._resources = ExitStack()
        self.name = f"openai:{model}"
        self.concurrency = options.concurrency
        self.settings: Settings = {"base_url": self._address.url, **options.settings}

    def open(self) -> None:
        from protassay.models.connection import Connection

        self._throttle = Throttle(self.name, self.concurrency, _RATE_LIMIT_SECONDS_PER_RETRY * self._options.retries)
        self._portal = self._resources.enter_context(start_blocking_portal())
        self._connection = self._portal.call(Connection, self._address)
        self._calls: set[asyncio.Task[Any] | None] = set()
        self._resources.callback(self._portal.call, self._shut_down)

    def check(self) -> None:
        self._portal.call(self._list_models)

    def complete(self, calls: Sequence[Call]) -> list[Outcome]:
        return [self._portal.call(self._tracked, self._fields(call)) for call in calls]

    def _fields(self, call: Call) -> dict[str, Any]:
        messages = [*self._options.messages(call.prompt), *call.later_messages]
        fields = {"model": self._model, "messages": messages, **self._options.sampling}
        if call.tools:
            fields["tools"] = call.tools
        if isinstance(fields.get("seed"), int):
            fields["seed"] += call.sample
        return fields

    def close(self) -> None:
        self._resources.close()

    async def _list_models(self) -> None:
        try:
            await self._connection.send("models", None, _LIST_MODELS_TIMEOUT)
        except Refusal as refusal:
            # A key may be good for chat and not for the list, as at Anthropic, so only chat can tell.
            if refusal.status == 401:
                with suppress(CallError):
                    await self._attempt({"model": self._model, "messages": _GREETING, "max_tokens": 1})
        except UnreachableError as error:
            raise ModelError(f"{self.name}: cannot connect to {self._address.url}: {self._shown(str(error))}") from None
        except CallError:  # Many servers list nothing; only an unreachable one is a fault.
            pass

    async def _tracked(self, fields: Mapping[str, Any]) -> Outcome:
        self._calls.add(task := asyncio.current_task())
        try:
            return await self._with_retries(fields)
        except CallError as error:
            return error
        finally:
            self._calls.discard(task)

    async def _shut_down(self) -> None:
        while calls := [call for call in self._calls if call]:
            for call in calls:
                call.cancel()
            await asyncio.wait(calls, timeout=0.1)
        await self._connection.close()

    async def _with_retries(self, fields: Mapping[str, Any]) -> Completion:
        attempt = 0
        while True:
            try:
                return await self._throttle.run(partial(self._attempt, fields))
            except RateLimitError:
                raise
            except CallError as error:
                cause = self._shown(str(error))
                unreachable = isinstance(error, UnreachableError)
                # An endpoint that never answered is more likely mistyped than restarting.
                retries = self._options.retries if self._has_answered or not unreachable else 1
                if not error.transient or attempt >= retries:
                    if unreachable:
                        raise ModelError(f"{self.name}: cannot connect to {self._address.url}: {cause}") from None
                    raise CallError(cause, transient=error.transient) from None
                backoff = min(_FIRST_BACKOFF * 2 ** min(attempt, 10), _MAX_BACKOFF_SECONDS) * random.uniform(0.75, 1)
                await asyncio.sleep(max(backoff, error.retry_after))
            attempt += 1

    async def _attempt(self, fields: Mapping[str, Any]) -> Completion:
        adjustments = dict(self._adjustments)
        while True:
            try:
                completion = read_completion(await self._post(fields, adjustments), fields)
                break
            except Refusal as refusal:
                if refusal.is_used_up_budget:
                    completion = Completion("", truncated=True)
                    break
                if refusal.remedies().keys() <= adjustments.keys():
                    raise self._failure(refusal) from None
                adjustments |= refusal.remedies()
        # Only now is it known that the change was what the server wanted.
        self._adjustments |= adjustments
        self._has_answered = True
        return replace(
            completion,
            text=self._address.safe_reply(completion.text),
            reasoning=completion.reasoning and self._address.safe_reply(completion.reasoning),
            adjustments=adjustments,
            tool_calls=[
                each._replace(arguments=self._address.safe_reply(each.arguments)) for each in completion.tool_calls
            ],
        )

    def _failure(self, refusal: Refusal) -> Exception:
        said = self._shown(f"HTTP {refusal.status}: {refusal.message}" if refusal.status else refusal.message)
        if cause := refusal.fatal_cause(has_answered=self._has_answered):
            return ModelError(f"{self.name} at {self._address.url}: {cause} ({said})")
        if not self._has_answered and (refused := refusal.unknown_field(self._options.request)):
            return ModelError(f"{self.name} at {self._address.url}: the server refused {refused} in --request ({said})")
        kind = RateLimitError if refusal.is_rate_limit else CallError
        return kind(said, transient=refusal.transient, retry_after=refusal.retry_after)

    def _shown(self, cause: str) -> str:
        return excerpt(self._address.safe_error(cause), 300)

    async def _post(self, fields: Mapping[str, Any], adjustments: Mapping[str, str]) -> bytes:
        sent = {adjustments.get(name, name): value for name, value in fields.items()}
        sent.pop("omitted", None)
        return await self._connection.send("chat/completions", sent, self._options.timeout)
