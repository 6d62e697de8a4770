"""Turning a written plan into rows: a gate where the work has a check of its own, else a step."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from plateau_core.drafting.checks import (
    CODE_SPAN,
    NamedCheck,
    asks_for_a_check,
    checks_in,
)
from plateau_core.drafting.commands import is_check
from plateau_core.drafting.outline import OutlineItem, content_lines, passages
from plateau_core.drafting.sources import read_source
from plateau_core.drafting.suite import detect_test_command
from plateau_core.errors import PlateauError
from plateau_core.fences import Place
from plateau_core.plan.model import EXIT_ZERO, Row
from plateau_core.plan.parser import LEFT_OUT, parse_plan
from plateau_core.protected.names import is_configuration, is_test
from plateau_core.root import relative
from plateau_core.text import clip, counted

_SUITE = "the tests pass"
_ASIDE = "it stands outside the work and its verification"
_MOST_NAMED = 5
_OWN_ID = re.compile(
    r"(?:(?P<name>[A-Z]{1,6}-?\d{1,4}[a-z]?(?:\.\d+)?(?=[:.]? ))"
    r"|(?P<word>(?i:step|task|phase|milestone) )?"
    r"(?P<number>\d{1,3}(?:\.\d{1,3})*[a-z]?)(?![+&/–-]?\d)"
    r"(?(word)|(?=[.:)]|(?<=\.\d) |(?<=\.\d\d) )))"
    r"[.:：)]?[ —–-]*(?=\S)"
)
_IS_A_CHECK = re.compile(r"(?i)\W*(?:(?:re-?)?run|verify|validate|confirm|check|ensure)\b|验证")
_PATH = re.compile(r"[\w.@-]+(?:/[\w.@\[\]-]+)+\.[a-z]{1,5}\b")


@dataclass
class _Piece:
    title: str
    checks: list[NamedCheck]
    name: str = ""  # its id in the source
    files: str = "-"
    ticked: bool = False
    is_work: bool = False


def draft_from_tests(root: Path, suite: str | None = None) -> str | None:
    command = suite or detect_test_command(root)
    return f"# PLAN\n\n{Row('T1', _SUITE, '-', command).as_text()}\n" if command else None


def draft_from_file(root: Path, path: Path, suite: str) -> str:
    return draft_from_markdown(root, read_source(path), suite, relative(root, path.absolute()))


def draft_from_markdown(root: Path, text: str, suite: str = "", origin: str = "") -> str:
    """`suite` is one last gate, for the work that has no check. A plan of ours is left as it is."""
    if parse_plan(text).all_rows:
        return text
    lines = content_lines(text)
    pieces, left_out = _read(root, list(passages(lines)))
    if not pieces:
        raise PlateauError("there is no work in it to draft a plan from", file=origin)
    pieces = list(_with_each_check_once(pieces, suite))
    gates = {check.command for piece in pieces for check in piece.checks}
    if suite and suite not in gates and not all(piece.checks for piece in pieces):
        pieces.append(_Piece(_SUITE, [NamedCheck(suite)]))
    titles = (line.text[2:] for line in lines if line.place is Place.TEXT and line.text[:2] == "# ")
    parts = [
        f"# {_field(next(titles, 'PLAN'))}",
        origin and f"Drafted from {_field(origin)}, which has the detail of each row.",
        "\n".join(row.as_text() for row in _rows(pieces)),
        "\n".join(f"{LEFT_OUT}{note}" for note in dict.fromkeys(left_out)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _read(root: Path, found: list[OutlineItem]) -> tuple[list[_Piece], list[str]]:
    """The pieces, and a sentence for each check or task that is not among them."""
    pieces: list[_Piece] = []
    refused: list[NamedCheck] = []
    in_words: list[OutlineItem] = []
    for passage in (each for each in found if not each.optional):
        lines = [passage.head, *passage.body]
        checks = checks_in(root, lines, passage.verifying)
        asks = any(map(asks_for_a_check, lines))
        if not (passage.is_work or passage.verifying or asks):
            refused += [
                replace(each, objection=_ASIDE) for each in checks if is_check(each.command)
            ]
            continue
        refused += [check for check in checks if check.objection]
        usable = [check for check in checks if not check.objection]
        pieces += [_work(passage, usable)] if passage.is_work else _verifications(passage, usable)
        is_manual = passage.verifying and not (passage.is_work or passage.head.text[:1] == "#")
        if not checks and (asks or is_manual):
            in_words.append(passage)
    gates = {check.command for piece in pieces for check in piece.checks}
    notes = [
        f"`{clip(check.command, 100)}`: {check.objection}"
        for check in refused
        if check.command not in gates
    ]
    notes += _unmeasured(in_words)
    if optional := sum(each.optional and each.is_work and not each.ticked for each in found):
        notes.append(f"{counted(optional, 'task')} marked as optional or for later")
    return _less_groups(pieces), notes


def _unmeasured(passages: list[OutlineItem]) -> list[str]:
    if len(passages) > _MOST_NAMED:
        return [f"the checks of {len(passages)} items: they name no command"]
    return [
        f"{'the checks of ' * each.is_work}“{clip(each.title, 100)}”: it names no command"
        for each in passages
    ]


def _work(passage: OutlineItem, checks: list[NamedCheck]) -> _Piece:
    title, name = passage.title, ""
    if own := _OWN_ID.match(title):
        title, name = title[own.end() :], own["name"] or f"T{own['number']}"
        # superpowers numbers the same few steps afresh under each task.
        task = _OWN_ID.match(passage.section)
        if own["word"] and task and task["word"] and task["word"] != own["word"]:
            name = f"T{task['number']}.{own['number']}"
            title += f" ({clip(passage.section[task.end() :], 60)})"
    title = re.sub(r"^(?:\[(?:P|US\d+)\] *)+", "", title)
    spans = [span[2] for span in CODE_SPAN.finditer(title)]
    paths = [span for span in spans if re.fullmatch(r"[\w./-]+\.[a-z]{1,5}", span)]
    paths += _PATH.findall(re.sub(r"\S+://\S+", "", CODE_SPAN.sub("", title)))
    # Naming a test as the deliverable would exempt it, which only a person should choose to do.
    files = [path for path in dict.fromkeys(paths) if not (is_test(path) or is_configuration(path))]
    return _Piece(title, checks, name, ", ".join(files) or "-", passage.ticked, is_work=True)


def _verifications(passage: OutlineItem, checks: list[NamedCheck]) -> list[_Piece]:
    if checks and passage.head.is_item:
        return [_Piece(passage.title, checks)]
    return [_Piece(check.command, [check]) for check in checks]


def _less_groups(pieces: list[_Piece]) -> list[_Piece]:
    """Task 2 is only a heading where 2.1 follows it."""
    return [
        piece
        for piece, after in zip(pieces, [*pieces[1:], None], strict=False)
        if piece.checks or not (piece.name and after and after.name.startswith(f"{piece.name}."))
    ]


def _with_each_check_once(pieces: list[_Piece], suite: str) -> Iterator[_Piece]:
    """The suite, or a check that several pieces name, shows none done: it follows the last."""
    uses = Counter(check for piece in pieces for check in piece.checks)
    last = {check: piece for piece in pieces for check in piece.checks}
    for piece in pieces:
        only_checks = not piece.is_work or _IS_A_CHECK.match(piece.title)
        mine = [check for check in piece.checks if last[check] is piece]
        own = [each for each in mine if only_checks or (uses[each] == 1 and each.command != suite)]
        together = [check for check in own if check.expect == EXIT_ZERO] or own[:1]
        if together or piece.is_work:
            yield replace(piece, checks=together)
        yield from (_Piece(check.command, [check]) for check in mine if check not in together)


def _rows(pieces: list[_Piece]) -> Iterator[Row]:
    """The source's own ids are kept if they tell all its work apart. Checks are then C1, C2."""
    names = [piece.name.casefold() for piece in pieces if piece.is_work]
    keeps_ids = all(names) and len(set(names)) == len(names) > 0
    spare = (f"C{n}" for n in range(1, 2 * len(pieces) + 1) if f"c{n}" not in names)
    for number, piece in enumerate(pieces, 1):
        row_id = (piece.name or next(spare)) if keeps_ids else f"T{number}"
        expect = piece.checks[0].expect if piece.checks else EXIT_ZERO
        command = _all_of(check.command for check in piece.checks)
        yield Row(row_id, _field(piece.title), piece.files, command, expect, piece.ticked)


def _all_of(commands: Iterable[str]) -> str:
    """One's `cd` must not move the next, nor its `||` hide a failure before it."""
    listed = list(commands)
    apart = [f"({each})" if re.search(r"\bcd |;|\|\|", each) else each for each in listed]
    return " && ".join(apart if len(listed) > 1 else listed)


def _field(text: str) -> str:
    return clip(re.sub("[|｜]", "/", text), 200)
