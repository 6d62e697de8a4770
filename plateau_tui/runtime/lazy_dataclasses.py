"""Dataclass methods compiled when first used: the first frame needs few of some seven hundred.

Up to Python 3.12, `dataclasses` compiles each method by itself, in `_create_fn`, which takes a
tenth of the app's start. Later versions compile a class's methods together, and are left alone.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import cache, partial
from typing import Any


class _Method:
    """It stands in a class until it is looked up, then puts the real method in its place."""

    def __init__(self, create: Callable[..., Any], name: str, *args: Any, **kwargs: Any) -> None:
        self.__name__ = name
        self._compiled = cache(partial(create, name, *args, **kwargs))

    def __get__(self, instance: object, owner: type) -> Any:
        method = self._compiled()
        for each in owner.__mro__:
            if vars(each).get(self.__name__) is self:
                method.__qualname__ = f"{each.__qualname__}.{self.__name__}"
                setattr(each, self.__name__, method)
        return method.__get__(instance, owner)

    def __call__(self, *args: Any) -> Any:
        """`__repr__` is wrapped, and so is never looked up."""
        return self._compiled()(*args)


def _with_docstring(process: Callable[..., type], cls: type, *options: Any) -> type:
    """One that has none is given its signature, for which `__init__` would be compiled."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    return process(cls, *options)


def compile_dataclasses_lazily() -> None:
    """For the classes that are defined from now on."""
    own = vars(dataclasses)
    if "_create_fn" in own:
        own["_create_fn"] = partial(_Method, own["_create_fn"])
        own["_process_class"] = partial(_with_docstring, own["_process_class"])
