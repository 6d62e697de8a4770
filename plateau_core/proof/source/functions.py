"""The functions of a file, which of them a change touched, and each without its work."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from tree_sitter import Node

from plateau_core.protected.rust import TEST_MARK
from plateau_core.syntax import (
    GO,
    JAVASCRIPT,
    PYTHON,
    RUST,
    Source,
    above,
    attributes,
    below,
    field,
    line_of,
    parse,
    parts,
    text_of,
    tokens,
    walk,
)

_DECLARED = frozenset(
    {"function_definition", "function_declaration", "generator_function_declaration"}
    | {"method_definition", "method_declaration", "function_item"}
)
_ANONYMOUS = frozenset({"arrow_function", "function_expression", "generator_function"})
# What gives an anonymous function its name, and the field that holds it.
_NAMERS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
    "assignment_expression": "left",
    "pair": "key",
    "export_statement": "",
}
_OWNERS = frozenset({"class_definition", "class_declaration", "class", "impl_item", "trait_item"})
_NO_WORK = re.compile(
    r"(?:pass|\.\.\.|return(?: (?:None|nil|null|undefined))?|raise NotImplementedError.*)?"
)
# Entry points and debugging aids, which no test is expected to hold.
_UNTESTED = frozenset({"main", "__repr__"})
_ALWAYS = "Math.random() < 2"  # Unlike `true`, it leaves a type checker nothing to call dead.


@dataclass(frozen=True)
class Function:
    name: str  # With its class or type, as in `Cart.total`.
    node: Node
    body: Node
    is_new: bool = False

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def end_line(self) -> int:
        return self.node.end_point[0] + 1

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def statements(self) -> list[Node]:
        """The body's, less a docstring."""
        if self.body.type not in ("block", "statement_block"):
            return [self.body]
        found = statements_of(self.body)
        is_python = self.node.type == "function_definition"
        return found[1:] if is_python and docstring_of(self.body) else found

    @cached_property
    def code(self) -> tuple[str, ...]:
        return tuple(word for statement in self.statements for word in tokens(statement))

    @property
    def parameters(self) -> set[str]:
        given = self.node.child_by_field_name("parameters")
        given = given or self.node.child_by_field_name("parameter")
        names = {text_of(name) for name in below(given, {"identifier"})} if given else set()
        return names - {"self", "cls"}

    @property
    def does_nothing(self) -> bool:
        return bool(_NO_WORK.fullmatch(" ".join(self.code)))


def statements_of(block: Node) -> list[Node]:
    found = parts(block)
    return parts(found[0]) if found and found[0].type == "statement_list" else found


def docstring_of(block: Node) -> Node | None:
    first = next(iter(parts(block)), None)
    inner = parts(first) if first and first.type == "expression_statement" else []
    return inner[0] if len(inner) == 1 and inner[0].type == "string" else None


def is_rust_test_code(node: Node) -> bool:
    items = (item for item in (node, *above(node)) if item.type.endswith("_item"))
    return any(TEST_MARK.search(attributes(item)) for item in items)


@lru_cache(maxsize=256)
def functions_in(source: Source) -> tuple[Function, ...]:
    """The outermost named functions: one inside another is a part of it."""
    found = []
    for node in walk(source.root, _name_of):
        if (name := _name_of(node)) and (body := node.child_by_field_name("body")):
            found.append(Function(".".join([*_owners(node), name]), node, body))
    return tuple(found)


def _name_of(node: Node) -> str:
    if node.type in _DECLARED:
        return field(node, "name")
    if node.type in _ANONYMOUS and node.parent and node.parent.type in _NAMERS:
        namer = _NAMERS[node.parent.type]
        name = field(node.parent, namer) if namer else "default"
        return re.sub(r"^(?:module\.)?exports\.", "", name).strip("'\"")
    return ""


