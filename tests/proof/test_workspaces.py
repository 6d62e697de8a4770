"""Proof where the real tools made links and caches that point back into the project."""

import json
import os
import shutil
import subprocess

import pytest

from plateau_core.content.scanner import measure
from plateau_core.plan.model import Row
from plateau_core.proof.engine import prove
from plateau_core.proof.model import Case
from plateau_core.proof.snapshot import present_snapshot, snapshot_at
from tests.support.runners import set_up

pytestmark = pytest.mark.runners


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


# In each, `app` tests a function of its sibling `cart`, which subtracts where it should add.
NPM = {
    "package.json": json.dumps({"private": True, "workspaces": ["cart", "app"]}),
    "cart/package.json": json.dumps({"name": "@shop/cart", "version": "1.0.0"}),
    "cart/index.js": "exports.total = (a, b) => a - b;\n",
    "app/package.json": json.dumps({"name": "app", "scripts": {"test": "node --test"}}),
    "app/total.test.js": (
        "const assert = require('assert');\n"
        "require('node:test')('adds', () => assert.equal(require('@shop/cart').total(2, 3), 5));\n"
    ),
}
CARGO = {
    "Cargo.toml": '[workspace]\nmembers = ["cart", "app"]\nresolver = "2"\n',
    "cart/Cargo.toml": crate("cart"),
    "cart/src/lib.rs": "pub fn total(a: i32, b: i32) -> i32 {\n    a - b\n}\n",
    "app/Cargo.toml": crate("app", '[dependencies]\ncart = { path = "../cart" }\n'),
    "app/src/lib.rs": "#[test]\nfn adds() {\n    assert_eq!(cart::total(2, 3), 5);\n}\n",
}
GO = {
    "go.work": "go 1.19\n\nuse (\n\t.\n\t./cart\n)\n",
    "cart/go.mod": "module example.com/cart\n\ngo 1.19\n",
    "cart/cart.go": "package cart\n\nfunc Total(a, b int) int { return a - b }\n",
    "app/app_test.go": (
        'package app\n\nimport (\n\t"testing"\n\n\t"example.com/cart"\n)\n\n'
        "func TestAdds(t *testing.T) {\n\tif cart.Total(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n"
    ),
}
WORKSPACES = {
    "node": (NPM, "cart/index.js", "npm install --offline --no-audit", "npm test -w app"),
    "cargo": (CARGO, "cart/src/lib.rs", "true", "cargo test --offline --lib -p app"),
    "go": (GO, "cart/cart.go", "true", "go test ./app"),
}


def stamps(root):
    files = (path for path in root.rglob("*") if not path.is_dir())
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in files}


@pytest.mark.parametrize("runner", WORKSPACES)
def test_a_fix_in_a_sibling_package_is_proven_and_the_project_is_untouched(
    project, monkeypatch, runner
):
    files, source, install, gate = WORKSPACES[runner]
    set_up(runner, project, monkeypatch)
    if not shutil.which(tool := gate.split()[0]):
        pytest.skip(f"{tool} is not on PATH")
    for name, text in files.items():
        project.write(name, text)
    subprocess.run(install, shell=True, cwd=project.root, check=True)
    project.commit()
    project.write(source, files[source].replace("a - b", "a + b"))
    subprocess.run(gate, shell=True, cwd=project.root, check=True)
    present = present_snapshot(str(project.root), measure(project.root))
    rows = [Row("T1", "", "-", gate, "exit0")]
    case = Case(rows, dict(os.environ), snapshot_at(present, "HEAD"), present)
    before = stamps(project.root)

    proof = prove(case, budget=300)

    assert (proof.is_proven, proof.approved_tests, proof.functions_held) == (True, 1, 1), proof
    assert stamps(project.root) == before
