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
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.models.address import find_address
from protassay.models.model import Call, CallError, CallOptions, Completion, Outcome, RateLimitError, Settings
from protassay.models.responses import Refusal, read_completion, read_refusal
from protassay.models.throttle import Throttle

_CONNECT_TIMEOUT = 4.0
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 30.0
# JSON may spend six bytes on a character.
_MAX_BODY_BYTES = 6 * MAX_REPLY_BYTES
_PATIENCE_FOR_A_RETRY = 45.0
_GREETING = [{"role": "user", "content": "Hello"}]


class _Unreachable(CallError):
    pass


class EndpointClient:
    is_remote, may_have_changed, batch_size = True, False, 1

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
        import openai

        self._http = openai.DefaultAsyncHttpxClient(timeout=openai.Timeout(None, connect=_CONNECT_TIMEOUT))
        self._client = openai.AsyncOpenAI(
            http_client=self._http,
            base_url=self._address.url_with_login,
            api_key=self._address.key or "none",
            default_query=self._address.query,
            # The client's own retries miss errors sent as HTTP 200.
            max_retries=0,
        )
        # Chat requests go straight to the client's transport: `create` would double the CPU time of each.
        self._url = self._client.base_url.join("chat/completions").copy_merge_params(self._address.query)
        self._headers = {name: value for name, value in self._client.default_headers.items() if isinstance(value, str)}
        self._headers.setdefault("Authorization", f"Bearer {self._client.api_key}")
        self._throttle = Throttle(self.name, self.concurrency, _PATIENCE_FOR_A_RETRY * self._options.retries)
        self._portal = self._resources.enter_context(start_blocking_portal())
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
        import openai

        try:
            async with asyncio.timeout(2 * _CONNECT_TIMEOUT), self._client.models.with_streaming_response.list():
                pass
        except openai.AuthenticationError:
            # A key may be good for chat and not for the list, as at Anthropic, so only chat can tell.
            with suppress(CallError):
                await self._attempt({"model": self._model, "messages": _GREETING, "max_tokens": 1})
        except Exception as error:  # Many servers list nothing; only an unreachable one is a fault.
            if isinstance(failure := _transport_failure(error), _Unreachable):
                cause = self._address.safe_error(str(failure))
                raise ModelError(f"{self.name}: cannot connect to {self._address.url}: {cause}") from None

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
        await self._client.close()

    async def _with_retries(self, fields: Mapping[str, Any]) -> Completion:
        attempt = 0
        while True:
            try:
                return await self._throttle.run(partial(self._attempt, fields))
            except RateLimitError:
                raise
            except CallError as error:
                cause = self._shown(str(error))
                unreachable = isinstance(error, _Unreachable)
                # An endpoint that never answered is more likely mistyped than restarting.
                retries = self._options.retries if self._has_answered or not unreachable else 1
                if not error.transient or attempt >= retries:
                    if unreachable:
                        raise ModelError(f"{self.name}: cannot connect to {self._address.url}: {cause}") from None
                    raise CallError(cause, transient=error.transient) from None
                backoff = min(_FIRST_BACKOFF * 2 ** min(attempt, 10), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
                await asyncio.sleep(max(backoff, error.retry_after))
            attempt += 1

    async def _attempt(self, fields: Mapping[str, Any]) -> Completion:
        adjustments = dict(self._adjustments)
        while True:
            try:
                completion = read_completion(await self._post(fields, adjustments))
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
        request = self._http.stream("POST", self._url, headers=self._headers, json=sent)
        body = bytearray()
        try:
            async with asyncio.timeout(self._options.timeout), request as response:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _MAX_BODY_BYTES:
                        raise CallError(f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB")
        except CallError:
            raise
        except TimeoutError:
            raise CallError(f"no reply within {self._options.timeout:g} s; see --timeout", transient=True) from None
        except Exception as error:  # Transport errors come from httpx or httpx2, by the client's version.
            raise _transport_failure(error) from None
        if not response.is_success:
            raise read_refusal(response.status_code, body.decode(errors="replace"), response.headers)
        return bytes(body)


def _transport_failure(error: BaseException) -> CallError:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    kinds = {type(link).__name__ for link in chain}
    if "ConnectTimeout" in kinds:
        return _Unreachable(f"no connection within {_CONNECT_TIMEOUT:g} s", transient=True)
    deepest = next((link for link in reversed(chain) if str(link)), error)
    said = "connection refused" if isinstance(deepest, ConnectionRefusedError) else str(deepest)
    if "ConnectError" in kinds:
        return _Unreachable(said, transient=True)
    return CallError(f"the connection broke: {said}", transient=True)
