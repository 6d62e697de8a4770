"""Python runs this as it starts: wait for a runner, then run the module that this one hides."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _RunnerFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name == "_pytest.config" and os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            asked = os.environ.get("PYTEST_PLUGINS")
            os.environ["PYTEST_PLUGINS"] = f"{asked},plateau_pytest" if asked else "plateau_pytest"
        spec: Any = PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if spec:
            load = spec.loader.exec_module

            def load_and_watch(module: Any) -> None:
                load(module)
                watch = PathFinder.find_spec("plateau_unittest", [_HERE])
                if watch:
                    _run(watch).watch(module.TextTestRunner)

            spec.loader.exec_module = load_and_watch
        return spec


def _run(spec: Any) -> Any:
    from importlib.util import module_from_spec

    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_HERE = os.path.dirname(__file__)
sys.meta_path.insert(0, _RunnerFinder())
_later = sys.path[sys.path.index(_HERE) + 1 :] if _HERE in sys.path else []
_hidden = PathFinder.find_spec("sitecustomize", [entry for entry in _later if entry != _HERE])
if _hidden:
    _run(_hidden)
