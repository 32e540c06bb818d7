import pytest

from tests.audit.evidence import Case


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path)
