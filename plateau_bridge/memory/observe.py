"""What one call shows of the project: the files and names it met, and what they define.

Pure but for one look at the disk, and on the hook path. Text is redacted before it is read.
"""

from __future__ import annotations

import os
import re
from functools import lru_cache

from plateau_bridge.memory.names import (
    code_names,
    file_names,
    is_file_name,
    is_name,
    project_path,
    quoted_code,
    searched_names,
    without_paths,
    words,
)
from plateau_bridge.memory.terms import is_common
from plateau_bridge.model.events import EDIT, READ, SEARCH, Call
from plateau_bridge.store.memory_tables import (
    BLAMED,
    EDITED,
    FACT,
    LISTED,
    MATCHED,
    OPENED,
    SYMBOL,
    USED,
)
from plateau_core.errors import PlateauError
from plateau_core.files import read_bytes
from plateau_core.redact import redact
from plateau_core.root import is_inside
from plateau_core.text import clip, encodable, without_colour

MAX_TEXT = 60_000
HIT = "found "  # starts the name of a search hit
_MAX_LINES = 300
_MAX_FILES = 16
_MAX_MENTIONS = 40
_MAX_DEFINITIONS = 60
_MAX_NAMES = 200
_MAX_HITS = 4
_SECRET_FILES = (".env", ".netrc", ".npmrc", ".pypirc", ".pgpass", "id_rsa", "id_ed25519")
_SECRET_ENDINGS = (".env", ".pem", ".key", "credentials")
_PAGES = (".md", ".mdx", ".rst", ".txt", ".adoc")
_GENERATED = frozenset(
    {"node_modules", "site-packages", "__pycache__", ".git", "_build", "dist", "target", ".next"}
)
_GREP = r"""\b(?:[ef]?grep|rg|ag|ack)(?: +(?:-\S+|\d+)){0,9} +("[^"]*"|'[^']*'|[^\s|;&]+)"""
_GREP_CUES = ("grep ", "rg ", "ag ", "ack ")
_NUMBERED = r"(?:\d+[:-]|--$)"
_HIT = r"([^\s:]{1,240}?)(?::(\d+):|-(\d+)-|:|$)"

_is_inside = lru_cache(maxsize=64)(is_inside)  # an import asks it of every call


class Sighting:
    __slots__ = ("defined", "how", "names", "path")

    def __init__(self, path: str, how: str, names: list[str], defined: list[str]) -> None:
        self.path = path
        self.how = how
        self.names = [name for name in dict.fromkeys(names) if name not in defined]
        self.defined = defined


class Observed:
    __slots__ = ("kind", "name", "path", "text")

    def __init__(self, kind: str, path: str, name: str, text: str) -> None:
        self.kind = kind
        self.path = path
        self.name = name
        self.text = clip(text, 240)


def readable(text: str) -> str:
    """Its first lines, with no secrets. It is cut between lines, as half a key is still a leak."""
    if len(text) > MAX_TEXT:
        text = text[:MAX_TEXT].rpartition("\n")[0]
    return redact(without_colour(encodable(text))) if text else ""


