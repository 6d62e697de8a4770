import pytest

from plateau_bridge.hosts.claude_code.calls import call_events
from plateau_bridge.model.events import HOOK, Origin


def call(tool, tool_input, response="", failed=False):
    return call_events(Origin("s", HOOK, "/p"), 1.0, "c", tool, tool_input, response, failed)[0]


def bash(command, stdout="", **fields):
    return call("Bash", {"command": command}, {"stdout": stdout, **fields})


@pytest.mark.parametrize(
    ("command", "kind", "files"),
    [
        ("pytest -q", "test", []),
        ("cd api && CI=1 timeout 60 .venv/bin/python -m pytest -x", "test", []),
        ("uv run --frozen pytest", "test", []),
        ("npm run test:unit", "test", []),
        ("npx vitest run", "test", []),
        ("bundle exec rspec", "test", []),
        ("MIX_ENV=test mix test 2>&1 | tail", "test", []),
        ("./gradlew clean test", "test", []),
        ("go test ./...", "test", []),
        ("pnpm --filter web test", "test", []),
        ("yarn workspace api test", "test", []),
        ("cargo +nightly test", "test", []),
        ("./gradlew :app:test", "test", []),
        ("ruby -Itest test/cart_test.rb", "test", []),
        ("make -C test clean", "command", []),
        ("cat > t.py <<'EOF'\nimport os\nEOF\npytest t.py", "test", []),
        ("pip install pytest", "command", []),
        ("npm install jest", "command", []),
        ("pytest --version", "command", []),
        ('git commit -m "fix; pytest passes"', "command", []),
        ("cat a.py && rm a.py", "command", []),
        ("git log | head -5", "command", []),
        ("git log | grep fix", "command", []),
        ("cat pytest.ini", "read", ["/p/pytest.ini"]),
        ("cd src && sed -n '10,20p' a.py", "read", ["/p/src/a.py"]),
        ('head -n 40 "my file.txt" b.txt 2>/dev/null', "read", ["/p/my file.txt", "/p/b.txt"]),
        ("cat *.py", "read", []),
        ("grep -rn 'a|b' src | head", "search", []),
        ("rg pytest", "search", []),
        ("find . -name '*.py' | xargs grep -l x", "search", []),
        ("sed -i 's/a/b/' a.py", "edit", ["/p/a.py"]),
        ("cat > a.py <<EOF\npytest\nEOF", "edit", ["/p/a.py"]),
        ("", "command", []),
        ("echo 'unclosed", "command", []),
    ],
)
def test_a_command_counts_as_what_it_does(command, kind, files):
    assert (bash(command).kind, list(bash(command).files)) == (kind, files)


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("pytest", "1 failed was expected\n9 passed", False),
        ("cat build.log", "Traceback\nFAILED x\n2 failed", False),
        ("pytest | tail -1", "10 passed, 0 failed", False),
        ("pytest | tail -1", "3 passed, 1 xfailed", False),
        ("cargo test | tail", "test result: ok. 4 passed; 0 failed", False),
        ("mix test | tail", "12 tests, 0 failures", False),
        ("pytest && echo '1 failed'", "1 failed", False),
        ("pytest 2>&1 | tail -1", "1 failed, 9 passed in 0.2s", True),
        ("pytest | tail -1", "\x1b[31m1 error in 0.2s\x1b[0m", True),
        ("mix test | tail", "12 tests, 10 failures", True),
        ("go test ./... || true", "--- FAIL: TestTax", True),
        ("python -m unittest; echo done", "FAILED (failures=1)\ndone", True),
    ],
)
def test_output_decides_only_where_the_exit_status_was_lost(command, output, failed):
    assert bash(command, output).failed is failed


def test_the_host_can_report_a_hidden_failure():
    hidden = bash("./check | tail -1", "boom", hiddenRunFailure="tests")
    assert (hidden.failed, hidden.kind) == (True, "test")


def test_a_search_with_no_match_is_no_failure():
    search = bash("grep x a.py", exitMeaning="no_match")
    assert (search.failed, search.detail) == (False, "no match")


@pytest.mark.parametrize(
    ("error", "detail"),
    [
        ("Exit code 2", "Exit code 2"),
        ("Exit code 1\n# shop/errors\n./a.go:9:2: undefined: x", "./a.go:9:2: undefined: x"),
        ("Exit code 1\nTraceback (most recent call last):\n  raise X\nKeyError: 1", "KeyError: 1"),
        ("Exit code 1\nE   assert 1\nFAILED t.py::a - assert 1", "FAILED t.py::a - assert 1"),
        ("Exit code 101\n Compiling\nerror[E0425]: no x", "error[E0425]: no x"),
    ],
)
def test_a_failure_keeps_its_most_telling_line(error, detail):
    assert call("Bash", {"command": "x"}, error, failed=True).detail == detail


def test_a_failed_edit_keeps_the_error_and_not_the_quoted_code():
    error = "<tool_use_error>String not found.\nString: raise ValueError: x</tool_use_error>"
    assert call("Edit", {"file_path": "a.py"}, error, failed=True).detail == "String not found."


def test_a_read_shown_with_line_numbers_loses_them():
    assert call("Read", {"file_path": "a.py"}, "   1→def a():\n2\t    pass").output == (
        "def a():\n    pass"
    )


@pytest.mark.parametrize("filler", ['"', "'", "\\", "<<a ", "1", "cd a;", "python ", '"\\"', " "])
def test_a_very_long_command_is_read_without_trouble(filler):
    assert bash(filler * 200_000, filler * 200_000).kind == "command"


@pytest.mark.parametrize(
    ("tool", "tool_input", "response", "target"),
    [
        ("ExitPlanMode", {}, {"plan": "\n# Add tax\r\n1. rates"}, "Add tax"),
        ("AskUserQuestion", {"questions": [{"question": "Round up?"}]}, {}, "Round up?"),
        ("AskUserQuestion", {"questions": 3}, {}, "AskUserQuestion"),
    ],
)
def test_a_plan_or_a_question_is_named_by_what_it_says(tool, tool_input, response, target):
    assert call(tool, tool_input, response).target == target
