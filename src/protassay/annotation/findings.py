"""What `annotate` learns about one protein. Every output format is a view of this."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from protassay.formats.headers import Header

ProductSource = Literal["header", "hit", "putative", "entry", ""]


class Query(NamedTuple):
    id: str
    sequence: str
    description: str = ""
    """The user's own words: a FASTA header after its id, or a table's cells."""
    stated: Header = Header()
    """What those words say."""
    fault: str = ""
    """Why a record holds no protein."""


class Finding(NamedTuple):
    kind: str
    label: str | None = None
    name: str | None = None
    confidence: float | None = None
    supporters: int | None = None
    evidence: str | None = None


NO_EVIDENCE = Finding("no evidence")


class Term(NamedTuple):
    id: str
    aspect: str | None
    supporter: str
    """The id of the best hit that has it."""


class Hit(NamedTuple):
    id: str
    name: str
    identity: float
    bits: float
    start: int
    stop: int
    """On the query, counted from 1, with both ends included."""
    length: int
    evalue: float
    hit_start: int
    hit_stop: int


@dataclass
class Annotation:
    id: str
    length: int = 0
    """0 for a record that holds no protein."""
    taxon: str = ""
    description: str = ""
    """The user's own words."""
    product: str = ""
    product_source: ProductSource = ""
    """Empty if nothing names it."""
    inferred_product: str = ""
    """The name that the base alone gives it."""
    inferred_source: ProductSource = ""
    gene: str = ""
    ec: list[str] = field(default_factory=list)
    note: str = ""
    hits: list[Hit] = field(default_factory=list)
    """The best few, and each other that is named as support, best first."""
    findings: list[Finding] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    """The GO terms among the findings, most informative first."""
    removed: int = 0
    """How many more would be listed, if they were possible in the taxon."""
    scores: list[tuple[str, float]] = field(default_factory=list)
    """For CAFA: also general terms, and those that only the prior or the sequence's make-up suggests."""
    removed_scores: int = 0
    prompt: str = ""

    def labels(self, kind: str) -> list[str]:
        return [finding.label for finding in self.findings if finding.kind == kind and finding.label]
