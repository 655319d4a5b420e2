"""`--request`: further fields for each request, which may hold secrets."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from protassay.core.errors import InputError, excerpt

_OURS = {
    "model": "name it with --model",
    "messages": "use --template and --system",
    "n": "use --samples",
    "stream": "replies are read whole",
}
_HARMLESS_VALUES = {"n": 1, "stream": False}
_SECRET_NAME = re.compile(
    r"(?:key|token|secret|password|passwd|auth|authorization|credentials?|cookie|signature|headers)$", re.IGNORECASE
)
# Text under any other name might be a secret, so only a checksum of it is stored.
_PUBLIC_TEXT = re.compile(r"(?:\w+_)?(?:effort|level|verbosity|stop|type|tier|summary|format|mode|order|only|sort)")


def read_request(given: str | Mapping[str, Any] | None) -> dict[str, Any]:
    example = """expected a JSON object in single quotes, such as '{"seed": 1}'"""
    try:
        fields = json.loads(given) if isinstance(given, str) else dict(given or {})
        json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, TypeError, RecursionError) as error:
        # Not the text itself, which may hold a key.
        raise InputError(f"--request is not JSON ({excerpt(str(error), 100)}); {example}") from None
    if not isinstance(fields, dict):
        raise InputError(f"--request is no object; {example}")
    for name in fields.keys() & _OURS.keys():
        if fields[name] != _HARMLESS_VALUES.get(name, ...):
            raise InputError(f"--request cannot set {name}; {_OURS[name]}")
    return fields


def stored_request(fields: Mapping[str, Any]) -> str:
    """Return the request as a run's manifest holds it. A key may be renewed; other changes show.

    >>> print(stored_request({"api_key": "abc", "reasoning_effort": "low", "seed": 1, "user": "ann"}))
    {"api_key": "[hidden]", "reasoning_effort": "low", "seed": 1, "user": "[checksum 4991]"}
    """

    def stored(value: Any, is_secret: bool) -> str:
        return "[hidden]" if is_secret else f"[checksum {hashlib.sha256(value.encode()).hexdigest()[:4]}]"

    return json.dumps(_with_private(fields, stored), sort_keys=True) if fields else ""


def private_texts(fields: Mapping[str, Any], *, only_secrets: bool) -> Iterator[str]:
    found: list[tuple[Any, bool]] = []
    _with_private(fields, lambda value, is_secret: found.append((value, is_secret)))
    for value, is_secret in found:
        if is_secret or not only_secrets:
            yield from dict.fromkeys([str(value), str(value).removeprefix("Bearer ")])


def _with_private(value: Any, replace: Callable[[Any, bool], Any], name: str = "", is_secret: bool = False) -> Any:
    is_secret = is_secret or bool(_SECRET_NAME.search(name))
    if isinstance(value, Mapping):
        return {key: _with_private(each, replace, str(key), is_secret) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_private(each, replace, name, is_secret) for each in value]
    if value is None or isinstance(value, bool):
        return value
    is_private = is_secret or (isinstance(value, str) and not _PUBLIC_TEXT.fullmatch(name))
    return replace(value, is_secret) if is_private else value
