"""Where a table of questions comes from: its recipe, and the manifest and card beside it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from protassay.core.errors import InputError, listing
from protassay.core.progress import notices
from protassay.datasets.questions.builder import COLUMNS, QuestionRow
from protassay.datasets.questions.fragments import Fragment, read_fragments, scanned_fragments
from protassay.datasets.questions.interpro import InterPro
from protassay.datasets.reading import Reading
from protassay.formats.files import write_text
from protassay.formats.hub import located
from protassay.formats.stored import read_stored, write_stored

QUESTIONS_FORMAT = 1
_METHODS = {
    "standard": "Up to three distractors are the answer's siblings in the InterPro tree, and the rest are drawn evenly "
    "from the label pool, as in VenusX MCQ. That set's hash function is not public, so the letters differ from its "
    "letters. A common entry is more often right than a rare one, so the options alone beat chance.",
    "balanced": "In each split, every entry is a distractor three times as often as it is the answer, so its frequency "
    "says nothing. No distractor annotates the same protein or has the answer's name.",
    "hard": "In each split, every entry is a distractor three times as often as it is the answer. Within that quota, "
    "distractors are the entries of the closest training fragments, siblings, and entries with similar names. None "
    "annotates the same protein or has the answer's name.",
}

_LABELS_LISTED = 30


class Input(BaseModel, frozen=True):
    role: str
    name: str
    sha256: str


class Recipe(BaseModel, frozen=True):
    fragments: str
    annotation: str
    distractors: str
    seed: int
    fasta: str | None
    entry_type: str | None
    columns: dict[str, str]
    drop_unknown: bool
    ignored_columns: list[str] = []
    allow_dna: bool = False


class QuestionSet(BaseModel, frozen=True):
    """A table of questions, field for field as in its manifest."""

    format: int
    version: str
    recipe: Recipe
    inputs: list[Input]
    pool: list[str] | None
    questions: int
    labels: int
    splits: dict[str, int]
    distractor_sources: dict[str, int]
    dropped: dict[str, int]
    """The rows left out, for each label that the entry list lacks."""
    questions_sha256: str
    """Of the cells, whatever the file format and the order of the rows."""
    split_again: bool = False
    """Whether `split` has moved the questions to other splits, so that building them again would give others."""


def manifest_path(table: Path) -> Path:
    return table.with_name(f"{table.name}.manifest.json")


def files_beside(table: Path) -> tuple[Path, Path]:
    """Return the paths of a table's manifest and card."""
    return manifest_path(table), table.with_name(f"{table.name}.card.md")


def read_manifest(table: Path) -> QuestionSet | None:
    path = manifest_path(table)
    return read_stored(path, QuestionSet, QUESTIONS_FORMAT, "a table of questions") if path.exists() else None


def tally(questions: Iterable[QuestionRow], column: str) -> dict[str, int]:
    position = list(COLUMNS).index(column)
    return dict(sorted(Counter(question[position] for question in questions).items()))


def questions_digest(questions: Sequence[QuestionRow]) -> str:
    rows = sorted(hashlib.sha256("\t".join(map(str, question)).encode()).digest() for question in questions)
    return hashlib.sha256(b"".join(rows)).hexdigest()


def write_provenance(table: Path, made: QuestionSet) -> None:
    manifest, card = files_beside(table)
    write_stored(manifest, made)
    write_text(card, _card(made))


def carry_over(made: QuestionSet, questions: Sequence[QuestionRow], splits: Sequence[str], table: Path) -> None:
    """Describe a table that holds these questions in other splits. Changed questions still fail the checksum."""
    moved = [(*question[:-1], split) for question, split in zip(questions, splits, strict=True)]
    changes: dict[str, object] = {"split_again": True, "splits": tally(moved, "split")}
    if questions_digest(questions) == made.questions_sha256:
        changes["questions_sha256"] = questions_digest(moved)
    write_provenance(table, made.model_copy(update=changes))


def _card(made: QuestionSet) -> str:
    def code(text: str) -> str:
        return f"`{' '.join(text.replace('`', ' ').split())}`"

    def counted(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {code(name)}" for name, count in counts.items())

    resplit = " They were set by `protassay split`, after the options were chosen." * made.split_again
    inputs = "\n".join(f"- {each.role}: {code(Path(each.name).name)}, SHA-256 `{each.sha256}`" for each in made.inputs)
    return f"""# Fragment questions: {code(made.recipe.annotation)}, {made.recipe.distractors} distractors

{made.questions:,} four-choice questions about {made.labels:,} InterPro entries, made by protassay {made.version}.
Each asks which entry a protein fragment belongs to; `correct_letter` is the answer.

- Splits: {counted(made.splits)}.{resplit}
- `distractor_source`: {counted(made.distractor_sources)}. It says whether all, some or none are siblings.
- Rows left out because the entry list lacks their label: {sum(made.dropped.values()):,}.

## Construction

{_METHODS[made.recipe.distractors]} No option is an ancestor or descendant of the answer. All randomness comes from
SHA-256; `protassay mcq verify` checks the table and builds it again.

## Limits

The distractors are chosen by a program and were not reviewed. Chance is 0.25, and accuracy here does not compare with
accuracy over all labels, as in Tan et al., *VenusX* (ICLR 2026, arXiv:2505.11812).

## Inputs

{inputs}

Entry names are InterPro's (EMBL-EBI). The fragments keep the licence of their source.
"""


class Gathered(NamedTuple):
    fragments: list[Fragment]
    files: list[Path]
    dropped: dict[str, int]


def gather_fragments(recipe: Recipe, entries: InterPro, *, with_dropped: bool = False) -> Gathered:
    path = located(recipe.fragments)
    reading = Reading(columns=recipe.columns, ignored_columns=recipe.ignored_columns, allow_dna=recipe.allow_dna)
    if recipe.fasta and recipe.entry_type:
        files = [path, Path(recipe.fasta)]
        fragments = scanned_fragments(path, files[1], recipe.entry_type, entries, Reading(allow_dna=recipe.allow_dna))
    else:
        fragments, files = read_fragments(path, recipe.annotation, reading)
    if not with_dropped and (left_out := sum(fragment.split == "dropped" for fragment in fragments)):
        notices.warning("%s rows are marked dropped and are left out.", f"{left_out:,}")
        fragments = [fragment for fragment in fragments if fragment.split != "dropped"]
    unknown = Counter(fragment.entry for fragment in fragments if fragment.entry not in entries.names)
    if unknown and not recipe.drop_unknown:
        raise InputError(
            f"{recipe.fragments}: the entry list lacks the labels of {unknown.total():,} rows: "
            f"{listing(sorted(unknown), _LABELS_LISTED)}; use its InterPro release, or --drop-unknown"
        )
    if not (kept := [fragment for fragment in fragments if fragment.entry not in unknown]):
        raise InputError(f"{recipe.fragments}: no fragment has a label in the entry list")
    return Gathered(kept, files, dict(sorted(unknown.items())))
