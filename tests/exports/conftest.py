from concurrent.futures import ThreadPoolExecutor

import pytest

from firstin import Matter
from tests.exports.reading import write


@pytest.fixture
def matter(tmp_path):
    return Matter(tmp_path / "m")


@pytest.fixture
def load(tmp_path, matter):
    """Write files to evidence/CUSTODIAN/COLLECTION, and add that folder to the matter."""

    def add(custodian, files, collection="laptop", **options):
        root = write(tmp_path / "evidence" / custodian / collection, files)
        with ThreadPoolExecutor(1) as executor:
            matter.add(root, custodian, collection, executor=executor, **options)
        return root

    return add


@pytest.fixture
def export(tmp_path, matter):
    """Export to a new folder, and give that."""

    def run(**options):
        folder = tmp_path / f"export-{len(list(tmp_path.glob('export-*'))) + 1}"
        run.counts = matter.export(folder, **options).row(0, named=True)
        return folder

    return run
