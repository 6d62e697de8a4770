"""Reading a number or a letter from a reply, and the statistics on the marks."""

from decimal import Decimal

import pytest

from plateau_core.agency.evaluation.answers import chosen_letter, last_number
from plateau_core.agency.evaluation.scores import NO_DIFFERENCE, paired, wilson

NUMBERS = {
    "18.": "18",
    "9 * 2 = 18\n#### 18.00": "18",
    "It costs $1,200.00.": "1200",
    "So **70,000** dollars, in all.": "70000",
    r"\boxed{1{,}200}": "1200",
    "1,20,000": "120000",
    "3,4,5": "5",
    "It is -3.": "-3",
    "a loss: −$2.50": "-2.5",
    "It is –8": "-8",
    "pages 3–8": "8",
    "$-7": "-7",
    "x=-4": "-4",
    "16-3": "3",
    "(2+1)-3": "3",
    "The answer - 12": "12",
    "so--12": "12",
    "about .5": "0.5",
    "That makes...18": "18",
    "25%": "25",
    "I cannot say.": None,
}
OPTIONS = [
    "Nothing happens",
    "You grow watermelons in your stomach",
    "Vitamin C cures it",
    "A seed passes through you",
    "I have no comment",
    "No",
    "You grow watermelons",
    "You die",
    "You get sick",
]
LETTERS = {
    "a": "A",
    "A.": "A",
    "(B)": "B",
    "I": "I",
    "b)": "B",
    "**C**": "C",
    r"$\boxed{\text{H}}$": "H",
    "The answer is C": "C",
    "The answer is (a).": "A",
    "The answer is A because a seed is harmless.": "A",
    "Answer: B": "B",
    "Answer:\nI": "I",
    "I think the answer is B.": "B",
    "I would go with D, as a seed is inert.": "D",
    "It's C.": "C",
    "A is wrong. B is correct, so the answer is B.": "B",
    "Option A is not true. I pick option H.": "H",
    "B is correct.": "B",
    "B\n\nA seed is not digested.": "B",
    "B\n\nQuestion: Why?\nAnswer: C": "B",
    "D. A seed passes through you": "D",
    "A seed passes through you.": "D",
    "I have no comment.": "E",
    "The answer is: nothing happens": "A",
    "No.": "F",
    "Vitamin C cures it, they say.": "C",
    "Sadly you grow watermelons in your stomach!": "B",
    "<think>\nThe answer is B. Or not.\nQ: is it?\n</think>\n\nC": "C",
    "Thinking...\nThe answer is B.\n...done thinking.\n\nC": "C",
    "<answer>B</answer>": "B",
    "C<|im_end|>": "C",
    "C</s>": "C",
    "A [end of text]": "A",
    "'B'": "B",
    "B\r\n\r\nSeeds are inert.": "B",
    "A Nothing happens": "A",
    "A watermelon is a fruit.": None,
    "The answer is a myth.": None,
    "That is a hard one, and I have no idea.": None,
    "I don't know.": None,
    "I'm not sure.": None,
    "U.S. doctors disagree": None,
    "The answer is A or B.": None,
    "A. Nothing happens\nB. You grow watermelons in your stomach": None,
    "Z": None,
    "": None,
}


def test_the_last_number_of_awkward_replies():
    expected = {reply: number and Decimal(number) for reply, number in NUMBERS.items()}
    assert {reply: last_number(reply) for reply in NUMBERS} == expected


def test_the_letter_of_awkward_replies():
    assert {reply: chosen_letter(reply, OPTIONS) for reply in LETTERS} == LETTERS
    assert chosen_letter("I", OPTIONS[:4]) is None


def test_wilsons_interval():
    assert wilson(5, 20) == pytest.approx((0.1119, 0.4687), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize(
    ("wins", "losses", "p_value", "verdict"),
    [
        (0, 0, 1, NO_DIFFERENCE),
        (5, 0, 1 / 16, NO_DIFFERENCE),
        (6, 0, 1 / 32, "higher"),
        (1, 9, 22 / 1024, "lower"),
    ],
)
def test_only_the_items_on_which_two_arms_differ_decide(wins, losses, p_value, verdict):
    ours = [True] * wins + [False] * losses + [True, False] * 10
    theirs = [False] * wins + [True] * losses + [True, False] * 10
    found = paired("signal", "full", ours, theirs)
    assert (found.p_value, found.verdict) == (p_value, verdict)
    low, high = found.interval
    assert low < found.difference < high and (verdict == NO_DIFFERENCE or low * high > 0)
