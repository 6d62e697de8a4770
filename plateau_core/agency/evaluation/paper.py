"""All that an evaluation will ask, fixed at its start so that a resume asks the same."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from plateau_core.agency.evaluation.suites import SUITES, Question
from plateau_core.errors import PlateauError
from plateau_core.files import read_json, read_text
from plateau_core.signal.gate import inflate
from plateau_core.signal.model import Signal, emit, parse_signal
from plateau_core.signal.render import render_signal
from plateau_core.text import counted

PAPER = "paper.json"
FULL, SIGNAL, BARE = "full", "signal", "bare"
EVAL_ARMS = (FULL, SIGNAL, BARE)


@dataclass(frozen=True)
class Paper:
    suite: str
    instruction: str
    contexts: Mapping[str, str]  # by arm: what stands before the question
    questions: tuple[Question, ...]
    examples: int
    signal_file: str  # empty for the built-in signal
    seed: int

    def prompt(self, arm: str, question: Question) -> str:
        return "\n\n".join(filter(None, [self.instruction, self.contexts[arm], question.asked]))


def set_paper(
    root: Path, name: str, data: Path, examples: Path, signal: Path | None, items: int, seed: int
) -> tuple[Paper, list[str]]:
    """The first examples and the first `items` questions, with a note on each that fell short."""
    suite = SUITES[name]
    asked, shown = suite.read(data, seed), suite.read(examples, seed)[: suite.examples]
    # A question that is an example would be answered by copying, and one asked twice is not two.
    unseen = {_gist(question): question for question in reversed(asked)}
    for example in shown:
        unseen.pop(_gist(example), None)
    questions = [question for question in asked if unseen.get(_gist(question)) is question][:items]
    if not questions:
        raise PlateauError("holds only the examples", file=data, fix="give other --examples")
    rendered = render_signal(inflate(emit(_read_signal(signal) if signal else suite.signal), root))
    if not rendered:
        fix = 'write one such as {"lessons": ["work in steps"]}'
        raise PlateauError("this signal carries nothing", file=signal or "", fix=fix)
    worked = "\n\n".join(f"{example.asked} {example.worked}" for example in shown)
    notes = [
        f"{examples} has only {counted(len(shown), 'example')}, not {suite.examples}"
        * (len(shown) < suite.examples),
        f"{data} has only {counted(len(questions), 'question')} to ask, not {items:,}"
        * (len(questions) < items),
    ]
    contexts = {FULL: worked, SIGNAL: rendered, BARE: ""}
    paper = Paper(
        name, suite.instruction, contexts, tuple(questions), len(shown), str(signal or ""), seed
    )
    return paper, list(filter(None, notes))


def read_paper(folder: Path) -> Paper:
    stored = read_json(folder / PAPER, 256 * 1024 * 1024)
    try:
        questions = [Question(**q | {"options": tuple(q["options"])}) for q in stored["questions"]]
        return Paper(**stored | {"questions": tuple(questions)})
    except (KeyError, TypeError) as error:
        raise PlateauError("damaged", file=folder / PAPER, fix="start a new run") from error


def _gist(question: Question) -> str:
    return " ".join(question.text.casefold().split())


def _read_signal(path: Path) -> Signal:
    if (text := read_text(path)) is None:
        raise PlateauError("no such file", file=path)
    return parse_signal(text, path)
