"""Labels: their formats, how they merge, and what they do to a run."""

import json
import os
from pathlib import Path

import pytest
from annotating import bullet, chat, eaf, textgrid, write
from synthetic import demo_speech, write_audio

import pywordseg
from pywordseg import InputError
from pywordseg.results.labels import identity

FIXTURES = Path(__file__).parent


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return pywordseg.run(write_audio(tmp_path_factory.mktemp("audio") / "a.wav", demo_speech(60)))


def token(fragment, word=None, **more):
    return {"recording": "a", "start": fragment.start, "end": fragment.end, "word": word, **more}


def labels(name, tokens, words=(), age=0):
    path = write(Path(name), json.dumps({"format": 2, "words": words, "tokens": tokens}))
    os.utime(path, (1e9 - age, 1e9 - age))
    return path


def named(run, given):
    return {
        s.label: [(f.start, f.end) for f in s.fragments]
        for s in pywordseg.show(run, labels=given)
        if s.label
    }


def test_a_token_keeps_its_word_and_edges_whatever_its_cluster(made):
    first, second, third = pywordseg.show(made, top=3)
    a, b, c, *_ = first.fragments
    tokens = [token(a, "ball"), token(b, "ball"), token(c, "dog", start=c.start + 0.02)]
    tokens += [token(second.fragments[0], "ball"), token(third.fragments[0], rejected=True)]
    tokens.append({"recording": "a", "start": 0.001, "end": 0.011, "word": "nowhere"})
    shown = pywordseg.show(made, labels=labels("x.json", tokens))
    by_label = {s.label: s for s in shown}
    assert (by_label["ball"].cluster, by_label["ball"].size) == (1, first.size + second.size - 1)
    assert [(f.start, f.confidence) for f in by_label["dog"].fragments] == [(c.start + 0.02, 1)]
    assert by_label["nowhere"].fragments[0].end == 0.011
    assert (shown[1].cluster, shown[1].fragments) == (3, third.fragments[1:])


def test_files_merge_and_the_later_edit_holds(made, cli, caplog):
    a, b = (s.fragments[0] for s in pywordseg.show(made, top=2))
    old = labels("old.json", [token(a, "ball"), token(b, "dog")], age=10)
    new = labels("new.json", [token(a, "bowl")])
    assert named(made, [old, new]).keys() == named(made, [new, old]).keys() == {"bowl", "dog"}
    assert f"a: 'bowl' at {a.start:.3f}-{a.end:.3f} replaces 'ball'" in caplog.text
    folder = pywordseg.cluster(made, out="run").folder
    done = cli("show", folder, "--labels", old, "--labels", new)
    assert "Labels applied from old.json, new.json: 2 named words, 2 tokens" in done.stderr
    assert "bowl" in done.stdout and "dog" in done.stdout


def test_homophones_stay_apart_and_one_form_is_otherwise_one_word(made):
    a, b, c = (s.fragments[0] for s in pywordseg.show(made, top=3))
    words = [
        {"id": "1", "form": "kaá", "gloss": "not"},
        {"id": "2", "form": "kaa\u0301 "},
        {"id": "3", "form": "kaá", "gloss": "only"},
    ]
    path = labels("x.json", [token(a, "1"), token(b, "2"), token(c, "3")], words)
    shown = pywordseg.show(made, labels=path, top=2)
    assert [(s.cluster, s.label, s.gloss) for s in shown] == [(1, "kaá", "not"), (3, "kaá", "only")]


@pytest.mark.parametrize("form", ["textgrid", "eaf", "csv"])
def test_corrections_to_an_export_come_back(made, form):
    [path] = pywordseg.export(made, form, "out")
    first = pywordseg.show(made, 1)[0]
    text = path.read_text("utf-8")
    if form == "csv":
        own = first.fragments[0]
        text = f"recording;start;end;label\r\na;{own.start};{own.end};ɓá\r\n"
        assert len(named(made, write(Path("mine.csv"), text, "utf-8-sig"))["ɓá"]) == first.size
        return
    edge = ('"', '"') if form == "textgrid" else (">", "<")
    for new in ("ɓá", "-", ""):
        text = text.replace("cluster 1".join(edge), new.join(edge), 1)
    shown = pywordseg.show(made, labels=write(path, text).parent)
    assert [s.size for s in shown if s.label] == [1]
    assert shown[0].size == first.size - 3
    assert sum(s.size for s in shown) == len(made.lexicon) - 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.json", "[", "not a labels file"),
        ("x.json", '{"format": 3}', "not a labels file of format 1 or 2"),
        ("x.json", '{"format": 2, "fragments": []}', "no words and no tokens"),
        ("x.csv", "recording,start,end\na,1,2\n", "column 'label'"),
        ("x.csv", "recording,start,end,label\na,2,1,b\n", "line 2: the end"),
        ("a.TextGrid", textgrid(("A", [(1, 2, "b")]), ("B", [(1, 2, "c")])), "any of A, B"),
    ],
)
def test_a_wrong_labels_file_is_refused(made, name, text, message):
    with pytest.raises(InputError, match=message):
        pywordseg.show(made, labels=write(Path(name), text))


