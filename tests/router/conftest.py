from uuid import uuid4

import pytest

from tests.router.postgres import NoPostgres, throwaway_server
from tests.router.stores import Place


@pytest.fixture(scope="package")
def postgres():
    try:
        with throwaway_server() as server:
            yield server
    except NoPostgres as reason:
        pytest.skip(str(reason))


@pytest.fixture(params=["sqlite", "postgresql"])
def new_store(request, tmp_path):
    """Makes empty hash tables, in each kind of database."""
    address = str(tmp_path / "store") if request.param == "sqlite" else request.getfixturevalue("postgres").url
    return lambda: Place(address, "t" + uuid4().hex)


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture
def folder(tmp_path):
    """A store for tests that do not depend on the database."""
    return Place(str(tmp_path / "store"), "hashes")
