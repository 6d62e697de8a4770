"""Under the real CLI, what was learned before a compaction reaches the model after it."""

import pytest

from plateau_bridge.memory.summary import kept_by_summary
from plateau_bridge.store.connection import reading
from tests.support.host_api import bash, call, say
from tests.support.work import line_with

pytestmark = pytest.mark.host


def test_the_index_reaches_the_model_after_a_compaction(host, project):
    cart = project.write("cart.py", "def add_item(sku):\n    return price_of(sku)\n")
    host.init()
    first = host.run(
        "look at the cart",
        call("Read", file_path=str(cart)),
        bash("echo 'KeyError: sku' && false", "DECISION: add_item rounds half up"),
        say("Done."),
    )
    resume = ("--resume", first.session)

    host.api.summary = "We looked at price_of."
    host.run("/compact", flags=resume)
    with reading(project.root) as db:
        assert kept_by_summary(db, first.session).names == {"price_of"}
    (request,) = host.run("carry on", say("Yes."), flags=resume).requests

    assert "plateau lookup" in first.requests[0].text
    assert "Keep in the summary" in host.sent("summary")[0].text
    block = request.text.rpartition("<plateau_index>\n")[2].partition("</plateau_index>")[0]
    assert line_with(block, "cart.py:", "add_item", "price_of")
    assert line_with(block, "decided add_item rounds half up")
    assert line_with(block, "error KeyError: sku → open")
