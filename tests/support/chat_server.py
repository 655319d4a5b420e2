"""A chat endpoint on loopback, for injecting the faults that real ones have."""

import asyncio
import inspect
import socket
import threading

from aiohttp import web


def completion(content="[ANSWER]C[/ANSWER]", finish_reason="stop", prompt_tokens=70, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return web.json_response(
        {
            "model": "m",
            "choices": [choice],
            "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5, "total_tokens": (prompt_tokens or 0) + 5},
        }
    )


def calling(*arguments, name="search", content=None):
    """A reply with a tool call for each text of arguments."""
    calls = [
        {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": text}}
        for at, text in enumerate(arguments)
    ]
    return completion(content, "tool_calls", tool_calls=calls)


def error(status, message, headers=None, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status, headers=headers)


def prompt_of(body):
    return body["messages"][0]["content"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class ChatServer:
    """Answers with `respond(body, request)`, which may be async, and records what it was asked."""

    def __init__(self, tls=None):
        self._tls = tls
        self.respond = lambda body, request: completion()
        self.list_models = lambda: error(404, "no such path")
        self.bodies = []
        self.in_flight = self.most_in_flight = 0

    def script(self, *responses):
        """Give these responses in turn, then good ones."""
        queue = list(responses)
        self.respond = lambda body, request: queue.pop(0) if queue else completion()

    async def _handle(self, request):
        self.bodies.append(body := await request.json())
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            response = self.respond(body, request)
            return await response if inspect.iscoroutine(response) else response
        finally:
            self.in_flight -= 1

    async def _list(self, request):
        return self.list_models()

    async def _start(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._handle)
        app.router.add_get("/v1/models", self._list)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.url = f"http{'s' * bool(self._tls)}://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    def stop(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
