"""Which tiers and stretches are speech, whose it is, and of which recording."""

import json

import numpy as np
import pytest
from annotating import (
    bullet,
    chat,
    eaf,
    problems_of,
    recording,
    rttm,
    table,
    textgrid,
    turns_of,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from synthetic import RATE, demo_speech, write_audio

import pywordseg
from pywordseg.spans import Cover

ANN = ("Ann", [(1, 3, "see the ball"), (5, 7, "a red ball")])
BO = ("Bo", [(3.5, 4.5, "yes I do")])
WORDS = [(1, 1.5, "see"), (1.5, 2, "the"), (2, 2.5, "red"), (2.5, 3, "ball")]
DETECTED, SPOKEN = [(0, 8, "corpus")], [(1, 3, "Ann"), (3.5, 4.5, "Bo"), (5, 7, "Ann")]


@pytest.fixture
def folder(tmp_path):
    return recording(tmp_path / "corpus" / "a.wav").parent


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 9))),
    st.integers(0, 30),
    st.integers(0, 20),
)
def test_a_cover_agrees_with_a_set(drawn, start, length):
    cover, points = Cover(), {k for a, n in drawn for k in range(a, a + n)}
    for a, n in drawn:
        cover.add((a, a + n))
    asked = set(range(start, start + length))
    for parts, wanted in ((cover.within, asked & points), (cover.gaps, asked - points)):
        assert {k for a, b in parts((start, start + length)) for k in range(a, b)} == wanted
    assert cover.length == len(points)


@pytest.mark.parametrize(
    ("tiers", "wanted"),
    [
        ([("POS", WORDS)], DETECTED),
        ([("words", WORDS), ("lemma", WORDS)], DETECTED),
        ([("words", WORDS), ("nouns", WORDS[3:])], DETECTED),
        ([("words", WORDS), ("chunks", [(1, 1.5, "a verb"), (1.5, 2.5, "a phrase")])], DETECTED),
        ([("Narrow", [(1 + k / 8, 1 + (k + 1) / 8, "s") for k in range(9)])], DETECTED),
        ([("POS", WORDS), ANN, BO], SPOKEN),
        ([("story", [(0, 8, "A title")]), ANN, BO], SPOKEN),
        ([ANN, BO, ("English", [(1, 3, "look at it"), (5, 7, "it is red")])], SPOKEN),
        ([ANN, BO, ("focus", [(1, 1.4, "F"), (2.2, 2.9, "F"), (6, 6.6, "F")])], SPOKEN),
        ([("Ann [nv]", [(0.5, 2, "waves")]), ("Ann [v]", ANN[1]), ("Bo [v]", BO[1])], SPOKEN),
        ([("Tone", ANN[1][:1]), ("Mau", [(4, 5, "cup")])], [(1, 3, "Tone"), (4, 5, "Mau")]),
        (
            [("A", WORDS), ("B", [(a + 4, b + 4, w) for a, b, w in WORDS])],
            [(1, 3, "A"), (5, 7, "B")],
        ),
        (
            [("Ann", [(1, 1, ""), (1, 3, "a b"), (3, 3, "c"), (3, 5, "d e")])],
            [(1, 3, "Ann"), (3, 5, "Ann")],
        ),
        ([("Ann", [(1, 3, "[laughs]"), (3, 4, "%ignore%"), (5, 7, "[bol]")])], [(5, 7, "Ann")]),
        ([("Ann", [(1, 3, "%ignore%")])], []),
        ([("gl", [(k / 3, (k + 1) / 3, "to go") for k in range(20)])], DETECTED),
        ([ANN, BO, ("gaze", [(0, 2, "toy"), (2, 6, "mom"), (6, 8, "toy")])], SPOKEN),
        ([ANN, BO, ("French", [(0.95, 3.04, "vois le ballon"), (4.95, 7, "un ballon")])], SPOKEN),
        ([ANN, ("notes", [(2, 6, "%ignore%")])], [(1, 2, "Ann"), (6, 7, "Ann")]),
        (
            [ANN, ("CHI", [(3, 3.5, "ba"), (3.5, 4, "ba"), (4, 4.5, "da")])],
            [(1, 3, "Ann"), (3, 4.5, "CHI"), (5, 7, "Ann")],
        ),
        (
            [("MOT", [(0, 8, "look")]), ("CHI", [(1, 3, "ba"), (4, 6, "da")])],
            [(0, 1, "MOT"), (1, 3, "CHI"), (3, 4, "MOT"), (4, 6, "CHI"), (6, 8, "MOT")],
        ),
    ],
)
def test_a_tier_is_speech_by_what_it_is_like(folder, tiers, wanted):
    write(folder / "a.TextGrid", textgrid(*tiers))
    assert turns_of(folder) == wanted


