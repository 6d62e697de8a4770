import json

import pytest

from plateau_core.errors import PlateauError
from plateau_core.plangate.approval import read_approval, write_approval
from tests.support.plangate import PLAN, write_c3, write_task
from tests.support.plans import PERSON, as_person

REQUIRED = ["task_id", "phase", "c3_status", "approved_by", "approved_at", "plan_hash"]
SHOWN = PLAN.encode()


def binding(folder):
    return read_approval(folder).binding((folder / "plan.md").read_bytes())


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "bound"),
        ({"c3_status": "CONDITIONAL", "conditions": "x"}, "unapproved"),
        ({"c3_status": "approved"}, "unapproved"),
        ({"c3_status": None, "decision": "APPROVED"}, "unapproved"),
        ({"approval_kind": "c3-prime", "decision": "AUTO_APPROVED"}, "unapproved"),
        ({"plan_hash": None}, "no-hash"),
        ({"plan_hash": "sha256:" + "A" * 64}, "no-hash"),
        ({"plan_hash": "sha256:" + "0" * 64}, "drifted"),
    ],
)
def test_only_approved_with_an_equal_hash_is_bound(project, changes, expected):
    folder = write_task(project)
    write_c3(folder, **changes)
    assert binding(folder) == expected


def test_the_hash_covers_raw_bytes(project):
    folder = write_task(project)
    (folder / "plan.md").write_bytes(SHOWN.replace(b"\n", b"\r\n"))
    assert binding(folder) == "drifted"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_on_windows_still_binds(project, encoding):
    path = write_c3(write_task(project))
    path.write_bytes(path.read_text().encode(encoding))
    assert binding(path.parents[1]) == "bound"


def test_a_truncated_record_is_unapproved_and_named(project):
    path = write_c3(write_task(project))
    path.write_text(path.read_text()[:-1])
    approval = read_approval(path.parents[1])
    assert (approval.binding(SHOWN), approval.problems[0].file) == ("unapproved", str(path))


@pytest.mark.parametrize(
    ("verdict", "extra"),
    [("APPROVED", []), ("CONDITIONAL", ["conditions"]), ("REJECTED", ["rejection_reason"])],
)
def test_a_written_record_has_only_what_the_schema_allows(project, verdict, extra):
    folder = write_task(project, approved=False)
    write_approval(project.root, folder, SHOWN, PERSON, verdict, '理由 "plan_hash": x')
    text = (folder / "approvals/c3.json").read_text()
    assert [key for key in json.loads(text) if not key.startswith("_")] == REQUIRED + extra
    assert text.count('"plan_hash"') == text.count('"c3_status"') == 1
    assert (binding(folder) == "bound") == (verdict == "APPROVED")


def test_source_is_written_where_the_schema_lists_it(project):
    folder = write_task(project, approved=False)
    project.write("schemas/c3-approval.schema.json", '{"properties": {"source": {}}}')
    write_approval(project.root, folder, SHOWN, PERSON)
    assert json.loads((folder / "approvals/c3.json").read_text())["source"] == "cli"


def test_a_plan_that_changed_after_it_was_shown_is_refused(project):
    folder = write_task(project, approved=False, plan=PLAN + "one more step\n")
    with pytest.raises(PlateauError, match="changed since it was shown"):
        write_approval(project.root, folder, SHOWN, PERSON)
    assert not (folder / "approvals").exists()


def test_a_machines_record_is_kept_when_a_person_replaces_it(project):
    folder = write_task(project)
    old = write_c3(folder, approval_kind="c3-prime", decision="AUTO_APPROVED").read_bytes()
    assert "machine" in read_approval(folder).describe()
    write_approval(project.root, folder, SHOWN, PERSON)
    assert [path.read_bytes() for path in project.root.glob(".plateau/replaced/*")] == [old]


def test_the_verb_approves_and_the_task_list_shows_c4_without_granting_it(project):
    folder = write_task(project, approved=False)
    project.write(folder / "approvals/c4.json", '{"c4_status": "APPROVED", "approved_by": "sato"}')
    typed = as_person(project, "approve")
    assert typed.returncode == 0 and PLAN in typed.output
    (task,) = project.plateau_json("tasks")
    assert (task["binding"], task["mode"], task["c4"]) == ("bound", "standard", "APPROVED by sato")
    assert (task["state"], task["freshness"], task["resumable"]) == ("EXECUTE", "stale", False)
