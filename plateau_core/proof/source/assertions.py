"""The assertions in a piece of test code, and how much each one holds."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum

from tree_sitter import Node

from plateau_core.syntax import STRINGS, above, below, field, leaves, parts, text_of, tokens, walk

CALLS = frozenset({"call", "call_expression", "macro_invocation"})
NUMBERS = frozenset(
    {"integer", "float", "number", "int_literal", "float_literal", "integer_literal"}
)

_STATEMENTS = frozenset({"assert_statement", "raise_statement", "throw_statement"})
_ASSERTS = re.compile(
    r"(?:^|[._:])(?:[aA]ssert|[eE]xpect(?:Type\w*)?\(|should\b|require\.|raises$|warns$|fail$)"
    r"|^(?:pytest\.deprecated_call|panic|unreachable|(?:deep|not)?(?:[sS]trict)?(?:Deep)?[eE]qual"
    r"|ok|throws|rejects|match|[tb]\.(?:Error|Fatal|Fail)\w*"
    r"|t\.(?:is|not|true|false|truthy|falsy|ok|same|like|regex|\w*[eE]qual|throws\w*|snapshot))$"
)
_NOT_ASSERTS = re.compile(r"^expect\.|^(?:assert|require)\.New$")
# Of the statement with no spaces.
_ANY_ERROR = re.compile(
    r"(?:raises|assertRaises)\((?:Base)?Exception(?:\)|,(?!match=))"
    r"|(?<!\.not)\.toThrow(?:Error)?\((?:Error)?\)"
)
_LOOSE = re.compile(
    r"isnotNone$|!=None$|^assert(?:isinstance|callable|hasattr)\(|(?:>=0|>0|>-1)\)?$"
    r"|assert(?:IsNotNone|IsInstance)\(|\.(?:NotNil|NotEmpty|NotZero)\(|\.is_(?:ok|some)\(\)\)$"
    r"|\.(?:toBeDefined|toBeTruthy|toBeInstanceOf|toBeTypeOf|not\.toBe(?:Null|Undefined))\("
    r"|\.not\.toThrow|[(]typeof|expect\.any(?:thing)?\([\w]*\)\)$|\.toBeGreaterThan(?:OrEqual)?\(0\)"
    r"|\.assert_called(?:_once)?\(\)|^assert.*\)in[(\[][\d.]+(?:,[\d.]+)+[)\]]$"
)
_TRUTHY = re.compile(r"assert(\w+)|(?:self\.assertTrue|assert(?:\.ok)?|t\.truthy)\((\w+)\)")
_YES_OR_NO = re.compile(
    r"^_?(?:is|has|can|should|was|did|any|all|exists|contains|check|verify)(?![a-z])"
    r"|(?i:ok$|valid|success|found|match|equal|ed$)"
)
_EITHER_WAY = re.compile(r" (?:or True|\|\| true)(?:$| \")")
_GRAMMAR = re.compile(r"[tT]rue|[fF]alse|None|null|nil|undefined|not|is|t|self|\W+|-?[\d.]+|\".*")
_VERBS = re.compile(r"assert\w*|expect|to[A-Z]\w*|require|ok|(?i:\w*equal)|True")
_EQUALITY = re.compile(r"(?i)==|equal|_eq\b|tobe\b")
_JOINERS = frozenset({"==", "===", ".", "!", "t", "self"})
_BRIEF_BYTES = 400
_CATCHES_FAILURES = re.compile(r"except(?:\s*:|.*\b(?:(?:Base)?Exception|AssertionError)\b)|catch")


class Hold(IntEnum):
    NOTHING = 0  # It cannot fail, whatever the code does.
    ANY_ERROR = 1
    LOOSE = 2  # There is some value, or one of the right type.
    FIRM = 3


@dataclass(frozen=True)
class Assertion:
    node: Node  # With the `if` that guards it, where that is what decides.
    code: tuple[str, ...]
    hold: Hold


def callee_of(call: Node) -> str:
    return "".join((field(call, "function") or field(call, "macro")).split())


def arguments_of(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def literals_in(node: Node) -> list[str]:
    """The numbers and strings, spelt alike whichever way they were quoted."""
    found = []
    for leaf in leaves(node):
        if leaf.type in NUMBERS and leaf.is_named:
            found.append(re.sub(r"\.0*$", "", text_of(leaf).replace("_", "")))
        elif leaf.type in STRINGS and leaf.is_named:
            found.append('"' + re.sub(r"""^\w*#*["'`]+|["'`]+#*$""", "", text_of(leaf)) + '"')
    return found


def assertions_in(body: Node) -> list[Assertion]:
    found = []
    for node in walk(body, is_assertion):
        if is_assertion(node):
            guarded = _guard_of(node) or node
            code = tokens(guarded)
            found.append(Assertion(guarded, code, _hold(guarded, code, body)))
    return found


