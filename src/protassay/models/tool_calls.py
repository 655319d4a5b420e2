"""A model's tool calls: those that the server parsed, and those that it left in the reply's text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from protassay.core.errors import excerpt
from protassay.core.replies import outside_reasoning
from protassay.core.text import encodable
from protassay.models.model import CallError, Completion, ToolCall

# Hermes and Qwen, Mistral, Llama, DeepSeek, Kimi, Gemma, Phi and gpt-oss.
_MARKUP = re.compile(
    r"<\|?(?:tool|function)[_\u2581]?calls?\b|\[TOOL_(?:CALLS|REQUEST)\]|<function=|<\|python_tag\|>|<invoke name="
    r"|<[|\uff5c]tool[_\u2581]calls?[_\u2581]|<start_function_call>|```tool_code|\bfunctools\[|to=functions\.",
    re.IGNORECASE,
)
_NAME_THEN_JSON = re.compile(r"(?:<function=|\[TOOL_CALLS\]|to=functions\.)(\w+)[^{}]{0,60}?(?=\{)")
_XML_CALL = re.compile(r"<function=(\w+)>((?:\s*<parameter=\w+>[^<]*</parameter>)*+)\s*</function>")
_XML_ARGUMENT = re.compile(r"<parameter=(\w+)>([^<]*)")
_JSON_CALL = re.compile(r'\{\s*"(?:name|arguments|parameters|type|id)"')
_MAX_CALLS_IN_A_TEXT = 50


def with_calls(completion: Completion, message: Mapping[str, Any], calls: Sequence[Mapping[str, Any]]) -> Completion:
    """Return the completion with these calls, and with its message as a server takes it back."""
    read = [_tool_call(number, call) for number, call in enumerate(calls)]
    # Some servers want their reasoning, or its signature, back. DeepSeek wants the field even when it is empty.
    kept = {name: value or "" for name, value in message.items() if value or name == "reasoning_content"}
    sendable = {"content": "", **kept, "role": "assistant", "tool_calls": [sent for _, sent in read]}
    return replace(
        completion,
        tool_calls=[call for call, _ in read],
        message=json.loads(encodable(json.dumps(sendable, ensure_ascii=False))),
    )


def with_calls_left_in_text(completion: Completion, message: Mapping[str, Any], tools: Sequence[str]) -> Completion:
    """A server with no parser for its model's calls passes them on as text, which must not be graded as an answer."""
    text = completion.text
    # Harmony makes its calls in a channel that counts as reasoning.
    text = text if "to=functions." in text else outside_reasoning(text)
    markup = _MARKUP.search(text) or (_MARKUP.search(completion.text) if completion.text.startswith("<|") else None)
    calls = [(name, arguments) for name, arguments in _written_calls(text) if markup or name in tools]
    if calls:
        said = text[: markup.start()].strip() if markup else ""
        functions = [{"function": {"name": name, "arguments": arguments}} for name, arguments in calls]
        return with_calls(replace(completion, text=said), {**message, "content": said}, functions)
    if markup or re.fullmatch(rf"[\s`\[]*(?:{'|'.join(map(re.escape, tools))})\([^()]*\)[\s`\]]*", text):
        raise CallError(
            f'the server left a tool call in the reply\'s text ("{excerpt(completion.text)}"); start it with its '
            "model's tool parser, as with vLLM's --enable-auto-tool-choice --tool-call-parser NAME"
        )
    return completion


def _written_calls(text: str) -> Iterator[tuple[str, object]]:
    for name, arguments in _XML_CALL.findall(text)[:_MAX_CALLS_IN_A_TEXT]:
        yield name, {key: value.strip() for key, value in _XML_ARGUMENT.findall(arguments)}
    for found in list(_NAME_THEN_JSON.finditer(text))[:_MAX_CALLS_IN_A_TEXT]:
        if (arguments := _json_at(text, found.end())) is not None:
            yield found[1], arguments
    for found in list(_JSON_CALL.finditer(text))[:_MAX_CALLS_IN_A_TEXT]:
        call = _json_at(text, found.start()) or {}
        if isinstance(call.get("name"), str) and (len(call) == 1 or call.keys() & {"arguments", "parameters"}):
            yield call["name"], call.get("arguments", call.get("parameters"))


def _json_at(text: str, start: int) -> dict[str, Any] | None:
    try:
        return dict(json.JSONDecoder(strict=False).raw_decode(text, start)[0])
    except (ValueError, RecursionError):
        return None


def _tool_call(number: int, given: Mapping[str, Any]) -> tuple[ToolCall, dict[str, Any]]:
    """Return a call as it was made, and mended so that a server takes it back."""
    function = given["function"] if isinstance(given.get("function"), dict) else {}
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
