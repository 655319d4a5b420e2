"""Annotating a batch at a time. Each is kept on disk, so that a job resumes, and needs little memory."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from protassay.annotation.annotator import Annotator
from protassay.annotation.findings import Annotation, Query
from protassay.core.progress import Advance, begin_stage, notices
from protassay.core.version import __version__
from protassay.formats.files import read_bytes, write_bytes

BATCH_FORMAT = 2
"""Part of each batch's name, so one of another format is simply made again."""
_BATCH = 500
_STORED = TypeAdapter(list[Annotation])


class AnnotationJob:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: list[Path] = []
        self.resumed = 0

    def run(self, annotator: Annotator, queries: Iterable[Query], count: int) -> None:
        waiting, settings = iter(queries), f"{BATCH_FORMAT} {__version__} {annotator.identity}"
        advance: Advance | None = None
        while batch := list(islice(waiting, _BATCH)):
            name = hashlib.sha256(f"{settings} {batch!r}".encode()).hexdigest()[:32]
            self._paths.append(path := self._folder / f"{name}.json")
            if _is_whole(path):
                self.resumed += len(batch)
                if advance:
                    advance(len(batch))
                continue
            if not advance:
                if self.resumed:
                    notices.warning("Going on after %s proteins that an earlier run finished.", f"{self.resumed:,}")
                # Counting what is already done would make the time left too short.
                advance = begin_stage("Annotating", count - self.resumed)
            write_bytes(path, _STORED.dump_json(list(annotator.annotate(batch))))
            advance(len(batch))

    def __iter__(self) -> Iterator[Annotation]:
        for path in self._paths:
            yield from _STORED.validate_json(read_bytes(path))


def _is_whole(path: Path) -> bool:
    with suppress(OSError, ValidationError):
        return bool(_STORED.validate_json(path.read_bytes()))
    return False
