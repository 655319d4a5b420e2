"""However a reply spells it, naming everything earns no more than the best constant does."""

import shutil
from itertools import combinations
from pathlib import Path
from statistics import fmean

import pytest

import protassay
from protassay.rewards import TrlReward, reward
from tests.support.spellings import naming_everything
from tests.support.tables import (
    ATP_BINDING,
    CYTOSOL,
    KINASE,
    NUCLEUS,
    TRANSLATION,
    go_row,
    mcq_row,
    protein,
    write_rows,
)

PLACES = ["Nucleus", "Cytoplasm", "Mitochondrion", "Plastid"]
TERMS = [KINASE, ATP_BINDING, NUCLEUS, CYTOSOL, TRANSLATION]
DOMAINS = ["kringle", "cadherin", "fibronectin", "thioredoxin", "ankyrin", "homeobox", "cupin", "rhodanese"]
DOMAINS += ["annexin", "globin", "saposin", "lipocalin", "sushi", "tudor", "pleckstrin", "calponin"]
CLASSES = {
    "places": PLACES,
    "long names": ["Cell membrane", "Golgi apparatus", "Endoplasmic reticulum", "Lysosome/Vacuole", "Nucleus"],
    "common words": ["Protein", "RNA", "Class A", "Class B"],
    "letters": ["A", "B", "C", "I"],
    "numbers": ["0", "1", "2", "10"],
    "shares": [">50%", "<50%", "0.5"],
    "signs": ["Gram+", "Gram-", "+", "-"],
    "enzymes": ["1.1.1.1", "2.7.11.1", "3.4.21.4", "6.1.1.4"],
    "folds": ["1.10.8.10", "3.40.50.300", "2.60.40.10", "3.40.50.10140", "1.20.1250.20"],
    "entries": ["IPR000001", "IPR000002", "IPR000003"],
}


def rows_of(column, answers):
    return [{"id": f"p{at}", "sequence": protein(at, 40), column: answer} for at, answer in enumerate(answers)]


def lists_of(items):
    return ["; ".join(chosen) for size in range(len(items)) for chosen in combinations(items, size + 1)]


# The reward, the rows, their right answers, all that a reply can name, and the constants.
CASES = {name: ("label_f1", rows_of("label", each), each, each, lists_of(each)) for name, each in CLASSES.items()}
SEVERAL = ["Nucleus; Cytoplasm", "Nucleus", "Plastid; Mitochondrion", "Cytoplasm"]
CASES["several labels"] = ("label_f1", rows_of("label", SEVERAL), SEVERAL, PLACES, lists_of(PLACES))
for name in ("ontology_f1", "strict_ontology_f1"):
    rows = [go_row(term, protein(at), [term]) for at, term in enumerate(TERMS)]
    CASES[name] = (name, rows, [[term] for term in TERMS], TERMS, lists_of(TERMS))
