import pickle

import numpy as np
import pytest
import soundfile
from synthetic import DEMO

import pywordseg
from pywordseg import Context, InputError, OnlineLearner
from pywordseg.evaluators.zerospeech import ZeroSpeech
from pywordseg.matchers.incremental_options import learn_from_all
from pywordseg.matchers.prototypes import CorpusLearner, Prototypes


@pytest.fixture(scope="module")
def demo():
    return pywordseg.run(DEMO, gold=DEMO, preset="online")


def heard(demo, count=None, **options):
    learner = OnlineLearner(options={f"matcher.{name}": value for name, value in options.items()})
    sounds = [soundfile.read(r.path, dtype="int16") for r in demo.corpus.recordings]
    for u in demo.corpus.utterances[:count]:
        samples, rate = sounds[u.recording]
        name, span = (
            demo.corpus.recordings[u.recording].id,
            slice(int(u.start * rate), int(u.end * rate)),
        )
        learner.hear(samples[span], rate, recording=name, start=u.start)
    return learner


def test_one_utterance_at_a_time_is_as_good_as_a_run(demo):
    scores = ZeroSpeech().evaluate(heard(demo).lexicon(), demo.gold, Context())
    assert scores["ned"] < demo.scores["zerospeech"]["ned"] + 0.05
    assert scores["coverage"] > 0.8 * demo.scores["zerospeech"]["coverage"] > 0.1


def test_the_lexicon_can_be_asked_for_at_any_point(demo):
    assert not len(OnlineLearner().lexicon())
    early, late = ({row[1:] for row in heard(demo, n).lexicon().rows()} for n in (30, 60))
    assert set() < early < late


def test_capacity_keeps_the_most_used_patterns(demo):
    free, bounded = heard(demo), pickle.loads(pickle.dumps(heard(demo, capacity=5)))
    assert len(bounded.lexicon().clusters) == 5 < len(free.lexicon().clusters)
    assert bounded.stored_frames < free.stored_frames / 2
    assert len(bounded.lexicon()) > 2 * 5


def test_odd_audio():
    learner = OnlineLearner()
    for samples in (np.zeros(0), np.zeros(5), np.zeros((8000, 2)), np.ones(16_000 * 45)):
        learner.hear(samples)
    assert not len(learner.lexicon())
    for samples in (np.full(9000, np.nan), np.zeros((2, 9000)), "a.wav"):
        with pytest.raises(InputError):
            learner.hear(samples)


@pytest.mark.parametrize("name", ["ljspeech", "arctic-slt"])
@pytest.mark.slow
def test_against_the_exemplar_learner(shared, name):
    folder = shared / "corpora" / name
    exemplars, ours = (
        pywordseg.run(folder / "audio", preset=preset, gold=folder / "gold.phn")
        for preset in ("mcinnes-goldwater", "online")
    )
    theirs, own = (run.scores["entropy-reduction"] for run in (exemplars, ours))
    assert own["per_phone"] >= 0.9 * theirs["per_phone"]
    assert own["overlap"] <= theirs["overlap"]
    _, frames = pywordseg.listen(folder / "audio", "mfcc-5ms")
    memory = Prototypes().memory(frames, Context())
    learn_from_all(CorpusLearner(memory, frames), frames, Context())
    assert memory.stored_frames <= np.diff(exemplars.graph.fragments[:, 1:]).sum() / 2