def _owners(node: Node) -> list[str]:
    if receiver := node.child_by_field_name("receiver"):
        return [text_of(name) for name in below(receiver, {"type_identifier"})[:1]]
    owners = [owner for owner in above(node) if owner.type in _OWNERS]
    names = (field(owner, "name") or field(owner, "type") for owner in reversed(owners))
    return [name.partition("<")[0] for name in names if name]


def touched_functions(path: str, old: str, new: str) -> list[Function]:
    """Those whose code is new: not moved, renamed or reformatted, and no tests."""
    source, before = parse(path, new), functions_in(parse(path, old))
    names = {function.name for function in before}
    # Most are the same to the byte, and need not be read.
    same = {f.node.text for f in before} & {f.node.text for f in functions_in(source)}
    unchanged = {_shape(function) for function in before if function.node.text not in same}
    return [
        replace(function, is_new=function.name not in names)
        for function in functions_in(source)
        if function.node.text not in same
        and _shape(function) not in unchanged
        and not (source.language == RUST and is_rust_test_code(function.node))
    ]


def _shape(function: Function) -> tuple[object, ...]:
    # In Python, moving a line out of a block changes no token.
    blocks = below(function.body, {"block"})[1:]
    is_brief = len(function.code) < 4  # Too little to have been moved here from elsewhere.
    return function.name * is_brief, function.code, *(len(parts(block)) for block in blocks)


def changed_functions(path: str, old: str, new: str) -> list[Function]:
    """The touched functions that have work to take away."""
    return [
        function
        for function in touched_functions(path, old, new)
        if not function.does_nothing and function.short_name not in _UNTESTED
    ]


def emptied(path: str, text: str, function: Function) -> list[str]:
    """The file with `function` returning a zero value at once, in each way that may compile.

    Outside Python the body stays behind the early return, so that no import or variable is unused.
    """
    source, body = parse(path, text), function.body
    if source.language == PYTHON:
        start, end = function.statements[0].start_byte, function.statements[-1].end_byte
        nothing = "return; yield" if below(body, {"yield"}) else "return None"
        return [
            source.edited([(start, end, nothing + "\n" * source.data.count(b"\n", start, end))])
        ]
    if source.language == JAVASCRIPT:
        return [_emptied_javascript(source, function)]
    returns = _go_returns if source.language == GO else _rust_returns
    inside = body.start_byte + 1
    return [
        source.edited([(inside, inside, f" if true {{ {leave} }};")])
        for leave in returns(function.node)
    ]


def _emptied_javascript(source: Source, function: Function) -> str:
    body = function.body
    nothing = "(undefined as never)" if re.search(r"\.[cm]?tsx?$", source.path) else "undefined"
    if body.type != "statement_block":
        start, end = body.start_byte, body.end_byte
        return source.edited([(start, start, f"{_ALWAYS} ? {nothing} : ("), (end, end, ")")])
    is_setter = any(child.type == "set" for child in function.node.children)
    value = "" if is_setter or function.short_name == "constructor" else f" {nothing}"
    after_super = [part.end_byte for part in function.statements if tokens(part)[:1] == ("super",)]
    is_constructor = function.short_name == "constructor" and after_super
    inside = after_super[0] if is_constructor else body.start_byte + 1
    return source.edited([(inside, inside, f"; if ({_ALWAYS}) return{value};")])


def _go_returns(node: Node) -> list[str]:
    result = node.child_by_field_name("result")
    if result is None or result.type != "parameter_list":
        return [f"return *new({text_of(result)})" if result else "return"]
    if any(field(part, "name") for part in parts(result)):
        return ["return"]
    return ["return " + ", ".join(f"*new({field(part, 'type')})" for part in parts(result))]


def _rust_returns(node: Node) -> list[str]:
    """A panic is the last resort: it shows only that some test calls the function."""
    result = field(node, "return_type")
    if not result:
        return ["return;"]
    is_result = re.match(r"[\w:]*Result\b", result)
    value = "Ok(Default::default())" if is_result else "Default::default()"
    return [f"return {value};", "panic!();"]
