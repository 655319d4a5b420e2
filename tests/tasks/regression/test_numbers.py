"""Reading a number in prose, and the reward that it earns."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protassay.core.errors import InputError
from protassay.rewards import reward
from protassay.tasks.regression.numbers import read_number


@pytest.mark.parametrize(
    ("reply", "number"),
    [
        ("-0.53", -0.53),
        ("+.5", 0.5),
        ("It is \u22121.2 kcal/mol.", -1.2),
        ("ddG: \u20131.2 kcal mol\u207b\u00b9", -1.2),
        ("2.5 kJ mol-1", 2.5),
        ("about minus 3", -3),
        ("- 0.7", 0.7),
        ("Tm = 65.5\u00b0C", 65.5),
        ("Kd is 1.2e-9 M", 1.2e-9),
        ("1.2 \u00d7 10^-9 M", 1.2e-9),
        ("1.2\u00d710\u207b\u2079 M", 1.2e-9),
        (r"$\boxed{-4 \times 10^{3}}$", -4000),
        ("roughly 10^-6 M", 1e-6),
        ("12,500.5 units", 12500.5),
        ("Der Wert ist 0,53.", 0.53),
        ("0.8 \u00b1 0.1", 0.8),
        ("0.8 +/- 0.1", 0.8),
        ("60-70 \u00b0C", 65),
        ("60\u00b0C to 70\u00b0C", 65),
        ("from -2 to -1", -1.5),
        ("between 1 and 2", 1.5),
        ("A fitness of 0.4 for H24C of TEM-1", 0.4),
        ("The value is 0.4 for the change at position 24.", 0.4),
        ("I predict 55 \u00b0C at pH 7.4 (95% CI 50-60).", 55),
        ("It melts at 65 \u00b0C at pH 7.", 65),
        ("About 0.3, where 1 is the wild type.", 0.3),
        ("0.3 on a scale of 0 to 1", 0.3),
        ("7 out of 10", 7),
        ("The score is 0.3. Confidence: 80%", 0.3),
        ("This 286-residue enzyme has 3 helices, so I estimate -0.5.", -0.5),
        ("I predict **-2.1**, since 3 contacts are lost.", -2.1),
        ("Final answer: 0.2. Others found 0.9.", 0.2),
        ('{"mutant": "A5G", "value": -0.25}', -0.25),
        ("Perhaps 3. <answer>4</answer>", 4),
        ("in place of X: [ANSWER]X[/ANSWER]\n0.5", 0.5),
        ("H24C is harmful.", None),
        ("It has 3 helices. [ANSWER]unknown[/ANSWER]", None),
        ("Values lie between 1 and 2. In place of X: [ANSWER]X[/ANSWER]", None),
        ("nan", None),
        ("1e999", None),
    ],
)
def test_the_answer_is_found_in_prose(reply, number):
    assert read_number(reply) == (number if number is None else pytest.approx(number, rel=1e-12))


@given(st.floats(-1e60, 1e60))
def test_a_number_is_read_back_exactly(number):
    assert read_number(repr(number)) == read_number(f"I say {number!r}.") == number


@pytest.mark.slow
@given(st.text("0123456789.,-+e^x( )*\u00b2\u0663to", max_size=30) | st.text())
def test_any_text_earns_from_0_to_1(reply):
    assert 0 <= reward("closeness", reply, "0.5") <= 1


@pytest.mark.parametrize("piece", ["1", "1,", "1 ", "(1) ", "1e", "1,000"])
def test_a_very_long_reply_is_read(piece):
    assert read_number(piece * 5000 + ") so it is **2**") == 2


def test_closeness_halves_with_each_deviation_and_ignores_reasoning():
    replies = ["2", "3", "0", "<think>2</think>4", "<think>2", "-100 to 104"]
    assert [reward("closeness", reply, "2.0") for reply in replies] == [1, 0.5, 0.25, 0.25, 0, 1]
    with pytest.raises(InputError, match="expected a number"):
        reward("closeness", "2", "high")
