from plateau_bridge.memory import arrows
from plateau_bridge.memory.ancestry import ancestors, descendants
from plateau_bridge.memory.graph import knowledge_between
from plateau_bridge.memory.naming import MAX_NAMED
from plateau_bridge.store.connection import reading, writing
from plateau_bridge.store.memory_tables import forget_session
from tests.support.work import Work


def named_by(work, child):
    return sorted(node.label for node, _ in work.parents(child, "named"))


def test_a_call_descends_from_its_request_and_reveals_its_symbols(work):
    work.prompt("first")
    work.stop()
    work.prompt("second")
    read = work.read("a.py", "def parse_row(): ...\n", "Let me look.")
    work.stop()

    ((request, arrow),) = work.parents(read)
    assert (request.text, arrow.inferred, arrow.reason) == ("second", False, "Let me look.")
    ((call, arrow),) = work.parents(work.nodes("symbol")[0].id)
    assert (call.id, arrow.kind, arrow.inferred) == (read, "revealed", False)


def test_a_rare_name_makes_an_arrow_and_common_words_do_not(work):
    for number in range(5):
        work.read(f"m{number}.py", f"def helper_{number}(config): ...\ndef read(file): ...\n")
    vague = work.read("config.py", "", "Now read config.py to check the file")
    exact = work.bash("make", reason="helper_3 needs building")
    work.stop()

    assert named_by(work, vague) == []
    ((node, arrow),) = work.parents(exact)
    assert (node.name, arrow.inferred, arrow.basis) == ("helper_3", True, "names helper_3")


def test_a_name_in_several_files_links_only_to_the_file_that_is_meant(work):
    for name in "abc":
        work.read(f"{name}.py", "def parse_row(): ...\n")
    unsure = work.bash("make", reason="parse_row is slow")
    sure = work.bash("make", reason="parse_row in b.py is slow")
    work.stop()

    assert named_by(work, unsure) == []
    assert named_by(work, sure) == ["b.py: def parse_row(): ..."]


def test_words_that_every_call_uses_name_nothing(work):
    work.bash("git push", "fatal: acme-shop has no upstream", failed=True)
    calls = [work.bash(f"tracker show acme-shop {number}") for number in range(10)]
    work.stop()

    assert named_by(work, calls[-1]) == []


def test_plain_words_name_no_code(work):
    work.read("a.ts", "function Logs() {}\nfunction render() {}\nconst PRESETS = []")
    work.grep("toYaml", "b.ts:3:const toYaml = YAML.stringify(event)")
    loose = work.bash("node -e 'JSON.stringify(x); page.render()'", reason="log the preset event")
    meant = work.bash("make", reason="`render` is slow")
    work.stop()

    assert named_by(work, loose) == []
    assert named_by(work, meant) == ["a.ts: function render() {}"]


def test_calls_far_apart_get_the_arrows_that_they_got_in_a_row(work, project, monkeypatch):
    for number in range(4):
        work.read(f"m{number}.py", f"def helper_{number}(): ...\n")
        work.edit(f"m{number}.py", "...", "pass", f"helper_{number} does nothing")
        work.bash("pytest", "1 passed")
    work.stop()
    drawn = work.rows("SELECT * FROM arrows")

    monkeypatch.setattr(arrows, "_BATCH", 3)
    with writing(project.root) as db:
        db.execute("UPDATE motives SET pending = 1 WHERE receipt IN (2, 3, 9, 11)")
        db.execute("DELETE FROM arrows WHERE child IN (2, 3, 9, 11)")
        arrows.lift_arrows(db, "s1")

    assert work.rows("SELECT * FROM arrows") == drawn


def test_parents_are_capped(work):
    names = [f"step_{letter}" for letter in "abcdefghij"]
    work.read("a.py", "".join(f"def {name}(): ...\n" for name in names))
    call = work.bash("make", reason=" ".join(names))
    work.stop()

    assert len(work.parents(call)) == MAX_NAMED


def test_a_test_checks_the_edits_since_it_last_ran_across_turns(work):
    work.prompt("edit")
    work.edit("old.py", "", "x")
    work.bash("pytest")
    code = work.edit("a.py", "", "x")
    work.edit("NOTES.md", "", "x")
    work.stop()
    work.prompt("test")
    test, again = work.bash("pytest -q"), work.bash("pytest")
    work.stop()

    assert [node.id for node, _ in work.parents(test, "checked")] == [code]
    assert work.parents(again, "checked") == []


