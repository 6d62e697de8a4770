"""Which session, if any, is running this command."""

import os


def calling_session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")
