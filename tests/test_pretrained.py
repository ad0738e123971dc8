"""The pretrained preset. Tests marked `model` need the real encoder."""

import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import DEMO, RATE, demo_speech, write_audio

import pywordseg
from pywordseg import Context, InputError
from pywordseg.features import whisper
from pywordseg.features.whisper import model
from pywordseg.features.whisper.packing import (
    GAP,
    WINDOW_FRAMES,
    encode_in_windows,
    pack,
    without_positions,
)
from pywordseg.formats.table import format_clusters
from pywordseg.storage.checksums import file_hash
from pywordseg.testing import check_plugin


@given(st.lists(st.integers(1, 2 * WINDOW_FRAMES + 9), max_size=12))
def test_windows_hold_every_frame_once(lengths):
    windows = pack(lengths)
    held = [(s.clip, s.first + k) for slots in windows for s in slots for k in range(s.length)]
    assert sorted(held) == [(clip, k) for clip, n in enumerate(lengths) for k in range(n)]
    for slots in windows:
        assert all(b.position >= a.position + a.length + GAP for a, b in pairwise(slots))
        assert slots[-1].position + slots[-1].length <= WINDOW_FRAMES


def test_short_clips_share_windows_and_get_their_own_frames():
    sounds, windows = np.split(demo_speech(50)[: 50 * RATE], 50), []

    def encode(window):
        windows.append(window)
        return window.T[::2]

    together = encode_in_windows(sounds, encode, Context())
    assert len(windows) == 2
    alone = encode_in_windows(sounds[40:41], encode, Context())[0]
    np.testing.assert_array_equal(together[40][:, :-1], alone[:, :-1])


def test_the_code_of_the_position_is_taken_out():
    position = np.tile(np.arange(WINDOW_FRAMES), 40)
    signal = np.random.default_rng(0).normal(size=len(position))
    values = np.column_stack([signal + 3 * np.sin(position / 50), position]).astype(np.float32)
    assert np.std(without_positions(values, Context())[:, 0] - signal) < 0.15


def test_a_default_run_on_several_speakers_names_the_preset(cli, tmp_path):
    for speaker, samples in zip(("ann", "bob"), np.array_split(demo_speech(40), 2), strict=True):
        write_audio(tmp_path / "both" / speaker / f"{speaker}.wav", samples)
    several, one = cli("run", "both"), cli("run", "both/ann")
    assert (several.stdout + several.stderr).count("--preset pretrained") == 1
    assert "pretrained" not in one.stdout + one.stderr


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrained") / "run"
    pywordseg.run(DEMO, preset="pretrained", out=folder, threads=2)
    return folder


@pytest.mark.model
def test_it_keeps_its_contract():
    assert check_plugin("whisper") is None


@pytest.mark.model
def test_a_folder_and_one_thread_give_the_same_clusters(stored, tmp_path, monkeypatch):
    file = model._download(whisper.MODEL, whisper.REVISION, whisper.Whisper().file)
    shutil.copy(file, tmp_path / file.name)
    monkeypatch.setattr(model, "_download", None)
    options = {"features.model": str(tmp_path)}
    run = pywordseg.run(DEMO, preset="pretrained", options=options, threads=1)
    assert format_clusters(run.lexicon) == (stored / "clusters.csv").read_text("utf-8")
    assert file_hash(file) in (stored / "run.json").read_text("utf-8")


@pytest.mark.model
def test_a_failed_download_says_what_to_do(cli, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    assert (
        "features.model=FOLDER" in cli("run", "--preset=pretrained", status=2, env=offline).stderr
    )


@pytest.mark.model
def test_a_file_that_is_no_model_is_named(tmp_path):
    (file := tmp_path / "encoder.onnx").write_text("<html>Not found</html>", "utf-8")
    with pytest.raises(InputError, match="no ONNX model"):
        pywordseg.run(DEMO, preset="pretrained", options={"features.model": str(file)})


@pytest.mark.model
def test_search_and_report_do_not_encode_again(stored, monkeypatch):
    monkeypatch.setattr(model.Encoder, "__call__", None)
    members = len(pywordseg.load_run(stored).lexicon.clusters[1])
    assert len(pywordseg.search((stored, 1), DEMO, top=members)) == members
    assert pywordseg.report(stored).stat().st_size > 10_000


@pytest.mark.model
@pytest.mark.parametrize(
    ("name", "ned", "words", "types", "token_f"),
    [
        ("ljspeech", 0.27, 500, 110, 0.38),
        ("arctic-slt", 0.27, 1900, 385, 0.28),
        ("librispeech", 0.27, 1850, 375, 0.28),
        ("mboshi-kouarata", 0.27, 1050, 190, 0.22),
    ],
)
def test_quality_on_real_speech(shared, name, ned, words, types, token_f):
    corpus = shared / "corpora" / name
    gold = [corpus / "gold.phn", corpus / "gold.wrd"]
    scores = pywordseg.run(corpus / "audio", gold=gold, preset="pretrained").scores
    assert scores["zerospeech"]["ned"] <= ned
    assert scores["zerospeech"]["token"]["fscore"] >= token_f
    assert scores["words"]["tokens"] >= words
    assert scores["words"]["types"] >= types
