"""What a piece of source defines and configures. On the hook path.

The rules go by the shape of a line, not by a file's ending, so they also serve languages that
they were not written for. Every repeat is bounded.
"""

from __future__ import annotations

import re

from plateau_bridge.memory.names import is_name

_LONGEST_LINE = 240
_PROSE_ENDINGS = (".md", ".mdx", ".rst", ".txt", ".csv", ".log", ".lock", ".json", ".jsonl")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MODIFIERS = _set(
    "export default declare async pub pub(crate) pub(super) public private protected internal"
    ' static final abstract sealed open override virtual partial unsafe extern "C" inline data'
    " local suspend readonly synchronized case typedef"
)
_DECLARERS = _set(
    "def defp defmacro defmacrop defguard defdelegate defmodule defprotocol defimpl class module"
    " function function* func fn fun sub proc struct enum union trait interface type record object"
    " protocol namespace mod macro_rules! (defn (defn- (defun (define @type @callback contract"
)
_BINDERS = _set("const let var val")
_STATEMENTS = _set(
    "if else elif elsif for foreach while do switch when match with try catch except return throw"
    " raise new await yield assert go defer delete in not and or import from use using print puts"
    " echo unless until select lock function func"
)

_ENVIRONMENT = (
    r"""(?:\benv\.|(?:\benviron(?:\.get)?|[gG]et_?env|LookupEnv|fetch_env!?|env::var"""
    r"""|\bENV(?:\.fetch)?)[(\[]["'])([A-Z][A-Z0-9_]{2,63})"""
)


class Definition:
    __slots__ = ("is_setting", "line", "name")

    def __init__(self, name: str, line: str, *, is_setting: bool) -> None:
        self.name = name
        self.line = line
        self.is_setting = is_setting  # a constant or an environment variable


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_ENDINGS)


def definitions(source: str, limit: int) -> list[Definition]:
    """Each name once, with the line that defines it."""
    found: dict[str, Definition] = {}
    for line in source.splitlines():
        if len(found) >= limit:
            break
        for definition in _defined_by(line[:_LONGEST_LINE]):
            found.setdefault(definition.name, definition)
    return list(found.values())[:limit]


def _defined_by(line: str) -> list[Definition]:
    text = line.strip()
    if not text:
        return []
    found = []
    name = _name_defined(text, at_margin=not line[0].isspace())
    if is_name(name):
        is_constant = name.isupper() or text.startswith(f"@{name} ")
        found.append(Definition(name, text.rstrip(" {:;"), is_setting=is_constant))
    if "env" in text.lower():
        found += [Definition(key, text, is_setting=True) for key in re.findall(_ENVIRONMENT, text)]
    return found


def _name_defined(text: str, *, at_margin: bool) -> str:
    first, _, rest = text.partition(" ")
    is_modified = False
    while first in _MODIFIERS or (first == "const" and rest.startswith(("fn ", "enum "))):
        is_modified = is_modified or first != "case"
        first, _, rest = rest.lstrip().partition(" ")
    if first in _DECLARERS:
        return _declared(first, rest.lstrip())
    if first == "#define":
        return _leading_name(rest.lstrip())
    if first in _BINDERS and "(" not in rest.partition("=")[0]:  # not C's `const char *name(`
        name = _leading_name(rest.removeprefix("mut "))
        return name if at_margin or name.isupper() or "=>" in rest[-5:] else ""
    if first in _STATEMENTS or not (first[:1].isalpha() or first.startswith(("_", "@", "}"))):
        return ""
    return _undeclared(f"{first} {rest}".rstrip(), is_prominent=at_margin or is_modified)


def _declared(keyword: str, rest: str) -> str:
    """The name after a keyword such as `def`, `fn` or `class`."""
    if keyword == "func" and rest.startswith("("):  # a Go method's receiver
        rest = rest.partition(")")[2].lstrip()
    name = _leading_name(rest.lstrip("*"))
    after = rest.lstrip("*")[len(name) :]
    while after.startswith((".", "::")):  # `Shop.Cart`, `self.total`
        qualified = after.lstrip(".:")
        name = _leading_name(qualified)
        after = qualified[len(name) :]
    if keyword in ("struct", "enum", "union") and "(" in after and after.startswith(" "):
        return _function(rest, is_prominent=True)  # C: `struct cart *cart_new(void) {`
    following = after.split()[:1] if after.startswith(" ") else []
    reads_as_prose = bool(following) and following[0].isalpha() and name.islower()
    if reads_as_prose and following[0] not in ("do", "struct", "interface", "when"):
        return ""
    return name


def _undeclared(text: str, *, is_prominent: bool) -> str:
    """Definitions with no keyword: constants, and functions and methods in the manner of C."""
    if text[0] == "@":  # an Elixir module attribute with a literal value
        name, _, value = text[1:].partition(" ")
        return name if value[:1].isdigit() else ""
    if text[0] == "}":  # the end of a C `typedef struct`
        return text[1:].strip(" ;") if is_prominent and text.endswith(";") else ""
    left, equals, right = text.partition("=")
    if equals and "(" not in left and not right.startswith("="):
        names = left.partition(":")[0].split()
        return names[-1] if names and names[-1].isupper() else ""
    return _function(text, is_prominent=is_prominent) if "(" in text else ""


def _function(text: str, *, is_prominent: bool) -> str:
    head = text.partition("(")[0].replace("*", " ").replace("&", " ").split()
    if not head or "." in head[-1] or any(sign in " ".join(head) for sign in "\"'=#"):
        return ""
    tail = text.rpartition(")")[2].strip()
    opens_body = text.endswith(("{", "}")) and ")" in text and "{" in tail
    is_callback = text.count("(") != text.count(")")
    has_type = len(head) > 1 and not head[-2].endswith(":")
    if (opens_body and not is_callback) or (has_type and is_prominent and text[-1] in ");,("):
        name = head[-1].rpartition("::")[2].partition("<")[0]
        return "" if name in _STATEMENTS else name
    return ""


def _leading_name(text: str) -> str:
    match = re.match(r"\w*", text)
    return match[0] if match else ""
