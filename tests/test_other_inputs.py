"""Video, m4a, and features that were made elsewhere."""

import av
import numpy as np
import pytest
from annotating import problems_of, recording, table, write
from synthetic import RATE, demo_speech

import pywordseg
from pywordseg.audio import decode


def encode(path, samples, delay=0):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", RATE, layout="mono")
        if path.suffix != ".m4a":
            picture = container.add_stream("mpeg4", 10, width=16, height=16)
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            container.mux(picture.encode(frame) + picture.encode())
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = RATE, delay
        container.mux(sound.encode(frame) + sound.encode())
    return path


@pytest.mark.parametrize(("name", "delay"), [("a.m4a", 0), ("a.mp4", 0), ("a.mov", RATE)])
def test_a_containers_sound_keeps_the_players_clock(tmp_path, name, delay):
    speech = demo_speech(40)
    path, expected = encode(tmp_path / name, speech, delay), np.pad(speech, (delay, 0))
    whole = np.concatenate(list(decode.read_blocks(path)))
    assert np.corrcoef(whole[: len(expected)], expected)[0, 1] > 0.95
    [sought] = decode.read_spans(path, 0, [(33.5, 38)])
    assert np.corrcoef(sought, expected[round(33.5 * RATE) : 38 * RATE])[0, 1] > 0.95


@pytest.mark.parametrize("form", ["npy", "npz", "one npz", "no audio"])
def test_precomputed_frames_are_cut_at_the_utterances(tmp_path, form):
    values = {name: np.arange(800).reshape(400, 2) * k for k, name in enumerate("ab", 1)}
    options = {"features.step": 0.02, "features.z_score": False}
    for k, (name, array) in enumerate(values.items()):
        if form != "no audio":
            recording(tmp_path / f"{name}.wav", skip=9 * k)
        if form != "one npz":
            (np.savez if form == "npz" else np.save)(tmp_path / name, array)
        write(tmp_path / f"{name}.csv", table([(1, 2, "Ann")], name))
    if form == "one npz":
        np.savez(tmp_path / "all", **values)
        options["features.path"] = tmp_path / "all.npz"
    _, frames = pywordseg.listen(tmp_path, "precomputed", options=options)
    np.testing.assert_array_equal(frames.values, np.vstack([v[50:100] for v in values.values()]))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (None, "has no features"),
        (np.ones((400, 3)), "a step of 0.020 s and not 0.01"),
        (np.full((800, 3), np.nan), "NaN"),
        (np.array([{}]), "not an array of numbers"),
    ],
)
def test_wrong_features_are_refused_before_the_work(tmp_path, array, message):
    recording(tmp_path / "a.wav")
    if array is not None:
        np.save(tmp_path / "a.npy", array)
    assert message in problems_of(tmp_path, features="precomputed")
