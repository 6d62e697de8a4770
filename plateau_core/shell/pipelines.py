"""A gate's command line as pipelines of stages, each from its real program on."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_core.shell.parser import Command, simple_commands
from plateau_core.shell.wrappers import layers


@dataclass(frozen=True)
class Stage:
    """One member of a pipeline. A group or a loop has no `words`, only stages of its own."""

    start: int
    end: int
    words: tuple[str, ...]
    nested: bool = False  # in a substitution

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""


def pipelines(command: str) -> list[list[Stage]]:
    """Every pipeline outside a substitution. A lone command is a pipeline of one."""
    found: dict[Command, list[Stage]] = {}  # by the last member
    for member in simple_commands(command, "", {}):
        if not member.nested:
            before = found.pop(member.piped_from, []) if member.piped_from else []
            before.append(stage_of(member)[0])
            found[member] = before
    return list(found.values())


def commands(command: str) -> list[Stage]:
    """The simple commands outside substitutions, past `X=1`, `env` and `uv run`."""
    stages = (stage for pipeline in pipelines(command) for stage in pipeline)
    return [stage for stage in stages if stage.words and stage.words[0] not in ("for", "select")]


def stage_of(command: Command) -> tuple[Stage, str]:
    """With the folder that its wrappers move it to, if any."""
    words, folder = layers(command.words)[-1]
    return Stage(command.start, command.end, tuple(words), command.nested), folder
