"""Rebuild src/protassay/data from the full open data sets (see docs/development.md).

Usage: python scripts/bundle_data.py OPEN_DATA_DIR
"""

import hashlib
import lzma
import sys
from collections import Counter
from pathlib import Path

import polars as pl
from huggingface_hub import hf_hub_download

from protassay.formats.files import BUNDLED, read_lines
from protassay.formats.interpro import read_entries
from protassay.formats.obo import load_ontology, read_subset
from protassay.tasks.go.weights import UNSEEN_BITS, weigh_terms
from protassay.tasks.text.lexicon import NAME_COUNTS, split_words, stem

KEPT_OBO_LINES = (
    *("format-version:", "data-version:", "[Term]", "id:", "name:", "namespace:", "alt_id:", "is_a:"),
    *("relationship: part_of", "is_obsolete:", "replaced_by:"),
)
SUBSETS = {"goslim.txt": "goslim_generic", "go_do_not_annotate.txt": "gocheck_do_not_annotate"}
EVERYDAY_WORDS = ("google-bert/bert-base-uncased", "vocab.txt")
SAMPLE_SIZES = {
    "go": {"train": 3000, "test": 200},
    "text": {"train": 2000, "test": 200},
    "fragments": {"train": 3000, "test": 200},
}


def compact_obo(source: Path) -> bytes:
    kept = []
    for line in read_lines(source):
        if line == "[Typedef]":
            break
        if line.startswith(KEPT_OBO_LINES):
            kept.append(line.partition(" ! ")[0])
        elif line.startswith("synonym:") and '" EXACT' in line:
            kept.append(line.partition('" EXACT')[0] + '" EXACT []')
    return lzma.compress("\n".join([*kept, ""]).encode(), preset=9 | lzma.PRESET_EXTREME)


def default_accretion(source: Path) -> bytes:
    ontology = load_ontology(None)
    training = pl.read_parquet(source).filter(pl.col("split") == "train")
    labels = training["go_ids"].to_list()
    weights = zip(ontology.ids, weigh_terms(ontology, training=labels).weights, strict=True)
    lines = sorted(f"{term}\t{bits:.6g}\n" for term, bits in weights if bits != UNSEEN_BITS)
    return lzma.compress("".join(lines).encode(), preset=9 | lzma.PRESET_EXTREME)


def name_counts(entry_list: Path) -> bytes:
    """Count the GO terms and InterPro entries whose names hold each stem."""
    ontology = load_ontology(None)
    names = [" ".join([name, *others]) for name, others in zip(ontology.names, ontology.synonyms, strict=True)]
    names += read_entries(entry_list)[0].values()
    counts = Counter(word for name in names for word in set(map(stem, split_words(name))))
    # BERT's vocabulary keeps a word whole only if it is frequent in books and Wikipedia.
    everyday = {stem(word) for word in read_lines(Path(hf_hub_download(*EVERYDAY_WORDS))) if word.isalpha()}
    # A stem that is not listed counts as held by one name.
    listed = everyday.union(word for word, count in counts.items() if count > 1)
    lines = sorted(f"{word}\t{counts[word]}\t{word in everyday:d}\n" for word in listed if word and word.isascii())
    return lzma.compress("".join(lines).encode(), preset=9 | lzma.PRESET_EXTREME)


def sample(source: Path, sizes: dict[str, int]) -> pl.DataFrame:
    """Take the rows whose numbers hash lowest: a random sample that no library version changes."""
    table = pl.read_parquet(source)
    shuffled = table[sorted(range(len(table)), key=lambda row: hashlib.sha256(str(row).encode()).digest())]
    return pl.concat(shuffled.filter(pl.col("split") == split).head(size) for split, size in sizes.items())


def interpro_for(labels: set[str], folder: Path) -> tuple[list[str], list[str]]:
    """Return the lines of the entry list and of the tree that concern the labels' families."""
    families: list[list[str]] = []
    for line in filter(None, read_lines(folder / "ParentChildTreeFile.txt.gz")):
        if not line.startswith("--"):
            families.append([])
        families[-1].append(line)
    members = [{line.lstrip("-").partition("::")[0] for line in family} for family in families]
    tree = [line for family, ids in zip(families, members, strict=True) if ids & labels for line in family]
    wanted = labels.union({"ENTRY_AC"}, *(ids for ids in members if ids & labels))
    return [line for line in read_lines(folder / "entry.list.gz") if line.partition("\t")[0] in wanted], tree


def main(source: Path) -> None:
    demo = BUNDLED / "demo"
    (BUNDLED / "go.obo.xz").write_bytes(compact_obo(source / "go-basic_2021-12-15.obo.gz"))
    for name, subset in SUBSETS.items():
        terms = read_subset(source / "go-basic_2021-12-15.obo.gz", subset)
        (BUNDLED / name).write_text("\n".join([*terms, ""]))
    (BUNDLED / "ia.tsv.xz").write_bytes(default_accretion(source / "go.parquet"))
    NAME_COUNTS.write_bytes(name_counts(source / "interpro" / "entry.list.gz"))
    samples = {name: sample(source / f"{name}.parquet", sizes) for name, sizes in SAMPLE_SIZES.items()}
    for name, table in samples.items():
        table.write_parquet(demo / f"{name}.parquet", compression_level=19, statistics=False)
    entries, tree = interpro_for(set(samples["fragments"]["interpro_id"]), source / "interpro")
    (demo / "entry.list").write_text("\n".join([*entries, ""]))
    (demo / "ParentChildTreeFile.txt").write_text("\n".join([*tree, ""]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
