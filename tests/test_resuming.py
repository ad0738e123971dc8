"""A stopped run goes on from what it finished, and ends as an unbroken one does."""

import signal
import subprocess
import sys
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from synthetic import DEMO, built_in, demo_speech, write_audio

import pywordseg
from pywordseg.api.workspace import WORK
from pywordseg.formats.table import format_clusters
from pywordseg.matchers import incremental_options, lcma
from pywordseg.plugin import contracts
from pywordseg.storage import checkpoints

# The command line, but it signals itself once so many blocks have been saved.
SIGNALLED = """
import itertools, os, signal, sys
from pywordseg import cli
from pywordseg.storage import checkpoints
signal.signal(signal.SIGINT, signal.default_int_handler)
number, after = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def save(*arguments, original=checkpoints._write, count=itertools.count(1)):
    original(*arguments)
    if next(count) == after:
        os.kill(os.getpid(), number)
checkpoints._write = save
cli.main()
"""


@cache
def unbroken(**choices):
    return format_clusters(pywordseg.run(DEMO, **choices).lexicon)


def saves(monkeypatch, stop_after=None):
    def save(*arguments):
        original(*arguments)
        if mock.call_count == stop_after:
            raise KeyboardInterrupt

    original = getattr(checkpoints._write, "original", checkpoints._write)
    monkeypatch.setattr(checkpoints, "_write", mock := Mock(side_effect=save, original=original))
    return mock


def stop(monkeypatch, after, *corpus, **choices):
    saves(monkeypatch, after)
    with pytest.raises(KeyboardInterrupt):
        pywordseg.run(*corpus, threads=1, **choices)
    return saves(monkeypatch)


@pytest.mark.parametrize(
    "choices",
    [{"preset": name} for name in built_in("presets")]
    + [{"group_by": "recording"}, pytest.param({"preset": "pretrained"}, marks=pytest.mark.model)],
    ids=str,
)
def test_a_run_goes_on_within_matching(tmp_path, monkeypatch, choices):
    monkeypatch.setattr(incremental_options, "KEEP_SECONDS", 0)
    monkeypatch.setattr(incremental_options, "KEEP_COST", 0)
    monkeypatch.setattr(lcma, "CELLS_PER_BLOCK", 1e7)
    wanted, whole = unbroken(**choices), saves(monkeypatch)
    pywordseg.run(DEMO, out=tmp_path / "whole", threads=1, **choices)
    done = 2 * whole.call_count // 3
    rest = stop(monkeypatch, done, DEMO, out=tmp_path / "run", **choices)
    monkeypatch.setattr(contracts, "extract_all", None)
    pywordseg.run(DEMO, out=tmp_path / "run", threads=1, **choices)
    assert rest.call_count == whole.call_count - done
    assert (tmp_path / "run/clusters.csv").read_text("utf-8") == wanted
    assert not (tmp_path / "run" / WORK).exists()


def test_a_learner_that_forgets_goes_on_too(tmp_path, monkeypatch):
    monkeypatch.setattr(incremental_options, "KEEP_SECONDS", 0)
    monkeypatch.setattr(incremental_options, "KEEP_COST", 0)
    choices = {"preset": "online", "options": {"matcher.capacity": 4}}
    stop(monkeypatch, 90, DEMO, out=tmp_path, **choices)
    resumed, whole = pywordseg.run(DEMO, out=tmp_path, **choices), pywordseg.run(DEMO, **choices)
    assert list(resumed.lexicon.rows()) == list(whole.lexicon.rows())


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (9, -9)])
@pytest.mark.posix
def test_the_same_command_goes_on_after_a_signal(cli, tmp_path, number, status):
    command = [sys.executable, "-c", SIGNALLED, str(int(number)), "9", "run", DEMO]
    stopped = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert stopped.returncode == status
    assert "Traceback" not in stopped.stderr
    kept = sorted((tmp_path / "runs/demo" / WORK).glob("*.npz"))
    assert len(kept) >= 9
    kept[0].write_bytes(kept[0].read_bytes()[:-50])  # as a power cut might leave it
    cli("run", DEMO, "--preset=online")
    assert (tmp_path / "runs/demo-2/clusters.csv").exists()
    cli("run", DEMO)
    assert (tmp_path / "runs/demo/clusters.csv").read_text("utf-8") == unbroken()


