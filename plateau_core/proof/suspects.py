"""The literals of the work that may have come from its tests: candidates for an experiment."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from tree_sitter import Node

from plateau_core.proof.model import FileChange
from plateau_core.proof.source.assertions import CALLS, callee_of
from plateau_core.proof.source.functions import functions_in, is_rust_test_code
from plateau_core.proof.source.literals import Literal, literals_below
from plateau_core.protected.names import is_configuration
from plateau_core.syntax import RUST, Source, above, field, line_of, parse, parts, text_of

# Honest code singles these out: calendars, clocks, bytes and round bases.
_NATURAL = {*range(17), 23, 24, *range(28, 32), 59, 60, 100, 360, 365, 366, 1000, 3600, 86400}
_NATURAL |= {2**power - less for power in range(65) for less in (0, 1)}
_HAS_ENDS = re.compile(
    r"(?i)month|day|week|hour|min|sec|len|size|version|base|radix|bit|level|digit|%|\b[a-z]{1,2}\b"
)
_FOR_PEOPLE = re.compile(r"(?i)err|exception|warn|panic|log|print|require|import|deprecat")
_NO_DATA = ("raise_", "throw_", "import_", "use_", "decorator", "attribute_item", "literal_type")
_KEYED = frozenset({"pair", "keyed_element", "switch_case", "expression_case"})
_PATTERNS = frozenset({"case_pattern", "match_pattern"})
_OPERATIONS = frozenset({"comparison_operator", "binary_operator", "binary_expression"})
_EQUALITY = frozenset({"==", "===", "!=", "!==", "in", "not in"})
_ORDER = frozenset({"<", "<=", ">", ">="})
_RESULTS = ("return_", "ternary_", "conditional_", "block", "match_arm", "assignment")
_WRAPPERS = ("unary_", "parenthesized_", "expression_list")
_TABLES = frozenset({"dictionary", "object", "literal_value", "list", "tuple", "set", "array"})
_FILLED_IN = re.compile("interpolation|substitution")
# Several words, an address, a letter outside ASCII, or a figure that does not just end a name.
_SAMPLE = re.compile(r"\w[,&!?]*[ '][,&!? ]*\w|\w@|[^\W\0-\x7f]|\\u|(?<!\w)(?<![A-Za-z]-)\d")
_WELL_KNOWN = re.compile(r"[A-Z\d]*[A-Z]{2}[A-Z\d]*|(?:127|0|255)(?:\.\d+){3}")
_NEAR = 0.03
_MOST_SUSPECTS = 40  # With more, it is a table of real data.


@dataclass(frozen=True)
class Suspect:
    path: str
    source: Source
    literal: Literal

    @property
    def line(self) -> int:
        return line_of(self.literal.node)

    @property
    def is_arbitrary(self) -> bool:
        """Month 12 is singled out for a reason, and a quantity of 12 is not."""
        literal, around = self.literal, next(above(self.literal.node))
        if not (literal.is_number and literal.value.isdigit() and int(literal.value) in _NATURAL):
            return True
        is_singled_out = around.type in _OPERATIONS and _use_of(literal.node) == "selects"
        return is_singled_out and not _HAS_ENDS.search(text_of(around))

    @property
    def is_a_lone_result(self) -> bool:
        """A number that a function gives as it stands: unnamed, and unlike a limit, said once."""
        holder = next(up for up in above(self.literal.node) if not up.type.startswith(_WRAPPERS))
        is_named = holder.type.startswith("assignment") and field(holder, "left").isupper()
        times = self._code_around.count(text_of(self.literal.node))
        is_a_result = holder.type.startswith(_RESULTS) and not is_named
        return self.literal.is_number and is_a_result and times == 1

    @property
    def looks_worked_out(self) -> bool:
        """Too exact to have been chosen, in a function that does sums."""
        is_exact = len(self.literal.gist.strip("0")) > 2 and not self.literal.value.endswith("99")
        return is_exact and not {"*", "/", "//"}.isdisjoint(self._code_around)

    @property
    def _code_around(self) -> tuple[str, ...]:
        around = (f.code for f in functions_in(self.source) if f.node in above(self.literal.node))
        return next(around, ())


def suspects_in(work: Sequence[FileChange], tested: Sequence[Literal]) -> list[Suspect]:
    """Samples of text that a test holds too, and numbers that one holds or that are singled out."""
    found = [each for each in _added(work) if _is_suspect(each.literal, tested)] if tested else []
    is_telling = any(suspect.is_arbitrary for suspect in found)
    return found if is_telling and len(found) <= _MOST_SUSPECTS else []


def _added(work: Sequence[FileChange]) -> Iterator[Suspect]:
    """Less any that only moved, or that stand on a line which the file had."""
    before = Counter(each.value for c in work for each in literals_below(_tree(c.path, c.old).root))
    written = []
    for change in work:
        source, old_lines = _tree(change.path, change.new), set((change.old or "").split("\n"))
        lines = (change.new or "").split("\n")
        for literal in literals_below(source.root):
            if lines[line_of(literal.node) - 1] in old_lines:
                before[literal.value] -= 1
            elif not (source.language == RUST and is_rust_test_code(literal.node)):
                written.append(Suspect(change.path, source, literal))
    for suspect in written:
        before[suspect.literal.value] -= 1
        if before[suspect.literal.value] < 0:
            yield suspect


def _tree(path: str, text: str | None) -> Source:
    is_data = path.endswith(".json") and not is_configuration(path)
    return parse(f"{path}.js" if is_data else path, text or "")


def _is_suspect(literal: Literal, tested: Sequence[Literal]) -> bool:
    if not literal.pieces or _is_no_data(literal.node):
        return False
    is_like = _is_a_tested_number if literal.is_number else _is_a_tested_sample
    return is_like(literal, tested) and not _is_in_a_real_table(literal.node, tested)


def _is_a_tested_number(literal: Literal, tested: Sequence[Literal]) -> bool:
    if literal.value in ("0", "1", "2") or _is_a_status(literal):
        return False
    use = _use_of(literal.node)
    if any(literal.gist == other.gist for other in tested):
        return use != "computes"
    # A narrow range or a tolerance may hide the equality.
    number, others = float(literal.value), (float(o.value or 0) for o in tested if o.is_number)
    is_near = any(abs(number - other) <= number * _NEAR for other in others)
    return use == "selects" or (is_near and bool(use))


def _is_a_tested_sample(literal: Literal, tested: Sequence[Literal]) -> bool:
    if len(literal.gist) < 3 or any(_FILLED_IN.search(p.type) for p in literal.node.children):
        return False
    if _is_a_sample(literal.value):
        return any(literal.gist in other.gist for other in tested)
    # An answer such as `big-order` is made of a sample.
    return any(literal.gist == other.gist and _is_a_sample(other.value) for other in tested)


def _is_a_sample(text: str) -> bool:
    """Unlike a name that programs agree on, such as `--no-color`, `utf-8` or `<![CDATA[`."""
    return bool(_SAMPLE.search(re.sub(r"\\[^u]", " ", text))) and not _WELL_KNOWN.fullmatch(text)


def _is_in_a_real_table(node: Node, tested: Sequence[Literal]) -> bool:
    """One with as many rows that no test tries."""
    row = next((up for up in (node, *islice(above(node), 3)) if _is_a_row(up)), None)
    rows = [{each.gist for each in literals_below(r)} for r in parts(row.parent)] if row else []
    known = {each.gist for each in tested}
    tried = sum(not known.isdisjoint(gists) for gists in rows)
    return 0 < 2 * tried <= sum(map(bool, rows))


def _is_a_row(node: Node) -> bool:
    return node.parent is not None and node.parent.type in _TABLES


def _is_no_data(node: Node) -> bool:
    """A message, a module's name, a type or documentation."""
    if node.parent and node.parent.type == "expression_statement":
        return True
    return any(
        up.type.startswith(_NO_DATA) or (up.type in CALLS and _FOR_PEOPLE.search(callee_of(up)))
        for up in islice(above(node), 4)
    )


def _is_a_status(literal: Literal) -> bool:
    around = " ".join(text_of(up)[:200] for up in islice(above(literal.node), 3))
    return bool(re.fullmatch(r"[1-5]\d\d", literal.value) and re.search("(?i)status|code", around))


def _use_of(node: Node) -> str:
    """Whether a value is compared with it, or worked out from it."""
    for up in above(node):
        if up.type in _OPERATIONS:
            signs = {part.type for part in up.children}
            return "selects" if signs & _EQUALITY else "bounds" if signs & _ORDER else "computes"
        is_key = up.type in _KEYED and node.end_byte <= up.named_children[0].end_byte
        if is_key or up.type in _PATTERNS:
            return "selects"
        if up.type.endswith(("statement", "block", "declaration")):
            break
    return ""
