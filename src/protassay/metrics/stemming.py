"""Porter's stemmer (Porter, 1980), with the departures that nltk makes. Importing nltk itself takes seconds."""

from collections.abc import Mapping


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split(">") for pair in text.split())


_IRREGULAR = _pairs(
    "sky>sky skies>sky dying>die lying>lie tying>tie news>news innings>inning inning>inning outings>outing "
    "outing>outing cannings>canning canning>canning howe>howe proceed>proceed exceed>exceed succeed>succeed"
)
_DOUBLE_ENDINGS = _pairs(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e ousli>ous ization>ize ation>ate "
    "ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble fulli>ful"
)
_SINGLE_ENDINGS = _pairs("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>")
_LAST_ENDINGS = _pairs("al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ou> ism> ate> iti> ous> ive> ize>")
_MAX_ENDING_LENGTH = 7


def porter_stem(word: str) -> str:
    """Return the stem of a word in lower case.

    >>> [porter_stem(word) for word in ("binding", "regulates", "regulation")]
    ['bind', 'regul', 'regul']
    """
    if word in _IRREGULAR or len(word) <= 2:
        return _IRREGULAR.get(word, word)
    word = _without_tense(_singular(word))
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith("alli") and _measure(word[:-4]):
        word = word[:-2]
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    word = _replaced(_replaced(word, _DOUBLE_ENDINGS, 1), _SINGLE_ENDINGS, 1)
    word = _replaced(word, {"ion": ""} if word.endswith(("sion", "tion")) else _LAST_ENDINGS, 2)
    if word.endswith("e") and _measure(word[:-1]) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word


def _singular(word: str) -> str:
    if word.endswith("sses") or (word.endswith("ies") and len(word) != 4):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    if stem == word or "v" not in _shape(stem):
        return word
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem[-2:] == stem[-1] * 2 and _shape(stem)[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    return stem + "e" if _measure(stem) == 1 and _ends_short(stem) else stem


def _replaced(word: str, endings: Mapping[str, str], min_measure: int) -> str:
    """Only the longest ending that fits is tried."""
    for size in range(min(len(word), _MAX_ENDING_LENGTH), 1, -1):
        if word[-size:] in endings:
            return word[:-size] + endings[word[-size:]] if _measure(word[:-size]) >= min_measure else word
    return word


def _shape(word: str) -> str:
    """Mark each letter as a vowel or a consonant; y is a vowel after a consonant."""
    marks: list[str] = []
    for letter in word:
        marks.append("v" if letter in "aeiou" or (letter == "y" and marks[-1:] == ["c"]) else "c")
    return "".join(marks)


def _measure(stem: str) -> int:
    return _shape(stem).count("vc")


def _ends_short(stem: str) -> bool:
    shape = _shape(stem)
    return shape == "vc" or (shape.endswith("cvc") and stem[-1] not in "wxy")
