"""Small tables and sequences for tests."""

import json
import random

from protassay.datasets.dataset import Dataset
from protassay.datasets.reading import DataOptions
from protassay.tasks.task import TaskOptions

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
ATP_BINDING, KINASE, NUCLEUS, CYTOSOL, TRANSLATION = (
    "GO:0005524",
    "GO:0016301",
    "GO:0005634",
    "GO:0005829",
    "GO:0006412",
)


def protein(seed, length=200):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def mutated(sequence, identity, seed=0):
    """Substitute residues so that exactly this share stays the same."""
    chance = random.Random(seed)
    residues = list(sequence)
    for position in chance.sample(range(len(residues)), round(len(residues) * (1 - identity))):
        residues[position] = chance.choice(AMINO_ACIDS.replace(residues[position], ""))
    return "".join(residues)


def mcq_row(uid, fragment, answer="IPR000003", split="test", options=(1, 2, 3, 4)):
    entries = [f"IPR{number:06}" for number in options]
    row = {"uid": uid, "seq_fragment": fragment, "annotation": "Evo", "correct_ipr": answer, "split": split}
    row["correct_letter"] = "ABCD"[entries.index(answer)]
    for letter, entry in zip("abcd", entries, strict=True):
        row |= {f"option_{letter}_ipr": entry, f"option_{letter}_desc": f"Domain {entry[-1]}"}
    return row


def mcq_rows(count):
    return [mcq_row(f"q{number}", protein(number, 40)) for number in range(count)]


def go_row(row_id, sequence, terms, split="test", **others):
    return {"id": row_id, "sequence": sequence, "go_ids": terms, "split": split, **others}


def text_row(row_id, sequence, description, metadata, split="test"):
    return {
        "id": row_id,
        "instruction": "Name its domains.",
        "sequence": sequence,
        "description": description,
        "metadata": metadata,
        "split": split,
    }


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def load(path, aspect=None, context=None, ontology=None, **options):
    dataset = Dataset(DataOptions(path, **options), TaskOptions(aspect, context, ontology))
    assert dataset.examples
    return dataset


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_fasta(path, records):
    """Write a dict, or pairs, of header and sequence."""
    pairs = records.items() if isinstance(records, dict) else records
    path.write_text("".join(f">{header}\n{sequence}\n" for header, sequence in pairs))
    return path


def evolved(sequence, identity, seed=0):
    """Mutate, then insert and delete a few stretches."""
    chance = random.Random(seed)
    sequence = mutated(sequence, identity, seed)
    for turn in range(len(sequence) // 60):
        at, length = chance.randrange(len(sequence)), chance.choice([1, 1, 2, 3, 6, 15])
        sequence = sequence[:at] + (
            protein(seed + turn, length) + sequence[at:] if turn % 2 else sequence[at + length :]
        )
    return sequence