def test_check_lists_every_tier_and_asks_where_it_is_unclear(cli, folder):
    write(folder / "a.TextGrid", textgrid(ANN, ("POS", WORDS), ("beats", [(2, "x")])))
    listed = json.loads(cli("check", folder, "--json").stdout)["tiers"]
    assert [(t["tier"], t["used"]) for t in listed] == [
        ("Ann", True),
        ("POS", False),
        ("beats", False),
    ]
    assert "as short and close as words" in cli("check", folder).stdout
    write(folder / "a.TextGrid", textgrid(("turn", [(1, 7, "see the ball, yes, a red ball")]), ANN))
    assert "Choose with --tier" in cli("run", folder, status=2).stderr
    assert turns_of(folder, tiers="turn") == [(1, 7, "turn")]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_list_of_words_beside_the_audio_is_gold(folder, name):
    rows = "".join(f"{a:.6f}\t{b:.6f}\t{word}\n" for a, b, word in WORDS)
    write(folder / name, rows if name == "a.txt" else f"start\tend\tword\n{rows}")
    assert turns_of(folder) == DETECTED


@pytest.mark.parametrize(
    ("names", "code", "wanted"),
    [
        (("x/a", "y/b"), "SPEAKER_00", ["x/SPEAKER_00", "y/SPEAKER_00"]),
        (("a", "b"), "SPEAKER_00", ["a/SPEAKER_00", "b/SPEAKER_00"]),
        (("x/a", "y/b"), "FA1", ["x/FA1", "y/FA1"]),
        (("a", "b"), "CHI", ["CHI", "CHI"]),
        (("x/a", "y/b"), "Ann", ["Ann", "Ann"]),
    ],
)
@pytest.mark.parametrize(("suffix", "form"), [("rttm", rttm), ("csv", table)])
def test_a_code_names_one_person_only_where_it_was_handed_out(
    tmp_path, names, code, wanted, suffix, form
):
    for k, name in enumerate(names):
        recording(tmp_path / f"{name}.wav", skip=9 * k)
        write(tmp_path / f"{name}.{suffix}", form([(1, 3, code)], name[-1]))
    assert [turn[2] for turn in turns_of(tmp_path, speakers=code)] == wanted


def test_two_childrens_files_in_one_folder_have_two_mothers(tmp_path):
    for k, child in enumerate(["Eve", "Adam", "Eve"]):
        recording(tmp_path / f"{k}.wav", skip=9 * k)
        text = chat([(1, 3, "MOT")], k).replace("MOT Mother", f"CHI {child} Target_Child")
        write(tmp_path / f"{k}.cha", text)
    assert [turn[2] for turn in turns_of(tmp_path)] == ["0/MOT", "1/MOT", "0/MOT"]


def test_child_projects_table_says_whose_each_recording_is(tmp_path):
    for k in range(2):
        recording(tmp_path / f"recordings/raw/{k}.wav", skip=9 * k)
        write(
            tmp_path / f"annotations/{k}_0_8000.csv",
            'segment_onset,segment_offset,speaker_type\n"1,250","3,500",FEM',
        )
    write(tmp_path / "metadata/recordings.csv", "child_id,recording_filename\nx,0.wav\ny,1.wav\n")
    assert turns_of(tmp_path) == [(1.25, 3.5, "0/FEM"), (1.25, 3.5, "1/FEM")]


def test_elan_fractions_and_a_shared_participant(folder):
    text = eaf([(1, 2, "FA2"), (3, 4, "MA1")]).replace('VALUE="2000"', 'VALUE="2250.5"')
    write(
        folder / "a.eaf",
        text.replace('ANT="FA2"', 'ANT="MULTI"').replace('ANT="MA1"', 'ANT="MULTI"'),
    )
    assert turns_of(folder) == [(1, 2.2505, "FA2"), (3, 4, "MA1")]


def test_chat_that_is_not_speech_and_old_forms(folder):
    lines = ["(0.4)", "0 [=! cries] .", "www .", "&=laughs .", "xxx ."]
    body = "".join(f"*MOT:\t{text} {bullet(k, k + 1)}\n" for k, text in enumerate(lines))
    body += '*CHI:\tball . \x15%snd: "a.wav" 6000 7000\x15\n'
    write(folder / "notes.cha", chat(body=body).replace("a, audio", "a audio"))
    assert turns_of(folder) == [(4, 5, "MOT"), (6, 7, "CHI")]


def test_one_odd_interval_costs_its_neighbours_nothing(folder):
    path = write(folder / "a.TextGrid", textgrid(("Ann", [(1, 3, "a b"), (5.2, 4.6, "c")])))
    assert "line 16: the end, 4.6, comes before" in problems_of(folder)
    assert pywordseg.listen(folder, skip_bad=True)[1].lengths.tolist() == [200]
    path.unlink()
    write(folder / "a.csv", table([(0, 8, "Bo"), (1, 3, "Ann"), (3, 7, "Ann")]))
    assert turns_of(folder) == [(0, 1, "Bo"), (1, 3, "Ann"), (3, 7, "Ann"), (7, 8, "Bo")]


