"""A recording's length is what decodes, whatever its header says."""

import io
import tempfile
import tracemalloc
from pathlib import Path

import av
import numpy as np
import parselmouth
import pytest
import soundfile
import soxr
from annotating import problems_of, table, textgrid, turns_of, write
from synthetic import RATE, demo_speech, write_audio

import pywordseg
from pywordseg.audio import decode

SPEECH = demo_speech(40)


class Pipe(io.BytesIO):
    """A muxer cannot go back to write the length."""

    def seekable(self):
        return False


def streamed(form, codec, *tracks, rate=48_000, default=None):
    with av.open(pipe := Pipe(), "w", form) as container:
        streams = [container.add_stream(codec, rate, layout="mono") for _ in tracks]
        for k, stream in enumerate(streams):
            stream.disposition = av.stream.Disposition.default.value * (k == default)
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(
                soxr.resample(samples, RATE, rate)[None], "fltp", "mono"
            )
            frame.sample_rate, frame.pts = rate, 0
            container.mux(stream.encode(frame) + stream.encode())
    return pipe.getvalue()


def encoded(samples, form, rate=RATE):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "encoded")
        return write_audio(path, soxr.resample(samples, RATE, rate), rate, format=form).read_bytes()


def with_size(form, chunk, size):
    data = bytearray(encoded(SPEECH, form))
    at = data.find(chunk) + (16 if form == "RF64" else 4)
    data[at : at + 4] = size.to_bytes(4, "big" if form == "AIFF" else "little")
    return data


HALVES = np.split(SPEECH, 2)
FILES = {
    "streamed.mp3": lambda: streamed("mp3", "mp3", SPEECH),
    "joined.mp3": lambda: b"".join(encoded(half, "MP3", 44_100) for half in HALVES),
    "streamed.webm": lambda: streamed("webm", "libopus", SPEECH),
    "streamed.flac": lambda: streamed("flac", "flac", SPEECH),
    "streamed.wav": lambda: streamed("wav", "pcm_s16le", SPEECH),
    "program.mpg": lambda: streamed("mpeg", "mp2", SPEECH),
    "joined.mts": lambda: b"".join(streamed("mpegts", "mp2", half) for half in HALVES),
    "second track.mkv": lambda: streamed("matroska", "flac", 0 * SPEECH, SPEECH, default=1),
    "chained.ogg": lambda: encoded(HALVES[0], "OGG") + encoded(HALVES[1], "OGG", 22_050),
    "misnamed.wav": lambda: streamed("mp3", "mp3", SPEECH),
    "unfinished.wav": lambda: with_size("WAV", b"data", 0),
    "wrapped.wav": lambda: with_size("WAV", b"data", 1000),
    "unfinished.aiff": lambda: with_size("AIFF", b"SSND", 8),
    "unfinished large.wav": lambda: with_size("RF64", b"ds64", 0),
}


@pytest.mark.parametrize("name", FILES)
def test_all_of_a_recording_decodes_and_can_be_sought(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name]())
    whole = np.concatenate(list(decode.read_blocks(path)))
    assert decode.read_header(path).duration == pytest.approx(len(whole) / RATE, abs=0.002)
    assert len(whole) / RATE == pytest.approx(40, abs=0.15)
    assert problems_of(path) == ""
    [sought] = decode.read_spans(path, 0, [(33.5, 38)])
    assert decode.lag(whole, sought) / RATE == pytest.approx(33.5, abs=0.002)
    assert decode.lag(SPEECH, sought) / RATE == pytest.approx(33.5, abs=0.15)


def test_a_chunk_after_the_samples_is_no_sound(tmp_path):
    (path := tmp_path / "a.wav").write_bytes(
        encoded(SPEECH, "WAV") + b"LIST\x64\0\0\0" + b"x" * 100
    )
    assert decode.read_header(path).duration == 40


