"""Where a table of questions comes from: its recipe, and the manifest and card beside it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from protassay.formats.files import write_text
from protassay.formats.stored import files_beside, manifest_path, read_stored, write_stored
from protassay.tasks.mcq.build.builder import COLUMNS, QuestionRow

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

    resplit = " They were set by `protassay split`, after the options were chosen." if made.split_again else ""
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
