"""Runs on a real scheduler and two worker processes, all on loopback."""

import json
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from synthetic import DEMO

import pywordseg
from pywordseg import Plugin, PluginError, WorkerError
from pywordseg.formats.table import format_clusters

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

# Dask waits for the coarse ticks of Windows' clock, which Wine's does not have.
pytestmark = pytest.mark.no_wine

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    file = f"--scheduler-file={folder / 'scheduler.json'}"

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", file, *LOOPBACK]
        return subprocess.Popen([*command, *arguments], cwd=folder, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port=0")]
    processes += [start("worker", "--no-nanny", f"--nthreads={count}") for count in (1, 2)]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield SimpleNamespace(
                client=client, address=client.scheduler.address, processes=processes
            )
    finally:
        for process in processes:
            process.kill()
            process.wait()


def tasks_done(cluster):
    return sum(cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"preset": "park-glass"},
        {"preset": "mcinnes-goldwater", "group_by": "recording"},
        pytest.param({"preset": "pretrained"}, marks=pytest.mark.model),
    ],
    ids=str,
)
def test_workers_give_the_local_result(cluster, tmp_path, monkeypatch, choices):
    monkeypatch.chdir(tmp_path)
    local, before = pywordseg.run(DEMO, **choices), tasks_done(cluster)
    # None of this may happen here.
    monkeypatch.setattr("pywordseg.plugin.contracts.extract_all", None)
    for name in ("grow_seeds", "align_whole"):
        monkeypatch.setattr(f"pywordseg.dtw.search.GainDtw.{name}", None)
    shared = pywordseg.run(DEMO, scheduler=cluster.client, **choices)
    assert format_clusters(shared.lexicon) == format_clusters(local.lexicon)
    assert tasks_done(cluster) > before + 8
    assert not list(tmp_path.iterdir())


def test_a_sweep_goes_out_by_setting(cluster, cli):
    command = ["sweep", "--preset=online,default", "--clusterer=leiden,components", "--json"]
    rows = [
        [row["mean"] | {"seconds": 0} for row in json.loads(cli(*command, *more).stdout)["rows"]]
        for more in ([], ["--scheduler", cluster.address])
    ]
    assert rows[0] == rows[1]


def faulty(held=None):
    """A class that the workers cannot import, as in a notebook."""

    class Faulty(Plugin):
        def match(self, frames, context):
            return held or 1 / 0

    return Faulty()


def test_errors_come_back_as_they_are(cluster, tmp_path):
    choices = {"scheduler": cluster.client, "out": tmp_path / "run", "group_by": "recording"}
    with pytest.raises(PluginError, match=r"'Faulty'.*ZeroDivisionError"):
        pywordseg.run(DEMO, matcher=faulty(), **choices)
    with pytest.raises(WorkerError, match="cannot be sent"):
        pywordseg.run(DEMO, matcher=faulty(threading.Lock()), **choices)


def test_nothing_listens_beyond_loopback(cluster):
    for pid in (None, *(process.pid for process in cluster.processes)):
        listening = [c for c in psutil.Process(pid).net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} <= {"127.0.0.1"}


def test_a_scheduler_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("pywordseg.parallel.dask.CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(WorkerError, match="No Dask scheduler"):
            pywordseg.run(DEMO, scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")


def test_a_worker_is_killed_mid_run(cluster, cli, tmp_path):
    def kill_when_work_is_under_way():
        deadline = time.monotonic() + 60
        while not list(tmp_path.glob("run/.*/*.npz")) and time.monotonic() < deadline:
            time.sleep(0.002)
        cluster.processes[2].kill()

    (killer := threading.Thread(target=kill_when_work_is_under_way)).start()
    cli("run", DEMO, "--out=run", "--scheduler", cluster.address)
    assert not killer.is_alive()
    assert len(cluster.client.nthreads()) == 1
    wanted = format_clusters(pywordseg.run(DEMO).lexicon)
    assert (tmp_path / "run/clusters.csv").read_text("utf-8") == wanted


def test_tagging_goes_out_by_recording(cluster, monkeypatch, tmp_path):
    monkeypatch.setattr("pywordseg.api.tag.batches.BATCH_SECONDS", 60)
    files = sorted(DEMO.glob("*.ogg"))
    source, before = pywordseg.run(files[:2]), tasks_done(cluster)
    there = pywordseg.tag(source, files[2:], scheduler=cluster.client, out=tmp_path / "tagged")
    assert tasks_done(cluster) >= before + 3
    assert len(there.lexicon) > 20
    assert format_clusters(there.lexicon) == format_clusters(
        pywordseg.tag(source, files[2:]).lexicon
    )
