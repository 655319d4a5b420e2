"""Sending the SDK's client to the environment that it names.

The client puts that name in a header, which the SDK's server ignores: it would play the first environment instead.
"""

import json
from collections.abc import Collection
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The other requests belong to an episode, which knows its environment.
_ABOUT_AN_ENVIRONMENT = ("/splits", "/tasks", "/num_tasks", "/task", "/task_range", "/tools")


def routed(app: ASGIApp, names: Collection[str]) -> ASGIApp:
    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        deployment = dict(scope.get("headers", ())).get(b"x-deployment", b"").decode(errors="replace")
        name = deployment.rpartition("/")[2].lower()
        if name in names and scope["path"] in _ABOUT_AN_ENVIRONMENT:
            path = f"/{name}{scope['path']}"
            scope = {**scope, "path": path, "raw_path": path.encode()}
        elif name in names and scope["path"] == "/create":
            receive = _naming(receive, name)
        await app(scope, receive, send)

    return route


def _naming(receive: Receive, name: str) -> Receive:
    async def named() -> Message:
        # The gate hands this body on in one piece. One that is malformed is left for the SDK to refuse.
        message = await receive()
        with suppress(ValueError, RecursionError, AttributeError, KeyError):
            request = json.loads(message["body"])
            if request.get("env_name") is None:
                return {**message, "body": json.dumps(request | {"env_name": name}).encode()}
        return message

    return named
