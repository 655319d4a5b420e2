"""A data set's classes, and finding them in a reply. Time is linear in the reply's length."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from ahocorasick_rs import AhoCorasick

from protassay.core.replies import marked_answers
from protassay.core.text import encodable
from protassay.formats.enzymes import are_ec_numbers, end_of_ec_number, find_ec_numbers
from protassay.tasks.confidence import Confidences, confidences_in
from protassay.tasks.label.cells import is_ec, is_entry
from protassay.tasks.label.lists import listed_classes

Mention = tuple[int, int, str]
"""Where a label starts and stops in a text, and the label."""

_ENTRY = re.compile(r"(?<![a-z])IPR[ :_-]?(\d{6})(?!\d)", re.IGNORECASE)
_JOINER = re.compile(r"(?<=[^\W\d_])[-_.\u2010-\u2015](?=[^\W\d_])|(?<=[^\W_])_(?=[^\W_])|[^\S\n]")
_SPACES = re.compile(r"[^\S\n]+")
LIST_MARK = re.compile(r"^ ?(?:[-*\u2022]|\d{1,3}[.)]) (?=\S)", re.MULTILINE)
NAMED_SCORE = r"\b(?:confidence|score|probability)\b[\"'*:= ]{0,6}(?:of |is )?\d[\d./]{0,20}%?"
PERCENT = r"\b\d{1,3}(?:\.\d{1,30})? ?%"
_SCORE = re.compile(f"{NAMED_SCORE}|{PERCENT}")
_GOES_ON = re.compile(r"[^\W_]|\.\d")
_BEGAN_BEFORE = re.compile(r"\d\.(?=\d)|[^\W_]|(?<!\w)-(?=\d)")
_AS_A_WORD = re.compile(r"[ai] (?!(?:and|or|because|since|is)\b)[a-z]|i['\u2019]")
_SUBJECT = re.compile(r"\b[Tt]h(?:is|e) (protein|sequence|peptide|enzyme|fragment)\b")
_FOUND = "\0"
_ASIDE = re.compile(r"\([^()\n]{0,200}\)|\"\w{1,20}\" ?:(?! ?[\d.])|\"(?:confidence|score|probability)\" ?:")
_BETWEEN_ITEMS = re.compile(r"[;,|/&]|\b(?:and|or)\b")
_DECORATION = " \t*_`\"'[]{}.$"
_REMARK = re.compile(r"(?: ?[:=]| [-\u2013\u2014] | \d?\.\d).*")
_NAME = re.compile(
    r"(?!(?:as|at|based|because|but|by|due|given|i|in|it|likely|most|not|probably|since|so|the|this|which|with|yes)\b)"
    r"[^\W_][\w+.'-]{0,40}(?: [\w+.'-]{1,40}){0,3}"
)
_NO_ITEM = re.compile(r"\d?\.\d+|ok(?:ay)?|sure|well|hmm+|thus|therefore|hence|(?:\w{1,12} ){0,2}confiden\w{1,2}")
_EXPLANATION = re.compile(r'"(?:reason(?:ing)?|explanation|rationale|evidence)" ?: ?"(?:[^"\\]|\\.){0,5000}+"')
_LINE, _PARAGRAPH = re.compile(r"[^\n]+"), re.compile(r"(?: ?[^\n ][^\n]*+\n?)++")
_MAX_NAME_LENGTH = 200


def class_key(name: str) -> str:
    """Return the form in which a reply's words are compared with names. It is as long as the name.

    >>> class_key("Cell.membrane") == class_key("cell membrane")
    True
    """
    return _JOINER.sub(" ", name.replace("\u0130", "i").lower())


def single_spaced(text: str) -> str:
    """Tabs may set a table's columns apart, and any other space is as good as one."""
    return _SPACES.sub(lambda spaces: "\t" if "\t" in spaces[0] else " ", text)


