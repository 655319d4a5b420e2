"""`--corpus`: which examples have a relative among the sequences that a model was pretrained on."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from protassay.alignment.relation import Relation
from protassay.core.errors import InputError
from protassay.core.limits import DEFAULT_IDENTITY
from protassay.datasets.breakdowns import CORPUS, RELATED, UNRELATED
from protassay.datasets.corpus import Corpus
from protassay.datasets.corpus_relatives import corpus_relatives
from protassay.formats.files import read_chunks, read_head
from protassay.formats.kinds import FASTA
from protassay.runs.run import Run
from protassay.runs.scoring.baselines import BaselineResults


def open_corpus(path: Path, run: Run) -> Corpus:
    """Refuse now what the search would, before any model is asked."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: --corpus is read more than once, so it must be one plain file, compressed or not")
    next(read_chunks(path), None)
    if not FASTA.fits(read_head(path)):
        raise InputError(f"{path}: --corpus expects FASTA, whose first line begins with >")
    if not all(protein.sequence for example in run.examples for protein in example.proteins):
        raise InputError(f"{run.dataset.options.data}: has no sequences to look for in --corpus; add --sequences")
    return Corpus(path, run.dataset.options.allow_dna)


def with_corpus(baselines: BaselineResults, run: Run, corpus: Corpus | None) -> BaselineResults:
    """An example about two proteins is related if either one is."""
    if not corpus:
        return baselines
    sequences = {protein.sequence for example in run.examples for protein in example.proteins}
    related, notes = corpus_relatives(corpus, sequences, run.searcher, Relation(DEFAULT_IDENTITY))
    cells = {each.id: UNRELATED if related.isdisjoint(each.sequences) else RELATED for each in run.examples}
    column = pl.col("id").replace_strict(cells, return_dtype=pl.String).alias(CORPUS)
    return replace(
        baselines,
        examples=baselines.examples.with_columns(column),
        notes=[*baselines.notes, *notes],
    )
