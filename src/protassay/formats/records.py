"""An annotated protein as the databases describe it."""

import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from protassay.core.errors import InputError, excerpt
from protassay.core.ontology import ASPECTS, GO_ID
from protassay.formats.comments import with_evidence
from protassay.formats.origins import Origin
from protassay.formats.rows import Row

INTERPRO_ID = re.compile(r"IPR\d{6}")
_EXPERIMENTAL = frozenset(("EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP"))
_CODES = _EXPERIMENTAL | {
    "IBA",
    "IBD",
    "IKR",
    "IRD",
    "ISS",
    "ISO",
    "ISA",
    "ISM",
    "IGC",
    "RCA",
    "TAS",
    "NAS",
    "IC",
    "IEA",
}
_MALFORMED_ID = re.compile(r"\bGO[:_] ?(?!(?<=GO:)\d{7}(?!\w))\w*", re.IGNORECASE)
_CLEAN_LIST = re.compile(rf"(?:{GO_ID.pattern}(?: |$))++")
_CUT_SHORT = re.compile(r"\.\.\.|\u2026")
_NO_TERMS = re.compile(r"\W*(?:none|null|nan|na|n/a)?\W*", re.IGNORECASE)
_SOURCES = re.compile(r"\s*(?:\{ECO:[^{}]*\}\.?|\((?:PubMed:\d+(?:, )?)+\))")
_TOPIC = re.compile(r"\b(?:FUNCTION|CATALYTIC ACTIVITY):")
_QUALIFIERS = ("qualifier", "qualifiers", "relation", "go_qualifier")
_NEGATIONS = ("not", "negated", "negation", "is_negated")
_NOT = re.compile(r"(?:^|[|\s,;_])NOT(?:$|[|\s,;_])", re.IGNORECASE)
_NOT_A_RELATION = re.compile(
    r"(?:^|[\t,;])NOT(?:[| ]?(?:enables|involved|located|part|acts|contributes|colocalizes|is_active)|$|[\t,;])"
)
_REACTION = re.compile(r"Reaction=([^;]*)")


@dataclass(slots=True)
class Record:
    id: str
    sequence: str = ""
    """Empty where a file annotates proteins that another file holds."""
    name: str = ""
    subtask: str = ""
    description: str = ""
    metadata: str = ""
    go: frozenset[str] = frozenset()
    interpro: dict[str, str] = field(default_factory=dict)
    """Each entry's name, or "" where the source gives none."""
    ec: frozenset[str] = frozenset()
    gene: str = ""
    origin: Origin = field(default_factory=Origin)
    """For joins and `data build`. A knowledge base does not store it."""
    go_evidence: tuple[str, ...] = ()
    """A GO id and an evidence code in each, as in "GO:0005886 HDA", for the terms whose source gives a code."""

    @property
    def is_annotated(self) -> bool:
        return bool(self.go or self.interpro or self.ec or self.description)

    def updated(self, newer: "Record") -> "Record":
        """Return this protein with the labels of both, and the newer texts."""
        described = newer if newer.description else self
        return replace(
            self,
            name=newer.name or self.name,
            gene=newer.gene or self.gene,
            description=described.description,
            metadata=described.metadata,
            go=self.go | newer.go,
            go_evidence=tuple(sorted({*self.go_evidence, *newer.go_evidence})),
            ec=self.ec | newer.ec,
            origin=self.origin.updated(newer.origin),
            interpro=newer.interpro
            | {entry: name for entry, name in self.interpro.items() if not newer.interpro.get(entry)},
        )


