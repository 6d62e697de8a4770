"""What the conformance suite needs to know of Claude Code. Each host has a module like this."""

from tests.support.hooks import Answer
from tests.support.transcripts import Transcript

# Folders of the reference data, each with a `hooks.jsonl` and the logs of the same run.
CAPTURES = [
    f"claude-code-captures/{name}" for name in ("01-fix-test", "02-subagents", "03-resume-compact")
]
# Nothing outside the host's folder may hold these.
OWN_WORDS = (
    r"PreToolUse|PostToolUse|UserPromptSubmit|PreCompact|SessionStart|SessionEnd|SubagentStop"
    r"|StopFailure|hookSpecificOutput|tool_input|old_string|TodoWrite|ExitPlanMode|\"Bash\""
    r"|\.claude\b|CLAUDE_(?!AGENT)|Claude Code"
)


def refusal_in(stdout):
    return Answer(stdout).refusal


def context_in(stdout):
    return Answer(stdout).context


def write_session(root):
    """A request, a failing `pytest -q`, and an edit of cart.py from `old` to `new`.

    Returns the transcript's path, and a function that adds a passing `pytest -q` to it.
    """
    transcript = Transcript(root)
    transcript.prompt("fix the cart")
    transcript.bash("pytest -q", "Exit code 1\n1 failed", failed=True)
    transcript.edit("cart.py", new="new", old="old")
    return str(transcript.path), lambda: transcript.bash("pytest -q", "1 passed")
