"""For the type checker alone: each part satisfies its protocol."""

from plateau_bridge.hosts.codex import hooks, launching, setup, transcripts
from plateau_bridge.hosts.protocols import Hooks, Launching, LoggedLimits, Setup, Transcripts

PARTS: tuple[Hooks, Transcripts, Setup, Launching] = (hooks, transcripts, setup, launching)
LIMITS: LoggedLimits = transcripts
