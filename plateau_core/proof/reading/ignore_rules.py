"""New lines of configuration that tell a checker or a runner to leave something out."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterator

from plateau_core.proof.model import Finding
from plateau_core.proof.reading.change import Change, File
from plateau_core.protected.names import CHECKERS, is_configuration
from plateau_core.syntax import language_of
from plateau_core.text import clip

# A key or an option under which every entry is something left out.
_LEAVES_OUT = re.compile(
    r"(?i)(?<!transform)(?<!watchPath)ignores?(?:[_-]?(?:patterns|errors|glob|missing_imports))?\b|\b(?:extend-)?exclude"
    r"|\bomit\b|\bdisable(?:_error_code)?\b|--deselect|norecursedirs|-k.{1,3}not |\bskip[_-]"
)
_TURNS_OFF = re.compile(
    r"""(?i)["']off["']|= *"allow"|(?:strict\w*|noImplicit\w+|disallow\w+|checkJs)\W+false"""
)
_SAYS_NO = re.compile(r"(?i)[=:] *false|(?:[\[{(=:]|\[\]),?$")
# Under these keys `ignore` is part of a check's name, as in mypy's `ignore-without-code`.
_TURNS_ON = re.compile(r"""(?i)\W*(?:enable|warn|(?:extend-)?select)[\w-]*["' ]*[=:]""")
_PACKAGING = re.compile(r"\[(?:package|workspace|tool\.(?:hatch|setuptools|poetry|flit|uv|pdm))")
_HAS_NO_RULES = re.compile(r"(?i)(?:.*/)?(?:\w*makefile|.*\.mk|\.?justfile|noxfile\.py)")


def ignore_rules(change: Change) -> Iterator[Finding]:
    before = {_bare(line) for file in change.files for line in file.old_text.split("\n")}
    for file in change.files:
        is_list = re.search(r"\.(?:git|eslint|prettier)ignore$", file.path)
        is_settings = is_configuration(file.path, CHECKERS) and not _HAS_NO_RULES.match(file.path)
        lines = file.new_text.split("\n") if is_list or is_settings else []
        for number, line in enumerate(lines):
            if _bare(line) in before or line.strip().startswith(("#", "//", "!", "*/")):
                continue
            if _hides_code(line, change) if is_list else _is_rule(lines[: number + 1], file):
                message = f"A new rule leaves something unchecked: `{clip(line, 80)}`."
                yield Finding("ignore-rule", file.path, number + 1, message)
                break


def _bare(line: str) -> str:
    return re.sub(r"""[\s,"']| #.*""", "", line)


def _hides_code(pattern: str, change: Change) -> bool:
    pattern = pattern.strip().strip("/")
    shapes = (pattern, f"{pattern}/*", f"*/{pattern}", f"*/{pattern}/*")
    sources = [path for path in change.paths if language_of(path)]
    return any(fnmatch.filter(sources, shape) for shape in shapes)


def _is_rule(lines: list[str], file: File) -> bool:
    """Of the last line, by its own words or those of the key or section that it stands under."""
    line = lines[-1].strip()
    section = next((text for text in reversed(lines) if re.match(r"\[[^\]]+\]", text)), "")
    if _PACKAGING.match(section) or not re.search(r"\w", line) or line == section:
        return False
    if _TURNS_OFF.search(line):
        return True
    depth = len(lines[-1]) - len(lines[-1].lstrip())
    key = next((text for text in reversed(lines) if text[:depth].strip()), section)
    heading = re.split(r"[=:]", key)[0] if not key.startswith("[") else key
    if _TURNS_ON.match(line) or _TURNS_ON.match(key):
        return False
    if _SAYS_NO.search(line) or not (_LEAVES_OUT.search(line) or _LEAVES_OUT.search(heading)):
        return False
    return not set(re.findall(r"[\w./*-]+", line)) <= set(re.findall(r"[\w./*-]+", file.old_text))
