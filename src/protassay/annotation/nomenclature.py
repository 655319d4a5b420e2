"""Wording a name by the International Protein Nomenclature Guidelines (EMBL-EBI, NCBI, PIR and SIB)."""

import re
import unicodedata
from functools import lru_cache

_MAX_LENGTH = 1000
# These stand for a family or an enzyme, though they look like locus tags.
_NO_LOCUS = r"(?!(?:UPF|DUF|UCP|TIGR|CYP|CHP|IS|RNA|DNA)\d|\w+[ -](?:family|domain|like)\b)"
_LOCUS = (
    rf"(?<!\w){_NO_LOCUS}(?:"
    r"[A-Za-z][A-Za-z\d]*_[A-Za-z\d_]*\d{3}\w*(?:\.\d+)?"  # SAOUHSC_00123
    r"|[A-Za-z]{1,6}\d{4,}[A-Za-z]{0,2}(?:\.\d+[a-z]?)?"  # Rv0889c, sll1234
    r"|(?:MG|MPN|BU|UU|RP|CT)\d{3}(?:\.\d)?"
    r"|(?:At|AT|Os)\d\d?[gG]\d{5,}|Y[A-P][LR]\d{3}[WC](?:-[A-Z])?|C(?:\d\d?|[XY])orf\d+[A-Z]?"
    r"|[A-Z]{1,5}\d+[A-Z]\d+[A-Z]?\.\d+[a-z]?"  # T23G5.1, SPAC1F8.03c
    r")(?!\w)"
)
_HEDGES = "putative|probable|possible|potential|predicted|likely|hypothetical|uncharacteri[sz]ed"
_HEDGE = re.compile(rf"(?i)^(?:(?:{_HEDGES}),? )+")
_SAYS_NOTHING = re.compile(
    rf"(?i)^(?:(?:{_HEDGES}|conserved|unknown|unnamed|expressed|orf|cds|gene|partial|protein|product|subunit|domain"
    r"|family|like|\d+)\b\W*)*+$|\b(?:uncharacteri[sz]ed|hypothetical) protein\b|unknown function"
    r"|^(?:\w+:)?[A-Z]+\d[A-Z\d]{3,8}(?:\.\d+)?$"
)
# Gene finders and translators write where the gene lies.
_POSITION = re.compile(
    r"\d(?:\.\.>?|[-:])\d{3}|\b\d+ ?(?:aa|bp|nt)\b|(?i:^(?:contig|scaffold|chr(?:omosome)?|len(?:gth)?|frame)[\W_]*\d)"
)
# UniProt's exports put other names in brackets after the first.
_OTHER_NAMES = re.compile(r"(?: \((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))++$")
_PARTS = re.compile(r" \[(?:Cleaved into|Includes):.*")
_PLACES = "mitochondrial|chloroplastic|amyloplastic|peroxisomal|glyoxysomal|lysosomal|cytoplasmic|cytosolic"
_LEADING_PLACE = re.compile(rf"(?i)^(?:{_PLACES}) ")
_PLAIN_WORD = re.compile(r"[A-Z][a-z]{3,}\b")
_WEIGHT = r"(?<![\d.])\d[\d.]*+(?:[/-][\d.]++)?[ -]?(?:k ?Da?|kilodaltons?)\b"
_RELATIVE = r"(?:homo|ortho|para)log(?:ue)?"

# In order. Each is a pattern and what takes its place.
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # What is true only of one entry, one genome or one organism.
        (rf"(?i)^(?:low quality protein|predicted): |,? isoform X\d+|, (?:{_PLACES}|periplasmic)(?:/\w+)*$|\.$", ""),
        (r"(?i)[(\[]?\b(?:EC[ :]?\d\.[\d.n-]+|[CK]OG\d{4}:?|GO:\d{7})[)\]]?", ""),
        (rf"\({_LOCUS}\)|/?{_LOCUS}", ""),
        (rf"(?i)\({_WEIGHT}\)|\b(?:of )?{_WEIGHT}(?:-(?!like))?", ""),
        (r"(?i)\b(?:conserved(?! oligomeric)|novel|truncated)\b|\b(?:partial|precursor|fragment)\s*$", ""),
        (r"\s+", " "),
        (r"^[ ,;:/-]+|(?<![ ,;:/-])[ ,;:/-]++$", ""),
        # Homology is asserted only after a phylogenetic analysis.
        (rf"(?i)^(?:{_RELATIVE} (?:of|to)|similar to) (.+)", r"\1 homolog"),
        (
            rf"(?i)^(?:protein )?(.+?)(?: protein|-like)*[ -]{_RELATIVE}(?: protein)?( \w\w?)?$",
            r"\1-like protein\2",
        ),
        (rf"(?i)[ -]?\b{_RELATIVE}s?\b(?: (?:of|to)\b)?", ""),
        (r"^(UPF\d{4}) protein", r"\1 family protein"),
        # Hedges, spelling and punctuation.
        (rf"(?i)^(.+), (?:{_HEDGES})$", r"putative \1"),
        (r"(?i)\b(h)aem", r"\1em"),
        (r"(?i)\b(s)ulph", r"\1ulf"),
        (r"(?<=haracteri)sed", "zed"),
        (r"\\", "/"),
        (r"(?<=[a-z]{2}) ?[,;] ", " "),
        (r"(?i)\b(protein) protein\b", r"\1"),
    )
]


@lru_cache(maxsize=1 << 16)
def product_name(name: str) -> str:
    """Return a known protein's name as another protein may bear it, or nothing if it says nothing.

    >>> product_name("Na(+)/H(+) antiporter (EC 7.2.2.3) (Sodium/proton (H(+)) pump)")
    'Na(+)/H(+) antiporter'
    >>> product_name("Probable 60 kDa chaperonin Rv0440, mitochondrial"), product_name("Protein RecA homolog")
    ('Probable chaperonin', 'RecA-like protein')
    """
    name = "".join(each for each in unicodedata.normalize("NFD", _first_name(name)) if not unicodedata.combining(each))
    for pattern, replacement in _RULES:
        name = pattern.sub(replacement, name)
    name = name.strip()
    return "" if _SAYS_NOTHING.search(name) or _SAYS_NOTHING.search(unhedged(name)) else name


def stated_name(name: str) -> str:
    """Return the user's own name for a protein in the user's own words, or nothing if they are no name."""
    return _first_name(name) if product_name(name) and not _POSITION.search(name[:_MAX_LENGTH]) else ""


def is_hedged(name: str) -> bool:
    return bool(_HEDGE.match(name))


def unhedged(name: str) -> str:
    """Return a name as it stands after "putative".

    >>> unhedged("Probable Citrate synthase"), unhedged("DNA ligase")
    ('citrate synthase', 'DNA ligase')
    """
    name = _LEADING_PLACE.sub("", _HEDGE.sub("", name))
    return name[0].lower() + name[1:] if _PLAIN_WORD.match(name) else name


def is_gene_symbol(gene: str) -> bool:
    """A locus tag, such as sll1234, names a place in one genome."""
    return bool(gene) and not re.fullmatch(_LOCUS, gene)


def _first_name(name: str) -> str:
    return _OTHER_NAMES.sub("", _PARTS.sub("", " ".join(name[:_MAX_LENGTH].split())))
