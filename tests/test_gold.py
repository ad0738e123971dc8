"""Gold in every format."""

from itertools import pairwise

import numpy as np
import pytest
from annotating import bullet, chat, problems_of, recording, textgrid, write
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import write_audio

import pywordseg
from pywordseg import Corpus, Recording, Selection, Utterance
from pywordseg.corpus.gold import read_gold


def lines(form, phones):
    return "".join(form(*phone) + "\n" for phone in phones)


def states(a, b, label):
    first, middle, last = (round(time * 1e7) for time in (a, (a + b) / 2, b))
    return f"{first} {middle} x^y-{label}+z=w@1[2]\n{middle} {last} x^y-{label}+z=w@1[3]"


FORMS = {
    "all.phn": lambda p: lines(lambda a, b, x: f"a {a} {b} {x}", p),
    "a.PHN": lambda p: lines(lambda a, b, x: f"{round(a * 16e3)} {round(b * 16e3)} {x}", p),
    "phones.ctm": lambda p: lines(lambda a, b, x: f"a 1 {a} {b - a:.2f} {x}_I 0.9", p),
    "htk/a.lab": lambda p: lines(lambda a, b, x: f"{round(a * 1e7)} {round(b * 1e7)} {x} -3.5", p),
    "states/a.lab": lambda p: lines(states, p),
    "festival/a.lab": lambda p: "nfields 1\n#\n" + lines(lambda a, b, x: f" {b} 125 {x}", p),
    "a.TextGrid": lambda p: textgrid(("phones", p)),
    "maus/a.TextGrid": lambda p: textgrid(("KAN", p), ("MAU", p)),
}


def rows(tier):
    return [
        (a, b, tier.labels[k]) for a, b, k in zip(tier.start, tier.end, tier.label, strict=True)
    ]


def gold_for(path, *speakers, **choices):
    utterances = tuple(Utterance(0, 0, 4, speaker) for speaker in speakers or ["x"])
    corpus = Corpus((Recording("a", path.with_name("a.wav"), 8),), utterances)
    return read_gold([path], corpus, Selection(**choices), [])


@pytest.mark.parametrize("name", FORMS)
@settings(max_examples=10)
@given(st.sets(st.integers(1, 799), min_size=1, max_size=9), st.randoms())
def test_every_form_gives_back_the_phones(tmp_path_factory, name, ends, random):
    labels = ["a", "ʃ", "AH0", "sil", "sp", "pau", "h#", "SIL"]
    phones = [(a / 100, b / 100, random.choice(labels)) for a, b in pairwise([0, *sorted(ends)])]
    path = write(tmp_path_factory.mktemp("gold") / name, FORMS[name](phones))
    assert rows(gold_for(path).phones) == [
        (a, b, x if x in labels[:3] else "SIL") for a, b, x in phones
    ]


def test_words_from_chat_ctm_and_chosen_silences(tmp_path):
    body = f"*MOT:\tsp x . {bullet(1, 3)}\n%wor:\t[- eng] sp {bullet(1, 2)} <x> {bullet(2, 3)} .\n"
    path = write(tmp_path / "a.cha", chat(body=body))
    assert rows(gold_for(path).words) == [(2, 3, "x")]
    assert rows(gold_for(path, silences="x").words) == [(1, 2, "sp")]
    assert rows(gold_for(write(tmp_path / "all.ctm", "a A 2 1 x\n")).words) == [(2, 3, "x")]


def test_gold_follows_the_speakers_that_were_run(tmp_path):
    tiers = ("Ann - words", [(0, 2, "a")]), ("Bob - words", [(1, 3, "b"), (5, 6, "c")])
    path = write(tmp_path / "a.TextGrid", textgrid(*tiers))
    assert gold_for(path, "Ann", "Bob").tracks == (("a", "Ann"), ("a", "Bob"))
    assert gold_for(path, "Bob").words.labels == ("b", "c")
    assert gold_for(path, "folder").words.labels == ("a", "b", "c")
    plain = write(tmp_path / "all.wrd", "a 1 2 heard\na 5 6 unheard\n")
    assert gold_for(plain, "MOT", speakers="MOT").words.labels == ("heard",)


