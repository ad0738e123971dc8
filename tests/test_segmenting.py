import json
import subprocess
import sys
import unicodedata
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest
from annotating import textgrid, write
from hypothesis import given
from hypothesis import strategies as st
from synthetic import DEMO

import pywordseg
from pywordseg import InputError, OptionError, OutputError, Plugin, PluginError, Transcript, _core
from pywordseg.phonotactics.substrings import Substrings
from pywordseg.scoring.segmentation import score

SEGMENTERS = ["lexicon", "tp", "class-automaton"]
WORDS = ["tupi", "gol", "bid\u00e3ku", "pa", "rost", "mine", "sha", "lufe"]
RNG = np.random.default_rng(0)
LINES = [list(RNG.choice(WORDS, RNG.integers(1, 5))) for _ in range(400)]
FORMS = {
    "tagged": [" ".join(" ".join(word) + " ;esyll ;eword" for word in line) for line in LINES],
    "phones": [" ".join("".join(line)) for line in LINES],
    "chars": [" ".join(line) for line in LINES],
    "unspaced": ["".join(line) for line in LINES],
    "turns": ["".join(f"0{''.join(line)}1" for line in LINES)],
}
TAGGED = "\n".join(FORMS["tagged"])
texts = st.lists(st.text("abc", min_size=1, max_size=9), min_size=1, max_size=6)


@given(texts)
def test_substrings_against_a_loop(lines):
    transcript = Transcript.of(lines)
    strings = Substrings(transcript, 4)
    names = [
        "".join(transcript.inventory[p] for p in strings.spelled(k)) for k in range(len(strings))
    ]
    wanted = Counter(
        s[i:j] for s in lines for j in range(len(s) + 1) for i in range(max(j - 4, 0), j)
    )
    assert dict(zip(names[1:], strings.count[1:], strict=True)) == wanted
    assert [names[k] for k in strings.suffix] == [name[1:] for name in names]
    extended = [sum(other.startswith(name) for other in names) for name in names]
    assert strings.with_extensions(np.ones(len(names))).tolist() == extended


@given(st.text("ab", min_size=1, max_size=8), st.integers(0, 99))
def test_expected_counts_against_every_parse(line, seed):
    strings = Substrings(Transcript.of([line]), 3)
    weights = np.exp(np.random.default_rng(seed).normal(0, 3, len(strings)))
    counts, total = np.zeros(len(strings)), 0
    for marks in product([0, 1], repeat=len(line) - 1):
        cuts = [0, *(np.flatnonzero(marks) + 1), len(line)]
        if max(np.diff(cuts)) <= 3:
            words = [strings.at[a, b - a - 1] for a, b in pairwise(cuts)]
            np.add.at(counts, words, weights[words].prod())
            total += weights[words].prod()
    assert _core.expected_counts(strings.at, weights) == pytest.approx(counts / total)


def test_scores_by_hand():
    transcript = Transcript.of(["thedogisonthemat", "no"])
    gold, found = (
        np.isin(np.arange(1, 19), ends)
        for ends in ([3, 6, 8, 10, 13, 16, 18], [6, 8, 10, 13, 16, 18])
    )
    scores = score(transcript, found, gold)
    got = [(scores[name]["precision"], scores[name]["recall"]) for name in scores]
    assert got == [(5 / 6, 5 / 7), (5 / 6, 5 / 6), (1, 4 / 5)]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("normal", ["NFC", "NFD"])
def test_every_form_gives_the_same_words(tmp_path, form, normal):
    text = unicodedata.normalize(normal, "\r\n\r\n".join(FORMS[form]))
    (tmp_path / "t.txt").write_bytes(text.encode("utf-8-sig"))
    result = pywordseg.segment(tmp_path / "t.txt", format="chars" if form == "chars" else None)
    marked = pywordseg.segment(text=TAGGED)
    assert result.utterances == marked.utterances
    assert result.scores == (marked.scores if form in ("tagged", "chars") else None)
    assert marked.scores["token"]["fscore"] > 0.9


def test_an_ambiguous_form_is_asked_about():
    with pytest.raises(InputError, match="--format"):
        pywordseg.segment(text="ba di ku\ndi ba")


def test_diacritics_stay_with_their_phone():
    phones = ["t\u02b2", "\u02c8a\u02d0", "t\u0361s", "n\u0325"]
    assert {*pywordseg.segment(text="".join(phones)).transcript.inventory} == {*phones}


