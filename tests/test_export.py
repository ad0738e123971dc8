"""Exports, read back by the field's own libraries."""

import csv
import json

import numpy as np
import parselmouth
import pytest
import soundfile
from annotating import write
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call
from synthetic import DEMO, RATE, demo_speech, write_audio

import pywordseg
from pywordseg import OutputError
from pywordseg.formats.class_file import read_class_file
from pywordseg.formats.document import Interval
from pywordseg.formats.textgrid import format_textgrid

LABEL = '=../"ɓá" <&> $(x)'


@pytest.fixture
def run(tmp_path):
    audio = write_audio(tmp_path / "audio" / "día 1.wav", demo_speech(60))
    made = pywordseg.run(audio, out=tmp_path / "run")
    rows = [
        dict(zip(("recording", "start", "end"), row[1:4], strict=True))
        for row in made.lexicon.rows()
    ]
    marks = [
        rows[0] | {"rejected": True},
        rows[1] | {"label": LABEL, "start": rows[1]["start"] + 0.01},
    ]
    write(made.folder / "labels.json", json.dumps({"format": 1, "fragments": marks}))
    return made


def expected(run):
    rows = list(run.lexicon.rows())[1:]
    return sorted((a, b, LABEL if c == 1 else f"cluster {c}") for c, _, a, b, _ in rows)


def praat_rows(path):
    grid = parselmouth.read(str(path))
    asked = ("Get start time of interval", "Get end time of interval", "Get label of interval")
    rows = [
        tuple(call(grid, question, tier, k + 1) for question in asked)
        for tier in range(1, call(grid, "Get number of tiers") + 1)
        for k in range(call(grid, "Get number of intervals", tier))
    ]
    return sorted(row for row in rows if row[2])


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 9), st.text('a"ɓ ', min_size=1))))
def test_overlapping_fragments_go_on_further_tiers(tmp_path_factory, drawn):
    rows = sorted((a / 8, (a + length) / 8, label) for a, length, label in drawn)
    text = format_textgrid([Interval("", *row) for row in rows], 3.0)
    assert praat_rows(write(tmp_path_factory.getbasetemp() / "x.TextGrid", text)) == rows


def test_textgrid_audacity_csv_and_class(run, tmp_path):
    grid, track, sheet, classes = (
        pywordseg.export(run, form, tmp_path / "out")[0]
        for form in ("textgrid", "audacity", "csv", "class")
    )
    assert praat_rows(grid) == expected(run)
    lines = [line.split("\t") for line in track.read_text().splitlines()]
    assert [(float(a), float(b), label) for a, b, label in lines] == expected(run)
    assert next(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))["label"] == f"'{LABEL}"
    assert read_class_file(classes).start.tolist() == run.lexicon.start[1:].tolist()


def test_eaf_with_a_link_that_works(run, tmp_path):
    pympi = pytest.importorskip("pympi", reason="needs the test extra")
    [path] = pywordseg.export(run, "eaf", tmp_path / "out")
    eaf = pympi.Eaf(path)
    rows = [row for tier in eaf.get_tier_names() for row in eaf.get_annotation_data_for_tier(tier)]
    assert sorted((a / 1000, b / 1000, label) for a, b, label in rows) == expected(run)
    link = eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"]
    assert (path.parent / link).samefile(tmp_path / "audio" / "día 1.wav")


def test_clips_stay_in_their_folder_and_out_of_the_next_run(run, tmp_path):
    out = tmp_path / "audio" / "clips"
    files = pywordseg.export(run, "clips", out)
    assert {file.parent.parent for file in files} == {out}
    assert "ɓá" in files[0].parent.name
    start, end = (round(time[1] * RATE) for time in (run.lexicon.start, run.lexicon.end))
    np.testing.assert_allclose(soundfile.read(files[0])[0], demo_speech(60)[start:end], atol=1e-4)
    for form in ("textgrid", "eaf", "csv"):
        pywordseg.export(run, form, tmp_path / "audio")
    found = pywordseg.check(tmp_path / "audio")
    assert (len(found.corpus.recordings), found.annotations) == (1, {})
    (run.folder / "labels.json").unlink()
    assert len(pywordseg.export(run, "clips", out)) == len(list(out.glob("*/*.wav")))


def test_no_file_of_the_users_is_written_over(run, tmp_path):
    pywordseg.export(run, "textgrid", tmp_path)
    [path] = pywordseg.export(run, "textgrid", tmp_path)
    write(path, "edited in Praat")
    with pytest.raises(OutputError, match="changed since"):
        pywordseg.export(run, "textgrid", tmp_path)
    assert path.read_text() == "edited in Praat"


def test_an_eaf_holds_no_absolute_path(run, tmp_path):
    assert str(tmp_path.parent) not in pywordseg.export(run, "eaf", tmp_path / "out")[0].read_text()
    far = pywordseg.export(pywordseg.run(DEMO / "3-toys.ogg"), "eaf", tmp_path / "far")[0]
    assert str(DEMO) not in far.read_text()


def test_a_class_file_has_three_fields_and_scores_as_its_run(run, tmp_path):
    lines = (run.folder / "clusters.class").read_text().splitlines()
    assert {len(line.split(" ")) for line in lines if line[:3] == "día"} == {3}
    words = [w for w in (DEMO / "gold.wrd").read_text().splitlines(True) if "3-toys" in w]
    gold = write(tmp_path / "gold.wrd", "".join(words).replace("3-toys", "día 1"))
    by_file, by_run = (
        pywordseg.evaluate(s, gold)["words"] for s in (run.folder / "clusters.class", run)
    )
    assert by_file["tokens"] == by_run["tokens"] > 0
