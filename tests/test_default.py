"""The default preset."""

import shutil
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from synthetic import DEMO, RATE, babble, built_in, demo_speech, frames_of, write_audio

import pywordseg
from pywordseg import Clip, Context, Recording, _core
from pywordseg.audio.filters import dilated, eroded
from pywordseg.dtw.search import WarpingPaths, unit
from pywordseg.features.mfcc import Mfcc
from pywordseg.formats.phn import read_phn
from pywordseg.matchers.seed_extend import SeedExtend
from pywordseg.matchers.seed_extend.growth import grow_matches
from pywordseg.matchers.seed_extend.parsing import Prior, Projector, parse
from pywordseg.matchers.seed_extend.space import Space

CARRIERS = [("morning", "yellow"), ("tractor", "yellow"), ("sticky", "basket"), ("story", "basket")]
NOUNS = ["banana", "elephant", "monkey", "rabbit", "bubbles", "diaper"]


def plant(folder, phrases, count):
    """Phrases pieced together from the demo's words, one to a file, each in noise of its own."""
    random = np.random.default_rng(0)
    words = {}
    for word in read_phn(DEMO / "gold.wrd").intervals:
        if word.label not in words and any(word.label in phrase for phrase in phrases):
            first, last = round(word.start * RATE), round(word.end * RATE)
            words[word.label] = soundfile.read(DEMO / f"{word.recording}.ogg")[0][first:last]
    lines, pause = [], np.zeros(RATE // 2)
    for k in range(count):
        phrase = phrases[random.integers(len(phrases))]
        times = 0.5 + np.cumsum([0, *(len(words[word]) / RATE for word in phrase)])
        lines += [f"{k} {a} {b} {w}\n" for (a, b), w in zip(pairwise(times), phrase, strict=True)]
        samples = np.concatenate([pause, *(words[word] for word in phrase), pause])
        write_audio(folder / f"{k}.wav", samples + random.normal(0, 1e-3, len(samples)))
    (folder / "gold.wrd").write_text("".join(lines), "utf-8")
    return folder


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    phrases = [(a, b) for a, b in product(NOUNS, repeat=2) if a != b]
    folder = plant(tmp_path_factory.mktemp("planted"), phrases, 24)
    for file in folder.glob("*.wav"):
        clip = Clip(soundfile.read(file, dtype="float32")[0], Recording(file.stem), 0)
        np.save(file.with_suffix(".npy"), Mfcc().extract(clip))
    return folder


@pytest.mark.parametrize(
    ("features", "matcher", "clusterer"),
    list(product(built_in("features"), built_in("matchers"), built_in("clusterers"))),
)
def test_every_combination_finds_planted_repeats(planted, features, matcher, clusterer):
    run = pywordseg.run(
        planted, gold=planted, features=features, matcher=matcher, clusterer=clusterer
    )
    pure = {summary.word for summary in pywordseg.show(run) if summary.purity == 1}
    assert len(pure) >= len(NOUNS) - 2


def test_words_inside_repeated_phrases_come_out(tmp_path):
    phrases = [(*carrier, noun) for carrier in CARRIERS for noun in NOUNS]
    run = pywordseg.run(plant(tmp_path, phrases, 150), gold=tmp_path)
    assert run.scores["words"]["types"] >= 9  # of 12
    assert run.scores["words"]["tokens"] >= 2 / 3 * 450


def test_strictness_trades_coverage_for_purity():
    loose, strict = (
        pywordseg.run(gold=DEMO, options={"matcher.strictness": level}).scores["zerospeech"]
        for level in (0.1, 0.9)
    )
    assert strict["ned"] < loose["ned"]
    assert strict["coverage"] < loose["coverage"]


@pytest.mark.parametrize("preset", built_in("presets"))
@pytest.mark.parametrize("kind", ["beep", "short beep", "hum", "clicks"])
def test_machine_sounds_do_not_flood_the_clusters(tmp_path, preset, kind):
    time = np.arange(RATE // 2) / RATE
    sound = {
        "beep": 0.3 * np.sin(2 * np.pi * 1000 * time),
        "short beep": 0.3 * np.sin(2 * np.pi * 1500 * time) * (abs(time - 0.25) < 0.075),
        "hum": sum(0.1 / k * np.sin(2 * np.pi * 60 * k * time) for k in range(1, 9)),
        "clicks": 0.8 * (np.arange(len(time)) % 3000 < 8),
    }[kind]
    random = np.random.default_rng(0)
    for k, speech in enumerate(np.array_split(demo_speech(60), 15)):
        samples = np.concatenate([np.zeros(4000), sound, np.zeros(2000), speech])
        write_audio(tmp_path / f"{k}.wav", samples + random.normal(0, 1e-3, len(samples)))
    lexicon = pywordseg.run(tmp_path, preset=preset).lexicon
    in_the_sound = (lexicon.start + lexicon.end) / 2 < 0.8
    assert len(lexicon) > 10
    assert in_the_sound.sum() <= 2


@pytest.mark.parametrize("copy", ["copy.flac", "copy.mp3", "quiet-44k.wav"])
def test_a_duplicate_is_named_and_left_out(tmp_path, copy):
    original = write_audio(tmp_path / "a.flac")
    alone = pywordseg.run(tmp_path)
    if copy.endswith("flac"):
        shutil.copy(original, tmp_path / copy)
    elif copy.endswith("mp3"):
        write_audio(tmp_path / copy)
    else:
        write_audio(tmp_path / copy, soxr.resample(demo_speech(), RATE, 44_100) / 2, 44_100)
    run = pywordseg.run(tmp_path)
    assert f"{copy.split('.')[0]} (a copy of a)" in run.record["warnings"][0]
    assert list(run.lexicon.rows()) == list(alone.lexicon.rows())


def test_clusters_count_their_speakers(tmp_path):
    write_audio(tmp_path / "ann/a.wav", demo_speech(60)[: 30 * RATE])
    write_audio(tmp_path / "bob/b.wav", np.diff(demo_speech(60)[30 * RATE :]))
    assert {summary.speakers for summary in pywordseg.show(pywordseg.run(tmp_path))} == {1, 2}


@given(
    st.integers(0, 2**32), st.lists(st.integers(1, 90), min_size=1, max_size=4), st.integers(1, 99)
)
def test_tiny_corpora_of_any_width_run(seed, lengths, dims):
    frames = frames_of(babble(np.random.default_rng(seed), lengths, dims))
    graph = SeedExtend().match(frames, Context())
    assert np.all(graph.fragments[:, 2] <= frames.lengths[graph.fragments[:, 0]])
    assert np.all((graph.similarity > 0) & (graph.similarity <= 1))


@given(
    st.integers(0, 2**32), st.lists(st.tuples(*[st.integers(0, 260)] * 3), min_size=2, max_size=6)
)
def test_no_fragment_leaves_its_utterance_whatever_the_pauses(seed, layout):
    """Each utterance is a pause, speech and a pause."""
    random = np.random.default_rng(seed)
    frames = frames_of(babble(random, [sum(parts) + 1 for parts in layout], 8))
    quiet = np.concatenate([np.repeat([True, False, True], np.add(p, [0, 1, 0])) for p in layout])
    frames = replace(frames, loudness=(random.normal(0, 3, len(quiet)) - 60 * quiet).astype("f4"))
    space = Space(frames, unit(frames.values), quiet, Context())
    projector = Projector(grow_matches(space, 0.1, 0.1, Context()), frames, Context())
    scores = random.normal(size=len(quiet)).astype("f4")
    pieces = parse(space, scores, projector, Prior(0.34, 0.14, 3, 1))
    first, last = (np.searchsorted(frames.offsets, rows, "right") for rows in (pieces - [0, 1]).T)
    assert np.array_equal(first, last)
    assert not any(quiet[start:end].any() for start, end in pieces)


@given(st.integers(0, 2**32), st.integers(1, 8), st.integers(1, 4))
def test_the_viterbi_path_agrees_with_brute_force(seed, nodes, width):
    scores = np.random.default_rng(seed).normal(size=(nodes, width)).astype(np.float32)

    def total(cuts):
        return sum(scores[a, b - a - 1] if b - a <= width else -np.inf for a, b in pairwise(cuts))

    every = ([0, *(np.flatnonzero(k) + 1), nodes] for k in product([0, 1], repeat=nodes - 1))
    assert _core.viterbi(scores).tolist() == max(every, key=total)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=30), st.integers(0, 12))
