"""Identifiers and file names in any text, with no knowledge of its language. On the hook path."""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import lru_cache

from plateau_bridge.model.windows_paths import portable
from plateau_core.root import relative

LONGEST_NAME = 64
_LONGEST_PATH = 240
_GROUP_FOLDER = r"(?<=/)\((\w[\w-]{0,40})\)(?=/)"  # `app/(shop)/page.tsx`

# Without a folder, `order.total` and `order.rb` look alike: only a known ending makes a file name.
_FILE_ENDINGS = frozenset(
    """
    py pyi ipynb js jsx mjs cjs ts tsx mts cts vue svelte astro go rs java kt kts scala groovy
    gradle c h cc cpp cxx hpp hh cs fs swift mm rb rake erb ex exs heex eex erl hrl php pl pm lua
    dart zig nim hs ml mli clj cljs elm jl sh bash zsh ps1 sql proto graphql prisma tf nix cmake
    html css scss less md mdx rst txt json jsonl yaml yml toml ini cfg conf xml csv lock mod
    """.split()  # noqa: SIM905
)
_RANDOM = r"\d[A-Za-z]+\d+[A-Za-z]+\d"
_PATTERN_SIGNS = frozenset("*?$\\{}")
_BARE_FILES = frozenset({"Makefile", "Dockerfile", "Gemfile", "Rakefile", "Justfile"})


class _Separators:
    """Splits at spaces and at these marks. `str.translate` would take ten times as long."""

    def __init__(self, narrow: bytes, wide: str) -> None:
        self._table = bytes.maketrans(narrow, b" " * len(narrow))
        self._wide = wide

    def split(self, text: str) -> list[str]:
        for mark in "" if text.isascii() else self._wide:
            text = text.replace(mark, " ")
        spaced = text.encode("utf-8", "surrogatepass").translate(self._table)
        return spaced.decode("utf-8", "surrogatepass").split()


words = _Separators(b"!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~", "→…—–“”‘’、。「」（）").split
_around_paths = _Separators(b"\"'`(),:;<=>|&!#", "→").split


def is_name(word: str) -> bool:
    """Whether it could be an identifier worth remembering. Hashes and random ids are not."""
    if not 3 <= len(word) <= LONGEST_NAME or not word.isidentifier():
        return False
    return word.isalpha() or not re.search(_RANDOM, word)


def is_compound(word: str) -> bool:
    """`tax_rate`, `taxRate`, `TaxRate`: shapes that prose does not have."""
    if "_" in word.strip("_"):
        return True
    tail = word[1:]
    return not word.isupper() and tail != tail.lower()


def code_names(text: str, limit: int) -> list[str]:
    """The compound identifiers of a piece of code, most used first.

    A plain word may be a keyword, a library's (`Fatalf`, `byte`) or part of a comment. It is a
    name only where `definitions` finds it.
    """
    counts = Counter(words(text))
    likely = [word for word in counts if "_" in word or not word.islower()]
    found = [word for word in likely if len(word) <= LONGEST_NAME and _is_code_name(word)]
    return sorted(found, key=counts.__getitem__, reverse=True)[:limit]


@lru_cache(maxsize=4096)
def _is_code_name(word: str) -> bool:
    return is_compound(word) and is_name(word)


def quoted_code(text: str) -> str:
    """What a page of prose sets between backticks. Outside them, `GitHub` is no identifier."""
    from plateau_core.fences import prose_and_code

    prose, code = prose_and_code(text)
    return "\n".join([code, *re.findall(r"`([^`\n]{1,200})`", prose)])


_KEYWORDS = frozenset(
    """
    while switch catch return function func async await sizeof typeof assert print println printf
    super self this elif else import require test describe expect None True False Some String
    """.split()  # noqa: SIM905
)


def searched_names(pattern: str) -> list[str]:
    """The words that a search pattern asks for, without its regular-expression escapes."""
    found = words(re.sub(r"\\[A-Za-z]", " ", pattern))
    return [word for word in dict.fromkeys(found) if is_name(word) and word not in _KEYWORDS]


def is_file_name(word: str) -> bool:
    folder, _, name = word.rpartition("/")
    stem, _, ending = name.rpartition(".")
    if not stem:
        looks_right = name in _BARE_FILES
    else:
        is_ending = ending.isalpha() and ending.islower() and len(ending) <= 6
        looks_right = ending in _FILE_ENDINGS or (is_ending and bool(folder))
    return (
        looks_right
        and len(word) <= _LONGEST_PATH
        and not word.startswith(("-", "//"))
        and word.isprintable()
        and _PATTERN_SIGNS.isdisjoint(word)
    )


def file_names(text: str, limit: int) -> list[str]:
    """The files that a command, a message or a program's output mentions, in order."""
    if ")/" in text:
        text = re.sub(_GROUP_FOLDER, "\0\\1\1", text)
    likely = [each for each in _around_paths(text) if "." in each or "file" in each]
    return list(dict.fromkeys(filter(None, map(_file_in, likely))))[:limit] if likely else []


@lru_cache(maxsize=4096)
def _file_in(piece: str) -> str:
    """A file's name, less the full stop, bold type or link brackets that prose puts round it."""
    piece = piece.rstrip(".")
    if piece.startswith("**") and piece.endswith("**"):
        piece = piece[2:-2]
    elif piece.startswith("[") and piece.endswith("]"):
        piece = piece[1:-1]
    name = piece.replace("\0", "(").replace("\1", ")")
    return name if is_file_name(name) else ""


def without_paths(text: str) -> str:
    """The parts of a path are not names that the text uses."""
    pieces = re.split(r"([\s:\"'`(),]+)", text)
    kept = [
        piece
        for piece in pieces
        if "/" not in piece and not (is_file_name(piece) if "." in piece else piece in _BARE_FILES)
    ]
    return "".join(kept)


@lru_cache(maxsize=1024)
def project_path(root: str, folder: str, path: str) -> str:
    """A path that was named from `folder`: from the root if it lies under it, else absolute."""
    return relative(root, os.path.normpath(portable(os.path.join(root, folder, path))))