def test_a_decision_is_applied_in_its_own_turn_only(work):
    work.prompt("one")
    work.say("DECISION: quote commas")
    first, unrelated = work.edit("a.py", "", "x"), work.edit("b.py", "", "x")
    work.stop("DECISION: ship on Friday")
    work.prompt("two")
    later = work.edit("c.py", "", "x")
    work.stop()

    assert [node.text for node, _ in work.parents(first, "applied")] == ["quote commas"]
    assert work.parents(unrelated, "applied") == work.parents(later, "applied") == []


def test_a_decision_repeated_at_the_end_of_its_turn_keeps_its_place(work):
    work.prompt("one")
    edit = work.edit("a.py", "", "x", "DECISION: quote commas")
    work.stop("DECISION: quote commas")

    assert [node.text for node, _ in work.parents(edit, "applied")] == ["quote commas"]


def test_a_decision_reported_after_its_edit_still_leads_to_it(work):
    work.prompt("one")
    edit = work.edit("a.py", "", "def quote_field(): ...")
    work.stop("DECISION: every value goes through quote_field")

    ((decision, _),) = work.parents(edit, "applied")
    assert work.parents(decision.id) == []


def test_opening_the_file_that_a_failure_names_descends_from_the_error(work):
    work.bash("make", "src/tax.c:3: error: bad cast", failed=True)
    read = work.read("src/tax.c", "")
    work.stop()

    assert named_by(work, read) == ["src/tax.c:3: error: bad cast"]


def test_calls_of_one_reply_do_not_cause_each_other(work, project):
    read = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": "a.py"}}
    grep = {"type": "tool_use", "id": "t2", "name": "Grep", "input": {"pattern": "parse_row"}}
    work.transcript.reply(read, grep)
    work.transcript.result("t1", "def parse_row(): ...")
    work.transcript.result("t2", "No matches found")
    work.stop()

    assert [node.name for node in work.nodes("symbol")] == ["parse_row"]
    assert work.parents(2) == []


def test_a_subagents_calls_descend_from_the_call_that_spawned_it(work, project):
    work.prompt("explore")
    child = work.transcript.subagent()
    child.bash("ls")
    child.say("FACT: there is one file")
    work.send("SubagentStop", agent_id=child.agent_id, agent_type="Explore")

    with reading(project.root) as db:
        found = ancestors(db, work.nodes("claim")[0].id)
    assert [(each.node.text, each.arrow.kind) for each in found] == [
        ("Bash ls", "revealed"),
        ("Agent Look around", "spawned"),
        ("explore", "asked"),
    ]


def test_a_spawning_call_that_ends_after_its_subagent_still_adopts_its_calls(work):
    inner = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "t1"}
    work.send("PostToolUse", agent_id="a1", agent_type="Explore", **inner)
    work.send("SubagentStop", agent_id="a1", agent_type="Explore")
    spawn = work.call("Agent", {"description": "Look"}, {"status": "completed", "agentId": "a1"})
    work.stop()

    assert [node.id for node, _ in work.parents(1, "spawned")] == [spawn]


def test_walks_and_pages_are_bounded(work, project):
    work.prompt("go")
    work.read("a.py", "".join(f"def step_{letter}(): ...\n" for letter in "abcdefgh"))
    for _ in range(5):
        work.bash("make", reason="step_h")
    work.stop()

    with reading(project.root) as db:
        assert len(descendants(db, work.nodes("request")[0].id, limit=4)) == 4
        assert len(ancestors(db, 6, limit=1)) == 1
        page = knowledge_between(db, "s1", 0, 6)
    assert [node.name for node in page[1:]] == ["step_a", "step_b", "step_h"]


def test_forgetting_a_session_leaves_only_the_others_rows(work, project):
    other = Work(project, "s2")
    for each in (work, other):
        each.prompt("go")
        each.read("a.py", "def parse_row(): ...\n")
        each.compact()

    with writing(project.root) as db:
        (snapshot,) = forget_session(db, "s1")

    assert (project.root / snapshot).is_file()
    assert work.rows("SELECT DISTINCT session FROM knowledge") == [("s2",)]
    assert work.rows("SELECT count(*) FROM arrows") == [(2,)]
