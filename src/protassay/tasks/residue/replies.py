"""Finding the residues that a reply names, among its other numbers. Every repetition is bounded, so time is linear."""

import re
from collections.abc import Iterator

from protassay.core.replies import marked_answers
from protassay.tasks.residue.intervals import Interval, disjoint, runs

_SHARE = r"(?:\d(?:\.\d{1,30})?[eE]-\d{1,3}|0?\.\d{1,30}|1\.0{1,30})"
_FLAG = rf"(?:{_SHARE}|[01])(?![\w-]|\.\d)"
_LONG_VECTOR = re.compile(rf"(?<![\w.-])(?:(?:{_FLAG}[,\s]{{1,12}}+){{7,}}+(?:{_FLAG})?|[01]{{10,}}+(?![\w-]))")
_ONLY_A_VECTOR = re.compile(rf"\[?\s*+(?:{_FLAG}[,\s]++)++{_FLAG}\s*+\]?")

_THREE_LETTERS = "(?:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val)"
_RESIDUE = rf"(?:{_THREE_LETTERS}[- ]?|(?-i:[AC-IK-NP-TVWY]))"
_DASH = r"(?:--?|[\u2010-\u2015\u2212~])"
_POSITION = r"(?:residues?|positions?|amino acids?|aa)"
_ENDS = r"(?![^\W_]|\.\d|\+)"
_MEASURE = r" ?(?:%|\u00b0|(?:k?Da|\u00c5|angstroms?|[nmu\u00b5]M|fold|times|copies|repeats|helices|strands)\b)"
_LENGTH = r"[- ]?(?:residues?|amino[- ]acids?|aa)\b"

_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in (
        (r"\*\*|[$`]|\\(?:text|mathrm|mathbf)(?:bf)?\{([^{}]{0,200})\}|\\[,; ]", r"\1"),
        # Thousands, where a list of intervals could not be meant.
        (rf"(?<![\d,])(\d\d?),(\d{{3}}) ?(?:{_DASH}|to) ?(\d\d?),(\d{{3}})\b", r"\1\2-\3\4"),
        (rf"\b(\d{{3}}) ?(?:{_DASH}|to) ?(\d),(\d{{3}})\b", r"\1-\2\3"),
        (
            r"\b(?:start|begin|from\")[^\d.]{0,30}(\d{1,9})\b[^\d.]{0,30}?(?:\bend|\bstop|\"to\")[^\d.]{0,30}(\d+)",
            r" \1-\2",
        ),
        (rf"\bbetween (?:{_POSITION} )?{_RESIDUE}?(\d{{1,9}}) and (?:{_POSITION} )?{_RESIDUE}?(\d+)", r"\1-\2"),
    )
]
_PAIRS = re.compile(r"\[\s{0,20}[\[(]\s{0,20}\d|\d\), ?\(\d{1,9},")
_PAIR = re.compile(r"[\[(]\s{0,20}(\d{1,9}),\s{0,20}(\d{1,9})(?=\s{0,20}[\]),])")
_ENDS_IN_A_HEADER = re.compile(r"\| {0,20}(?:start|from|first)[^|\n]{0,20}\| {0,20}(?:end|stop|to|last)", re.IGNORECASE)

