"""What a piece of source defines and configures. On the hook path.

The rules go by the shape of a line, not by a file's ending, so they also serve languages that
they were not written for. Every repeat is bounded.
"""

from __future__ import annotations

import re
from functools import lru_cache

from plateau_bridge.memory.names import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LONGEST_LINE = 240
_PROSE_ENDINGS = (
    *(".md", ".mdx", ".mdc", ".rst", ".adoc", ".org", ".tex", ".txt", ".csv", ".tsv", ".log"),
    *(".lock", ".json", ".jsonl", ".svg", ".output", "readme", "license", "changelog"),
)
_COMMENTS = ("//", "* ", "<", ")", "]", '"', "'", "-", "{", ".")  # or no definition, anyway


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MODIFIERS = _set(
    "export default declare async pub pub(crate) pub(super) public private protected internal"
    ' static final abstract sealed open override virtual partial unsafe extern "C" inline data'
    " local suspend readonly synchronized case typedef @Override"
)
_DECLARERS = _set(
    "def defp defmacro defmacrop defguard defdelegate defmodule defprotocol defimpl class module"
    " function function* func fn fun sub proc struct enum union trait interface type record object"
    " protocol namespace mod macro_rules! (defn (defn- (defun (define @type @callback contract"
)
_BINDERS = _set("const let var val")
_GROUPS = ("const (", "var (", "type (")
_RETURN_TYPE = r"(?:static|void|int|char|bool|unsigned|const|struct|\w{1,40}_t)\b[\w *]{0,60}"
_BASIC_TYPES = _set("int int32 int64 uint uint8 uint32 uint64 float64 string bool byte func map")
# What follows the name of a variable or a field that holds a function.
_IS_FUNCTION = r"(?::[^=]{1,80})? = (?:async )?(?:function\b|(?:\([^()]{0,160}\)[^=]{0,60}|\w+ )=>)"
_NO_NAMES = _set("constructor var TEXT INTEGER")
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
    for line in _whole_lines(source):
        if defined := _defined_by(line[:_LONGEST_LINE]):
            for definition in defined:
                found.setdefault(definition.name, definition)
            if len(found) >= limit:
                break
    return list(found.values())[:limit]


def _whole_lines(source: str) -> Iterator[str]:
    """Each line, with what an earlier one says of it: Go's `const (`, or C's return type."""
    group = previous = ""
    for line in _code_lines(source):
        if not group and line[0] in " \t":
            yield line
        elif line in _GROUPS or line.startswith(")"):
            group = line[:-1] if line in _GROUPS else ""
        elif group and line[:1] == "\t" and line[1:2].isalpha():
            yield group + line[1:]
        elif line[:1].isalpha() and "(" in line and re.fullmatch(_RETURN_TYPE, previous):
            yield f"{previous} {line}"
        else:
            yield line
        previous = line


def _code_lines(source: str) -> Iterator[str]:
    """Less the prose of docstrings and block comments. A text may begin inside either."""
    closer = previous = ""
    for line in source.splitlines():
        text = line.strip()
        if closer:
            closer = "" if closer in text else closer
        elif "/*" in text and text.startswith("/*") and "*/" not in text:
            closer = "*/"
        elif '"""' in text and text.count('"""') == 1 and _opens_string(text, previous):
            closer = '"""'
            yield line
        elif text:
            yield line
        previous = text


def _opens_string(text: str, previous: str) -> bool:
    if text == '"""':
        return not previous or previous.endswith((":", "("))
    return text.startswith(('"""', 'r"""', "@")) or text.endswith(('= """', '("""'))


@lru_cache(maxsize=16384)  # most lines are met again, or are as usual as `}`
def _defined_by(line: str) -> list[Definition]:
    text = line.strip()
    found = []
    is_code = not text.startswith(_COMMENTS)
    name = _name_defined(text, at_margin=not line[0].isspace()) if is_code else ""
    if name and is_name(name) and name not in _NO_NAMES:
        is_constant = name.isupper() or text.startswith(f"@{name} ")
        found.append(Definition(name, text.rstrip(" {:;"), is_setting=is_constant))
    if "env" in text.lower():
        found += [Definition(key, text, is_setting=True) for key in re.findall(_ENVIRONMENT, text)]
    return found


