"""`replies.jsonl`: one line for each call, written as it returns."""

import io
import json
import os
import re
import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any

from pydantic import BaseModel, ValidationError

from protassay.core.errors import InputError
from protassay.formats.files import write_bytes

NOT_ASKED = "not asked, after repeated failures: "


class ToolUse(BaseModel, frozen=True):
    name: str
    arguments: str
    """As the model wrote them, which need not be JSON."""
    result: dict[str, Any]
    said: str = ""
    """What the model wrote beside the call."""


class Reply(BaseModel, frozen=True):
    model: str
    id: str
    reply: str | None
    """None for a failed call."""
    error: str | None = None
    truncated: bool = False
    reasoning: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    adjustments: dict[str, str] = {}
    prompt: str | None = None
    fingerprint: str | None = None
    """Of the local or Python model that gave it."""
    tool_calls: list[ToolUse] | None = None
    """None if no tool was offered."""
    scores: Mapping[str, float] | None = None
    """A baseline's or a probe's scored labels, beside the list that is its reply."""


Answers = Sequence[Sequence[Reply]]
"""For each example, the reply to each of its variants."""
Samples = Sequence[Answers]


def sample_id(variant_id: str, sample: int) -> str:
    """Return the id that a reply is saved under. The first sample's is bare, so that a run can gain more."""
    return f"{variant_id}@sample{sample + 1}" if sample else variant_id


def commonest_failure(replies: Iterable[Reply]) -> str | None:
    """Causes that differ only in a wait, a count or a request's id are one cause."""
    alike = defaultdict(list)
    for cause in (reply.error for reply in replies if reply.reply is None and reply.error):
        cause = cause.removeprefix(NOT_ASKED)
        alike[re.sub(r"(?<!HTTP )\b\w*\d[\w.]*", "", cause)].append(cause)
    return max(alike.values(), key=len)[0] if alike else None


def write_replies(path: Path, replies: Iterable[Reply]) -> None:
    write_bytes(path, b"".join(map(_line, replies)))


def _line(reply: Reply) -> bytes:
    fields = reply.model_dump(exclude_defaults=True, exclude={"scores"})
    if reply.scores is not None:
        fields["scores"] = {label: float(score) for label, score in reply.scores.items()}
    # ASCII, so that every tool agrees on where a line ends.
    return json.dumps(fields).encode() + b"\n"


class Journal:
    """Reads on creation, and appends only inside `with`."""

    def __init__(self, path: Path | None) -> None:
        """With no path, the replies are only kept in memory."""
        self._path, self.is_saved = path, path is not None
        self._lock = threading.Lock()
        self._replies: dict[tuple[str, str], Reply] = {}
        self._is_untidy = bool(path and not path.exists())
        if path and path.exists():
            self._read(path)

    def _read(self, path: Path) -> None:
        with path.open("rb") as lines:
            damaged = None
            for number, line in enumerate(lines, 1):
                self._is_untidy |= not line.endswith(b"\n")
                if not line.strip():
                    continue
                if damaged:
                    raise InputError(
                        f"{self._path}, line {damaged}: not a saved reply; delete that line to ask for it again"
                    )
                try:
                    self._remember(Reply.model_validate_json(line))
                except ValidationError:
                    # Fine as the last line, which a killed process may leave torn.
                    damaged, self._is_untidy = number, True

    def _remember(self, reply: Reply) -> None:
        self._is_untidy |= (reply.model, reply.id) in self._replies
        self._replies[reply.model, reply.id] = reply

    def tidy(self) -> None:
        """Drop a torn line, and failures that were asked again."""
        if self._path and self._is_untidy:
            write_replies(self._path, self._replies.values())
            self._is_untidy = False

    def get(self, model: str, example_id: str) -> Reply | None:
        return self._replies.get((model, example_id))

    def answers(self, models: Collection[str] | None = None) -> list[Reply]:
        replies = (reply for reply in self._replies.values() if models is None or reply.model in models)
        return [reply for reply in replies if reply.reply is not None]

    def amend(self, reply: Reply) -> None:
        """Replace a saved reply. The file follows at the next `tidy`."""
        self._remember(reply)

    def forget(self, models: Collection[str]) -> None:
        """The file follows at the next `tidy`."""
        kept = {key: reply for key, reply in self._replies.items() if reply.model not in models}
        self._is_untidy |= len(kept) < len(self._replies)
        self._replies = kept

    def __enter__(self) -> "Journal":
        self.tidy()
        self._file = self._path.open("ab", buffering=0) if self._path else io.BytesIO()
        return self

    def append(self, reply: Reply) -> None:
        line = memoryview(_line(reply))
        with self._lock:
            size = self._file.tell()
            try:
                while line:
                    line = line[self._file.write(line) :]
            except OSError as error:
                # Another thread may yet succeed, and must not write behind half a line.
                self._file.truncate(size)
                self._file.seek(size)
                raise InputError(f"{self._path}: cannot be written: {error.strerror}") from None
            self._remember(reply)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        with self._file:
            if self._path:
                os.fsync(self._file.fileno())
        if error is None:
            self.tidy()
