"""The evidence and the citations in UniProt's comments."""

import re
from collections.abc import Iterator

_START = re.compile(r"(?=\b(?:FUNCTION|CATALYTIC ACTIVITY):)")
_ECO = re.compile(r"ECO:(\d{7})")
# UniProt's evidence types, each as the nearest of GO's codes. The others are all automatic or imported.
_CODE_OF_ECO = {
    "0000269": "EXP",
    "0000303": "NAS",
    "0000304": "TAS",
    "0000305": "IC",
    "0000250": "ISS",
    "0000255": "ISM",
}
_CODE_OF_QUALIFIER = {"By similarity": "ISS", "Probable": "IC", "Potential": "ISM"}
_QUALIFIER = "|".join(_CODE_OF_QUALIFIER)
_FINAL_QUALIFIER = re.compile(rf"\(({_QUALIFIER})\)[.;\s]*$")
_CITATION = r"(?:PubMed: ?\d+|Ref\. ?\d+)"
_CITATIONS = rf"{_CITATION}(?:(?:[,.;]? and |[,.;]? ?){_CITATION})*+"
_ASIDE = re.compile(rf" ?\((?:(?:see |in )?{_CITATIONS}[,.]?|(?i:{_QUALIFIER}))\)|[,;] {_CITATIONS}(?=\))")
_IN_A_SENTENCE = re.compile(rf"(^|[.!?] )?\b{_CITATIONS}")


def with_evidence(comments: str) -> Iterator[tuple[str, set[str]]]:
    """Yield each comment with its evidence codes. One with no tag dates from when that meant an experiment.

    >>> [codes for _, codes in with_evidence("FUNCTION: A (By similarity). FUNCTION: B. {ECO:0000256|x}. FUNCTION: C.")]
    [{'ISS'}, {'IEA'}, {'EXP'}]
    """
    for comment in filter(str.strip, _START.split(comments)):
        qualifier = _FINAL_QUALIFIER.search(comment)
        codes = {_CODE_OF_ECO.get(number, "IEA") for number in _ECO.findall(comment)}
        yield comment, codes or {_CODE_OF_QUALIFIER[qualifier[1]] if qualifier else "EXP"}


def without_citations(text: str) -> str:
    """Remove what `describe_function` leaves: qualifiers, numbered references, and citations within a sentence.

    >>> without_citations("Binds (Probable) DNA (Ref.3, PubMed:1). PubMed:2 and PubMed:3 found none (in vitro, Ref.4).")
    'Binds DNA. Published work found none (in vitro).'
    """
    return _IN_A_SENTENCE.sub(
        lambda found: "published work" if found[1] is None else f"{found[1]}Published work", _ASIDE.sub("", text)
    )