def _name_defined(text: str, *, at_margin: bool) -> str:
    if text.startswith("pub(in "):
        text = text.partition(") ")[2]
    first, _, rest = text.partition(" ")
    is_modified = False
    while first in _MODIFIERS or (first == "const" and rest.startswith(("fn ", "enum "))):
        is_modified = is_modified or first != "case"
        first, _, rest = rest.lstrip().partition(" ")
    if text.startswith("typedef ") and text.endswith(";") and "{" not in text:
        named = text.partition("(*")[2] or text.rpartition(" ")[2]
        return _leading_name(named.lstrip("*"))
    if first in _DECLARERS:
        return _declared(first, rest.lstrip())
    if first == "#define" or (first == "#" and rest.startswith("define ") and rest[7:9].isupper()):
        return _leading_name(rest.removeprefix("define ").lstrip())
    if first in _BINDERS and "(" not in rest.partition("=")[0]:  # not C's `const char *name(`
        is_typed = rest.startswith(("char ", "int ", "unsigned ", "struct "))
        words = rest.partition("=")[0].split() if is_typed else [rest.removeprefix("mut ")]
        name = _leading_name(words[-1].lstrip("*"))
        is_function = "=>" in rest[-5:] or _holds_function(rest[len(name) :])
        return name if at_margin or name.isupper() or is_function else ""
    if is_modified and first.startswith("<"):  # Java's `static <T> List<T> copyOf(`
        first, _, rest = f"{first} {rest}".partition("> ")[2].partition(" ")
    if first in _STATEMENTS or not (first[:1].isalpha() or first.startswith(("_", "@", "}"))):
        return ""
    if is_modified and not rest and first.endswith("("):  # a method with a line for each parameter
        return "" if text.startswith("export default") else first[:-1].partition("<")[0]
    return _undeclared(f"{first} {rest}".rstrip(), is_prominent=at_margin or is_modified)


def _holds_function(after_name: str) -> bool:
    return ("=>" in after_name or "function" in after_name) and bool(
        re.match(_IS_FUNCTION, after_name)
    )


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
    is_variable = keyword in ("struct", "enum", "union") and re.match(r" \**\w", after)
    if (is_variable and "{" not in after) or (keyword == "type" and after == ","):
        return ""  # C's `struct stat info;`, or one name of a TypeScript import
    following = after.split()[:1] if after.startswith(" ") else []
    reads_as_prose = bool(following) and following[0].isalpha() and name.islower()
    if keyword == "type" and after.strip() in _BASIC_TYPES:
        return name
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
        if len(names) == 1 and _holds_function(text[len(names[0]) :]):
            owner, _, name = names[0].rpartition(".")
            return name if owner in ("", "exports", "module.exports") else ""
        return names[-1] if names and names[-1].isupper() else ""
    return _function(text, is_prominent=is_prominent) if "(" in text else ""


def _function(text: str, *, is_prominent: bool) -> str:
    head = text.partition("(")[0].replace("*", " ").replace("&", " ").split()
    if not head or "." in head[-1] or any(sign in " ".join(head) for sign in "\"'=#"):
        return ""
    if _reads_as_prose(text, head):
        return ""
    tail = text.rpartition(")")[2].strip()
    opens_body = text.endswith(("{", "}")) and ")" in text and "{" in tail
    is_callback = text.count("(") != text.count(")") or tail.startswith("=>")
    has_type = len(head) > 1 and not head[-2].endswith(":")
    is_signature = text[-1] in ");,(" and has_type and is_prominent
    if (opens_body and not is_callback) or is_signature:
        name = head[-1].rpartition("::")[2].partition("<")[0]
        return "" if name in _STATEMENTS else name
    return ""


def _reads_as_prose(text: str, head: list[str]) -> bool:
    """`When in doubt, ask (politely)`. Code has commas there only between angle brackets."""
    is_punctuated = any(word[-1] in ",.:" for word in head[:-1]) and "<" not in text
    is_aside = text[: text.index("(")].endswith(" ") and len(head) > 2
    return is_punctuated or (is_aside and head[-1].isalpha() and not head[0].isupper())


def _leading_name(text: str) -> str:
    match = re.match(r"\w*", text)
    return match[0] if match else ""
