import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import protassay
from protassay import InputError
from protassay.rewards import reward
from protassay.tasks.label.classes import Classes
from tests.support.chat_server import prompt_of
from tests.support.tables import load, mutated, protein, write_fasta, write_rows

PLACES = Classes(["Nucleus", "Cytoplasm", "Cell membrane", "Membrane", "Endoplasmic.reticulum", "Lysosome/Vacuole"])


def table_of(labels, column="label"):
    return pl.DataFrame({"sequence": [protein(at, 30) for at in range(len(labels))], column: labels})


def scored(labels, replies, column="label"):
    result = protassay.score(table_of(labels, column), dict(enumerate(replies))).results["replies"]
    return {name: score.value for name, score in result.metrics.items()}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("EC 3.4.21.4", ["3.4.21.4"]),
        ("It is a trypsin (EC:3.4.21.4), or else **1.1.1.n2**.", ["3.4.21.4", "1.1.1.n2"]),
        ("A hydrolase (EC 3), and a peptidase: EC 3.4.-.-.", ["3.4.-.-"]),
        ("Probably EC 3.4.21", ["3.4.21.-"]),
        ("2.7.11.x", ["2.7.11.-"]),
        ("1. 2.7.11.1 (0.9)\n2. 2.7.10.2: 0.25", ["2.7.11.1", "2.7.10.2"]),
        ('{"2.7.11.1": 0.9}', ["2.7.11.1"]),
        ("Not 1.1.1.1, I think.\nFinal answer: 2.7.11.1", ["2.7.11.1"]),
        ("It weighs 3.4 kDa, at pH 7.5; see 1.2.3.4.5.", []),
    ],
)
def test_ec_numbers_are_found_in_prose(reply, expected):
    assert list(Classes(["1.1.1.1"]).read(reply)) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("nucleus", ["Nucleus"]),
        ("It sits in the cell membrane.", ["Cell membrane"]),
        (
            "The protein is most likely in the endoplasmic reticulum, because of its KDEL motif.",
            ["Endoplasmic.reticulum"],
        ),
        ("It has no transmembrane helix.\n\n[ANSWER]Cytoplasm; Nucleus[/ANSWER]", ["Cytoplasm", "Nucleus"]),
        ("Nucleus (0.9), Cytoplasm: 0.2", ["Nucleus", "Cytoplasm"]),
        ("Nucleus 0.9\nCytoplasm 0.2", ["Nucleus", "Cytoplasm"]),
        ('{"Nucleus": 0.9, "Cytoplasm": 0.2}', ["Nucleus", "Cytoplasm"]),
        ('{"label": "Nucleus", "confidence": 0.9}', ["Nucleus"]),
        ('```json\n{"labels": ["Nucleus"], "reason": "a basic stretch"}\n```', ["Nucleus"]),
        ("Localisation:\n1. **Nucleus** - it has a signal\n2. **Cytoplasm** - it shuttles", ["Nucleus", "Cytoplasm"]),
        ("Sure!\n\nNucleus\n\nHope this helps", ["Nucleus"]),
        ("Okay, nucleus.", ["Nucleus"]),
        ("Nucleus, high confidence", ["Nucleus"]),
        ("Analysis\nIt has a basic stretch near its start.\n\nConclusion\nIt is in the nucleus.", ["Nucleus"]),
        ("Lysosome/Vacuole", ["Lysosome/Vacuole"]),
        ("Nucleus, Golgi, peroxisome", ["Nucleus", "golgi", "peroxisome"]),
        ("I cannot tell from the sequence alone.", []),
        ("[ANSWER]X[/ANSWER]", []),
    ],
)
def test_class_names_are_found_in_prose(reply, expected):
    assert list(PLACES.read(reply)) == expected


def test_entries_and_class_numbers_are_found_in_prose():
    assert list(Classes(["IPR000001"]).read("A kringle, ipr000001, or IPR:000002 (0.3)")) == ["IPR000001", "IPR000002"]
    assert list(Classes(["0", "1", "10"]).read("It has 21 residues, so class 10 (0.1).")) == ["10"]