def coded(annotations: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """Return terms with their evidence codes as a record holds them. Many records share each text.

    >>> coded([("GO:0005886", "HDA"), ("GO:0005840", "")])
    ('GO:0005886 HDA',)
    """
    return tuple(sorted({sys.intern(f"{term} {code}") for term, code in annotations if code in _CODES}))


def is_evidence_code(text: str) -> bool:
    return text in _CODES or text == "ND"


@dataclass(frozen=True)
class EvidenceFilter:
    codes: frozenset[str] | None
    covers_comments: bool = False
    """Whether UniProt's comments are chosen by their evidence too, as GO terms always are."""
    tally: Counter[tuple[str, str]] = field(default_factory=Counter, compare=False)
    """What became of the annotations, the comments and the proteins."""

    @classmethod
    def parse(cls, text: str) -> "EvidenceFilter":
        words = {word.strip().upper() for word in text.split(",")}
        if unknown := words - _CODES - {"ALL", "EXPERIMENTAL"}:
            raise InputError(
                f'--evidence names "{excerpt(min(unknown))}"; expected all, experimental or codes such as IDA,TAS'
            )
        return cls(None if "ALL" in words else frozenset(words | (_EXPERIMENTAL if "EXPERIMENTAL" in words else set())))

    def accepts(self, code: str) -> bool:
        # ND says that nothing is known.
        return code != "ND" and (self.codes is None or code in self.codes)

    def keeps(self, code: str, *, is_negated: bool = False) -> bool:
        """Judge and count one annotation."""
        if is_negated:
            fate = "NOT"
        elif self.accepts(code):
            fate = "kept"
        else:
            fate = "other evidence"
        self.tally["annotations", fate] += 1
        return fate == "kept"

    def note_unstated(self, terms: Collection[str]) -> None:
        """Count terms that come with no evidence, and so are kept whatever is asked."""
        self.tally["unstated", "annotations"] += len(terms)

    def supported(self, comments: str) -> str:
        if not self.covers_comments:
            return comments
        kept = []
        for comment, codes in with_evidence(comments):
            is_kept = any(map(self.accepts, codes))
            self.tally["comments", "kept" if is_kept else "other evidence"] += 1
            if is_kept:
                kept.append(comment)
        return "".join(kept)


def describe_function(function: str, catalysis: str) -> tuple[str, str]:
    """Return a description and its metadata from UniProt's comments, in the old syntax or the new.

    >>> describe_function("FUNCTION: Binds ATP (PubMed:1). {ECO:0000269}.", "CATALYTIC ACTIVITY: Reaction=A = B; EC=1;")
    ('Binds ATP. Catalytic activity: A = B.', 'A = B')
    """
    reactions = _REACTION.findall(catalysis) or _TOPIC.split(_SOURCES.sub("", catalysis))
    reactions = [reaction.strip(" .;") for reaction in reactions if reaction.strip(" .;")]
    sentences = [part.strip(" ;") for part in _TOPIC.split(_SOURCES.sub("", function))]
    sentences += (f"Catalytic activity: {reaction}." for reaction in reactions)
    return " ".join(" ".join(sentences).split()), " | ".join(reactions)


def read_terms(row: Row, column: str) -> list[str]:
    if not (cell := row.text(column, join=" ")):
        return []
    if _CLEAN_LIST.fullmatch(cell):
        return sorted(cell.split())
    if _CUT_SHORT.search(cell) or cell.count("[") > cell.count("]"):
        raise row.error(
            f'{column} was cut short, with "..." or in mid-list, when it was saved; save it again with every id, '
            "as Parquet or as text joined by semicolons"
        )
    malformed = _MALFORMED_ID.search(cell)
    terms = GO_ID.findall(cell.upper())
    if malformed or not (terms or _NO_TERMS.fullmatch(cell[:100])):
        found = excerpt(malformed[0] if malformed else cell)
        raise row.error(f'{column} holds "{found}"; expected GO ids, each "GO:" and seven digits')
    return sorted(terms)


def stated_terms(row: Row) -> list[str]:
    """Return a row's ids in all aspects."""
    return read_terms(row, "go_ids") or [term for aspect in ASPECTS for term in read_terms(row, f"go_{aspect}")]


def is_negated(row: Row) -> bool:
    """Say whether a row states that the protein does NOT have its terms."""
    for name in _may_negate(tuple(row.cells)):
        if name in _NEGATIONS and row.text(name).lower() in ("not", "true", "1", "yes"):
            return True
        if name in _QUALIFIERS and _NOT.search(row.text(name, join="|")):
            return True
        if isinstance(cell := row.cells[name], str) and "NOT" in cell and _NOT_A_RELATION.search(cell):
            return True
    return False


@lru_cache
def _may_negate(columns: tuple[str, ...]) -> list[str]:
    """The qualifier's column may have any name, or none. But a gene or a class may be named NOT too."""
    return [name for name in columns if not re.search("symbol|gene|name|label|target|sequence|header|id$", name)]
