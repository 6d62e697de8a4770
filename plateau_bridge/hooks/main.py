"""`plateau-hook` and `plateau hook MODE`: one event in, one answer out, and always exit 0."""

from __future__ import annotations

import gc
import json
import os
import sys

from plateau_bridge.hooks.table import (
    ALWAYS_ON,
    IN_BACKGROUND,
    MODES,
    REPEATABLE,
    START_CONTEXT,
    STEPS,
    step_named,
)
from plateau_bridge.hosts.registry import Host, host_named
from plateau_bridge.model.hook_events import (
    BEFORE_CALL,
    MAX_OUTPUT_CHARS,
    NO_PASS_FLAG,
    SESSION_END,
    SESSION_START,
    SWITCH,
    TICKET_OPTION,
    TURN_END,
    HookEvent,
    HookReply,
    option_in,
)
from plateau_bridge.sessions import hook_log
from plateau_core.errors import PlateauError
from plateau_core.files import decode, parse_json
from plateau_core.looks import OneLook
from plateau_core.text import encodable, inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

MAX_PAYLOAD_BYTES = 128 * 1024 * 1024
_FLAGS = ("--global", "--plugin", "--as-parent", "--cc", "--print", "--write", NO_PASS_FLAG)
_OPTIONS = ("--agent", "--parent", "--query", "--host", TICKET_OPTION)
_USAGE = "An agent runs this, with one hook event as JSON on stdin. See `plateau init --help`.\n"
_MAX_MESSAGE_CHARS = 1_000
_MAX_REFUSAL_CHARS = 3_000
_ENVELOPE_CHARS = 100
_ESCAPES_SHARE = 0.04  # JSON spends a second character on each newline and quote


class Output:
    """The replies to one event. Earlier steps have first call on the room."""

    def __init__(self, event: HookEvent) -> None:
        self._event = event
        self._hooks = host_named(event.host).hooks
        self._contexts: list[str] = []
        self._message = ""
        self.refusal = ""

    @property
    def room(self) -> int:
        left = MAX_OUTPUT_CHARS - _ENVELOPE_CHARS - self._hooks.output_size(self.render())
        return max(int(left * (1 - _ESCAPES_SHARE)), 0)

    def add(self, reply: HookReply) -> None:
        refusals = (self.refusal, inert(reply.refusal[:_MAX_REFUSAL_CHARS]))
        self.refusal = "\n\n".join(filter(None, refusals))
        if reply.message:
            message = f"{self._message}\n{reply.message}".strip()
            self._message = inert(message[:_MAX_MESSAGE_CHARS])
        if reply.context:
            self._contexts.append(reply.context)

    def render(self) -> str:
        """The hook's stdout: nothing at all when there is nothing to say."""
        while (excess := self._excess()) > 0 and self._contexts:
            if shorter := _shorten(self._contexts.pop(), excess, self._hooks.output_size):
                self._contexts.append(shorter)
        return self._format()

    def _format(self) -> str:
        context = "\n".join(self._contexts)
        reply = HookReply(context=context, message=self._message, refusal=self.refusal)
        return encodable(self._hooks.format_reply(self._event, reply))

    def _excess(self) -> int:
        return self._hooks.output_size(self._format()) - MAX_OUTPUT_CHARS


def _shorten(text: str, excess: int, size: Callable[[str], int]) -> str:
    """Less its last lines, but still with its closing tag; nothing if only tags would be left."""
    lines = text.rstrip("\n").split("\n")
    closing = [lines.pop()] if lines[-1].startswith("</") else []
    excess += size("\\n…")
    while lines and excess > 0:
        excess -= size(encodable(json.dumps(lines.pop(), ensure_ascii=False)))
    return "\n".join([*lines, "…", *closing]) if len(lines) > len(closing) else ""


def main() -> None:
    """Every step of the event, or those of the mode if the first argument is one."""
    # The agent waits for this short-lived process, so it skips collecting and tearing down.
    gc.disable()
    arguments = sys.argv[1:]
    if arguments[:1] == ["--statusline"]:
        _serve_status_line(arguments)
    elif arguments and not arguments[0].startswith("-"):
        run_mode(arguments)
    else:
        _serve(None, arguments)
    os._exit(0)


def run_mode(argv: Sequence[str]) -> None:
    _serve(argv[0] if argv else "", argv[1:])


def run_steps(event: HookEvent, steps: Sequence[str] | None = None) -> Output:
    """Run the event's steps in order. One that fails is logged, and the others carry on."""
    output, unlogged = Output(event), ""
    for step in STEPS[event.kind] if steps is None else steps:
        if event.starts_late and step in START_CONTEXT:
            continue
        event.room, event.blocked = output.room, bool(output.refusal)
        try:
            if reply := step_named(step)(event):
                output.add(reply)
        except (Exception, SystemExit) as error:
            unlogged = hook_log.failure(event, step, error) or unlogged
    if unlogged and event.kind == TURN_END:  # once a turn, and not at every call
        output.add(HookReply(message=f"Plateau: a hook could not do its work: {unlogged}"))
    return output


