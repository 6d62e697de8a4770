"""The test command that a repository really uses."""

import json

import pytest

from plateau_core.drafting.suite import detect_test_command


def package(test=None, scripts=None, **fields):
    return json.dumps({"scripts": ({"test": test} if test else {}) | (scripts or {}), **fields})


GO, PYTHON = {"go.mod": "module x"}, {"uv.lock": "", "tests/test_a.py": ""}
MEMBERS = {"packages/a/package.json": package("jest"), "packages/b/package.json": package()}
TASKFILE = "tasks:\n  fmt:\n    cmds:\n      - gofmt -w .\n\n  test:\n%s    cmds: [go test]\n"
CASES = [
    ({}, None),
    ({"Makefile": "test: build\n\tgo\n", **GO}, "make test"),
    ({"GNUmakefile": "lint test: ## a=b\n\tgo test\n"}, "make test"),
    ({"makefile": "include x.mk\n", "x.mk": "tests:\n\tpytest\n"}, "make tests"),
    ({"Makefile": "test := 1\ncheck:\n\tgo vet\n", **GO}, "go test ./..."),
    ({"Makefile": "check:\n\truff format --check .\n\tpytest\n"}, "make check"),
    ({"Makefile": "check:\n\truff format .\n\tpytest\n", **PYTHON}, "uv run pytest -q"),
    ({"Makefile": "test: fmt\n\tgo test\nfmt:\n\t$(GO) fmt ./...\n", **GO}, "go test ./..."),
    ({"Makefile": "test:\n\t@echo 'or try black; eslint --fix'\n\tpytest\n"}, "make test"),
    ({"Justfile": "@test *args:\n  pytest {{args}}\n"}, "just test"),
    ({".justfile": "test filter='':\n  pytest\n"}, "just test"),
    ({"justfile": "test name:\n  go test {{name}}\n", **GO}, "go test ./..."),
    ({"justfile": "test: fmt\n  go test\n\nfmt:\n  go fmt\n", **GO}, "go test ./..."),
    ({"Taskfile.yaml": TASKFILE % "", **GO}, "task test"),
    ({"taskfile.dist.yml": TASKFILE % "    deps: [fmt]\n", **GO}, "go test ./..."),
    ({".mise.toml": '[tasks.test]\nrun = "go test"\n'}, "mise run test"),
    ({"package.json": package("jest"), "yarn.lock": ""}, "yarn test"),
    ({"package.json": package('echo "Error: no test specified" && exit 1')}, None),
    ({"package.json": package("x", packageManager="bun@1"), "pnpm-lock.yaml": ""}, "bun run test"),
    ({"package.json": package("jest --watch", {"test:ci": "jest"})}, "npm run test:ci"),
    ({"package.json": package("react-scripts test")}, "CI=true npm test"),
    (
        {
            "package.json": package(
                "jest", {"pretest": "eslint --fix ."}, devDependencies={"jest": ""}
            )
        },
        "npx jest",
    ),
    ({"package.json": package("run-s l*", {"lint": "prettier --write ."})}, None),
    (
        {"package.json": package(workspaces=["packages/*"]), **MEMBERS},
        "npm test --workspaces --if-present",
    ),
    (
        {"package.json": package(), "pnpm-workspace.yaml": "packages:\n - 'packages/*'", **MEMBERS},
        "pnpm -r test",
    ),
    (
        {"package.json": package(workspaces=["packages/*"], packageManager="bun@1"), **MEMBERS},
        "bun run --filter '*' test",
    ),
    ({"Cargo.toml": "[package]"}, "cargo test"),
    ({"Cargo.toml": "[package]\n[workspace]\n"}, "cargo test --workspace"),
    ({"go.work": "go 1.22\nuse (\n\t.\n\t./api\n)\n", **GO}, "go test ./... ./api/..."),
    ({"tests/test_a.py": ""}, "python -m pytest -q"),
    (
        {"pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest"]', **PYTHON},
        "uv run --extra test pytest -q",
    ),
    ({"manage.py": "", "shop/tests.py": ""}, "python manage.py test"),
    ({"package.json": package("jest"), **GO}, "npm test && go test ./..."),
    (
        {"api/go.mod": "", "web/package.json": package("jest"), "docs/go.mod": ""},
        "(cd api && go test ./...) && (cd web && npm test)",
    ),
    ({"composer.json": '{"scripts": {"test": "phpunit"}}'}, "composer test"),
    ({"pom.xml": "", "mvnw": ""}, "./mvnw -q test"),
    ({"package.json": "[", "Cargo.toml": "= nonsense"}, "cargo test"),
]


def detected(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return detect_test_command(folder)


@pytest.mark.parametrize(("files", "command"), CASES)
def test_the_repositorys_own_test_command(tmp_path, files, command):
    assert detected(tmp_path, files) == command
