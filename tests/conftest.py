import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import Case

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

FIRSTIN = str(Path(sys.executable).with_name("firstin"))
CORPUS = Path(__file__).parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """The public test files, which are kept outside the project."""
    if not CORPUS.is_dir():
        pytest.skip("the public test files are not beside this checkout")
    return CORPUS


@pytest.fixture
def cli(tmp_path):
    """Run the installed command in tmp_path, and hold it to an exit status and to no traceback."""

    def run(*arguments, status=0, **options):
        done = subprocess.run(
            [FIRSTIN, *map(str, arguments)], cwd=tmp_path, capture_output=True, encoding="utf-8", **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def case(tmp_path):
    return Case(tmp_path)