@given(st.lists(st.sampled_from(["[ANSWER]", "nucleus", "1.", "-", ": ", "\n", "(", "İ", "\ud83d", "EC ", ";", "\0"])))
def test_any_reply_earns_a_reward_from_0_to_1(pieces):
    assert 0 <= reward("label_f1", "".join(pieces), ["Nucleus", "1.1.1.1"]) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_with_one_label_the_metrics_equal_scikit_learn_s(seed):
    chance, classes = random.Random(seed), [f"IPR{number:06}" for number in range(30)]
    true = chance.choices(classes[:12], k=80)
    named = [label if chance.random() < 0.5 else chance.choice(classes[2:]) for label in true]
    expected = dict.fromkeys(("label_f1", "accuracy"), metrics.accuracy_score(true, named))
    macro = metrics.precision_recall_fscore_support(true, named, average="macro", zero_division=0)
    expected |= dict(zip(("macro_precision", "macro_recall", "macro_f1"), macro, strict=False))
    expected["mcc"] = metrics.matthews_corrcoef(true, named)
    assert scored(true, named) == pytest.approx(expected, abs=1e-9)
    assert protassay.grade("label", named, true) == pytest.approx(expected, abs=1e-9)


def test_with_several_labels_the_metrics_equal_scikit_learn_s():
    chance, classes = random.Random(0), [f"1.1.1.{number}" for number in range(25)]
    true = [chance.sample(classes[:10], chance.randint(1, 3)) for _ in range(60)]
    named = [chance.sample(classes, chance.randint(0, 4)) for _ in true]
    sides = list(map(MultiLabelBinarizer().fit(true + named).transform, (true, named)))
    macro = metrics.precision_recall_fscore_support(*sides, average="macro", zero_division=0)
    found = scored(true, map("; ".join, named))
    assert [found[f"macro_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(macro[:3], abs=1e-9)
    assert found["label_f1"] == pytest.approx(metrics.f1_score(*sides, average="samples"), abs=1e-9)


def test_ec_recall_follows_the_levels_and_a_long_list_loses_on_f1():
    found = scored(["1.2.3.4; 2.7.11.1"], ["1.2.9.9 or 2.7.11.1"], "EC number")
    assert [found[f"ec_recall{level}"] for level in (1, 2, 3, 4)] == [1, 1, 0.5, 0.5]
    found = scored(["1.1.1.507"], [", ".join(f"1.1.1.{number}" for number in range(501, 601))], "EC number")
    assert (found["ec_recall4"], found["accuracy"], found["label_f1"]) == (1, 0, pytest.approx(2 / 101))


@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("EC number", "1.1.1.n2;3.4.-.-", ("1.1.1.n2", "3.4.-.-")),
        ("EC number", "['1.1.1.1' '3.4.21']", ("1.1.1.1", "3.4.21.-")),
        ("label", "EC 1.1.1.1, EC 2.7.11.1", ("1.1.1.1", "2.7.11.1")),
        ("label", "['Nucleus', 'Cell membrane']", ("Nucleus", "Cell membrane")),
        ("label", "[4Fe-4S] cluster; Cytoplasm, cytosol", ("[4Fe-4S] cluster", "Cytoplasm, cytosol")),
        ("label", [0, 1], ("0", "1")),
        ("label", 101.0, ("101",)),
        ("interpro_id", "IPR000001", ("IPR000001",)),
    ],
)
def test_labels_as_people_save_them(tmp_path, column, cell, expected):
    dataset = load(write_rows(tmp_path / "t.jsonl", [{"seq_fragment": "MKV|LA", column: cell}]))
    assert (dataset.task.name, dataset.examples[0].answer) == ("label", expected)


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("EC number", "1.1.1.1; kinase", 'ec_number holds "kinase"'),
        ("EC number", "01/02/2003", 'ec_number holds "01/02/2003"'),
        ("label", "['1.1.1.1', '2.7", "label was cut short"),
        ("label", "1.1.1.1.1", 'the label "1.1.1.1.1" is no EC number'),
    ],
)
def test_a_bad_label_names_its_row(tmp_path, column, cell, cause):
    rows = [{"sequence": "MKV", column: each} for each in ("1.1.1.1", cell, "2.7.11.1")]
    with pytest.raises(InputError, match=rf"t\.jsonl, row 2: {cause}"):
        load(write_rows(tmp_path / "t.jsonl", rows))


