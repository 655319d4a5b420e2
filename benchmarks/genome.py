"""`annotate` on whole bacterial proteomes: taxon constraints, the GAF, the page, screens and confidences.

Usage: python -m benchmarks.genome OPEN_DATA_DIR OUTSIDE_DATA_DIR
"""

import gzip
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from goatools.anno.gaf_reader import GafReader

import protassay
from benchmarks.measure import Targets, sized
from protassay.formats.obo import load_ontology
from protassay.formats.records import Record
from protassay.retrieval.kb.knowledge_base import KnowledgeBase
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


def barred_by_go(obo: Path) -> set[str]:
    """By GO's rules 5 and 8 for a GAF."""
    stanzas = unzipped(obo).split("[Term]\nid: ")
    return {"GO:0005488", "GO:0005515", *(each[:10] for each in stanzas if "subset: gocheck_do_not_annotate" in each)}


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
    allowed = listed.filter(~pl.col("label").is_in(barred_by_go(data / "go-basic_2021-12-15.obo.gz")), kind="go")
    lost = len(allowed) - len(gaf.associations) * gaf.chk_associations(str(folder / "faults.txt"))
    targets.at_most(f"lines that goatools rejects, of {len(gaf.associations):,}", lost, 0)
    protassay.kb_build([queries, folder / "562" / "annotations.gaf"], out=folder / "read-back")
    read = {(each.id, term) for each in KnowledgeBase(folder / "read-back").records for term in each.go}
    written = set(allowed.select("query", "label").rows())
    targets.at_most("annotations that kb build reads back otherwise", len(read ^ written), 0)
    with chromium() as browser:
        start = time.perf_counter()
        browser.get((folder / "562" / "annotations.html").as_uri())
        browser.find_element("css selector", "summary")
        targets.at_most(f"seconds to open the page of {len(coli):,} proteins", time.perf_counter() - start, 2)


def screens(base: Path, queries: Path, rules: Path, targets: Targets) -> None:
    """M. tuberculosis's screens found most of its ribosomal proteins in the membrane or the wall."""
    out, ontology = base.with_name("screens.parquet"), load_ontology(None)
    protassay.annotate(queries, kb=base, out=out, taxon="bacteria", constraints=rules)
    ribosomal = set(re.findall(r"(\w+) \w+_ECOLI [35]0S ribosomal protein [LS][\d/L]+ OS=", queries.read_text()))
    holders = defaultdict(set)
    for query, term in pl.read_parquet(out).filter(kind="go").select("query", "label").rows():
        for implied in ontology.closure(ontology.resolve(term)):
            holders[ontology.names[implied]].add(query)
    for name in ("plasma membrane", "cell wall", "growth", "ribosome"):
        print(f"{name}: {len(holders[name] & ribosomal)} of {len(ribosomal)} ribosomal, {len(holders[name])} in all")
    targets.at_most("ribosomal proteins in the plasma membrane", len(holders["plasma membrane"] & ribosomal), 5)


def calibration_error(name: str, judged: list[tuple[float, bool]]) -> float:
    """Return the mean gap between confidence and the share that is right, in ten bins."""
    scores, right = np.array(judged, float).reshape(-1, 2).T
    error = np.abs(np.bincount(np.minimum(scores * 10, 9).astype(int), scores - right)).sum() / max(len(scores), 1)
    bands = ((scores >= low) & (scores < high) for low, high in pairwise((0, 0.6, 0.9, 2)))
    shown = ", ".join(f"{scores[band].mean():.2f} is right {right[band].mean():.2f}" for band in bands if band.any())
    print(f"{name} ({len(scores):,} entries): error {error:.3f}; {shown}")
    return float(error)


def calibration(name: str, base: Path, queries: list[Record]) -> tuple[float, float]:
    """Return the error over all listed entries, and over those that the queries' labeller is known to give.

    Those are the entries that some other query has: the query's own would count only when it is right.
    """
    fasta, out = write_fasta(base.with_name("queries.fasta"), queries), base.with_name("findings.parquet")
    protassay.annotate(fasta, kb=base, out=out)
    truth = {each.id: each.interpro for each in queries}
    uses = Counter(entry for each in queries for entry in each.interpro)
    rows = pl.read_parquet(out).filter(kind="interpro").select("query", "label", "confidence").rows()
    judged = [(entry, score, entry in truth[query]) for query, entry, score in rows]
    known = [(score, is_right) for entry, score, is_right in judged if uses[entry] > is_right]
    return calibration_error(name, [each[1:] for each in judged]), calibration_error("  that others have", known)


def main(data: Path, outside: Path, folder: Path) -> None:
    targets, scan = Targets(), outside / "interproscan"
    export = pl.read_csv(outside / "uniprot" / "m_tuberculosis.csv.gz", infer_schema=False).head(sized(10**6, 60))
    records = unzipped(scan / "E_coli_K12.faa.gz").split("\n>")[: sized(10**6, 60)]
    (folder / "scanned.faa").write_text("\n>".join(records))
    protassay.kb_build([folder / "scanned.faa", scan / "E_coli_K12.tsv.gz"], out=folder / "coli")
    protassay.kb_build(export, out=folder / "tuberculosis")
    coli, tuberculosis = (KnowledgeBase(folder / name).all_records for name in ("coli", "tuberculosis"))
    constraints(data, outside / "taxon", coli, folder, targets)
    screens(folder / "tuberculosis", folder / "scanned.faa", outside / "taxon", targets)
    error, _ = calibration("M. tuberculosis from E. coli", folder / "coli", tuberculosis)
    targets.at_most("calibration error", error, 0.05)
    # The base lists the entries of all member databases, and E. coli was scanned with six.
    _, error = calibration("E. coli from M. tuberculosis", folder / "tuberculosis", coli)
    targets.at_most("calibration error, on entries that the scan could give", error, 0.05)
    protassay.kb_build(data / "fragments.parquet", out=folder / "fragments")
    calibration("E. coli from domain fragments", folder / "fragments", coli)
    targets.finish()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
