"""`annotate`: a batch of queries at a time, from the input file to the output."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from protassay.core.example import Protein
from protassay.core.progress import announce, begin_stage
from protassay.formats.files import write_chunks
from protassay.formats.grids import as_inert_cell
from protassay.formats.sequences import dna_notes
from protassay.formats.table_output import write_batches
from protassay.retrieval.annotator import NO_EVIDENCE, Annotator, Finding
from protassay.retrieval.reference import Evidence

_BATCH = 1000
_COLUMNS = {"query": str, **dict.fromkeys(Finding._fields, str), "confidence": float, "supporters": int}


@dataclass
class AnnotationSummary:
    """How many queries were read, how many had no evidence, and how many rows were written."""

    queries: int = 0
    no_evidence: int = 0
    rows: int = 0
    failed: int = 0
    """Model calls."""


class AnnotationWriter:
    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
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

    def write_table(
        self, path: Path, queries: Iterable[Protein], ask: Callable[[int, list[str]], Iterable[Finding]] | None
    ) -> None:
        """`ask` gives a model's answer to each prompt of a numbered batch."""

        def tables() -> Iterator[list[dict[str, Any]]]:
            for number, (batch, found) in enumerate(self._batches(queries)):
                findings = list(self._annotator.findings(found))
                self.summary.no_evidence += findings.count([NO_EVIDENCE])
                answers = ask(number, list(self._annotator.rapm_prompts(found))) if ask else ()
                for listed, answer in zip(findings, answers, strict=bool(ask)):
                    listed.append(answer)
                    self.summary.failed += answer.kind == "failed"
                rows = [
                    {"query": query.id, **each._asdict()}
                    for query, listed in zip(batch, findings, strict=True)
                    for each in listed
                ]
                self.summary.rows += len(rows)
                yield rows

        write_batches(path, tables(), _COLUMNS)

    def _batches(self, queries: Iterable[Protein]) -> Iterator[tuple[list[Protein], list[Evidence]]]:
        waiting, advance = iter(queries), begin_stage("Annotating", None)
        while batch := list(islice(waiting, _BATCH)):
            announce(dna_notes(batch))
            yield batch, list(self._annotator.reference.retrieve([query.sequence for query in batch]))
            self.summary.queries += len(batch)
            advance(len(batch))
