import shutil

import dagster as dg
import pytest

from firstin import Matter, demo
from tests.operating.running import Operator

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def operator(tmp_path, monkeypatch):
    """An empty matter, and Dagster in this process."""
    matter = Matter.init(tmp_path / "matter", workers=1)
    monkeypatch.setenv("FIRSTIN_MATTER", str(matter.path))
    with dg.DagsterInstance.ephemeral() as instance:
        yield Operator(matter, instance)


@pytest.fixture(scope="session")
def demo_matter(tmp_path_factory):
    """Shared, so only to be read."""
    return demo(tmp_path_factory.mktemp("shared") / "demo")


@pytest.fixture
def browser():
    """A page of Chromium that reaches files and loopback only. What else it asks for is in `outside`."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=_QUIET).new_page(
            viewport={"width": 1600, "height": 1000}
        )
        page.set_default_timeout(90_000)
        page.outside = []

        def refuse(route):
            page.outside.append(route.request.url)
            route.abort()

        page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1:")), refuse)
        yield page
