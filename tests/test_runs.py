"""Whole runs through the Python API, and their folders."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from synthetic import DEMO, RATE, built_in, demo_speech, write_audio

import pywordseg
from pywordseg import InputError, OptionError, OutputError
from pywordseg.storage.atomic import locked

SCENE = DEMO / "3-toys.ogg"
PAPER = {"preset": "mcinnes-goldwater"}
PRESETS = built_in("presets")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_run_folder_holds_the_whole_run(tmp_path):
    run = pywordseg.run(SCENE, gold=DEMO, out=tmp_path / "run", **PAPER)
    loaded = pywordseg.load_run(tmp_path / "run")
    assert run.counts["clusters"] > 3
    assert (loaded.corpus, loaded.scores, loaded.record) == (run.corpus, run.scores, run.record)
    assert pywordseg.show(loaded) == pywordseg.show(run)
    assert pywordseg.evaluate(tmp_path / "run") == run.scores
    with (tmp_path / "run" / "clusters.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header == ["cluster", "recording", "start", "end", "speaker"]
    assert rows == [list(map(str, row)) for row in run.lexicon.rows()]
    assert run.record["options"]["matcher"]["theta"] == 0.6


def test_scores_cover_the_recordings_that_were_run(tmp_path):
    run = pywordseg.run(SCENE, gold=DEMO, out=tmp_path, **PAPER)
    over_all_gold = pywordseg.evaluate(tmp_path / "clusters.class", DEMO)["zerospeech"]
    assert over_all_gold["ned"] == run.scores["zerospeech"]["ned"]
    assert run.scores["zerospeech"]["coverage"] > 4 * over_all_gold["coverage"]


@pytest.mark.parametrize("preset", PRESETS)
def test_threads_and_gold_change_no_cluster(preset):
    one = pywordseg.run(DEMO, preset=preset, threads=1)
    two = pywordseg.run(DEMO, preset=preset, threads=2, gold=DEMO)
    assert len(one.lexicon) > 50
    assert list(one.lexicon.rows()) == list(two.lexicon.rows())


def test_groups_are_matched_apart():
    def recordings_per_cluster(group_by):
        run = pywordseg.run(DEMO, group_by=group_by, **PAPER)
        return {len({f.recording for f in summary.fragments}) for summary in pywordseg.show(run)}

    assert recordings_per_cluster("recording") == {1}
    assert max(recordings_per_cluster("corpus")) > 1


def test_clustering_again_equals_running_again(tmp_path):
    pywordseg.run(DEMO, gold=DEMO, out=tmp_path / "a", **PAPER)
    again = pywordseg.cluster(tmp_path / "a", "newman-difference", out=tmp_path / "b")
    direct = pywordseg.run(DEMO, gold=DEMO, clusterer="newman-difference", **PAPER)
    assert list(again.lexicon.rows()) == list(direct.lexicon.rows())
    assert again.scores == direct.scores
    assert again.record["options"] == direct.record["options"]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("samples", "why"),
    [
        (np.zeros(5 * RATE), "no speech was detected"),
        (np.random.default_rng(0).normal(0, 1e-4, 5 * RATE), "No clusters"),
        (np.zeros(0), "no speech was detected"),
        (demo_speech()[8000:8100], "no speech was detected"),
        (demo_speech()[: RATE + RATE // 2], "occurs twice"),
    ],
)
def test_an_empty_result_says_why(tmp_path, preset, samples, why):
    audio = write_audio(tmp_path / "3-toys.wav", samples)
    run = pywordseg.run(audio, gold=DEMO, out=tmp_path / "run", preset=preset)
    assert why in run.record["warnings"][-1]
    assert run.scores["zerospeech"]["ned"] is None
    assert pywordseg.show(tmp_path / "run") == []


def test_an_earlier_run_is_never_lost(tmp_path):
    pywordseg.run(SCENE, gold=DEMO, out=tmp_path, **PAPER)
    (tmp_path / "notes.txt").write_text("mine", "utf-8")
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="--force"):
        pywordseg.run(SCENE, out=tmp_path)
    with pytest.raises(InputError):
        pywordseg.run(tmp_path / "missing", out=tmp_path, force=True)
    assert contents(tmp_path) == before
    pywordseg.run(SCENE, out=tmp_path, force=True, **PAPER)
    assert set(before) - set(contents(tmp_path)) == {"scores.json", "gold.npz"}


@pytest.mark.parametrize("name", ["clusters.csv", "run.json"])
def test_force_spares_files_that_are_not_ours(tmp_path, name):
    (tmp_path / name).write_text("{}", "utf-8")
    with pytest.raises(OutputError, match="would be lost"):
        pywordseg.run(SCENE, out=tmp_path, force=True)
    assert contents(tmp_path) == {name: b"{}"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with locked(tmp_path, wait=False), ThreadPoolExecutor(1) as pool:
        error = pool.submit(pywordseg.run, SCENE, out=tmp_path).exception()
    assert isinstance(error, OutputError)
    assert "Another run" in str(error)


def test_a_run_that_dies_while_its_files_move_opens_whole(tmp_path, monkeypatch):
    pywordseg.run(SCENE, gold=DEMO, out=tmp_path, **PAPER)
    replace = Path.replace

    def die(path, target):
        if path.name == "graph.npz":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die)
        pywordseg.run(DEMO / "1-morning.ogg", out=tmp_path, force=True, **PAPER)
    expected = pywordseg.run(DEMO / "1-morning.ogg", **PAPER).lexicon
    assert list(pywordseg.load_run(tmp_path).lexicon.rows()) == list(expected.rows())


def test_a_newer_or_damaged_run_is_named(tmp_path):
    pywordseg.run(SCENE, out=tmp_path, **PAPER)
    (tmp_path / "graph.npz").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        pywordseg.load_run(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}), "utf-8")
    with pytest.raises(InputError, match="newer pywordseg"):
        pywordseg.load_run(tmp_path)


def test_arguments_override_the_config_file(tmp_path):
    config = tmp_path / "options.toml"
    config.write_text(
        'seed = 3\n[matcher]\nname = "cpp-segdtw"\nwindow = "all"\nmax_hi = 1\n', "utf-8"
    )
    used = pywordseg.run(SCENE, config=config, options={"matcher.max_hi": "4"}).record["options"]
    assert (used["seed"], used["matcher"]["window"], used["matcher"]["max_hi"]) == (3, "all", 4)
    assert used["features"]["name"] == "mfcc-5ms"
    config.write_text("sead = 3", "utf-8")
    with pytest.raises(OptionError, match=r"no option 'sead'.*seed"):
        pywordseg.run(SCENE, config=config)


@pytest.mark.parametrize(
    ("window", "ned", "coverage", "words"),
    [(10, 0.35, 0.06, set()), ("all", 0.45, 0.15, {"printing", "century", "letters"})],
)
def test_the_papers_system_on_ljspeech(shared, window, ned, coverage, words):
    corpus = shared / "corpora" / "ljspeech"
    gold = [corpus / "gold.phn", corpus / "gold.wrd"]
    run = pywordseg.run(corpus / "audio", gold=gold, options={"matcher.window": window}, **PAPER)
    assert run.scores["zerospeech"]["ned"] <= ned
    assert run.scores["zerospeech"]["coverage"] >= coverage
    assert words <= {summary.word for summary in pywordseg.show(run)}
