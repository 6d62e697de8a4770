"""For the type checker alone: each part satisfies its protocol."""

from plateau_bridge.hosts.claude_code import hooks, launching, setup, status_line, transcripts
from plateau_bridge.hosts.protocols import Forking, Hooks, Launching, Setup, StatusLine, Transcripts

PARTS: tuple[Hooks, Transcripts, Setup, Launching, StatusLine, Forking] = (
    hooks,
    transcripts,
    setup,
    launching,
    status_line,
    launching,
)
