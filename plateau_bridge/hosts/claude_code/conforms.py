"""For the type checker alone: each part satisfies its protocol."""

from plateau_bridge.hosts.claude_code import hooks, launching, setup, status_line, transcripts
from plateau_bridge.hosts.protocols import Hooks, Launching, Setup, StatusLine, Transcripts

PARTS: tuple[Hooks, Transcripts, Setup, Launching, StatusLine] = (
    hooks,
    transcripts,
    setup,
    launching,
    status_line,
)
