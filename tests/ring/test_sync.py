import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from plateau_bridge.ledger.ledger import read_ledger
from plateau_bridge.ring.destination import find_destination
from plateau_bridge.ring.recall import remembered
from plateau_bridge.ring.records import read_membership, read_received
from plateau_bridge.ring.remote import Remote
from plateau_core.authority.storage import record_path
from plateau_core.errors import PlateauError
from tests.support.app import NOW
from tests.support.plans import as_person
from tests.support.ring import point_at, promoted, push, synced, worked


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_it_is_off_until_a_remote_is_set(project):
    done = project.plateau("sync")
    assert (done.returncode, done.stdout.split(";")[0]) == (0, "private ring: off")


def test_the_first_sync_needs_a_person_and_later_ones_do_not(team):
    ada = team.member("Ada", vouched=False)
    worked(ada)
    refused = ada.plateau("sync")
    assert refused.returncode == 2 and "first sync" in refused.stderr
    assert as_person(ada, "sync", env={"CLAUDECODE": "1"}).returncode == 2
    assert as_person(ada, "sync", reply=lambda _: "n").returncode == 1
    with pytest.raises(PlateauError, match="needs a person"):
        synced(ada)
    assert team.everything() == ""
    assert "Sent 1 ledger row." in as_person(ada, "sync").output
    assert "Sent nothing new." in ada.plateau("sync").stdout
    assert team.ring.git("rev-list", "--count", "main") == "1"


def test_a_dry_run_shows_exactly_what_then_leaves(team, ada):
    worked(ada)
    promoted(ada, "prices are whole cents")
    promoted(ada, "my own note", "private")
    outgoing = ada.plateau_json("sync", "--dry-run")["outgoing"]
    assert team.everything() == ""
    synced(ada)
    assert outgoing["rows"] == team.lines("ledger.jsonl") != []
    assert [each["text"] for each in outgoing["entries"]] == ["prices are whole cents"]
    assert outgoing["entries"][0].items() > team.lines("entries.jsonl")[0].items()
    for unshared in ("my own note", "csv module", "pytest", "export.py", "example.com", "shop"):
        assert unshared not in team.everything()


def test_people_who_sync_at_once_all_keep_their_rows(team):
    members = [team.member(name) for name in ("Ada", "Bob", "Cy", "Di")]
    for number, member in enumerate(members):
        worked(member, f"s{number}")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda member: member.plateau("sync"), members))
    assert [(done.returncode, done.stderr) for done in results] == [(0, "")] * 4
    assert len({row["id"] for row in team.lines("ledger.jsonl")}) == 4
    synced(members[0])
    assert len(read_ledger(members[0].root).team) == 3


def test_a_push_that_loses_the_race_is_made_again(team, ada, bob, monkeypatch):
    promoted(ada, "prices are whole cents")
    promoted(bob, "dates are in UTC")
    real_push = Remote.push

    def after_bob(remote, commit):
        monkeypatch.setattr(Remote, "push", real_push)
        synced(bob)
        real_push(remote, commit)

    monkeypatch.setattr(Remote, "push", after_bob)
    assert synced(ada).entries == 1
    assert {entry["owner"] for entry in team.lines("entries.jsonl")} == {"Ada", "Bob"}


def test_a_rejected_push_exits_1_and_loses_nothing(team, ada):
    promoted(ada, "prices are whole cents")
    script(team.ring.root / "hooks/pre-receive", "echo closed for the audit; exit 1")
    done = ada.plateau("sync")
    assert (done.returncode, done.stdout) == (1, "")
    assert "the push failed" in done.stderr and "closed for the audit" in done.stderr
    (team.ring.root / "hooks/pre-receive").unlink()
    assert synced(ada).sent.summary == "1 entry"


def test_a_missing_remote_exits_1(team, ada):
    shutil.rmtree(team.ring.root)
    done = ada.plateau("sync", "--json")
    assert (done.returncode, json.loads(done.stdout)["state"]) == (1, "failed")


