"""Gold in every format."""

from itertools import pairwise

import pytest
from annotating import bullet, chat, problems_of, recording, textgrid, write
from hypothesis import given, settings
from hypothesis import strategies as st

import pywordseg
from pywordseg import Corpus, Recording, Selection, Utterance
from pywordseg.gold import read_gold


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
    assert gold_for(path, "folder").words.labels == ("a", "c")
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
