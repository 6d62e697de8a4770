"""Which commands are checks, and how each came out. Most outputs are scripted."""

import shlex
import subprocess
import sys

import pytest

from plateau_bridge.model.command_purpose import describe_command
from plateau_bridge.model.events import Call, Origin


def ran(command, output="", failed=False, **options):
    call = Call(Origin("s1", "hook", "/shop"), 0, "c1", "Bash")
    call.command, call.output, call.failed = command, output, failed
    describe_command(call, **options)
    return call


def outcomes(*arguments, **options):
    return [check.outcome for check in ran(*arguments, **options).checks]


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("cd web && pnpm --filter app typecheck 2>&1 | tail; pnpm test", "types test"),
        ("uv run ruff check . && uv run python -m mypy src", "lint types"),
        ("go build ./... && go vet ./... && golangci-lint run", "build lint lint"),
        ("cargo +nightly clippy; cargo check; cargo fmt --check", "lint build lint"),
        ("./gradlew clean :app:compileJava; mvn -q clean package", "build build"),
        ("make -j 8; make lint test; cmake --build out", "build test build"),
        ("bun run tsc:check; npm run check-types; yarn css:build", "types types build"),
        ("npx eslint@9 .; pnpm turbo run build; bundle exec rubocop", "lint build lint"),
        ("mix compile && mix credo && mix dialyzer", "build lint types"),
        ("npm install; make clean; cargo fmt; prettier --write .; tsc --version", ""),
        ("git commit -m 'make build'; echo tsc; go run . build; npm run build:watch", ""),
    ],
)
def test_the_checks_of_a_line(command, kinds):
    assert [check.kind for check in ran(command).checks] == kinds.split()


def test_a_check_is_named_without_its_surroundings():
    (check,) = ran("cd api && go build ./... 2>&1 | head -5").checks
    assert (check.command, check.folder) == ("go build ./...", "/shop/api")


@pytest.mark.parametrize(
    ("command", "bad", "clean"),
    [
        ("tsc", "a.ts(1,2): error TS2304: Cannot find name 'x'.", "Found 0 errors."),
        ("turbo build", "web:build: Failed to compile.", "web:build: ✓ /api/error 2 kB"),
        ("eslint .", "✖ 3 problems (1 error, 2 warnings)", "✖ 2 problems (0 errors, 2 warnings)"),
        ("pnpm check", "  × This variable is unused.", "Found 4 warnings."),
        ("pnpm lint", "\u2009ELIFECYCLE\u2009 Command failed.", "> biome --error-on-warnings"),
        ("ruff check --fix", "Found 2 errors.", "Found 2 errors (2 fixed, 0 remaining)."),
        ("mypy", "a.py:1: error: Name 'x' is not defined", "a.py:1: note: see the error above"),
        ("pyright", "1 error, 0 warnings, 0 informations", "0 errors, 1 warning, 0 informations"),
        ("flake8", "a.py:1:1: F401 'os' imported but unused", ""),
        ("go build", "./a.go:9:2: undefined: x", "./a.go:9:2: can inline total"),
        ("golangci-lint run", "2 issues:\n* lll: 2", "0 issues."),
        ("cargo build", "error[E0425]: cannot find `x`", "Compiling thiserror\nwarning: unused"),
        ("make", "a.c:3:1: error: expected ';'", "a.c:3:1: warning: unused [-Werror=unused]"),
        ("make", "make: *** [all] Error 2", "make: *** [all] Error 1 (ignored)"),
        ("javac A.java", "  location: class A\n1 error", "1 warning"),
        ("bun test", " 9 pass\n 1 fail", "[Limiter] Task 2 failed: on purpose\n 9 pass\n 0 fail"),
        ("mvn compile", "[INFO] BUILD FAILURE", "[INFO] BUILD SUCCESS"),
        ("./gradlew build", "e: file:///a.kt:3:1 Unresolved", "w: file:///a.kt:3:1 Unused"),
        ("dotnet build", "A.cs(3,1): error CS1002: ; expected", "    0 Error(s)"),
        ("mix compile", "== Compilation error in file a.ex ==", "warning: unused error"),
        ("mix credo", "9 mods/funs, found 1 warning.", "9 mods/funs, found no issues."),
        ("rubocop", "3 files inspected, 2 offenses detected", "no offenses detected"),
        ("shellcheck a.sh", "     ^-- SC2086 (info): Double quote", ""),
        ("npm test", "npm error Missing script: test", "a.ts(1,2): error TS2304: as expected"),
        ("tsc", "bash: line 1: tsc: command not found", ""),
    ],
)
def test_a_piped_check_is_judged_by_its_output(command, bad, clean):
    piped = f"{command} 2>&1 | tail -20"
    assert (ran(piped, bad).failed, outcomes(piped, bad)) == (True, ["fail"])
    assert (ran(piped, clean).failed, outcomes(piped, clean)) == (False, ["ok"])


@pytest.mark.parametrize(("source", "outcome"), [("import os\n", "fail"), ("x = 1\n", "ok")])
def test_a_real_linter_behind_a_pipe(tmp_path, source, outcome):
    (tmp_path / "a.py").write_text(source)
    command = f"{shlex.quote(sys.executable)} -m ruff check --isolated a.py 2>&1 | tail -3"
    done = subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, outcomes(command, done.stdout)) == (0, [outcome])


def test_an_exit_status_of_zero_is_believed():
    assert outcomes("tsc", "a.ts(1,2): error TS2304: from a fixture") == ["ok"]


def test_each_check_of_a_compound_line_has_its_own_outcome():
    type_error = "a.ts(1,2): error TS2304: x"
    assert outcomes("tsc | tail; eslint . | tail", type_error) == ["fail", "ok"]
    assert outcomes("eslint . && tsc && jest", type_error, failed=True) == ["ok", "fail", ""]


def test_what_a_call_does_not_show_has_no_outcome():
    assert outcomes("tsc && git push", "rejected", failed=True) == [""]
    assert outcomes("tsc | grep -c error", "3") == [""]
    assert outcomes("tsc > log.txt; echo done", "done") == [""]
    assert outcomes("tsc", is_finished=False) == [""]
    assert outcomes("cd web && tsc", "anything", failed=True) == ["fail"]
