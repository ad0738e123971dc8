"""The report, in a real browser."""

import base64
import io
import json
import re
import shutil

import numpy as np
import pytest
import soundfile
from annotating import table, write
from synthetic import DEMO, RATE, demo_speech, write_audio

import pywordseg
from pywordseg import InputError, OutputError
from pywordseg.audio.decode import lag as audio_lag

HOSTILE = "</script><img src=x onerror=window.hit=1>[b]"


@pytest.fixture
def run(tmp_path):
    audio = write_audio(tmp_path / "audio" / "3-toys.wav", demo_speech(60))
    turns = [(start, start + 10, HOSTILE) for start in range(0, 60, 10)]
    write(audio.with_suffix(".csv"), table(turns, "3-toys"))
    return pywordseg.run(audio, gold=DEMO, out=tmp_path / "run")


def test_keys_play_the_right_sound(visit, run):
    page, (first, second) = visit(pywordseg.report(run)), pywordseg.show(run, top=2)
    assert page.locator("#list .row").count() == len(run.lexicon.clusters)
    assert page.locator("#matrix").is_visible()
    wanted = [(first.fragments[0], 0), (first.fragments[1], 0), (first.fragments[1], 0.6)]
    wanted += [(fragment, 0) for fragment in second.fragments[:2]]
    for keys, count in ((["Space"], 1), (["ArrowRight"], 2), (["c"], 3), (["ArrowDown", "a"], 5)):
        for key in keys:
            page.keyboard.press(key)
        page.wait_for_function(f"() => played.length >= {count}")
    for played, (fragment, margin) in zip(page.evaluate("played"), wanted, strict=False):
        start = max(round((fragment.start - margin) * RATE), 0)
        assert len(played) == pytest.approx((fragment.end + margin) * RATE - start, abs=2)
        assert np.corrcoef(played, demo_speech(60)[start : start + len(played)])[0, 1] > 0.9


def test_labels_survive_a_reload_and_reach_show(visit, run, cli):
    page, before = visit(pywordseg.report(run)), pywordseg.show(run, 1)[0]
    page.get_by_role("button", name="Reject").first.click()
    page.fill("#label", HOSTILE)
    page.reload()
    assert page.input_value("#label") == HOSTILE
    assert page.evaluate("window.hit") is None
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(run.folder / "labels.json")
    after = pywordseg.show(run.folder, 1)[0]
    assert after.label == HOSTILE
    assert [f.start for f in after.fragments] == [f.start for f in before.fragments[1:]]
    assert HOSTILE in cli("show", run.folder, 1).stdout
    page.evaluate("localStorage.clear()")
    assert visit(pywordseg.report(run)).locator(".fragment.rejected").count() == 1


def test_sorting_and_filtering(visit, run):
    page, summaries = visit(pywordseg.report(run)), pywordseg.show(run)
    page.set_viewport_size({"width": 1600, "height": 900})
    page.get_by_role("button", name="seconds").click()
    seconds = [float(text) for text in page.locator("#list .row > :nth-child(5)").all_inner_texts()]
    assert seconds == sorted(seconds, reverse=True)
    page.fill("#filter", "size>=3 3-TOYS")
    assert page.locator("#list .row").count() == sum(summary.size > 2 for summary in summaries)


def test_the_budget_goes_to_the_best_clusters(visit, run):
    page = visit(pywordseg.report(run, audio_minutes=0.1))
    assert 3 < page.evaluate("DATA.seconds") <= 6.001
    assert page.locator("#all").is_enabled()
    page.locator("#list .silent").last.click()
    assert "pywordseg review" in page.inner_text("#budget")


def test_no_audio_holds_no_sound_and_no_path(visit, run, cli, tmp_path):
    shutil.rmtree(tmp_path / "audio")
    cli("report", run.folder, "--no-audio")
    page = visit(run.folder / "report.html")
    assert page.evaluate("[DATA.chunks, DATA.pictures]") == [[], {}]
    assert str(tmp_path.parent) not in page.content()
    assert page.locator(".fragment").count() == len(run.lexicon.clusters[1])


def test_an_empty_run_has_a_report(visit, tmp_path):
    run = pywordseg.run(write_audio(tmp_path / "a.wav", np.zeros(RATE)), out=tmp_path / "run")
    assert visit(pywordseg.report(run)).locator("#nothing").is_visible()


def test_moved_audio_is_named_and_found_again(run, tmp_path):
    (tmp_path / "audio").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match=r"has moved.*3-toys.wav.*--audio"):
        pywordseg.report(run)
    assert pywordseg.report(run, audio=tmp_path / "elsewhere").stat().st_size > 100_000


def test_a_report_replaces_only_a_report_and_goes_with_its_run(run, tmp_path):
    with pytest.raises(OutputError, match="would be lost"):
        pywordseg.report(run, write(tmp_path / "mine.html", "mine"))
    path = pywordseg.report(run)
    pywordseg.run(tmp_path / "audio", out=run.folder, force=True)
    assert not path.exists()


def test_a_report_holds_no_other_speakers_sound_and_none_that_was_rejected(tmp_path):
    """What must not be in it is a loud tone."""
    tone = 0.5 * np.sin(np.arange(60 * RATE) * 2 * np.pi * 7000 / RATE)
    is_child = np.arange(60 * RATE) // RATE % 3 == 2
    audio = write_audio(tmp_path / "a.wav", np.where(is_child, tone, demo_speech(60) / 4))
    turns = [turn for t in range(0, 60, 3) for turn in ((t, t + 2, "MOT"), (t + 2, t + 3, "CHI"))]
    write(tmp_path / "a.csv", table(turns))
    run = pywordseg.run(audio, speakers="MOT", out=tmp_path / "run")
    rows = list(run.lexicon.rows())
    mark = {"recording": "a", "start": rows[0][2], "end": rows[0][3], "rejected": True}
    write(run.folder / "labels.json", json.dumps({"format": 1, "fragments": [mark]}))
    data = json.loads(
        re.search(r'json">(.*?)</script>', pywordseg.report(run).read_text("utf-8"))[1]
    )
    chunks = [soundfile.read(io.BytesIO(base64.b64decode(chunk)))[0] for chunk in data["chunks"]]
    sound = np.concatenate(chunks)
    power = np.abs(np.fft.rfft(sound)) ** 2
    assert power[abs(np.fft.rfftfreq(len(sound), 1 / RATE) - 7000) < 20].sum() < 0.002 * power.sum()
    rejected = demo_speech(60)[round(rows[0][2] * RATE) : round(rows[0][3] * RATE)]
    found = sound[max(audio_lag(sound, rejected), 0) :][: len(rejected)]
    assert np.corrcoef(found, rejected)[0, 1] < 0.9
