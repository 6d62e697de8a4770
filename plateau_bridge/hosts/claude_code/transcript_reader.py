"""A session's events from its transcripts, starting where the last reading stopped."""

from __future__ import annotations

import os

from plateau_bridge.hosts.claude_code.transcript_files import agent_of
from plateau_bridge.hosts.claude_code.transcript_rows import Conversation
from plateau_bridge.hosts.json_lines import read_line
from plateau_bridge.hosts.line_reader import LineReader
from plateau_bridge.model.events import TRANSCRIPT, Call, Event, Origin, Spawn
from plateau_core.files import object_or_empty
from plateau_core.loose import name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TranscriptReader(LineReader):
    def resume(self, state: dict[str, Any]) -> None:
        agent_id = agent_of(self.path)
        about = _about_subagent(self.path) if agent_id else {}
        agent_type = name_of(about, "agentType")
        self.conversation = Conversation(self.session, agent_id, agent_type, state["time"])
        for offset in state.get("open", ()):
            if (line := read_line(self.path, offset)) and line.row:
                self.conversation.read(line.row, offset)
        self.conversation.keep_waiting(state.get("waiting", []))
        self.conversation.time = state["time"]
        origin, call_id = Origin(self.session, TRANSCRIPT), name_of(about, "toolUseId")
        self._spawn = Spawn(origin, 0, call_id, agent_id, agent_type) if call_id else None

    def read(self, row: dict[str, Any], offset: int) -> list[Event]:
        events = self.conversation.read(row, offset)
        if self._spawn and events:
            self._spawn.time = events[0].time
            events, self._spawn = [self._spawn, *events], None
        return events

    def state(self) -> dict[str, Any]:
        return {
            "time": self.conversation.time,
            "open": self.conversation.open_lines(),
            "waiting": self.conversation.waiting_calls(),
        }

    def unfinished(self) -> list[Call]:
        return self.conversation.unfinished()


def _about_subagent(path: str) -> dict[str, Any]:
    """Nothing is lost without it: the spawning call returns the same."""
    return object_or_empty(os.path.splitext(path)[0] + ".meta.json")
