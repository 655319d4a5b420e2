"""Checking a table of questions, ours or anyone's, and what its options alone earn."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from protassay.core.errors import InputError, excerpt
from protassay.formats.rows import Entry, Row
from protassay.tasks.mcq.build.balancing import DISTRACTORS, SecondAnswers
from protassay.tasks.mcq.build.builder import COLUMNS, Builder, QuestionRow, source_name
from protassay.tasks.mcq.build.fragments import DEFAULT_SPLIT, Fragment, as_fragment
from protassay.tasks.mcq.build.interpro import InterPro
from protassay.tasks.mcq.build.provenance import (
    QuestionSet,
    carry_over,
    questions_digest,
    read_manifest,
)
from protassay.tasks.mcq.fragments import LETTERS, OPTION_COLUMNS, FragmentTask
from protassay.tasks.mcq.shortcuts import Shortcuts, measure_shortcuts

_ENOUGH_TO_TELL = 10


class Fault(BaseModel, frozen=True):
    file: str
    row: int | None
    uid: str | None
    cause: str


class Verification(BaseModel, frozen=True):
    """The outcome of `mcq_verify`, field for field as `--json` prints it."""

    questions: int
    distractors: str
    rebuilt: bool
    letters: dict[str, float]
    """How often each is right."""
    options_only_accuracy: float
    """Of picking the option that is most often the answer in the training rows, or else in the other rows."""
    rarest_option_accuracy: float
    chance: float
    faults: list[Fault]
    notes: list[str]


@dataclass(frozen=True)
class Checker:
    entries: InterPro
    distractors: str
    pool: Set[str] | None
    """None where it is not known."""
    second_answers: SecondAnswers | None

    def causes(self, entry: Entry, fragment: Fragment) -> Iterator[str]:
        row, answer, names = entry.row, fragment.entry, self.entries.names
        options = [row.text(column) for column, _ in OPTION_COLUMNS]
        if len(set(options)) < len(LETTERS):
            yield "an entry is offered twice"
        if (letter := row.text("correct_letter")) not in LETTERS or options[LETTERS.index(letter)] != answer:
            yield f'correct_letter "{excerpt(letter)}" does not point to {answer}'
        for option, (_, column) in zip(options, OPTION_COLUMNS, strict=True):
            if option not in names:
                yield f'the entry list lacks "{excerpt(option)}"'
            elif row.text(column) != names[option]:
                yield f'{column} is "{excerpt(row.text(column))}", and {option} is named "{names[option]}"'
        wrong, siblings = set(options) - {answer}, self.entries.siblings(answer)
        for option in sorted(wrong & self.entries.lineage(answer)):
            yield f"{option} is an ancestor or descendant of the answer"
        if (source := row.text("distractor_source")) != source_name(len(wrong & siblings)):
            yield f'distractor_source is "{excerpt(source)}", and {len(wrong & siblings)} distractors are siblings'
        if self.second_answers:
            for option in sorted(wrong & self.second_answers.of(fragment) - self.entries.lineage(answer)):
                yield f"{option} may be right too"
        elif len(wrong & siblings) < min(DISTRACTORS, len(siblings)):
            yield f"{len(wrong & siblings)} of the answer's {len(siblings)} siblings are offered, which come first"
        for option in sorted(wrong - siblings - self.pool) if self.pool else ():
            yield f"{option} is neither a sibling nor in the label pool"


def likely_distractors(rows: Sequence[Entry], entries: InterPro) -> str:
    """A table in which most questions pass over the answer's siblings is no standard table with a few faults."""
    with_siblings = passing_over = 0
    for row in (entry.row for entry in rows):
        if siblings := entries.siblings(row.text("correct_ipr")):
            offered = siblings.intersection(row.text(column) for column, _ in OPTION_COLUMNS)
            with_siblings += 1
            passing_over += len(offered) < min(DISTRACTORS, len(siblings))
    return "balanced" if passing_over >= _ENOUGH_TO_TELL and passing_over > with_siblings / 2 else "standard"


