"""The Signal pane, and editing the signal from it."""

from plateau_core.signal import store
from tests.support.app import look_again, press, running, screen_text, see, type_text
from tests.support.hooks import Agent
from tests.support.plans import approved, row
from tests.support.transcripts import Transcript

CLAIM = "the writer uses tabs"


async def test_adding_editing_and_dropping_a_goal(project):
    async with running(project.root) as pilot:
        await press(pilot, "2", "+", "enter")
        await type_text(pilot, "CSV を出力する")
        await press(pilot, "enter")
        assert "goal     CSV を出力する" in screen_text(pilot.app)
        await press(pilot, "e", "!", "enter")
        assert store.load_signal(project.root).open_goals == ("CSV を出力する!",)
        await press(pilot, "-", "y")
        assert "Nothing asked yet" in screen_text(pilot.app)


async def test_a_fact_goes_stale_with_its_file_and_can_be_measured_again(project):
    store.add_fact(project.root, CLAIM, "README.md")
    async with running(project.root, watch=True) as pilot:
        assert "1 live" in screen_text(pilot.app)
        project.write("README.md", "edited")
        await see(pilot, "README.md changed")
        await press(pilot, "2", "e", "ctrl+s")
        await see(pilot, "1 live")


async def test_a_refused_fact_comes_back_with_the_reason_and_what_was_typed(project):
    async with running(project.root) as pilot:
        await press(pilot, "2", "+", "G", "enter")
        for words in (CLAIM, "missing.py"):
            await type_text(pilot, words)
            await press(pilot, "enter")
        assert "missing.py: cannot be measured" in screen_text(pilot.app)
        assert CLAIM in screen_text(pilot.app)


async def test_dropping_every_stale_fact_keeps_the_live_ones(project):
    project.write("export.py", "tabs")
    store.add_fact(project.root, CLAIM, "export.py")
    store.add_fact(project.root, "the project is called shop", "README.md")
    project.write("export.py", "commas")
    async with running(project.root) as pilot:
        await press(pilot, "2", "X", "y", "z")
        assert f"dropped fact {CLAIM}" in screen_text(pilot.app)
    claims = [fact.claim for fact in store.load_signal(project.root).verified_facts]
    assert claims == ["the project is called shop"]


async def test_it_does_not_repeat_gates(project):
    approved(project, row("T1", "test -f README.md"), row("T2", "false"))
    async with running(project.root) as pilot:
        await press(pilot, "v")
        assert "Gates 1/2" in screen_text(pilot.app) and "T1 done" not in screen_text(pilot.app)


async def test_it_shows_what_a_session_was_asked_and_pins_or_drops_a_request(project):
    transcript = Transcript(project.root, "s1")
    transcript.prompt("add a CSV export")
    transcript.call("ExitPlanMode", {"plan": "# Export orders\n\n1. write it"})
    transcript.call("TodoWrite", {"todos": [{"content": "quote commas", "status": "in_progress"}]})
    transcript.say("DECISION: use the csv module\nDEAD END: escaping by hand")
    transcript.prompt("don't touch the schema")
    transcript.prompt("yes")
    async with running(project.root) as pilot:
        for words in (
            "goal     add a CSV export",
            "forbade  don't touch the schema",
            "plan     Export orders",
            "doing    quote commas",
            "decided  use the csv module",
            "dead end escaping by hand",
        ):
            await see(pilot, words)
        await press(pilot, "2", "j", "*")
        assert "pinned   don't touch the schema" in screen_text(pilot.app)
        assert "don't touch the schema" in Agent(project, "s1").prompt("go on").context
        await press(pilot, "-")
        assert "dropped  don't touch the schema" in screen_text(pilot.app)
    assert "schema" not in Agent(project, "s1").prompt("and on").stdout
    assert "touch the schema" not in project.plateau("handoff", "--session", "s1").stdout


async def test_a_corrupt_signal_is_named_in_its_pane_and_the_others_carry_on(project):
    approved(project, row("T1", "test -f README.md"))
    project.write(".plateau/signal.json", '{"open_goals": ["half')
    async with running(project.root, (140, 40)) as pilot:
        await press(pilot, "v")
        assert ".plateau/signal.json:1: not valid JSON" in screen_text(pilot.app)
        assert "Gates 1/1" in screen_text(pilot.app)
        project.write(".plateau/signal.json", '{"open_goals": ["whole"]}')
        await look_again(pilot)
        assert "not valid JSON" not in screen_text(pilot.app)


async def test_a_long_path_leaves_room_for_the_cause(project):
    store.set_goal(project.root, "ship it")
    project.write(".plateau/pending_facts.json", "[3,")
    store.gate_queues(project.root)
    async with running(project.root) as pilot:
        rows = [row[40:] for row in screen_text(pilot.app).splitlines()[3:6]]
        assert "▲ …" in rows[0] and "-pending_facts.json:" in rows[0]
        assert "not valid JSON" in rows[2]


async def test_a_request_that_forbids_shows_the_sentence_that_does(project):
    transcript = Transcript(project.root, "s1")
    transcript.prompt("add a CSV export")
    transcript.prompt("Look through the date parsing for what is slow. Never edit the fixtures.")
    async with running(project.root) as pilot:
        await see(pilot, "forbade  Never edit the fixtures.")
