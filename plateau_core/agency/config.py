"""`plateau-agency --config FILE`: the original's JSON settings."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from plateau_core.errors import PlateauError, StrPath

# The original ranked functions and routes apart. Here they are all files, ranked by their paths.
_SEC_KEYS = ("sec_fn_exact", "sec_pattern", "route_tier1")
_CORE_KEYS = ("core_fn_exact", "core_pattern", "route_tier2")
_USED = {
    "layout": ("source_globs", "max_source_items"),
    "tiers": (*_SEC_KEYS, *_CORE_KEYS),
    "gate_commands": None,
    "setup_command": None,
    "denylist_extra": None,
}


@dataclass(frozen=True)
class AuditConfig:
    source_globs: tuple[str, ...] = ()
    max_items: int | None = None
    sec_pattern: str = ""
    core_pattern: str = ""
    test_command: str = ""
    setup_command: str = ""
    denylist: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()  # keys that have no effect here


@dataclass(frozen=True)
class AuditOptions:
    """What a run of `plateau-agency` stores as its options."""

    config: AuditConfig = AuditConfig()
    target_seconds: float = 7200
    within: str = ""  # such as `packages/api/`, when only that folder is audited
    covered: tuple[str, ...] = ()  # by the original's run that this one continues
    # The rest is for write mode.
    base: str = ""
    commit: str = ""
    pr_cap: int = 8
    dry_run: bool = False

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> AuditOptions:
        try:
            options = cls(**{**stored, "config": AuditConfig(**stored["config"])})
            if not re.fullmatch(r"[0-9a-f]*", options.commit):
                raise ValueError("commit")
        except (KeyError, TypeError, ValueError) as error:
            raise PlateauError(f"damaged ({error})", file="run.json") from error
        return options


def parse_config(stored: object, file: StrPath = "") -> AuditConfig:
    try:
        top = _section(stored, "the file")
        layout, tiers = (_section(top.get(key, {}), key) for key in ("layout", "tiers"))
        gates = _section(top.get("gate_commands", {}), "gate_commands")
        limit = layout.get("max_source_items")
        if limit is not None and (type(limit) is not int or limit < 1):
            raise ValueError("max_source_items must be a whole number above 0")
        return AuditConfig(
            source_globs=_texts(layout, "source_globs"),
            max_items=limit,
            sec_pattern=_tier_pattern(tiers, *_SEC_KEYS),
            core_pattern=_tier_pattern(tiers, *_CORE_KEYS),
            test_command=_command(gates, "module" if "module" in gates else next(iter(gates), "")),
            setup_command=_command(top, "setup_command"),
            denylist=_texts(top, "denylist_extra"),
            unused=_unused(top),
        )
    except ValueError as error:
        raise PlateauError(str(error), file=file) from error


def _section(value: object, name: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must hold a JSON object")
    return value


def _texts(section: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = section.get(key) or []
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text for text in values):
        raise ValueError(f"{key} must hold only text")
    return tuple(values)


def _tier_pattern(section: Mapping[str, Any], names_key: str, *pattern_keys: str) -> str:
    """One expression for a tier: whole names of folders or files, and patterns."""
    parts = [rf"(?:^|/){re.escape(name)}(?:[/.]|$)" for name in _texts(section, names_key)]
    for key in pattern_keys:
        # Case is ignored anyway, and a flag is an error anywhere but at the start.
        parts += [text.removeprefix("(?i)") for text in _texts(section, key)]
        try:
            re.compile("|".join(parts))
        except re.error as error:
            raise ValueError(f"{key} is not a regular expression ({error.msg})") from error
    return "|".join(parts)


def _command(section: Mapping[str, Any], key: str) -> str:
    """A shell line as it is, or an argument list as a shell line."""
    value = section.get(key)
    return value if isinstance(value, str) else shlex.join(_texts(section, key))


def _unused(top: Mapping[str, Any]) -> tuple[str, ...]:
    nested = [
        f"{name}.{key}"
        for name, keys in _USED.items()
        if keys
        for key in top.get(name, {})
        if key not in keys
    ]
    return (*(key for key in top if key not in _USED), *nested)
