"""Reading a reply when only its right labels are known. Time is linear in the reply's length.

Any other word may then be a class. So a reply is cut into items whatever the truth, a right label is named only by an
item of its own, and every other item is a wrong label. No reply earns more than a plain list of some classes would.
"""

import re
from collections.abc import Iterator

from protassay.tasks.confidence import Confidences, confidences_in
from protassay.tasks.label.classes import LIST_MARK, NAMED_SCORE, PERCENT, Classes, Mention, class_key, single_spaced

_RIGHT = "\0"
_SHARE = r"(?:[01]?\.\d{1,30}|\d(?=e-))(?:e-\d{1,3})?"
_SURELY_A_SCORE = re.compile(
    rf"\((?:{_SHARE}|[01]|\d{{1,3}}(?:\.\d{{1,30}})? ?%)\)|(?:\bwith (?:an? )?)?"
    rf"(?:{NAMED_SCORE}|\b(?:high|medium|moderate|low) confidence|\bconfidence: (?:high|medium|moderate|low)\b)"
)
_ANY_SCORE = re.compile(rf"{_SURELY_A_SCORE.pattern}|(?:[:=] ?)?(?:{PERCENT}|(?<![\w.]){_SHARE}(?!\w|\.\d))")
_VERB = re.compile(
    r"\b(?:i|we|it|(?:this|the) (?:protein|sequence|peptide|enzyme|fragment)) "
    r"(?:(?:would|will|most|likely|probably) ){0,3}([a-z]{3,20})(?= (?:it|this|that|the|an?|in|to|as|like) )"
)
_LIST_ITEM = re.compile(r"[^;,|\n\t]+")
_BETWEEN_ITEMS = re.compile(r"[/&()\[\]{}:=!?]|\.(?!\d)|\b(?:and|or|nor)\b")
_WORD = re.compile(r"\0+|[^\s\0\"'*_`$#\\]+")
_CAPITALISED = re.compile(r"\b[A-Z][a-z]")
_MAX_CAPITALS_IN_A_NAME = 2
_LIKE_A_SENTENCE = re.compile(
    r"\b(?:is|are|be|it|this|the|in|to|as|likely|probably|think|believe|predict|say|choose)\b|\ban? (?=\S{3})"
)
_FRAMING = frozenset(
    """a an i we like my it its s this that the is are be would will should may might could can must seems appears most
    likely probably also both either so to in into at of as for with within inside think believe predict predicted
    say choose pick belong belongs found located localized localised localizes localises resides targeted classified
    protein sequence peptide enzyme fragment class classes label labels category answer final best correct location
    locations localization localisation subcellular prediction json""".split()  # noqa: SIM905
)
_MAY_BE_A_CLASS = re.compile(r"[ai+\u2212-]|\+\++|protein|peptide|enzyme|fragment")
# Interjections, and the headings of a table's columns or of JSON's fields.
_NO_CLASS = re.compile(
    r"ok(?:ay)?|sure|well|hmm+|so|thus|therefore|hence|json|name|label|class|location|prediction|answer|rank"
    r"|score|confidence|probability"
)


class UnknownClasses(Classes):
    """Made from one example's right labels.

    >>> read = UnknownClasses(["Plastid"]).read
    >>> list(read("It is in the plastid, or the cell membrane.")), list(read("Nucleus Plastid Vacuole"))
    (['Plastid', 'cell', 'membrane'], ['nucleus', 'vacuole'])
    """

    def _in_prose(self, text: str) -> Confidences:
        if not self.names:
            # Ids are known by their form.
            return super()._in_prose(text)
        plain = class_key(text := single_spaced(text).replace(_RIGHT, " "))
        # Where a class looks like a score, as ">50%" does, so may the others.
        scores = _SURELY_A_SCORE if any(map(_ANY_SCORE.search, self.names)) else _ANY_SCORE
        marks = [match.span() for pattern in (LIST_MARK, scores) for match in pattern.finditer(plain)]
        marks += (sentence.span(1) for sentence in _VERB.finditer(plain))
        known = {start: (stop, label) for start, stop, label in self._ids(text)}
        known |= {start: (stop, self.spelling(text[start:stop])) for start, stop in self._named(plain, marks)}
        letters = list(plain)
        for start, stop in marks:
            letters[start:stop] = " " * (stop - start)
        for start, (stop, _) in known.items():
            letters[start:stop] = _RIGHT * (stop - start)
        found: list[Mention] = []
        for words in self._items(masked := "".join(letters)):
            others = [word for word in words if word[0][0] != _RIGHT]
            if not others:
                found += ((word.start(), *known[word.start()]) for word in words if word.start() in known)
            elif len(others) == len(words) and _is_one_name(text, masked, words[0].start(), words[-1].end()):
                found.append((words[0].start(), words[-1].end(), plain[words[0].start() : words[-1].end()]))
            else:
                found += ((*word.span(), word[0]) for word in others if word[0] not in self)
        return confidences_in(text, found)

    def _items(self, masked: str) -> Iterator[list[re.Match[str]]]:
        """Yield each item's words, without those that only make a sentence or a heading of it."""
        has_symbols = not all(any(map(str.isalnum, name)) for name in self.names)
        # Where a class is named Protein, no word is surely part of a sentence.
        framing = frozenset() if any(_FRAMING.issuperset(class_key(name).split()) for name in self.names) else _FRAMING
        for part in _LIST_ITEM.finditer(masked):
            start = part.start()
            ends = [match.span() for match in _BETWEEN_ITEMS.finditer(masked, *part.span())]
            for stop, after in [*ends, (part.end(), part.end())]:
                words = kept = list(_WORD.finditer(masked, start, stop))
                if not has_symbols:
                    kept = [word for word in kept if word[0][0] == _RIGHT or any(map(str.isalnum, word[0]))]
                if masked[stop:after] == ":" or (len(words) > 1 and _LIKE_A_SENTENCE.search(masked, start, stop)):
                    kept = [word for word in kept if word[0] not in framing]
                if words and not kept and _MAY_BE_A_CLASS.fullmatch(words[-1][0]):
                    kept = words[-1:]
                if kept and not (len(kept) == 1 and _NO_CLASS.fullmatch(kept[0][0])):
                    yield kept
                start = after


def _is_one_name(text: str, masked: str, start: int, stop: int) -> bool:
    """Say whether some words look like one class of several words, and not like several classes."""
    capitals = len(_CAPITALISED.findall(text, start, stop))
    before, after = masked[max(start - 8, 0) : start].rstrip(" \"'*["), masked[stop : stop + 40].lstrip(" \"'*].")
    if (not before or before[-1] in ";,|\n\t:") and (not after or after[0] in ";,|\n\t}"):
        return capitals <= _MAX_CAPITALS_IN_A_NAME
    return capitals == 1 and text[start].isupper()
