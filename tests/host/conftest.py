import pytest

from tests.support.host import Host


@pytest.fixture
def host(project):
    host = Host(project)
    yield host
    host.close()
