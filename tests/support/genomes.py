"""A tiny knowledge base with names, and GO's taxon files in small."""

import protassay
from tests.support.tables import mutated, protein, write_rows

NUCLEUS, NUCLEOLUS, CYTOSOL, RIBOSOME, THYLAKOID = "GO:0005634", "GO:0005730", "GO:0005829", "GO:0005840", "GO:0009579"
BINDING, KINASE, ATP_BINDING, PROTEASOME = "GO:0005515", "GO:0016301", "GO:0005524", "GO:0000502"
APOPTOSIS, SPORULATION, TRANSLATION = "GO:0006915", "GO:0043934", "GO:0006412"
MARKUP = "</script><img src=x onerror=\"document.title='run'\">"

TAXA = {
    1: ("root", None),
    2: ("Bacteria", 1),
    562: ("Escherichia coli", 2),
    1117: ("Cyanobacteriota", 2),
    1386: ("Bacillus <firmicutes>", 2),
    2157: ("Archaea", 1),
    2759: ("Eukaryota", 1),
    9606: ("Homo sapiens", 2759),
    55087: ("Bacillus <stick insect>", 2759),
}
_HEADER = "defined_class\tdefined_class_label\ttaxon\ttaxon_label\tsource\n"
TAXON_FILES = {
    "ncbitaxon_import.obo": "".join(
        f"[Term]\nid: NCBITaxon:{taxon}\nname: {name}\n"
        + f"is_a: NCBITaxon:{parent} ! a parent\n" * bool(parent)
        + 'alt_id: NCBITaxon:469598\nsynonym: "E. coli" EXACT []\n' * (taxon == 562)
        for taxon, (name, parent) in TAXA.items()
    ),
    "go-taxon-groupings.obo": "[Term]\nid: NCBITaxon_Union:0000004\nunion_of: NCBITaxon:2\nunion_of: NCBITaxon:2157\n",
    "only_in_taxon.tsv": f"{_HEADER}{NUCLEUS}\tnucleus\tNCBITaxon:2759\t\t\n{APOPTOSIS}\t\tNCBITaxon:2759\t\t\n"
    f"{THYLAKOID}\t\tNCBITaxon:1117\t\t\n{SPORULATION}\t\tNCBITaxon:Union_0000004\t\t\n",
    "never_in_taxon.tsv": f"{_HEADER}{PROTEASOME}\t\tNCBITaxon:562\t\t\n",
}


def write_taxon_files(folder):
    folder.mkdir(exist_ok=True)
    for name, text in TAXON_FILES.items():
        (folder / name).write_text(text)
    return folder


def build_named_base(folder):
    known = {
        "P00001": (
            "Probable sensor kinase, mitochondrial (EC 2.7.13.3) (SK)",
            "snsA b0001",
            [KINASE, ATP_BINDING, NUCLEOLUS, CYTOSOL],
        ),
        "P00002": ("Ribosomal protein L1", "rplA", [RIBOSOME, TRANSLATION, ATP_BINDING]),
        "P00003": ("Uncharacterized protein Rv0003", "Rv0003", [PROTEASOME, ATP_BINDING]),
        "P00004": (f"=Thing {MARKUP}", "", [CYTOSOL, ATP_BINDING]),
    }
    rows = [
        {
            "Entry": key,
            "Sequence": known_protein(key),
            "Protein names": name,
            "Gene Names": gene,
            "go_ids": [BINDING, *terms],
        }
        | {"InterPro": "IPR000001" * (key == "P00001")}
        for key, (name, gene, terms) in known.items()
    ]
    protassay.kb_build(write_rows(folder / "known.jsonl", rows), out=folder / "kb")
    return folder / "kb"


def known_protein(key, identity=1):
    return mutated(protein(key, 200), identity, "query")
