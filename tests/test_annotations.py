"""Utterances and speakers from annotation files."""

import json
import shutil
from pathlib import Path

import numpy as np
import parselmouth
import pytest
from annotating import (
    TURNS,
    WRITERS,
    aligned,
    bullet,
    chat,
    eaf,
    kaldi,
    problems_of,
    recording,
    rttm,
    speaker_tiers,
    table,
    textgrid,
    turns_of,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import RATE, demo_speech, write_audio

import pywordseg
from pywordseg import InputError, OptionError
from pywordseg.corpus.annotation_files import BY_SUFFIX
from pywordseg.corpus.gold_files import READERS as GOLD_READERS
from pywordseg.formats.class_file import read_class_file
from pywordseg.formats.document import read_document
from pywordseg.formats.eaf import read_eaf
from pywordseg.formats.kaldi import read_kaldi

READERS = {suffix: form.reader for suffix, form in BY_SUFFIX.items()}


@pytest.fixture
def folder(tmp_path):
    return recording(tmp_path / "corpus" / "a.wav").parent


@pytest.mark.parametrize("kind", WRITERS)
@settings(max_examples=10)
@given(st.sets(st.integers(0, 7999), min_size=2, max_size=12), st.randoms())
def test_every_format_gives_back_what_was_written(tmp_path_factory, kind, times, random):
    folder, times = recording(tmp_path_factory.mktemp("c") / "a.wav").parent, sorted(times)
    names = ["MOT", "CHI"] + ["Zoë", "母"] * (kind != "cha")
    turns = [
        (a / 1000, b / 1000, random.choice(names))
        for a, b in zip(times[::2], times[1::2], strict=False)
    ]
    WRITERS[kind](folder, turns)
    assert turns_of(folder) == turns


@pytest.mark.parametrize(
    "reader", dict.fromkeys([*READERS.values(), *GOLD_READERS.values(), read_kaldi])
)
@given(st.sampled_from([chat(), eaf(), rttm(), table(), textgrid(*speaker_tiers())]), st.data())
def test_no_damage_crashes_a_reader(tmp_path_factory, reader, text, data):
    at = data.draw(st.integers(0, len(text)))
    damaged = text[:at] + data.draw(st.text('\x15\n\t ,;"*:<>-0.9é', max_size=5)) + text[at + 3 :]
    document = read_document(write(tmp_path_factory.getbasetemp() / "file", damaged), reader)
    assert all(interval.start <= interval.end for interval in document.intervals)


def test_a_run_hears_the_chosen_speakers_own_samples(cli, folder):
    write(folder / "a.cha", chat())
    corpus, frames = pywordseg.listen(folder, speakers="MOT")
    assert [u[1:4] for u in corpus.utterances] == [TURNS[0], TURNS[2]]
    assert frames.lengths.tolist() == [150, 200]
    assert (
        "from annotations (1 .cha) in 1. Speakers: MOT."
        in cli("run", folder, "--speaker", "MOT").stderr
    )
    with pytest.raises(OptionError, match=r"no speaker 'FAT'. Speakers: MOT, CHI"):
        pywordseg.listen(folder, speakers="FAT")


def test_chat_as_transcribers_write_it(folder):
    body = (
        f"*MOT:\tlook {bullet(0.5, 1)} at\n\tthat {bullet(1, 2)} there . {bullet(3, 4)}\n"
        f"%mor:\tv|look ||~ a b c d\n%act:\tpoints {bullet(0, 8)}\n*CHI:\tno bullet .\n"
        f"*MOT:\tboth . {bullet(5, 6)}\n*CHI:\tboth . {bullet(5, 6)}\n"
    )
    write(folder / "a.cha", "\ufeff" + chat(body=body).replace("\n", "\r\n"))
    assert turns_of(folder) == [(0.5, 2, "MOT"), (3, 4, "MOT"), (5, 6, "MOT")]
    assert turns_of(folder, speakers="CHI") == [(5, 6, "CHI")]
    assert "line 9: left out for lack of a time bullet: 1 of 4 utterances" in problems_of(folder)
    assert "line 11: overlap is used once, which shortens 1 utterance" in problems_of(folder)


@pytest.mark.parametrize(("name", "media"), [("session", "a"), ("a", "renamed")])
def test_a_media_name_that_differs_from_the_files(folder, name, media):
    recording(folder / "b.wav", skip=9)
    write(folder / f"{name}.cha", chat(media=media))
    assert pywordseg.check(folder).annotations == {"a": [folder / f"{name}.cha"]}


def test_each_family_has_its_own_mother(tmp_path):
    for k, family in enumerate(["c1", "d1"]):
        recording(tmp_path / "media" / family / "a.wav", skip=9 * k)
        write(tmp_path / "text" / family / "a.cha", chat([(1 + k, 4, "MOT"), (5, 6, "CHI")]))
    assert turns_of(tmp_path, speakers="MOT") == [(1, 4, "c1/MOT"), (2, 4, "d1/MOT")]


@pytest.mark.parametrize("form", ["long", "binary", "utf-16", "latin-1", "utf-8-sig"])
def test_every_form_of_textgrid(folder, form):
    turns = [(1, 2, "Zoë"), (3, 4, "Ann")]
    path = write(folder / "a.TextGrid", textgrid(*speaker_tiers(turns)))
    if form in ("long", "binary"):
        parselmouth.read(str(path)).save(str(path), "TEXT" if form == "long" else "BINARY")
    else:
        write(path, path.read_text("utf-8").replace("\n", "\r\n"), form)
    assert turns_of(folder) == turns


def test_odd_textgrid_tiers_and_times(folder):
    tiers = [
        ("Ann", [(-0.5, 5e-05, ""), (5e-05, 1.0000001, "a\nb"), (1, 2, "?"), (2, 3, " ")]),
        ("Ann", [(4, 5, "c")]),
        ("Bob", [(0, 8, "")]),
        ("Cy", [(-0.2, -0.1, "before"), (6, 9, "after")]),
        ("beats", [(2.5, "x")]),
        ("notes", [(0, 8, "noisy")]),
    ]
    write(folder / "a.TextGrid", textgrid(*tiers, start=-0.5, end=9))
    assert turns_of(folder) == [(0.0001, 1, "Ann"), (1, 2, "Ann"), (4, 5, "Ann"), (6, 8, "Cy")]
    assert "runs on to 9.00 s in a, which ends at 8.00 s" in problems_of(folder)
    assert "overlap" not in problems_of(folder)
    assert turns_of(folder, tiers="notes") == [(0, 8, "corpus")]
    with pytest.raises(OptionError, match=r"a tier 'Di'.*Ann"):
        turns_of(folder, tiers="Di")


def test_an_alignment_gives_utterances_only_when_asked(folder):
    words = [(1, 2, "a"), (2, 2.1, "sp"), (2.1, 3, "b"), (5, 6, "c")]
    path = write(folder / "a.TextGrid", textgrid(("words", words)))
    assert not pywordseg.check(folder).annotations
    assert turns_of(folder, segments=path) == [(1, 3, "corpus"), (5, 6, "corpus")]


def test_elan_origins_dependent_tiers_and_untimed_annotations(folder):
    recording(folder / "é b.wav", skip=9)
    reference = '<REF_ANNOTATION ANNOTATION_ID="r{}" ANNOTATION_REF="{}"/>'
    tiers = (
        f'<TIER TIER_ID="parts" PARENT_REF="tx@MOT">{aligned("p1", "s0", "x")}'
        f'{aligned("p2", "x", "e0")}</TIER><TIER TIER_ID="gloss" PARENT_REF="parts" '
        f'PARTICIPANT="MOT"><ANNOTATION>{reference.format(1, "p2")}</ANNOTATION></TIER>'
    )
    media = 'MEDIA_URL="file:///C:\\Ann\\e%CC%81%20b.WAV" TIME_ORIGIN="500"'
    write(folder / "s.eaf", eaf(media=media, slots='<TIME_SLOT TIME_SLOT_ID="x"/>', tiers=tiers))
    assert turns_of(folder, segments=folder) == [(a + 0.5, b + 0.5, who) for a, b, who in TURNS]
    assert turns_of(folder, segments=folder, tiers="gloss") == [(1.5, 3, "MOT")]
    assert list(pywordseg.check(folder).annotations) == ["é b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("<a>" * 100_000, "limit of 32"), ('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "DOCTYPE")],
    ids=["deep", "entities"],
)
def test_xml_beyond_the_limits_is_refused(folder, text, message):
    write(folder / "a.eaf", text)
    assert message in problems_of(folder)


def test_an_outsize_file_is_refused_unread(folder):
    with (folder / "a.TextGrid").open("wb") as file:
        file.truncate(257 << 20)
    assert "over the limit of 256 MB" in problems_of(folder)


def test_voice_types_offsets_and_clips(folder):
    write(folder / "clip.rttm", rttm([(0, 3, "SPEECH"), (1, 2, "FEM")], "a"))
    assert turns_of(folder, offset=4) == [(5, 6, "FEM")]
    clip = write(folder.parent / "minute 1.TextGrid", textgrid(("Ann", [(1, 2, "x")])))
    assert turns_of(folder, segments=clip, offset={"minute 1": 2}) == [(3, 4, "Ann")]


def test_a_shell_command_in_wav_scp_is_refused_and_never_run(folder):
    kaldi(folder)
    write(folder / "wav.scp", f"a touch {folder}/ran |\n")
    with pytest.raises(InputError, match=r"wav.scp, line 1: this is a shell command.*file's path"):
        pywordseg.run(folder)
    assert not (folder / "ran").exists()


def test_kaldi_without_segments_and_with_recipe_paths(tmp_path):
    recording(tmp_path / "audio" / "x 1.flac")
    write(tmp_path / "data/train/wav.scp", "utt1 audio/x 1.flac\n")
    write(tmp_path / "data/train/utt2spk", "utt1 ann\n")
    assert turns_of(tmp_path / "data/train") == [(0, 8, "ann")]


@pytest.mark.parametrize(
    "text",
    [
        table(delimiter=";").replace(".", ","),
        "\ufeff" + table().replace("\n", "\r\n,,,\r\n\r\n"),
        "My sessions, 2024\n\n"
        + table(name="a.wav").replace("recording,start", "Recording, START"),
        table(delimiter="\t").replace("1.0", "0:00:01.000"),
    ],
)
def test_tables_as_spreadsheets_save_them(folder, text):
    write(folder / "list.csv", text)
    write(folder / "children.csv", "name,âge\n", "latin-1")
    assert turns_of(folder) == TURNS


@pytest.mark.parametrize("text", ["a 1.0 2.5\r\n\r\n", "f_id,start,end\na,1,2.5\n", "1\t2.5"])
def test_zerospeech_lists(folder, text):
    write(folder / "a.vad", text)
    assert turns_of(folder) == [(1, 2.5, "corpus")]


def test_class_files_without_blank_lines(tmp_path):
    path = write(tmp_path / "x.class", "\ufeffClass 1\r\na 0 1\r\nb c 1 2\r\nclass 2\r\na 2,5 3")
    assert [row[:3] for row in read_class_file(path).rows()] == [
        (1, "a", 0),
        (1, "b c", 1),
        (2, "a", 2.5),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"x.csv": table([(1000, 2500, "A")])}, "x.csv, line 2: 1 of 1 stretches lie outside"),
        ({"x.csv": table([("1,5", "2,5", "A")])}, "line 2: there are more cells"),
        ({"a.cha": chat(), "a.eaf": eaf(TURNS[:2])}, "cut a differently. Choose with --segments"),
    ],
)
def test_an_ambiguous_file_names_the_cause(folder, files, message):
    for name, text in files.items():
        write(folder / name, text)
    with pytest.raises(InputError, match=message):
        pywordseg.run(folder)


