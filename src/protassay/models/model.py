"""What a run needs from a model, however it is reached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

from protassay.core.limits import DEFAULT_BATCH_SIZE
from protassay.models.request import stored_request

Settings = Mapping[str, str | int | float]


@runtime_checkable
class Model(Protocol):
    """A model of your own, for `protassay.evaluate`.

    If the object also has `complete_batch(prompts)`, that is called instead of `complete`, from one thread, with up to
    `batch_size` prompts. It returns a reply for each, in order.

    Saved replies are used again only while the object's code, state and weights stay the same. If it has a
    `fingerprint` attribute, a text that you change whenever the model changes, that alone decides.
    """

    @property
    def name(self) -> str:
        """Names the result, and keys the saved replies."""

    def complete(self, prompt: str) -> str | Mapping[str, Any]:
        """Return the reply. Called from several threads unless `concurrency=1`.

        A reply is text, or a mapping with `text` and any of `reasoning`, `prompt_tokens`, `completion_tokens` and
        `truncated`. An exception fails that one example; `ModelError` stops the run.
        """


class Call(NamedTuple):
    prompt: str
    sample: int = 0
    """How many times the prompt was drawn before. It is added to any seed, or all samples would be the same."""
    tools: Sequence[Mapping[str, Any]] = ()
    later_messages: Sequence[Mapping[str, Any]] = ()
    """The tool calls so far, and their results. Only an endpoint takes these and `tools`."""


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Completion:
    text: str
    truncated: bool = False
    reasoning: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    adjustments: Mapping[str, str] = field(default_factory=dict)
    """Request fields that the server refused, and what was sent instead."""
    tool_calls: Sequence[ToolCall] = ()
    message: Mapping[str, Any] = field(default_factory=dict)
    """A message with tool calls, as it is to be sent back."""


@dataclass(frozen=True)
class CallOptions:
    base_url: str | None
    max_tokens: int
    concurrency: int
    timeout: float
    retries: int
    system: str | None = None
    temperature: float = 0
    top_p: float | None = None
    request: Mapping[str, Any] = field(default_factory=dict)
    batch_size: int = DEFAULT_BATCH_SIZE
    seed: int = 0
    dry_run: bool = False

    @property
    def sampling(self) -> dict[str, Any]:
        """The fields of a request. One that `request` sets to null is left out."""
        limit = {} if "max_completion_tokens" in self.request else {"max_tokens": self.max_tokens}
        fields = {**limit, "temperature": self.temperature or 0, "top_p": self.top_p, **self.request}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def settings(self) -> Settings:
        given = {"top_p": self.top_p, "system": self.system, "request": stored_request(self.request)}
        always = {"max_tokens": self.max_tokens, "temperature": self.temperature or 0}
        return always | {name: value for name, value in given.items() if value}

    def messages(self, prompt: str) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": prompt}]

    def as_one_text(self, prompt: str) -> str:
        """For a model that knows no roles."""
        return "\n\n".join(message["content"] for message in self.messages(prompt))


class CallError(Exception):
    """One prompt got no answer; others still may."""

    def __init__(self, cause: str, *, transient: bool = False, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.transient = transient
        """Whether the fault lies with the service, not with this prompt."""
        self.retry_after = retry_after


class UnreachableError(CallError):
    """No connection could be made."""


class RateLimitError(CallError):
    """The service asks for fewer requests. Out of a client, it means that waiting did not help."""


Outcome = Completion | CallError


class Fingerprint(Protocol):
    """Tells a model from another that had its name. It is saved with each reply."""

    is_exact: bool
    """Whether a mismatch proves that the model is another."""

    def current(self) -> str:
        """Return the text to save. Call it once before the model is asked, since it may look at the model then."""

    def matches(self, saved: str) -> bool: ...

    def doubt(self) -> str:
        """Say why a saved one did not match."""


class Client(Protocol):
    name: str
    settings: Settings
    """All that decides the replies, besides the prompt. It is written to disk, so it holds no secret."""
    concurrency: int
    batch_size: int
    is_remote: bool

    @property
    def fingerprint(self) -> Fingerprint | None:
        """None for an endpoint, of which only the address and the name can be known."""

    def open(self) -> None:
        """Get ready for calls, or raise `ModelError`. Cheap enough to run for every model before any is asked."""

    def check(self) -> None:
        """Raise `ModelError` for a dead endpoint or a refused key, as far as that shows without a prompt."""

    def complete(self, calls: Sequence[Call]) -> Sequence[Outcome]:
        """Answer up to `batch_size` calls, in order. Raise `ModelError` when no prompt can be answered."""

    def close(self) -> None:
        """Make calls in flight end soon, and release what is held. Safe to call at any time, and again."""