@pytest.mark.parametrize("form", ["WAV", "AIFF", "NIST", "FLAC", "OGG", "MP3"])
def test_a_file_that_is_cut_short_or_empty_says_so(tmp_path, form):
    data, path = encoded(SPEECH, form), tmp_path / f"a.{form.lower().replace('nist', 'sph')}"
    path.write_bytes(data[: len(data) // 2])
    assert "is cut short" in problems_of(path)
    path.write_bytes(b"")
    assert "is empty" in problems_of(path)


def test_a_stream_of_no_length_gives_clips_and_a_report(tmp_path):
    (tmp_path / "a.webm").write_bytes(FILES["streamed.webm"]())
    run = pywordseg.run(tmp_path / "a.webm", out=tmp_path / "run")
    assert min(soundfile.info(f).duration for f in pywordseg.export(run, "clips", tmp_path)) > 0.1
    assert pywordseg.report(run).stat().st_size > 50_000


@pytest.mark.filterwarnings("ignore::parselmouth.PraatWarning")
@pytest.mark.parametrize("tagged", [True, False])
def test_an_mp3s_textgrid_is_on_praats_clock_and_reads_back(tmp_path, tagged):
    path = tmp_path / "a.mp3"
    path.write_bytes(
        encoded(SPEECH, "MP3") if tagged else streamed("mp3", "mp3", SPEECH, rate=RATE)
    )
    run = pywordseg.run(path)
    [exported] = pywordseg.export(run, "textgrid", tmp_path / "out")
    grid, sound = parselmouth.read(str(exported)), parselmouth.Sound(str(path))
    assert grid.xmax == pytest.approx(sound.duration)
    ours = sorted(zip(run.lexicon.start, run.lexicon.end, strict=True))
    [first] = decode.read_spans(path, 0, ours[:1])
    start = parselmouth.praat.call(grid, "Get start time of interval", 1, 2)
    assert decode.lag(sound.values[0], first) / RATE == pytest.approx(start, abs=0.001)
    assert abs(start - ours[0][0]) > 0.03
    again = [turn[:2] for turn in turns_of(path, segments=exported, tiers="pywordseg 1")]
    np.testing.assert_allclose(again, ours, atol=1e-4)
    # An aligner's TextGrid is as long as the recording, and is on a player's clock.
    end = run.corpus.recordings[0].duration
    write(path.with_suffix(".TextGrid"), textgrid(("Ann", [(1, 3, "a b")]), end=end))
    assert turns_of(path) == [(1, 3, "Ann")]


def test_a_late_utterance_of_a_video_is_used(tmp_path):
    (tmp_path / "a.mpg").write_bytes(FILES["program.mpg"]())
    write(tmp_path / "a.csv", table([(30, 35, "Ann")]))
    assert pywordseg.listen(tmp_path)[1].lengths.tolist() == [500]


def test_other_sound_of_the_same_length_is_not_exported(tmp_path):
    path = write_audio(tmp_path / "a.wav", SPEECH)
    run = pywordseg.load_run(pywordseg.run(path, out=tmp_path / "run").folder)
    write_audio(path, np.roll(SPEECH, 5 * RATE))
    with pytest.raises(pywordseg.InputError, match="moved or changed"):
        pywordseg.export(run, "clips", tmp_path / "clips")
    converted = write_audio(
        tmp_path / "mp3" / "a.mp3", soxr.resample(SPEECH / 2, RATE, 44_100), 44_100
    )
    files = pywordseg.export(run, "clips", tmp_path / "clips", audio=converted.parent)
    assert len(files) == len(run.lexicon)


def test_an_mp3_with_a_hole_says_so(tmp_path):
    data = bytearray(encoded(SPEECH, "MP3"))
    data[20_000:28_000] = bytes(8000)
    (tmp_path / "a.mp3").write_bytes(data)
    assert "damaged" in problems_of(tmp_path)


def test_a_short_file_holds_no_more_memory_than_its_samples(tmp_path):
    path = write_audio(tmp_path / "short.flac", demo_speech()[:RATE])
    tracemalloc.start()
    blocks = list(decode.read_range(path, 0, 0, None))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 4 * sum(block.nbytes for block in blocks)