def test_speakers_on_their_own_channels_are_both_kept(tmp_path):
    voices = np.zeros((8 * RATE, 2))
    voices[RATE : 5 * RATE, 1], voices[2 * RATE : 4 * RATE, 0] = np.split(
        demo_speech(6), [4 * RATE]
    )
    write_audio(tmp_path / "a.wav", voices + 0.1 * voices[:, ::-1])
    grid = write(
        tmp_path / "a.TextGrid", textgrid(("Ann", [(1, 5, "a b")]), ("Bo", [(2, 4, "c d")]))
    )
    wanted = [(1, 5, "Ann", 2), (2, 4, "Bo", 1)]
    assert [u[1:] for u in pywordseg.listen(tmp_path)[0].utterances] == wanted
    grid.unlink()
    lines = rttm([(1, 5, "Ann")]).replace("a 1", "a B") + rttm([(2, 4, "Bo")]).replace("a 1", "a A")
    write(tmp_path / "a.rttm", lines)
    assert [u[1:] for u in pywordseg.listen(tmp_path)[0].utterances] == wanted


def test_what_is_not_annotated_is_counted_and_can_be_detected(tmp_path):
    recording(tmp_path / "a.wav", 60)
    write(
        tmp_path / "a.TextGrid", textgrid(("Ann", [(10, 12, "a b"), (20, 30, "%ignore%")]), end=60)
    )
    assert "leave out 0.8 of 1.0 minutes. --detect-rest" in problems_of(tmp_path)
    corpus, frames = pywordseg.listen(tmp_path, detect_rest=True)
    assert [u[1:3] for u in corpus.utterances if u.speaker == "Ann"] == [(10, 12)]
    used = Cover(u[1:3] for u in corpus.utterances)
    assert 30 < used.length == pytest.approx(corpus.speech_seconds)
    assert used.shared((20, 30)) == 0
    assert list(corpus.utterances) == sorted(corpus.utterances)
    np.testing.assert_allclose(
        frames.lengths, [100 * (u.end - u.start) for u in corpus.utterances], atol=1
    )


SEGMENTS = [
    {"start": 1.0, "end": 3.0, "text": " see it"},
    {"start": 4, "end": 6.5, "text": " a ball"},
]
FORMATS = {
    "a.its": (
        '<ITS><Segment spkr="FAN" startTime="PT1.00S" endTime="PT3.00S"/><Segment spkr="TVN" '
        'startTime="PT3S" endTime="PT4S"/>'
        '<Segment spkr="FAN" startTime="PT4S" endTime="PT6.5S"/></ITS>',
        "FAN",
    ),
    "a_0_8000.csv": (
        "segment_onset,segment_offset,speaker_type\n1000,3000,FEM\n3000,4000,NA\n4000,6500,FEM\n",
        "FEM",
    ),
    "a.tsv": ('start\tend\ttext\n1000\t3000\t"see it\n4000\t6500\ta ball\n', "corpus"),
    "a.json": (json.dumps({"text": "", "segments": SEGMENTS}), "corpus"),
    "a.wav.srt": (
        "1\r\n00:00:01,000 --> 00:00:03,000\r\nsee\r\nit\r\n\r\n2\r\n"
        "00:00:03,000 --> 00:00:04,000\r\n"
        "[Music]\r\n\r\n3\r\n00:00:04,000 --> 00:00:06,500\r\na ball",
        "corpus",
    ),
    "a.vtt": (
        "WEBVTT\n\n00:01.000 --> 00:03.000 line:0\n<v Ann>see\n\n00:04.000 --> 00:06.500\n"
        "<v Ann>it\n",
        "Ann",
    ),
    "a.txt": (
        "1,000000\t3,000000\tsee\n\\\t100\t200\n3,5\t3,5\tpoint\n4,000000\t6,500000\t\n",
        "corpus",
    ),
    "columns/a.txt": (
        "Begin Time - msec\tEnd Time - msec\tAnn\n1000\t3000\tsee it\n4000\t6500\tit\n",
        "Ann",
    ),
    "durations/a.txt": (
        "Begin Time - ss.msec\tDuration - ss.msec\tAnn\n1,0\t2,0\ta b\n4,0\t2,5\tc\n",
        "Ann",
    ),
    "files/all.txt": (
        "Ann\t\t1.0\t3.0\ta b\ta.eaf\nAnn\t\t4.0\t6.5\tc\ta.eaf\nAnn\t\t7.0\t8.0\td\tb.eaf\n",
        "Ann",
    ),
    "a.csv": ("start,end,text\n1000,3000,see it\n4000,6500,a ball\n", "corpus"),
    "rows/a.txt": (
        "tx\tAnn\t00:00:01.000\t1.0\t00:00:03.000\t3.0\tsee it\ntx\tAnn\t00:00:04.000\t"
        "4.0\t00:00:06.500\t6.5\tit\n",
        "Ann",
    ),
    "a.trs": (
        '<!DOCTYPE Trans SYSTEM "trans-14.dtd"><Trans><Speakers>'
        '<Speaker id="spk1" name="Ann"/></Speakers>'
        '<Episode><Section><Turn speaker="spk1" startTime="1" endTime="6.5"><Sync time="1"/>see it'
        '<Sync time="3"/><Event desc="b"/><Sync time="4"/>a ball</Turn></Section>'
        '<Section type="nontrans">'
        '<Turn speaker="spk1" startTime="7" endTime="8"/></Section></Episode></Trans>',
        "Ann",
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_its_utterances_and_yields_to_a_transcript(folder, name):
    text, speaker = FORMATS[name]
    path = write(folder / name, text)
    assert (
        turns_of(folder) == turns_of(folder, segments=path) == [(1, 3, speaker), (4, 6.5, speaker)]
    )
    write(folder / "a.cha", chat([(2, 5, "MOT")]))
    assert turns_of(folder) == [(2, 5, "MOT")]


def test_a_file_of_unknown_form_gets_one_line(folder):
    path = write(folder.parent / "a.exb", "<tli id='T0' time='1.0'/>\n" * 50)
    [error] = pywordseg.check(folder, segments=path).errors
    assert "a form that pywordseg does not read" in error.message


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ('900,905\n"1,203","1,206"', None),
        ('900.5,905\n"1,203","1,206.5"', [900.5, 1203]),
        ('"0,5",1\n"1,203","1,906"', [0.5, 1.203]),
    ],
)
def test_thousands_are_never_taken_for_decimals(tmp_path, rows, wanted):
    write_audio(tmp_path / "a.wav", np.zeros(1300 * 1000), 1000)
    write(tmp_path / "a.csv", f"start,end\n{rows}\n")
    if wanted:
        assert [turn[0] for turn in turns_of(tmp_path)] == wanted
    else:
        assert "could be 1203 or 1.203" in problems_of(tmp_path)


