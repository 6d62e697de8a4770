"""Whether each check in a command passed, when a pipe or a later command hid its exit status.

Only a tool's own words for failing count: a warning, or a count of zero, never matches.
On the hook path, so a pattern is compiled only if the output holds one of its cues.
"""

from __future__ import annotations

import re

from plateau_bridge.model.checks import BUILD, LINT, TYPES, Check
from plateau_bridge.model.events import TEST
from plateau_bridge.model.outcomes import edges

OK, FAIL = "ok", "fail"
_ANY = ""  # a script runner or `make` says that something under it failed
# The start of a line, past the `web:build: ` that Turborepo and pnpm put there.
_LINE = r"^(?:\S{1,80}(?: [\w:-]{1,30})?: )?[ \t]{0,20}"
_SOME = r"[1-9]\d{0,8}"
_COUNT = rf"(?<![\w.]){_SOME}"
_FILE = r"\S{1,300}\.\w{1,6}"

# (kind of check, cues in lower case, pattern)
_SIGNS = (
    (
        TEST,
        ("fail", "error", "not ok"),
        rf"(?<![A-Za-z] ){_COUNT} failed\b|{_COUNT} (?:tests? failed|failing|failures?|fail$)\b"
        rf"|{_COUNT} errors?(?: in \d| during collection)|failures?, {_SOME} errors?\b"
        r"|^(?:FAILED|FAIL|--- FAIL:|not ok)(?:\s|$)|^(?:#|ℹ) fail [1-9]|^\(fail\) "
        r"|test result: FAILED|(?:Failures|Errors|Failed): {1,8}[1-9]|^Result: FAIL",
    ),
    (
        TYPES,
        ("error",),
        rf"\berror TS\d+: |\.pyi?:\d+(?::\d+)?(?::| -) error: |{_LINE}Type error: "
        rf"|Found {_SOME} errors? in |^{_SOME} errors?, \d+ warnings?, \d+ inform"
        rf"|svelte-check found {_SOME} error|\[ERROR\] Found {_SOME} error",
    ),
    (
        TYPES,
        ("emitted", ".ex:"),
        r"^done \(warnings were emitted\)|^\S{1,300}\.ex:\d+(?::\d+)?:[a-z]+_[a-z_]+\b",
    ),
    (LINT, ("×", "┃ [", "vet"), r"^  × [A-Z]|^┃ \[[CDFRW]\] |^vet(?:\.exe)?: "),
    (
        LINT,
        ("error",),
        rf"problems? \({_SOME} errors?|{_LINE}\d+:\d+ +error  |Some errors were emitted"
        rf"|{_LINE}Found (?:\d+ warnings? and )?{_SOME} errors?\.|fixed, {_SOME} remaining\)"
        rf"|^Summary: {_SOME} error|{_LINE}error • |FOUND {_SOME} ERRORS?",
    ),
    (
        LINT,
        ("issue", "offense", "found", "reformat", "diff in", "too many", "formatted"),
        rf"^{_SOME} issues?:$|Code style issues found|{_COUNT} offenses? detected(?!.*corrected)"
        rf"|mods/funs, found {_SOME} |^[Ww]ould reformat:? |^Diff in \S+|found too many warnings"
        r"|^\*\* \(Mix\) mix format failed",
    ),
    (
        LINT,
        (".py:", ".go:", ".md", "^-", "failed"),
        r"^\S{1,300}\.py:\d+:\d+: [A-Z]{1,4}\d{3,4}\b|^\S{1,300}\.go:\d+:\d+: .{1,400} \(\w+\)$"
        r"|^\S{1,300}\.mdx?:\d+\S* (?:error )?MD\d{3}/|\^-+\^? SC\d{4}|\.{5}Failed$",
    ),
    (
        BUILD,
        (".go:",),
        r"^\S{1,300}\.go:\d+:\d+: (?!can(?:not)? inline|inlining|leaking|moved)"
        r"(?!.*(?:escapes? to heap|does not escape|\(\w+\)$))",
    ),
    (
        BUILD,
        ("error", "fail", "e: "),
        rf"{_LINE}{_FILE}(?::\d+(?::\d+)?|\(\d+(?:,\d+)?\)) ?: (?:fatal )?error\b"
        rf"|^error(?:\[E\d+\]: |: (?:aborting due|linking with))|^e: (?:file:|/)|^\[error\] /"
        rf"|{_LINE}(?:Failed to compile|error during build|Build failed|ERROR in |✘ \[ERROR\])"
        rf"|compiled with {_SOME} error|Build error occurred|^ERROR: failed to (?:solve|build)"
        r"|^ninja: build stopped|^CMake Error|^collect2: error|^Compilation failed due to warn"
        r"|^\[ERROR\] (?:COMPILATION ERROR|Error: Unable to build)|^SyntaxError: "
        rf"|^{_SOME} errors?(?: generated\.)?$",
    ),
    (
        _ANY,
        ("error", "fail", "err!", "***", "** (", "not found"),
        r"^g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))|^(?:\*\* |\[\w+\] )?BUILD FAIL(?:ED|URE)"
        rf"|^Build FAILED|^error: could not compile |{_LINE}(?:ELIFECYCLE|ERR_PNPM_\w+)\s"
        r"|^npm (?:ERR!|error) |^error Command failed with exit|^error: (?:unrecognized|no such) "
        r"|^error: (?:script \"|Recipe `)|ERROR +run failed|^Failed: +\S+#"
        r"|^== Compilation error|^\*\* \((?:Mix|CompileError)\) "
        r"|^(?:\S{0,20}sh): .{1,80}(?:command not found|: not found$)",
    ),
)


def judge(checks: list[Check], output: str, *, failed: bool, is_alone: bool) -> None:
    """Give each check its outcome.

    `failed` is the whole line's status, and `is_alone` says that nothing else in it could fail.
    """
    text = edges(output).replace("\r\n", "\n").replace("\u2009", " ")
    doubtful = [check for check in checks if failed or check.is_masked]
    accused = _accused(doubtful, text) if doubtful else []
    guilty = [suspects[0] for suspects in accused if len(suspects) == 1]
    unsure = [each for suspects in accused if not set(suspects) & set(guilty) for each in suspects]
    if failed and not accused:
        exposed = [check for check in checks if not check.is_masked]
        guilty = exposed if is_alone and len(exposed) == 1 else []
        # The line may have stopped before it reached them.
        unsure = checks if not guilty else []
    for check in checks:
        was_skipped = check.needs is not None and check.needs.outcome != OK
        if check in guilty:
            check.outcome = FAIL
        elif check in doubtful and (was_skipped or check in unsure or check.is_unseen):
            check.outcome = ""
        else:
            check.outcome = OK
    if accused and not guilty:  # one of several failed, and the last to run is the likeliest
        accused[0][-1].outcome = FAIL


def _accused(checks: list[Check], text: str) -> list[list[Check]]:
    """For each sign of failure in the text, the checks that could have printed it."""
    lowered = text.lower()
    found = []
    for kind, cues, pattern in _SIGNS:
        suspects = _suspects(checks, kind)
        is_cued = suspects and any(cue in lowered for cue in cues)
        if is_cued and re.search(pattern, text, re.MULTILINE):
            found.append(suspects)
    return found


def _suspects(checks: list[Check], kind: str) -> list[Check]:
    """A build may run the tests or a linter, but a passing test may print a compiler's error."""
    own = [check for check in checks if kind in (_ANY, check.kind)]
    kinds = (BUILD,) if kind == TEST else (BUILD, LINT, TYPES)
    return own or [check for check in checks if check.kind in kinds]