def test_two_alignments_of_one_recording_are_refused(tmp_path):
    audio = recording(tmp_path / "a.wav")
    gold = [write(tmp_path / f"{k}.wrd", f"a {k} 4 x\n") for k in (1, 2)]
    assert "Give one alignment of each recording" in problems_of(audio, gold=gold)


def test_textgrids_score_as_the_lists_made_from_them(shared):
    corpus = shared / "corpora" / "ljspeech"
    run = pywordseg.run(corpus / "audio", gold=[corpus / "gold.phn", corpus / "gold.wrd"])
    assert pywordseg.evaluate(run, corpus / "textgrids") == run.scores


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.lab", "0 5 s2 -1.0 b -3.0 BIT\n5 10 s3 -1.2\n10 15 s2 -9.0 ih -3.0\n", "b ih"),
        ("a.lab", "0 5 b[2] -1.0 b\n5 10 b[3] -1.2\n10 15 b[2] -1.0 b\n", "b b"),
        ("a.lab", "0 5 b+ih\n5 10 b-ih+t\n10 15 ih-t\n15 20 sp\n", "b ih t SIL"),
        ("all.mlf", '#!MLF!#\n"*/a.lab"\n0 5 b\n.\n"*/other.lab"\n0 5 c\n.\n', "b"),
        ("phones.ctm", "a 1 0 0.1 a_S\na 1 0.1 0.1 spn_S\n", "a SPN"),
        ("a.ctm", "a A 0 1 one\na A 1 1 two\na B 0.2 1 yes\na B 1.2 1 no\n", "one yes two no"),
        (
            "a.ctm",
            "a A * * <ALT_BEGIN>\na A 0 1 um\na A * * <ALT>\na A 0 1 uh\na A * * <ALT_END>",
            "um",
        ),
        ("a.wrd", "3050 5723 she\n5723 10337 had\n9190 11517 your\n", "she had your"),
        ("a.TextGrid", textgrid(("words", [(1, 2, 'gr\\u"n'), (3, 4, "grün")])), "grün grün"),
    ],
)
def test_the_labels_of_odd_forms(tmp_path, name, text, wanted):
    gold = gold_for(write(tmp_path / name, text))
    assert " ".join(row[2] for row in rows(gold.words) + rows(gold.phones)) == wanted


@pytest.mark.parametrize(
    ("audio", "counted"),
    [(8000, 8000), (44_100, 44_100), (8000, 16_000), (48_000, 16_000), (16_000, 8000)],
)
def test_sample_counts_are_at_the_rate_that_fits(tmp_path, audio, counted):
    path = write_audio(tmp_path / "a.wav", np.zeros(4 * audio), audio)
    phones = [(0, 1, "h#"), (1, 3, "a"), (3, 4, "h#")]
    gold = write(
        tmp_path / "a.phn", lines(lambda a, b, x: f"{a * counted} {b * counted} {x}", phones)
    )
    if counted in (audio, 16_000):
        assert rows(pywordseg.run(path, gold=gold).gold.phones)[1] == pytest.approx((1, 3, "a"))
    else:
        assert "counted at another rate" in problems_of(path, gold=gold)


@pytest.mark.parametrize("text", ["a 0 400 see\na 400 900 it\n", "a 100 100.4 see\n"])
def test_gold_that_cannot_fit_is_refused(tmp_path, text):
    with pytest.raises(pywordseg.InputError, match="lies past the end of a"):
        pywordseg.run(recording(tmp_path / "a.wav"), gold=write(tmp_path / "g.wrd", text))


@pytest.mark.parametrize(
    ("name", "per_second"), [("a.phn", 5000), ("a.lab", 16_000), ("all.phn", 2.0)]
)
def test_gold_in_another_unit_is_refused(tmp_path, name, per_second):
    phones = [(k * per_second / 4, (k + 1) * per_second / 4, "a") for k in range(32)]
    text = lines(lambda a, b, x: f"{a:.0f} {b:.0f} {x}", phones)
    for k, stem in enumerate("abc"):
        recording(tmp_path / f"{stem}.wav", skip=9 * k)
    if name == "all.phn":
        text = "".join(f"{stem} {a} {b} {x}\n" for stem in "abc" for a, b, x in phones)
    assert pywordseg.check(tmp_path, gold=write(tmp_path / name, text)).errors
