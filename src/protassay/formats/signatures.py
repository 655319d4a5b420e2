"""Telling an output by its content. Copying, git and archives drop marks, and the first releases made none."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from protassay.core.errors import InputError
from protassay.formats.files import read_chunks


class Signature(NamedTuple):
    name: str
    """A file name, with wildcards."""
    pattern: bytes
    """Expressions joined by " ... ", which are sought in turn in the start and the end of the file."""
    is_unique: bool = False
    """Whether only this command writes such a file, so that it shows whose the files beside it are."""


_SAMPLE_BYTES = 1 << 16
_STORED = rb'\A\{\s*"format": ?\d+,\s*"version": ?"[^"]*",\s*'
_PAGE = rb"\A<!doctype html>.{0,2000}<title>protassay"
_REPLY_LINE = rb'(?m:^)\{(?=[^\n]*"model": ?")(?=[^\n]*"id": ?")[^\n]*"reply":'
# A killed process may leave a part of the first line.
_JOURNAL = _REPLY_LINE + rb'|\A\{"model": "[^\n]*(?<!\})\Z|\A\{["model: ]{0,9}\Z'
_RUN = [
    Signature("replies.jsonl", _JOURNAL),
    Signature("summary.json", _STORED + rb'"task"'),
    Signature("report.html", _PAGE),
    Signature("examples.parquet", rb"\APAR1 ... result ... subtask ... reference ... closest_id"),
    Signature("counts.npz", rb"\APK.{28}\d+\.\w+\.\w+\."),
    Signature("labels.json", rb'\A\{\n"[^\n]*": "'),
]
_JUDGEMENTS = Signature("judgements.jsonl", rb'(?m:^)\{"model": "judge |\A\{["model: judg]{0,16}\Z')
_FIGURES = ("leaderboard.*", "identity.*", "precision_recall.*", "curve.*")
_MANIFESTS = [
    Signature("*.manifest.json", _STORED + rb'("recipe"|"task": ?"\w+",\s*"evidence")', is_unique=True),
    Signature("*.card.md", rb"\A# Fragment questions:  ... made by protassay"),
    Signature("*", rb"correct_ipr ... distractor_source"),
]
_SIGNATURES: dict[str, Sequence[Signature]] = {
    "eval": [
        Signature("manifest.json", rb'"command": ?"eval" ... "examples_sha256"', is_unique=True),
        _JUDGEMENTS,
        *_RUN,
    ],
    "score": [
        Signature("manifest.json", rb'"command": ?"score" ... "examples_sha256"', is_unique=True),
        _JUDGEMENTS,
        *_RUN,
    ],
    "report": [
        Signature("summary.json", _STORED + rb' ... "datasets": \{|"runs": \[\s*"', is_unique=True),
        Signature("report.html", _PAGE),
        Signature("examples.csv", rb"\Aresult,(sample,)?id,subtask,"),
        Signature("table.md", rb"\A\| result \| ... \| :-- \| ... intervals in brackets"),
        Signature("table.tex", rb"\A% Needs \\usepackage\{booktabs\}\n ... intervals in brackets"),
        Signature("table.csv", rb"\A(\w+,)?result,kind,"),
        *(Signature(name, rb"Matplotlib v") for name in _FIGURES),
    ],
    "demo": [
        Signature("CREDITS.md", rb"\ASamples written by `protassay demo`", is_unique=True),
        Signature("mcq.parquet", rb"correct_ipr ... distractor_source"),
    ],
    "cafa": [Signature("evaluation_*.tsv", rb"\Afilename\tns\ttau\t")],
    "audit": [
        Signature("audit.json", rb'\A\{\s*"related": ... "duplicates": ... "format":', is_unique=True),
        Signature("audit.html", _PAGE + rb": audit", is_unique=True),
        Signature("relatives.tsv", rb"\Atraining_id\tsubtask\tfile\trow\tsplit\trelated_to\t", is_unique=True),
        Signature("closest.tsv", rb"\Aid\tsubtask\tclosest_id\tclosest_identity\t", is_unique=True),
    ],
    "annotate": [
        Signature("*", rb"\Aquery[\t,](kind[\t,]label[\t,]name|product[\t,]gene[\t,]ec)[\t,]", is_unique=True),
        Signature("*", rb"\A!gaf-version: [\d.]+\n!generated-by: protassay\n", is_unique=True),
        Signature("*", _PAGE, is_unique=True),
        Signature("cafa.tsv", rb"\A[^\t\n]+\tGO:\d{7}\t[01]\.\d{3}\n"),
        Signature("gene2go.tsv", rb"\A[^\t\n]+\tGO:\d{7}(, GO:\d{7})*\n"),
    ],
    "export": [
        Signature("grader.json", rb'\A\{"format":\d+,"ontology":', is_unique=True),
        Signature("source.zip", rb"\APK.{28}source\.json"),
        Signature("reward.py", rb"\A\"{3}For verl's reward.custom_reward_function.path ... from protassay import"),
        Signature("hooks.py", rb'\A"{3}Loading and grading for the task in this folder ... from protassay.rewards'),
        Signature("task.yaml", rb"\Atask: protassay_"),
        Signature("*.jsonl", rb'\A\{"id": " ... "prompt": " ... "reference": '),
        Signature("*.parquet", rb"\APAR1 ... prompt ... role ... (reference|reward_model)"),
    ],
    "data build": _MANIFESTS,
    "mcq build": _MANIFESTS,
    "split": _MANIFESTS,
    "data fetch": [Signature("*.source.json", rb'\A\{\s*"format": ?\d+,\s*"url": ... "retrieved":', is_unique=True)],
}
_RECORDS = (".manifest.json", ".source.json")


def signature_of(path: Path, command: str) -> Signature | None:
    """Return the command's signature that the file has, if any."""
    candidates = [each for each in _SIGNATURES.get(command, ()) if fnmatchcase(path.name, each.name)]
    sample = _sample(path) if candidates else b""
    return next((each for each in candidates if _is_found(each.pattern, sample)), None)


def recorded_digests(path: Path, command: str) -> list[str] | None:
    """Return the digests that the command's own manifest beside a file gives, if it has one that records the file's."""
    for record in (path.with_name(path.name + suffix) for suffix in _RECORDS):
        if record.is_file() and signature_of(record, command):
            found = re.findall(rb'(?m)^  "sha256": "(\w{64})"', _sample(record))
            return [digest.decode() for digest in found] or None
    return None


def _is_found(pattern: bytes, sample: bytes) -> bool:
    # Part by part, since one expression with several gaps would backtrack through a stranger's file for minutes.
    position = 0
    for part in pattern.split(b" ... "):
        if not (found := re.compile(part, re.DOTALL).search(sample, position)):
            return False
        position = found.end()
    return True


def _sample(path: Path) -> bytes:
    with suppress(InputError, OSError), path.open("rb") as file:
        file.seek(max(_SAMPLE_BYTES, path.stat().st_size - _SAMPLE_BYTES))
        return next(read_chunks(path), b"")[:_SAMPLE_BYTES] + file.read()
    return b""