_TOKEN = re.compile(
    rf"""(?P<other>^[ \t>#]{{0,9}}\d{{1,3}}[.)](?=\ +\S)
        |\b(?:GO|EC|PDB|pH|length)\b[\ :=]{{0,3}}(?:is\ |of\ )?[\d.]{{1,20}}(?:{_DASH}[\d.]{{1,9}})?)
    |\b(?:confidence|score|probability|p)\b["':=\ ]{{1,5}}(?:of\ |is\ )?
        (?P<rated>\d{{1,3}}(?:\.\d{{1,30}})?(?![\d.]*e-))(?P<scale>\ ?%|/10{{1,2}}\b)?
    |(?<![\w.])(?:
        (?P<share>{_SHARE}){_ENDS}
        |(?P<percent>\d{{1,3}}(?:\.\d{{1,9}})?)\ ?%(?!\ ?(?:identi|simil|of\b))
        |\d{{1,9}}(?:\.\d{{1,9}}){{1,5}}
        |(?P<letters>{_RESIDUE})?(?P<first>\d++)(?:\ \([A-Z][a-z]{{0,2}}\))?
            (?:\ ?(?:{_DASH}|\.{{2,3}}|\u2026|\u2192|->|to\ |through\ )\ ?(?:{_POSITION}\ )?{_RESIDUE}?
            (?P<last>\d++)(?!\.\d))?(?:aa)?{_ENDS}
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_NO_STRETCH = re.compile(rf"{_MEASURE}|{_LENGTH}[- ](?:long|in length|apart)", re.IGNORECASE)
_NO_POSITION = re.compile(rf"{_MEASURE}|{_LENGTH}|-[a-z]|: ?(?:{_POSITION} )?\d+ ?{_DASH}", re.IGNORECASE)
_CUE = re.compile(rf"\b{_POSITION}(?: (?:at|is|are|numbers?))?[\"':=#\[( ]{{0,6}}\Z", re.IGNORECASE)
_LIST_BEGINS = re.compile(r"""(?:\A|[\n:=|\[{(]|\b(?:is|are|at)\b)[\s"'*\u2022-]{0,12}\Z""", re.IGNORECASE)
_LIST_GOES_ON = re.compile(r"""(?:\([^()\n]{0,80}\)|[\s,;&/"'()\[\]{}:]|\b(?:and|or)\b){0,24}+""", re.IGNORECASE)
_ITEM_ENDS = re.compile(r""" {0,3}(?:[\r\n,;:.|&/"'()\]}]|\Z|\d|(?:and|or)\b|- )""", re.IGNORECASE)
_NAMES_A_PROTEIN = re.compile(r"\b(?:cytochrome|vitamin|histone|subunit|family|type|class|protein) \Z", re.IGNORECASE)
_BARE_SCORE = re.compile(r"""(?:"?: ?| \()""")
_NO_RESIDUE = re.compile(
    r"""\W{0,9}(?:none|no (?:\w{1,20} ){0,2}(?:residue|site|position|range|region|domain|motif))|\W{0,9}\[\s{0,9}\]""",
    re.IGNORECASE,
)
_COUNTS_THINGS = re.compile(r" (?!(?:is|are|as|in|at|of the|which|that|with|for|may|could|form|bind)s?\b)[a-z]")
_NEAR = 40


def read_intervals(text: str) -> list[Interval] | None:
    """Return the intervals in a reply's most clearly marked part that answers, or None if no part does.

    >>> from protassay.tasks.residue.intervals import written
    >>> written(read_intervals("Its 2 SH3 domains span residues 12 to 40 (90%) and 61-70, and His75 binds Zn2+."))
    '12-40 (0.9), 61-70, 75'
    """
    for part in marked_answers(text):
        if (found := _in_part(part)) is not None:
            return disjoint(found)
        if _NO_RESIDUE.match(part):
            return []
    return None


def _in_part(text: str) -> list[Interval] | None:
    if vector := _ONLY_A_VECTOR.fullmatch(text) or _LONG_VECTOR.search(text):
        flags = vector[0] if vector[0].isdecimal() else re.findall(r"[\d.eE-]+", vector[0])
        return runs(min(float(flag), 1) for flag in flags)
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    if _PAIRS.search(text):
        text = _PAIR.sub(r"(\1-\2", text)
    if header := _ENDS_IN_A_HEADER.search(text):
        text = _joined_cells(text, header.start())
    return list(_scored(text)) or None


def _joined_cells(text: str, header: int) -> str:
    """Make one cell of a table's columns for the start and the end, and drop the cells before them."""
    before, lines = text.count("|", text.rfind("\n", 0, header) + 1, header + 1), text[header:].split("\n")
    rows = (line.split("|", before + 2)[before:] for line in lines[1:])
    joined = (f"| {row[0].strip()}-{row[1].strip()} |{row[2]}" if len(row) == 3 else None for row in rows)
    return "\n".join([text[:header], *(new or old for new, old in zip(joined, lines[1:], strict=True))])


def _scored(text: str) -> Iterator[Interval]:
    """A score belongs to the interval before it, on the same line unless it is labelled."""
    held, is_scored, end = None, True, 0
    for token in _TOKEN.finditer(text):
        between = text[end : token.start()] if held and token.start() - end < 5 * _NEAR else None
        is_bare = token["first"] in ("0", "1") and not token["last"] and _BARE_SCORE.fullmatch(between or "")
        if (score := float(token["first"]) if is_bare else _score(token)) is not None:
            if held and between is not None and not is_scored and between.count("\n") <= bool(token["rated"]):
                held, is_scored, end = held._replace(score=min(score, 1)), True, token.end()
        elif token["first"] and _is_position(text, token, between):
            yield from filter(None, [held])
            # Any number this long lies outside every protein, and Python refuses to read the longest.
            ends = sorted(int(number[:15]) for number in (token["first"], token["last"] or token["first"]))
            held, is_scored, end = Interval(ends[0], ends[1]), False, token.end()
    yield from filter(None, [held])


def _score(token: re.Match[str]) -> float | None:
    if not (number := token["share"] or token["percent"] or token["rated"]):
        return None
    value, scale = float(number), (token["scale"] or "").strip()
    if token["percent"] or scale in ("%", "/100") or value > 10:
        return value / 100
    return value / 10 if scale or (value > 1 and token["rated"]) else value


def _is_position(text: str, token: re.Match[str], since_last: str | None) -> bool:
    """A lone number may count anything, so it needs a word such as "residue" before it, or a place in a list."""
    if token["last"]:
        return not _NO_STRETCH.match(text, token.end())
    if _NO_POSITION.match(text, token.end()) and not token["letters"]:
        return False
    near = text, max(token.start() - _NEAR, 0), token.start()
    in_list = since_last is not None and bool(_LIST_GOES_ON.fullmatch(since_last))
    stands_alone = bool(_ITEM_ENDS.match(text, token.end()))
    if (in_list and stands_alone) or len(token["letters"] or "") > 1 or _CUE.search(*near):
        return True
    if in_list:
        return bool(token["letters"]) or not _COUNTS_THINGS.match(text, token.end())
    return stands_alone and bool(not _NAMES_A_PROTEIN.search(*near) if token["letters"] else _LIST_BEGINS.search(*near))
