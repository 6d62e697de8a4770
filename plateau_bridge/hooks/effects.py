"""What a shell command would write, remove, and ask of Plateau. On the hook path."""

from __future__ import annotations

import os
import re

from plateau_core.root import STATE_DIR, find_root
from plateau_core.shell.parser import Command, simple_commands
from plateau_core.shell.wrappers import WRAPPERS, unwrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_WRITE_EVERY_OPERAND = {"tee", "touch", "truncate", "mkdir", "sponge", "patch", "ed", "ex", "vim"}
_WRITE_THE_LAST = {"cp", "install", "rsync", "ln", "mv"}
_REMOVE = {"rm", "rmdir", "unlink", "shred", "trash"}
_SET_ACCESS = {"chmod", "chown", "chattr"}
_EDIT_IN_PLACE = {"sed", "gsed", "perl", "ruby", "yq"}
_OUTPUT_OPTIONS = {"curl": "-o", "wget": "-O", "sort": "-o", "unzip": "-d"}
_INTERPRETERS = {"python", "node", "ruby", "perl", "deno", "bun", "php", "expect"}
# These run the command line in one of their arguments.
_SHELLS = {"sh", "bash", "zsh", "dash", "fish", "eval", "script", "tmux", "screen", "su", "watch"}
_OURS = {"plateau", "plateau-hook", "plateau-hook-quick"}
_READERS = {"cat", "echo", "printf", "grep", "rg", "ls", "head", "tail", "jq", "pytest"}
_KNOWN = {
    *_WRITE_EVERY_OPERAND | _WRITE_THE_LAST | _REMOVE | _SET_ACCESS | _EDIT_IN_PLACE,
    *_INTERPRETERS | _SHELLS | _OURS | _READERS,
    *(*_OUTPUT_OPTIONS, "git", "find", "dd"),
} - {"install"}  # after a wrapper, `install` is nearly always a package manager's verb
_FIND_FILTERS = {
    *("-name", "-iname", "-path", "-ipath", "-regex", "-iregex"),
    *("-empty", "-size", "-mtime", "-mmin", "-newer", "-perm", "-xtype"),
}
_CODE_WRITES = (
    r"""["'][wax][bt+]?["']|(?<!stdout\.)(?<!stderr\.)\bwrite(?:_text|_bytes|File|FileSync)?\(|"""
    r"\b(?:unlink|rmtree|rmSync|unlinkSync|os\.remove|os\.rename|os\.replace|shutil\.move)\("
)
_CODE_RUNS = r"spawn|subprocess|system\(|exec\w{0,8}\(|popen"
_CODE_WRITING_WORDS = r"write|unlink|rmtree|rmsync|os\.re|shutil\.move"
_MAX_DEPTH = 4
_MAX_MATCHES = 200


class Effects:
    """Paths are absolute."""

    def __init__(self) -> None:
        self.written: list[str] = []
        self.removed: list[str] = []  # with everything under them
        self.swept: list[str] = []  # folders that lose their git-ignored files
        self.stashed: list[str] = []  # folders whose git-ignored files go into a stash
        self.suspected: list[str] = []  # named in a program's text that also writes something
        self.plateau_calls: list[list[str]] = []  # the arguments of each


def effects_of(line: str, cwd: str, environ: Mapping[str, str]) -> Effects:
    reader = _Reader({**environ, "PWD": cwd})
    reader.read_line(line, cwd)
    return reader.effects


def suspect_pattern() -> str:
    """For awk: it matches each line that may have an effect other than by a redirection.

    The line is in lower case, with no quotes or backslashes, and a space at each end.
    """

    def program(names: Iterable[str]) -> str:
        return f"[^a-z0-9_.-]({'|'.join(sorted(names))})[0-9.]*[^a-z0-9_./-]"

    interpreter, writes = program(_INTERPRETERS), f"({_CODE_WRITING_WORDS})"
    options = {
        **{name: option.lower() for name, option in _OUTPUT_OPTIONS.items()},
        "find": "-delete",
        "git": "(checkout|restore|clean|stash)",
        "env": "-[a-z]*s",
    }
    suspects = (
        "plateau[a-z0-9_.-]*[^a-z0-9_./-]|plateau_",
        program({*_WRITE_EVERY_OPERAND, *_WRITE_THE_LAST, *_REMOVE, *_SET_ACCESS, "dd"}),
        f"{program(_EDIT_IN_PLACE)}(.*[^a-z0-9_])?-[ernpl0]*i",
        *(f"{program([name])}(.*[^a-z0-9_])?{option}" for name, option in options.items()),
        f"{interpreter}.*{writes}|{writes}.*{interpreter}",
    )
    return "|".join(suspects)


