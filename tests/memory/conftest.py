import pytest

from tests.support.work import Work


@pytest.fixture
def work(project):
    return Work(project)
