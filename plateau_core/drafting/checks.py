"""The checks that a passage of a written plan asks for: each command, and what it should give."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from plateau_core.drafting.commands import is_check, is_command, objection, only_shows
from plateau_core.fences import Place, fence_mark
from plateau_core.plan.markdown import PlanLine
from plateau_core.plan.model import EXIT_ZERO
from plateau_core.shell.pipelines import commands

_TO_BE_READ = "someone has to read its output"
CODE_SPAN = re.compile(r"(?<!`)(`{1,2})(?!`)(.+?)(?<!`)\1(?!`)")
_LABEL = re.compile(
    r"(?i)[*_>\s]*(?:run|command|gate|checks?|checkpoint|verify|verification|validat(?:e|ion)"
    r"|(?:independent )?tests?(?: command)?|acceptance|done when|运行|验证|実行)[*_ ]*[:：][*_ ]*"
)
_CRITERION = re.compile(r"(?i)\W*(?:acceptance )?criteri(?:on|a)\W*[:：]")
_SAYS_RUN = re.compile(
    r"(?i)(?:\b(?:run|re-?run|execute|(?:verify|check|validate|confirm|test) (?:it )?"
    r"(?:with|via|by running))|运行|执行)\b[^`.]{0,30}$"
)
_SAYS_CHECK = re.compile(r"(?i)\b(?:run|verify|check|validat|confirm)|验证|运行|確認")
_EXPECTED = re.compile(
    r"(?i)[*_#\s]*(?:expect(?:ed|s)?(?: output| result)?|预期|期望)[*_ ]*[:：][*_ ]*"
)
_LITERAL = r"""(?:`([^`]+)`|"([^"]+)"|“([^”]+)”|(-?\d+(?:\.\d+)?)(?=[.。]?\s*$))"""
_PRINTS = re.compile(
    r"(?i)[\s,:(#—–-]*(?:(?:it|which|and|should|must|will) )*"
    r"(?:prints?|outputs?|shows?|returns?|gives?|says?|expect(?:ed|s)?:?|→|=>|>) *" + _LITERAL
)
_VERDICT = re.compile(
    r"(?i)(?P<pass>\bpass|\bgreen|\b(?:no|0|zero|if|without|any|not) (?:\w+ )?fail|通过)"
    r"|\bfail|\bexits? (?:code |with )?(?:[1-9]|non-?zero)|失败|失敗|실패"
)
_SEE_IT_FAIL = re.compile(
    r"(?i)\b(?:verify|confirm|ensure|make sure|watch|see)\b (?:\w+ ){0,3}(?:fails?\b|red\b)"
)
_NOTHING = re.compile(r"(?i)\b(?:(?:no|zero|0) (?:\w+ )?(?:output|match|result|hit)|nothing|empty)")
_ENDING = re.compile(r" (?:exits|passes|succeeds|returns|should|must)\b.*")
_PROSE = re.compile(
    r"(?i)(?<!\S)(?:the|an?|and|or|is|are|all|for|with|to|in|of|on|pass)(?!\S)|[(,]"
)
_NOT_LITERAL = re.compile(r"\.\.\.|…|<\w+>|(?<![A-Za-z])N(?![A-Za-z])|^PASS$")
_SHELLS = frozenset(
    {"", "bash", "sh", "shell", "zsh", "console", "shell-session", "powershell", "text"}
)
_MAX_COMMAND_CHARS = 2000
_SET_UP = re.compile(r"(?:cd|export|set|unset|source|\.) [^&;|]+")


@dataclass(frozen=True)
class NamedCheck:
    command: str
    expect: str = EXIT_ZERO
    objection: str = ""  # why it cannot be a gate


def checks_in(root: Path, lines: Sequence[PlanLine], verifying: bool) -> list[NamedCheck]:
    """With `verifying`, the passage is about checks, so any command in it is one."""
    blocks = list(_blocks(lines))
    found: list[NamedCheck] = []
    for at, block in enumerate(blocks):
        expected = _expected_after(blocks, at)
        if block[0].place is Place.TEXT:
            lead = block[0].text
            named = _in_sentence(lead, verifying or bool(expected))
        else:
            lead = blocks[at - 1][0].text if at else ""
            asked = bool(_LABEL.fullmatch(lead) or expected)
            named = _in_fence(block, verifying or asked, bool(_SAYS_CHECK.search(lead)))
        for number, (command, remark) in enumerate(named, 1):
            outcome = remark if _PRINTS.match(remark) or number < len(named) else ""
            found.append(_check(root, command, outcome or expected or remark, lead))
    return list(dict.fromkeys(found))


def asks_for_a_check(line: PlanLine) -> bool:
    return line.place is Place.TEXT and bool(_LABEL.match(line.text) or _CRITERION.match(line.text))


def _blocks(lines: Sequence[PlanLine]) -> Iterator[list[PlanLine]]:
    """Each line of text alone, and each fence with its lines."""
    fence: list[PlanLine] = []
    for line in lines:
        if line.place is Place.TEXT:
            yield [line]
            continue
        fence.append(line)
        mark = fence_mark(fence[0].text)
        if len(fence) > 1 and line.text.startswith(mark) and not line.text.strip("`~"):
            yield fence
            fence = []
    if fence:
        yield fence