class _Reader:
    def __init__(self, variables: dict[str, str]) -> None:
        self.effects = Effects()
        self._variables = variables
        self._depth = 0

    def read_line(self, line: str, cwd: str) -> None:
        if self._depth > _MAX_DEPTH:
            return
        self._depth += 1
        for command in simple_commands(line, cwd, self._variables):
            self.effects.written += _paths(command.outputs, command.cwd)
            if words := _unwrapped(command):
                self._read_command(_program(words[0]), words[1:], command)
        self._depth -= 1

    def _read_command(self, program: str, arguments: list[str], command: Command) -> None:
        if program in _OURS:
            self.effects.plateau_calls.append(["hook"] * (program != "plateau") + arguments)
        elif program in _SHELLS:
            self._read_shell(program, arguments, command)
        elif program in _INTERPRETERS:
            self._read_code(arguments, command)
        cwd = command.cwd
        if program == "git":
            cwd, arguments = _past_git_options(cwd, arguments)
        self.effects.written += _paths(_written(program, arguments, cwd), cwd)
        self.effects.removed += _paths(_removed(program, arguments), cwd)
        if program == "git" and arguments[:1] == ["clean"]:
            self.effects.swept += _paths(_swept(arguments[1:]), cwd)
        if program == "git" and arguments[:1] == ["stash"]:
            self.effects.stashed += _paths(_stashed(arguments[1:], cwd), cwd)

    def _read_shell(self, program: str, arguments: list[str], command: Command) -> None:
        lines = [argument for argument in arguments if " " in argument] + [_input_of(command)]
        if program == "eval":
            lines = [" ".join(arguments)]
        elif "plateau" in arguments:
            self.effects.plateau_calls.append(arguments[arguments.index("plateau") + 1 :])
        for line in filter(None, lines):
            self.read_line(line, command.cwd)

    def _read_code(self, arguments: list[str], command: Command) -> None:
        if arguments[:1] == ["-m"] and arguments[1:] and arguments[1].startswith("plateau"):
            self.effects.plateau_calls.append(arguments[2:])
        inline = [word for word in arguments if "(" in word or " " in word]
        code = "\n".join([*inline, _input_of(command)])
        if "plateau" in code and re.search(_CODE_RUNS, code):
            calls = re.findall(r"""\bplateau["', ]{1,6}(\w+)""", code)
            self.effects.plateau_calls += [[verb] for verb in calls]
        if "/" in code and re.search(_CODE_WRITES, code):
            names = re.findall(r"""(?=["']([^"'\n]{1,400})["'])""", code)
            paths = [os.path.expanduser(name) for name in names if "/" in name]
            self.effects.suspected += [os.path.join(command.cwd, path) for path in paths]


def _program(word: str) -> str:
    return os.path.basename(word).rstrip("0123456789.")


def _operands(arguments: list[str]) -> list[str]:
    return [argument for argument in arguments if argument and not argument.startswith("-")]


def _input_of(command: Command) -> str:
    source = command.piped_from
    if source and source.words[:1] in (["echo"], ["printf"]):
        return " ".join(_operands(source.words[1:]))
    return command.stdin or (source.stdin if source else "")


def _unwrapped(command: Command) -> list[str]:
    words = command.words
    if not words or _program(words[0]) not in WRAPPERS:
        return words
    words = unwrapped(words)
    if words[0] in ("npm", "pnpm", "yarn", "bun", "bundle", "conda"):
        return words  # Their own `rm` and `patch` are about packages.
    # An option that the table lacks must not hide the program behind it.
    start = next((i for i, word in enumerate(words) if _program(word) in _KNOWN), len(words))
    is_xargs = command.words[0] == "xargs"
    source = command.piped_from.words if command.piped_from and is_xargs else []
    listed = _find_starts(source[1:]) if source[:1] == ["find"] else _operands(source[1:])
    is_listing = source[:1] in (["find"], ["ls"], ["echo"])
    return words[start:] and words[start:] + (listed if is_listing else [])