def verify(
    path: Path,
    rows: Sequence[Entry],
    builder: Builder,
    manifest: QuestionSet | None,
    notes: list[str],
    originals: Sequence[Fragment] | None,
) -> Verification:
    """`originals` are the fragments that the manifest says the table was built from, if they are at hand."""
    faults: list[Fault] = []

    def blame(entry: Entry, cause: str) -> None:
        faults.append(Fault(file=str(entry.row.path), row=entry.row.number, uid=entry.id, cause=cause))

    read = []
    for entry in rows:
        try:
            read.append((entry, as_fragment(entry.row, entry.id, entry.split)))
        except InputError as error:
            blame(entry, str(error).removeprefix(str(entry.row.error(""))))
    fragments = [fragment for _, fragment in read]
    labels, splits = {each.entry for each in fragments}, {each.split for each in fragments}
    # One split of a published set does not show the labels of the others.
    pool = labels.union(builder.pool or ()) if builder.pool or manifest or {"train", "test"} <= splits else None
    if not pool:
        notes.append("The label pool is not checked: give every split, or --pool.")
    second_answers = None if builder.distractors == "standard" else SecondAnswers(fragments, builder.entries)
    checker, numbers = (
        Checker(builder.entries, builder.distractors, pool, second_answers),
        dict[tuple[str, str], int | None](),
    )
    for entry, fragment in read:
        for cause in checker.causes(entry, fragment):
            blame(entry, cause)
        if numbers.setdefault((entry.subtask, fragment.entry), fragment.number) != fragment.number:
            blame(entry, f"{fragment.entry} has another interpro_label in an earlier row")
    if manifest:
        given = [_cells(entry, fragment) for entry, fragment in read]
        known = [fragment for fragment in fragments if fragment.entry in builder.entries.names]
        rebuilt = Counter(given if manifest.split_again else builder.build(originals or known))
        for (entry, _), question in zip(read, given, strict=True):
            rebuilt[question] -= 1
            if rebuilt[question] < 0:
                blame(entry, "differs from the question that is built again")
        if not faults and questions_digest(given) != manifest.questions_sha256:
            cause = f"the manifest's checksum is of other rows: {manifest.questions:,} there, {len(given):,} here"
            faults.append(Fault(file=str(path), row=None, uid=None, cause=cause))
    elif builder.distractors == "standard" and any("come first" in fault.cause for fault in faults):
        notes.append("With no manifest, the distractors are taken to be standard; --distractors names another kind.")
    shortcuts = _shortcuts([entry.row for entry, _ in read], [fragment.split for fragment in fragments])
    letters = Counter(entry.row.text("correct_letter") for entry in rows)
    return Verification(
        questions=len(rows),
        distractors=builder.distractors,
        rebuilt=bool(manifest and not manifest.split_again),
        letters={letter: letters[letter] / len(rows) for letter in LETTERS},
        options_only_accuracy=shortcuts.commonest,
        rarest_option_accuracy=shortcuts.rarest,
        chance=shortcuts.chance,
        faults=sorted(faults, key=lambda fault: (fault.file, fault.row or 0)),
        notes=[*notes, *_warnings(shortcuts)],
    )


def _cells(entry: Entry, fragment: Fragment) -> QuestionRow:
    typed = {"interpro_label": fragment.number, "split": entry.split or DEFAULT_SPLIT}
    return tuple(typed[column] if column in typed else entry.row.text(column) for column in COLUMNS)


def split_questions(entries: Sequence[Entry], splits: Sequence[str], out: Path | None) -> list[str]:
    """Keep a split table of questions verifiable, and return notes on the shortcuts that the split opened."""
    if not any(all(column in entry.row.cells for pair in OPTION_COLUMNS for column in pair) for entry in entries):
        return []
    first, *other_files = {entry.row.path for entry in entries}
    if out and not other_files and (made := read_manifest(first)):
        questions = [_cells(entry, as_fragment(entry.row, entry.id, entry.split)) for entry in entries]
        carry_over(made, questions, splits, out)
    return list(_warnings(_shortcuts([entry.row for entry in entries], splits)))


def _warnings(shortcuts: Shortcuts) -> Iterator[str]:
    if shortcuts.beats_chance(shortcuts.rarest, errors=2):
        yield (
            f"Picking the option that is rarest in training scores {shortcuts.rarest:.2f} without the fragment, where "
            f"chance is {shortcuts.chance}. Split the fragments first, then build with --distractors balanced."
        )


def _shortcuts(rows: Sequence[Row], splits: Sequence[str]) -> Shortcuts:
    """Count each entry as the answer in the training rows, or else in all the other rows."""
    answers = [row.text("correct_ipr") or FragmentTask().read_answer(row) or "" for row in rows]
    has_both = "train" in splits and "test" in splits
    used = [each for each in zip(rows, answers, splits, strict=True) if each[2] != "dropped"]
    tests = [
        ([row.text(column) for column, _ in OPTION_COLUMNS], answer)
        for row, answer, split in used
        if split == "test" or not has_both
    ]
    known = (answer for _, answer, split in used if split == "train" or not has_both)
    return measure_shortcuts(tests, known, knows_tests=not has_both)