@pytest.mark.parametrize(("count", "is_listed"), [(3, True), (60, False)])
def test_the_prompt_lists_the_classes_when_they_are_few(tmp_path, count, is_listed):
    rows = [{"sequence": "MKV", "label": f"place {at}"} for at in range(count)]
    assert ("place 0; place 1" in load(write_rows(tmp_path / "t.jsonl", rows)).prompts["0"]) == is_listed


def test_a_classifier_s_probabilities_name_the_likely_labels():
    replies = [{"a": 0.2, "b": 0.45, "c": 0.35}, {"a": 0.6, "b": 0.1, "c": 0.9}]
    summary = protassay.score(table_of([["b"], ["a", "c"]]), dict(enumerate(replies)))
    assert summary.table()["prediction"].to_list() == ["b", "c; a"]


@pytest.fixture
def enzymes(tmp_path):
    rows = [
        {"Entry": f"{split}{at}", "Sequence": mutated(protein(at), 0.8, split), "EC number": number, "split": split}
        for split in ("train", "test")
        for at, number in enumerate(["1.1.1.1", "1.1.1.1", "2.7.11.1; 3.4.-.-"])
    ]
    return write_rows(tmp_path / "enzymes.jsonl", rows)


def test_baselines_leakage_and_prompts(enzymes, server):
    summary = protassay.evaluate(enzymes, models="openai:m", base_url=server.url, prompts=["few-shot", "rapm"])
    found = {name: summary.results[name].metrics["label_f1"].value for name in ("prior", "nearest", "consensus")}
    assert found == pytest.approx({"prior": 2 / 3, "nearest": 1, "consensus": 1})
    assert (summary.leakage.related, summary.leakage.label_match) == (1, 1)
    assert "Reply: [ANSWER]2.7.11.1; 3.4.-.-[/ANSWER]" in prompt_of(server.bodies[0])
    assert any("): 2.7.11.1; 3.4.-.-" in prompt_of(body) for body in server.bodies[3:])


@pytest.mark.slow
def test_a_knowledge_base_carries_ec_numbers(enzymes, tmp_path):
    assert protassay.kb_build(enzymes, out=tmp_path / "kb").with_ec == 3
    protassay.annotate(write_fasta(tmp_path / "q.fasta", {"q": protein(2)}), kb=tmp_path / "kb", out=tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv").select("kind", "label").rows() == [("ec", "2.7.11.1"), ("ec", "3.4.-.-")]
    assert protassay.evaluate(enzymes, kb=tmp_path / "kb").results["nearest"].metrics["label_f1"].value == 1


@pytest.mark.parametrize(("method", "recall"), [("blast", 0.514), ("foldseek", 0.549), ("pika", 0.206), ("chatgpt", 0)])
def test_care_s_published_accuracy(shared, method, recall):
    data, replies = (shared / "outside" / "enzymes" / f"care_30_{name}.csv.gz" for name in ("test", method))
    summary = protassay.score(data, replies, columns={"id": "Entry", "reply": "0"})
    assert round(summary.results["replies"].metrics["ec_recall4"].value, 3) == recall


def test_care_s_test_proteins_are_in_clean_s_training_set(shared):
    folder = shared / "outside" / "enzymes"
    audit = protassay.audit(folder / "care_30_test.csv.gz", train=folder / "clean_split10.csv.gz")
    assert (audit.examples, audit.duplicates >= 252) == (432, True)


def test_a_relative_that_only_the_thorough_search_finds_gives_its_label(shared):
    folder = shared / "outside" / "enzymes"
    train, test = (pl.read_csv(folder / f"clean_{name}.csv.gz", separator="\t") for name in ("split10", "price"))
    faint = pl.col("EC number") == "5.1.99.1"
    summary = protassay.evaluate(test.filter(faint), train=pl.concat([train.head(20), train.filter(faint)]))
    assert summary.results["nearest"].metrics["label_f1"].value == 1
    assert summary.table()["closest_id"].null_count()
