"""Long recordings, with the sizes at which they are cut and kept on disk scaled down."""

import subprocess
import sys
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
import soxr
from synthetic import DEMO, RATE, demo_speech, write_audio
from threadpoolctl import threadpool_info

import pywordseg
from pywordseg import InputError, OptionError, Plugin
from pywordseg.parallel import processes
from pywordseg.stages.frontend import chunks
from pywordseg.storage import memmap


class Waveform(Plugin):
    step: float = 0.01

    def extract(self, clip):
        return clip.samples[: len(clip.samples) // 160 * 160].reshape(-1, 160)


@pytest.fixture
def short_parts(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", 9)
    monkeypatch.setattr(chunks, "PROBE_SECONDS", 3)


@pytest.mark.parametrize(("name", "rate"), [("a.flac", 48_000), ("a.mp3", 44_100), ("a.ogg", RATE)])
def test_every_part_keeps_time_to_the_sample(tmp_path, short_parts, name, rate):
    path = write_audio(tmp_path / name, soxr.resample(demo_speech(60), RATE, rate), rate)
    whole = soxr.resample(soundfile.read(path, dtype="float32")[0], rate, RATE)
    corpus, frames = pywordseg.listen(path, Waveform())
    assert corpus.utterances[-1].start > 54
    assert all(a.end <= b.start for a, b in pairwise(corpus.utterances))
    for k, utterance in enumerate(corpus.utterances):
        wanted = whole[round(utterance.start * RATE) :][: frames[k].size]
        np.testing.assert_allclose(frames[k].ravel(), wanted, atol=1e-3)


def test_parts_end_in_pauses(monkeypatch):
    whole = pywordseg.listen(DEMO)[0]
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", 20)
    monkeypatch.setattr(chunks, "PROBE_SECONDS", 6)
    parted = pywordseg.listen(DEMO)[0]
    assert len(parted.utterances) == pytest.approx(len(whole.utterances), abs=3)
    assert parted.speech_seconds == pytest.approx(whole.speech_seconds, rel=0.02)


def test_annotated_utterances_stay_whole_across_parts(tmp_path, short_parts):
    write_audio(tmp_path / "a.wav", demo_speech(60))
    (tmp_path / "a.csv").write_text("recording,start,end\na,1,14\na,14.5,21\na,22,59\n", "utf-8")
    corpus, frames = pywordseg.listen(tmp_path, Waveform())
    spans = [(u.start, u.end) for u in corpus.utterances]
    assert spans[:2] == [(1, 14), (14.5, 21)]
    assert sum(end - start for start, end in spans[2:]) == pytest.approx(37)
    np.testing.assert_allclose(frames[1].ravel(), demo_speech(60)[232_000:336_000], atol=1e-4)


def test_a_long_copy_is_still_found(tmp_path, short_parts):
    for name in ("a.wav", "b.ogg"):
        write_audio(tmp_path / name, demo_speech(60))
    assert len(pywordseg.listen(tmp_path)[0].recordings) == 1


@pytest.mark.parametrize("preset", ["default", "online"])
def test_arrays_on_disk_change_no_result(monkeypatch, preset):
    in_memory = list(pywordseg.run(DEMO, preset=preset).lexicon.rows())
    monkeypatch.setattr(memmap, "LARGE", 1000)
    monkeypatch.setattr(memmap, "PIECE", 50_000)
    monkeypatch.setattr("pywordseg.dtw.search.PATHS_AT_ONCE", 500)
    assert list(pywordseg.run(DEMO, preset=preset).lexicon.rows()) == in_memory


def test_a_pile_outgrows_what_was_expected(monkeypatch):
    monkeypatch.setattr(memmap, "LARGE", 100)
    pile, rows = memmap.Pile(3, None), np.arange(200).reshape(-1, 2)
    for part in np.array_split(rows, 9):
        pile.add(part)
    assert np.array_equal(pile.rows(), rows)


@pytest.mark.parametrize(
    "choice", [["--preset=park-glass"], ["--matcher=cpp-segdtw", "--set=matcher.window=all"]]
)
def test_an_exhaustive_run_is_estimated_or_refused(cli, choice):
    limit = [*choice, "--set=matcher.max_hours=0.06"]
    assert "--group-by" in cli("run", *limit, status=2).stderr
    assert "Estimated time" in cli("run", *limit, "--group-by=recording").stderr


def test_the_refusal_comes_before_any_listening(monkeypatch):
    monkeypatch.setattr("pywordseg.api.pipeline.extract_speech", None)
    with pytest.raises(OptionError, match="--preset default"):
        pywordseg.run(preset="park-glass", options={"matcher.max_hours": 0.01})


def test_helper_processes_hear_the_same_and_report_bad_files(tmp_path, monkeypatch):
    alone = pywordseg.listen(DEMO, threads=1)
    monkeypatch.setattr("pywordseg.stages.frontend.assemble.SECONDS_PER_PROCESS", 1)
    asked, call = Mock(), processes.Helpers.call
    monkeypatch.setattr(processes.Helpers, "call", lambda *given: (asked(), call(*given))[1])
    helped = pywordseg.listen(DEMO, threads=3)
    assert asked.call_count >= 2
    assert helped[0] == alone[0]
    assert np.array_equal(helped[1].values, alone[1].values)
    for name in "ab":
        soundfile.write(tmp_path / f"{name}.wav", np.full(70 * RATE, np.nan), RATE, "FLOAT")
    with pytest.raises(InputError, match=r"(?s)a\.wav.*not numbers.*b\.wav"):
        pywordseg.listen(tmp_path, threads=2)


@pytest.mark.skipif(sys.platform == "darwin", reason="NumPy has Apple's BLAS there")
def test_the_blas_of_numpy_has_one_thread_during_a_run(tmp_path, monkeypatch):
    seen, extract = [], Waveform.extract
    monkeypatch.setattr(
        Waveform, "extract", lambda *given: (seen.extend(threadpool_info()), extract(*given))[1]
    )
    pywordseg.listen(write_audio(tmp_path / "a.wav", demo_speech(5)), Waveform(), threads=1)
    assert {each["num_threads"] for each in seen if "numpy" in each["filepath"]} == {1}


def test_a_bang_does_not_hide_the_quiet_speech_after_it(tmp_path):
    random = np.random.default_rng(0)
    quiet = 0.02 * demo_speech(60)
    bang, night = random.normal(0, 0.25, 3 * RATE), np.zeros(117 * RATE)
    samples = np.concatenate([bang, night, quiet]) + random.normal(0, 1e-4, 180 * RATE)
    after = pywordseg.listen(write_audio(tmp_path / "a.wav", samples))[0].utterances
    alone = pywordseg.listen(write_audio(tmp_path / "b.wav", samples[-len(quiet) :]))[0]
    assert not [u for u in after if 4 < u.end < 120]
    assert sum(u.end - u.start for u in after if u.end > 120) > 0.9 * alone.speech_seconds


def test_words_are_linked_across_shards(monkeypatch):
    whole = pywordseg.run()
    monkeypatch.setattr("pywordseg.matchers.seed_extend.SHARD_SECONDS", 130)
    sharded = pywordseg.run()
    halves = [{f.recording < "3" for f in s.fragments} for s in pywordseg.show(sharded, top=10)]
    assert sum(len(each) == 2 for each in halves) > 5
    assert sharded.scores["words"]["tokens"] > 0.75 * whole.scores["words"]["tokens"]


def test_a_long_run_is_announced_and_a_short_one_is_not(caplog, monkeypatch):
    caplog.set_level("INFO", "pywordseg")
    pywordseg.run(DEMO / "3-toys.ogg", threads=1)
    assert "will take" not in caplog.text
    monkeypatch.setattr("pywordseg.matchers.seed_extend.SeedExtend.cost", lambda *_: 600)
    pywordseg.run(DEMO / "3-toys.ogg", threads=1)
    assert "This will take roughly 10 min on 1 core." in caplog.text


EMBEDDING = """
import numpy as np
from pywordseg import Context
from pywordseg.matchers.seed_extend.neighbours import embed
from pywordseg.storage.memmap import pieces

vectors = (context := Context(threads=1)).array((3_000_000, 40), np.float32)
for piece in pieces(vectors):
    piece[:] = np.random.default_rng(0).random(piece.shape, np.float32)
embed(vectors, np.arange(0, len(vectors), 10)[:, None] + [0, 10], context)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], vectors.nbytes >> 10)
"""


@pytest.mark.posix
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_embedding_never_holds_all_of_frames_that_lie_on_disk():
    peak, frames = map(int, subprocess.check_output([sys.executable, "-c", EMBEDDING]).split())
    assert peak < frames