def test_running_extremes(values, reach):
    windows = [values[max(0, k - reach) : k + reach + 1] for k in range(len(values))]
    assert dilated(np.array(values), reach).tolist() == [max(window) for window in windows]
    assert eroded(np.array(values), reach).tolist() == [min(window) for window in windows]


def test_values_are_averaged_along_paths():
    steps = np.array([[0, 0], [1, 0]], np.int16)
    paths = WarpingPaths(np.array([[0, 2, 3, 4]]), np.ones(1), np.array([2]), steps)
    averaged = paths.average_along(np.float32([0, 3, 7, 9]), np.array([2.0]))
    np.testing.assert_allclose(averaged, [18 / 3, 21 / 3, 7, 15 / 5])


def test_conflation_joins_near_spans_and_drops_straddlers():
    graph = pywordseg.conflate(
        [(0, 2, 31), (0, 0, 30), (0, 10, 24)], [(2, 0, 30), (1, 0, 30), (3, 0, 14)], [0.8, 0.9, 0.7]
    )
    assert graph.fragments.tolist() == [[0, 0, 30], [1, 0, 30], [2, 0, 30]]
    assert (graph.edges.tolist(), graph.similarity.tolist()) == ([[0, 1], [0, 2]], [0.9, 0.8])


@pytest.mark.parametrize(
    ("name", "ned", "coverage", "token_f", "words", "cohesion"),
    [
        ("ljspeech", 0.30, 0.60, 0.15, 140, 0.70),
        ("arctic-slt", 0.30, 0.62, 0.13, 710, 0.65),
        ("mboshi-kouarata", 0.30, 0.72, 0.16, 590, 0.50),
        ("mboshi-martial", 0.30, 0.60, 0.04, 20, None),
        ("manybabies-ids", 0.35, 0.13, 0.008, 2, None),
    ],
)
@pytest.mark.slow
def test_quality_on_real_speech(shared, name, ned, coverage, token_f, words, cohesion):
    corpus = shared / "corpora" / name
    scores = pywordseg.run(corpus / "audio", gold=[corpus / "gold.phn", corpus / "gold.wrd"]).scores
    assert scores["zerospeech"]["ned"] <= ned
    assert scores["zerospeech"]["coverage"] >= coverage
    assert scores["zerospeech"]["overlap"] <= 1.3
    assert scores["zerospeech"]["token"]["fscore"] >= token_f
    assert scores["words"]["tokens"] >= words
    assert cohesion is None or scores["words"]["cohesion"] >= cohesion
