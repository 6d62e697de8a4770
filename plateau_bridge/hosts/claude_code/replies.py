"""What hook steps answer, and the one output that Claude Code reads. On the hook path."""

from __future__ import annotations

import json

from plateau_core.text import encodable, inert

# The host swaps anything over 10,000 characters for a short preview.
MAX_OUTPUT_CHARS = 9_500
# Context sent at any other event is dropped or, at a Stop, forces another turn.
_TAKES_CONTEXT = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)
_MAX_MESSAGE_CHARS = 1_000
_MAX_REFUSAL_CHARS = 3_000
_ENVELOPE_CHARS = 100
_ESCAPES_SHARE = 0.04  # JSON spends a second character on each newline and quote


class HookReply:
    """`context` goes to the model (at PreCompact, to the summariser) and `message` to the person.

    `refusal` blocks a Stop or denies a tool call, and tells the model why. Nothing grants one.
    """

    __slots__ = ("context", "message", "refusal")

    def __init__(self, *, context: str = "", message: str = "", refusal: str = "") -> None:
        self.context = context
        self.message = message
        self.refusal = refusal


class Output:
    """The replies to one event. Earlier steps have first call on the room."""

    def __init__(self, event_name: str) -> None:
        self._event_name = event_name
        self._contexts: list[str] = []
        self._message = ""
        self.refusal = ""

    @property
    def room(self) -> int:
        left = MAX_OUTPUT_CHARS - _ENVELOPE_CHARS - len(self.render())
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
        while (excess := len(text := self._format()) - MAX_OUTPUT_CHARS) > 0 and self._contexts:
            if shorter := _shorten(self._contexts.pop(), excess):
                self._contexts.append(shorter)
        return encodable(text)

    def _format(self) -> str:
        name, context = self._event_name, "\n".join(self._contexts)
        if name == "PreCompact" and context:
            # Only plain text reaches the summariser, and the host shows that text to the person.
            return f"{context}\n{self._message}".strip()
        output: dict[str, object] = {"systemMessage": self._message} if self._message else {}
        specific = {"additionalContext": context} if context and name in _TAKES_CONTEXT else {}
        if self.refusal and name == "PreToolUse":
            specific |= {"permissionDecision": "deny", "permissionDecisionReason": self.refusal}
        elif self.refusal and name == "Stop":
            output |= {"decision": "block", "reason": self.refusal}
        if specific:
            output["hookSpecificOutput"] = {"hookEventName": name, **specific}
        return json.dumps(output, ensure_ascii=False) if output else ""


def _shorten(text: str, excess: int) -> str:
    """Less its last lines, but still with its closing tag; nothing if only tags would be left."""
    lines = text.rstrip("\n").split("\n")
    closing = [lines.pop()] if lines[-1].startswith("</") else []
    excess += len("\\n…")
    while lines and excess > 0:
        excess -= len(json.dumps(lines.pop(), ensure_ascii=False))
    return "\n".join([*lines, "…", *closing]) if len(lines) > len(closing) else ""