def test_format_2_opens():
    shown = pywordseg.show(FIXTURES / "format-2/run", labels=FIXTURES / "format-2/labels.json")
    assert [(s.cluster, s.label, s.gloss) for s in shown if s.label] == [(1, "ɓá", "ball")]
    assert (
        shown[0].size == sum(s.size for s in pywordseg.show(FIXTURES / "format-2/run", top=2)) - 1
    )


def test_text_comes_from_annotations_and_stays_out_of_a_report(tmp_path):
    audio = write_audio(tmp_path / "audio" / "a.wav", demo_speech(60))
    body = "".join(
        f"*{who}:\t{text} {start} . {bullet(start, start + 10)}\n"
        for start in range(0, 60, 10)
        for who, text in [("CHI", "secret") if start == 50 else ("MOT", "private")]
    )
    write(audio.with_suffix(".cha"), chat(body=body))
    run = pywordseg.run(audio, speakers="MOT", out="run")
    for fragment in pywordseg.show("run", 1)[0].fragments:
        assert fragment.text == f"private {int(fragment.start // 10 * 10)} ."
    assert "secret" not in Path("run/texts.json").read_text("utf-8")
    assert "private 10" not in pywordseg.report(run, audio_minutes=0).read_text("utf-8")
    assert "private 10" in pywordseg.report(run, audio_minutes=0, with_text=True).read_text("utf-8")


def test_an_elan_translation_is_told_from_its_transcription(tmp_path):
    audio = write_audio(tmp_path / "audio" / "a.wav", demo_speech(60))
    free = '<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="t" ANNOTATION_REF="a0"><ANNOTATION_VALUE>'
    free += "Il vient</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
    tier = f'<TIER TIER_ID="ft@A" PARENT_REF="tx@A">{free}</TIER>'
    text = eaf([(0, 15, "A"), (15, 30, "A")], tiers=tier)
    write(audio.with_suffix(".eaf"), text.replace("VALUE/>", "VALUE>ayaa</ANNOTATION_VALUE>"))
    fragments = [f for s in pywordseg.show(pywordseg.run(audio)) for f in s.fragments]
    assert {(f.start < 15, f.text, f.translation) for f in fragments} == {
        (True, "ayaa", "Il vient"),
        (False, "ayaa", None),
    }


def test_a_table_of_text_for_other_recordings_is_refused(made):
    with pytest.raises(InputError, match="names b, c, but the run has a"):
        pywordseg.show(made, text=write(Path("t.tsv"), "file\ttext\nb\tone\nc\ttwo\n"))


def test_an_untouched_export_changes_nothing_and_a_respelling_keeps_its_gloss(made):
    run, (first, second) = pywordseg.cluster(made, out="run"), pywordseg.show(made, top=2)
    pywordseg.export(run, "eaf", "early")
    tokens = [token(f, "w") for f in (*first.fragments, second.fragments[0])]
    tokens += [token(f, "u") for f in second.fragments[1:]]
    own = labels(
        "run/labels.json", tokens, [{"id": "w", "form": "kaa", "gloss": "not"}, {"id": "u"}]
    )
    [path], before = pywordseg.export(run, "eaf", "late", labelled_only=True), pywordseg.show(run)
    assert pywordseg.show(run, labels=[own, "early", "late"]) == before
    write(path, path.read_text("utf-8").replace(">kaa<", ">kaá<"))
    after = pywordseg.show(run, labels=[own, "late"])
    assert (after[0].label, after[0].gloss, after[0].size) == ("kaá", "not", before[0].size)
    assert pywordseg.show(pywordseg.cluster(run, out="again"), top=1)[0].label == "kaa"


def test_an_edge_that_is_moved_far_in_praat_replaces_the_old_one(made):
    [path], first = pywordseg.export(made, "textgrid", "out"), pywordseg.show(made, 1)[0]
    start, end = first.fragments[0].start, first.fragments[0].end
    write(path, path.read_text("utf-8").replace(f"= {end}\n", f"= {start + 0.0625}\n"))
    after = pywordseg.show(made, 1, labels=path)[0]
    assert (after.size, after.fragments[0].end) == (first.size, pytest.approx(start + 0.0625))


def test_tokens_do_not_pass_to_another_recording_of_the_same_name(made, tmp_path):
    known = {"a": identity(made.corpus.recordings[0]).model_dump()}
    listed = {"format": 2, "tokens": [token(pywordseg.show(made, 1)[0].fragments[0], "w")]}
    path = write(Path("x.json"), json.dumps(listed | {"recordings": known}))
    other = write_audio(tmp_path / known["a"]["folder"] / "a.wav", demo_speech(60)[::-1])
    assert not named(pywordseg.run(other), path)


def test_a_report_holds_no_text_of_a_speaker_that_was_left_out(tmp_path):
    audio = write_audio(tmp_path / "audio" / "a.wav", demo_speech(60))
    write(audio.with_suffix(".cha"), chat([(0, 20, "MOT"), (20, 30, "CHI")]))
    table = write(
        Path("t.csv"), "A title\nrecording,start,end,text\na,0,20,shown\na,20,30,secret\n"
    )
    page = pywordseg.report(pywordseg.run(audio, speakers="MOT"), "r.html", text=table).read_text(
        "utf-8"
    )
    assert '"shown"' in page and "secret" not in page
