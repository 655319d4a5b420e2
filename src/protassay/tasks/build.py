"""What a task provides so that `data build` can make its table from annotated proteins."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from protassay.core.text import AnyPath
from protassay.formats.citations import Citation
from protassay.formats.records import Record


@dataclass(frozen=True)
class RowOptions:
    by_date: bool = False
    ontology: AnyPath | None = None
    labels: str | None = None
    binding_gains: bool = False
    """Whether a gain of only protein binding counts for a protein with another function, as in LAFA."""
    newest_old_paper: int = 0
    """The highest PubMed id in the old files; 0 if the sources cannot tell which papers are new."""
    new_papers: bool = False
    """Whether only a gain that cites a later paper counts."""


@dataclass(frozen=True)
class Change:
    """One protein at both dates."""

    now: Record
    before: Record
    said_before: Record
    """All that the old files said of it, under any evidence."""
    citations: Sequence[Citation]
    """Of what it has now."""


@dataclass(frozen=True)
class Gain:
    """What a protein gained in one of CAFA's settings, which makes one test row."""

    setting: str
    cells: dict[str, Any]
    aspects: Collection[str] = ()
    uncounted: str = ""
    """Why it makes no row, if it makes none: one of the maker's `uncounted_gains`."""


class RowMaker(ABC):
    answer_name: str
    columns: dict[str, Any]
    """With their types."""
    evidence_of: ClassVar[str] = ""
    """What `--evidence` chooses among: GO `annotations`, UniProt's `comments`, or nothing."""
    shows_names: ClassVar[bool] = True
    uncounted_gains: Sequence[str] = ()
    """Each reason why a gain may not count."""
    ontology_release: str | None = None

    def __init__(self, options: RowOptions, proteins: Sequence[Record]) -> None:
        self.options, self.proteins = options, proteins

    @abstractmethod
    def cells(self, protein: Record) -> dict[str, Any]:
        """Return the answer's columns, of which the first is empty for a protein with no answer."""

    def has_answer(self, protein: Record) -> bool:
        return bool(next(iter(self.cells(protein).values())))

    def requirements(self) -> dict[str, Callable[[Record], object]]:
        """Return what a protein needs to make a row, each under the name of its lack."""
        return {f"no {self.answer_name}": self.has_answer}

    def gains(self, change: Change) -> list[Gain]:
        """Only a first answer is a gain, unless a task can leave what was known out of its scores."""
        return [] if self.has_answer(change.before) else [Gain("NK", self.cells(change.now))]

    def tally(self, gains: Sequence[Gain]) -> dict[str, dict[str, int]] | None:
        return None

    def notes(self) -> Iterable[str]:
        return ()
