"""Whatever a file holds, each reader gives a result or an error of ours that names the file."""

import gzip
import io
import os
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import example, given, settings
from hypothesis import strategies as st

from protassay import InputError
from protassay.datasets.reading import Reading
from protassay.datasets.sources import stream_proteins
from protassay.formats import annotations, cafa, interpro, obo, swissprot
from protassay.formats.records import EvidenceFilter
from protassay.runs.storage.journal import Journal
from protassay.tasks.text.resources import read_entities
from tests.support.tables import load

ANY_EVIDENCE = EvidenceFilter.parse("all")
CSV = b'id,sequence,go_ids,split\n007,MKV,"GO:0005524, GO:0005634",test\nb,mk l*,GO:0005524,train\n'


def as_parquet():
    pl.read_csv(CSV).write_parquet(content := io.BytesIO(), compression="uncompressed")
    return content.getvalue()


def as_workbook():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as workbook:
        workbook.set_properties({"created": datetime(2020, 1, 1)})
        sheet = workbook.add_worksheet()
        for number, cells in enumerate([["sequence", "description"], ["MKV", "A kinase"]]):
            sheet.write_row(number, 0, cells)
    return content.getvalue()


def read_queries(path):
    return list(stream_proteins(path, Reading()))


SOUND = {
    "go.csv": (read_queries, CSV),
    "go.csv.gz": (read_queries, gzip.compress(CSV, mtime=0)),
    "go.parquet": (read_queries, as_parquet()),
    "text.xlsx": (read_queries, as_workbook()),
    "text.tsv": (load, b"Entry\tSequence\tFunction [CC]\nP1\tMKV\tFUNCTION: Binds. {ECO:1}.\n"),
    "text.jsonl": (load, b'{"input": "MKV", "output": "A", "metadata": {"annots": ["A"], "split": "test"}}\n'),
    "text.json": (load, b'[["MKV", "A kinase"],\n["MKL", "B"]]'),
    "seqs.fasta": (read_queries, b">a split=test\nMKV\nLL*\n>a\nmk-v\n"),
    "go.obo": (
        obo.load_ontology,
        b'default-namespace: x\n[Term]\nid: A\nalt_id: C\nsynonym: "s" EXACT []\n[Term]\nid: B\nis_a: A ! a\n'
        b"[Term]\nid: X\nis_obsolete: true\nreplaced_by: B\n",
    ),
    "goa.gaf": (
        lambda path: annotations.read_gaf(path, ANY_EVIDENCE),
        b"!gaf-version: 2.1\nU\tP1\tA\t\tGO:0005524\tr\tIDA\n",
    ),
    "sprot.dat": (
        lambda path: list(swissprot.read_swissprot(path, ANY_EVIDENCE)),
        b"ID   A_B\nAC   P1;\nDE   RecName: Full=K;\nCC   -!- FUNCTION: Binds.\nDR   GO; GO:0005524; F:b; IDA:U.\n"
        b"DR   InterPro; IPR000001; K.\nSQ   SEQUENCE\n     MKV\n//\n",
    ),
    "scan.tsv": (
        lambda path: list(annotations.read_matches(path)),
        b"p\tmd5\t9\tPfam\tPF1\tK\t1\t8\t0.1\tT\td\tIPR000001\tKringle\tGO:0005524\n",
    ),
    "entry.list": (read_entities, b"ENTRY_AC\tENTRY_TYPE\tENTRY_NAME\nIPR000001\tDomain\tKringle\n"),
    "tree.txt": (interpro.read_parents, b"IPR000001::A::\n--IPR000002::B::\n----IPR000003::C::\n"),
    "ia.txt": (lambda path: obo.read_accretion(path, ["GO:0005524"]), b"GO:0005524\t1.5\n"),
    "cafa.txt": (cafa.read_as_replies, b"AUTHOR lab\nT1\tGO:0005524\t0.5\nT2 GO:0005634 1\nEND\n"),
    "replies.jsonl": (Journal, b'{"model": "m", "id": "a", "reply": "x"}\n{"model": "m", "id": "b", "reply": null}\n'),
}
MARKS = [*(bytes([mark]) for mark in b'\n\r\t ,;"[]{}:>-0\x00\xff'), b"\xff\xfe", b"\xef\xbb\xbf", b"null", b"1e999"]
EDITS = st.tuples(
    st.integers(0, 10_000), st.integers(0, 8) | st.just(10_000), st.sampled_from(MARKS) | st.binary(max_size=4)
)


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.slow
def test_a_damaged_file_gives_a_result_or_our_error(tmp_path, name):
    (read, sound), path = SOUND[name], tmp_path / name
    path.write_bytes(sound)
    assert read(path)

    @settings(max_examples=int(os.environ.get("PROPERTY_EXAMPLES", "60")))
    @given(st.lists(EDITS, min_size=1, max_size=4))
    @example([(0, len(sound), b"")])
    def check(edits):
        content = bytearray(sound)
        for place, removed, inserted in edits:
            start = place % (len(content) + 1)
            content[start : start + removed] = inserted
        path.write_bytes(content)
        try:
            read(path)
        except InputError as error:
            if name not in str(error):
                raise

    check()
