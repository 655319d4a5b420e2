"""Reading a chat endpoint's response. Servers bend the protocol in many ways, and the client checks nothing."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from protassay.core.errors import excerpt
from protassay.core.text import encodable
from protassay.models.model import CallError, Completion, ToolCall

CUT_OFF = ("length", "max_tokens", "max_output_tokens")
"""The finish reasons of a reply that met the token limit."""

_LONGEST_RETRY_AFTER = 120.0
_BAD_KEY = re.compile(r"api.?key.{0,20}(not valid|invalid|expired)|(invalid|incorrect|valid).api.?key", re.I)
_UNKNOWN_MODEL = re.compile(
    r"model.{0,200}(not.found|not exist|not a valid)|not a valid model|(unknown|invalid|no such) model|pinned to", re.I
)
_NO_CREDIT = re.compile(r"insufficient_quota|insufficient (credit|balance)|credit balance is too low", re.I)
_BUDGET_USED_UP = re.compile(r"could not finish the message|output limit was reached", re.I)
_RETRY_DELAY = re.compile(r"""retry_?delay\\?["']?: ?\\?["'](\d{1,9}(?:\.\d{1,9})?)s""", re.I)
# A refusal may quote the request, whose words are not the server's.
_ECHOED = re.compile(
    r"""\\?["']content\\?["']: ?(\\?["'])(?:\\.|(?!\1)[^\\])*+"""
    r"""|\\?["']?(?:temperature|max_\w*tokens)\\?["']? ?[:=] ?[\d.]+"""
)
_COMPLAINT = r"unsupported|support|invalid|unknown|unexpected|unrecogni|deprecated|only|must|should|cannot|not |extra"
_UNKNOWN_FIELD = r"unsupported|not support|unknown|unexpected|unrecogni|extra|invalid (?:value|type)"
_ADJUSTMENTS = {
    "max_tokens": (r"^(?=.*max_completion_tokens)(?=.*(unsupported|not support|instead))", "max_completion_tokens"),
    "temperature": (rf"temperature.{{0,80}}({_COMPLAINT})|({_COMPLAINT}).{{0,80}}temperature", "omitted"),
}


@dataclass
class Refusal(Exception):
    """An error response, whether its HTTP status or only its body says so."""

    status: int | None
    message: str
    retry_after: float = 0

    @property
    def transient(self) -> bool:
        return self.status is None or self.status in (408, 409) or self.status >= 500 or self.is_rate_limit

    @property
    def is_rate_limit(self) -> bool:
        # A prompt that alone is over a limit on tokens gets a 429 too, however long one waits.
        return self.status in (429, 529) and "request too large" not in self.message.lower()

    @property
    def is_used_up_budget(self) -> bool:
        return self.status == 400 and bool(_BUDGET_USED_UP.search(self.message))

    def remedies(self) -> dict[str, str]:
        """Return the request fields that the server objects to, and what to send instead."""
        complaints = _ADJUSTMENTS.items() if self.status in (400, 422) else ()
        return {field: sent for field, (said, sent) in complaints if re.search(said, self.message, re.I | re.S)}

    def unknown_field(self, names: Iterable[str]) -> str | None:
        """Return the one of these request fields that the server does not know, or whose value it does not take."""
        for name in names if self.status in (400, 422) else ():
            field = rf"\b{re.escape(name)}\b(?!\\?[\"']: )"
            if re.search(rf"{field}.{{0,60}}({_UNKNOWN_FIELD})|({_UNKNOWN_FIELD}).{{0,60}}{field}", self.message, re.I):
                return name
        return None

    def fatal_cause(self, *, has_answered: bool) -> str | None:
        """Say why no request can succeed, if that is so."""
        # After a first answer, a 403 is about the prompt: moderation.
        if self.status == 401 or (self.status == 403 and not has_answered) or _BAD_KEY.search(self.message):
            return "the key was refused; check OPENAI_API_KEY"
        if self.status == 402 or _NO_CREDIT.search(self.message):
            return "the account is out of credit"
        if self.status in (404, 405) or (not has_answered and _UNKNOWN_MODEL.search(self.message)):
            return "no such model or path; check the model's name, and that the base URL ends as in /v1"
        return None


def read_refusal(status: int, body: str, headers: Mapping[str, str]) -> Refusal:
    try:
        message = _error_message(json.loads(body))
    except (ValueError, RecursionError):
        message = body
    delay = _RETRY_DELAY.search(body)
    wait = max(_retry_after(headers), float(delay[1]) if delay else 0)
    return Refusal(status, _ECHOED.sub("...", message)[:2000], min(wait, _LONGEST_RETRY_AFTER))


def read_completion(body: bytes) -> Completion:
    """Read the body of an HTTP 200; raise `Refusal` or `CallError` unless it holds a model's answer."""
    text = body.decode(errors="replace")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise Refusal(None, f"the response is not JSON: {text[:2000].strip() or 'it is empty'}") from None
    choices = _mapping(document).get("choices")
    choice = _mapping(choices[0]) if isinstance(choices, list) and choices else {}
    finish_reason = str(choice.get("finish_reason") or "").lower()
    if not choice or choice.get("error") or finish_reason == "error":
        failed = choice if choice.get("error") else document
        code = str(_mapping(_mapping(failed).get("error")).get("code"))
        raise Refusal(int(code) if re.fullmatch("[45][0-9][0-9]", code) else None, _error_message(failed)[:2000])
    message = _mapping(choice.get("message"))
    if finish_reason.startswith("content_filter") or message.get("refusal"):
        raise CallError(f"the provider withheld the reply: {message.get('refusal') or finish_reason}")
    truncated = finish_reason in CUT_OFF
    if not message and not truncated:
        raise CallError(f"the response has no message (finish_reason: {excerpt(finish_reason) or 'none'})")
    usage = _mapping(document.get("usage"))
    content = message.get("content")
    parts = list(map(_mapping, content)) if isinstance(content, list) else []
    thoughts = [part for part in parts if part.get("type") in ("thinking", "reasoning")]
    apart = [part.get("thinking") or part.get("text") for part in thoughts]
    asked = message.get("tool_calls")
    calls = [_tool_call(*each) for each in enumerate(map(_mapping, asked))] if isinstance(asked, list) else []
    return Completion(
        text=_text([part for part in parts if part not in thoughts] if parts else content),
        truncated=truncated,
        reasoning="".join(map(_text, [message.get("reasoning") or message.get("reasoning_content"), *apart])) or None,
        prompt_tokens=_count(usage.get("prompt_tokens")),
        completion_tokens=_count(usage.get("completion_tokens")),
        tool_calls=[call for call, _ in calls],
        message=_sendable(message, [sent for _, sent in calls]) if calls else {},
    )


def _tool_call(number: int, given: Mapping[str, Any]) -> tuple[ToolCall, dict[str, Any]]:
    """Return a call as it was made, and mended so that a server takes it back."""
    function = _mapping(given.get("function"))
    name, arguments = str(function.get("name") or "unnamed"), function.get("arguments") or "{}"
    call = ToolCall(
        encodable(str(given.get("id") or f"call{number:05}")),
        name,
        arguments if isinstance(arguments, str) else json.dumps(arguments),
    )
    try:
        is_object = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_object = False
    # Chat templates parse the arguments of earlier calls, and fail the whole request on bad ones.
    function = {"name": name, "arguments": call.arguments if is_object else "{}"}
    return call, {**given, "id": call.id, "type": "function", "function": function}


def _sendable(message: Mapping[str, Any], calls: list[dict[str, Any]]) -> Mapping[str, Any]:
    """Keep the server's own fields: some want their reasoning, or its signature, back."""
    kept = {name: value for name, value in message.items() if value} | {"role": "assistant", "tool_calls": calls}
    return _mapping(json.loads(encodable(json.dumps({"content": "", **kept}, ensure_ascii=False))))


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**40 else None


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text(_mapping(part).get("text")) for part in content)
    return content if isinstance(content, str) else ""


def _error_message(document: object) -> str:
    # Gemini wraps its error in a list.
    if isinstance(document, list) and document:
        document = document[0]
    error = _mapping(document).get("error") or _mapping(document).get("detail") or document
    # A validator lists its complaints, each with the input that it is about.
    if isinstance(error, list) and error and all(_mapping(each).get("msg") for each in error):
        return "; ".join(f"{each.get('loc', '')}: {each['msg']}" for each in error)
    fields = _mapping(error)
    if not fields.get("message"):
        return error if isinstance(error, str) else json.dumps(error)
    kind = next((fields[name] for name in ("code", "type") if isinstance(fields.get(name), str)), None)
    about = ", ".join(each for each in (kind, fields.get("param")) if isinstance(each, str))
    return f"{fields['message']} ({about})" if about else str(fields["message"])


def _retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "0")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return 0
    return seconds if seconds > 0 else 0
