"""Finding the panes, sections and actions that the modules of a package define."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any


def modules_of(package: str) -> Iterator[ModuleType]:
    for found in pkgutil.iter_modules(import_module(package).__path__):
        yield import_module(f"{package}.{found.name}")


def classes_in(module: ModuleType, base: type) -> list[Any]:
    """The subclasses of `base` that `module` itself defines."""
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type) and base in value.__mro__[1:]
        if value.__module__ == module.__name__
    ]
