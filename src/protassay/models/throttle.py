"""Pacing all the requests to one model, when its server says that they come too fast."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from protassay.core.progress import notices
from protassay.models.model import Completion, RateLimitError

_FIRST_PAUSE, _MAX_PAUSE_SECONDS = 0.5, 15.0


class Throttle:
    """A rate limit pauses every request and halves the number in flight; answers slowly raise it again."""

    def __init__(self, name: str, concurrency: int, patience: float) -> None:
        """`patience` is how many seconds to keep trying while no request is answered."""
        self._name, self._concurrency, self._patience = name, concurrency, patience
        self._allowed, self._in_flight = float(concurrency), 0
        self._turn = asyncio.Condition()
        self._pause, self._paused_at, self._resumes_at = _FIRST_PAUSE, 0.0, 0.0
        self._limited_since: float | None = None
        self._given_up: RateLimitError | None = None

    async def run(self, request: Callable[[], Awaitable[Completion]]) -> Completion:
        """Repeat a request for as long as it is rate limited; raise `RateLimitError` once patience has run out."""
        while True:
            async with self._turn:
                await self._turn.wait_for(lambda: self._in_flight < int(self._allowed))
                self._in_flight += 1
            try:
                if completion := await self._try(request):
                    return completion
            finally:
                async with self._turn:
                    self._in_flight -= 1
                    self._turn.notify(int(self._allowed) - self._in_flight)

    async def _try(self, request: Callable[[], Awaitable[Completion]]) -> Completion | None:
        if self._given_up:
            raise self._given_up
        if time.monotonic() < self._resumes_at:
            await asyncio.sleep(self._resumes_at - time.monotonic())
            return None
        sent_at = time.monotonic()
        try:
            completion = await request()
        except RateLimitError as limit:
            self._slow_down(limit, sent_at)
            return None
        self._pause, self._limited_since = _FIRST_PAUSE, None
        self._allowed = min(self._allowed + 1 / self._allowed, self._concurrency)
        return completion

    def _slow_down(self, limit: RateLimitError, sent_at: float) -> None:
        now = time.monotonic()
        if not self._patience:
            raise limit
        self._limited_since = self._limited_since or now
        if now - self._limited_since > self._patience:
            self._given_up = limit
            raise limit
        if not self._paused_at:
            notices.warning("%s is rate limited, so its requests wait and slow down (%s).", self._name, limit)
        self._resumes_at = max(self._resumes_at, now + limit.retry_after)
        # Requests that were already in flight bring no news.
        if sent_at >= self._paused_at:
            self._paused_at, self._resumes_at = now, max(self._resumes_at, now + self._pause)
            self._pause, self._allowed = min(2 * self._pause, _MAX_PAUSE_SECONDS), max(self._allowed / 2, 1)
