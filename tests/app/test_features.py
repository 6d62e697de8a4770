"""The registry lists every feature, and each name that is imported late leads somewhere."""

import ast
import inspect
import pkgutil
from importlib import import_module
from itertools import permutations
from pathlib import Path

import pytest

from plateau_tui import screens
from plateau_tui.feature import Lazy
from plateau_tui.registry import FEATURES
from plateau_tui.runtime.cockpit import EVERYWHERE, MAIN, UNLISTED
from plateau_tui.runtime.section import Section
from plateau_tui.widgets.page import Page

FOLDERS = [f"{screens.__name__}.{found.name}" for found in pkgutil.iter_modules(screens.__path__)]


def defined_in(folder, base):
    names = [found.name for found in pkgutil.iter_modules(import_module(folder).__path__)]
    modules = [import_module(f"{folder}.{name}") for name in names]
    classes = [
        kind for module in modules for _, kind in inspect.getmembers(module, inspect.isclass)
    ]
    return {
        kind
        for kind in classes
        if kind.__module__.startswith(f"{folder}.") and issubclass(kind, base)
    }


def test_every_handler_resolves_to_a_function_of_the_app():
    for action in FEATURES.all_actions():
        run = action.run.load() if isinstance(action.run, Lazy) else action.run
        arguments = ("app", "about") if action.where == UNLISTED else ("app",)
        assert inspect.signature(run).bind(*arguments), action.id


def test_every_action_is_in_a_place_that_exists():
    pages = {
        getattr(page, "place", MAIN) for folder in FOLDERS for page in defined_in(folder, Page)
    }
    places = {EVERYWHERE, UNLISTED, *pages, *(pane.place for pane in FEATURES.panes)}
    assert [action.id for action in FEATURES.all_actions() if action.where not in places] == []


def test_no_key_hides_another():
    """An inner key may only do the same thing, to what is selected there."""
    keyed = [action for action in FEATURES.all_actions() if action.key]
    in_panes = {pane.place for pane in FEATURES.panes}
    hidden = [
        (inner.key, inner.id, outer.id)
        for inner, outer in permutations(keyed, 2)
        if inner.key == outer.key
        and (
            inner.where == outer.where
            or (outer.where == EVERYWHERE and inner.label != outer.label)
            or (outer.where == MAIN and inner.where in in_panes and inner.label != outer.label)
        )
    ]
    assert hidden == []


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_is_in_the_registry_with_its_screens_keys(folder):
    feature = import_module(f"{folder}.feature").FEATURE
    assert set(feature.actions) <= set(FEATURES.all_actions())
    places = {page.place for page in defined_in(folder, Page)} - {MAIN}
    assert set(feature.screens) == places
    for place in places:
        assert FEATURES.actions_at([place]) == feature.screens[place].load()


def test_every_section_is_started_by_something():
    started = {*FEATURES.background_sections(), *(pane.section for pane in FEATURES.panes)}
    sections = {kind for folder in FOLDERS for kind in defined_in(folder, Section)}
    waiting = {kind.__name__ for kind in sections - started if not kind.on_demand}
    assert waiting == set()


def ids_named_by(call):
    """The string literals that a `Need`, a `Badge` or `perform` takes as an action's id."""
    name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
    given = {"Need": call.args[1:2], "perform": call.args[:1]}.get(name, [])
    given += [
        keyword.value for keyword in call.keywords if (name, keyword.arg) == ("Badge", "action")
    ]
    while given:
        match given.pop():
            case ast.Constant(value):
                yield value
            case ast.IfExp(_, body, orelse):
                given += [body, orelse]
            case ast.Subscript(ast.Dict(_, values)):
                given += values


def test_every_id_that_the_code_names_is_an_action():
    trees = [ast.parse(path.read_bytes()) for path in Path(screens.__path__[0]).rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    named = {name for call in calls for name in ids_named_by(call)}
    assert {"open-gate", "install-hooks", "verify-all"} <= named
    assert named - {action.id for action in FEATURES.all_actions()} == set()
