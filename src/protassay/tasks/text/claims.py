"""Cutting a description into claims: the names, reaction participants and short phrases that it asserts or denies."""

import functools
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from protassay.tasks.text.lexicon import split_words, stem, weight

_MARK_WEIGHT = 0.4
_MAX_CACHED_LENGTH = 200

# Swiss-Prot wraps its lines after hyphens.
_WRAPPED = re.compile(r"-(?<=\S-) +(?!and |or )")
_FILLER = re.compile(
    r" (?:amino[ -]acid sequence|gene products?\b|(?:of|within|in) the cell\b(?=[.,]|$)|biological systems?\b"
    r"|not (?:only|just)\b|(?:may|might|could) (?:not )?be (?:wrong|incorrect|correct|true)"
    r"|<?(?:low|medium|moderate|high)[ -]confidence|confidence(?: level)?(?::| is) (?:low|medium|moderate|high))",
    re.IGNORECASE,
)
_ONE_LETTER_IONS = {"H": "proton ", "K": "potassium "}
_ION = re.compile(r"(?<![\w)])([HK])(?:\(\+\)|[+\u207a])")
_NAMING_LETTERS = "BCDEFGHJKLMNOPQRSTUVWXYZ"
_STOPS = {",": ",", ";": ";", ":": ":", ".": ".", "!": ".", "?": "."}

_Role = Literal["", "join", "aside", "subject", "contrast", "not", "absent", "truth", "untruth", "doubt"]
_WORDS_BY_ROLE: dict[_Role, str] = {
    "join": "and or + | & - * \u2022 \u2013 \u2014 = -> --> <-> <=> => \u2192 \u21cc \u2194 \u21c4 \u27f6",
    "aside": "which consistent suggesting indicating involved associated characteristic corresponding catalyzing "
    "facilitating functioning acting representing",
    "subject": "it they",
    "contrast": "but however whereas although though instead yet while",
    "not": "not no never neither nor none nothing cannot without lack lacks lacking lacked unable unlikely fails "
    "absence devoid doesn't don't isn't aren't can't won't didn't wasn't hasn't",
    "absent": "absent ruled",
    "truth": "true correct case following applies apply",
    "untruth": "false untrue incorrect wrong",
    "doubt": "known clear certain sure confirmed determined available conclusive definitive excluded understood",
}
_ROLES = {word: role for role, words in _WORDS_BY_ROLE.items() for word in words.split()}


@dataclass(slots=True)
class Claim:
    pieces: list[str]
    words: dict[str, float]
    """Each stem with its weight. A lone letter or number is tied to its neighbour, as in "6 phosphat"."""
    is_denied: bool
    is_aside: bool
    """Whether it comes after the first statement, where replies explain themselves."""

    @property
    def text(self) -> str:
        return ("not " if self.is_denied else "") + " ".join(self.pieces).strip(',;:.!?"*`')


class _Piece(NamedTuple):
    """What stands between two spaces."""

    words: dict[str, float]
    last_stem: str
    marks: list[str]
    """Its lone letters and numbers, if it has no word to tie them to."""
    role: _Role
    stop: str


def read_claims(text: str) -> list[Claim]:
    """Return a text's claims. One ends at punctuation, a conjunction, or two framing words in a row.

    >>> [claim.text for claim in read_claims("We predict SH2 and SH3 domains, but no kinase activity.")]
    ['SH2', 'SH3', 'not kinase']
    """
    pieces = _FILLER.sub(" ", " " + _WRAPPED.sub("-", text)).replace("\n", " . ").replace("=", " = ").split()
    scope, claim, last_stem, last_at = _Scope(), None, "", 0
    for at, piece in enumerate(pieces):
        read = _read_known_piece if len(piece) < _MAX_CACHED_LENGTH else _read_piece
        words, its_stem, marks, role, stop = read(piece)
        if piece in ("that", "that,"):
            scope.announce_denial()
        if claim and at - last_at > 2:
            claim = None
        if words and claim:
            claim.pieces += pieces[last_at + 1 : at + 1]
            if len(last_stem) == 1:
                claim.words = {f"{last_stem} {next(iter(words))}": _MARK_WEIGHT}
            claim.words |= words
            last_stem, last_at = its_stem, at
        elif words:
            claim, last_stem, last_at = scope.open_claim(piece, dict(words)), its_stem, at
        elif marks and claim:
            claim.pieces += pieces[last_at + 1 : at + 1]
            claim.words |= {f"{mark} {last_stem}": _MARK_WEIGHT for mark in marks}
            last_at = at
        elif marks and piece[0] in _NAMING_LETTERS:
            # As in "J domain". If a word follows, as in "B box", the letter is tied to that instead.
            claim, last_stem, last_at = scope.open_claim(piece, {marks[0]: _MARK_WEIGHT}), marks[0], at
        elif role:
            claim = None
            scope.meet(role)
        if stop:
            claim = None
            scope.stop(stop)
    return scope.finish()


