"""The harness itself: the real CLI follows a script, headless and in a terminal."""

import pytest

from tests.support.host_api import bash, say

pytestmark = pytest.mark.host


def test_a_headless_run_executes_the_scripted_call_and_sends_back_its_output(host):
    run = host.run("count", bash("echo $((6 * 7))"), say("It is done."))

    assert run.result["result"] == "It is done."
    assert "count" in run.requests[0].news
    assert "42" in run.requests[1].news


def test_an_interactive_session_takes_a_prompt_and_shows_the_reply(host):
    pane = host.interactive()

    (request,) = pane.ask("say hello", say("Hello from the script."))

    pane.wait_for("Hello from the script.")
    assert "say hello" in request.news
