import pytest

from tests.support.transcripts import Transcript


@pytest.fixture
def worked(project):
    """A scripted session: two turns, a subagent, a compaction, then one file read twice again."""
    session = Transcript(project.root, "s1", start=1_790_000_000)
    session.prompt("fix the cart")
    session.read("cart.py", "def add_item(sku, quantity=1):\n    return price_of(sku)\n")
    session.read("cart.py", "def add_item(sku, quantity=1):\n    return price_of(sku)\n")
    session.bash("pytest -q", "KeyError: missing price", failed=True)
    session.subagent().read("tax.py", "RATE = 2\n")
    session.compact()
    session.prompt("go on")
    for name in ("cart.py", "tax.py", "cart.py", "tax.py"):
        session.read(name, "")
    session.bash("pytest -q", "1 passed")
    return session
