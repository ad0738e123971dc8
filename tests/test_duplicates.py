"""A copied stretch is used once, and sound that is nowhere else is never dropped."""

import numpy as np
import pytest
import soundfile
import soxr
from annotating import table, write
from synthetic import DEMO, RATE, demo_speech, write_audio

import pywordseg

SPEECH = demo_speech(60)


def seconds_by_recording(folder):
    corpus, frames = pywordseg.listen(folder)
    assert frames.lengths.sum() * frames.step == pytest.approx(corpus.speech_seconds, abs=0.3)
    totals = np.bincount(
        [u.recording for u in corpus.utterances], [u.end - u.start for u in corpus.utterances]
    )
    return {r.id: total for r, total in zip(corpus.recordings, totals, strict=True)}


@pytest.mark.parametrize(
    ("name", "first", "end", "rate"),
    [
        ("trimmed.wav", 0.3, 59, RATE),
        ("0.flac", 11.234, 31, 44_100),
        ("b.mp3", 7.01, 50, 22_050),
        ("word.wav", 0.4, 2, RATE),
    ],
)
def test_a_trimmed_copy_or_an_excerpt_changes_nothing(tmp_path, name, first, end, rate):
    alone = pywordseg.run(write_audio(tmp_path / "a.wav", SPEECH))
    write_audio(
        tmp_path / name, soxr.resample(SPEECH, RATE, rate)[int(first * rate) : end * rate] / 2, rate
    )
    assert list(pywordseg.run(tmp_path).lexicon.rows()) == list(alone.lexicon.rows())


def test_sessions_that_share_a_loud_stimulus_keep_their_own_speech(tmp_path):
    stimulus, *sessions = np.split(SPEECH, 3)
    for name, own in zip("ab", sessions, strict=True):
        write_audio(
            tmp_path / f"{name}.wav", np.concatenate([stimulus, own / 150]), subtype="FLOAT"
        )
        write(tmp_path / f"{name}.csv", table([(t, t + 8, "Ann") for t in range(0, 40, 8)], name))
    assert seconds_by_recording(tmp_path) == pytest.approx({"a": 40, "b": 20}, abs=0.3)


def test_copies_that_are_annotated_in_different_places_keep_both(tmp_path):
    for name, span in (("a", (0, 18)), ("b", (10, 28))):
        write_audio(tmp_path / f"{name}.wav", SPEECH)
        write(tmp_path / f"{name}.csv", table([(*span, "Ann")], name))
    assert seconds_by_recording(tmp_path) == pytest.approx({"a": 18, "b": 10}, abs=0.05)


def test_a_copy_with_gold_of_its_own_is_left_out_of_the_scores(tmp_path):
    lines = [
        line for line in (DEMO / "gold.wrd").read_text("utf-8").splitlines(True) if "3-toys" in line
    ]
    for name in "ab":
        write_audio(tmp_path / f"{name}.wav", SPEECH)
        write(tmp_path / f"{name}.wrd", "".join(lines).replace("3-toys", name))
    both = pywordseg.run(tmp_path, gold=[tmp_path / "a.wrd", tmp_path / "b.wrd"])
    assert both.scores == pywordseg.run(tmp_path / "a.wav", gold=tmp_path / "a.wrd").scores


def test_short_files_and_retakes_are_no_copies(shared, tmp_path):
    files = sorted((shared / "corpora/arctic-slt/audio").iterdir())[:330]
    speech = np.concatenate([soundfile.read(file)[0] for file in files])
    for k in range(1500):
        write_audio(tmp_path / f"{k}.wav", speech[k * 10_400 :][:10_400])
    assert len(pywordseg.listen(tmp_path)[0].recordings) == 1500
    assert len(pywordseg.listen(shared / "corpora/mboshi-martial/audio")[0].recordings) == 215


def test_an_annotated_excerpt_takes_only_what_it_annotates(tmp_path):
    alone = seconds_by_recording(write_audio(tmp_path / "a.wav", SPEECH))["a"]
    write_audio(tmp_path / "b.wav", SPEECH[: 30 * RATE])
    write(tmp_path / "b.csv", table([(0, 8, "Ann")], "b"))
    assert alone - 8 < seconds_by_recording(tmp_path)["a"] < alone - 3