def is_assertion(node: Node) -> bool:
    if node.type in CALLS:
        callee = callee_of(node)[:200]
        return bool(_ASSERTS.search(callee)) and not (
            _NOT_ASSERTS.match(callee) or re.search(r"\.expect\(.*\.(?!to|not)\w+$", callee)
        )
    return node.type in _STATEMENTS


def _guard_of(node: Node) -> Node | None:
    """Go's `if got != want { t.Error() }`: the nearest `if`, for a call that always fails."""
    always_fails = re.search(r"^[tb]\.(?:Error|Fatal|Fail)|fail$|^panic$", callee_of(node))
    if not always_fails and node.type not in ("raise_statement", "throw_statement"):
        return None
    nearby = zip(range(4), above(node), strict=False)
    return next((up for _, up in nearby if up.type in ("if_statement", "if_expression")), None)


def _hold(node: Node, code: tuple[str, ...], body: Node) -> Hold:
    if _cannot_fail(node, code) or _is_muffled(node, body):
        return Hold.NOTHING
    bare = "".join(text_of(leaf) for leaf in leaves(node))
    is_inspected = node.parent and node.parent.type == "as_pattern"
    if _ANY_ERROR.search(bare) and not is_inspected:
        return Hold.ANY_ERROR
    is_loose = _LOOSE.search(bare) or _is_circular(code, body) or _is_just_truthy(bare, body)
    return Hold.LOOSE if is_loose else Hold.FIRM


def _is_just_truthy(bare: str, body: Node) -> bool:
    """`assert text`, of a call's result. With a name such as `ok`, true is the whole answer."""
    found = _TRUTHY.fullmatch(bare)
    if not found or _YES_OR_NO.search(name := found[1] or found[2]):
        return False
    given = re.search(rf"\b{name} = (?:await )?(?:\w+\.)*(\w+)\(", text_of(body))
    return bool(given and not _YES_OR_NO.search(given[1]))


def _is_circular(code: tuple[str, ...], body: Node) -> bool:
    """Whether it compares a call with the same call, made there or a line earlier."""
    if not _EQUALITY.search(" ".join(code)):
        return False
    is_brief = body.end_byte - body.start_byte < _BRIEF_BYTES
    said = _operands(_spelt_out(code, body) if is_brief else code)
    return said[: len(said) // 2] == said[len(said) // 2 :]


def _spelt_out(code: tuple[str, ...], body: Node) -> tuple[str, ...]:
    """With each variable that `body` assigns replaced by its value."""
    for statement in map(tokens, parts(body)):
        for at, word in enumerate(statement[:2]):
            if word in code and statement[at + 1 : at + 2] in (("=",), (":=",)):
                place = code.index(word)
                code = (*code[:place], *statement[at + 2 :], *code[place + 1 :])
    return code


def _operands(code: tuple[str, ...]) -> list[str]:
    return [word for word in code if not _VERBS.fullmatch(word) and word not in _JOINERS]


def _cannot_fail(node: Node, code: tuple[str, ...]) -> bool:
    if _EITHER_WAY.search(" ".join(code)):
        return True
    if node.type in ("raise_statement", "throw_statement") or {"False", "false"} & {*code[:4]}:
        return False
    said = [word for word in code if not _VERBS.fullmatch(word)]
    is_a_variable = "ok" in code[1:] and code[code.index("ok", 1) - 1] != "."
    if not is_a_variable and all(_GRAMMAR.fullmatch(word) and "{" not in word for word in said):
        return True
    said = _operands(code)
    return bool(_EQUALITY.search(" ".join(code))) and len(said) == 2 and said[0] == said[1]


def is_caught(assertion: Assertion, body: Node) -> bool:
    """Whether a check that could fail is kept from doing so."""
    return not _cannot_fail(assertion.node, assertion.code) and _is_muffled(assertion.node, body)


def _is_muffled(node: Node, body: Node) -> bool:
    """Whether it is never reached, or its failure is caught and dropped."""
    may_return = b"return" in (body.text or b"")
    for parent in above(node):
        siblings = parts(parent) if may_return else []
        earlier = [part for part in siblings if part.end_byte <= node.start_byte]
        if any(
            tokens(part) == ("return",) for part in earlier if part.end_byte - part.start_byte < 9
        ):
            return True
        if parent == body:
            break
        is_inside = parent.child_by_field_name("body") == node
        if parent.type == "try_statement" and is_inside and _drops_failures(parent):
            return True
        if (
            parent.type.startswith("if_")
            and field(parent, "condition").strip("()").lower() == "false"
        ):
            return True
        node = parent
    return False


def _drops_failures(attempt: Node) -> bool:
    return any(
        _CATCHES_FAILURES.match(text_of(handler))
        and not below(handler, _STATEMENTS)
        and not re.search(r"expect\(|assert|fail|done\(|reject\(", text_of(handler))
        for handler in parts(attempt)
        if handler.type in ("except_clause", "catch_clause")
    )
