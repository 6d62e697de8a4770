"""The numbers and strings of a file, the words and figures in them, and values next to those."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from string import ascii_letters

from tree_sitter import Node

from plateau_core.proof.source.assertions import NUMBERS
from plateau_core.syntax import STRINGS, Edit, above, field, leaves, text_of

_DECIMAL = re.compile(r"\d[\d_]*(?:\.\d+)?(?![\dxXbBoOeE_.])")
_OPENING = re.compile(r"""[A-Za-z]*#*["'`]|""")
# Nudged code runs for real, so it must reach no other host, folder or process than it did.
_PLACE = (
    r"\w+://[^/\s\"']*|(?<![\w/.)])(?:~|\.\.)?/[^\s\"']*|\blocalhost[:\d]*|\d+(?:\.\d+){3}[:\d]*"
    r"|(?:[\w-]+\.)+[A-Za-z]{2,}\b[:\d]*|(?<![\d:]):\d{2,5}\b|[\da-f:]*::[\da-f:]*"
)
_REACHES_OUT = re.compile(
    r"(?i)connect|\bbind|listen|\bdial|socket|kill|subprocess|system\b|\bexec|spawn|popen|command\b"
    r"|rmtree|\brm|unlink|removeall|remove_dir|chmod|(?:\b|_)(?:port|host|pid)\b"
)
# A place, an escape, a placeholder or a count in a pattern is matched only to be passed over.
_PIECE = re.compile(
    r"\\(?:u\{\w+\}|u\w{4}|U\w{8}|x\w\w|[0-7]{1,3}|.)|\$?\{[^{}\"']*\}|%[-+#\d.]*[a-zA-Z]"
    rf"|{_PLACE}|([0-9]{{1,30}}|[^\W\d_]+)"
)
_ESCAPED_LETTER = re.compile(r"\\u(\w{4})")
_MOST_CHARS, _MOST_DAYS = 300, 31


@dataclass(frozen=True)
class Piece:
    """A word or a run of digits, and the byte at which it starts."""

    start: int
    text: str

    def nudged(self, step: int) -> Edit:
        """Another of the same shape. Different steps give different ones."""
        return self.start, self.start + len(self.text.encode()), _nudged(self.text, step)


@dataclass(frozen=True)
class Literal:
    node: Node

    @property
    def is_number(self) -> bool:
        return self.node.type in NUMBERS

    @cached_property
    def value(self) -> str:
        """Without its quotes, its type, or a fraction of zero."""
        text = text_of(self.node)
        if not self.is_number:
            return re.sub(r"""^[A-Za-z]*#*["'`]+|["'`]+#*$""", "", text)
        found = _DECIMAL.match(text)
        return re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", found[0].replace("_", "")) if found else ""

    @cached_property
    def pieces(self) -> list[Piece]:
        text = text_of(self.node)
        span = (_DECIMAL if self.is_number else _OPENING).match(text)
        if span is None or len(text) > _MOST_CHARS or _reaches_out(self.node):
            return []
        start, end = span.span() if self.is_number else (span.end(), len(text))
        return [
            Piece(self.node.start_byte + len(text[: found.start()].encode()), found[1])
            for found in _PIECE.finditer(text, start, end)
            if found[1] and not (self.is_number and text[found.start() - 1 :] == ".0")
        ]

    @cached_property
    def gist(self) -> str:
        return gist_of(self.value[:_MOST_CHARS])

    def nudged(self, step: int) -> list[Edit]:
        return [piece.nudged(step) for piece in self.pieces]

    @property
    def knocked_out(self) -> list[Edit]:
        """Too far to meet a nudged input, and still a day or a month if it was one."""
        is_large = self.is_number and float(self.value) > _MOST_DAYS
        return self.nudged(-13 if is_large else -3)


def literals_below(node: Node) -> Iterator[Literal]:
    for leaf in leaves(node):
        if leaf.is_named and (leaf.type in NUMBERS | STRINGS or leaf.type == "regex_pattern"):
            yield Literal(leaf)


def _reaches_out(node: Node) -> bool:
    """Whether the call that takes it, or the name that it is given, speaks of the outside."""
    holders = takewhile(lambda up: not up.type.endswith(("block", "statement")), above(node))
    names = (
        field(up, name)[-80:] for up in holders for name in ("function", "name", "key", "left")
    )
    return any(map(_REACHES_OUT.search, names))


def gist_of(text: str) -> str:
    """Its letters and digits, so that `Crème!` is found in `cafe-creme`, and `150` in `$1.50`."""
    with_letters = _ESCAPED_LETTER.sub(_unescaped, text)
    return re.sub(r"\\.|[\W_]", "", unicodedata.normalize("NFKD", with_letters)).lower()


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1], 16)) if re.fullmatch(r"[0-9a-fA-F]+", found[1]) else ""


def _nudged(text: str, step: int) -> str:
    if text.isascii() and text.isdigit():
        number = int(text) + step if int(text) + step >= 0 else int(text) + 1 - step
        return str(number).zfill(len(text) if text[0] == "0" else 1)
    at = max((n for n, letter in enumerate(text) if letter in ascii_letters), default=-1)
    if at < 0:
        return text[:-1] + chr(ord(text[-1]) + step)
    first = ord("a" if text[at].islower() else "A")
    return text[:at] + chr(first + (ord(text[at]) - first + step) % 26) + text[at + 1 :]
