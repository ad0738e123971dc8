"""Measures, data frames and the notebook."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from annotating import chat, write
from synthetic import DEMO, demo_speech, write_audio

import pywordseg
from pywordseg import Corpus, MatchGraph, OptionError, Recording, Run, Utterance


def by_hand(seconds=200.0):
    """Two recordings of twelve utterances of 2 s, one every 10 s. One word recurs in the first."""
    recordings = tuple(
        Recording(name, Path("f", f"{name}.wav"), seconds) for name in ("000900", "b")
    )
    utterances = tuple(Utterance(r, 10 * k, 10 * k + 2, "MOT") for r in (0, 1) for k in range(12))
    fragments = np.array([[0, 0, 5], [0, 15, 20], [11, 0, 20], [12, 5, 10]])
    graph = MatchGraph(fragments, np.zeros((0, 2), int), np.zeros(0), np.zeros(0))
    record = {"options": {"matcher": {"name": "mine"}}}
    return Run(Corpus(recordings, utterances), graph, 0.1, np.ones(4, int), record)


def test_each_measure_by_hand():
    first, second = pywordseg.measures(by_hand()).to_dicts()
    assert first == {
        "recording": "000900",
        "minutes": 0.4,
        "utterances": 12,
        "fragments": 3,
        "clusters": 1,
        "repeated_10_utterances": 0.0208,
        "repeated_60_seconds": 0.0208,
        "lag_seconds": 55.0,
        "lag_utterances": 5.5,
        **dict.fromkeys(("whole", "initial", "final"), 0.3333),
    }
    assert (second["lag_seconds"], second["repeated_60_seconds"]) == (None, 0)
    [joined] = pywordseg.measures(by_hand(), "folder", sessions="folder").to_dicts()
    assert (joined["folder"], joined["lag_seconds"], joined["lag_utterances"]) == ("f", 90.5, 1)


def test_a_data_frame_keeps_ids_and_types():
    frame = by_hand().to_pandas()
    assert frame.recording.tolist() == ["000900"] * 3 + ["b"]
    assert frame.position.tolist() == ["initial", "final", "whole", "medial"]
    assert frame.utterance.tolist() == [1, 1, 12, 1]
    assert frame.lag_utterances.fillna(-1).tolist() == [-1, 0, 11, -1]
    assert (frame.lag_utterances.dtype, frame.start.dtype) == ("Int64", "float64")
    assert len(replace(by_hand(), clusters=np.zeros(4, int)).to_pandas().columns) == 11
    classes = pywordseg.classes(Path(__file__).parent / "format-1/phones.txt")
    assert dict(classes.to_pandas().iloc[:, :2].to_numpy()) == classes.classes
    assert classes.to_pandas("steps")["count"].sum() == classes.counts.sum()


def test_a_childes_folder_gives_names_ages_and_gold_twins(cli, tmp_path):
    audio = write_audio(tmp_path / "Alex" / "3-toys.wav", demo_speech(60))
    head = "CHI Álex Target_Child, MOT Mother\n@ID:\teng|Brent|CHI|1;02.15|male|||Target_Child|||"
    turns = [(start, start + 6, "MOT") for start in range(0, 60, 6)]
    write(audio.with_suffix(".cha"), chat(turns, "3-toys").replace("MOT Mother", head))
    pywordseg.run("Alex", gold=DEMO, out="run")
    [row] = csv.DictReader(cli("measures", "run", "--by", "speaker", "--csv").stdout.splitlines())
    assert [row[k] for k in ("speaker", "child", "age", "age_months")] == [
        "MOT",
        "Álex",
        "1;02.15",
        "14.49",
    ]
    assert 0.1 < float(row["gold_repeated_60_seconds"]) < 0.7
    rows = list(
        csv.DictReader(
            cli("show", "run", "--speaker=MOT", "--min-size=3", "--csv").stdout.splitlines()
        )
    )
    assert [int(r["size"]) for r in rows] == [s.size for s in pywordseg.show("run") if s.size > 2]
    assert rows[0]["transcripts"].count("|") == int(rows[0]["size"]) - 1


def test_show_counts_one_recording():
    assert [s.size for s in pywordseg.show(by_hand(), recordings="000900")] == [3]
    assert not pywordseg.show(by_hand(), recordings="b", min_size=2)
    with pytest.raises(OptionError, match=r"no recording '900'\. It has 000900, b"):
        pywordseg.show(by_hand(), recordings="900")


@pytest.mark.no_wine
def test_the_example_notebook(tmp_path):
    nbclient, nbformat = (pytest.importorskip(name) for name in ("nbclient", "nbformat"))
    notebook = nbformat.read(Path(__file__).parents[1] / "examples/demo.ipynb", 4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [
        out.data for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out
    ]
    assert len(shown[0]["text/plain"]) < 100
    assert shown[0]["text/html"].count("<audio") == 10
    assert sum("image/png" in data for data in shown) == 3