@pytest.mark.posix
def test_the_same_command_goes_on_after_a_full_disk(cli, tmp_path):
    import resource

    write_audio(tmp_path / "audio/1.wav", demo_speech(20))
    (tmp_path / "audio/2.ogg").symlink_to(DEMO / "4-story.ogg")
    failed = subprocess.run(
        [sys.executable, "-m", "pywordseg", "run", "audio", "--out", "run", "--threads", "1"],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
    )
    assert failed.returncode == 2
    assert "cannot be written" in failed.stderr
    assert len(list((tmp_path / "run" / WORK).glob("*.npz"))) == 1
    cli("run", "audio", "--out", "run")
    wanted = format_clusters(pywordseg.run(tmp_path / "audio").lexicon)
    assert (tmp_path / "run/clusters.csv").read_text("utf-8") == wanted


@pytest.mark.parametrize(
    "change",
    [
        {"options": {"features.smoothing": 50}},
        {"options": {"speech.min_pause": 0.1}},
        {"options": {"matcher.band_radius": 0.03}},
        {"seed": 1},
        {"shuffle": True},
        "audio",
        "annotation",
    ],
    ids=str,
)
def test_stale_work_is_never_used(tmp_path, monkeypatch, change):
    audio = write_audio(tmp_path / "audio/a.wav", demo_speech(50)).parent
    stop(monkeypatch, 7, audio, out=tmp_path / "run")
    if change == "audio":
        write_audio(audio / "a.wav", np.roll(demo_speech(50), 20_000))
    elif change == "annotation":
        (audio / "a.csv").write_text("recording,start,end\na,1,19\na,20,38\n", "utf-8")
    choices = change if isinstance(change, dict) else {}
    resumed = pywordseg.run(audio, out=tmp_path / "run", **choices)
    assert list(resumed.lexicon.rows()) == list(pywordseg.run(audio, **choices).lexicon.rows())


def test_changed_feature_files_are_read_again(tmp_path, monkeypatch):
    values = pywordseg.listen(DEMO)[1].values
    choices = {"features": "precomputed", "options": {"features.step": 0.01}}
    np.save(tmp_path / "a.npy", values[:6000])
    audio = write_audio(tmp_path / "a.wav", demo_speech(60))
    stop(monkeypatch, 3, audio, out=tmp_path / "run", **choices)
    np.save(tmp_path / "a.npy", values[6000:12_000])
    resumed = pywordseg.run(audio, out=tmp_path / "run", **choices)
    assert list(resumed.lexicon.rows()) == list(pywordseg.run(audio, **choices).lexicon.rows())


def test_a_sweep_goes_on(tmp_path, monkeypatch):
    arguments = DEMO / "3-toys.ogg", {"matcher.window": [1, 2, 3]}
    saves(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        pywordseg.sweep(*arguments, preset="online", out=tmp_path)
    saves(monkeypatch)
    monkeypatch.setattr(contracts, "match", match := Mock(wraps=contracts.match))
    assert len(pywordseg.sweep(*arguments, preset="online", out=tmp_path).rows) == 3
    assert match.call_count == 2


def test_of_two_runs_at_once_into_one_folder_one_is_refused(tmp_path):
    command = [sys.executable, "-m", "pywordseg", "run", DEMO, "--out", tmp_path, "--seed"]
    runs = [subprocess.Popen([*command, seed], stdout=subprocess.DEVNULL) for seed in "01"]
    statuses = [run.wait() for run in runs]
    assert sorted(statuses) == [0, 2]
    assert (tmp_path / "clusters.csv").read_text("utf-8") == unbroken(seed=statuses.index(0))


def test_what_format_2_stored_still_opens():
    stored = Path(__file__).parent / "format-2/run"
    run = pywordseg.load_run(stored)
    assert format_clusters(run.lexicon) == (stored / "clusters.csv").read_text("utf-8")
    assert pywordseg.evaluate(run)["words"].items() >= run.scores["words"].items()
    # Its audio is gone, so only the frames that it kept can be searched.
    _, recording, start, end, _ = next(run.lexicon.rows())
    best = pywordseg.search(f"{recording}:{start}-{end}", run)[0]
    assert (best.recording, best.start) == (recording, pytest.approx(start, abs=0.03))


def test_what_format_1_stored_still_opens():
    stored = Path(__file__).parent / "format-1"
    run = pywordseg.load_run(stored / "run")
    assert format_clusters(run.lexicon) == (stored / "run/clusters.csv").read_text("utf-8")
    assert pywordseg.evaluate(run)["words"].items() >= run.scores["words"].items()
    first = pywordseg.show(run, labels=stored / "labels.json")[0]
    assert (first.label, first.size) == ("first", len(run.lexicon.clusters[1]) - 1)
    for name in ("classes", "lexicon"):
        parser = pywordseg.Parser(stored / f"{name}-model.json")
        wanted = (stored / f"{name}-segmented.txt").read_text("utf-8").splitlines()
        assert (
            list(parser.stream((stored / "phones.txt").read_text("utf-8").splitlines())) == wanted
        )