def _expected_after(blocks: list[list[PlanLine]], at: int) -> str:
    """What the next line says to expect, in the form of a remark on the command."""
    following = blocks[at + 1][0] if at + 1 < len(blocks) else None
    label = following and following.place is Place.TEXT and _EXPECTED.match(following.text)
    if not (following and label):
        return ""
    said = following.text[label.end() :]
    output = blocks[at + 2] if not said and at + 2 < len(blocks) else []
    said = f"`{output[1].text}`" if len(output) == 3 else said
    return said if _PRINTS.match(said) else f"expected: {said}"


def _in_sentence(text: str, asked: bool) -> list[tuple[str, str]]:
    """Each command with the words that follow it."""
    if _EXPECTED.match(text):
        return []
    label = _LABEL.match(text)
    spans = list(CODE_SPAN.finditer(text))
    if not spans:
        return _unquoted(text, asked or bool(label))
    named: list[tuple[str, re.Match[str]]] = []
    for span in spans:
        command, before = span[2].strip().removeprefix("$ "), text[: span.start()]
        follows_run = bool(re.search(r"(?i)\b(?:run|command)[*_]*[:：][*_ ]*$", before))
        told = asked or label or _SAYS_RUN.search(before) or _PRINTS.match(text, span.end())
        is_output = bool(named) and _PRINTS.fullmatch(text, named[-1][1].end(), span.end())
        is_plain = (" " in command and is_check(command)) or (told and is_command(command))
        if (follows_run or is_plain) and not is_output:
            named.append((command, span))
    ends = [*(span.start() for _, span in named[1:]), len(text)]
    return [(c, text[span.end() : end]) for (c, span), end in zip(named, ends, strict=False)]


def _unquoted(text: str, asked: bool) -> list[tuple[str, str]]:
    """`Tests pass: npm test exits 0`. With no backticks, only a known check is taken."""
    end = _ENDING.search(text, text.rfind(": ") + 1)
    said = re.split(r"[:：][*_]* +", text[: end.start() if end else None])[-1]
    command = re.sub(r"(?<![ .])\.$", "", said)
    is_plain = re.match(r"[a-z.]", command) and not _PROSE.search(command) and is_check(command)
    return [(command, end[0] if end else "")] if is_plain and (asked or end) else []


def _in_fence(block: list[PlanLine], asked: bool, hinted: bool) -> list[tuple[str, str]]:
    if block[0].text.lstrip("`~ ").lower() not in _SHELLS:
        return []
    text = "\n".join(line.source for line in block[1:] if not fence_mark(line.text))
    lines = re.sub(r" *\\\n|(?<=&&) *\n", " ", text).split("\n")
    if text.startswith("#!"):
        return []  # a script to write
    if any(line.startswith("$ ") for line in lines):
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    if "<<" in text or re.search(r"""(?m) -[ce] ["']$|^(?:done|fi)$""", text):
        return [(text, "")] if asked else []
    named: list[tuple[str, str]] = []
    set_up: list[str] = []
    for line in lines:
        command, remark = _less_comment(line)
        if len(command) > _MAX_COMMAND_CHARS:
            continue  # data, not something that anyone typed
        if not command and named and (_EXPECTED.match(remark) or _PRINTS.match(remark)):
            named[-1] = (named[-1][0], remark)
        elif _SET_UP.fullmatch(command):
            set_up.append(command)
        elif is_command(command) if asked else (hinted or len(lines) < 4) and is_check(command):
            again = command.startswith("cd ")
            named.append((" && ".join([*([] if again else set_up), command]), remark))
            if again:
                set_up = [command.partition(" &&")[0]]
    return named


def _less_comment(line: str) -> tuple[str, str]:
    found = re.match(r"""((?:'[^']*'|"[^"]*"|[^#]|(?<=\S)#)*)#? *(.*)""", line)
    return (found[1].strip(), found[2]) if found else (line, "")


def _check(root: Path, command: str, outcome: str, lead: str) -> NamedCheck:
    # The root's own path would lead a worktree or a scratch copy back to this checkout.
    command = re.sub(rf"{re.escape(str(root))}(?![\w.-])", ".", command).removeprefix("cd . && ")
    if cause := objection(root, command):
        return NamedCheck(command, objection=cause)
    verdict = _VERDICT.search(CODE_SPAN.sub("", outcome))
    if (not verdict["pass"]) if verdict else _SEE_IT_FAIL.search(lead):
        return NamedCheck(command, objection="it is meant to fail at that point")
    if re.match(r"(?:git )?(?:grep|rg) ", command) and len(commands(command)) == 1:
        if _NOTHING.search(outcome) or (" -c" in command and re.search(r"\b0\b", outcome)):
            return NamedCheck(f"! {command}")
        if re.search(r"(?i)\b(?:no|zero|none|not|only)\b", CODE_SPAN.sub("", f"{lead} {outcome}")):
            return NamedCheck(command, objection=_TO_BE_READ)
    printed = _PRINTS.match(outcome)
    literal = next(filter(None, printed.groups())).strip() if printed else ""
    if literal and not _NOT_LITERAL.search(literal) and "returns 0" not in outcome:
        return NamedCheck(command, literal)
    if only_shows(command):
        return NamedCheck(command, objection=_TO_BE_READ)
    return NamedCheck(command)
