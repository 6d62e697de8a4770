"""Where Claude Code keeps the user's settings, which an approval pins. On the hook path."""

import os


def config_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))
