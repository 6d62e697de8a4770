import json
import shutil

import pytest

from plateau_core.seals import seal
from plateau_tui.screens.receipts.pane import ReceiptsPane
from tests.support.app import look_again, press, running, screen_text, toasts
from tests.support.sessions import export_session
from tests.support.transcripts import Transcript


def charts(pilot):
    return [
        figure.plot.chart for figure in pilot.app.main.pane("context").figures if figure.display
    ]


def write_meter(project, run, tokens, name="kpis.jsonl"):
    rows = [
        {"step": step, "worker_prompt_tokens": size, "orch_signal_tokens": 90, "outcome": "gated"}
        for step, size in enumerate(tokens, 1)
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    return project.write(f"qa-artifacts/orch/{run}/{name}", lines)


async def test_an_empty_pane_says_what_fills_it(project):
    async with running(project.root) as pilot:
        await press(pilot, "4", "enter", "m", "=", "y")
        assert "No context to plot yet." in screen_text(pilot.app)
        assert "It takes two runs in qa-artifacts/ to compare." in toasts(pilot.app)


async def test_the_curve_has_its_compaction_and_says_where_its_limit_comes_from(project):
    export_session(project)
    async with running(project.root) as pilot:
        (chart,) = charts(pilot)
        assert chart.series[0].values == (20_000, 26_000, 31_000, 62_000, 22_000, 26_000)
        assert (chart.marks, chart.limit, chart.growth) == ((4,), 62_000, 4_000)
        assert "~9 steps to 62k (last compaction)" in screen_text(pilot.app)
        assert "26k of 62k, ~9 steps" in screen_text(pilot.app).split("\n")[0]

        project.write("bridge.toml", "[context]\nlimit = 46000\n")
        await look_again(pilot)
        assert "~5 steps to 46k (your setting)" in screen_text(pilot.app)


async def test_a_limit_is_never_guessed(project):
    transcript = Transcript(project.root)
    transcript.say("one")
    transcript.say("two")
    async with running(project.root) as pilot:
        assert charts(pilot)[0].limit is None
        assert "no known limit" in screen_text(pilot.app)


async def test_the_largest_step_jumps_to_its_receipt_even_through_a_filter(project):
    export_session(project)
    async with running(project.root) as pilot:
        await press(pilot, "3", "f", "4")
        assert charts(pilot)[0].cursor == 3
        await press(pilot, "enter")
        assert pilot.app.main.current.place == "receipts"
        assert ReceiptsPane.of(pilot.app).list.selected.receipt.target == "data/big.json"


@pytest.mark.parametrize("name", ["kpis.jsonl", "meter.jsonl"])
async def test_a_run_is_plotted_in_place_of_the_session_and_back(project, name):
    export_session(project)
    write_meter(project, "nightly", [500, 510, 505], name)
    async with running(project.root) as pilot:
        await press(pilot, "4", "m", "j", "enter")
        assert [series.values for series in charts(pilot)[0].series] == [(500, 510, 505), (90,) * 3]
        copied = pilot.app.main.text_to_copy()
        assert copied.split("\n")[:2] == ["step\tprompt\tcarried signal", "1\t500\t90"]
        await press(pilot, "m", "g", "enter")
        assert charts(pilot)[0].series[0].name == "context"


async def test_a_broken_line_is_named_and_the_rest_is_plotted(project):
    meter = write_meter(project, "nightly", [500, 510])
    meter.write_text(meter.read_text() + '{"step": 3, "worker_pro\n')
    async with running(project.root) as pilot:
        await press(pilot, "4", "z")
        assert "nightly/kpis.jsonl:3" in screen_text(pilot.app)
        assert charts(pilot)[0].series[0].values == (500, 510)


async def compare(pilot, control):
    await press(pilot, "4", "=", "/", *control, "enter", "enter")


async def test_two_arms_share_a_scale_and_get_a_verdict(project):
    write_meter(project, "full", range(1000, 9000, 1000))
    write_meter(project, "bounded", [500] * 8)
    async with running(project.root) as pilot:
        await compare(pilot, "full")
        assert [chart.ceiling for chart in charts(pilot)] == [8000, 8000]
        assert "WIN" in screen_text(pilot.app)


async def test_an_arm_changed_after_its_seal_is_not_scored(project):
    write_meter(project, "full", range(1000, 9000, 1000))
    bounded = write_meter(project, "bounded", range(1000, 9000, 1000))
    seal([bounded], bounded.with_name("manifest.jsonl"))
    write_meter(project, "bounded", [500] * 8)
    async with running(project.root) as pilot:
        await compare(pilot, "full")
        assert "changed after it was sealed" in screen_text(pilot.app)
        assert "WIN" not in screen_text(pilot.app)


async def test_the_originals_records(project, reference_data):
    shutil.copytree(reference_data("original-run"), project.root / "qa-artifacts/orch/run")
    shutil.copytree(reference_data("demo6b"), project.root / "qa-artifacts/demo6b")
    async with running(project.root) as pilot:
        assert charts(pilot)[0].steps == 12
        assert "Context stub" in screen_text(pilot.app)
        await press(pilot, "4", "=", "/", *"arm1", "enter", "/", *"arm2", "enter")
        shown = screen_text(pilot.app)
        assert "+6.9k a step" in shown and "+103 a step" in shown and "WIN" in shown
