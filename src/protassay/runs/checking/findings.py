"""What `verify` finds."""

from collections.abc import Iterable

from pydantic import BaseModel, computed_field

from protassay.core.errors import listing
from protassay.core.text import counted

VERIFY_FORMAT = 1
_MAX_SHOWN = 10


class CheckedRun(BaseModel):
    """The outcome of `verify`, field for field as `--json` prints it."""

    format: int = VERIFY_FORMAT
    run: str
    checked: list[str] = []
    """What agrees."""
    differences: list[str] = []
    unchecked: list[str] = []
    """What could not be checked, and why."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """Whether everything that could be checked agrees."""
        return not self.differences

    def record(self, what: str, differences: Iterable[str]) -> None:
        found = list(dict.fromkeys(differences))
        if not found:
            self.checked.append(what)
        self.differences += found[:_MAX_SHOWN]
        if more := len(found[_MAX_SHOWN:]):
            self.differences.append(f"and {more:,} more in {what}")


def for_examples(ids: Iterable[str]) -> str:
    """
    >>> for_examples(["P1", "P2", "P1"])
    'for 2 examples (P1, P2)'
    """
    distinct = list(dict.fromkeys(ids))
    return f"for {counted(len(distinct), 'example')} ({listing(distinct)})"
