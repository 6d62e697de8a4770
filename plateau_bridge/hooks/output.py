"""The replies of an event's steps as the one output that its host reads. On the hook path."""

from __future__ import annotations

import json

from plateau_bridge.hosts.registry import host_named
from plateau_bridge.model.hook_events import MAX_OUTPUT_CHARS, HookEvent, HookReply
from plateau_core.text import encodable, inert

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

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
        self.refusal = self.refusal or inert(reply.refusal[:_MAX_REFUSAL_CHARS])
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
