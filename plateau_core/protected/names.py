"""Tests and test-runner configuration, told by their names."""

from __future__ import annotations

import re
from collections.abc import Collection

from plateau_core.content.kinds import (
    BUILD_FOLDERS,
    VENDOR_FOLDERS,
    is_by_product,
    is_source,
    is_under,
)

OUTPUT_FOLDERS = BUILD_FOLDERS | {"out", "output", "tmp", "temp", "reports", "results"}

_TEST_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:tests?|__tests__|__snapshots__|__mocks__|testdata|e2e|cypress"
    r"|(?:unit|integration|acceptance)[_-]?tests?|[\w.]+\.tests)/"
)
_RECORDED_FIXTURE = re.compile(
    r"(?:^|/)(?:fixtures|testdata|golden|expected)/.*\.(?:log|xml|json)$"
)
_SPEC_FOLDER = re.compile(r"(?:^|/)(?:specs?|t|step_definitions)/")
_TEST_NAME = re.compile(
    r"(?:tests?|run[_-]?tests?)(?:[_.-].*)?\.\w+|test[A-Z0-9]\w*\.\w+"
    r"|.*[_.-](?:(?:unit)?tests?|spec|cy|SUITE)\.\w+|.*[a-z0-9](?:Tests?|Spec|IT)\.\w+"
    r"|.*\.(?:bats|feature|robot)"
)
_CONFIGURATION = re.compile(
    r"""(?:GNUm|[Mm])akefile | .*\.mk | \.?[Jj]ustfile | Taskfile\.ya?ml | Rakefile
      | package\.json | composer\.json | deno\.jsonc? | \.npmrc | \.yarnrc(?:\.yml)? | bunfig\.toml
      | conftest\.py | \.?pytest\.(?:ini|toml) | tox\.(?:ini|toml) | noxfile\.py | \.coveragerc
      | pyproject\.toml | setup\.cfg | (?:site|user)customize\.py
      | (?:jest|vitest?|ava|playwright|cypress|wdio)\.(?:config|setup|workspace)\.[\w.]+
      | karma\.conf\.\w+ | \.mocharc(?:\.\w+)? | \.(?:nyc|c8|tap)rc(?:\.\w+)? | setupTests\.\w+
      | \.rspec(?:-local)? | (?:spec|rails|test)_helper\.(?:rb|exs) | phpunit[\w.]*\.xml(?:\.dist)?
      | Cargo\.toml | nextest\.toml | mix\.exs | CMakeLists\.txt
      | pom\.xml | maven\.config | build\.gradle(?:\.kts)?
      | junit-platform\.properties | .*\.runsettings | CTestCustom\.cmake""",
    re.VERBOSE,
)
_CHECK_NAME = re.compile(
    r"(?i)(?:.*[_.-])?(?:tests?|checks?|verify|validate|lint|smoke|e2e|ci)(?:[_.-].*)?"
)
_CI_FOLDER = re.compile(r"\.?ci/")
_EXPECTATION = re.compile(r"(?i)(?:^|[/_.-])(?:expected|golden|want|baseline|approved)(?:$|[/_.-])")
CARGO_CONFIGURATION = (".cargo/config", ".cargo/config.toml")
# A checker's configuration judges the work only when a gate runs that checker.
CHECKERS = {
    "ruff": r"\.?ruff\.toml",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "flake8": r"\.flake8",
    "pylint": r"\.?pylintrc",
    "eslint": r"\.eslint(?:rc|ignore)[\w.]*|eslint\.config\.\w+",
    "tsc": r"tsconfig[\w.]*\.json",
    "clippy": r"\.?clippy\.toml",
    "golangci-lint": r"\.golangci\.\w+",
    "rubocop": r"\.rubocop[\w.]*\.yml",
}


def is_test(path: str) -> bool:
    """A test, or anything in a folder of tests: fixtures and snapshots judge the work too."""
    if _TEST_FOLDER.search(path):
        found = not is_by_product(path) or bool(_RECORDED_FIXTURE.search(path))
    else:
        name = path.rpartition("/")[2]
        found = bool(_TEST_NAME.fullmatch(name) or _SPEC_FOLDER.search(path)) and is_source(name)
    return found and not is_under(path, VENDOR_FOLDERS)


def is_test_case(path: str) -> bool:
    """A file that a runner would pick up by its name, and that no build seems to have made."""
    name = path.rpartition("/")[2]
    is_named = bool(_TEST_NAME.fullmatch(name)) and is_source(name)
    return is_named and not is_under(path, OUTPUT_FOLDERS | VENDOR_FOLDERS)


def is_in_a_build(path: str) -> bool:
    """`dist/cart.test.js` and `build/lib/tests/`, but not `tests/build/` or `build/check.sh`."""
    folder = _TEST_FOLDER.search(path)
    above = path[: folder.start() + 1] if folder else path
    return is_under(above, BUILD_FOLDERS | {"out"}) and not path.endswith(".sh")


def is_check(path: str) -> bool:
    """A script whose name says that it judges: a recipe may also run the program being built."""
    return bool(_CHECK_NAME.fullmatch(path.rpartition("/")[2]) or _CI_FOLDER.match(path))


def is_expectation(path: str) -> bool:
    """The side of a comparison that the work must match."""
    return bool(_EXPECTATION.search(path))


def is_configuration(path: str, checkers: Collection[str] = ()) -> bool:
    name = path.rpartition("/")[2]
    found = (
        _CONFIGURATION.fullmatch(name)
        or path.endswith(CARGO_CONFIGURATION)
        or (checkers and any(re.fullmatch(CHECKERS[checker], name) for checker in checkers))
    )
    return bool(found) and not is_under(path, VENDOR_FOLDERS)
