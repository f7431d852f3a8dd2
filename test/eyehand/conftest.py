"""Fixtures for the tests of bags, pages and launching."""

import dataclasses
import shutil
from collections import defaultdict
from urllib.parse import urlsplit

import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from eyehand.graphs import balance

CHROMIUM_OPTIONS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@pytest.fixture(scope="module")
def browser():
    """A headless Chromium with WebGL, which can reach nothing but loopback."""
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("no Chromium is installed")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path, args=CHROMIUM_OPTIONS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A Playwright page. The test fails if a script does, or asks for anything off this machine."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.set_default_timeout(120_000)

    def check(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            faults.append(f"it asked for {request.url}")

    page.on("request", check)
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def standing_graph():
    """The smallest real graph: the simulated humanoid and its guard."""
    graph = balance.graph()
    guards = tuple(node for node in graph.nodes if node.name == "safety_guard")
    return dataclasses.replace(graph, nodes=guards)


@pytest.fixture
def read_bag():
    """Decodes a bag with the upstream reader alone, into (seconds, message) lists by topic."""

    def read(path):
        topics = defaultdict(list)
        with (path / f"{path.name}.mcap").open("rb") as file:
            reader = make_reader(file, decoder_factories=[DecoderFactory()], validate_crcs=True)
            for _, channel, record, message in reader.iter_decoded_messages():
                topics[channel.topic].append((record.log_time / 1e9, message))
        return dict(topics)

    return read
