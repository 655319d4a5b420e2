"""Searching a FASTA file of any size, one part at a time, with the progress kept between runs."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from protassay.alignment.index import Hits, SequenceIndex
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import Annotated, Protein
from protassay.core.limits import EVIDENCE_HITS
from protassay.core.progress import begin_stage, notices, say_read
from protassay.core.text import counted
from protassay.datasets.audit import Audit, summarise
from protassay.datasets.closest import HITS_JUDGED, Closest, Examined
from protassay.datasets.dataset import Dataset
from protassay.datasets.leakage import related_up_to
from protassay.datasets.placing import split_name
from protassay.datasets.split_pairs import TRAIN, SplitPair, among_held_out, held_out_splits
from protassay.formats.fasta import fasta_rows
from protassay.formats.fasta_fields import stated_split
from protassay.formats.files import file_digest, numbered_lines, read_head
from protassay.formats.kinds import FASTA
from protassay.formats.rows import Row, Table
from protassay.formats.sequences import dna_notes, read_sequence, refuse_dna
from protassay.formats.stored import read_stored, write_stored

PROGRESS_FORMAT = 1
PART_RESIDUES = 20_000_000
# What a protein's objects weigh, in residues, so that a corpus of peptides needs no more memory.
_PROTEIN_WEIGHT = 50
_SKIPPED = "Records that hold no protein were skipped"


class Survey(BaseModel, frozen=True):
    """What a first reading tells. E-values need the size of the whole corpus before any part is searched."""

    proteins: int
    residues: int
    only_train: bool
    """Whether some headers say `split=train`, so that the others are no training rows."""
    notes: list[str]
    unread: list[str] | None = None
    """None in the progress that the first releases saved."""


class Best(BaseModel, frozen=True):
    score: int = -1
    is_copy: bool = False
    closest: Closest

    def merged(self, other: "Best") -> "Best":
        """Ties go to a copy, and then by id, as within one part."""
        best = min(self, other, key=lambda each: (-each.score, not each.is_copy, each.closest.closest_id or ""))
        both = self.closest, other.closest
        update = {
            "related": any(each.related for each in both),
            "duplicate": any(each.duplicate for each in both),
            "related_up_to": max(filter(None, (each.related_up_to for each in both)), default=None),
        }
        return best.model_copy(update={"closest": best.closest.model_copy(update=update)})


class Progress(BaseModel, frozen=True):
    """An unfinished audit, as `progress.json` holds it."""

    format: int
    settings: dict[str, str | float]
    survey: Survey
    searched: int
    found: list[Best]

    @classmethod
    def begun(cls, corpus: "Corpus", tests: Sequence[Annotated[Any]], settings: dict[str, str | float]) -> "Progress":
        found = [Best(closest=_unmatched(test)) for test in tests]
        return cls(format=PROGRESS_FORMAT, settings=settings, survey=corpus.survey(), searched=0, found=found)


@dataclass(frozen=True)
class Corpus:
    path: Path
    allow_dna: bool = False

    @classmethod
    def of(cls, train: Path | Table | None, data: Path | Table, *, allow_dna: bool) -> "Corpus | None":
        """A pipe cannot be read twice, and a file that also holds the test rows is read whole anyway."""
        if not (isinstance(train, Path) and FASTA.fits(read_head(train))):
            return None
        return (
            None if isinstance(data, Path) and train.resolve().is_relative_to(data.resolve()) else cls(train, allow_dna)
        )

    def stand_in(self) -> Table:
        """Return a table that says what kind of training rows these are: sequences with no labels."""
        row = Row(self.path, 1, {"id": "0", "sequence": "X"})
        return Table(self.path, list(row.cells), [row], {}, is_fasta=True)

    def survey(self) -> Survey:
        advance, first = begin_stage("Reading the corpus", None), list[Protein]()
        proteins, residues, faults = Counter[str](), Counter[str](), Counter[str]()
        first_fault: dict[str, str] = {}

        def note(fault: str, where: str) -> None:
            faults[fault] += 1
            first_fault.setdefault(fault, where)

        for protein, split in self._proteins(note):
            proteins[split] += 1
            residues[split] += len(protein.sequence)
            if len(first) < EVIDENCE_HITS:
                first.append(protein)
            advance(1)
        used = [split for split in proteins if _is_used(split, "train" in proteins)]
        if not used:
            raise InputError(next(iter(first_fault.values()), f"{self.path}: holds no training rows"))
        if not self.allow_dna:
            refuse_dna(first, self.path)
        unread = [f"{self.path}: {counted(faults[_SKIPPED], 'record')} skipped"] if faults[_SKIPPED] else []
        if unused := sum(count for split, count in proteins.items() if split not in (*used, "test", "dropped")):
            unread.append(f"{self.path}: {counted(unused, 'record')} not marked train, beside those that are")
        return Survey(
            unread=unread,
            proteins=sum(proteins[split] for split in used),
            residues=sum(residues[split] for split in used),
            only_train="train" in proteins,
            notes=[f"{fault} ({count:,}). The first: {first_fault[fault]}." for fault, count in faults.items()]
            + dna_notes(first),
        )

    def parts(self, survey: Survey, start: int) -> Iterator[list[Protein]]:
        used = (protein for protein, split in self._proteins(lambda *_: None) if _is_used(split, survey.only_train))
        part, size = [], 0
        for protein in islice(used, start, None):
            part.append(protein)
            if (size := size + len(protein.sequence) + _PROTEIN_WEIGHT) >= PART_RESIDUES:
                yield part
                part, size = [], 0
        if part:
            yield part

    def _proteins(self, note: Callable[[str, str], object]) -> Iterator[tuple[Protein, str]]:
        for row in fasta_rows(numbered_lines(self.path), self.path, numbers_repeats=False):
            split = split_name(stated_split(row))
            try:
                protein = Protein(row.cells["id"], read_sequence(row, "sequence"))
            except InputError as error:
                if split != "dropped":
                    note(_SKIPPED, f"{error}, in {row.cells['id']}")
                continue
            if "*" in row.cells["sequence"].rstrip("*"):
                note("Sequences have a stop (*) inside, which is read as an unknown residue", protein.id)
            yield protein, split


def _is_used(split: str, only_train: bool) -> bool:
    return split == "train" if only_train else split != "dropped"


def audit_corpus(corpus: Corpus, dataset: Dataset, searcher: Searcher, relation: Relation, saved: Path | None) -> Audit:
    """Search for the rows of every held-out split in one pass. After each part, the progress is written to `saved`."""
    held_out = held_out_splits(dataset)
    queries = [row for rows in held_out.values() for row in rows]
    progress = _resumed(corpus, queries, dataset.tests, searcher, relation, saved)
    survey = progress.survey
    say_read(f"{corpus.path}: sequences; {counted(survey.proteins, 'training record')}")
    save = partial(write_stored, saved) if saved else None
    found = (best.closest for best in search_corpus(corpus, queries, progress, searcher, relation, save).found)
    (_, tests), *others = ((name, list(islice(found, len(rows)))) for name, rows in held_out.items())
    between = [SplitPair.of(name, TRAIN, examined) for name, examined in others]
    between += among_held_out(dataset.task, held_out, searcher, relation)
    audit = summarise(Examined(tests, tests), between, dataset, survey.proteins, relation)
    return audit.model_copy(
        update={"notes": audit.notes + survey.notes, "unread": audit.unread + (survey.unread or [])}
    )


def search_corpus(
    corpus: Corpus,
    tests: Sequence[Annotated[Any]],
    progress: Progress,
    searcher: Searcher,
    relation: Relation,
    save: Callable[[Progress], object] | None,
) -> Progress:
    """Search the parts that `progress` has not, and `save` it after each."""
    survey, sequences = progress.survey, [test.protein.sequence for test in tests]
    advance = begin_stage("Searching the corpus", survey.proteins - progress.searched)
    for part in corpus.parts(survey, progress.searched):
        others = survey.residues - sum(len(protein.sequence) for protein in part)
        index = SequenceIndex(part, searcher, relation, other_residues=others)
        hits = index.search(sequences, top=HITS_JUDGED, depth=EVIDENCE_HITS)
        found = [
            best.merged(_best(test, part, each, relation)) if len(each) else best
            for test, best, each in zip(tests, progress.found, hits, strict=True)
        ]
        progress = progress.model_copy(update={"searched": progress.searched + len(part), "found": found})
        if save:
            save(progress)
        advance(len(part))
        # Before the next part is read.
        del index, hits
        part.clear()
    return progress


def _best(test: Annotated[Any], part: Sequence[Protein], hits: Hits, relation: Relation) -> Best:
    target, alignment = part[hits.rows[0]], hits.alignment(0)
    is_duplicate = any(part[row].sequence == test.protein.sequence for row in hits.rows.tolist())
    found = {
        "closest_id": target.id,
        "closest_identity": alignment.identity,
        "evalue": hits.evalue(0),
        "coverage": alignment.shorter_coverage(hits.query_length, len(target.sequence)),
        "related": hits.related,
        "duplicate": is_duplicate,
        "related_up_to": 1.0 if is_duplicate else related_up_to(hits, relation),
    }
    closest = _unmatched(test).model_copy(update=found)
    return Best(score=alignment.score, is_copy=target.sequence == test.protein.sequence, closest=closest)


def _unmatched(test: Annotated[Any]) -> Closest:
    unknown = dict.fromkeys(("closest_id", "closest_identity", "evalue", "same_label", "paper_hit_id"))
    return Closest(id=test.protein.id, subtask=test.subtask or None, related=False, duplicate=False, **unknown)


def _resumed(
    corpus: Corpus,
    tests: Sequence[Annotated[Any]],
    scored: Sequence[Annotated[Any]],
    searcher: Searcher,
    relation: Relation,
    saved: Path | None,
) -> Progress:
    """An audit that an earlier release began has searched for the `scored` rows alone."""
    settings: dict[str, str | float] = {
        "the test set": _digest(tests),
        "--train": file_digest(corpus.path) if saved else "",
        "--max-identity": relation.identity,
        "--engine": searcher.engine_name,
    }
    progress = (
        read_stored(saved, Progress, PROGRESS_FORMAT, "an unfinished audit") if saved and saved.exists() else None
    )
    if progress and progress.settings != settings and progress.settings == settings | {"the test set": _digest(scored)}:
        notices.warning("The unfinished audit left some held-out rows out, so it starts again.")
        progress = None
    if not (saved and progress):
        return Progress.begun(corpus, tests, settings)
    if changed := [name for name, value in settings.items() if progress.settings.get(name) != value]:
        raise InputError(
            f"cannot resume {saved.parent}: {' and '.join(changed)} changed; restore that, choose another --out, "
            f"or delete {saved.name} there"
        )
    announce_resuming(progress)
    if progress.survey.unread is None:
        survey = progress.survey.model_copy(update={"unread": corpus.survey().unread})
        return progress.model_copy(update={"survey": survey})
    return progress


def announce_resuming(progress: Progress) -> None:
    notices.warning("Resuming after %s of %s proteins.", f"{progress.searched:,}", f"{progress.survey.proteins:,}")


def _digest(tests: Iterable[Annotated[Any]]) -> str:
    rows = [(test.protein.id, test.subtask, test.protein.sequence) for test in tests]
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()