def test_a_stale_link_and_clips_named_for_their_recordings(folder):
    recording(folder / "b.wav", skip=9)
    stale = write(folder / "b.eaf", eaf())
    assert list(pywordseg.check(folder).annotations) == ["b"]
    stale.unlink()
    for name in ("a_1", "b_4"):
        write(folder / f"{name}.TextGrid", textgrid(("Ann", [(1, 3, "a b")])))
    found = pywordseg.check(folder, offset={"a_1": 1, "b_4": 4})
    assert [u[:3] for u in found.corpus.utterances] == [(0, 2, 4), (1, 5, 7)]


@pytest.mark.parametrize("form", ["ids", "paths", "folders"])
def test_one_childs_gold_never_goes_to_anothers_recording(tmp_path, form):
    for k, child in enumerate(["child-a", "child-b"]):
        recording(tmp_path / "audio" / child / "000900.wav", skip=9 * k)
        name = {"ids": f"{child}/000900", "paths": f"{child}/000900.wav", "folders": "000900"}[form]
        place = f"{child}/000900.wrd" if form == "folders" else f"{k}.wrd"
        write(tmp_path / "gold" / place, f"{name} {1 + k} {2 + k} {child}\n")
    run = pywordseg.run(tmp_path / "audio/child-b", gold=tmp_path / "gold")
    assert run.gold.words.labels == ("child-b",)


@pytest.mark.parametrize("with_hashes", [True, False])
def test_labels_stay_with_their_child_when_another_joins(tmp_path, with_hashes):
    write_audio(tmp_path / "audio/child-a/000900.wav", demo_speech(60)[: 40 * RATE])
    first = pywordseg.run(tmp_path / "audio")
    rows = list(first.lexicon.rows())
    labels = {
        "format": 1,
        "fragments": [{"recording": r[1], "start": r[2], "end": r[3], "label": "x"} for r in rows],
    }
    if with_hashes:
        labels["recordings"] = {
            "000900": {"sha256": first.corpus.recordings[0].sha256, "folder": "child-a"}
        }
    path = write(tmp_path / "labels.json", json.dumps(labels))
    other = write_audio(tmp_path / "audio/child-b/000900.wav", demo_speech(60)[40 * RATE :])
    both = pywordseg.run(tmp_path / "audio", group_by="speaker")
    named = {f.recording for s in pywordseg.show(both, labels=path) if s.label for f in s.fragments}
    assert named == {"child-a/000900"}
    if with_hashes:
        assert not any(s.label for s in pywordseg.show(pywordseg.run(other), labels=path))