def test_one_stem_in_two_speakers_folders(tmp_path):
    for k, name in enumerate(["Zoë", "母 1"]):
        recording(tmp_path / name / "take.WAV", skip=9 * k)
        write(tmp_path / name / "take.TextGrid", textgrid(("text", [(k, 3, "x")])))
        write(tmp_path / name / "._take.TextGrid", "\0\5")
    assert turns_of(tmp_path) == [(0, 3, "Zoë"), (1, 3, "母 1")]
    listed = write(tmp_path / "list.txt", "take 1 2\n")
    assert "'take' could be any of Zoë/take, 母 1/take" in problems_of(tmp_path, segments=listed)


def test_a_channel_can_be_chosen(tmp_path):
    speech = demo_speech(8)
    write_audio(tmp_path / "a.wav", np.column_stack([0 * speech, speech]))
    assert [bool(pywordseg.listen(tmp_path, channel=c)[0].utterances) for c in (1, 2)] == [
        False,
        True,
    ]
    assert "no channel 3, only 2" in problems_of(tmp_path, channel=3)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg"])
def test_sparse_annotations_give_the_frames_that_dense_ones_do(tmp_path, suffix):
    write_audio(tmp_path / f"a.{suffix}", np.tile(demo_speech(20), 4), 22_050)
    write(tmp_path / "a.cha", chat([(2, 40, "CHI"), (51.3, 53, "MOT")]))
    dense, sparse = (pywordseg.listen(tmp_path, speakers=s)[1] for s in ((), "MOT"))
    np.testing.assert_allclose(dense[len(dense) - 1], sparse[0], atol=0.05)


