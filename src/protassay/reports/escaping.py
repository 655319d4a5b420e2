"""Any text as Markdown or LaTeX that shows it and does nothing else."""

import re
import unicodedata

from protassay.core.text import printable

# An underscore between two letters or digits is no emphasis.
_MARKDOWN_MARK = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def _greek_name(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return name.lower() if letter.islower() else name.capitalize()


_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # In braces, they cannot be taken for an option of the line break before them.
    **{mark: f"{{{mark}}}" for mark in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    **{letter: f"$\\{_greek_name(letter)}$" for letter in _GREEK},
    **{
        sign: f"$\\{name}$"
        for sign, name in zip("\xd7±≤≥→↑↓", ("times", "pm", "le", "ge", "to", "uparrow", "downarrow"), strict=True)
    },
    **{sign: sign for sign in "ßæÆøØłŁœŒ\u2013—\u2018\u2019“”"},
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def markdown(text: str) -> str:
    r"""Escape a table's cell.

    >>> print(markdown("a_b | *c*"))
    a_b \| \*c\*
    """
    return _MARKDOWN_MARK.sub(r"\\\g<0>", printable(text))


def latex(text: str) -> str:
    r"""Escape for pdfLaTeX with no package. A letter that its fonts lack is written as its code.

    >>> print(latex("a_b & 50% é 中"))
    a\_b \& 50\% \'{e} U+4E2D
    """
    marks = map(_latex_mark, unicodedata.normalize("NFKC", printable(text)))
    return re.sub("-(?=-)", "-{}", "".join(marks))


def _latex_mark(mark: str) -> str:
    if mark in _LATEX or mark.isascii():
        return _LATEX.get(mark, mark)
    letter, *accents = list(unicodedata.normalize("NFD", mark))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"U+{ord(mark):04X}"
