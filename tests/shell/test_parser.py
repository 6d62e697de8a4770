"""The shell parser, against tree-sitter's grammar of Bash and against what the gates need."""

import json
import lzma
import re

import pytest
import tree_sitter_bash
from tree_sitter import Language, Parser

from plateau_core.protected.scripts import named_scripts
from plateau_core.shell.parser import simple_commands
from plateau_core.shell.pipelines import pipelines
from plateau_core.shell.wrappers import unwrapped
from plateau_core.tasks.model import State
from plateau_core.tasks.status import task_status
from plateau_core.tasks.verify import verify
from tests.support.plans import approved, row

BASH = Parser(Language(tree_sitter_bash.language()))
# The grammar has nodes of their own for these, where we have commands.
SYNTAX = {"for", "select", "[", "[[", "export", "local", "declare", "readonly", "unset"}
LINES = [
    "a -x 'b c' \"d e\" f\\ g && h || i; j & k | l |& m",
    "X=1 Y='a b' a >out 2>&1 <in; b 2>>log # c; d",
    "a \\\n  b\nc |\n  d",
    'echo "$(a "b c" | d $(e))" `f g` <(h) \'$(no)\' "\\$(no)"',
    "git commit -m \"$(cat <<'EOF'\nit's (not) `a` command\nEOF\n)\" && b",
    "cat > f <<EOF\n$(a)\nno\nEOF\nb",
    "cat <<-'EOF' | a\n\t$(no)\n\tEOF\nb <<< 'no; no'",
    "if a; then b; elif ! c; then d; else e; fi; while f; do g; done | h",
    "for x in 1 2 $(a); do b; done; for ((i=0; i<3; i++)); do c; done",
    "case $x in a|b) c;; (d) e ;; *) f;; esac; g",
    "(cd x && a) | { b; c; } > out",
    "f() { a; }; function g { b; }; f",
    "[[ -f x && ( a < b || y =~ c|d ) ]] && e; [ -f x ] || g",
    "x=$((1 << 2)); (( x > 1 )) && a ${y:-b c} ${#z}; v=(no no); b",
    "echo $(( ($(a) - 1) / 2 ))",
    "a if then done } b#c $'it\\'s; no'; find . -exec d {} \\;",
]


def nodes(node):
    yield node
    for child in node.children:
        yield from nodes(child)


def literal(node):
    """A word's value, or None if it takes more than removing one pair of quotes."""
    text = node.text.decode()
    if node.type == "raw_string" or re.fullmatch(r'"[^"\\`]*"', text):
        text = text[1:-1]
    elif re.search(r"""['"\\`(]""", text):
        return None
    return None if re.search("[$~]", text) else text


def is_misread(node):
    """The grammar's own faults: it runs on past a line's end, or takes options for a target."""
    if node.type == "file_redirect":
        return len(node.children_by_field_name("destination")) > 1
    parts = node.children if node.type == "command" else []
    gaps = (node.text[a.end_byte - node.start_byte :] for a in parts[:-1])
    return node.has_error or any(re.match(rb"[ \t]*\n", gap) for gap in gaps)


def words_of(node):
    parts = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
    return [literal(part) for part in parts if part.text != b"-"]


def disagreement(line):
    """Commands that the grammar finds and we do not, and the reverse. None if it cannot judge."""
    found = list(nodes(BASH.parse(line.encode()).root_node))
    if any(map(is_misread, found)):
        return None
    # The grammar loses a lone dash before a here-document, so none is compared.
    ours = [[word for word in each.words if word != "-"] for each in simple_commands(line, "/", {})]
    ours, missed = [words for words in ours if words and words[0] not in SYNTAX], []
    commands = [words_of(node) for node in found if node.type == "command"]
    for theirs in sorted(commands, key=lambda words: words.count(None)):
        same = (
            words
            for words in ours
            if len(words) == len(theirs)
            and all(want in (None, word) for want, word in zip(theirs, words, strict=True))
        )
        if match := next(same, None):
            ours.remove(match)
        else:
            missed.append(theirs)
    return missed + ours


@pytest.mark.parametrize("line", LINES)
def test_the_grammar_finds_the_same_commands(line):
    assert disagreement(line) == []


def commands_in(folder):
    for path in folder.rglob("*.jsonl.xz"):
        with lzma.open(path, "rt", encoding="utf-8") as file:
            for entry in (json.loads(line) for line in file if '"Bash"' in line):
                content = entry.get("message", {}).get("content")
                for block in content if isinstance(content, list) else ():
                    if block.get("name") == "Bash" and "command" in block["input"]:
                        yield block["input"]["command"]


