"""The step that keeps the registry of sessions current. On the hook path."""

from plateau_bridge.sessions.registry import track

__all__ = ["track"]
