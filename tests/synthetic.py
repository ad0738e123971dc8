"""Made-up frames, speech and gold with known contents."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import pywordseg
from pywordseg import plugins
from pywordseg.corpus.gold import read_gold
from pywordseg.data import Corpus, Frames, Lexicon, Recording, Utterance, offsets_of

DEMO = Path(pywordseg.__file__).parent / "demo"
RATE = 16_000


def frames_of(utterances, step=0.01):
    values = np.concatenate(utterances).astype(np.float32)
    offsets = offsets_of([len(utterance) for utterance in utterances])
    speakers = np.zeros(len(utterances), np.int64)
    return Frames(values, offsets, step, speakers, np.zeros(len(values), np.float32))


def warped(random, word, chance=0.15):
    """The word with some frames doubled and some dropped."""
    return np.repeat(word, random.choice(3, len(word), p=[chance, 1 - 2 * chance, chance]), axis=0)


def babble(random, lengths, dims):
    """Utterances made of a few noisy words, on a grid where float32 arithmetic is exact."""
    words = [random.integers(-24, 25, (random.integers(8, 25), dims)) for _ in range(3)]
    utterances = []
    for length in lengths:
        parts = []
        while sum(map(len, parts)) < length:
            parts.append(random.integers(-24, 25, (random.integers(5), dims)))
            parts.append(warped(random, words[random.integers(3)], 0.08))
        utterances.append(np.concatenate(parts)[:length] + random.integers(-5, 6, (length, dims)))
    return [utterance / 16 for utterance in utterances]


@cache
def demo_speech(seconds=25):
    samples, _ = soundfile.read(DEMO / "3-toys.ogg", frames=seconds * RATE, dtype="float32")
    return samples


def write_audio(path, samples=None, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.asarray(demo_speech() if samples is None else samples)
    with soundfile.SoundFile(
        path, "w", rate, samples[0].size if len(samples) else 1, **options
    ) as file:
        # The Vorbis encoder puts each write on the stack, which is small on Windows.
        for first in range(0, len(samples), rate):
            file.write(samples[first : first + rate])
    return path


def gold_of(folder, **recordings):
    """Gold from text such as "k.a.t _ d.o.g": every phone, and every _ of silence, takes 0.1 s."""
    phones, words = [], []
    for name, text in recordings.items():
        now = 0
        for word in text.split():
            start = now
            for phone in word.split("."):
                phones.append(f"{name} {now / 10} {(now + 1) / 10} {phone.replace('_', 'SIL')}\n")
                now += 1
            if word != "_":
                words.append(f"{name} {start / 10} {now / 10} {word.replace('.', '')}\n")
    (folder / "gold.phn").write_text("".join(phones), "utf-8")
    (folder / "gold.wrd").write_text("".join(words), "utf-8")
    return read_gold([folder / "gold.phn", folder / "gold.wrd"], None, pywordseg.Selection(), [])


def lexicon_of(*clusters, speakers=None):
    """Each cluster is a list of (recording, start, end)."""
    rows = [(number, *row) for number, cluster in enumerate(clusters, 1) for row in cluster]
    names = sorted({row[1] for row in rows})
    corpus = Corpus(
        tuple(Recording(name) for name in names),
        tuple(Utterance(k, 0, 1e3, (speakers or {}).get(n, "")) for k, n in enumerate(names)),
    )
    cluster, recording, start, end = zip(*rows, strict=True)
    utterance = np.array([names.index(name) for name in recording])
    return Lexicon(
        corpus, utterance, np.array(start, float), np.array(end, float), np.array(cluster)
    )


def built_in(kind=None):
    """Those that need a download have tests of their own."""
    names = [info.name for info in plugins(kind=kind) if info.package == "pywordseg-speech"]
    return [name for name in names if name not in ("whisper", "pretrained")]
