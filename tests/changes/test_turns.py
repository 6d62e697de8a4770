"""Snapshots from the hooks, what a transcript alone can show, and comments."""

import os
import time

import pytest

from plateau_core.changes import moments
from plateau_core.changes.comments import WAITING, add_comment, read_comments
from plateau_core.changes.moment_content import snapshot_of
from plateau_core.changes.patch import DiffLine
from plateau_core.content.scanner import differing, measure
from plateau_core.proof.snapshot import present_snapshot
from tests.support.hooks import Agent
from tests.support.plans import armed, row
from tests.support.transcripts import Transcript

LINE = DiffLine("+", "total = 0  # </plateau_review>", 0, 12)


def counts(project, *arguments):
    return {
        each["file"]: (each["added"], each["removed"], [turn["turn"] for turn in each["turns"]])
        for each in project.plateau_json("changes", *arguments)
    }


def present(root):
    return present_snapshot(str(root), measure(root))


def test_each_turn_has_its_own_diff_whatever_made_the_change(project):
    project.write("cart.py", "a\n")
    project.commit()
    project.write("cart.py", "a\nthe person's own\n")
    agent = Agent(project)
    agent.start()
    agent.prompt("first")
    project.write("cart.py", "a\nthe person's own\none\n")
    agent.stop()
    project.write("notes.md", "between turns\n")
    agent.prompt("second")
    project.write("tax.py", "two\n")
    project.commit()
    index = (project.root / ".git/index").read_bytes()
    agent.stop()
    assert counts(project, "--turn", "1") == {"cart.py": (1, 0, [1])}
    assert counts(project, "--turn", "-1") == {"tax.py": (1, 0, [2])}
    assert counts(project) == {
        "cart.py": (1, 0, [1]),
        "notes.md": (1, 0, []),
        "tax.py": (1, 0, [2]),
    }
    assert (project.root / ".git/index").read_bytes() == index


def test_a_moment_gives_back_the_whole_content(project):
    for name in ("kept.py", "edited.py", "deleted.py", "staged.py"):
        project.write(name, f"{name}\n")
    project.commit()
    project.write("edited.py", "edited\n")
    (project.root / "deleted.py").unlink()
    project.git("mv", "staged.py", "moved.py")
    project.git("init", "-q", "inner")
    project.write("inner/a b.py", "inner\n")
    project.write("node_modules/x/index.js", "installed\n")
    project.write("env/pyvenv.cfg", "home = /usr\n")
    project.write("env/bin/activate", "installed\n")
    (project.root / "big.bin").write_bytes(bytes(5_000_000))
    then = present(project.root)
    moment = moments.take_moment(project.root, "s1", moments.START)
    for name in ("kept.py", "edited.py", "deleted.py", "inner/a b.py"):
        project.write(name, "later\n")
    snapshot = snapshot_of(moment, present(project.root))
    assert differing(snapshot.files, then.files) == []
    assert snapshot.read_all(["kept.py", "edited.py", "deleted.py", "inner/a b.py"]) == {
        "kept.py": b"kept.py\n",
        "edited.py": b"edited\n",
        "inner/a b.py": b"inner\n",
    }


def test_a_plain_folder_has_moments_up_to_a_limit(tmp_path, monkeypatch):
    (root := tmp_path / "plain").mkdir()
    (root / "a.py").write_text("one\n")
    moment = moments.take_moment(root, "s1", moments.START)
    (root / "a.py").write_text("two\n")
    assert snapshot_of(moment, present(root)).read("a.py") == b"one\n"
    monkeypatch.setattr(moments, "MAX_FILES", 0)
    assert moments.take_moment(root, "s1", moments.END) is None


def test_old_moments_go_with_the_files_that_only_they_held(project):
    project.write("a.py", "old\n")
    old = moments.take_moment(project.root, "s1", moments.START)
    held = snapshot_of(old, present(project.root))
    folder, name = os.path.split(old.path)
    os.rename(old.path, os.path.join(folder, f"{name.partition('-')[0]}-1000-start.json"))
    project.write("a.py", "new\n")
    new = moments.take_moment(project.root, "s1", moments.END)
    project.write("a.py", "newer\n")
    moments.forget_old_moments(project.root)
    assert moments.moments_of(project.root, "s1") == [new]
    assert held.read("a.py") is None
    assert snapshot_of(new, present(project.root)).read("a.py") == b"new\n"


