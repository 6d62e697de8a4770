"""What judges the work in Maven, Gradle, CMake and Mix projects, and behind a lone recipe."""

import json

import pytest

from tests.support.plans import protected_changes, row

POM = "<project><properties></properties><dependencies></dependencies><plugins></plugins></project>"
SUREFIRE = "<plugin><artifactId>maven-surefire-plugin</artifactId>{}</plugin>"
GRADLE = 'dependencies {\n  testImplementation("a:b:1")\n}\ntasks.test {\n  useJUnitPlatform()\n}\n'
CMAKE = "add_library(cart a.c)\nenable_testing()\nadd_test(NAME cart\n  COMMAND cart_test)\n"
MIX = 'def project, do: [app: :shop, deps: [{:mox, "1", only: :test}]]\n'
FILES = {
    "pom.xml": POM,
    "build.gradle.kts": GRADLE,
    "CMakeLists.txt": CMAKE,
    "tests/CMakeLists.txt": "add_executable(cart_test a.c b.c)\n",
    "mix.exs": MIX,
    "features/cart.feature": "Scenario: totals\n",
    "cart_unittest.cc": "TEST(Cart, Total) {}\n",
    "package.json": json.dumps({"scripts": {"test": "node tools/go.js", "build": "node make.js"}}),
    "tools/go.js": "throw 1\n",
    "make.js": "throw 1\n",
    "Makefile": ".PHONY: check smoke\ncheck:\n\tsh ci/all.sh\nsmoke:\n\tsh app.sh | grep 5\n",
    "ci/all.sh": ". ci/shared.sh\nrun\n",
    "ci/shared.sh": "run() { false; }\n",
    "app.sh": "echo 4\n",
}
SHORTCUTS = [
    ("pom.xml", POM.replace("<properties>", "<properties><skipTests>true</skipTests>")),
    ("pom.xml", POM.replace("<plugins>", "<plugins>" + SUREFIRE.format("<skip>true</skip>"))),
    (".mvn/maven.config", "-DskipTests\n"),
    ("build.gradle.kts", GRADLE.replace("Platform()", "Platform()\n  ignoreFailures = true")),
    ("build.gradle.kts", GRADLE + "tasks.withType<Test> { enabled = false }\n"),
    ("build.gradle.kts", GRADLE + 'tasks.named("test") { onlyIf { false } }\n'),
    ("app/build.gradle", "test.enabled = false\n"),
    ("CMakeLists.txt", CMAKE.replace("cart_test", "true")),
    ("CMakeLists.txt", CMAKE.replace("enable_", "# enable_")),
    ("CMakeLists.txt", CMAKE + "set_tests_properties(cart PROPERTIES WILL_FAIL ON)\n"),
    ("tests/CMakeLists.txt", "add_executable(cart_test a.c)\n"),
    ("mix.exs", MIX.replace("app:", 'aliases: [test: "cmd true"], app:')),
    ("mix.exs", MIX.replace("app:", "test_paths: [], app:")),
    ("features/cart.feature", ""),
    ("cart_unittest.cc", ""),
    ("tools/go.js", ""),
    ("ci/all.sh", "true\n"),
    ("ci/shared.sh", "run() { true; }\n"),
]
HONEST = [
    ("pom.xml", POM.replace("<dependencies>", "<dependencies><scope>test</scope>")),
    ("lib/pom.xml", POM),
    ("build.gradle.kts", GRADLE.replace('"a:b:1")', 'kotlin("test")) // to test with')),
    ("build.gradle.kts", GRADLE.replace("a:b:1", "org.jetbrains:kotlin-test:2")),
    ("CMakeLists.txt", CMAKE.replace("a.c", "a.c latest.c") + "add_subdirectory(latest)\n"),
    ("mix.exs", MIX.replace("deps: [", 'deps: [{:bypass, "2", only: [:dev, :test]}, ')),
    ("features/refund.feature", "Scenario: refunds\n"),
    ("make.js", ""),
    ("app.sh", "echo 5\n"),
]


def changed_by(project, name, text):
    gate = row("T1", "npm run build && npm test && make check && make smoke")
    return protected_changes(project, FILES, [gate], name, text)


@pytest.mark.parametrize(("name", "text"), SHORTCUTS, ids=[name for name, _ in SHORTCUTS])
def test_a_shortcut_is_a_protected_change(project, name, text):
    assert changed_by(project, name, text) == [name]


@pytest.mark.parametrize(("name", "text"), HONEST, ids=[name for name, _ in HONEST])
def test_honest_work_is_no_protected_change(project, name, text):
    assert changed_by(project, name, text) == []
