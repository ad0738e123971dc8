import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import DEMO, gold_of, lexicon_of

import pywordseg
from pywordseg import Context
from pywordseg.corpus.gold import read_gold
from pywordseg.evaluators.words import Words
from pywordseg.evaluators.zerospeech import ZeroSpeech
from pywordseg.formats.class_file import format_class_file
from pywordseg.scoring.cluster_table import summarise

PARTS = ("precision", "recall", "fscore")


@pytest.mark.parametrize("corpus", ["ljspeech", "arctic-slt", "mboshi-kouarata"])
def test_zrtools_gets_its_published_scores(shared, corpus):
    classes = shared / "baselines" / f"zrtools-{corpus}.class"
    expected = json.loads(classes.with_suffix(".tde.json").read_text("utf-8"))
    scores = pywordseg.evaluate(classes, shared / "corpora" / corpus, evaluators=["zerospeech"])
    for name in ("ned", "coverage", "token", "type", "boundary", "grouping"):
        assert scores["zerospeech"][name] == pytest.approx(expected[name], abs=1e-3)


@pytest.mark.no_wine
@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_zerospeech_agrees_with_the_challenges_scorer(tmp_path_factory, seed):
    pytest.importorskip("tde", reason="needs the oracle extra")
    from tde.measures import boundary, coverage, grouping, ned, token_type
    from tde.readers import disc_reader, gold_reader

    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("tde")
    gold = gold_of(folder, r=" ".join(random.choice(["a.b", "b.a.c", "_", "c.c", "a.b.c.d"], 60)))
    starts = (random.integers(0, 80, (12, 3)) / 10 + random.uniform(0, 0.1, (12, 3))).round(3)
    lexicon = lexicon_of(
        *([("r", s, round(s + random.uniform(0.01, 0.4), 3)) for s in row] for row in starts)
    )
    (folder / "found.class").write_text(format_class_file(lexicon), "utf-8")
    ours = ZeroSpeech().evaluate(lexicon, gold, Context())

    oracle = gold_reader.Gold(wrd_path=folder / "gold.wrd", phn_path=folder / "gold.phn")
    found = disc_reader.Disc(folder / "found.class", oracle)
    (distance := ned.Ned(found)).compute_ned()
    (covered := coverage.Coverage(oracle, found)).compute_coverage()
    (groups := grouping.Grouping(found)).compute_grouping()
    (edges := boundary.Boundary(oracle, found)).compute_boundary()
    (tokens := token_type.TokenType(oracle, found)).compute_token_type()
    assert (ours["ned"], ours["coverage"]) == pytest.approx((distance.ned, covered.coverage))
    for part in PARTS[:2]:
        assert ours["grouping"][part] == pytest.approx(getattr(groups, part))
        assert ours["boundary"][part] == pytest.approx(getattr(edges, part))
        assert (ours["token"][part], ours["type"][part]) == pytest.approx(getattr(tokens, part))


def test_grouping_keeps_equal_times_in_different_recordings_apart(tmp_path):
    gold = gold_of(tmp_path, r="a.b c.d", s="a.b c.d")
    lexicon = lexicon_of([("r", 0, 0.2), ("s", 0, 0.2), ("s", 0.2, 0.4)])
    assert ZeroSpeech().evaluate(lexicon, gold, Context())["grouping"]["precision"] == 2 / 3


@pytest.mark.parametrize("tiers", [["gold.phn", "gold.wrd"], ["gold.wrd"]])
def test_words_cohesion_and_frequent_recall(tmp_path, tiers):
    gold_of(tmp_path, r="k.a.t d.o.g " * 11)
    gold = read_gold([tmp_path / tier for tier in tiers], None, pywordseg.Selection(), [])
    cats = [("r", 0.6 * k + 0.02, 0.6 * k + 0.32) for k in range(7)]
    dog, part_of_a_dog = ("r", 0.3, 0.6), ("r", 0.9, 1.1)
    lexicon = lexicon_of(cats[:4], [*cats[4:6], dog, part_of_a_dog], [cats[6], cats[6]])
    assert Words().evaluate(lexicon, gold, Context()) == {
        "tokens": 6,
        "types": 1,
        "across_speakers": 0,
        "cohesion": 4 / 6,
        "frequent_recall": 1 / 2,
    }


@pytest.mark.parametrize("tiers", [["gold.phn", "gold.wrd"], ["gold.wrd"]])
def test_the_cluster_table_marks_partial_words(tmp_path, tiers):
    gold_of(tmp_path, r="m.y b.o.o.k _ b.o.o.k _ c.a.t")
    gold = read_gold([tmp_path / tier for tier in tiers], None, pywordseg.Selection(), [])
    lexicon = lexicon_of([("r", 0.1, 0.6), ("r", 0.7, 1.1), ("r", 1.2, 1.4)], [("r", 0.4, 0.6)] * 2)
    first, second = summarise(lexicon, gold, [1, 2])
    assert [fragment.transcript for fragment in first.fragments] == ["-y book", "book", "ca-"]
    assert (first.word, first.purity, first.partial) == ("book", 2 / 3, False)
    assert (second.word, second.fragments[0].transcript, second.partial) == ("book", "-ok", True)


def test_a_huge_clusters_ned_is_sampled_closely(monkeypatch):
    run = pywordseg.run(DEMO, gold=DEMO)
    lexicon = replace(run.lexicon, cluster=np.ones(len(run.lexicon), np.int64))
    exact = ZeroSpeech().evaluate(lexicon, run.gold, Context())["ned"]
    monkeypatch.setattr("pywordseg.evaluators.zerospeech.MOST_EXACT", 100)
    monkeypatch.setattr("pywordseg.evaluators.zerospeech.PAIRS_AT_ONCE", 1000)
    sampled = ZeroSpeech().evaluate(lexicon, run.gold, Context())["ned"]
    assert sampled != exact
    assert sampled == pytest.approx(exact, abs=0.02)


def test_words_across_speakers_and_fragments_without_speech(tmp_path):
    gold = gold_of(tmp_path, r="k.a.t _ d.o.g d.o.g", s="k.a.t _")
    cats, dogs = [("r", 0, 0.3), ("s", 0, 0.3)], [("r", 0.4, 0.7), ("r", 0.7, 1), ("s", 0.3, 0.4)]
    lexicon = lexicon_of(cats, dogs, speakers={"r": "R", "s": "S"})
    scores = Words().evaluate(lexicon, gold, Context())
    assert (scores["tokens"], scores["across_speakers"]) == (4, 2)
    assert ZeroSpeech().evaluate(lexicon, gold, Context())["without_speech"] == 1 / 5
