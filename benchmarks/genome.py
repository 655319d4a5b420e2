"""`annotate` on whole bacterial proteomes: taxon constraints, the GAF, the page, and confidences in another organism.

Usage: python -m benchmarks.genome OPEN_DATA_DIR OUTSIDE_DATA_DIR
"""

import gzip
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from goatools.anno.gaf_reader import GafReader

import protassay
from benchmarks.measure import Targets, sized
from protassay.formats.records import Record
from protassay.retrieval.knowledge_base import KnowledgeBase
from tests.support.browser import chromium


def unzipped(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode().replace("NCBITaxon:Union_", "NCBITaxon_Union:")


def forbidden_in_e_coli(terms: Iterable[str], obo: Path, rules: Path) -> set[str]:
    """Shares no code with protassay."""
    parents = defaultdict(set)
    for path in (obo, *rules.glob("*.obo.gz")):
        for stanza in unzipped(path).split("[Term]\nid: ")[1:]:
            parents[name := stanza.split()[0]].update(re.findall(r"\n(?:is_a:|relationship: part_of) (\S+)", stanza))
            for member in re.findall(r"\nunion_of: (\S+)", stanza):
                parents[member].add(name)

    @cache
    def above(name: str) -> set[str]:
        return {name}.union(*map(above, parents[name]))

    ruled_out = {
        cells[0]
        for name, is_barred in (("only", False), ("never", True))
        for cells in (line.split("\t") for line in unzipped(rules / f"{name}_in_taxon.tsv.gz").splitlines()[1:])
        if (cells[2] in above("NCBITaxon:562")) == is_barred
    }
    return {term for term in terms if above(term) & ruled_out}


def write_fasta(path: Path, records: Iterable[Record]) -> Path:
    path.write_text("".join(f">{record.id}\n{record.sequence}\n" for record in records))
    return path


def constraints(data: Path, rules: Path, coli: list[Record], folder: Path, targets: Targets) -> None:
    queries, fmax = write_fasta(folder / "coli.fasta", coli), {}
    protassay.kb_build(data / "go.parquet", out=folder / "kb")
    for taxon in ("none", "562"):
        formats = ["table", "cafa", "gaf", "html"]
        done = protassay.annotate(
            queries, kb=folder / "kb", out=folder / taxon, format=formats, taxon=taxon, constraints=rules
        )
        scores: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for name, term, score in map(str.split, (folder / taxon / "cafa.tsv").read_text().splitlines()):
            scores[name][term] = float(score)
        known = [record for record in coli if record.go]
        fmax[taxon] = protassay.grade("go", [scores[each.id] for each in known], [sorted(each.go) for each in known])[
            "fmax"
        ]
        wrong = forbidden_in_e_coli(set().union(*scores.values()), data / "go-basic_2021-12-15.obo.gz", rules)
        listed = pl.read_csv(folder / taxon / "findings.tsv", separator="\t", schema_overrides={"label": pl.String})
        affected = listed.filter(pl.col("label").is_in(wrong))["query"].n_unique()
        print(f"--taxon {taxon}: Fmax {fmax[taxon]:.3f}; {affected} proteins with a forbidden term; {done}")
    targets.at_most("forbidden terms, at any confidence", len(wrong), 0)
    targets.at_least("Fmax gained", fmax["562"] - fmax["none"], 0)
    gaf = GafReader(str(folder / "562" / "annotations.gaf"))
    lost = len(listed.filter(kind="go")) - len(gaf.associations) * gaf.chk_associations(str(folder / "faults.txt"))
    targets.at_most(f"lines that goatools rejects, of {len(gaf.associations):,}", lost, 0)
    with chromium() as browser:
        start = time.perf_counter()
        browser.get((folder / "562" / "annotations.html").as_uri())
        browser.find_element("css selector", "summary")
        targets.at_most(f"seconds to open the page of {len(coli):,} proteins", time.perf_counter() - start, 2)


def calibration(name: str, base: Path, queries: list[Record], scanned: list[Record] | None) -> float:
    """With `scanned`, an entry counts only if one of those other than the query has it, so that their scan knew it."""
    fasta, out = write_fasta(base.with_name("queries.fasta"), queries), base.with_name("findings.parquet")
    protassay.annotate(fasta, kb=base, out=out)
    truth, uses = (
        {each.id: each.interpro for each in queries},
        Counter(key for each in scanned or () for key in each.interpro),
    )
    rows = pl.read_parquet(out).filter(kind="interpro").select("query", "label", "confidence").rows()
    everything = [(score, entry in truth[query], uses[entry]) for query, entry, score in rows]
    error = 0.0
    for part, judged in (
        ("all entries", everything),
        ("entries the scan knew", [x for x in everything if x[2] > x[1]]),
    ):
        if judged:
            scores, right, _ = np.array(judged).T
            error = np.abs(np.bincount(np.minimum(scores * 10, 9).astype(int), scores - right)).sum() / len(scores)
            bands = (
                band
                for low, high in ((0, 0.6), (0.6, 0.9), (0.9, 2))
                if (band := (scores >= low) & (scores < high)).any()
            )
            shown = ", ".join(f"{scores[band].mean():.2f} is right {right[band].mean():.2f}" for band in bands)
            print(f"{name}, {part} ({len(scores):,}): error {error:.3f}; {shown}")
    return error


def main(data: Path, outside: Path, folder: Path) -> None:
    targets, scan = Targets(), outside / "interproscan"
    export = pl.read_csv(outside / "uniprot" / "m_tuberculosis.csv.gz", infer_schema=False).head(sized(10**6, 60))
    records = unzipped(scan / "E_coli_K12.faa.gz").split("\n>")[: sized(10**6, 60)]
    (folder / "scanned.faa").write_text("\n>".join(records))
    protassay.kb_build([folder / "scanned.faa", scan / "E_coli_K12.tsv.gz"], out=folder / "coli")
    protassay.kb_build(export, out=folder / "tuberculosis")
    coli, tuberculosis = (KnowledgeBase(folder / name).all_records for name in ("coli", "tuberculosis"))
    constraints(data, outside / "taxon", coli, folder, targets)
    error = calibration("M. tuberculosis from E. coli", folder / "coli", tuberculosis, None)
    targets.at_most("calibration error", error, 0.05)
    error = calibration("E. coli from M. tuberculosis", folder / "tuberculosis", coli, coli)
    targets.at_most("calibration error", error, 0.05)
    targets.finish()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
