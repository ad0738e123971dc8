"""Exports, read back by the field's own libraries."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import parselmouth
import pytest
import soundfile
from annotating import eaf as eaf_of
from annotating import textgrid, write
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
        rows[1] | {"label": LABEL},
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
    lines = [line.split("\t") for line in track.read_text("utf-8").splitlines()]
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
    assert path.read_text("utf-8") == "edited in Praat"


def test_an_eaf_holds_no_absolute_path(run, tmp_path):
    assert str(tmp_path.parent) not in pywordseg.export(run, "eaf", tmp_path / "out")[0].read_text(
        "utf-8"
    )
    far = pywordseg.export(pywordseg.run(DEMO / "3-toys.ogg"), "eaf", tmp_path / "far")[0]
    assert str(DEMO) not in far.read_text("utf-8")


def test_a_class_file_has_three_fields_and_scores_as_its_run(run, tmp_path):
    lines = (run.folder / "clusters.class").read_text("utf-8").splitlines()
    assert {len(line.split(" ")) for line in lines if line[:3] == "día"} == {3}
    words = [w for w in (DEMO / "gold.wrd").read_text("utf-8").splitlines(True) if "3-toys" in w]
    gold = write(tmp_path / "gold.wrd", "".join(words).replace("3-toys", "día 1"))
    by_file, by_run = (
        pywordseg.evaluate(s, gold)["words"] for s in (run.folder / "clusters.class", run)
    )
    assert by_file["tokens"] == by_run["tokens"] > 0


@pytest.fixture
def glossed(run):
    rows = list(run.lexicon.rows())
    words = [
        {"id": "w", "form": LABEL, "gloss": "-PL, ball", "note": "#1"},
        {"id": "v", "form": "ko"},
    ]
    tokens = [{"recording": "día 1", "start": rows[0][2], "end": rows[0][3], "word": "w"}]
    tokens.append({"recording": "last week", "start": 1, "end": 2, "word": "v"})
    write(run.folder / "labels.json", json.dumps({"format": 2, "words": words, "tokens": tokens}))
    return run


def test_a_word_list_has_a_row_a_word(glossed):
    [path] = pywordseg.export(glossed, "wordlist", "out", labelled_only=True)
    start, end, size = (
        glossed.lexicon.start[0],
        glossed.lexicon.end[0],
        len(glossed.lexicon.clusters[1]),
    )
    assert path.read_text("utf-8-sig").splitlines()[1:] == [
        f'"\'=../""ɓá"" <&> $(x)","\'-PL, ball",#1,{size},1,día 1,{start},{end},1',
        "ko,,,1,,last week,1.0,2.0,",
    ]
    assert "cluster 2," in pywordseg.export(glossed, "wordlist", "out")[0].read_text("utf-8")


def test_lift_has_a_sound_for_each_entry(glossed):
    path, sound = pywordseg.export(glossed, "lift", "out", labelled_only=True, language="mdw")
    first, second = ElementTree.parse(path).getroot()
    assert first.findtext("lexical-unit/form[@lang='mdw']/text") == LABEL
    assert first.findtext("sense/gloss[@lang='en']/text") == "-PL, ball"
    assert Path("out/audio", first.find("pronunciation/media").get("href")) == sound
    seconds = glossed.lexicon.end[0] - glossed.lexicon.start[0]
    assert soundfile.info(sound).duration == pytest.approx(seconds, abs=1e-3)
    assert second.findtext("lexical-unit/form/text") == "ko"


def test_cldf_is_valid(glossed):
    pycldf = pytest.importorskip("pycldf", reason="needs the test extra")
    pywordseg.export(glossed, "cldf", "out")
    dataset = pycldf.Dataset.from_metadata("out/Wordlist-metadata.json")
    assert dataset.validate()
    first = dataset.objects("FormTable")[0]
    assert (first.cldf.form, first.parameter.cldf.name) == (LABEL, "-PL, ball")
    assert "\n=" not in Path("out/forms.csv").read_text("utf-8").replace(",", "\n").replace('"', "")


def test_tiers_go_into_a_copy_of_the_users_textgrid(run):
    tiers = (
        ("Ann", [(0, 1.23456789012345, 'é  "\\sw"\nb'), (1.23456789012345, 60, "")]),
        ("x", [(2, "H")]),
    )
    theirs = write(Path("mine/day/día 1.TextGrid"), textgrid(*tiers, end=60), "utf-16")
    before = theirs.read_bytes()
    [copy] = pywordseg.export(run, "textgrid", "out", into="mine", labelled_only=True)
    assert (copy, theirs.read_bytes()) == (Path("out/day/día 1.TextGrid"), before)
    grid = parselmouth.read(str(copy))
    assert call(grid, "Get number of intervals", 3) > 3
    call(grid, "Remove tier", 3)
    assert grid == parselmouth.read(str(theirs))
    with pytest.raises(OutputError, match="would replace"):
        pywordseg.export(run, "textgrid", "mine", into="mine")


def test_tiers_go_into_a_copy_of_the_users_eaf(run):
    media = 'RELATIVE_MEDIA_URL="../audio/día 1.wav" TIME_ORIGIN="100"'
    text = eaf_of([(1, 2.5, "Ann")], media, '<TIME_SLOT TIME_SLOT_ID="ts7"/>', "<!-- mine -->")
    theirs = write(Path("mine/session.eaf"), text)
    [copy] = pywordseg.export(run, "eaf", "deep/out", into="mine")
    assert "<!-- mine -->" in copy.read_text("utf-8")
    old, new = (ElementTree.parse(path).getroot() for path in (theirs, copy))
    assert (copy.parent / new.find(".//MEDIA_DESCRIPTOR").get("RELATIVE_MEDIA_URL")).is_file()
    for tag, key in (("TIME_SLOT", "TIME_SLOT_ID"), ("ALIGNABLE_ANNOTATION", "ANNOTATION_ID")):
        by_id = {element.get(key): element.attrib for element in new.iter(tag)}
        assert len(by_id) == len([*new.iter(tag)])
        assert all(by_id[element.get(key)] == element.attrib for element in old.iter(tag))
    back = pywordseg.show(run, labels=[run.folder / "labels.json", copy])
    rows = [(f.start, f.end, s.label) for s in back for f in s.fragments if s.label]
    assert sorted(rows) == [row for row in expected(run) if row[2] == LABEL]