def test_chat_and_timed_phones(tmp_path):
    turns = "*MOT:\thi you .\n%pho:\t\u02c8ha.i (.) ju\n*CHI:\tno .\n%pho:\tno\n"
    (tmp_path / "a.cha").write_text(f"@UTF8\n@Begin\n{turns}@End\n", "utf-8")
    result = pywordseg.segment(tmp_path, speakers=["MOT"])
    assert [line.replace(" ", "") for line in result.utterances] == ["haiju"]
    assert pywordseg.segment(DEMO / "gold.phn").scores is None
    assert pywordseg.segment(DEMO).scores["token"]["fscore"] > 0.5


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_a_saved_model_answers_line_by_line(cli, tmp_path, segmenter):
    (tmp_path / "t.txt").write_text(TAGGED, "utf-8")
    whole = cli("segment", "t.txt", "--segmenter", segmenter, "--save-model", "m.json")
    command = [sys.executable, "-m", "pywordseg", "segment", "--model", tmp_path / "m.json"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        for line, wanted in zip(FORMS["tagged"], whole.stdout.splitlines(), strict=True):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == wanted + "\n"
        assert process.communicate()[1] == whole.stderr


@pytest.mark.parametrize("segmenter", SEGMENTERS)
def test_an_unseen_phone_is_kept_and_named(segmenter, caplog):
    model = pywordseg.segment(text=TAGGED, segmenter=segmenter).model
    (line,) = pywordseg.Parser(model).stream(["t u p i X g o l"])
    assert line.replace(" ", "") == "tupiXgol"
    assert "not seen these phones: X" in caplog.text


@pytest.mark.parametrize("segmenter", ["lexicon", "tp"])
@given(lines=texts)
def test_any_small_text_keeps_its_phones(segmenter, lines):
    result = pywordseg.segment(text="\n".join(lines), segmenter=segmenter, format="chars")
    assert [line.replace(" ", "") for line in result.utterances] == lines


def test_one_endless_line():
    line = "".join(FORMS["unspaced"]) * 5
    assert pywordseg.segment(text=line).utterances[0].replace(" ", "") == line


def test_bad_input_and_models(cli, tmp_path):
    (tmp_path / "empty.txt").write_text("\n", "utf-8")
    (tmp_path / "t.txt").write_text(TAGGED, "utf-8")
    assert "empty" in cli("segment", "empty.txt", status=2).stderr
    model = pywordseg.segment(text=TAGGED).model
    with pytest.raises(OutputError):
        model.save(tmp_path / "t.txt")
    with pytest.raises(OptionError, match="one of 'lexicon'"):
        pywordseg.Parser(model, "tp")
    for change, message in (({"format": 2}, "Upgrade"), ({"learned": {}}, "cannot be used")):
        (tmp_path / "m.json").write_text(json.dumps(model.model_dump() | change), "utf-8")
        with pytest.raises(InputError, match=message):
            pywordseg.Parser(tmp_path / "m.json")


def test_a_segmenter_that_breaks_its_contract_is_named():
    class Faulty(Plugin):
        def learn(self, transcript, context):
            return {}

        def parser(self, learned):
            return lambda transcript: [True]

    with pytest.raises(PluginError, match=r"'Faulty'.*shape"):
        pywordseg.segment(text=TAGGED, segmenter=Faulty())


@pytest.mark.parametrize(
    ("name", "segmenter", "least"),
    [
        ("en-br", "class-automaton", 0.40),
        ("en-br", "tp", 0.46),
        ("en-br", "lexicon", 0.87),
        ("br-phono", "lexicon", 0.87),
        ("es-ornat", "lexicon", 0.68),
    ],
)
def test_quality_on_real_transcripts(cli, shared, name, segmenter, least):
    done = cli("segment", shared / f"transcripts/{name}.txt", "--segmenter", segmenter, "--json")
    assert json.loads(done.stdout)["token"]["fscore"] >= least


def test_one_odd_line_does_not_decide_a_streams_form():
    arpabet = pywordseg.segment(text="DH AH0 B UH1 K\nB UH1 K", format="phones").model
    parser = pywordseg.Parser(arpabet)
    assert list(parser.stream(["HM", "DH AH0 B UH1 K"]))[1] == next(
        parser.stream(["DH AH0 B UH1 K"])
    )
    assert parser.scores() is None
    parser = pywordseg.Parser(pywordseg.segment(text=TAGGED).model)
    assert list(parser.stream(["a o", "tupigol"]))[1] == "tupi gol"


@pytest.mark.parametrize("text", ["@UTF8\n@Begin\n*MOT:\thi .", "day1 0.10 0.25 a\n"])
def test_other_formats_are_not_taken_for_phones(text):
    with pytest.raises(InputError, match="usual suffix"):
        pywordseg.segment(text=text)


def test_a_text_without_line_breaks(shared):
    text = " ".join((shared / "transcripts/br-phono.txt").read_text("utf-8").split())
    assert pywordseg.segment(text=text).scores["token"]["fscore"] > 0.7


def test_a_textgrid_without_phones_is_named(cli, tmp_path):
    for name in ("phones", "Narrow"):
        tiers = ("words", [(1, 1.2, "see")]), (name, [(1, 1.1, "s"), (1.1, 1.2, "i")])
        write(tmp_path / f"{name}.TextGrid", textgrid(*tiers))
    assert "Narrow.TextGrid: this has no tier named phones" in cli("segment", tmp_path).stderr


def test_timed_phones_keep_their_times(cli, tmp_path):
    printed = cli("segment", DEMO, "--out", "words", "--tagged")
    result = pywordseg.segment(text=printed.stdout)
    assert np.array_equal(result.transcript.phones, pywordseg.segment(DEMO).transcript.phones)
    scores = pywordseg.evaluate(tmp_path / "words/words.class", DEMO, evaluators="zerospeech")
    in_text = float(printed.stderr.split("fscore")[1].split()[0])
    assert scores["zerospeech"]["token"]["fscore"] == pytest.approx(in_text, abs=0.03)
    assert len(list((tmp_path / "words").glob("*.TextGrid"))) == 5
    with pytest.raises(pywordseg.OptionError, match="Only timed phones"):
        result.export("nothing")
