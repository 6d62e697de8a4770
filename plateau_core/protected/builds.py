"""What Maven, Gradle, CMake and Mix files say about tests. The rest of them is free to change."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

_MAVEN = (
    r"(?s)<(skipTests|skipITs|test|testFailureIgnore|testSourceDirectory|testExcludes"
    r"|(?:maven\.test|surefire|failsafe)\.(?!version)[\w.]+)>.*?</\1>"
    r"|<artifactId>maven-(?:surefire|failsafe)-plugin</artifactId>.*?</plugin>"
)
_GRADLE = (
    r"""(?:(?<![\w"'/:.-])(?:tasks\.)?test|\btasks\.\w+[<(]\s*["']?(?:[Tt]est|check))\b"""
    r"|\bexcludedTaskNames\b"
)
_CMAKE = (
    r"(?im)^[ \t]*(?:add_test|enable_testing|set_tests_properties|\w+_(?:discover|add)_tests"
    r"|(?:add_subdirectory|include|set_property|option|set)(?=\s*\(\s*(?:\w+_|c)?test))\b"
)
_MIX = r"""\btest(?:_paths|_pattern|_load_filters|_ignore_filters)?"?:"""


def maven_tests(text: str, _: Collection[str]) -> object:
    live = re.sub(r"(?s)<!--.*?-->|<version>[^<]*</version>", "", text)
    return _normalised(match[0] for match in re.finditer(_MAVEN, live))


def gradle_tests(text: str, _: Collection[str]) -> object:
    live = re.sub(r"(?ms)(?:^|(?<=\s))(?://.*?$|/\*.*?\*/)", "", text)
    return _normalised(_statements(live, _GRADLE))


def cmake_tests(text: str, _: Collection[str]) -> object:
    return _normalised(_statements(re.sub(r"(?s)#\[\[.*?\]\]", "", text), _CMAKE))


def mix_tests(text: str, _: Collection[str]) -> object:
    return _normalised(_statements(re.sub(r"(?m)^\s*#.*", "", text), _MIX, ends=",\n"))


def _statements(text: str, start: str, ends: str = "\n") -> Iterator[str]:
    """From each match to the first of `ends` outside the brackets that it opens."""
    pattern, at = re.compile(start), 0
    while match := pattern.search(text, at):
        depth, at = 0, match.start()
        while at < len(text):
            depth += (text[at] in "([{") - (text[at] in ")]}")
            if depth < 0 or (depth == 0 and text[at] in ends):
                break
            at += 1
        yield text[match.start() : at]
        at = max(at, match.end())


def _normalised(statements: Iterator[str]) -> str:
    lines = (line.strip() for statement in statements for line in statement.splitlines())
    return "".join(f"{line}\n" for line in lines if line)
