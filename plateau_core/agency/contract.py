"""The three contracts, as the package ships them. On the hook path."""

from __future__ import annotations

import os

ROLES = ("parent", "orchestrator", "worker")


def contract(role: str) -> str:
    path = os.path.join(os.path.dirname(__file__), "contracts", f"{role}.md")
    with open(path, encoding="utf-8") as file:
        return file.read().strip()