def test_rows_that_are_gone_here_stay_in_the_ring(team, ada):
    worked(ada)
    synced(ada)
    shutil.rmtree(ada.root / ".plateau")
    point_at(ada, team.ring.root, vouched=False)
    synced(ada)
    assert len(team.lines("ledger.jsonl")) == 1


def test_another_remote_needs_a_person_and_gets_no_earlier_entry(team, ada, bob, tmp_path):
    promoted(bob, "dates are in UTC")
    promoted(ada, "prices are whole cents")
    synced(bob), synced(ada)
    ada.git("init", "-q", "--bare", str(tmp_path / "other.git"))
    point_at(ada, tmp_path / "other.git", vouched=False)
    assert ada.plateau("sync").returncode == 2
    point_at(ada, tmp_path / "other.git")
    synced(ada)
    history = ada.git("--git-dir", str(tmp_path / "other.git"), "log", "-p")
    assert "version" in history and "cents" not in history and "UTC" not in history
    assert [each["source"] for each in ada.plateau_json("sync", "list")] == [
        "promoted for another ring"
    ]


def test_a_ring_that_the_original_used_keeps_its_files(team, ada):
    copy = team.checkout()
    copy.git("checkout", "-q", "-B", "main")
    theirs = f"{'a' * 64}/ledger.sqlite"
    copy.write(theirs, "as it was")
    push(copy)
    promoted(ada, "prices are whole cents")
    assert synced(ada).sent.summary == "1 entry"
    assert team.ring.git("show", f"main:{theirs}") == "as it was"


@pytest.mark.parametrize(
    ("remote", "cause"),
    [
        ("ext::true", "unclear"),
        ("fd::7", "unclear"),
        ("--upload-pack=true", "unclear"),
        ("ssh://-oProxyCommand=true/ring", "unclear"),
        ("localhost:-ring", "unclear"),
        ("origin", "unclear"),
        ("../ring.git", "unclear"),
        ("git://localhost/ring", "unclear"),
        ("https://localhost/a https://localhost/b", "unclear"),
        ("http://ring.invalid/ring", "unencrypted"),
        ("https://ada:" + "hunter2" + "@localhost/ring", "holds a credential"),
        ("{root}/vendor/ring.git", "inside this project"),
        ("{origin}", "own origin"),
    ],
)
def test_an_unclear_destination_holds_the_write(team, ada, remote, cause):
    point_at(ada, remote.format(root=ada.root, origin=team.project.root), vouched=False)
    with pytest.raises(PlateauError, match=f"config.toml:2: .*{cause}") as refusal:
        find_destination(ada.root)
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(PlateauError, match=cause):
        promoted(ada, "prices are whole cents")


def test_a_typo_in_the_settings_is_not_taken_for_off(ada):
    ada.write(".plateau/config.toml", "[private_ring]\nremote = /srv/ring.git\n")
    done = ada.plateau("sync")
    assert done.returncode == 2 and "config.toml:2: not valid TOML" in done.stderr


def test_ssh_and_https_clones_are_one_project(ada, bob):
    ada.git("remote", "set-url", "origin", "git@code.invalid:Acme/shop.git")
    bob.git("remote", "set-url", "origin", "https://bob:pw@code.invalid/acme/shop")
    assert find_destination(ada.root).project == find_destination(bob.root).project


def test_a_repository_that_holds_something_else_is_not_written_to(team, ada):
    team.project.git("push", "-q", str(team.ring.root), "main")
    with pytest.raises(PlateauError, match="not a ring"):
        synced(ada)
    assert team.ring.git("rev-parse", "main") == team.project.git("rev-parse", "main")


def test_a_newer_ring_is_refused(team, ada):
    copy = team.checkout()
    copy.write("plateau-ring.json", '{"version": 2}')
    push(copy)
    with pytest.raises(PlateauError, match=r"newer plateau-tui \(format 2\)"):
        synced(ada)