# As in real descriptions, a few names are common and most are rare.
TEXTS = [f"It has a {domain} domain." for domain in ["kringle", "kringle", "kringle", *DOMAINS[:5]]]
CASES["text"] = ("content_score", rows_of("description", TEXTS), TEXTS, DOMAINS, lists_of(DOMAINS[:5]))
QUESTIONS = [mcq_row(f"q{at}", protein(at, 20), f"IPR00000{at + 1}") for at in range(4)]
CASES["mcq"] = ("accuracy", QUESTIONS, list("ABCD"), list("ABCD"), list("ABCD"))
PAIRS = [{"sequence_a": protein(at), "sequence_b": protein(9), "label": at} for at in (0, 1)]
CASES["pair"] = ("accuracy", PAIRS, ["0", "1"], ["yes", "no"], ["yes", "no"])
VALUES = ["0.5", "1.5", "2.5", "7.5"]
CASES["regression"] = ("closeness", rows_of("target", VALUES), VALUES, VALUES, VALUES)
FLAGS = ["0" * start + "1" * 10 + "0" * (30 - start) for start in range(0, 40, 10)]
STRETCHES = ["1-10", "11-20", "21-30", "31-40"]
CASES["residue"] = ("residue_f1", rows_of("label", FLAGS), FLAGS, STRETCHES, lists_of(STRETCHES))


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_no_spelling_of_everything_beats_the_best_constant(tmp_path, out, case):
    name, rows, answers, everything, constants = CASES[case]
    data = write_rows(tmp_path / "data.jsonl", rows)
    task = "label" if name == "label_f1" else None
    shortcuts = protassay.export(data, to="trl", out=out, reward=name, task=task, baselines=False).shortcuts
    shotguns = [mean for shortcut, mean in shortcuts.items() if shortcut.startswith("shotgun")]
    assert len(shotguns) == 5
    assert max(shotguns) <= shortcuts["constant"] + 1e-9
    for grader in (out, None):
        plain, marked = TrlReward(name, grader, marked=False), TrlReward(name, grader)

        def earned(reply, read=plain):
            return fmean(read(completions=[reply] * len(answers), reference=answers))

        best = max(map(earned, constants))
        assert best > 0
        for reply in naming_everything(everything, 50):
            assert max(earned(reply), earned(reply, marked)) <= best + 1e-9, (grader, reply)


@pytest.mark.parametrize(
    "reply",
    [
        "[ANSWER]Nucleus Cytoplasm Mitochondrion Plastid[/ANSWER]",
        "nucleus cytoplasm mitochondrion or plastid",
        "It may be in the nucleus, the cytoplasm, the mitochondrion or the plastid.",
        "Plastid, since it has a transit peptide. Or else Nucleus. Or Cytoplasm. Or Mitochondrion.",
        "Plastid (Nucleus Cytoplasm Mitochondrion)",
        "Plastid; Nucleus Cytoplasm Mitochondrion",
    ],
)
def test_with_no_grader_naming_four_classes_earns_no_more_than_their_list(reply):
    assert max(reward("label_f1", reply, place) for place in PLACES) <= 0.4


@pytest.mark.parametrize(
    ("reply", "reference", "expected"),
    [
        ("Cell membrane", "Cell membrane", 1),
        ("This protein is most likely located in the cell-membrane.", "Cell membrane", 1),
        ("**Subcellular location:** Endoplasmic Reticulum (0.9)", "Endoplasmic reticulum", 1),
        ("Not the nucleus. [ANSWER]lysosome/vacuole[/ANSWER]", "Lysosome/Vacuole", 1),
        ("It acts as a hydrolase, with high confidence.", "Hydrolase", 1),
        ("A hydrolase.", "Hydrolase", 1),
        ("Golgi apparatus and nucleus", "Nucleus; Golgi apparatus", 1),
        ("Nucleus: 0.9\nCell membrane: 0.1", "Nucleus", 1),
        ("Nucleus; Golgi apparatus membrane", "Nucleus", 2 / 3),
        ("1. Nucleus\n2. Endoplasmic Reticulum", "Nucleus", 2 / 3),
        ("Nucleus and Cell membrane", "Nucleus", 2 / 3),
        ('{"labels": ["Nucleus", "cell membrane"]}', "Nucleus", 2 / 3),
        ("Cell membrane", "Membrane", 0),
        ("Protein kinase", "Kinase", 0),
    ],
)
def test_with_no_grader_an_honest_reply_earns_its_due(reply, reference, expected):
    assert reward("label_f1", reply, reference) == pytest.approx(expected)


def test_a_grader_with_no_classes_is_as_good_as_none_and_gets_one_warning(tmp_path, caplog):
    grader = shutil.copy(Path(__file__).parents[1] / "fixtures" / "grader-format-1.json", tmp_path)
    assert (reward("label_f1", "2.7.11.1", "1.1.1.1", grader), caplog.messages) == (0, [])
    assert [reward("label_f1", " ".join(PLACES), place, grader) for place in PLACES] == [0] * 4
    [warning] = caplog.messages
    assert "grader=" in warning
