"""Audio files, speech detection and features."""

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import RATE, demo_speech, write_audio

import pywordseg
from pywordseg import Clip, InputError, Recording
from pywordseg.audio.vad import Vad
from pywordseg.corpus.files import find_sources
from pywordseg.features.mfcc_5ms import Mfcc5ms


def speech_mask(corpus):
    mask = np.zeros(2600, bool)
    for utterance in corpus.utterances:
        mask[round(utterance.start * 100) : round(utterance.end * 100)] = True
    return mask


@pytest.mark.parametrize(
    ("name", "rate", "gains", "options"),
    [
        ("a.WAV", 44_100, [1, 1], {"subtype": "PCM_24"}),
        ("a.wav", 48_000, [0.01], {"subtype": "FLOAT"}),
        ("a.wav", 16_000, [1, -1], {}),
        ("a.wav", 16_000, [0, 1, 0, 0, 0, 0], {}),
        ("a.flac", 8_000, [1], {}),
        ("a.ogg", 22_050, [1], {}),
        ("a.mp3", 32_000, [1, 1], {}),
        ("a.sph", 16_000, [1], {"format": "NIST"}),
    ],
)
def test_any_format_rate_level_and_channels_give_the_same_speech(
    tmp_path, name, rate, gains, options
):
    clean, _ = pywordseg.listen(write_audio(tmp_path / "clean.wav"))
    samples = np.outer(soxr.resample(demo_speech(), RATE, rate), gains)
    other, _ = pywordseg.listen(write_audio(tmp_path / name, samples, rate, **options))
    assert 0.5 < speech_mask(clean).mean() < 0.85
    assert np.mean(speech_mask(clean) == speech_mask(other)) > 0.95


@settings(max_examples=10)
@given(st.integers(2 * RATE, 12 * RATE), st.sampled_from([1, 3, 20]), st.sampled_from([0.3, 5]))
def test_utterances_are_slices_of_the_stream_and_no_longer_than_the_limit(block, longest, pause):
    samples = demo_speech()
    blocks = np.split(samples, range(block, len(samples), block))
    detector = Vad(max_utterance=longest, min_pause=pause)
    end = total = 0
    for first, audio in detector.utterances(blocks):
        assert first >= end
        assert len(audio) <= longest * RATE
        end, total = first + len(audio), total + len(audio)
        np.testing.assert_array_equal(audio, samples[first:end])
    assert total > (0.9 if pause == 5 else 0.5) * len(samples)


def test_cepstra_agree_with_kaldi():
    kaldi = pytest.importorskip("kaldi_native_fbank", reason="needs the test extra")
    options = kaldi.MfccOptions()
    options.cepstral_lifter = 0
    frame = options.frame_opts
    frame.frame_length_ms, frame.frame_shift_ms = 20, 5
    frame.dither, frame.snip_edges, frame.remove_dc_offset = 0, False, False
    samples = demo_speech()[:20_050] + np.random.default_rng(0).normal(0, 0.003, 20_050)
    samples = (samples - samples.mean()).astype(np.float32)
    mfcc = kaldi.OnlineMfcc(options)
    mfcc.accept_waveform(RATE, (samples * 32768).tolist())
    mfcc.input_finished()
    expected = np.array([mfcc.get_frame(k) for k in range(mfcc.num_frames_ready)])[:, 1:]
    ours = Mfcc5ms().extract(Clip(samples, Recording("r"), 0))
    np.testing.assert_allclose(ours, expected, atol=0.02)


def test_the_papers_features_are_z_scored_by_speaker_with_its_deltas(tmp_path):
    write_audio(tmp_path / "ann" / "a.wav")
    write_audio(tmp_path / "bob" / "b.wav", np.diff(demo_speech(20)))
    _, frames = pywordseg.listen(tmp_path, "mfcc-5ms")
    for speaker in (0, 1):
        own = frames.select(np.flatnonzero(frames.speakers == speaker))
        cepstra = own.values[own.speech, :12]
        np.testing.assert_allclose([cepstra.mean(0), cepstra.std(0) - 1], 0, atol=1e-3)
    values = frames[1]
    np.testing.assert_allclose(values[1:-1, 12:], 0.3 * (values[2:, :12] - values[:-2, :12]))


def test_ids_speakers_and_order(tmp_path):
    names = ["bob/take.wav", "ann/10.wav", "ann/2.wav", "ann/day/take.wav", "ann/._2.wav", "x.txt"]
    for name in [*names, "bob/e\u0301.flac", "bob/\u00e9.wav"]:
        (tmp_path / "audio" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "audio" / name).touch()
    (tmp_path / "audio" / "bob" / "loop").symlink_to(tmp_path / "audio")
    assert [(source.id, source.speaker) for source in find_sources([tmp_path]).sources] == [
        ("2", "ann"),
        ("10", "ann"),
        ("ann/day/take", "ann"),
        ("bob/take", "bob"),
        ("bob/\u00e9.flac", "bob"),
        ("bob/\u00e9.wav", "bob"),
    ]


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    samples = demo_speech().copy()
    samples[5000] = np.nan
    with pytest.raises(InputError, match=r"nan\.wav: this holds samples that are not numbers"):
        pywordseg.listen(write_audio(tmp_path / "nan.wav", samples, subtype="FLOAT"))