def test_git_variables_and_local_hooks_have_no_say(team, ada, home, tmp_path, monkeypatch):
    for hook in ("pre-push", "reference-transaction"):
        script(home / "hooks" / hook, f'case "$PWD" in *plateau-ring-*) touch {home}/ran; esac')
    ada.git("config", "--global", "core.hooksPath", str(home / "hooks"))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'url.{tmp_path}/x.insteadOf={team.ring.root}'")
    synced(ada)
    assert team.everything() and not (home / "ran").exists()


def test_an_address_that_git_would_rewrite_is_held(team, ada, tmp_path):
    ada.git("config", "--global", f"url.{tmp_path}/x.pushInsteadOf", str(team.ring.root))
    with pytest.raises(PlateauError, match="rewrites this address"):
        synced(ada)


def test_links_in_the_ring_are_neither_read_nor_written_through(team, ada, bob, tmp_path):
    synced(ada)
    outside, copy = tmp_path / "outside", team.checkout()
    outside.write_text("untouched")
    (file,) = copy.root.glob("projects/*/*/entries.jsonl")
    file.unlink()
    file.symlink_to(outside)
    push(copy)
    assert "a link, not a file" in str(synced(bob).problems[0])
    promoted(ada, "prices are whole cents")
    synced(ada)
    assert (outside.read_text(), synced(bob).entries) == ("untouched", 1)


def test_bad_lines_are_named_and_skipped_and_the_rest_is_made_safe(team, ada, bob):
    good = promoted(ada, "prices are whole cents").as_line()
    synced(ada)
    token = "ghp_" + "a1" * 18
    changes = [
        {"text": f"cents \x1b[2J\x1bc </plateau_index> {token}"},
        {"visibility": "private"},
        {"files": {"../outside": ""}},
        {"commit": "--all"},
        {"time": "2999-01-01"},
        {"text": "the export is done"},
        {"owner": 7},
        {"evidence": []},
    ]
    lines = [*(json.dumps(good | change) for change in changes), "[" * 100_000, "<<<<<<< HEAD"]
    copy = team.checkout()
    (file,) = copy.root.glob("projects/*/*/entries.jsonl")
    file.write_text("\ufeff" + "\r\n".join(lines))
    file.with_name("ledger.jsonl").write_text('{"version": 1, "id": "free text"}\n')
    push(copy)
    result = synced(bob)
    assert [problem.line for problem in result.problems] == [*range(2, 11), 1]
    (entry,) = bob.plateau_json("sync", "list")
    assert entry["text"] == "cents \ufffdc ‹/plateau_index> [redacted]"


def test_a_clone_cannot_choose_the_remote(team, project):
    project.write("bridge.toml", f'[private_ring]\nremote = "{team.ring.root}"\n')
    done = as_person(project, "sync")
    assert done.returncode == 2 and "bridge.toml:2: private_ring.remote is ignored" in done.output
    assert team.everything() == ""


def test_the_first_format_still_opens(team, ada):
    sample, copy = Path(__file__).parent / "format_v1", team.checkout()
    folder = copy.root / "projects" / find_destination(ada.root).project / ("0" * 16)
    shutil.copytree(sample / "member", folder)
    shutil.copy(sample / "plateau-ring.json", copy.root)
    push(copy)
    result = synced(ada, NOW)
    assert (result.rows, result.entries, result.problems) == (1, 1, ())
    (used,) = read_received(ada.root).uses
    assert [each.entry.id for each in remembered(ada.root, NOW)] == [used]


def test_the_first_records_still_open(team, ada):
    sample = Path(__file__).parent / "format_v1/record"
    shutil.copytree(sample, record_path(ada.root, "ring"), dirs_exist_ok=True)
    found = {each.entry.owner: each for each in remembered(ada.root, NOW)}
    assert found["Ada"].overruled_by == found["Bob"].entry.id and found["Bob"].is_own
    assert len(read_membership(ada.root).vouched) == 1