def test_every_problem_is_listed_at_once_and_can_be_skipped(cli, folder):
    write(folder / "a.cha", chat(body=f"*MOT:\tx \x159_1\x15\n*MOT:\ty {bullet(1, 7)}\n"))
    recording(folder / "b.wav", skip=9)
    write(folder / "b.TextGrid", "nonsense")
    write(folder / "c.wav", "nonsense")
    cut = recording(folder / "d.flac", skip=20)
    cut.write_bytes(cut.read_bytes()[: RATE * 2])
    named = ["a.cha, line 5", "b.TextGrid", "c.wav", "d.flac"]
    for output in (cli("run", folder, status=2).stderr, cli("check", folder, status=2).stdout):
        assert all(name in output for name in named)
    cli("run", folder, "--skip-bad", "--out", folder / "run")
    record = json.loads((folder / "run" / "run.json").read_text("utf-8"))
    assert [Path(each["path"]).name for each in record["skipped"]] == ["b.wav", "c.wav", "d.flac"]
    assert all(name in "".join(record["problems"]) for name in named)
    listed = json.loads(cli("check", folder, "--skip-bad", "--json").stdout)
    assert listed["speakers"]["MOT"]["speech_minutes"] == pytest.approx(0.1)


def test_of_two_copies_the_annotated_one_is_kept(folder):
    shutil.copy(folder / "a.wav", folder / "0.wav")
    write(folder / "a.cha", chat())
    assert [recording.id for recording in pywordseg.listen(folder)[0].recordings] == ["a"]


def test_public_samples_read_without_errors(shared):
    readers = GOLD_READERS | READERS
    files = [f for f in (shared / "samples").rglob("*") if f.suffix.lower() in readers]
    documents = [read_document(file, readers[file.suffix.lower()]) for file in files]
    assert len(files) > 75
    assert [p for document in documents for p in document.problems if p.error] == []
    pympi = pytest.importorskip("pympi", reason="needs the test extra")
    path = next((shared / "samples").rglob("*.eaf"))
    ours = {
        (round(i.start * 1000), round(i.end * 1000))
        for i in read_eaf(path).intervals
        if i.tier == "text"
    }
    assert ours == {row[:2] for row in pympi.Eaf(path).get_annotation_data_for_tier("text")}
