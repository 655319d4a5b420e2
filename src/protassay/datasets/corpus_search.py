"""Searching a corpus one part at a time, with the progress kept between runs."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from protassay.alignment.index import SequenceIndex
from protassay.alignment.programs import MAX_PROPOSED
from protassay.alignment.relation import Relation
from protassay.alignment.searcher import Searcher
from protassay.core.errors import InputError
from protassay.core.example import Annotated
from protassay.core.progress import begin_stage, notices, say_read
from protassay.core.text import counted
from protassay.datasets.audit import Audit, summarise
from protassay.datasets.closest import HITS_JUDGED, Closest, Examined
from protassay.datasets.corpus import Corpus, Survey
from protassay.datasets.dataset import Dataset, LabelledRows
from protassay.datasets.leakage import ClosestRow, search_rows
from protassay.datasets.related_rows import Links, RelatedRow, most_identical_first
from protassay.datasets.split_pairs import TRAIN, SplitPair, among_held_out, held_out_splits
from protassay.formats.files import file_digest
from protassay.formats.stored import read_stored, write_stored

PROGRESS_FORMAT = 2
"""Format 1 has no relatives, and its closest examples are the best hits."""
MAX_RELATIVES = 100_000
"""No more are named, so that the memory does not grow with the corpus."""


class Best(BaseModel, frozen=True):
    score: int = -1
    is_copy: bool = False
    """Like `score`, of the best hit."""
    closest: Closest

    def merged(self, other: "Best") -> "Best":
        """Ties go to a copy, and then by id, as within one part."""
        best = min(self, other, key=lambda each: (-each.score, not each.is_copy, each.closest.best_hit_id or ""))
        both = self.closest, other.closest
        closest = min((each for each in both if each.related), key=_rank, default=best.closest)
        update = {
            "best_hit_id": best.closest.best_hit_id,
            "best_hit_identity": best.closest.best_hit_identity,
            "related_up_to": max(filter(None, (each.related_up_to for each in both)), default=None),
        }
        return best.model_copy(update={"closest": closest.model_copy(update=update)})


def _rank(closest: Closest) -> tuple[bool, float, float, str]:
    return not closest.duplicate, -(closest.closest_identity or 0), closest.evalue or 0, closest.closest_id or ""


class Progress(BaseModel, frozen=True):
    """An unfinished audit, as `progress.json` holds it."""

    format: int
    settings: dict[str, str | float]
    survey: Survey
    searched: int
    found: list[Best]
    relatives: list[RelatedRow] = Field(default_factory=list)
    relatives_complete: bool = False
    """Whether those are all the relatives in the parts that were searched."""

    @classmethod
    def begun(cls, corpus: Corpus, tests: Sequence[Annotated[Any]], settings: dict[str, str | float]) -> "Progress":
        found = [Best(closest=_unmatched(test)) for test in tests]
        return cls(
            format=PROGRESS_FORMAT,
            settings=settings,
            survey=corpus.survey(),
            searched=0,
            found=found,
            relatives_complete=True,
        )


def audit_corpus(corpus: Corpus, dataset: Dataset, searcher: Searcher, relation: Relation, saved: Path | None) -> Audit:
    """Search for the rows of every held-out split in one pass. After each part, the progress is written to `saved`."""
    held_out = held_out_splits(dataset)
    queries = [row for rows in held_out.values() for row in rows]
    progress = _resumed(corpus, queries, dataset.tests, searcher, relation, saved)
    survey = progress.survey
    say_read(f"{corpus.path}: sequences; {counted(survey.proteins, 'training record')}")
    save = partial(write_stored, saved) if saved else None
    splits = [name for name, rows in held_out.items() for _ in rows]
    progress = search_corpus(corpus, queries, progress, searcher, relation, save, splits)
    found = (best.closest for best in progress.found)
    (_, tests), *others = ((name, list(islice(found, len(rows)))) for name, rows in held_out.items())
    between = [SplitPair.of(name, TRAIN, examined) for name, examined in others]
    between += among_held_out(dataset.task, held_out, searcher, relation)
    audit = summarise(Examined(tests, tests), between, dataset, survey.proteins, relation)
    return audit.model_copy(
        update={
            "notes": audit.notes + survey.notes,
            "unread": audit.unread + (survey.unread or []),
            "relatives": most_identical_first(progress.relatives),
            "relatives_complete": progress.relatives_complete,
        }
    )


def search_corpus(
    corpus: Corpus,
    tests: Sequence[Annotated[Any]],
    progress: Progress,
    searcher: Searcher,
    relation: Relation,
    save: Callable[[Progress], object] | None,
    splits: Sequence[str] = (),
) -> Progress:
    """Search the parts that `progress` has not, and `save` it after each. With the tests' `splits`, name relatives."""
    survey = progress.survey
    advance = begin_stage("Searching the corpus", survey.proteins - progress.searched)
    for part in corpus.parts(survey, progress.searched):
        search = partial(_search_part, tests, survey.residues, searcher, relation)
        rows, room = [Annotated(protein, "", None) for protein in part], MAX_RELATIVES - len(progress.relatives)
        in_part = search(rows, every_relative=bool(splits) and room > 0)
        found = [
            best.merged(_best(test, closest, relation)) if closest.row else best
            for test, best, closest in zip(tests, progress.found, in_part, strict=True)
        ]
        links = Links()
        if splits:
            links.add(splits, tests, in_part)
            # In a large database the built-in engine proposes the same pairs again, but a program may have had more.
            if len(part) == survey.proteins or (searcher.engine_name != "builtin" and len(part) > MAX_PROPOSED):
                links.complete(splits, tests, rows, partial(search, every_relative=True))
        relatives = most_identical_first(links.described(row, row.protein.id) for row in rows if row in links)
        update = {
            "format": PROGRESS_FORMAT,
            "searched": progress.searched + len(part),
            "found": found,
            "relatives": progress.relatives + relatives[:room],
            "relatives_complete": progress.relatives_complete and len(relatives) <= room,
        }
        progress = progress.model_copy(update=update)
        if save:
            save(progress)
        advance(len(part))
        # Before the next part is read.
        del rows, in_part, links
        part.clear()
    return progress


def _search_part(
    tests: LabelledRows,
    residues: int,
    searcher: Searcher,
    relation: Relation,
    rows: LabelledRows,
    *,
    every_relative: bool,
) -> list[ClosestRow]:
    others = residues - sum(len(row.protein.sequence) for row in rows)
    index = SequenceIndex([row.protein for row in rows], searcher, relation, other_residues=others)
    sequences = [test.protein.sequence for test in tests]
    return search_rows(index, rows, sequences, top=HITS_JUDGED, every_relative=every_relative)


def _best(test: Annotated[Any], found: ClosestRow, relation: Relation) -> Best:
    is_duplicate = any(relative.is_copy for relative in found.relatives)
    closest = Closest.of(test, found, relation, duplicate=is_duplicate, same_label=None)
    is_copy = found.row is not None and found.row.protein.sequence == test.protein.sequence
    return Best(score=found.score, is_copy=is_copy, closest=closest)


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
