"""EC numbers that were retired, and their successors: from ENZYME's `enzyme.dat`, or as bundled."""

import functools
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from protassay.core.errors import InputError
from protassay.formats.enzymes import find_ec_numbers
from protassay.formats.files import BUNDLED, read_lines, read_text

BUNDLED_TRANSFERS = BUNDLED / "ec_transfers.tsv"
_ENTRY_START = re.compile(r"^ID[ \t]+(\d\.\d+\.\d+\.n?\d+)[ \t]*$", re.MULTILINE)
_DESCRIPTION = re.compile(r"^DE[ \t]+(.*)", re.MULTILINE)
_CLASS_LINE = re.compile(r"^\d\. ?[-\d]+\. ?[-\d]+\.-  +\w", re.MULTILINE)


class Transfers:
    """Each retired number with the numbers that stand for it today.

    >>> Transfers({"1.1.1.5": ["1.1.1.8"], "1.1.1.8": ["1.1.1.9"]}).current("1.1.1.5")
    '1.1.1.9'
    """

    def __init__(self, successors: Mapping[str, Sequence[str]]) -> None:
        self.successors = {number: latest for number in successors if (latest := _latest(number, successors))}

    def current(self, number: str) -> str:
        """A number that was divided among several stays as it is, since nothing says which of them is meant."""
        successors = self.successors.get(number, ())
        return successors[0] if len(successors) == 1 else number

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.successors.items())).encode()).hexdigest()[:12]


def _latest(number: str, successors: Mapping[str, Sequence[str]]) -> list[str]:
    """A successor may have been transferred in its turn."""
    seen, waiting = {number}, [number]
    while waiting:
        new = set(successors.get(waiting.pop(), ())) - seen
        seen |= new
        waiting += new
    return sorted(each for each in seen if each not in successors)


@functools.cache
def bundled_transfers() -> Transfers:
    lines = (line.split("\t") for line in read_lines(BUNDLED_TRANSFERS) if line)
    return Transfers({number: successors for number, *successors in lines})


def is_enzyme_file(head: str) -> bool:
    return bool(_ENTRY_START.search(head))


def is_enzyme_classes(head: str) -> bool:
    """Tell `enzclass.txt`, which is downloaded beside `enzyme.dat` and only names the classes."""
    return "ENZYME nomenclature database" in head and bool(_CLASS_LINE.search(head))


def read_transfers(path: Path) -> Transfers:
    text = read_text(path)
    _, *entries = _ENTRY_START.split(text)
    if not entries:
        raise InputError(f'{path}: is not ENZYME\'s enzyme.dat, whose entries begin like "ID   1.1.1.1"')
    if not text.rstrip().endswith("//"):
        raise InputError(f"{path}: ends inside the entry {entries[-2]}, so it was cut short; download it again")
    successors = {}
    for number, entry in zip(entries[::2], entries[1::2], strict=True):
        description = " ".join(_DESCRIPTION.findall(entry))
        if description.lower().startswith("transferred entry"):
            successors[number] = [successor for _, successor in find_ec_numbers(description)]
    return Transfers(successors)
