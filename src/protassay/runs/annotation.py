"""`annotate`: a batch of queries at a time, from the input file to the output."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from protassay.core.example import Protein
from protassay.core.progress import begin_stage, notices
from protassay.formats.files import make_folder, write_chunks
from protassay.formats.grids import as_inert_cell
from protassay.formats.table_output import write_batches
from protassay.knowledge.retrieval import Evidence, Retriever
from protassay.models.model import Client
from protassay.predictors.annotator import NO_EVIDENCE, Annotator, Finding
from protassay.runs.journal import Journal
from protassay.runs.runner import Job, ask_job
from protassay.tasks.partition import dna_notes
from protassay.tasks.text import final_text

_BATCH = 1000
_COLUMNS = {"query": str, **dict.fromkeys(Finding._fields, str), "confidence": float, "supporters": int}


@dataclass
class AnnotationSummary:
    queries: int = 0
    no_evidence: int = 0
    rows: int = 0
    failed: int = 0
    """Model calls."""


class AnnotationRun:
    def __init__(self, annotator: Annotator, retriever: Retriever, max_identity: float | None) -> None:
        self._annotator, self._retriever, self._max_identity = annotator, retriever, max_identity
        self.summary = AnnotationSummary()

    def write_cafa(self, path: Path, queries: Iterable[Protein]) -> None:
        def lines() -> Iterator[str]:
            for batch, found in self._batches(queries):
                for query, terms in zip(batch, self._annotator.go_scores(found), strict=True):
                    self.summary.no_evidence += not terms
                    self.summary.rows += len(terms)
                    target = as_inert_cell("_".join(query.id.split()))
                    yield "".join(f"{target}\t{term}\t{score:.3f}\n" for term, score in terms)

        write_chunks(path, lines())

    def write_table(self, path: Path, queries: Iterable[Protein], client: Client | None) -> None:
        # Replies cost money, so they are kept beside the output until it is whole.
        saved = path.with_name(f".{path.name}.replies")

        def tables() -> Iterator[list[dict[str, Any]]]:
            for number, (batch, found) in enumerate(self._batches(queries)):
                findings = list(self._annotator.findings(found))
                self.summary.no_evidence += findings.count([NO_EVIDENCE])
                if client:
                    make_folder(saved)
                    answers = self._ask(client, found, Journal(saved / f"{number}.jsonl"))
                    for listed, answer in zip(findings, answers, strict=True):
                        listed.append(answer)
                rows = [
                    {"query": query.id, **each._asdict()}
                    for query, listed in zip(batch, findings, strict=True)
                    for each in listed
                ]
                self.summary.rows += len(rows)
                yield rows

        write_batches(path, tables(), _COLUMNS)
        if client and not self.summary.failed:
            shutil.rmtree(saved, ignore_errors=True)

    def _batches(self, queries: Iterable[Protein]) -> Iterator[tuple[list[Protein], list[Evidence]]]:
        waiting, advance = iter(queries), begin_stage("Annotating", None)
        while batch := list(islice(waiting, _BATCH)):
            for note in dna_notes(batch):
                notices.warning("%s", note)
            yield (
                batch,
                list(self._retriever.retrieve([query.sequence for query in batch], max_identity=self._max_identity)),
            )
            self.summary.queries += len(batch)
            advance(len(batch))

    def _ask(self, client: Client, found: Sequence[Evidence], journal: Journal) -> Iterator[Finding]:
        texts = list(self._annotator.rapm_prompts(found))
        keys = [hashlib.sha256(json.dumps([dict(client.settings), text]).encode()).hexdigest() for text in texts]
        prompts = dict(zip(keys, texts, strict=True))
        with journal:
            ask_job(Job(client.name, client, client.settings, lambda: prompts), list(prompts), journal)
        for key in keys:
            reply = journal.get(client.name, key)
            if reply and reply.reply is not None:
                yield Finding(
                    "answer",
                    client.name,
                    final_text(reply.reply),
                    evidence="cut at --max-tokens" if reply.truncated else None,
                )
            else:
                self.summary.failed += 1
                yield Finding(
                    "failed", client.name, evidence=reply.error if reply else "not asked, after repeated failures"
                )
