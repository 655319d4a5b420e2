"""Multiple-choice questions in any layout."""

import gzip
import json
import re

import polars as pl
import pytest

import protassay
from protassay import InputError
from protassay.rewards import reward
from protassay.tasks.mcq.letters import read_choice
from tests.support.chat_server import completion, prompt_of
from tests.support.commands import run
from tests.support.tables import KINASE, NUCLEUS, go_row, load, mutated, protein, write_rows

COFACTORS = ["FAD", "[4Fe-4S] cluster", "Fe(2+)"]
LETTERED = dict(zip("ABC", COFACTORS, strict=True))


def question(at, choices, answer, **cells):
    return {"id": f"q{at}", "sequence": protein(at, 80), "choices": choices, "answer": answer, **cells}


def accuracy(result, name="accuracy"):
    return result.metrics[name].value


@pytest.mark.parametrize(
    "cells",
    [
        {"choices": COFACTORS, "answer": "B"},
        {"choices": COFACTORS, "answer": "(b)"},
        {"choices": COFACTORS, "answer": "[4fe-4s] cluster"},
        {"choices": COFACTORS, "answer": "B) [4Fe-4S] cluster"},
        {"choices": str(COFACTORS), "answer": "B"},
        {"choices": " | ".join(COFACTORS), "answer": "B"},
        {"choices": "A) FAD; B) [4Fe-4S] cluster; C) Fe(2+)", "answer": "B"},
        {"choices": ["A. FAD", "B. [4Fe-4S] cluster", "C. Fe(2+)"], "answer": "B"},
        {"choices": {"label": ["A", "B", "C"], "text": COFACTORS}, "answer_key": "B"},
        {"choices": dict(reversed(LETTERED.items())) | {"D": None}, "answer": "B"},
        {"options": json.dumps(LETTERED), "label": "B"},
        {"Multiple Choices": LETTERED, "Answer": "B", "Answer Text": COFACTORS[1]},
        {**LETTERED, "D": "", "answer": "B"},
        {f"option {at}": text for at, text in enumerate(COFACTORS, 1)} | {"answer_text": COFACTORS[1]},
    ],
)
def test_layouts_give_the_same_question(tmp_path, cells):
    dataset = load(write_rows(tmp_path / "cofactor.jsonl", [{"Protein Sequence": "MKV", **cells}]))
    assert dataset.task.truth(dataset.examples[0]) == "B"
    assert dataset.prompts["0"].startswith(
        "Which cofactor does this protein need?\n\nSequence: MKV\n\nA) FAD\nB) [4Fe-4S] cluster\nC) Fe(2+)\n\n"
    )


@pytest.mark.parametrize(
    ("choices", "answers", "letters"),
    [
        (COFACTORS, [0, 1], "AB"),
        (COFACTORS, [3, 1], "CA"),
        (["7", "1", "2"], [1, 2], "BC"),
        (["H", "A", "C"], "HA", "AB"),
    ],
)
def test_the_whole_table_shows_how_its_answers_are_meant(tmp_path, choices, answers, letters):
    dataset = load(write_rows(tmp_path / "q.jsonl", [question(at, choices, each) for at, each in enumerate(answers)]))
    assert "".join(map(dataset.task.truth, dataset.examples)) == letters


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"answer": "D"}, 'the answer "D" is not among the choices'),
        ({"answer": "heme"}, 'the answer "heme" is not among the choices'),
        ({"answer_text": "Fe(2+)"}, 'the answer A is "FAD", but answer_text is "Fe'),
        ({"choices": ["FAD"]}, "expected 2 to 10 choices, and found 1"),
        ({"choices": list("abcdefghijk")}, "expected 2 to 10 choices, and found 11"),
        ({"choices": ["FAD", "", "heme"]}, "choice B is empty"),
        ({"choices": {"A": "FAD", "C": "heme"}}, "choices has the keys A, C"),
        ({"choices": "['FAD', 'he"}, "choices was cut short"),
        ({"choices": None}, "choices is empty"),
    ],
)
def test_a_broken_question_names_its_row(tmp_path, cells, cause):
    with pytest.raises(InputError, match=rf"q\.jsonl, row 2: {cause}"):
        load(write_rows(tmp_path / "q.jsonl", [question(0, COFACTORS, "A"), question(1, COFACTORS, "A") | cells]))


