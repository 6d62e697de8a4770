"""Programs that run the command after their own options: `env`, `uv run`. On the hook path."""

from __future__ import annotations

import os

from plateau_core.shell.parser import simple_commands

_UV = (
    "-p -w --python --with --with-editable --with-requirements --from --extra --group --only-group"
    " --no-group --package --project --directory --env-file --index --index-url --config-file"
)
_NPX = "-p -w --package --workspace --prefix"
_PNPM = "-C -F --dir --filter --package"
# Each wrapper, and those of its options that take the next word as their value.
_VALUE_OPTIONS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid", "unbuffer", "chronic"), ""),
    **dict.fromkeys(("taskset", "chrt", "cross-env", "bundle exec", "pipenv run", "hatch run"), ""),
    **dict.fromkeys(("uvx", "uv run", "uv tool run"), _UV),
    **dict.fromkeys(("npx", "bunx", "bun x", "npm exec", "yarn exec", "yarn dlx"), _NPX),
    **dict.fromkeys(("pnpm exec", "pnpm dlx"), _PNPM),
    "caffeinate": "-t -w",
    "conda run": "-n -p --name --prefix --cwd",
    "coverage run": "--source --include --omit --rcfile --data-file --context --concurrency",
    "doas": "-u -C",
    "env": "-u -C -P -a --unset --chdir --argv0",
    "exec": "-a",
    "flock": "-w -E --wait --timeout --conflict-exit-code",
    "gtimeout": "-s -k --signal --kill-after",
    "ionice": "-c -n --class --classdata",
    "nice": "-n --adjustment",
    "pdm run": "-p --project --venv",
    "pipx run": "--spec --python --pip-args --index-url",
    "poetry run": "-C -P --directory --project",
    "stdbuf": "-i -o -e --input --output --error",
    "sudo": "-u -g -h -p -r -t -C -D -R -T -U --user --group --host --prompt --chdir",
    "time": "-f -o --format --output",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-a -d -n -s -E -I -L -P --arg-file --delimiter --max-args --max-chars --max-procs",
    "xvfb-run": "-e -f -n -p -s -w --server-args --server-num --auth-file --error-file",
}
# These take one operand first: a time, a lock file, a mask, a priority.
_WITH_AN_OPERAND = ("timeout", "gtimeout", "flock", "taskset", "chrt")
_FOLDER_OPTIONS = ("-C", "--chdir", "--directory", "--dir", "--cwd")
_MAX_LAYERS = 20

WRAPPERS = frozenset(name.partition(" ")[0] for name in _VALUE_OPTIONS)


def unwrapped(words: list[str]) -> list[str]:
    """The command from its real program on."""
    return layers(words)[-1][0]


def layers(words: list[str]) -> list[tuple[list[str], str]]:
    """The command, then what each wrapper runs, with the folder that it is moved to, if any."""
    found = [(words, "")]
    while len(found) < _MAX_LAYERS and (inner := _wrapped(*found[-1])):
        found.append(inner)
    return found


def _wrapped(words: list[str], folder: str) -> tuple[list[str], str] | None:
    if not words:
        return None
    # `./env` is the project's own script, whatever its name.
    program = os.path.basename(words[0]) if words[0].startswith("/") else words[0]
    if program not in WRAPPERS or words[:2] in (["command", "-v"], ["command", "-V"]):
        return None
    names = (" ".join([program, *words[1:count]]) for count in (1, 2, 3))
    if (name := next((name for name in names if name in _VALUE_OPTIONS), None)) is None:
        return None
    rest, options = _past_options(words[name.count(" ") + 1 :], name)
    moved = next((options[option] for option in _FOLDER_OPTIONS if options.get(option)), "")
    if name == "env" and ("-S" in options or "--split-string" in options) and rest:
        split = simple_commands(f"env {rest[0]}", "", {})
        rest = split[-1].words + rest[1:]
    elif name == "coverage run":
        rest = ["python", *["-m"] * ("-m" in options), *rest]
    elif name in _WITH_AN_OPERAND:
        rest = ["sh", *rest[1:]] if rest[1:2] == ["-c"] else rest[1:]
    return (rest, os.path.join(folder, moved) if moved else folder) if rest else None


def _past_options(words: list[str], wrapper: str) -> tuple[list[str], dict[str, str]]:
    """What follows the options and assignments, and each option's value."""
    takes_a_value = _VALUE_OPTIONS[wrapper].split()
    options, at = {}, 0
    while at < len(words):
        name, equals, value = words[at].partition("=")
        if not (name.startswith("-") or (equals and name.isidentifier())):
            break
        at += 1
        if name == "--":
            break
        if name[:1] == "-" and name[:2] != "--":
            # In `-vs KILL` and `-sKILL`, the first letter that takes a value ends the options.
            letters = words[at - 1]
            end = next((n for n, c in enumerate(letters) if f"-{c}" in takes_a_value), None)
            name, value = (f"-{letters[end]}", letters[end + 1 :]) if end else (name, "")
        if name in takes_a_value and not (value or equals) and at < len(words):
            value, at = words[at], at + 1
        options[name] = value
    return words[at:], options