class Classes:
    """Each distinct name is a class. A reply may spell it loosely, as long as no other class could be meant."""

    def __init__(self, labels: Iterable[str], *, has_enzymes: bool | None = None) -> None:
        self.all = sorted(set(labels), key=lambda name: (len(name) * name.isdecimal(), name))
        self._exact = frozenset(self.all)
        self._spellings: dict[str, list[str]] = {}
        for label in self.all:
            self._spellings.setdefault(class_key(label), []).append(label)
        has_enzymes = are_ec_numbers(self.all) if has_enzymes is None else has_enzymes
        self.has_ec, self.has_entries = has_enzymes and any(map(is_ec, self.all)), any(map(is_entry, self.all))
        self.names = [label for label in self.all if not ((self.has_ec and is_ec(label)) or is_entry(label))]

    @property
    def only_ec(self) -> bool:
        return self.has_ec and not (self.names or self.has_entries)

    @property
    def lookalikes(self) -> list[list[str]]:
        """The classes that differ only in case or in what joins their words."""
        return [names for names in self._spellings.values() if len(names) > 1]

    @property
    def signature(self) -> str:
        names = hashlib.sha256("\n".join(map(class_key, self.names)).encode()).hexdigest()[:12]
        return "+".join(
            (["ec"] if self.has_ec else [])
            + (["interpro"] if self.has_entries else [])
            + ([names] if self.names else [])
        )

    def __contains__(self, label: str) -> bool:
        return self.spelling(label) in self._exact

    def spelling(self, label: str) -> str:
        """Return the class that is meant, or else the label as it is."""
        if label in self._exact:
            return label
        spellings = self._spellings.get(class_key(label), ())
        return spellings[0] if len(spellings) == 1 else label

    def read(self, text: str) -> Confidences:
        """Return the labels of a reply's most clearly marked part that has any, in their order.

        >>> Classes(["Nucleus", "Cell membrane"]).read("Not nuclear. Answer: cell-membrane (0.9), vacuole")
        {'Cell membrane': 0.9, 'vacuole': None}
        """
        if listed := listed_classes(text := encodable(text), self._exact):
            return listed
        for part in marked_answers(_EXPLANATION.sub("", text)):
            found = listed_classes(part, self._exact) or self._in_prose(part)
            # The prompt's own example holds an X.
            if found and (list(found) != ["x"] or "x" in self):
                return found
        return {}

    def _in_prose(self, text: str) -> Confidences:
        found = list(self._ids(text := single_spaced(text)))
        if self.names:
            plain = class_key(text)
            marks = [match.span() for pattern in (LIST_MARK, _SCORE) for match in pattern.finditer(plain)]
            spans = list(self._named(plain, marks))
            # A class may be named Protein, which is also how a reply speaks of its subject.
            subjects = {match.span(1) for match in _SUBJECT.finditer(text)}
            spans = [span for span in spans if span not in subjects] or spans
            # Beside ids, other words are their names.
            if not found:
                found += ((at, at + len(item), item) for at, item in _strangers(_blanked(plain, marks), spans))
            found += ((start, stop, self.spelling(text[start:stop])) for start, stop in spans)
        return confidences_in(text, sorted(found)) if found else {}

    def _ids(self, text: str) -> Iterator[Mention]:
        if self.has_ec:
            yield from ((start, end_of_ec_number(text, start), number) for start, number in find_ec_numbers(text))
        if self.has_entries:
            yield from ((*match.span(), f"IPR{match[1]}") for match in _ENTRY.finditer(text))

    @cached_property
    def _matcher(self) -> AhoCorasick:
        return AhoCorasick(list(map(class_key, self.names)))

    def _named(self, text: str, marks: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Yield where whole names stand; where they overlap, the leftmost and longest wins.

        `marks` are the places of scores and of a list's numbers, a part of which is no name.
        """
        mark_at = {place: (start, stop) for start, stop in marks for place in range(start, stop)}
        matches, end = self._matcher.find_matches_as_indexes(text, overlapping=True), 0
        for _, start, stop in sorted(matches, key=lambda match: (match[1], -match[2])):
            before = (_BEGAN_BEFORE.match(text, at) for at in (start - 1, start - 2) if at >= 0)
            is_part = _GOES_ON.match(text, stop) or any(match and match.end() == start for match in before)
            mark = mark_at.get(start)
            is_in_mark = mark and stop <= mark[1] and (start, stop) != mark
            is_a_word = stop == start + 1 and _AS_A_WORD.match(text, start)
            if start >= end and not (is_part or is_in_mark or is_a_word):
                yield start, (end := stop)


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    letters = list(text)
    for start, stop in spans:
        letters[start:stop] = "\t" * (stop - start)
    return "".join(letters)


def _strangers(text: str, known: list[tuple[int, int]]) -> Iterator[tuple[int, str]]:
    """Yield the items of a list that are no class, so that a long list of guesses is wrong too. Prose has none."""
    bounds = [0, *(at for span in known for at in span), len(text)]
    pieces = (text[start:stop] for start, stop in pairwise(bounds))
    masked = "".join(_FOUND * len(piece) if at % 2 else piece for at, piece in enumerate(pieces))
    paragraphs = list(_PARAGRAPH.finditer(masked := _ASIDE.sub(lambda aside: " " * len(aside[0]), masked)))
    for paragraph in paragraphs:
        lines = list(_LINE.finditer(masked, *paragraph.span()))
        lists = [(line, items) for line in lines if (items := _other_items(line[0], len(lines) > 1)) is not None]
        # Away from the classes, short lines are headings and greetings.
        if any(_FOUND in line[0] for line, _ in lists) or (not known and len(paragraphs) == 1):
            for line, items in lists:
                place = line.start()
                for item in items:
                    yield (place := max(text.find(item, place, min(place + _MAX_NAME_LENGTH, line.end())), place)), item


def _other_items(line: str, has_neighbours: bool) -> list[str] | None:
    """Return what a line lists besides classes, or None if it is a heading or a sentence."""
    if line.rstrip(_DECORATION).endswith(":") or line.lstrip().startswith(("#", "```", "|", "<")):
        return None
    heading, colon, rest = line.partition(": ")
    listed = rest if _FOUND in rest and _FOUND not in heading else line
    if _FOUND not in line and has_neighbours and (colon or line.rstrip()[-1:] in ".!"):
        return None
    items = (_REMARK.sub("", item).strip(_DECORATION) for item in _BETWEEN_ITEMS.split(listed))
    others = [item for item in items if item.strip(_FOUND) and not _NO_ITEM.fullmatch(item)]
    return others if all(_NAME.fullmatch(item) for item in others) else None