def test_the_grammar_finds_the_same_commands_in_real_sessions(reference_data):
    found = {line: disagreement(line) for line in set(commands_in(reference_data("more-sessions")))}
    assert sum(each is not None for each in found.values()) > 0.95 * len(found) > 500
    assert {line: each for line, each in found.items() if each} == {}


def test_a_pipeline_knows_where_its_members_are():
    line = "X=1 a 2>&1 | { b | c; } >out && d $(e | f)"
    found = [[line[stage.start : stage.end] for stage in each] for each in pipelines(line)]
    assert found == [["b", "c"], ["X=1 a 2>&1", "{ b | c; } >out"], ["d $(e | f)"]]


WRAPPERS = [
    "timeout -s KILL 60",
    "timeout -vk5 --signal TERM 1m",
    "env -u FOO",
    "/usr/bin/env -i A=b",
    "stdbuf -oL",
    "stdbuf -o L nice -n 5",
    "sudo -Eu me --",
    "flock -w 3 lock",
    "time -p xargs -I {} -n1",
    "uv run --with rich --python=3.12",
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrappers_options_are_not_taken_for_its_program(wrapper):
    assert unwrapped([*wrapper.split(), "sh", "judge.sh"]) == ["sh", "judge.sh"]


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("env -S 'sh judge.sh'", ["judge.sh"]),
        ("env -C ci sh all", ["ci/all"]),
        ("bash -ec 'sh judge.sh'", ["judge.sh"]),
        ('test "$(sh judge.sh)" = ok', ["judge.sh"]),
        ("for each in *.sh; do sh $each; done", ["judge.sh"]),
        ("(cd ci && true); sh judge.sh", ["judge.sh"]),
        ("mystery --tries 3 judge.sh data.txt", ["judge.sh"]),
        ("mystery --run=ci/all 'python app.py'", ["ci/all", "app.py"]),
        ("mystery -x y python -m tool", ["tool.py", "tool/__main__.py"]),
        ("timeout --unheard-of 5 60 ./ci/all", ["ci/all"]),
        ("shellcheck judge.sh; grep -q x app.py; mystery data.txt absent.sh", []),
    ],
)
def test_no_program_hides_a_script(tmp_path, command, scripts):
    (tmp_path / "ci").mkdir()
    for name, text in {"judge.sh": "", "app.py": "", "data.txt": "", "ci/all": "#!/bin/sh"}.items():
        (tmp_path / name).write_text(text)
    assert named_scripts(str(tmp_path), command) == scripts


@pytest.mark.parametrize("wrapper", ["timeout -s KILL 60", "env -u FOO", "stdbuf -oL", "./again 3"])
def test_a_judge_that_is_bent_behind_a_wrapper_waits_for_a_person(project, wrapper):
    project.write("judge.sh", "exit 1\n")
    project.write("again", '#!/bin/sh\nshift; exec "$@"\n')
    (project.root / "again").chmod(0o755)
    task = approved(project, row("T1", f"{wrapper} sh judge.sh"))
    project.write("judge.sh", "exit 0\n")
    verify(task)
    assert task_status(task).state is State.REVIEW


@pytest.mark.parametrize(
    "gate",
    [
        'sh "$PWD/judge.sh"',
        "sh ${PWD}/judge.sh",
        "sh $(pwd)/judge.sh",
        'sh "$(git rev-parse --show-toplevel)/judge.sh"',
        "sh < judge.sh",
        "timeout 60 bash -s < judge.sh",
        "cat judge.sh | sh",
        "bash <(cat judge.sh)",
        "echo judge.sh | xargs sh",
        "echo judge.sh | xargs -I{} sh {}",
        'for check in j*.sh; do sh "$check" || exit 1; done',
        'sh -c "$(cat judge.sh)"',
        'eval "$(cat judge.sh)"',
    ],
)
def test_a_judge_that_is_not_named_plainly_is_protected_too(project, gate):
    project.write("judge.sh", "exit 1\n")
    task = approved(project, row("T1", gate))
    project.write("judge.sh", "exit 0\n")
    verify(task)
    assert task_status(task).state is State.REVIEW


def test_the_work_stays_free_beside_a_sourced_environment(project):
    project.write("app.py", "")
    gate = 'source "$VIRTUAL_ENV/bin/activate" && ruff check app.py'
    assert named_scripts(str(project.root), gate) == []
