"""What a task provides so that `data build` can make its table from annotated proteins."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from protassay.core.text import AnyPath
from protassay.formats.records import Record


@dataclass(frozen=True)
class RowOptions:
    by_date: bool = False
    ontology: AnyPath | None = None
    labels: str | None = None
    binding_gains: bool = False
    """Whether a gain of only protein binding counts for a protein with another function, as in LAFA."""


@dataclass(frozen=True)
class Gain:
    """What a protein gained in one of CAFA's settings, which makes one test row."""

    setting: str
    cells: dict[str, Any]
    aspects: Collection[str] = ()
    counts: bool = True


class RowMaker(ABC):
    answer_name: str
    columns: dict[str, Any]
    """With their types."""
    evidence_of: ClassVar[str] = ""
    """What `--evidence` chooses among: GO `annotations`, UniProt's `comments`, or nothing."""
    shows_names: ClassVar[bool] = True
    trivial_gain: ClassVar[str] = ""
    """Why a gain may not count."""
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

    def gains(self, now: Record, before: Record) -> list[Gain]:
        """Only a first answer is a gain, unless a task can leave what was known out of its scores."""
        return [] if self.has_answer(before) else [Gain("NK", self.cells(now))]

    def tally(self, gains: Sequence[Gain]) -> dict[str, dict[str, int]] | None:
        return None

    def notes(self) -> Iterable[str]:
        return ()
