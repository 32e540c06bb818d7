"""A small matter's tables are built on two connections at once, and nobody can tell."""

import random
import threading
import time

import duckdb
import pytest

from firstin.progress import Progress
from firstin.publish import building, database, tables
from tests.core.test_extending import everything, evidence


@pytest.fixture
def loaded(case):
    chance = random.Random(5)
    case.init(recipe="headers").add("Adler", evidence(chance, 40))
    case.add("Brandt", evidence(chance, 20))
    return case


@pytest.mark.parametrize("late", ["items", "email_fields", "collection_summary", "group_members"])
def test_tables_are_those_built_in_turn_whichever_connection_is_late(loaded, monkeypatch, late):
    create, threads = tables.create, set()

    def slowly(connection, names, *others, **options):
        threads.add(threading.get_ident())
        time.sleep(0.5 * (late in names))
        create(connection, names, *others, **options)

    def built_again():
        threads.clear()
        (loaded.matter.path / "matter.duckdb").unlink()
        return everything(loaded), len(threads)

    monkeypatch.setattr(tables, "create", slowly)
    side_by_side, used = built_again()
    assert used == 2 and all(comment for *_, comment in side_by_side[0])
    for module in (building, database):
        monkeypatch.setattr(module, "LARGE", 1)
    assert built_again() == (side_by_side, 1)


@pytest.mark.parametrize("step", ["items", "exceptions", "near_misses", "duplicate_groups"])
def test_step_that_fails_on_either_connection_leaves_the_last_database(loaded, monkeypatch, step):
    published, text = loaded.matter.path / "matter.duckdb", tables.sql_text
    before = published.read_bytes()
    broken = "select error('no luck') as item_id, 1 as family_id, 1 as original_id order by 1"
    with monkeypatch.context() as patch, pytest.raises(duckdb.Error, match="no luck"):
        patch.setattr(tables, "sql_text", lambda name: broken if name == step else text(name))
        loaded.add("Cole", {"new": "new"})
    assert published.read_bytes() == before
    loaded.run()
    assert loaded.column("select path from items where custodian = 'Cole'") == ["new"]


def test_two_threads_share_one_progress_bar(monkeypatch, capsys):
    monkeypatch.setattr("firstin.progress._QUIET_SECONDS", 0)
    monkeypatch.setattr("tqdm.tqdm.set_lock", lambda lock: time.sleep(0.1))  # while the first is making the bar
    with Progress("Publishing", 2, " steps") as progress:
        threads = [threading.Thread(target=progress.advance, args=(1,)) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    printed = capsys.readouterr().err
    assert "100%" in printed and printed.count("\n") == 1
