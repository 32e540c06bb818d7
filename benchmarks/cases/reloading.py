"""The same mail by the other ways in: a rerun, the Python API and Dagster."""

import sys

from benchmarks import peers
from benchmarks.bench import Bench, emptied
from benchmarks.measure import FIRSTIN, Contender
from benchmarks.product import expect_counts, first_load, other_load, python
from benchmarks.table import Comparison

_ADD = """
import sys, firstin
firstin.Matter.init(sys.argv[1]).add(sys.argv[2], custodian_per_folder=True, watch=True)
"""
_REGISTER = """
import sys, pathlib, firstin
matter = firstin.Matter.init(sys.argv[1])
for home in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    matter.register(home, custodian=home.name, watch=True)
"""


def rerun(bench: Bench, count: int, has_targets: bool = False) -> list[Comparison]:
    mail = bench.mail("eml", count)
    load, matter = first_load(bench, mail), bench.matter(mail.path.name)
    ours = Contender("firstin run", [FIRSTIN, "run", matter], check=lambda _: expect_counts(matter, mail.counts))
    peer = peers.mdedup_again(bench, mail)
    label, size = "Rerun, nothing changed", mail.describe("emails")
    return [
        Comparison("First load", size, load, reads=[mail.path]),
        Comparison(label, size, ours, load, 5 if has_targets else None, peer_label="the first load"),
        Comparison(label, size, ours, peer, 2 if has_targets else None),
    ]


def api(bench: Bench, count: int) -> list[Comparison]:
    mail, matter = bench.mail("eml", count), bench.scratch("api")
    ours = other_load("Matter.add", python(_ADD, matter, mail.path), matter, mail.counts)
    return [Comparison("Python API", mail.describe("emails"), ours, first_load(bench, mail), reads=[mail.path])]


def dagster(bench: Bench, count: int, within: float | None = None) -> list[Comparison]:
    mail, matter, home = bench.mail("eml", count), bench.scratch("dagster"), emptied(bench.scratch("dagster-home"))
    (home / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    env = {"FIRSTIN_MATTER": str(matter), "DAGSTER_HOME": str(home)}
    job = [sys.executable, "-m", "dagster", "job", "execute", "-m", "firstin.pipelines.definitions", "-j", "refresh"]
    ours = other_load("Dagster", job, matter, mail.counts, setup=python(_REGISTER, matter, mail.path), env=env)
    # It follows the load in each round, and so finds nothing new.
    idle = Contender("Dagster's start-up", job, check=ours.check, env=env)
    size, load = mail.describe("emails"), first_load(bench, mail)
    return [Comparison("Dagster run", size, ours, load, within=within, overhead=idle, reads=[mail.path])]
