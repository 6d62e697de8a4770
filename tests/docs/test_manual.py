"""The manual against the product. tests/host/test_manual.py runs its shell examples."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from plateau_core.plan.parser import parse_plan
from plateau_core.settings.load import load_settings
from scripts import measure_lab, write_commands
from tests.formats.freeze import SAMPLES, thaw
from tests.support.manual import PAGES, TOP, blocks, prose
from tests.support.plans import as_person

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
FLAGS = {
    name: {*write_commands.flags_of(command), "--root", "--help"}
    for name, command in write_commands.every_command(write_commands.programs())
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (TOP / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_command_reference_is_current():
    assert write_commands.PAGE.read_text() == write_commands.current_page()


def named_in_passing(page):
    return re.findall(r"`(plateau(?:-agency)? [^`]+)`", prose(page))


def whole_commands():
    """Less those with a PLACEHOLDER, those that only name a verb, and the one that stays open."""
    spans = {" ".join(span.split()) for page in PAGES for span in named_in_passing(page)}
    spans -= {
        "plateau compare",
        "plateau lookup",
        "plateau hook",
        "plateau hook handoff",
        "plateau mcp",
    }
    placeholder = re.compile(r" (\[|(?:[A-Z]+…?|rN)( |$))")
    return sorted(
        span for span in spans if not placeholder.search(re.sub(r'--class \w+|".*"', "", span))
    )


@pytest.mark.parametrize("line", whole_commands())
def test_commands_named_in_passing_run(line, project, tmp_path):
    """Each does its work, or is refused for the state of this project: never for its usage."""
    thaw(max(SAMPLES.iterdir()), project)
    claude = tmp_path / "claude"
    claude.write_text("#!/bin/sh\necho 'Invalid API key' >&2; exit 1\n")
    claude.chmod(0o755)
    script, *words = shlex.split(line)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = as_person(project, *words, script=script, env=env)
    assert done.returncode in (0, 1, 2) and done.output.strip()
    assert "Traceback" not in done.output and "see --help" not in done.output, done.output


def test_the_labs_script_prints_the_rows_of_its_tables(monkeypatch, capsys):
    def rows(text):
        return re.findall(r"^\| (.*?) \| [\d.]+% \|", text, re.M)

    monkeypatch.setattr(measure_lab, "SEEDS", range(2))
    measure_lab.main()
    assert rows(capsys.readouterr().out) == rows((TOP / "docs/lab.md").read_text()) != []


@each_page
def test_commands_named_in_passing_exist_with_their_flags(page):
    for span in named_in_passing(page):
        words = span.split()
        names = [" ".join(words[:length]) for length in (3, 2)] + ["plateau-agency"]
        command = next((name for name in names if name in FLAGS and span.startswith(name)), None)
        assert command or words[1] == "VERB", span
        assert {word for word in words if word.startswith("--")} <= FLAGS.get(command, set()), span


@each_page
def test_example_settings_and_plans_are_valid(page, project):
    for block in blocks(page, "toml"):
        project.write(".plateau/config.toml", block)
        assert load_settings(project.root).problems == []
    for block in blocks(page, "markdown"):
        plan = parse_plan(block)
        assert (len(plan.all_rows), plan.problems) == (block.count("GATE:"), ())


def test_the_library_example_runs(project):
    (example, *_) = blocks(TOP / "docs/library.md", "python")
    output = subprocess.check_output([sys.executable, "-c", example], cwd=project.root, text=True)
    assert "the project is called shop" in output


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("plateau ver", ["verify", "version"]),
        ("plateau signal le", ["lesson"]),
        ("plateau verify --tr", ["--trust"]),
        ("plateau-agency --dry", ["--dry-run-pr"]),
    ],
)
def test_shell_completion(project, line, offered):
    program, *words = line.split()
    variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
    env = {
        **os.environ,
        variable: "complete_bash",
        "COMP_WORDS": line,
        "COMP_CWORD": str(len(words)),
    }
    assert project.run(program, env=env).stdout.split() == offered
