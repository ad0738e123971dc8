"""Finding named words in new recordings, and suggesting names from text."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
import tagging_task
from annotating import write
from synthetic import DEMO

import pywordseg
from pywordseg import InputError, OptionError, OutputError
from pywordseg.formats.table import format_csv

FILES = sorted(DEMO.glob("*.ogg"))
HEADER = ("recording", "start", "end", "label")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    run = pywordseg.run(FILES[:3], out=tmp_path_factory.mktemp("source"))
    tokens = tagging_task.gold_tokens(DEMO)
    rows = [(*t, word) for word in ("oliver", "elephant") for t in tokens[word] if t[0] < "4"]
    return run.folder, write(run.folder / "mine.csv", format_csv([HEADER, *rows]))


def places(run):
    return [(s.label, f.recording, f.start) for s in pywordseg.show(run) for f in s.fragments]


def test_names_reach_new_recordings_and_every_command(source, cli):
    cli("tag", source[0], *FILES[3:], "--labels", source[1], "--out", "new")
    tokens = tagging_task.gold_tokens(DEMO)
    sought = {word: [t for t in tokens[word] if t[0] > "4"] for word in ("oliver", "elephant")}
    assert tagging_task.scores("new", sought)[2] > 0.75
    confidences = [f.confidence for s in pywordseg.show("new") for f in s.fragments]
    assert 0.5 <= min(confidences) < max(confidences) <= 1
    [sheet] = pywordseg.export("new", "wordlist", "out")
    assert {
        line.split(",")[0] for line in sheet.read_text("utf-8").splitlines()[1:]
    } == sought.keys()
    assert pywordseg.report("new").exists()
    assert len(json.loads(Path("new/labels.json").read_text("utf-8"))["tokens"]) > 4
    assert pywordseg.search("new:oliver", "new", top=1)[0].distortion < 0.3
    with pytest.raises(InputError, match=r"no word 'bal'.*oliver"):
        pywordseg.search("new:bal", "new")
    with pytest.raises(OptionError, match="tagged run"):
        pywordseg.cluster("new")


def test_clusters_are_found_without_overlap_whatever_the_threads(source):
    one, two = (pywordseg.tag(source[0], FILES[3:], threads=count) for count in (1, 2))
    rows = sorted(row[1:4] for row in one.lexicon.rows())
    assert len(rows) > 30
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(rows))
    assert list(one.lexicon.rows()) == list(two.lexicon.rows())
    assert one.lexicon.clusters.keys() <= pywordseg.load_run(source[0]).lexicon.clusters.keys()


def test_rejections_teach_it(source):
    """All but one of Oliver's tokens are called wrong, so the new ones are more like those."""
    own = [t for t in tagging_task.gold_tokens(DEMO)["oliver"] if t[0] < "4"]
    tokens = [
        dict(zip(HEADER, t, strict=False), word="oliver", rejected=k > 0) for k, t in enumerate(own)
    ]
    taught, naive = (
        write(Path(f"{count}.json"), json.dumps({"format": 2, "tokens": tokens[:count]}))
        for count in (None, 1)
    )
    counts = [len(pywordseg.tag(source[0], FILES[3:], labels=f).lexicon) for f in (taught, naive)]
    assert counts[0] < counts[1]
    again = pywordseg.tag(source[0], labels=taught)
    assert not any(
        row[1] == name and row[2] < (start + end) / 2 < row[3]
        for row in again.lexicon.rows()
        for name, start, end in own[1:]
    )


def test_it_does_not_replace_its_source(source):
    with pytest.raises(OutputError, match="would replace"):
        pywordseg.tag(source[0], out=source[0], force=True)


def require_f(shared, name, preset, least):
    known, new = tagging_task.halves(corpus := shared / "corpora" / name)
    sought = tagging_task.task(corpus, known, Path("examples.csv"))
    tagged = pywordseg.tag(pywordseg.run(known, preset=preset), new, labels="examples.csv")
    assert tagging_task.scores(tagged, sought)[2] >= least


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("arctic-slt", 0.70), ("mboshi-kouarata", 0.42)])
def test_thirty_words(shared, name, least):
    require_f(shared, name, "default", least)


@pytest.mark.model
@pytest.mark.parametrize(("name", "least"), [("arctic-slt", 0.85), ("mboshi-kouarata", 0.58)])
def test_thirty_words_on_a_pretrained_run(shared, name, least):
    require_f(shared, name, "pretrained", least)


@pytest.mark.slow
def test_sentences_suggest_names(shared):
    corpus, sentences = shared / "corpora" / "arctic-slt", {}
    for word, tokens in tagging_task.gold_tokens(corpus).items():
        for recording, *_ in tokens:
            sentences[recording] = f"{sentences.get(recording, '')} {word.title()},"
    text = write(Path("text.csv"), format_csv([("recording", "text"), *sentences.items()]))
    run = pywordseg.run(corpus / "audio")
    shown = pywordseg.show(run, gold=corpus / "gold.wrd", text=text)
    right = [s.suggestion == s.word for s in shown if s.suggestion]
    assert len(right) >= 350 and sum(right) >= 0.88 * len(right)
    assert not any(s.label for s in shown)
