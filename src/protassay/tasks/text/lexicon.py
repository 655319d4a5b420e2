"""What `content_score` knows about single words: their stems, other names for them, and how much each one says."""

import functools
import math
import re
import unicodedata
from collections.abc import Mapping

from protassay.formats.files import BUNDLED, read_lines
from protassay.metrics.stemming import porter_stem

FRAMING = BUNDLED / "framing.txt"
NAME_COUNTS = BUNDLED / "words.tsv.xz"
"""For each stem, how many names in GO and InterPro hold it, and whether it is an everyday word."""

# An EC number is one word.
_WORD = re.compile(r"\d\.\d{1,2}\.\d{1,2}\.\d{1,3}|[^\W_]+")
_MAX_WORD_LENGTH = 80
_GREEK = re.compile("[\u03b1-\u03c9]")
_SPELLINGS = {
    "sulph": "sulf",
    "haem": "hem",
    "isation": "ization",
    "oxidis": "oxidiz",
    "butyr": "butano",
    "propion": "propano",
}
_RESPELT = re.compile("|".join(_SPELLINGS))
_SAME_THING = (
    "h2o water; o2 oxygen dioxygen; phosphate pi orthophosphate; diphosphate ppi pyrophosphate; coa coash; "
    "ammonium ammonia nh3 nh4; hydrogencarbonate bicarbonate hco3; sodium na; calcium ca ca2; magnesium mg mg2; "
    "zinc zn zn2; copper cu cu2; iron fe fe2 fe3; manganese mn mn2; chloride cl; quinol hydroquinone; "
    "peptidase protease proteinase; methyltransferase methylase; biosynthetic biosynthesis; nucleus nuclear; "
    "mitochondrion mitochondria mitochondrial; terminal terminus; heme hem; inhibit inhibitor; "
    # These would otherwise share a stem with a framing word.
    "stimulate activate activates activated activating activation activator; maturation processing; key important; "
    "alanine ala alanyl; arginine arg arginyl; asparagine asn asparaginyl; aspartate asp aspartyl; "
    "cysteine cys cysteinyl; glutamine gln glutaminyl; glutamate glu glutamyl; glycine gly glycyl; "
    "histidine histidyl; isoleucine ile isoleucyl; leucine leu leucyl; lysine lys lysyl; methionine methionyl; "
    "phenylalanine phe phenylalanyl; proline prolyl; serine ser seryl; threonine thr threonyl; "
    "tryptophan trp tryptophyl; tyrosine tyr tyrosyl; valine val valyl; 1 i; 2 ii two; 3 iii three; 4 iv four"
)
_USUAL_NAME = {other: names[0] for names in map(str.split, _SAME_THING.split(";")) for other in names}

_COMMON_PARTICIPANTS = "h2o o2 co2 atp adp amp nad nadh nadp nadph coa phosphat diphosph"
_FIXED_WEIGHTS = {"proton": 0.1} | dict.fromkeys(_COMMON_PARTICIPANTS.split(), 0.3)
EVERYDAY_WEIGHT = 0.15
_RAREST, _COMMONEST = 4, 10_000
_UNLISTED = (1, False)


def split_words(text: str) -> list[str]:
    """Return the runs of letters and digits, with subscripts as digits and Greek letters spelt out.

    >>> split_words("H\u2082O, \u03b2-lactam")
    ['H2O', 'beta', 'lactam']
    """
    if not text.isascii():
        plain = unicodedata.normalize("NFKC", text)
        text = _GREEK.sub(lambda letter: f" {unicodedata.name(letter[0]).split()[-1].lower()} ", plain)
    return [word[:_MAX_WORD_LENGTH] for word in _WORD.findall(text)]


@functools.lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    """Return the form in which a word is compared, or "" for a word that only frames a statement.

    >>> [stem(word) for word in ("Kinases", "water", "suggests", "hit", "HIT")]
    ['kinas', 'h2o', '', '', 'hit']
    """
    is_symbol = 1 < len(word) < 5 and word.isupper()
    found = _stem(word.removesuffix("s") if word[:-1].isupper() and len(word) > 2 else word)
    return "" if found in _framing() and not is_symbol else found


def _stem(word: str) -> str:
    word = _RESPELT.sub(lambda match: _SPELLINGS[match[0]], word.lower())
    word = _USUAL_NAME.get(word, word)
    # Short words are mostly symbols, and PAS is not the plural of PA.
    return porter_stem(word) if len(word) > 3 else word


@functools.cache
def _framing() -> frozenset[str]:
    lines = (line for line in read_lines(FRAMING) if not line.startswith("#"))
    return frozenset(_stem(word) for line in lines for word in line.split())


@functools.cache
def _listed() -> Mapping[str, tuple[int, bool]]:
    rows = map(str.split, filter(None, read_lines(NAME_COUNTS)))
    return {word: (int(names), everyday == "1") for word, names, everyday in rows}


def is_everyday(word: str) -> bool:
    return _listed().get(word, _UNLISTED)[1]


def weight(word: str, *, is_symbol: bool = False) -> float:
    """Return how much a stem says, up to 1 for one that no list knows. A symbol, such as KID, is no everyday word.

    >>> weight("kringl") > weight("kinas") > weight("bind") > weight("proton")
    True
    """
    if word in _FIXED_WEIGHTS:
        return _FIXED_WEIGHTS[word]
    names, _ = _listed().get(word, _UNLISTED)
    if not names and not is_symbol:
        return EVERYDAY_WEIGHT
    rarity = math.log(_COMMONEST / max(names, _RAREST)) / math.log(_COMMONEST / _RAREST)
    return max(rarity, EVERYDAY_WEIGHT)