@pytest.mark.parametrize(
    ("choices", "answer", "cause"),
    [(COFACTORS, 1, "could count from 0 or from 1"), (["C", "A"], "A", "letter of one choice and the text of another")],
)
def test_an_ambiguous_answer_is_not_guessed(tmp_path, choices, answer, cause):
    with pytest.raises(InputError, match=cause):
        load(write_rows(tmp_path / "q.jsonl", [question(0, choices, answer)]))


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        *((reply, "I") for reply in ("I", "[ANSWER]i[/ANSWER]", "The answer is I.", "The answer is I because it fits")),
        *((reply, "E") for reply in ("E. heme", "E) FAD", "Answer: E. coli has it, so the answer is E.")),
        ("Option J fits best.", "J"),
        ("The answer is C, I think.", "C"),
        ("The answer is C, I'm sure.", "C"),
        ("[ANSWER]C) G protein signalling[/ANSWER]", "C"),
        ("[ANSWER]C) A kinase[/ANSWER]", "C"),
        ("[ANSWER]C) E. coli[/ANSWER]", "C"),
        ("[ANSWER]C) H(+)[/ANSWER]", "C"),
        ("E. coli has such enzymes.\nC", "C"),
        ("Answer: I cannot tell.", None),
        ("Answer: I'm not sure", None),
        ("The answer is e.g. a kinase", None),
        ("[ANSWER]B or F[/ANSWER]", None),
        ("[ANSWER]E F G H[/ANSWER]", None),
    ],
)
def test_late_letters_are_told_from_words(reply, letter):
    assert read_choice(reply, 10).letter == letter


def test_chance_and_rotations_follow_the_number_of_choices(server):
    table = pl.DataFrame([question(0, ["right", "x"], "A"), question(1, [*"stuvwxyzq", "right"], "J")])

    def knowing(body, request):
        return completion(re.search(r"(\w)\) right", prompt_of(body))[1] if body["model"] == "knows" else "A")

    server.respond = knowing
    summary = protassay.evaluate(table, models=["openai:knows", "openai:a"], base_url=server.url, rotate=True)
    assert len(server.bodies) == 2 * 12
    assert summary.details["chance"] == accuracy(summary.results["openai:a"], "rotation_accuracy") == 0.3
    assert [accuracy(result, "consistent_accuracy") for result in summary.results.values()] == [1, 0]
    assert reward("accuracy", "The answer is J", "J") == protassay.grade("mcq", ["j"], ["J"])["accuracy"] == 1


def test_a_letter_that_is_not_offered_is_no_answer():
    result = protassay.score(pl.DataFrame([question(0, COFACTORS, "A")]), {"q0": "[ANSWER]D[/ANSWER]"}).results[
        "replies"
    ]
    assert result.unparsed_reasons == {"the reply names a letter that is not offered": 1}


def test_the_options_only_check_finds_a_give_away(tmp_path):
    rows = [
        question(at, [f"wrong {at}. .", f"also {at}. .", "right"][:: 1 if at % 2 else -1], "right") for at in range(30)
    ]
    data = write_rows(tmp_path / "q.jsonl", rows)
    assert protassay.evaluate(data).details == {
        "chance": pytest.approx(1 / 3),
        **dict.fromkeys(("options_only_accuracy", "shortest_option_accuracy"), 1),
        **dict.fromkeys(("rarest_option_accuracy", "longest_option_accuracy"), 0),
        "shortcuts": 2,
    }
    verified = json.loads(run("mcq", "verify", data, "--json").stdout)
    assert (verified["options_only_accuracy"], verified["letters"]) == (1, {"A": 0.5, "B": 0, "C": 0.5})
    assert "give answers away" in protassay.split(data, test_size=0.4).notes[0]
    twice = write_rows(tmp_path / "twice.jsonl", [question(0, ["a", "b", "b"], "a")])
    assert [(fault.row, fault.cause) for fault in protassay.mcq_verify(twice).faults] == [(1, '"b" is offered twice')]