def claim_key(name: str) -> tuple[str, ...]:
    """Return the words that a name has when it is read as one claim."""
    return tuple({word: None for claim in read_claims(name) for word in claim.words})


def _read_piece(piece: str) -> _Piece:
    stop = _STOPS.get(piece.rstrip("\"')]*`")[-1:], "")
    bare = piece.strip(",;:.!?\"'()*`").replace("\u2019", "'") or piece
    # NO is nitric oxide.
    if bare != "NO" and (role := _ROLES.get(bare.lower())):
        return _Piece({}, "", [], role, stop)
    words: dict[str, float] = {}
    marks, last_stem = [], ""
    for word in split_words(_ION.sub(lambda ion: _ONE_LETTER_IONS[ion[1]], piece.replace("'s", ""))):
        found = stem(word)
        if len(found) == 1 or found.isdigit() or word == "A":
            marks.append(found or "a")
        elif found:
            words[found] = weight(found, is_symbol=word.isupper())
            words |= {f"{mark} {found}": _MARK_WEIGHT for mark in marks}
            marks, last_stem = [], found
    if words:
        words |= {f"{mark} {last_stem}": _MARK_WEIGHT for mark in marks}
    return _Piece(words, last_stem, marks, "", stop)


_read_known_piece = functools.lru_cache(maxsize=1 << 16)(_read_piece)


class _Scope:
    """Follows how far a denial reaches, and where the first statement ends."""

    def __init__(self) -> None:
        self._claims: list[Claim] = []
        self._clause_start = 0
        self._is_aside = False
        self._denies_clause = False
        self._awaits_claim = False
        """A "not" has come, and nothing yet for it to deny."""
        self._outlasts_commas = False
        self._denies_from: int | None = None
        """Set by "it is not true that" and the like, which deny all that follows."""

    def open_claim(self, piece: str, words: dict[str, float]) -> Claim:
        claim = Claim([piece], words, self._denies_clause or self._denies_from is not None, self._is_aside)
        self._claims.append(claim)
        self._awaits_claim = False
        return claim

    def announce_denial(self) -> None:
        """What follows "no evidence that" or "none of these:" is denied, though commas come before its first claim."""
        self._outlasts_commas |= self._awaits_claim

    def meet(self, role: _Role) -> None:
        if role == "absent" and self._awaits_claim:
            # As in "cannot be ruled out".
            self._denies_clause = self._awaits_claim = False
        elif role == "not" or (role == "absent" and self._clause_start == len(self._claims)):
            self._denies_clause = self._awaits_claim = True
        elif role == "untruth" or (role == "truth" and self._awaits_claim):
            self._deny_statement()
        elif role == "absent":
            self._deny_back(self._clause_start)
        elif role == "doubt":
            self._awaits_claim = False
        elif role == "contrast":
            if self._clause_start == len(self._claims):
                self._denies_from = None
            self._end_clause()
        elif role == "subject" and not self._awaits_claim:
            self._end_clause()
        elif role == "aside" and len(self._claims) > self._clause_start:
            self._is_aside = True

    def stop(self, mark: str) -> None:
        if mark == ".":
            self._end_clause()
            self._is_aside = bool(self._claims)
        elif mark == ":" and self._awaits_claim:
            self.announce_denial()
            self._deny_statement()
        elif mark == "," and self._outlasts_commas:
            return
        elif self._awaits_claim or (self._denies_clause and self._clause_start == len(self._claims)):
            self._end_clause()

    def finish(self) -> list[Claim]:
        self._end_clause()
        # "None of this is true", with nothing after it.
        if self._denies_from == len(self._claims):
            self._deny_back(0)
        return self._claims

    def _deny_statement(self) -> None:
        if self._clause_start < len(self._claims):
            self._awaits_claim = self._denies_clause = True
        else:
            self._denies_from, self._awaits_claim = len(self._claims), False

    def _end_clause(self) -> None:
        # As in "SH3 is not present".
        if self._awaits_claim:
            self._deny_back(self._clause_start)
        self._denies_clause = self._awaits_claim = self._outlasts_commas = False
        self._clause_start = len(self._claims)

    def _deny_back(self, start: int) -> None:
        for claim in self._claims[start:]:
            claim.is_denied = True
        self._clause_start = len(self._claims)
