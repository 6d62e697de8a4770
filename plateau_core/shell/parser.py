"""A shell command line as the simple commands in it. On the hook path.

It reads any text without raising, and runs nothing. It is no sandbox: a script can do anything.
"""

from __future__ import annotations

import os
import re

_TOKEN = (
    r"(?:[^\S\n]|\\\n)*(?:(?P<comment>#[^\n]*)"
    r"|(?P<redirect>&>>?|\d?(?:<<[<-]?|>[>|&]?|<[&>]?)(?!\())"
    r"|(?P<operator>&&|\|[|&]?|;;&?|;&|[\n;&()])"
    r"""|(?P<plain>[^\s'"\\;&|()<>`$]+(?![^\s;&|)]))|(?P<word>))"""
)
_BARE_PIECE = r"""(?s)[^\s'"\\;&|()<>`$]+|\\.?|'[^']*'?|\$'(?:\\.|[^'\\])*'?|[$<>]\(|["`$]"""
_QUOTED_PIECE = r"""(?s)[^"\\`$]+|\\.?|\$\(|["`$]"""
_ARITHMETIC = r"\(\((?:[^()]|\((?:[^()]|\([^()]{0,80}\)){0,80}\)){0,200}\)\)"
_OPENERS = ("{", "if", "while", "until", "for", "select", "case")
_CLOSERS = ("}", "fi", "done", "esac")
_KEYWORDS = ("!", "then", "elif", "else", "do")
_MAX_PATH_CHARS = 4096
_MAX_DEPTH = 16


class Command:
    """A simple command. A group or a loop is one too, with no `words`."""

    __slots__ = (
        "cwd",
        "end",
        "input",
        "nested",
        "outputs",
        "piped_from",
        "start",
        "stdin",
        "then",
        "words",
    )

    def __init__(self, cwd: str, nested: bool, piped_from: Command | None) -> None:
        self.cwd = cwd
        self.nested = nested  # inside `$( )`, `<( )` or backticks
        self.piped_from = piped_from
        self.words: list[str] = []  # unquoted, with `~` and known variables filled in
        self.outputs: list[str] = []  # where `>` and `>>` point
        self.input = ""  # the file after `<`
        self.stdin = ""  # a here-document or here-string
        self.then = ""  # the operator after it
        self.start = self.end = 0  # in the line, unless it is nested


def simple_commands(line: str, cwd: str, variables: dict[str, str]) -> list[Command]:
    """In the order that they end, following `cd` and adding assignments to `variables`."""
    text = _Text(line, variables, [])
    _ListReader(text, cwd, 0).read()
    return text.commands


