"""What the OpenReward SDK leaves open: who may ask, and what they may send."""

import base64
import hmac
import json
from contextlib import suppress
from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from protassay.core.errors import listing
from protassay.core.limits import MAX_REPLY_BYTES
from protassay.core.text import encodable

# JSON may spend six bytes on one.
_MAX_BODY_BYTES = 6 * MAX_REPLY_BYTES + 1000
_TOO_LONG = f"the reply is longer than the limit of {MAX_REPLY_BYTES // 10**6} MB"
_NO_TOOLSET = "this server offers only its own tools; leave out toolset_name"
_NO_SECRETS = "this server takes no secrets; leave out X-Secrets"
# The SDK's client repeats its own key under these names in every session, unasked.
_NAMES_OF_THE_KEY = ("api_key", "OPENREWARD_API_KEY")


def guarded(app: FastAPI, token: str | None) -> ASGIApp:
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    return _Gate(app, token)


async def _refuse_malformed(request: object, error: Any) -> JSONResponse:
    """FastAPI's own answer quotes the body, and fails on one that JSON cannot hold."""
    causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return JSONResponse({"detail": encodable(f"the request is malformed: {listing(causes)}")}, 400)


class _Gate:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        if self._token and not _has_token(headers, self._token):
            refusal = JSONResponse({"detail": "a bearer token is needed"}, 401, {"WWW-Authenticate": "Bearer"})
            return await refusal(scope, receive, send)
        key = headers.get(b"x-api-key")
        if any(name == b"x-secrets" and _holds_secrets(value, key) for name, value in scope["headers"]):
            return await JSONResponse({"detail": _NO_SECRETS}, 400)(scope, receive, send)
        scope = {**scope, "headers": [(name, value) for name, value in scope["headers"] if name != b"x-secrets"]}
        creates = "create" in scope["path"].lower()
        is_short = b"transfer-encoding" not in headers and int(headers.get(b"content-length", 0)) <= MAX_REPLY_BYTES
        if is_short and not creates:
            return await self._app(scope, receive, send)
        body, more = bytearray(), True
        while more and len(body) <= _MAX_BODY_BYTES:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if more or not _is_within_limit(body):
            return await JSONResponse({"detail": _TOO_LONG}, 413)(scope, receive, send)
        if creates and _names_a_toolset(body):
            return await JSONResponse({"detail": _NO_TOOLSET}, 400)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)


def _has_token(headers: dict[bytes, bytes], token: bytes) -> bool:
    scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
    # The SDK's client can send its key only as X-API-Key.
    given = (bearer.strip() if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b""))
    return any(hmac.compare_digest(each, token) for each in given)


def _holds_secrets(header: bytes, key: bytes | None) -> bool:
    """A header that cannot be read counts as one that does."""
    try:
        secrets = json.loads(base64.b64decode(header, validate=True))
        return any(name not in _NAMES_OF_THE_KEY or each["value"].encode() != key for name, each in secrets.items())
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return bool(header)


def _names_a_toolset(body: bytearray) -> bool:
    """The SDK would add it to the episode, and some of its toolsets reach the web or run commands."""
    with suppress(ValueError, RecursionError, AttributeError):
        return json.loads(body).get("toolset_name") is not None
    return False


def _is_within_limit(body: bytearray) -> bool:
    if len(body) <= MAX_REPLY_BYTES:
        return True
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return len(json.loads(body)["input"]["answer"].encode(errors="replace")) <= MAX_REPLY_BYTES
    return False
