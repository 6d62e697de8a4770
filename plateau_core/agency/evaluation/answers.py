"""What a reply answered: its last number, or the option that it chose."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from string import ascii_uppercase

LETTERS = ascii_uppercase

# A dash is a sign unless it joins two things, as in `16-3`. A comma must group digits.
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)%-])[-−–]\\?[$€£]?)?"
    r"(?P<digits>\d+(?:(?:,\d\d){0,4},\d{3}(?!\d))*(?:\.\d+)?|(?<![\w.])\.\d+)",
    re.ASCII,
)
_LATEX_COMMA = re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d)")

_MARKUP = re.compile(r"\\(?:boxed|text\w{0,2})|[*_`${}#\"“”]")
# What a local model prints round its answer: its thinking, tags, and the token that ended it.
_THINKING = re.compile(r"(?s)\A.*(?:</think(?:ing)?>|\.\.\.done thinking\.)")
_TAG = re.compile(r"<\|\w{1,30}\|>|</?[a-z_]{1,30}>|\[end of text\]")
_NEXT_QUESTION = re.compile(r"\n(?:Question|Q):")
# A letter that names an option, and is not the article, the pronoun or part of `D.C.`.
_LABEL = (
    r"[(\[]?\b(?P<letter>"
    r"[A-Za-z](?=[)\]]|[.,:;!]?[ \t]{0,9}(?:\n|$)|[.,:;!] | [-–—(])"
    r"|[B-HJ-Z](?= )|[AI](?= (?:is|because|since|as|and|or)\b))"
    r"(?![)\]]?(?:,? (?:or|and) \(?[A-Z]\b(?! [a-z]{3})|, \(?[B-HJ-Z]\b))"
    r"(?![)\]]? (?:is|would be) (?:not|wrong|incorrect|false)\b)"
)
_ANSWER_IS = r"(?i:\banswer(?: is| would be| must be|\s{0,3}[:=-]):?)\s{0,9}"
_STATED = re.compile(rf"{_ANSWER_IS}(?i:(?:option|choice|letter) )?{_LABEL}")
_LEADING = re.compile(rf"(?m)^[ \t>-]{{0,9}}{_LABEL}")
_CHOSEN = re.compile(
    r"(?i:(?:\b(?:is|be|choose|pick|select|say|think|go with|option|choice|letter)|['’]s):? "
    rf"|(?=\([a-z]\))){_LABEL}"
)
_MIN_QUOTED_WORDS = 3


def last_number(text: str) -> Decimal | None:
    found = list(_NUMBER.finditer(_LATEX_COMMA.sub(",", text)))
    if not found:
        return None
    return Decimal("-" * bool(found[-1]["minus"]) + found[-1]["digits"].replace(",", ""))


def chosen_letter(reply: str, options: Sequence[str]) -> str | None:
    """None if it names no option, or several. The plainest way of choosing one decides."""
    # A small model goes on to make up the next question, and answers that too.
    text = _NEXT_QUESTION.split("\n".join(_THINKING.sub("", reply).strip().splitlines()))[0]
    text = _MARKUP.sub("", _TAG.sub("\n", text)).strip().strip("'‘’")
    lettered = dict(zip(LETTERS, map(_words, options), strict=False))

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [match["letter"].upper() for match in pattern.finditer(text)]

    said = _words(re.split(_ANSWER_IS, text)[-1])
    readings = (
        [letter for letter, words in lettered.items() if words == said and len(said) > 1],
        [k for k, words in lettered.items() if said == f"{k.lower()} {words}"],
        named(_STATED)[-1:],
        named(_LEADING),
        named(_CHOSEN),
        [] if named(_LEADING) else _quoted(_words(text), lettered),
    )
    for letters in readings:
        if len(chosen := set(letters) & lettered.keys()) == 1:
            return chosen.pop()
    return None


def _quoted(said: str, lettered: Mapping[str, str]) -> list[str]:
    found = {
        letter: words
        for letter, words in lettered.items()
        if len(words.split()) >= _MIN_QUOTED_WORDS and f" {words} " in f" {said} "
    }
    # An option that is part of a longer one was not quoted for itself.
    return [k for k, words in found.items() if sum(words in each for each in found.values()) == 1]


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
