"""Reading choices and answers, however a table lays them out."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from protassay.core.errors import InputError, excerpt, listing
from protassay.core.text import composed
from protassay.formats.lists import item_texts, read_collection
from protassay.formats.rows import Row, Table
from protassay.tasks.mcq.letters import ALL_LETTERS

_LISTING_COLUMNS = ("choices", "options", "multiple_choices")
_COLUMN_FAMILIES = [
    [f"{prefix}{str(mark).lower()}" for mark in marks]
    for prefix in ("option_", "choice_", "option", "choice", "")
    for marks in (ALL_LETTERS, range(11), range(1, 12))
    if prefix or marks is ALL_LETTERS
]
CHOICE_COLUMNS = (*_LISTING_COLUMNS, *(family[0] for family in _COLUMN_FAMILIES))
OPTION_COLUMNS = tuple(name for family in _COLUMN_FAMILIES for name in family)
ANSWER_COLUMNS = ("answer", "correct_letter", "correct_answer", "answer_key", "answer_index", "label")

_LETTERED = re.compile(r"(?:option )?[(\[]?([A-Z])(?:[)\].:]*$|[)\].:]\s+(.+))", re.IGNORECASE | re.DOTALL)
_BEFORE_A_LETTER = re.compile(r"[;,|]?\s+(?=\(?[A-J][).:]\s)")

Reading = Callable[[str, Sequence[str]], int | None]


def conform_questions(table: Table) -> None:
    """Give each row `choices` as a list, `answer` as the right one's text, and `answer_position`."""
    listing_column = next((name for name in _LISTING_COLUMNS if name in table.columns), None)
    family = next((names for names in _COLUMN_FAMILIES if names[0] in table.columns), [])
    answer_column = next((name for name in ANSWER_COLUMNS if name in table.columns), "answer_text")
    answered = []
    for row in table.rows:
        listed = _listed(row, listing_column) if listing_column else [row.text(name) for name in family]
        answer, choices = row.text(answer_column) or row.text("answer_text"), _checked(row, listed)
        for name, value in (("choices", choices), ("answer", answer), ("answer_position", None)):
            row.put(name, value)
        if answer and choices:
            answered.append((row, answer, choices))
    # An ideal answer is its own text, even where that is a letter or a number.
    readings = [_as_text] if table.taken_from.get(answer_column) == ["ideal"] else _readings(table, answered)
    for row, answer, choices in answered:
        position = next((at for reading in readings if (at := reading(answer, choices)) is not None), None)
        if position is None:
            raise row.error(
                f'the answer "{excerpt(answer)}" is not among the choices; expected a letter from A to '
                f"{ALL_LETTERS[len(choices) - 1]}, or one of: {listing(choices)}"
            )
        if (stated := row.text("answer_text")) and _key(stated) != _key(choices[position]):
            chosen = excerpt(choices[position])
            raise row.error(f'the answer {excerpt(answer)} is "{chosen}", but answer_text is "{excerpt(stated)}"')
        row.put("answer", choices[position])
        row.put("answer_position", position)
    listed_in = [listing_column] if listing_column else [name for name in family if name in table.columns]
    for name, origins in (("choices", listed_in), ("answer", [answer_column])):
        table.taken_from[name] = [each for origin in origins for each in table.taken_from.get(origin, [origin])]
    table.columns += [name for name in ("choices", "answer") if name not in table.columns]


def _listed(row: Row, column: str) -> list[str]:
    cell = read_collection(row, column)
    if isinstance(cell, dict):
        return _by_letters(row, column, cell)
    if cell is None:
        text = row.text(column)
        lettered = _BEFORE_A_LETTER.split(text)
        mark = next((mark for mark in "\n|;" if mark in text), "\n")
        cell = lettered if len(lettered) > 1 and _without_letters(lettered) else text.split(mark)
    items = item_texts(row, column, cell)
    return _without_letters(items) or items


def _by_letters(row: Row, column: str, cell: Mapping[Any, Any]) -> list[str]:
    # The Hub's question sets keep two lists side by side.
    if isinstance(cell.get("text"), list) and len(cell.get("label") or ()) == len(cell["text"]):
        cell = dict(zip(cell["label"], cell["text"], strict=True))
    texts = dict(zip(map(_letter, cell), item_texts(row, column, list(cell.values())), strict=True))
    letters = [chr(ord("A") + at) for at in range(len(cell))]
    if texts.keys() != set(letters):
        raise row.error(f"{column} has the keys {listing(map(str, cell), 10)}; expected the letters A, B and so on")
    return [texts[letter] for letter in letters]


def _letter(key: object) -> str:
    return str(key).strip("()[].: ").upper()


def _without_letters(items: Sequence[str]) -> list[str] | None:
    """Options that bring their own letters would keep them when they are rotated."""
    found = [_LETTERED.fullmatch(item) for item in items]
    texts = [each[2] for at, each in enumerate(found) if each and each[2] and ord(each[1].upper()) - ord("A") == at]
    return texts if len(texts) == len(items) else None


def _checked(row: Row, choices: list[str]) -> list[str]:
    # A table gives every row as many cells as its longest question has.
    while choices and not choices[-1]:
        choices.pop()
    if "" in choices:
        raise row.error(f"choice {chr(ord('A') + choices.index(''))} is empty")
    if len(choices) == 1 or len(choices) > len(ALL_LETTERS):
        raise row.error(f"expected 2 to {len(ALL_LETTERS)} choices, and found {len(choices)}: {listing(choices, 3)}")
    return [" ".join(choice.split()) for choice in choices]


def _key(text: str) -> str:
    return " ".join(composed(text).casefold().split())


def _as_letter(answer: str, choices: Sequence[str]) -> int | None:
    if (found := _LETTERED.fullmatch(answer)) and (at := ord(found[1].upper()) - ord("A")) < len(choices):
        return at if not found[2] or _key(found[2]) == _key(choices[at]) else None
    return None


def _as_text(answer: str, choices: Sequence[str]) -> int | None:
    same = (at for at, choice in enumerate(choices) if _key(choice) == _key(answer))
    return choices.index(answer) if answer in choices else next(same, None)


def _as_number(first: int) -> Reading:
    def read(answer: str, choices: Sequence[str]) -> int | None:
        return {str(at + first): at for at in range(len(choices))}.get(answer.removesuffix(".0"))

    return read


def _readings(table: Table, answered: Sequence[tuple[Row, str, Sequence[str]]]) -> Sequence[Reading]:
    """A table answers in one way throughout, so the way that fits most rows decides where two could fit one."""
    ways = [_as_letter, _as_text, _as_number(0), _as_number(1)]
    found = [[way(answer, choices) for _, answer, choices in answered] for way in ways]
    misses = [positions.count(None) for positions in found]
    best = misses.index(min(misses))
    if best == 2 and misses[2] == misses[3] < len(answered):
        raise InputError(
            f"{table.path}: the answers are numbers that could count from 0 or from 1; give letters or texts instead"
        )
    if best == 0 and misses[:2] == [0, 0] and found[0] != found[1]:
        if all(row.text("answer_text") for row, _, _ in answered):
            is_text = all(row.text("answer_text") == answer for row, answer, _ in answered)
            return [_as_text if is_text else _as_letter]
        row, answer, _ = next(each for each, one, other in zip(answered, *found[:2], strict=True) if one != other)
        raise row.error(
            f'the answer "{answer}" is the letter of one choice and the text of another; '
            "give the right text in a column answer_text"
        )
    return [ways[best], _as_letter, _as_text]
