from functools import cache
from itertools import product
from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import gold_of, lexicon_of

from pywordseg import Context
from pywordseg.evaluators.entropy_reduction import EntropyReduction
from pywordseg.evaluators.phone_models import Bigrams, EditModel

strings = st.text("\0\1\2", max_size=5)


def edit_probability(table, source, target):
    """Insert until the model stops, then substitute or delete the next phone; and so on."""

    @cache
    def rest(s, t):
        inserting = table[-1, ord(t[0])] * rest(s, t[1:]) if t else 0
        if not s:
            return inserting + table[-1, -1] * (not t)
        writing = table[ord(s[0]), ord(t[0])] * rest(s[1:], t[1:]) if t else 0
        return inserting + table[-1, -1] * (writing + table[ord(s[0]), -1] * rest(s[1:], t))

    return rest(source, target)


@given(st.lists(strings, min_size=2, max_size=4))
def test_the_edit_model_sums_over_all_alignments(texts):
    pairs = np.array(list(product(range(len(texts)), repeat=2)))
    model = EditModel(texts, pairs, np.array([0.5, 0.3, 0.2]), threads=2)
    model.fit(np.ones(len(pairs)))
    expected = [log2(edit_probability(model.table, texts[s], texts[t])) for s, t in pairs]
    np.testing.assert_allclose(model.log_probabilities(), expected)


def test_the_fitted_edit_model_sums_to_one_over_all_strings():
    unigrams = np.array([0.6, 0.4])
    fitted = EditModel(
        ["\0\1\0", "\0\0", "\1\1\0"], np.array([[0, 1], [1, 0], [0, 2]]), unigrams, 1
    )
    fitted.fit(np.ones(3))
    targets = ["".join(t) for length in range(14) for t in product("\0\1", repeat=length)]
    pairs = np.array([(0, k + 1) for k in range(len(targets))])
    model = EditModel(["\0\1", *targets], pairs, unigrams, 1)
    model.table = fitted.table
    assert np.exp2(model.log_probabilities()).sum() == pytest.approx(1, abs=1e-6)


def test_long_transcripts_do_not_underflow():
    model = EditModel(["\0" * 400, "\1" * 400], np.array([[0, 1]]), np.array([0.5, 0.5]), 1)
    assert -4000 < model.log_probabilities()[0] < -1100


def test_bigrams_start_with_the_unigram():
    bigrams = Bigrams(["\0\1", "\0\1\1"], 2, smoothing=1)
    assert bigrams.log_probabilities(["\0\1"])[0] == pytest.approx(log2(3 / 7 * 3 / 4))


