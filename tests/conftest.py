import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# This notes the samples of all that a page plays.
SPY = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, seconds) {
  const first = Math.round(offset * 16000);
  played.push([...this.buffer.getChannelData(0).slice(first, first + Math.round(seconds * 16000))]);
  start.call(this, when, offset, seconds);
};
"""


@pytest.fixture(scope="session")
def shared():
    """The folder with corpora/, baselines/ and samples/."""
    if not (folder := os.environ.get("PYWORDSEG_DATA")):
        pytest.skip("set PYWORDSEG_DATA to test on real corpora")
    return Path(folder).absolute()


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    """A subprocess that started there would import the source, and not what is installed."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(tmp_path):
    """Runs the command in an empty folder, and checks its exit status."""

    def call(*arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "pywordseg", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | (env or {}),
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return call


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("PYWORDSEG_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs the browser extra")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file or an address, in a tab of that name. It must neither fail nor ask another
    machine for anything."""
    context, tabs, faults = browser.new_context(), {}, []
    context.add_init_script(SPY)
    context.set_default_timeout(20_000)
    own = ("file:", "blob:", "http://127.0.0.1:")
    context.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
    context.on("weberror", lambda fault: faults.append(fault.error.stack))

    def go(place, tab=0):
        tabs[tab] = tabs.get(tab) or context.new_page()
        tabs[tab].goto(place if isinstance(place, str) else place.absolute().as_uri())
        return tabs[tab]

    yield go
    context.close()
    assert not faults