class Observation:
    def __init__(self, root: str, call: Call, *, learn_from_reads: bool = True) -> None:
        self.sightings: list[Sighting] = []
        self.findings: list[Observed] = []
        self.asked: list[str] = []  # the identifiers in the call's own input
        self.output = ""  # redacted; kept for a command only
        # A session that was recorded elsewhere names its files from its own folder.
        is_here = not call.cwd or _is_inside(root, call.cwd)
        self._root = root if is_here else encodable(call.cwd)
        self._call = call
        self._command = readable(call.command)
        self._folder = self._working_folder()
        self._reads = learn_from_reads
        if call.files and call.kind == EDIT:
            self._see_edit()
        elif call.files and call.kind == READ:
            self._see_read()
        else:
            self._see_output()

    def _working_folder(self) -> str:
        first, _, rest = self._command.partition(" ")
        moved = rest.replace(";", "&&").partition("&&")[0].strip(" \"'") if first == "cd" else ""
        return os.path.join(encodable(self._call.cwd), "" if "\n" in moved else moved)

    def _path(self, named: str) -> str:
        return project_path(self._root, self._folder, named)

    def _see_edit(self) -> None:
        call = self._call
        replaced = readable(call.replaced)
        written = self._written()
        for path in call.files[:_MAX_FILES]:
            is_known = len(call.files) == 1 and not call.failed
            self._see_source(path, EDITED, *((written, replaced) if is_known else ("", "")))
        first = self.sightings[0]
        named = first.defined[:4] + first.names[:8]
        self.asked = named or code_names(replaced or without_paths(self._command), 8)

    def _written(self) -> str:
        """Of a shell command, only a here-document's own lines are known to be in the file."""
        written = readable(self._call.written)
        ending = re.search(r"<<-? ?['\"]?(\w{1,40})", self._command) if written else None
        return written.partition(f"\n{ending[1]}\n")[0] if ending else written

    def _see_read(self) -> None:
        call = self._call
        if call.failed:
            return
        text = readable(call.output) if self._reads else ""
        self.asked = self._searched()
        if self.asked:  # `cat a.py; grep -rn total .` prints lines of other files too
            text = "\n".join(line for line in text.splitlines() if not _hit_in(line))
        for path in call.files[:_MAX_FILES]:
            self._see_source(path, OPENED, text if len(call.files) == 1 else self._part(path, text))

    def _part(self, path: str, output: str) -> str:
        """One file's share of the output of a command that printed several."""
        if "==> " in output:
            sections = (part.partition(" <==") for part in output.split("==> "))
            return "\n".join(text for name, _, text in sections if self._path(name) == path)
        if path not in self._call.hashes:
            return ""
        try:
            data = read_bytes(os.path.join(self._root, path), 1_000_000) or b""
        except PlateauError:
            return ""
        own = set(data.decode("utf-8", "replace").splitlines())
        return "\n".join(line for line in output.splitlines() if line in own)

    def _see_source(self, path: str, how: str, source: str, replaced: str = "") -> None:
        from plateau_bridge.memory.definitions import Definition, definitions, is_prose

        if _is_secret(path):
            source = replaced = ""
        found = [] if is_prose(path) else definitions(source, _MAX_DEFINITIONS)
        for known, text in self._call.names.items():  # the original's store kept only these
            if is_name(known) and known == redact(known):
                found.append(Definition(known, readable(text), is_setting=known.isupper()))
        for each in found:
            self.findings.append(
                Observed(FACT if each.is_setting else SYMBOL, path, each.name, each.line)
            )
        names = _names_in(path, f"{replaced}\n{source}")
        self.sightings.append(Sighting(path, how, names, [each.name for each in found]))
        if path.endswith(_PAGES):  # a plan names the files that come next
            self._see_mentions(source.splitlines()[:_MAX_LINES], but=path)

    def _searched(self) -> list[str]:
        may_search = any(map(self._command.__contains__, _GREP_CUES))
        patterns = re.findall(_GREP, self._command) if may_search else []
        if not patterns and not self._call.pattern:
            return []
        names = searched_names(" ".join([readable(self._call.pattern), *patterns]))
        return [name for name in names if len(names) == 1 or not is_common(name)][:12]

    def _see_output(self) -> None:
        call = self._call
        self.output = readable(call.output)
        self.asked = self._searched()
        first_line = self._command.partition("\n")[0].partition(" -m ")[0]
        given = [self._path(name) for name in file_names(f"{first_line} {call.within}", 8)]
        given = [path for path in given if path == redact(path)]
        lines = (readable(call.plan) or self.output).splitlines()[:_MAX_LINES]
        if call.kind == SEARCH and not call.failed:
            self._see_search(lines, given)
        else:
            self._see_mentions(lines)
        met = {sighting.path for sighting in self.sightings if sighting.how == MATCHED}
        self.sightings += [Sighting(path, USED, [], []) for path in given if path not in met]

    def _see_search(self, lines: list[str], given: list[str]) -> None:
        hits: dict[str, list[tuple[str, str]]] = {}
        for line in lines:
            if match := _hit_in(line):
                hit = (match[2] or match[3] or "", line[match.end() :])
                hits.setdefault(self._listed(match[1]), []).append(hit)
            elif len(given) == 1 and self._is_hit(line):  # a search of one file does not name it
                number, _, rest = line.partition(":")
                hit = (number, rest) if number.isdecimal() else ("", line)
                hits.setdefault(given[0], []).append(hit)
        for position, (path, found) in enumerate(list(hits.items())[:_MAX_MENTIONS]):
            text = "\n".join(text for _, text in found).strip() if self._reads else ""
            shown = set(words(text))
            matched = [name for name in self.asked if name in shown]
            if not text and self._lists_holders():
                matched = self.asked
            how = MATCHED if self.asked else LISTED
            self.sightings.append(Sighting(path, how, matched + _names_in(path, text), []))
            if text and matched and position < _MAX_HITS:
                self.findings.append(_hit_fact(path, matched, found))

    def _is_hit(self, line: str) -> bool:
        """Whether a line that names no file came from the search, and not another command."""
        if not self.asked or "No such file" in line:
            return False
        is_alone = not any(sign in self._command for sign in (";", "&&", "||", "\n"))
        return is_alone or bool(re.match(_NUMBERED, line))

    def _lists_holders(self) -> bool:
        """Whether the files that a search listed hold its one name, spelled as it was asked."""
        if len(self.asked) != 1:
            return False
        listing = rf"(?:grep|rg) -[rR]?l[rR]? ['\"]?{self.asked[0]}['\"]?(?: [^|;&]*)?"
        return self._call.pattern == self.asked[0] or bool(re.fullmatch(listing, self._command))

    def _listed(self, name: str) -> str:
        """`ls FOLDER` prints bare names."""
        program, *arguments = self._command.partition("|")[0].split() or [""]
        folders = [word for word in arguments if word[0] != "-" and ">" not in word]
        if program == "ls" and len(folders) == 1 and "/" not in name:
            return self._path(name if folders[0] == name else os.path.join(folders[0], name))
        return self._path(name)

    def _see_mentions(self, lines: list[str], but: str = "") -> None:
        """A diff or a search shows a file's own lines. Any other line is only about its file."""
        texts: dict[str, list[str]] = {}
        shown: dict[str, list[str]] = {}
        diffed = ""
        for line in lines:
            if line.startswith("+++ "):
                diffed = line[6:].strip() if line.startswith("+++ b/") else ""
            elif diffed and line.startswith(("+", " ", "@@")):
                shown.setdefault(diffed, []).append(line[:400])
            elif self.asked and (hit := _hit_in(line)) and self._is_found(hit, line[hit.end() :]):
                shown.setdefault(self._path(hit[1]), []).append(line[hit.end() : 400])
            elif "." in line and not line.startswith(("--- ", "diff --git")):
                named = file_names(line[:400], 6)
                for name in named:
                    text = line[:400] if len(named) == 1 else ""
                    texts.setdefault(self._path(name), []).append(text)
        for path in [path for path in shown if _is_own_source(path)][:_MAX_MENTIONS]:
            names = _names_in(path, "\n".join(shown[path])) if self._reads else []
            self.sightings.append(Sighting(path, MATCHED, names, []))
        how = BLAMED if self._call.failed else LISTED
        inside = [path for path in texts if _is_own_source(path) and path != but]
        inside.sort(key=lambda path: "/" not in path)  # `Node.js` and `res.json` are no files
        for path in inside[:_MAX_MENTIONS]:
            names = code_names(without_paths("\n".join(texts[path])), 16)
            self.sightings.append(Sighting(path, how, names, []))

    def _is_found(self, hit: re.Match[str], text: str) -> bool:
        """A compiler also prints `file:line:`, but follows it with a column or a space."""
        is_message = text[:1].isdecimal() or text.startswith((" error", " warning", " note"))
        return bool(hit[2]) and not is_message and any(name in text for name in self.asked)


def _names_in(path: str, text: str) -> list[str]:
    if _is_secret(path):
        return []
    return code_names(quoted_code(text) if path.endswith(_PAGES) else text, _MAX_NAMES)


def _hit_in(line: str) -> re.Match[str] | None:
    """The `file:`, `file:12:` or `file-12-` that a search puts before a line."""
    match = re.match(_HIT, line) if "." in line or "file" in line else None
    return match if match and is_file_name(match[1]) else None


def _is_secret(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(_SECRET_FILES) or name.endswith(_SECRET_ENDINGS)


def _is_own_source(path: str) -> bool:
    """Builds and stack traces name many files that nobody will open."""
    return not path.startswith("/") and _GENERATED.isdisjoint(path.split("/")[:-1])


def _hit_fact(path: str, matched: list[str], found: list[tuple[str, str]]) -> Observed:
    name = matched[0].lower()
    best = [hit for hit in found if name in hit[1].lower()][:2]
    text = " · ".join(f"{number}: {text.strip()}".removeprefix(": ") for number, text in best)
    return Observed(FACT, path, HIT + " ".join(matched[:3]), text)