def test_a_worked_example(tmp_path):
    """Two tokens of "ab" in a corpus of ab, ab and ba, whose phones are SIL, a and b."""
    gold = gold_of(tmp_path, r="a.b _ a.b _ b.a")
    lexicon = lexicon_of([("r", 0, 0.2), ("r", 0.3, 0.5)])
    scores = EntropyReduction(smoothing=1).evaluate(lexicon, gold, Context())
    # Of 6 phones, 3 are a; after a come two b's and nothing else.
    unigram = 4 / 9
    bigram = unigram * 3 / 5
    # The two ordered pairs keep 4 phones, and decline 6 chances to insert one.
    keep, delete, change = np.array([4.8, 0.1, 0.1]) / 5
    insert = 0.1 / 7
    same, other, dropped = (2 + keep + change * unigram) / 3, change * unigram / 3, delete / 3
    inserted, stop = insert * unigram / 7, (7 - insert) / 7
    table = np.array([[same, other, dropped], [other, same, dropped], [inserted, inserted, stop]])
    aligned = edit_probability(table, "\0\1", "\0\1")
    # Equation 6 with n = 2, for both fragments. The edit model always wins, so alpha is 1.
    bits = 2 * (1 / 2) * (log2(aligned) - log2(bigram))
    assert scores["speakers"][""]["alpha"] == pytest.approx(1)
    assert scores["per_phone"] == pytest.approx(bits / 6, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_equations_4_to_6_against_a_direct_loop(tmp_path, seed):
    random, sizes = np.random.default_rng(seed), [2, 3, 4, 7, 9]

    def token(word):
        other = random.choice(list("abcde"), 4)
        # Some tokens are another word altogether, so that the best alpha is not 1.
        return "".join(
            np.where(random.random(4) < random.choice([0.1, 1], p=[0.7, 0.3]), other, word)
        )

    clusters = [
        [token(word) for _ in range(n)] for n in sizes for word in [random.choice(list("abcde"), 4)]
    ]
    spoken = [text for cluster in clusters for text in cluster]
    gold = gold_of(tmp_path, r=" _ ".join(map(".".join, spoken)))
    places = iter(range(len(spoken)))
    lexicon = lexicon_of(
        *([("r", k / 2, k / 2 + 0.4) for _, k in zip(c, places, strict=False)] for c in clusters)
    )
    scores = EntropyReduction().evaluate(lexicon, gold, Context())

    texts = ["".join(chr(gold.phones.labels.index(phone)) for phone in text) for text in spoken]
    members = np.split(np.arange(len(texts)), np.cumsum(sizes)[:-1])
    pairs = [(j, i, len(own)) for own in members for i in own for j in own if i != j]
    bigrams = Bigrams(texts, len(gold.phones.labels), 0.5)
    edits = EditModel(texts, np.array(pairs)[:, :2], bigrams.table[-1], 1)
    edits.fit(np.array([1 / (n - 1) for *_, n in pairs]))
    p_bg = np.exp2(bigrams.log_probabilities(texts))
    p_al = {(j, i): edit_probability(edits.table, texts[j], texts[i]) for j, i, _ in pairs}

    def reduction(alpha):
        total = 0
        for own in members:
            for i in own:
                h_tot = sum(
                    -log2(alpha * p_al[j, i] + (1 - alpha) * p_bg[i]) for j in own if j != i
                )
                total += -log2(p_bg[i]) - (-log2(p_bg[i]) + h_tot) / len(own)
        return total

    alpha = max(np.linspace(0, 1, 1001), key=reduction)
    assert 0.05 < alpha < 0.99
    assert scores["speakers"][""]["alpha"] == pytest.approx(alpha, abs=1e-3)
    assert scores["bits"] == pytest.approx(reduction(alpha), rel=1e-5)
    assert scores["per_phone"] == pytest.approx(scores["bits"] / (4 * len(texts)))


WORDS = "k.a.t _ d.o.g _ " * 6


def tokens(first, count, recording="r"):
    return [(recording, first + 0.8 * k, first + 0.8 * k + 0.3) for k in range(count)]


def test_large_and_pure_clusters_score_best(tmp_path):
    gold = gold_of(tmp_path, r=WORDS)
    cats, dogs = tokens(0, 6), tokens(0.4, 6)
    large, split, mixed = (
        EntropyReduction().evaluate(lexicon_of(*clusters), gold, Context())["per_phone"]
        for clusters in ([cats, dogs], [cats[:3], cats[3:], dogs[:3], dogs[3:]], [cats + dogs])
    )
    assert large > split > mixed >= 0


def test_a_phone_belongs_by_the_papers_rule(tmp_path):
    gold = gold_of(tmp_path, r=WORDS)

    def bits(start, end):
        lexicon = lexicon_of([("r", start, end), ("r", start + 0.8, end + 0.8)])
        return EntropyReduction().evaluate(lexicon, gold, Context())["bits"]

    assert bits(0.05, 0.25) == bits(0, 0.3)
    assert bits(0.06, 0.24) == bits(0.1, 0.2) == bits(0.14, 0.15) > 0
    assert bits(0.31, 0.39) == 0


def test_speakers_have_their_own_models_unless_a_cluster_joins_them(tmp_path):
    gold = gold_of(tmp_path, r=WORDS, s="m.u.m _ b.e.d _ " * 6)

    def per_speaker(*clusters):
        lexicon = lexicon_of(*clusters, speakers={"r": "R", "s": "S"})
        return EntropyReduction().evaluate(lexicon, gold, Context())["speakers"]

    mismatched = [tokens(0, 1, "s") + tokens(0.4, 1, "s")]
    apart = per_speaker(tokens(0, 6), *mismatched)
    assert apart["R"] == per_speaker(tokens(0, 6), tokens(0, 6, "s"))["R"]
    joined = per_speaker(tokens(0, 6) + tokens(0, 1, "s"))
    assert joined["R"]["alpha"] == joined["S"]["alpha"]


def test_sampling_a_large_cluster_comes_close(tmp_path):
    random = np.random.default_rng(0)
    text = " _ ".join("k.a.t." + ".".join(random.choice(list("bcdefg"), 2)) for _ in range(200))
    gold = gold_of(tmp_path, r=text)
    lexicon = lexicon_of([("r", 0.6 * k, 0.6 * k + 0.5) for k in range(200)])
    sampled, exact = (
        EntropyReduction(max_partners=most).evaluate(lexicon, gold, Context())["bits"]
        for most in (20, 100)
    )
    assert sampled != exact
    assert sampled == pytest.approx(exact, rel=0.05)