class _Text:
    """A line, how far it has been read, and the commands found."""

    def __init__(self, line: str, variables: dict[str, str], commands: list[Command]) -> None:
        self.line, self.variables, self.commands = line, variables, commands
        self.at = 0
        self._documents: list[tuple[Command, str, bool]] = []
        self._rows: set[str] = set()

    def take(self, pattern: str) -> str:
        match = re.compile(pattern).match(self.line, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def word(self, cwd: str, depth: int, quoted: bool = False, closer: str = '"') -> str:
        """One word less its quotes. A substitution is read for its commands, and stays as text."""
        parts = []
        while piece := self.take(_QUOTED_PIECE if quoted else _BARE_PIECE):
            start = self.at - len(piece)
            if piece == closer:
                quoted = not quoted
            elif piece[0] == "\\":
                is_escape = not quoted or piece[1:] in '\\"$`\n'
                parts.append(piece[1:].strip("\n") if is_escape else piece)
            elif piece in ("$", "`", "$(") or (not quoted and piece in ("<(", ">(")):
                self._expansion(piece, cwd, depth + 1)
                parts.append(self.line[start : self.at])
            elif not quoted and piece.startswith(("'", "$'")):
                parts.append(piece.partition("'")[2].removesuffix("'"))
            else:
                parts.append(piece)
                if not quoted and piece.endswith("="):
                    parts.append(self.take(r"\([^()`]{0,2000}\)"))  # an array
        return "".join(parts)

    def _expansion(self, opening: str, cwd: str, depth: int) -> None:
        if opening == "$":
            self.take(r"""\{[^{}()`"']{0,200}\}""")
        elif opening == "`":
            inner = self.take(r"(?s)(?:\\.|[^`\\])*`?").removesuffix("`").replace("\\`", "`")
            if depth < _MAX_DEPTH:
                _ListReader(_Text(inner, self.variables, self.commands), cwd, depth).read()
        else:
            self.at -= 1
            # Too deep, the bracket is left to be read as a group, which needs no recursion.
            if not self.arithmetic(cwd, depth) and depth < _MAX_DEPTH:
                self.at += 1
                _ListReader(self, cwd, depth).read()

    def arithmetic(self, cwd: str, depth: int) -> bool:
        """Pass over `(( ))`, if it is next."""
        found = self.take(_ARITHMETIC)
        self._substitutions_in(found, cwd, depth)
        return bool(found)

    def _substitutions_in(self, text: str, cwd: str, depth: int) -> None:
        if "$(" in text or "`" in text:
            _Text(text, self.variables, self.commands).word(cwd, depth, quoted=True, closer="")

    def expect_document(self, command: Command, ending: str, expands: bool) -> None:
        """One that never ends is read as commands: it may be a shift that we misread."""
        self._rows = self._rows or {row.strip() for row in self.line.split("\n")}
        if ending in self._rows:
            self._documents.append((command, ending, expands))

    def read_documents(self, depth: int) -> None:
        """At the end of a line: the bodies of the here-documents that it opened."""
        documents, self._documents = self._documents, []
        for command, ending, expands in documents:
            rows = []
            while (row := self.take(r"[^\n]*\n?")) and row.strip() != ending:
                rows.append(row)
            command.stdin = "".join(rows).removesuffix("\n")
            if expands:
                self._substitutions_in(command.stdin, command.cwd, depth)


class _ListReader:
    """Reads commands up to the end of the text, or of the substitution that holds them."""

    def __init__(self, text: _Text, cwd: str, depth: int) -> None:
        self._text, self._cwd, self._depth = text, cwd, depth
        self._command = Command(cwd, depth > 0, None)
        self._groups: list[tuple[str, Command]] = []  # each open one, with the word that opened it
        self._in_pattern = False  # of a `case`

    def read(self) -> None:
        text, token_at = self._text, re.compile(_TOKEN).match
        while (token := token_at(text.line, text.at)) and (kind := token.lastgroup):
            start, text.at = token.span(kind)
            if start == len(text.line):
                break
            if kind == "plain" and self._takes_as_it_is(token[kind]):
                self._command.words.append(token[kind])
                self._command.end = text.at
            elif kind == "redirect":
                self._redirect(token[kind], start)
            elif kind == "operator":
                if not self._operator(token[kind], start):
                    break
            elif kind != "comment":
                word = token[kind] or text.word(self._cwd, self._depth)
                text.at = max(text.at, start + 1)
                if not self._keyword(text.line[start : text.at], start):
                    self._add_word(word, start)
        self._end_command("")

    def _takes_as_it_is(self, word: str) -> bool:
        """Most words are arguments that are no syntax, assignment or home folder."""
        is_argument = bool(self._command.words) and not self._in_pattern
        return is_argument and word[0] not in "{~" and "=" not in word

    def _extend(self, start: int) -> None:
        self._command.start = self._command.start if self._command.end else start
        self._command.end = self._text.at

    def _end_command(self, operator: str) -> None:
        command = self._command
        if not command.end:
            return
        command.then = operator
        self._text.commands.append(command)
        if command.words[:1] in (["cd"], ["pushd"]) and len(command.words) > 1:
            moved = os.path.normpath(os.path.join(self._cwd, command.words[-1]))
            self._cwd = moved[:_MAX_PATH_CHARS]
        source = command if operator in ("|", "|&") else None
        self._command = Command(self._cwd, self._depth > 0, source)

    def _open_group(self, opener: str, start: int) -> None:
        if self._command.words[:1] in (["time"], ["function"]):
            self._command.words.clear()
        elif self._command.words:
            self._end_command(";")
        self._extend(start)
        self._groups.append((opener, self._command))
        self._command = Command(self._cwd, self._depth > 0, None)

    def _close_group(self, closer: str) -> None:
        self._end_command(closer)
        opener, self._command = self._groups.pop()
        self._command.end = self._text.at
        if opener == "(":
            self._cwd = self._command.cwd

    def _keyword(self, raw: str, start: int) -> bool:
        """Whether this word is the shell's own syntax, which is then followed."""
        words = self._command.words
        if self._in_pattern and raw != "esac":
            return True
        if words and not (raw == "{" and words[0] in ("time", "function")):
            return False
        if raw in _OPENERS:
            self._open_group(raw, start)
            self._in_pattern = raw == "case"
            return raw not in ("for", "select")  # Their lists may name files.
        if raw in _CLOSERS and self._groups:
            self._in_pattern = False
            self._close_group(raw)
            return True
        if raw in _KEYWORDS:
            self._end_command(";")
        return raw in _KEYWORDS

    def _operator(self, operator: str, start: int) -> bool:
        """False at the bracket that ends a substitution."""
        text, words = self._text, self._command.words
        if operator == "\n":
            text.read_documents(self._depth)
        if self._in_pattern:
            self._in_pattern = operator != ")"
        elif words[:1] == ["[["] and "]]" not in words[-1:] and operator not in ("\n", ";"):
            self._add_word(operator, start)
        elif operator == "(":
            text.at = start
            if text.arithmetic(self._cwd, self._depth):
                self._extend(start)
            elif text.take(r"\([ \t]*\)"):
                words.clear()  # a function's name
            else:
                text.at += 1
                self._open_group(operator, start)
        elif operator == ")" and self._groups:
            self._close_group(operator)
        elif operator == ")" and self._depth:
            return False
        else:
            self._end_command(operator)
            is_in_case = bool(self._groups) and self._groups[-1][0] == "case"
            self._in_pattern = is_in_case and operator in (";;", ";&", ";;&")
        return True

    def _redirect(self, operator: str, start: int) -> None:
        text, command = self._text, self._command
        text.take(r"[ \t]*")
        target_at = text.at
        target = text.word(self._cwd, self._depth)
        self._extend(start)
        if "<<<" in operator:
            command.stdin = _filled_in(target, text.variables)
        elif "<<" in operator:
            text.expect_document(command, target, text.line[target_at : text.at] == target)
        elif operator in ("<", "0<"):
            command.input = _filled_in(target, text.variables)
        elif ">" in operator and not (operator[-1] == "&" and (target.isdigit() or target == "-")):
            command.outputs.append(_filled_in(target, text.variables))

    def _add_word(self, word: str, start: int) -> None:
        self._extend(start)
        words, variables = self._command.words, self._text.variables
        word = _filled_in(word, variables)
        name, equals, value = word.partition("=")
        assigns = bool(equals) and name.removesuffix("+").isidentifier()
        if assigns and (not words or words[0] == "export"):
            variables[name] = _at_home(value) if len(value) < _MAX_PATH_CHARS else ""
        if words or not assigns:
            words.append(word)


def _filled_in(word: str, variables: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[3]) or match[2] or match[0]

    if "$" in word:
        pattern = r"\$\{(\w{1,80})(?::?-([^}]{0,200}))?\}|\$(\w+)"
        for _ in ("the word", "a default inside it"):
            word = re.sub(pattern, value, word, count=50)
    return _at_home(word)


def _at_home(word: str) -> str:
    return os.path.expanduser(word) if word.startswith("~/") or word == "~" else word
