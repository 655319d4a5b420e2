"""What the runner needs from a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable


@runtime_checkable
class Model(Protocol):
    """A model of your own, for `protassay.evaluate`."""

    @property
    def name(self) -> str:
        """Names the result, and keys the saved replies: change it when the model changes."""

    def complete(self, prompt: str) -> str:
        """Return the reply. Called from several threads unless `concurrency=1`.

        An exception fails that one example; `ModelError` stops the run.
        """


@dataclass(frozen=True)
class Completion:
    text: str
    truncated: bool = False
    reasoning: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    adjustments: Mapping[str, str] = field(default_factory=dict)
    """Request fields that the server refused, and what was sent instead."""


@dataclass(frozen=True)
class CallOptions:
    base_url: str | None
    max_tokens: int
    concurrency: int
    timeout: float
    retries: int


class CallError(Exception):
    """One prompt got no answer; others still may."""

    def __init__(self, cause: str, *, transient: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.transient = transient
        """Whether the fault lies with the service, not with this prompt."""
        self.retry_after = retry_after


class RateLimitError(CallError):
    """The service asks for fewer requests. Out of a client, it means that waiting did not help."""


class Client(Protocol):
    name: str
    settings: Mapping[str, str | int | float]
    """All that decides the replies, besides the prompt. It is written to disk, so it holds no secret."""
    concurrency: int
    is_remote: bool

    def open(self) -> None:
        """Get ready for calls, or raise `ModelError`. Cheap enough to run for every model before any is asked."""

    def check(self) -> None:
        """Raise `ModelError` for a dead endpoint or a refused key, as far as that shows without a prompt."""

    def complete(self, prompt: str) -> Completion:
        """Answer, or raise `CallError` for this prompt, or `ModelError` when no prompt can be answered."""

    def close(self) -> None:
        """Make calls in flight end soon, and release what is held. Safe to call at any time, and again."""