def _find_starts(arguments: list[str]) -> list[str]:
    """With a filter, `find` takes only some of what is under each folder."""
    end = next((i for i, word in enumerate(arguments) if word.startswith("-")), len(arguments))
    is_filtered = not _FIND_FILTERS.isdisjoint(arguments)
    return [os.path.join(start, "…") if is_filtered else start for start in arguments[:end]]


def _written(program: str, arguments: list[str], cwd: str) -> list[str]:
    operands = _operands(arguments)
    if program in _WRITE_EVERY_OPERAND:
        return operands
    if program in _SET_ACCESS:
        return operands[1:] or operands
    if program in _WRITE_THE_LAST and len(operands) > 1:
        target = _value_of("-t", arguments) or operands[-1]
        if not os.path.isdir(os.path.join(cwd, target)):
            return [target]
        return [os.path.join(target, os.path.basename(name)) for name in operands if name != target]
    if program in _EDIT_IN_PLACE and any(map(_is_in_place, arguments)):
        return operands[1:]
    if program in _OUTPUT_OPTIONS:
        return [_value_of(_OUTPUT_OPTIONS[program], arguments)]
    if program == "dd":
        return [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    if program == "git" and operands[:1] in (["checkout"], ["restore"], ["mv"]):
        paths = [] if "--staged" in arguments else operands[1:]
        return [path for path in paths if os.path.exists(os.path.join(cwd, os.path.dirname(path)))]
    return []


def _removed(program: str, arguments: list[str]) -> list[str]:
    operands = _operands(arguments)
    if program in _REMOVE:
        return operands
    if program == "mv":
        return [name for name in operands if name != (_value_of("-t", arguments) or operands[-1])]
    if program == "git" and operands[:1] == ["rm"] and "--cached" not in arguments:
        return operands[1:]
    if program == "find" and ("-delete" in arguments or _REMOVE.intersection(arguments)):
        return _find_starts(arguments)
    return []


def _swept(arguments: list[str]) -> list[str]:
    """Where `git clean` takes ignored files too, unless it only looks or has exceptions."""
    letters = "".join(word for word in arguments if word[:1] == "-" and word[:2] != "--")
    spares = any(word.startswith(("--dry-run", "--exclude")) for word in arguments)
    if spares or "n" in letters or "e" in letters or "x" not in letters.lower():
        return []
    return _operands(arguments) or ["."]


def _past_git_options(cwd: str, arguments: list[str]) -> tuple[str, list[str]]:
    while len(arguments) > 1 and arguments[0].startswith("-"):
        if arguments[0] == "-C":
            cwd = os.path.join(cwd, arguments[1])
        arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
    return cwd, arguments


def _stashed(arguments: list[str], cwd: str) -> list[str]:
    """Where `git stash` takes ignored files too: with no path, the whole worktree."""
    takes_all, operands, words = False, [], iter(arguments)
    for word in words:
        if short := re.fullmatch(r"-([a-ln-zA-Z]*)(m.*)?", word, re.DOTALL):
            takes_all = takes_all or "a" in short[1]
        elif not word.startswith("-"):
            operands.append(word)
        takes_all = takes_all or word in ("--all", "--al")
        if word == "--message" or (short and short[2] == "m"):
            next(words, None)
    paths = [] if operands[:1] == ["save"] else operands[operands[:1] == ["push"] :]
    if not takes_all or any(path.startswith(":") and STATE_DIR in path for path in paths):
        return []
    return [path for path in paths if not path.startswith(":")] or [find_root(cwd)]


def _is_in_place(argument: str) -> bool:
    return argument.startswith("--in-place") or bool(re.match(r"-[Ernpl0]{0,4}i", argument))


def _value_of(option: str, arguments: list[str]) -> str:
    return arguments[arguments.index(option) + 1] if option in arguments[:-1] else ""


def _paths(names: list[str], cwd: str) -> list[str]:
    """A name with a variable that we could not fill in is left out, as it could be anywhere."""
    paths = [os.path.join(cwd, name) for name in names if name and not name.startswith("$")]
    patterns = [os.path.join(cwd, name) for name in names if "*" in name or "?" in name]
    if patterns:
        from glob import iglob
        from itertools import islice

        paths += [path for pattern in patterns for path in islice(iglob(pattern), _MAX_MATCHES)]
    return paths
