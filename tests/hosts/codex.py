"""What the conformance suite needs to know of Codex."""

from tests.support.codex_logs import CodexLog
from tests.support.hooks import Answer

CAPTURES = [
    f"host-captures/codex/{name}"
    for name in ("01-fix-test", "02-subagents", "03-compact", "04-interactive")
]
OWN_WORDS = r"apply_patch|exec_command|item_completed|rollout-|\.codex\b|CODEX_"


def unpacked(folder, _):
    """Hooks look in the log for an exit code, so their payloads must name the copy."""
    payloads = folder / "hooks.jsonl"
    payloads.write_text(payloads.read_text().replace("/home/dev/.codex", f"{folder}/home/.codex"))
    return folder


def refusal_in(stdout):
    return Answer(stdout).refusal


def context_in(stdout):
    return Answer(stdout).context


def write_session(root):
    log = CodexLog(root)
    log.prompt("fix the cart")
    log.command("pytest -q", "1 failed", status=1)
    log.edit("cart.py", old="old", new="new")
    return str(log.path), lambda: log.command("pytest -q", "1 passed")
