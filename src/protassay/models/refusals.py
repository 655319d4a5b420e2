"""Reading a chat endpoint's errors: which are passing, which can be adapted to, and which end a run."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

_MAX_RETRY_AFTER_SECONDS = 120.0
_BAD_KEY = re.compile(r"api.?key.{0,20}(not valid|invalid|expired)|(invalid|incorrect|valid).api.?key", re.I)
_UNKNOWN_MODEL = re.compile(
    r"model.{0,200}(not.found|not exist|not a valid)|not a valid model|(unknown|invalid|no such) model|pinned to", re.I
)
_NO_CREDIT = re.compile(r"insufficient_quota|insufficient (credit|balance)|credit balance is too low", re.I)
_CREDIT_RESERVED = re.compile(r"in.flight", re.I)
_ONLY_RESPONSES_API = re.compile(r"v1/responses|responses api", re.I)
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
        # OpenRouter holds credit back for requests in flight, and gives it free when they end.
        if self.status == 402:
            return bool(self.retry_after or _CREDIT_RESERVED.search(self.message))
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
        if self.status not in (400, 422):
            return None
        for name in names:
            field = rf"\b{re.escape(name)}\b(?!\\?[\"']: )"
            if re.search(rf"{field}.{{0,60}}({_UNKNOWN_FIELD})|({_UNKNOWN_FIELD}).{{0,60}}{field}", self.message, re.I):
                return name
        return None

    def fatal_cause(self, *, has_answered: bool) -> str | None:
        """Say why no request can succeed, if that is so."""
        # After a first answer, a 403 is about the prompt: moderation.
        if self.status == 401 or (self.status == 403 and not has_answered) or _BAD_KEY.search(self.message):
            return "the key was refused; check OPENAI_API_KEY"
        if self.status == 402 and self.is_rate_limit:
            return None
        if self.status == 402 or _NO_CREDIT.search(self.message):
            return "the account is out of credit"
        if self.status in (400, 404, 422) and (remedy := self._remedy_for_the_model()):
            return remedy
        if self.status in (404, 405) or (not has_answered and _UNKNOWN_MODEL.search(self.message)):
            return "no such model or path; check the model's name, and that the base URL ends as in /v1"
        return None

    def _remedy_for_the_model(self) -> str | None:
        if re.search(r"reasoning.effort", self.message, re.I):
            flag = """--request '{"reasoning_effort": "%s"}'"""
            if re.search(r"\btool", self.message, re.I):
                return f"the model takes tools only with its reasoning off; add {flag % 'none'}"
            if re.search(r"supported values|must be one of|should be|valid values", self.message, re.I):
                return f"the model needs another reasoning_effort; give one that it names, as in {flag % 'high'}"
        if _ONLY_RESPONSES_API.search(self.message):
            return (
                "the model needs the Responses API, and protassay sends chat completions; give --base-url a gateway "
                "that translates, such as LiteLLM or OpenRouter, or ask it yourself and use protassay score"
            )
        return None


def read_refusal(status: int | None, body: str, headers: Mapping[str, str]) -> Refusal:
    try:
        document = json.loads(body)
        message = _error_message(document)
    except (ValueError, RecursionError):
        document, message = {}, body
    # OpenRouter repeats its headers in the body, where they are all there is to an error inside an HTTP 200.
    repeated = as_mapping(as_mapping(as_mapping(as_mapping(document).get("error")).get("metadata")).get("headers"))
    delay = _RETRY_DELAY.search(body)
    wait = max(_retry_after(headers), _retry_after(repeated), float(delay[1]) if delay else 0)
    return Refusal(status, _ECHOED.sub("...", message)[:2000], min(wait, _MAX_RETRY_AFTER_SECONDS))


def as_mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _error_message(document: object) -> str:
    # Gemini wraps its error in a list.
    if isinstance(document, list) and document:
        document = document[0]
    error = as_mapping(document).get("error") or as_mapping(document).get("detail") or document
    # A validator lists its complaints, each with the input that it is about.
    if isinstance(error, list) and error and all(as_mapping(each).get("msg") for each in error):
        return "; ".join(f"{each.get('loc', '')}: {each['msg']}" for each in error)
    fields = as_mapping(error)
    if not fields.get("message"):
        return error if isinstance(error, str) else json.dumps(error)
    kind = next((fields[name] for name in ("code", "type") if isinstance(fields.get(name), str)), None)
    metadata = as_mapping(fields.get("metadata"))
    details = (kind, fields.get("param"), metadata.get("reason"), metadata.get("provider_name"))
    about = ", ".join(each for each in details if isinstance(each, str))
    message = f"{fields['message']} ({about})" if about else str(fields["message"])
    # OpenRouter's own message is often only "Provider returned error".
    if raw := metadata.get("raw"):
        with suppress(ValueError, TypeError):
            raw = json.loads(raw)
        message += f": {_error_message(raw)}"
    return message


def _retry_after(headers: Mapping[str, object]) -> float:
    value = next((str(value) for name, value in headers.items() if name.lower() == "retry-after"), "0")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return 0
    return seconds if seconds > 0 else 0
