"""Write the plugin's files that repeat the package: its hooks, its version and its worker."""

import json
from pathlib import Path

from plateau_bridge.hosts.claude_code.hooks import EVENTS
from plateau_bridge.hosts.claude_code.settings import PLUGIN
from plateau_bridge.hosts.json_settings import hook_groups
from plateau_core.agency.contract import contract
from plateau_core.version import VERSION

ROOT = Path(__file__).resolve().parents[1]

# `sh` exits 2 for a script that is gone, which the host would read as "block".
_COMMAND = 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh" || true'
_ABOUT = (
    "Know when your agent's work is done, see what it did, and hand it to a fresh session."
    " Needs plateau-tui on PATH."
)
_AUTHOR = {"name": "The plateau-tui authors"}
_WORKER = """\
---
name: worker
description: Does one bounded step of a Plateau run. Use it only when a /plateau command says to.
tools: Read, Grep, Glob, Edit, Write, Bash
---

"""


def generated_files() -> dict[str, str]:
    name, marketplace = PLUGIN.split("@")
    documents = {
        ".claude-plugin/marketplace.json": {
            "name": marketplace,
            "description": "The Claude Code plugin of plateau-tui.",
            "owner": _AUTHOR,
            "plugins": [{"name": name, "source": "./plugin", "description": _ABOUT}],
        },
        "plugin/.claude-plugin/plugin.json": {
            "name": name,
            "version": VERSION,
            "description": _ABOUT,
            "author": _AUTHOR,
            "license": "Apache-2.0",
        },
        "plugin/hooks/hooks.json": {"hooks": hook_groups(EVENTS, _COMMAND)},
    }
    files = {path: json.dumps(value, indent=2) + "\n" for path, value in documents.items()}
    return {**files, "plugin/agents/worker.md": f"{_WORKER}{contract('worker')}\n"}


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).write_text(text, encoding="utf-8")
