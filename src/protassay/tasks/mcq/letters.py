"""Reading the letter that a reply commits to. Every repetition is bounded, so time is linear."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from protassay.core.replies import boxed_answers, outside_reasoning, tagged_answers, why_no_answer
from protassay.tasks.mcq.confidences import confidence_after, has_confidence, named, scored_letters

ALL_LETTERS = tuple("ABCDEFGHIJ")

_DECORATION = r"""(?:[\s*_`"'$(\[{]|\\(?:text|mathrm|mathbf)(?:bf)?|\\[(\[]){0,12}"""
_BEST = r"(?:correct|right|best|closest|most\s(?:likely|plausible|probable|appropriate|suitable|fitting))"
_ANSWER = (
    r"\b(?<!of the )(?<!each )(?<!other )(?<!wrong )(?<!incorrect )(?<!next )(?<!second )(?<!second-)"
    rf"""(?:answer|(?:{_BEST}|final|my)\s(?:option|choice|match|fit|entry|letter))[\s*_"']{{0,4}}"""
)
_STATED = re.compile(
    rf"{_ANSWER}(?:[:=\uff1a]|[-\u2013\u2014]\s|(?<=\n)|\b(?:is|must\sbe)\b"
    r"(?:\s(?:therefore|thus|clearly|probably|(?:most\s)?likely))?[\s*_]{0,4}:?)"
    r"|\bI(?:\swould|\swill|['\u2019]d|['\u2019]ll)?\s(?:choose|pick|select|go\swith)\b",
    re.IGNORECASE,
)
_IMPLIED = re.compile(
    rf"{_ANSWER}\b(?:would|should|seems\sto|appears\sto)\sbe\b[\s*_]{{0,4}}:?"
    r"|\b(?<!not )(?<!n't )(?:belongs\sto|corresponds\sto|points\sto|best\smatches|matches|most\slikely|it\sis)"
    r"(?=[\s*_]{1,4}(?:option|choice)\s)"
    r"|\b(?:so|therefore|thus|hence)[,:]?(?=[ *_(]{1,4}(?:option )?(?-i:[A-J])[*_)]{0,3}(?:\.(?!\w)|\s{0,4}\Z))",
    re.IGNORECASE,
)
_LETTER = re.compile(
    rf"{_DECORATION}(?:(?:option|choice|letter)\s{_DECORATION})?([A-J])(?![^\W_]|['\u2019-][a-z])", re.IGNORECASE
)
# Letters after D also begin "E. coli", "G protein", "H(+)", "I think" and "e.g.", and most questions offer none.
_CONNECTIVE = r"(?:because|since|as|is|which|given|due|based|with|for|and|or|but|IPR\d+)\b"
_BEGINS_A_PHRASE = rf"(?:\.\w|\. (?:coli|[a-z]{{3,20}}(?:is|us|ns|ae|ri|um))\b|\(?\+| (?!{_CONNECTIVE})[a-z])"
_LATE_LETTER_AS_WORD = re.compile(rf"[E-Je-j]{_BEGINS_A_PHRASE}")
# The letter must begin its clause, or "cytochrome C is the best match" and "neither A nor B is right" would choose.
_PRAISED = re.compile(
    r"(?:^|(?<=[.:;!] )|(?<=[^A-J], )|(?<=\bso )|(?<=\bthus )|(?<=\bhence )|(?<=\btherefore )|(?<=\bbut )"
    r"|(?<=\bI think )|(?<=\bI believe )|(?<=\bconclude that ))"
    r"[*_(]{0,3}(?:(?:option|choice|answer) [*_(]{0,3})?((?-i:[A-J]))[*_)]{0,3}(?: \([^()\n]{1,120}\))?[*_]{0,3} "
    rf"(?:(?:is|seems|looks|appears)(?: to be)? (?:clearly |therefore )?(?:the )?{_BEST}"
    r"(?= (?:answer|option|choice|match|fit|one|entry|here|because|since|as|given)\b|[*_]{0,3}(?:[.,;!]|\s{0,4}$))"
    r"|is (?:the|my) (?:final )?(?:answer|choice)\b|best (?:fits|matches|describes)\b"
    r"|(?:fits|matches)(?: [a-z]{1,20}){0,4} best\b)",
    re.IGNORECASE | re.MULTILINE,
)
# After "A", any other word shows it to be the article.
_AFTER_ARTICLE = re.compile(rf" (?!{_CONNECTIVE})[^\W_]", re.IGNORECASE)
_SECOND_LETTER = re.compile(
    r"""[ *_`"')\]}]{0,6}(?:(?:[,/&]|,? ?(?i:or|and)\b(?: maybe| possibly| perhaps)?)[ *_`"'(\[]{0,6}"""
    r"| (?![A-D] (?!or\b|and\b)[a-z]))"
    rf"(?:(?i:option) )?(?:[A-D]|[b-d]|a(?! \w)|[E-Je-j](?!{_BEGINS_A_PHRASE}|['\u2019][a-z]| (?![A-J]\b)[A-Z\d]))"
    r"(?![^\W_]|-\w| is\b| and [A-J] are\b| are\b)"
)
_OPTION_LINE = re.compile(
    rf"^[ *_`>#(\[-]{{0,6}}(?i:option )?([A-Da-d]|[E-Je-j](?!{_BEGINS_A_PHRASE}))[*_`]{{0,3}}"
    r"(?:[)\]:.]?[ *_`.\r]{0,6}$|[)\]:.][*_`]{0,3} | [-\u2013\u2014] | IPR\d)",
    re.MULTILINE,
)


class Choice(NamedTuple):
    letter: str | None
    unparsed_reason: str | None = None


_HEDGED = Choice(None, "the reply names several options")
_NOT_OFFERED = Choice(None, "the reply names a letter that is not offered")
_UNSURE = Choice(None, "the reply gives no option a confidence of 0.5 or more")


def read_choice(reply: str, offered: int = 4, options: Sequence[str] = ()) -> Choice:
    """Return the letter committed to outside the reasoning. A tagged answer outranks prose; else the last one counts.

    The texts of the `options` tell a number that is quoted from a confidence.

    >>> read_choice("ANSWER: A. Actually, the answer is (c).").letter
    'C'
    >>> read_choice("[ANSWER]A or B[/ANSWER]")
    Choice(letter=None, unparsed_reason='the reply names several options')
    >>> read_choice("ANSWER: A 0.01, C 0.99").letter, read_choice("ANSWER: C (0.2)").letter
    ('C', None)
    """
    choice = _committed(reply, dict(zip(ALL_LETTERS, options, strict=False)))
    return _NOT_OFFERED if choice.letter in ALL_LETTERS[offered:] else choice


def _committed(reply: str, options: Mapping[str, str]) -> Choice:
    """This does not depend on how many letters are offered, which a reward is not told."""
    text = outside_reasoning(reply)
    for marked in (*reversed(tagged_answers(text)), *reversed(boxed_answers(text))):
        letter = _letter_at(marked, 0)
        if choice := _unless_hedged(marked, letter, options) if letter else _in_prose(marked, options):
            return choice
    return _in_prose(text, options) or Choice(None, why_no_answer(reply, "the reply commits to no option"))


def _in_prose(text: str, options: Mapping[str, str]) -> Choice | None:
    if stated := _after_cues(_STATED, text):
        return _unless_hedged(text, stated[-1], options)
    if implied := [*_after_cues(_IMPLIED, text), *_PRAISED.finditer(text)]:
        return _unless_hedged(text, max(implied, key=lambda letter: letter.end(1)), options)
    if scored := _best_scored(text):
        return scored
    # With no cue, a reply that quotes one option has chosen it; one that quotes several has not.
    quoted = {line[1].upper(): line for line in _OPTION_LINE.finditer(text)}
    if len(quoted) == 1:
        return _unless_unsure(text, quoted.popitem()[1], options)
    if (letter := _LETTER.match(text)) and not quoted and has_confidence(text, letter.end(1)):
        return _unless_unsure(text, letter, options)
    return _HEDGED if quoted else None


def _best_scored(text: str) -> Choice | None:
    if not (scores := scored_letters(text)):
        return None
    best = named(scores)
    return _HEDGED if len(best) > 1 else Choice(best[0]) if best else _UNSURE


def _after_cues(cues: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return list(filter(None, (_letter_at(text, cue.end()) for cue in cues.finditer(text))))


def _letter_at(text: str, position: int) -> re.Match[str] | None:
    letter = _LETTER.match(text, position)
    if not letter or _LATE_LETTER_AS_WORD.match(text, letter.start(1)):
        return None
    is_article = letter[1] in "Aa" and _AFTER_ARTICLE.match(text, letter.end())
    is_scored = is_article and (has_confidence(text, letter.end()) or scored_letters(text[letter.start(1) :][:400]))
    return None if is_article and not is_scored else letter


def _unless_hedged(text: str, letter: re.Match[str], options: Mapping[str, str]) -> Choice:
    paragraph = text[letter.start(1) :].partition("\n\n")[0]
    if scored := _best_scored(paragraph) or _best_scored(paragraph.partition("\n")[0]):
        return scored
    return _HEDGED if _SECOND_LETTER.match(text, letter.end(1)) else _unless_unsure(text, letter, options)


def _unless_unsure(text: str, letter: re.Match[str], options: Mapping[str, str]) -> Choice:
    chosen = letter[1].upper()
    return (
        Choice(chosen) if named({chosen: confidence_after(text, letter.end(1), options.get(chosen, ""))}) else _UNSURE
    )
