"""`data build --since` against a short script that shares no code with it.

Usage: python -m benchmarks.by_date OBO FASTA OLD_GAF NEW_GAF    (all gzipped)
"""

import gzip
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

import polars as pl

from benchmarks.measure import PROTASSAY, Targets, measure

EXPERIMENTAL = {"EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP"}
ASPECTS = {"molecular_function": "mf", "biological_process": "bp", "cellular_component": "cc"}
Closure = frozenset[tuple[str, str]]


def text_of(path: str) -> str:
    return gzip.decompress(Path(path).read_bytes()).decode(errors="replace")


def closer(obo: str) -> Callable[[str], Closure]:
    """Return what gives an id's current terms and their ancestors, each with its aspect, without the roots."""
    aspect, parents, stands_for = {}, {}, defaultdict(list)
    for stanza in text_of(obo).split("[Typedef]")[0].split("[Term]")[1:]:
        [name] = re.findall(r"\nid: (\S+)", stanza)
        for other in re.findall(r"\nalt_id: (\S+)", stanza):
            stands_for[other].append(name)
        if "\nis_obsolete: true" in stanza:
            stands_for[name] += re.findall(r"\nreplaced_by: (\S+)", stanza)
        else:
            aspect[name] = ASPECTS[re.findall(r"\nnamespace: (\S+)", stanza)[0]]
            parents[name] = re.findall(r"\n(?:is_a:|relationship: part_of) (\S+)", stanza)

    @cache
    def closed(name: str) -> Closure:
        if name not in aspect:
            return frozenset().union(*map(closed, stands_for[name]))
        above = [parent for parent in parents[name] if aspect[parent] == aspect[name]]
        return frozenset([(aspect[name], name)] * bool(above)).union(*map(closed, above))

    return closed


def annotations(gaf: str, closed: Callable[[str], Closure]) -> dict[str, Closure]:
    found: dict[str, Closure] = defaultdict(frozenset)
    for cells in (line.split("\t") for line in text_of(gaf).splitlines() if line and line[0] != "!"):
        if cells[6] in EXPERIMENTAL and "NOT" not in cells[3]:
            found[cells[1]] |= closed(cells[4])
    return found


def main(obo: str, fasta: str, old_gaf: str, new_gaf: str, out: Path) -> None:
    options = "--since", old_gaf, "--task", "go", "--ontology", obo, "--out", out, "--json"
    ours = measure(*PROTASSAY, "data", "build", fasta, new_gaf, *options)
    closed = closer(obo)
    old, new = annotations(old_gaf, closed), annotations(new_gaf, closed)
    counts, expected = Counter[tuple[str, str]](), defaultdict(set)
    for protein in re.findall(r"(?m)^>(\S+)", text_of(fasta)):
        for aspect in ASPECTS.values():
            gained = {term for term in new[protein] - old[protein] if term[0] == aspect}
            if gained - closed("GO:0005515"):
                setting = "PK" if any(term[0] == aspect for term in old[protein]) else "LK" if old[protein] else "NK"
                counts[setting, aspect] += 1
                expected[protein, setting] |= gained

    gains, table = json.loads(ours.stdout)["gains"], pl.read_parquet(out)
    print(f"data build: {ours.seconds:.1f} s, {ours.megabytes:.0f} MB", gains)
    rows = [
        (name, setting, *(frozenset().union(*map(closed, ids or ())) for ids in lists))
        for name, setting, *lists in table.select("id", "setting", "go_ids", "known_go_ids").rows()
    ]
    tested = {(name, setting): terms - known for name, setting, terms, known in rows if setting}
    targets = Targets()
    wrong = sum(count != counts[setting, aspect] for setting in gains for aspect, count in gains[setting].items())
    targets.at_most("counts of gains that differ from the script's", wrong, 0)
    targets.at_most("test rows that differ", sum(tested.get(key) != expected.get(key) for key in tested | expected), 0)
    later = sum(bool(terms - old[name]) for name, setting, terms, _ in rows if not setting)
    targets.at_most("training rows with a term that only the later file has", later, 0)
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        obo, fasta, old, new = sys.argv[1:]
        main(obo, fasta, old, new, Path(scratch, "built.parquet"))
