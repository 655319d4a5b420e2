"""A language model's answer for each annotated protein, through the runner that `eval` uses."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from protassay.annotation.findings import Annotation, Finding
from protassay.core.replies import final_text
from protassay.formats.files import make_folder
from protassay.models.model import Client
from protassay.runs.inference.jobs import Job, ask_job
from protassay.runs.scoring.grading import whole_texts
from protassay.runs.storage.journal import Journal, Reply

# Stored replies are found by the number of their batch, so this cannot change.
_ASKED_AT_ONCE = 1000


class ModelAnswers:
    """Asks an open client. The replies are kept in a folder, so that the same job asks only for the rest."""

    def __init__(self, client: Client, folder: Path) -> None:
        self._client, self._folder = client, folder
        self.failed = 0

    def added_to(self, annotations: Iterable[Annotation]) -> Iterator[Annotation]:
        """Yield each protein's annotation, with the answer or the failure as its last finding."""
        proteins, number = (each for each in annotations if each.length), 0
        while batch := list(islice(proteins, _ASKED_AT_ONCE)):
            replies = self._ask([each.prompt for each in batch], self._folder / f"{number}.jsonl")
            for annotation, reply, text in zip(batch, replies, whole_texts(replies), strict=True):
                annotation.findings.append(self._finding(reply, text))
                yield annotation
            number += 1

    def _ask(self, prompts: Sequence[str], saved: Path) -> list[Reply]:
        client = self._client
        keys = [hashlib.sha256(json.dumps([dict(client.settings), text]).encode()).hexdigest() for text in prompts]
        by_key = dict(zip(keys, prompts, strict=True))
        make_folder(self._folder)
        with Journal(saved) as journal:
            ask_job(Job(client.name, client, client.settings, lambda: by_key), list(by_key), journal)
        not_asked = Reply(model=client.name, id="", reply=None, error="not asked, after repeated failures")
        return [journal.get(client.name, key) or not_asked for key in keys]

    def _finding(self, reply: Reply, text: str) -> Finding:
        if reply.reply is None:
            self.failed += 1
            return Finding("failed", self._client.name, evidence=reply.error)
        remark = "cut at --max-tokens" if reply.truncated else None
        return Finding("answer", self._client.name, final_text(text), evidence=remark)
