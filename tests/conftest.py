import os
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
            text=True,
            cwd=tmp_path,
            env=os.environ | (env or {}),
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return call


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("PYWORDSEG_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
