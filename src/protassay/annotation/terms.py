"""The GO terms that say too little, and those that the user excludes."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from protassay.core.errors import InputError, excerpt
from protassay.core.ontology import GO_ID, Ontology
from protassay.formats.files import BUNDLED, numbered_lines, read_text
from protassay.formats.obo import read_subset

# GORULE:0000005 names these two: binding and protein binding.
_NEVER_INFERRED = ("GO:0005488", "GO:0005515")
_TYPED_ID = re.compile(r"(?i)\bGO[:_] ?(\d\w*)")
_HEADING = re.compile(r"(?i)(?:go\W?_?)?(?:term|id|name)s?(?:_id)?(?:[\t,;].*)?")


def too_general_terms(ontology: Ontology, obo: Path) -> set[str]:
    """Return the ids that GO's rules 5 and 8 bar from a GAF. An ontology with no subsets gets the bundled release's."""
    marked = read_subset(obo, "gocheck_do_not_annotate") or read_text(BUNDLED / "go_do_not_annotate.txt").split()
    # An obsolete term's mark does not pass to the term that replaces it.
    return {*_NEVER_INFERRED, *(name for name in marked if name in ontology.numbers)}


def named_terms(given: Iterable[str | Path], ontology: Ontology) -> tuple[int, ...]:
    """Return the terms that `--exclude-term` names. Each value is ids, a name, or a file with such a value a line."""
    by_name = {name.casefold(): term for term, name in enumerate(ontology.names)}

    def read(text: str, where: str) -> list[int]:
        text = text.strip(' \t"\ufeff')
        if text.casefold() in by_name:
            return [by_name[text.casefold()]]
        if not (ids := [f"GO:{digits}" for digits in _TYPED_ID.findall(text)]):
            raise InputError(f'{where}: "{excerpt(text)}" is no GO id, no term\'s name and no file')
        if malformed := [name for name in ids if not GO_ID.fullmatch(name)]:
            raise InputError(f'{where}: holds "{excerpt(malformed[0])}"; expected "GO:" and seven digits')
        if unknown := [name for name in ids if ontology.lacks_any([name])]:
            raise InputError(f"{where}: the base's GO release {ontology.release} lacks {unknown[0]}")
        return [term for name in ids for term in ontology.resolve(name)]

    terms = []
    for value in map(str, given):
        # Path.is_file would raise on a list of ids that is too long for a file's name.
        if value.casefold() in by_name or not os.path.isfile(value):  # noqa: PTH113
            terms += read(value, "--exclude-term")
            continue
        named_before = len(terms)
        for number, line in numbered_lines(Path(value)):
            bare = line.replace('"', "").strip(" \t,;\ufeff")
            if bare and not bare.startswith(("#", "!")) and not _HEADING.fullmatch(bare):
                terms += read(bare, f"{value}, line {number}")
        if len(terms) == named_before:
            raise InputError(f"{value}: names no GO term to exclude; expected an id or a name on each line")
    return tuple(sorted(set(terms)))
