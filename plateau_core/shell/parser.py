"""A shell command line as the simple commands in it. On the hook path.

It reads what agents write when they cut a corner. It is no sandbox: a script can do anything.
"""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_QUOTED = r"""\\.|'[^']*'|"(?:[^"\\]+|\\.)*(?:"|\Z)"""
_TOKEN = (
    r"(?s)(?P<ignored>\\\n|#[^\n]*)"
    r"|(?P<redirect>&>>?|\d?>[>|&]?|<<<|<)"
    r"|(?P<separator>\|\||\$\(|[\n;&|()`])"
    rf"""|(?P<word>(?:[^\s'"\\;&|()<>`$]+|\$(?!\()|{_QUOTED})+)"""
)
_KEYWORDS = ("!", "{", "if", "then", "elif", "else", "while", "until", "do", "export")
_MAX_PATH_CHARS = 4096


class Command:
    __slots__ = ("cwd", "outputs", "piped_from", "stdin", "words")

    def __init__(self, cwd: str, piped_from: Command | None = None) -> None:
        self.cwd = cwd
        self.words: list[str] = []  # unquoted, with `~` and known variables filled in
        self.outputs: list[str] = []  # where `>` and `>>` point
        self.stdin = ""  # a here-document or here-string
        self.piped_from = piped_from


def simple_commands(line: str, cwd: str, variables: dict[str, str]) -> Iterator[Command]:
    """In order, following `cd` and adding assignments to `variables`."""
    line, documents = _without_here_documents(line)
    command, redirect, outer = Command(cwd), "", []
    for match in re.finditer(_TOKEN, line + "\n"):
        token = match[0]
        if match.lastgroup == "redirect":
            redirect = token
        elif match.lastgroup == "word":
            for inner in _quoted_substitutions(token):
                yield from simple_commands(inner, cwd, variables)
            word = documents.get(token) or _unquote(token, variables)
            _add_word(command, word, redirect, variables)
            redirect = ""
        elif match.lastgroup == "separator":
            yield command
            if command.words[:1] in (["cd"], ["pushd"]) and len(command.words) > 1:
                cwd = os.path.normpath(os.path.join(cwd, command.words[-1]))[:_MAX_PATH_CHARS]
            if token in ("(", "$("):
                outer.append(cwd)
            elif token == ")" and outer:
                cwd = outer.pop()
            command, redirect = Command(cwd, command if token == "|" else None), ""


def _add_word(command: Command, word: str, redirect: str, variables: dict[str, str]) -> None:
    name, equals, value = word.partition("=")
    if redirect == "<<<":
        command.stdin = word
    elif ">" in redirect:
        is_descriptor = redirect.endswith("&") and (word.isdigit() or word == "-")
        command.outputs += [] if is_descriptor else [word]
    elif redirect:
        return
    elif command.words:
        command.words.append(word)
    elif equals and name.isidentifier():
        variables[name] = os.path.expanduser(value) if len(value) < _MAX_PATH_CHARS else ""
    elif word not in _KEYWORDS:
        command.words.append(word)


def _without_here_documents(line: str) -> tuple[str, dict[str, str]]:
    """Their bodies are data, not commands. Each becomes a here-string that names its body."""
    documents: dict[str, str] = {}
    if "<<" not in line:
        return line, documents
    opening = re.compile(r"""(?<!<)<<-? ?\\?(['"]?)([A-Za-z_][\w-]{0,80})\1""")
    kept, rows = [], iter(line.split("\n"))
    endings = {row.strip() for row in line.split("\n")}
    for row in rows:
        if (match := opening.search(row)) and match[2] in endings:
            name, body = f"here-document-{len(documents)}", []
            for text in rows:
                if text.strip() == match[2]:
                    break
                body.append(text)
            documents[name] = "\n".join(body)
            row = f"{row[: match.start()]}<<< {name} {row[match.end() :]}"
        kept.append(row)
    return "\n".join(kept), documents


def _quoted_substitutions(word: str) -> list[str]:
    """The commands that run from inside double quotes."""
    if "$(" not in word and "`" not in word:
        return []
    quoted = [part for part in re.findall(f"(?s){_QUOTED}", word) if part.startswith('"')]
    pattern = r"\\.|\$\(([^()]*)\)|`([^`]*)`"
    return [a or b for part in quoted for a, b in re.findall(pattern, part) if a or b]


def _unquote(word: str, variables: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[3]) or match[2] or match[0]

    def bare(match: re.Match[str]) -> str:
        part = match[0]
        if part.startswith('"'):
            return re.sub(r'\\([\\"$`])', r"\1", part[1:-1]) if "\\" in part else part[1:-1]
        return part[1:] if part.startswith("\\") else part[1:-1]

    if "'" in word or '"' in word or "\\" in word:
        word = re.sub(f"(?s){_QUOTED}", bare, word)
    if "$" in word:
        pattern = r"\$\{(\w{1,80})(?::?-([^}]{0,200}))?\}|\$(\w+)"
        for _ in ("the word", "a default inside it"):
            word = re.sub(pattern, value, word, count=50)
    return os.path.expanduser(word) if word.startswith("~/") or word == "~" else word
