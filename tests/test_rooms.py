"""Only speech is clustered, and each voice is normalised by itself."""

import numpy as np
import pytest
from scipy import signal
from synthetic import DEMO, RATE, built_in, demo_speech, write_audio

import pywordseg
from pywordseg.stages.frontend import assemble

TIME = np.arange(RATE) / RATE


def tune(seconds, random):
    """Notes of a quarter of a second that fade, each with five harmonics."""
    time = TIME[: RATE // 4]
    notes = 196 * 2 ** (random.integers(0, 13, 4 * seconds) / 12)
    harmonics = np.arange(1, 6)[:, None]
    waves = [(np.sin(2 * np.pi * hz * harmonics * time) / harmonics).sum(axis=0) for hz in notes]
    return 0.1 * np.concatenate([wave * np.exp(-4 * time) for wave in waves])


def write_parts(folder, change, count=16, seconds=80):
    parts = np.array_split(demo_speech(seconds), count)
    for k, part in enumerate(parts):
        write_audio(folder / f"{k:02}.wav", change(part, k))
    return folder


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return pywordseg.run(write_parts(tmp_path_factory.mktemp("clean"), lambda x, k: x))


@pytest.mark.parametrize("preset", built_in("presets"))
@pytest.mark.parametrize("kind", ["jingle", "room noise"])
def test_no_matcher_clusters_what_a_loose_annotation_holds_besides_speech(tmp_path, preset, kind):
    random = np.random.default_rng(0)
    rumble = signal.lfilter([1], [1, -0.9], random.normal(0, 0.004, 2 * RATE))
    sound = tune(2, random) if kind == "jingle" else rumble
    write_parts(tmp_path / "audio", lambda x, k: np.r_[sound, np.zeros(RATE // 4), x], count=8)
    rows = "".join(f"{k:02},0,10.1\n" for k in range(8))
    (tmp_path / "whole.csv").write_text("recording,start,end\n" + rows, "utf-8")
    run = pywordseg.run(tmp_path / "audio", segments=tmp_path / "whole.csv", preset=preset)
    assert len(run.lexicon) > 10
    assert np.mean(run.lexicon.end < 2.1) <= 0.02


def test_music_alone_gives_no_clusters_and_says_why(tmp_path):
    random = np.random.default_rng(0)
    run = pywordseg.run(write_parts(tmp_path, lambda x, k: tune(5, random)))
    assert len(run.lexicon) == 0
    assert any("music" in warning for warning in run.record["warnings"])


@pytest.mark.parametrize("kind", ["offset", "bang"])
def test_faint_speech_is_heard_beside_an_offset_or_a_bang(tmp_path, clean, kind):
    random = np.random.default_rng(0)
    bang = random.uniform(-0.9, 0.9, RATE // 2) * np.exp(-9 * TIME[: RATE // 2])
    change = {"offset": lambda x, k: x / 30 + 0.06, "bang": lambda x, k: np.r_[x / 80, bang]}[kind]
    assert len(pywordseg.run(write_parts(tmp_path, change)).lexicon) >= 0.85 * len(clean.lexicon)


@pytest.mark.parametrize(("microphones", "wanted"), [(1, [0] * 16), (2, [0, 1] * 8)])
def test_recordings_are_grouped_by_how_they_sound(tmp_path, monkeypatch, microphones, wanted):
    telephone = signal.butter(4, [300, 3400], "band", fs=RATE, output="sos")
    write_parts(tmp_path, lambda x, k: signal.sosfilt(telephone, x) if k % microphones else x)
    found = {}

    def voices(corpus, frames, original=assemble.voices):
        voice = original(corpus, frames)
        found.update(zip((u.recording for u in corpus.utterances), voice.tolist(), strict=True))
        return voice

    monkeypatch.setattr(assemble, "voices", voices)
    pywordseg.run(tmp_path)
    assert list(found.values()) == wanted


def test_all_pieces_are_a_full_segmentation(tmp_path):
    run = pywordseg.run(gold=DEMO, out=tmp_path / "run")
    pywordseg.export(tmp_path / "run", "class", tmp_path / "all", all_pieces=True)
    scores = pywordseg.evaluate(tmp_path / "all/lexicon.class", gold=DEMO)["zerospeech"]
    assert scores["coverage"] >= 0.95 > run.scores["zerospeech"]["coverage"]


def test_confidence_sorts_pure_clusters_first(shared):
    corpus = shared / "corpora/ljspeech"
    run = pywordseg.run(corpus / "audio", gold=[corpus / "gold.phn", corpus / "gold.wrd"])
    purities = [summary.purity for summary in pywordseg.show(run, sort="confidence")]
    third = len(purities) // 3
    assert np.mean(purities[:third]) > np.mean(purities[-third:]) + 0.1


@pytest.mark.slow
def test_speakers_share_clusters_without_being_named(shared, tmp_path):
    corpus = shared / "corpora/librispeech"
    for file in (corpus / "audio").rglob("*.*"):
        (tmp_path / file.name).symlink_to(file)
    run = pywordseg.run(tmp_path, gold=[corpus / "gold.phn", corpus / "gold.wrd"])
    assert run.scores["words"]["tokens"] >= 370
    assert run.scores["zerospeech"]["without_speech"] <= 0.02


@pytest.mark.parametrize("preset", ["mcinnes-goldwater", "online"])
def test_the_room_around_infant_directed_speech_is_not_clustered(shared, preset):
    corpus, whole = (
        shared / "corpora/manybabies-ids",
        shared / "cases/whole-clips/manybabies-ids.csv",
    )
    run = pywordseg.run(corpus / "audio", gold=corpus / "gold.phn", segments=whole, preset=preset)
    assert (run.scores["zerospeech"]["without_speech"] or 0) <= 0.02
