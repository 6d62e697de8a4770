"""What the conformance suite needs to know of Gemini CLI."""

import json

from plateau_bridge.hosts.gemini.messages import OUR_REFUSAL
from tests.support.gemini_chat import Chat

CAPTURES = [
    f"host-captures/gemini/{name}"
    for name in ("01-fix-test", "02-subagents", "03-compact", "04-interactive", "07-worker")
]
OWN_WORDS = (
    r"BeforeTool|AfterTool|BeforeAgent|AfterAgent|PreCompress|run_shell_command|llmContent"
    r"|state_snapshot|write_todos|GEMINI_|Gemini CLI"
)


def refusal_in(stdout):
    answer = json.loads(stdout or "{}")
    return answer["reason"].removeprefix(OUR_REFUSAL) if answer.get("decision") == "deny" else ""


def context_in(stdout):
    return json.loads(stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def write_session(root):
    chat = Chat(root)
    chat.prompt("fix the cart")
    chat.shell("pytest -q", "1 failed", status=1)
    chat.call("replace", "Modified.", file_path="cart.py", old_string="old", new_string="new")
    return str(chat.path), lambda: chat.shell("pytest -q", "1 passed")