def _serve(mode: str | None, arguments: Sequence[str]) -> None:
    event = None
    try:
        if os.isatty(0) or "--help" in arguments:
            _print(_USAGE)
            return
        raw = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
        host = host_named(option_in(arguments, "--host"))
        event = host.hooks.read_event(_parse(raw), os.environ, _usual_event(host, mode, arguments))
        event.mode, event.arguments = mode or "", tuple(arguments)
        with OneLook():
            _print(run_steps(event, _steps_to_run(event, mode, raw)).render())
    except (Exception, KeyboardInterrupt) as error:
        hook_log.failure(event, mode or "", error)
    finally:
        if event and (event.is_owed or event.option(TICKET_OPTION)):
            from plateau_bridge.hooks import passes

            passes.tidy_up(event)


def _serve_status_line(arguments: Sequence[str]) -> None:
    from plateau_bridge.hooks.status_line import status_line

    raw = b"" if os.isatty(0) else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES)
    try:
        _print(status_line(raw, arguments))
    except BrokenPipeError:
        return  # the host has asked for a newer line


def _parse(raw: bytes) -> dict[str, Any]:
    if not raw.strip():
        raise PlateauError("no event on stdin")
    if len(raw) > MAX_PAYLOAD_BYTES:
        raise PlateauError(f"an event larger than the limit of {MAX_PAYLOAD_BYTES:,} bytes")
    text = raw.decode("utf-8", "replace") if raw.startswith(b'{"') else decode(raw, "stdin")
    payload = parse_json(text, "stdin")
    if not isinstance(payload, dict):
        raise PlateauError("not a JSON object", file="stdin")
    return payload


def _usual_event(host: Host, mode: str | None, arguments: Sequence[str]) -> str:
    """The event that a mode is taken to run on, if its payload names none."""
    if mode not in MODES:
        return ""
    kind = SESSION_END if "--write" in arguments else MODES[mode][0]
    return next(iter(host.event_names(kind)), "")


def _steps_to_run(event: HookEvent, mode: str | None, raw: bytes) -> list[str]:
    steps = _registered_steps(event, mode)
    if not os.path.isdir(event.root):
        return []  # A worktree is removed before its session ends; writing would bring it back.
    if event.environ.get(SWITCH) == "off":
        return [step for step in steps if step in ALWAYS_ON and event.kind != SESSION_START]
    hook_log.note_firing(event)
    if event.kind != BEFORE_CALL or NO_PASS_FLAG in event.arguments or event.option(TICKET_OPTION):
        steps = _in_turn(event, steps)
    if all(step in REPEATABLE for step in steps):
        return steps
    from plateau_bridge.hooks.claims import claim

    return claim(event, raw, steps)


def _in_turn(event: HookEvent, steps: list[str]) -> list[str]:
    """The steps to run, once the session's earlier calls are recorded."""
    from plateau_bridge.hooks import passes

    if ticket := passes.ticket_of(event):
        event.happened_at, event.copies = passes.time_of(ticket), passes.copies_of(event)
        # With no ticket the session has ended, and its transcript has been read.
        steps = [step for step in steps if step in IN_BACKGROUND and event.happened_at]
        if "receipt" in steps:
            __import__("plateau_bridge.ingest.recorder")  # while those ahead are being taken
    try:
        if event.kind != BEFORE_CALL:
            passes.await_receipts(event)
        if event.kind == TURN_END:
            event.unnoted_calls = passes.unnoted_calls(event)
        if event.kind == SESSION_END:
            passes.forget_passes(event)
        elif NO_PASS_FLAG in event.arguments:
            passes.renew_passes(event)
    except (PlateauError, OSError, ValueError):
        pass  # Without a pass, calls only wait longer.
    return steps


def _registered_steps(event: HookEvent, mode: str | None) -> list[str]:
    _check_arguments(event.arguments)
    if mode is not None and mode not in MODES:
        raise PlateauError(f"unknown mode {mode[:40]!r}", fix="run `plateau init`")
    if not event.kind and event.name not in host_named(event.host).hooks.EVENTS:
        raise PlateauError(f"unknown event {event.name[:40]!r}")
    return [step for step in STEPS.get(event.kind, ()) if mode is None or step in MODES[mode][1]]


def _check_arguments(arguments: Sequence[str]) -> None:
    remaining = iter(arguments)
    for argument in remaining:
        if argument in _OPTIONS:
            next(remaining, None)
        elif argument not in _FLAGS and argument.partition("=")[0] not in _OPTIONS:
            raise PlateauError(f"unknown argument {argument[:40]!r}", fix="run `plateau init`")


def _print(text: str) -> None:
    """Unbuffered, so that a closed pipe fails here and not as the interpreter exits."""
    data = text.encode()
    while data:
        data = data[os.write(1, data) :]
