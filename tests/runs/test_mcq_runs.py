import re

import pytest

import protassay
from tests.support.chat_server import completion, error
from tests.support.commands import run
from tests.support.tables import go_row, mcq_row, mutated, protein, write_rows


class Picks:
    """Knows the answer to the first fragment, and says C to the rest."""

    name = "m"

    def __init__(self):
        self.prompts = []

    def complete(self, prompt):
        self.prompts.append(prompt)
        return re.search(r"(\w)\) IPR000003", prompt)[1] if protein(0, 40) in prompt else "C"


@pytest.fixture
def data(tmp_path):
    answers, sources = ["IPR000003"] * 3 + ["IPR000001"], ["hierarchy", "pool", "pool", "pool"]
    rows = [mcq_row(f"q{at}", protein(at, 40), answers[at]) | {"distractor_source": sources[at]} for at in range(4)]
    rows.append(mcq_row("t", mutated(protein(0, 40), 0.9), split="train"))
    rows += [mcq_row(f"t{at}", protein(f"t{at}", 40), "IPR000001", "train") for at in range(2)]
    return write_rows(tmp_path / "q.jsonl", rows)


def test_the_breakdowns_and_the_caveat(data, out):
    summary = protassay.evaluate(data, out=out, models=[Picks()])
    result = summary.results["m"]
    by_source = {name: group.metrics["accuracy"].value for name, group in result.groups["distractor_source"].items()}
    assert by_source == {"hierarchy": 1, "pool": pytest.approx(2 / 3)}
    assert result.groups["subtask"]["Evo"].examples == 4
    assert result.metrics["macro_f1"].value == pytest.approx((6 / 7 + 0) / 2)
    assert result.details == {"chose_A": 0, "chose_B": 0, "chose_C": 4, "chose_D": 0}
    assert summary.details == {"chance": 0.25, "full_label_accuracy": 0.5}
    page = (out / "report.html").read_text()
    assert all(
        text in page for text in ('class="chance"', "full-label accuracy", "0.500", "A 0, B 0, C 4", "hierarchy")
    )


def test_rotating_shows_up_a_favourite_letter_and_reuses_the_first_rotation(data, out):
    model = Picks()
    protassay.evaluate(data, out=out, models=[model])
    results = protassay.evaluate(data, out=out, models=[model], rotate=True).results
    scores = [results["m"].metrics[name].value for name in ("accuracy", "rotation_accuracy", "consistent_accuracy")]
    assert scores == [0.75, (1 + 3 / 4) / 4, 0.25]
    assert (len(model.prompts), len(set(model.prompts)), results["m"].answered) == (16, 16, 4)
    assert results["nearest"].metrics["consistent_accuracy"].value == results["nearest"].metrics["accuracy"].value
    assert "consistent_accuracy" not in protassay.evaluate(data, out=out, models=[model]).results["m"].metrics
    assert len(model.prompts) == 16


@pytest.mark.slow
def test_one_failed_rotation_fails_the_example_and_is_asked_again(data, out, server):
    command = ["eval", data, "--out", out, "--model", "openai:m", "--base-url", server.url, "--rotate", "--limit", 1]
    server.script(completion(), error(400, "too long"))
    assert (run(*command).exit_code, run(*command).exit_code, len(server.bodies)) == (1, 0, 5)


def test_other_tasks_have_nothing_to_rotate(tmp_path, out):
    with pytest.raises(protassay.InputError, match="--rotate is for the mcq task"):
        protassay.evaluate(
            write_rows(tmp_path / "go.jsonl", [go_row("a", "MKV", ["GO:0005524"])]), out=out, rotate=True
        )