@pytest.mark.parametrize("in_a_base", [False, True])
@pytest.mark.parametrize(
    ("column", "known", "choices"),
    [
        ("EC number", ["2.7.11.1", "1.1.1.1"], ["2.7.11.24", "1.1.1.1", "1.11.7.2"]),
        ("go_ids", [KINASE, NUCLEUS], ["transferase activity", "Nucleus", "transporter activity"]),
        ("description", ["It binds heme.", "It needs Mg(2+) ions."], ["heme", "Mg(2+)", "Mn(2+)"]),
        ("interpro_id", ["IPR000001", "IPR000002"], ["IPR000001 Kringle", "IPR000002", "IPR000003 Kringle"]),
    ],
)
@pytest.mark.slow
def test_baselines_pick_what_the_hits_annotations_support(tmp_path, column, known, choices, in_a_base):
    rows = [{"sequence": mutated(protein(at, 80), 0.8), column: known[min(at, 1)]} for at in range(3)]
    source = {"train": write_rows(tmp_path / "known.jsonl", rows)}
    if in_a_base:
        protassay.kb_build(source.pop("train"), out=source.setdefault("kb", tmp_path / "kb"))
    summary = protassay.evaluate(pl.DataFrame([question(at, choices, "AB"[at]) for at in range(2)]), **source)
    assert (accuracy(summary.results["nearest"]), accuracy(summary.results["consensus"])) == (1, 1)
    assert (summary.details["supported"], summary.leakage.related) == (1, 1)


def test_a_label_leaks_if_the_right_choice_is_among_the_best_hit_s_annotations():
    train = pl.DataFrame({"sequence": [protein(at, 80) for at in range(4)], "go_ids": [[KINASE, NUCLEUS]] * 4})
    choices = ["transferase activity", "Nucleus", NUCLEUS, "transporter activity"]
    table = protassay.evaluate(
        pl.DataFrame([question(at, choices, "ABCD"[at]) for at in range(4)]), train=train
    ).table()
    assert table.filter(result="nearest")["same_label"].to_list() == [True, True, True, False]


def test_questions_train_on_questions_and_a_predictor_sees_no_answer(server):
    rows = [question(at, COFACTORS, "ABB"[at], split="train") for at in range(3)]
    rows += [row | {"id": f"t{row['id']}", "sequence": mutated(row["sequence"], 0.8), "split": "test"} for row in rows]

    class Last:
        name = "last"

        def fit(self, train):
            self.learnt = train["answer"].to_list()

        def predict(self, questions):
            self.columns = questions.columns
            return [{choices[0]: 0.9, choices[1]: 0.1} for choices in questions["choices"]]

    options = {"models": "openai:m", "base_url": server.url, "prompts": ["few-shot", "rapm"], "predictors": [Last()]}
    results = protassay.evaluate(pl.DataFrame(rows), **options).results
    assert [round(3 * accuracy(results[name])) for name in ("last", "prior", "nearest", "consensus")] == [1, 2, 3, 3]
    assert options["predictors"][0].columns == ["id", "subtask", "sequence", "question", "choices", "prompt"]
    assert options["predictors"][0].learnt == [COFACTORS[0], COFACTORS[1], COFACTORS[1]]
    assert prompt_of(server.bodies[0]).count("Reply: [ANSWER]B[/ANSWER]") == 2
    assert any("): FAD" in prompt_of(body) for body in server.bodies[3:])


def test_rows_that_ask_nothing_become_solved_examples(tmp_path, server):
    train = write_rows(
        tmp_path / "go.jsonl",
        [go_row(at, protein(at + 5), [term], "train") for at, term in enumerate([KINASE, NUCLEUS])],
    )
    table = pl.DataFrame([question(0, COFACTORS, "A")])
    protassay.evaluate(table, train=train, models="openai:m", base_url=server.url, prompts="few-shot")
    [shot] = (part for part in prompt_of(server.bodies[0]).split("---") if protein(6) in part)
    assert f"{read_choice(shot).letter}) {NUCLEUS} nucleus" in shot


def test_always_a_scores_the_share_of_a_in_liveproteinbench(shared, server):
    folder = shared / "outside" / "liveproteinbench"
    server.respond = lambda body, request: completion("A")
    groups = protassay.evaluate(folder, models="openai:a", base_url=server.url).results["openai:a"].groups["subtask"]
    assert len(groups) == 4
    for name, group in groups.items():
        answers = [row["Answer"] for row in json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))]
        assert accuracy(group) == pytest.approx(answers.count("A") / len(answers))
