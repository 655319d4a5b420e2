"""Reading a chat endpoint's reply. Servers bend the protocol in many ways, and the client checks nothing."""

import json
import re
from collections.abc import Mapping
from typing import Any

from protassay.core.errors import excerpt
from protassay.models.model import CallError, Completion
from protassay.models.refusals import Refusal, as_mapping, read_refusal
from protassay.models.tokens import cut_prompt_cause
from protassay.models.tool_calls import with_calls, with_calls_left_in_text

CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
"""The finish reasons of a reply that met the token limit."""
ABORTED = re.compile(r"abort|cancel|insufficient|interrupt|time_?out|error|fail|malformed", re.IGNORECASE)
"""Is found in the finish reason of a reply that the server gave up on."""
_WITHHELD = ("content_filter", "safety", "sensitive", "recitation", "prohibited_content", "refusal")


def read_completion(body: bytes, request: Mapping[str, Any]) -> Completion:
    """Read the body of an HTTP 200; raise `Refusal` or `CallError` unless it holds a model's answer to the request."""
    text = body.decode(errors="replace")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise Refusal(None, f"the response is not JSON: {text[:2000].strip() or 'it is empty'}") from None
    message, truncated = _message(document)
    usage = as_mapping(document.get("usage"))
    prompt_tokens = _count(usage.get("prompt_tokens"))
    prompt = "\n".join(_text(each.get("content")) for each in request["messages"])
    if cause := cut_prompt_cause(prompt, prompt_tokens, is_ollama=document.get("system_fingerprint") == "fp_ollama"):
        raise CallError(cause)
    content = message.get("content")
    parts = list(map(as_mapping, content)) if isinstance(content, list) else []
    thoughts = [part for part in parts if part.get("type") in ("thinking", "reasoning")]
    apart = [part.get("thinking") or part.get("text") for part in thoughts]
    completion = Completion(
        text=_text([part for part in parts if part not in thoughts] if parts else content),
        truncated=truncated,
        reasoning="".join(map(_text, [message.get("reasoning") or message.get("reasoning_content"), *apart])) or None,
        prompt_tokens=prompt_tokens,
        completion_tokens=_completion_tokens(usage),
    )
    if isinstance(calls := message.get("tool_calls"), list) and calls:
        return with_calls(completion, message, list(map(as_mapping, calls)))
    if (tools := request.get("tools")) and not truncated:
        names = [str(as_mapping(as_mapping(tool).get("function")).get("name")) for tool in tools]
        return with_calls_left_in_text(completion, message, names)
    return completion


def _message(document: object) -> tuple[Mapping[str, Any], bool]:
    """Return the reply's message, and whether it met the token limit."""
    choices = as_mapping(document).get("choices")
    choice = as_mapping(choices[0]) if isinstance(choices, list) and choices else {}
    finish_reason = str(choice.get("finish_reason") or "").lower()
    if not choice or choice.get("error") or (finish_reason == "error" and as_mapping(document).get("error")):
        failed = choice if choice.get("error") else document
        code = str(as_mapping(as_mapping(failed).get("error")).get("code"))
        raise read_refusal(int(code) if re.fullmatch("[45][0-9][0-9]", code) else None, json.dumps(failed), {})
    # A router may report "stop", and keep the provider's own word beside it.
    for reason in (finish_reason, str(choice.get("native_finish_reason"))):
        if ABORTED.search(reason):
            raise Refusal(None, f"the server aborted the reply (finish_reason: {excerpt(reason)})")
    message = as_mapping(choice.get("message"))
    if finish_reason.startswith(_WITHHELD) or message.get("refusal"):
        raise CallError(f"the provider withheld the reply: {message.get('refusal') or finish_reason}")
    if not message and finish_reason not in CUT_OFF:
        raise CallError(f"the response has no message (finish_reason: {excerpt(finish_reason) or 'none'})")
    return message, finish_reason in CUT_OFF


def _completion_tokens(usage: Mapping[str, Any]) -> int | None:
    """Gemini counts its thinking only in the total, though it is paid for as a reply is."""
    prompt, written, total = (_count(usage.get(f"{side}_tokens")) for side in ("prompt", "completion", "total"))
    return written if prompt is None or total is None or total <= prompt else max(written or 0, total - prompt)


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 2**40 else None


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text(as_mapping(part).get("text")) for part in content)
    return content if isinstance(content, str) else ""