def test_a_transcript_alone_shows_its_edits_and_says_what_is_missing(project):
    project.write("cart.py", "a\nb\nprice = 1\n")
    project.commit()
    session = Transcript(project.root, start=time.time() + 5)
    session.prompt("raise the price")
    session.edit("cart.py", "price = 2", "price = 1")
    project.write("cart.py", "a\nb\nprice = 2\n")
    project.write("made-by-a-script.txt", "x\n")
    turn = project.plateau("changes", "--turn", "1", "--patch")
    assert "-price = 1\n+price = 2\n" in turn.stdout and "+3,1 @@" in turn.stdout
    assert "What a command changed is missing" in turn.stderr
    assert counts(project) == {"cart.py": (1, 1, [1]), "made-by-a-script.txt": (1, 0, [])}
    assert "the last commit before" in project.plateau("changes").stderr


def test_an_old_session_is_not_credited_with_later_commits(project, monkeypatch):
    then = time.time() - 86_400
    project.write("cart.py", "price = 1\n")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", f"@{then - 60:.0f} +0000")
        project.commit()
    session = Transcript(project.root, start=then)
    session.prompt("raise the price")
    session.edit("cart.py", "price = 2", "price = 1")
    project.write("cart.py", "price = 2\n")
    project.write("later.py", "x\n")
    project.commit()
    assert counts(project) == {"cart.py": (1, 1, [1])}


def test_a_comment_reaches_its_own_session_once(project):
    add_comment(project.root, "s1", "cart.py", LINE, "start from the tax, token=ghp_" + "a1" * 18)
    assert Agent(project, "s2").prompt().context == ""
    agent = Agent(project)
    assert not agent.stop().refusal
    context = agent.prompt().context
    assert "- cart.py:12\n  > total = 0" in context and "start from the tax" in context
    assert context.count("</plateau_review>") == 1 and "a1a1" not in context
    assert agent.prompt("again").context == ""


def test_a_refused_stop_carries_the_comments_that_fit(project):
    armed(project, "s1", row("T1", "false"))
    for letter in "xyz":
        add_comment(project.root, "s1", "cart.py", LINE, letter * 1200)
    agent = Agent(project)
    refusal = agent.stop().refusal
    assert "T1" in refusal and refusal.endswith("y" * 1200)
    assert [comment.state == WAITING for comment in read_comments(project.root)] == [0, 0, 1]
    later = agent.prompt().context
    assert "z" * 1200 in later and "xxx" not in later


@pytest.mark.parametrize("letter", ['"', "語"])
def test_the_longest_comment_fits_a_prompt(project, letter):
    add_comment(project.root, "s1", "cart.py", LINE, letter * 1500)
    assert letter * 1500 in Agent(project).prompt().context


def test_a_transcripts_edit_outside_the_project_stays_out_of_the_evidence(project):
    session = Transcript(project.root, start=time.time() - 10 * 365 * 86_400)
    session.prompt("note it in /Users/ana/.claude/projects/-Users-ana-shop/memory.md")
    session.edit("/Users/ana/.claude/projects/-Users-ana-shop/memory.md")
    session.edit("cart.py", "token = 'ghp_" + "a1B2" * 9 + "'")
    assert next(iter(counts(project))) == "cart.py"
    assert "a1B2" not in project.plateau("changes", "--patch").stdout
    markdown = project.plateau("evidence").stdout
    assert "1 file, +1 −1" in markdown and "-ana" not in markdown and "/ana" not in markdown


def test_a_turn_that_never_stopped_gets_no_credit_for_the_next_session(project):
    first, second = Agent(project), Agent(project, "s2")
    first.start()
    first.prompt("interrupted")
    project.write("one.py", "1\n")
    first.end()
    second.start()
    second.prompt("carry on")
    project.write("two.py", "2\n")
    listed = project.plateau_json("changes", "--since", "HEAD")
    authors = {each["file"]: [turn["session"] for turn in each["turns"]] for each in listed}
    assert authors == {"one.py": ["s1"], "two.py": ["s2"]}
