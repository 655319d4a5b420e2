import pytest
from hypothesis import given
from hypothesis import strategies as st

from protassay import InputError
from protassay.tasks.mcq.letters import read_choice
from tests.support.tables import load, mcq_row, write_rows


@pytest.mark.parametrize(
    "reply",
    [
        "[ANSWER]C[/ANSWER]",
        "[answer] (c) [/answer]",
        "[ANSWER]\nC\n[/ANSWER]",
        "[ANSWER]C) IPR016130 - Vitamin A or B[/ANSWER]",
        "[ANSWER]C",
        "<answer>C</answer>",
        "**ANSWER:** C",
        "**Answer**: **C**",
        "## Final answer\nC",
        '{"answer": "C"}',
        r"\boxed{C}",
        r"The answer is $\boxed{\text{C}}$",
        "C",
        "c.",
        "(C)",
        "**C**",
        "C) IPR016130",
        "C. Protein-tyrosine phosphatase",
        "It has a cysteine.\n\nC",
        "ANSWER: A\nActually, final ANSWER: C",
        "[ANSWER]C[/ANSWER] Had it no cysteine, the answer is B.",
        "ANSWER: C\nWithout the cysteine the answer would be B.",
        "<answer>The answer is C</answer> Option B fits second best.",
        "Option C is the best match.",
        "A is wrong, and so is B. Therefore C is correct.",
        "**C** is the right answer.",
        "The best match is C.",
        "I'd go with C.",
        "The fragment belongs to option C.",
        "It has a cysteine. Therefore, C.",
        "Option C (IPR016130) best fits the motif.",
        "The answer is C. B is the best alternative.",
        "[ANSWER]A or B[/ANSWER] On reflection: [ANSWER]C[/ANSWER]",
        "The answer is C because a cysteine is present.",
        "The answer is C, a phosphatase site.",
        "The answer is C, and A is wrong.",
        "The correct option is C.",
        "The answer is option C",
        "I choose C.",
        "[ANSWER]C[/ANSWER] This answer is based on a motif.",
        "[ANSWER]C[/ANSWER] The answer is a phosphatase.",
        "[ANSWER]C[/ANSWER]\nExplanation of the answer:\nA) lacks the motif",
        "[ANSWER]C[/ANSWER]\nWhy the other answer options fail:\nA) no\nB) no",
        "You want [ANSWER]X[/ANSWER], so: [ANSWER]C[/ANSWER]",
        "<think>ANSWER: A</think>C",
        "ANSWER: A</think>C",
        "ANSWER: C<think>ANSWER: A</think>",
    ],
)
def test_replies_that_commit_to_c(reply):
    assert read_choice(reply).letter == "C"


@pytest.mark.parametrize("reply", ["A", "The answer is A because it fits", "ANSWER: A IPR000001", "[answer]a[/answer]"])
def test_the_letter_a_is_told_from_the_article(reply):
    assert read_choice(reply).letter == "A"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "ANSWER: Don't know",
        "[ANSWER]A or B[/ANSWER]",
        "[ANSWER]A, B[/ANSWER]",
        "[ANSWER]A/B[/ANSWER]",
        "[ANSWER]A B C D[/ANSWER]",
        "[ANSWER]ABCD[/ANSWER]",
        "[ANSWER](a) or (b)[/ANSWER]",
        "[ANSWER]E[/ANSWER]",
        "ANSWER: C. Or rather: [ANSWER]A or B[/ANSWER]",
        "<think>The answer is C",
        "A cysteine is present.",
        "Answer: A cysteine protease, maybe",
        "The answer is C-terminal.",
        "The answer is not A.",
        "Neither A nor B is correct.",
        "C is not the correct answer.",
        "Cytochrome C is the best match.",
        "Either A, B is correct.",
        "[THINK]So C is the correct answer, unless",
        "A) IPR000001\nB) IPR000002\nC) IPR000003\nD) IPR000004",
    ],
)
def test_replies_that_commit_to_nothing(reply):
    letter, reason = read_choice(reply)
    assert (letter, reason[:9]) == (None, "the reply")


@given(st.lists(st.sampled_from(["[ANSWER]", "answer is", "<think>", "</think>", " or ", "\n", "A", "c", "(", "\\"])))
def test_any_reply_gives_a_letter_or_nothing(pieces):
    assert read_choice("".join(pieces)).letter in ("A", "B", "C", "D", None)


def test_the_prompt_shows_fragment_and_options_and_commits_to_no_letter(tmp_path):
    dataset = load(write_rows(tmp_path / "q.jsonl", [mcq_row("q", "ihciag|LGRTP")]))
    [example] = dataset.examples
    prompt = dataset.task.prompt(example.question)
    assert "IHCIAG|LGRTP" in prompt
    assert "C) IPR000003 - Domain 3" in prompt
    assert "[ANSWER]X[/ANSWER]" in prompt
    assert read_choice(prompt).letter is None
    assert example.question.sequence == "IHCIAGLGRTP"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"correct_letter": "E"}, 'correct_letter is "E"'),
        ({"correct_letter": "A"}, "correct_letter A is IPR000001, but correct_ipr is IPR000003"),
        ({"option_a_ipr": "IPR000003"}, "offered 2 times"),
        ({"option_b_desc": ""}, "option_b_desc is empty"),
    ],
)
def test_a_broken_question_is_named(tmp_path, cells, cause):
    with pytest.raises(InputError, match=rf"q\.jsonl, row 2: .*{cause}"):
        load(write_rows(tmp_path / "q.jsonl", [mcq_row("q", "MKV"), mcq_row("r", "MKV") | cells]))
