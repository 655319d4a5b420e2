"""`mcq verify` and `split` for questions that are not about InterPro entries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

from protassay.formats.rows import Entry
from protassay.tasks.mcq.build.verification import Fault, Verification
from protassay.tasks.mcq.letters import ALL_LETTERS
from protassay.tasks.mcq.shortcuts import Shortcuts, shortcut_sentence
from protassay.tasks.mcq.task import McqTask
from protassay.tasks.task import TaskRows


def verify_choices(entries: Sequence[Entry], notes: Sequence[str]) -> Verification:
    task, faults = McqTask(), list[Fault]()
    letters: Counter[str] = Counter()
    for entry in entries:
        known = task.read_answer(entry.row)
        if not (known and known.choices):
            causes = ["it has no answer" if entry.row.cells["choices"] else "it has no choices"]
        else:
            causes = [f'"{choice}" is offered twice' for choice, times in Counter(known.choices).items() if times > 1]
            letters.update(
                {letter: at == known.position for at, letter in enumerate(ALL_LETTERS[: len(known.choices)])}
            )
        faults += (Fault(file=str(entry.row.path), row=entry.row.number, uid=entry.id, cause=each) for each in causes)
    shortcuts = _shortcuts(entries, [entry.split for entry in entries])
    return Verification(
        questions=len(entries),
        distractors="given",
        rebuilt=False,
        letters={letter: times / len(entries) for letter, times in letters.items()},
        options_only_accuracy=shortcuts.commonest,
        rarest_option_accuracy=shortcuts.rarest,
        chance=shortcuts.chance,
        faults=faults,
        notes=[*notes, *_warnings(shortcuts)],
    )


def shortcuts_after_split(entries: Sequence[Entry], splits: Sequence[str]) -> Iterator[str]:
    if all("answer_position" in entry.row.cells for entry in entries):
        yield from _warnings(_shortcuts(entries, splits))


def _shortcuts(entries: Sequence[Entry], splits: Sequence[str | None]) -> Shortcuts:
    def rows(*sides: str | None) -> list[Entry]:
        return list(compress(entries, (split in sides for split in splits)))

    tests, training = (rows("test"), rows("train")) if "test" in splits else (rows(*{*splits} - {"dropped"}), [])
    task = McqTask(rows=TaskRows(training=[each.row for each in training], evaluated=[each.row for each in tests]))
    return task.shortcuts(list(filter(None, map(task.read_answer, task.rows.evaluated))))


def _warnings(shortcuts: Shortcuts) -> list[str]:
    details = shortcuts.details()
    return [sentence] if details["shortcuts"] and (sentence := shortcut_sentence(details)) else []
