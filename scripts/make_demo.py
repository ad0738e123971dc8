"""Speaks demo.txt with a Piper voice, and writes the bundled demo with its word and phone times.

    pip install "piper-tts[alignment]" huggingface_hub rapidfuzz soundfile soxr
    python scripts/make_demo.py

Piper draws its own noise without a seed, so each run gives a slightly different recording.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import AudioChunk, PiperVoice, SynthesisConfig
from rapidfuzz.distance import Levenshtein

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
OUT = Path(__file__).parents[1] / "pywordseg" / "demo"
RATE = 16_000
# Piper gives each symbol all of the blank after it, though the next sound begins in that blank.
LEAD = 0.02
PAUSES = set("^$.,!?")
# Stress marks and spaces take time of their own, which goes to the sound that follows.
PREFIXES = set("\u02c8\u02cc ")
SUFFIXES = set("\u02d0\u0329")
DIGRAPHS = {"a\u026a", "e\u026a", "\u0254\u026a", "a\u028a", "o\u028a", "t\u0283", "d\u0292"}


@dataclass
class Phone:
    label: str
    start: float
    end: float
    word: int | None = None


def timed_symbols(chunk: AudioChunk, start: float) -> Iterator[Phone]:
    assert chunk.phoneme_alignments
    now = start - LEAD
    for symbol in chunk.phoneme_alignments:
        now += symbol.num_samples / chunk.sample_rate
        if symbol.phoneme not in PREFIXES:
            yield Phone(symbol.phoneme, start, now)
            start = now


def timed_phones(voice: PiperVoice, chunk: AudioChunk, words: list[str], at: float) -> list[Phone]:
    """espeak fuses short words, so the symbols are aligned with each word's own pronunciation."""
    alone = [
        (symbol, k)
        for k, word in enumerate(words)
        for symbol in voice.phonemize(word)[0]
        if symbol not in PREFIXES | PAUSES
    ]
    symbols = list(timed_symbols(chunk, at))
    spoken = [symbol for symbol in symbols if symbol.label not in PAUSES]
    for edit in Levenshtein.opcodes([s.label for s in spoken], [symbol for symbol, _ in alone]):
        for k in range(edit.src_start, edit.src_end):
            twin = min(edit.dest_start + k - edit.src_start, edit.dest_end - 1)
            spoken[k].word = alone[max(twin, 0)][1]
    phones: list[Phone] = []
    for symbol in symbols:
        last = phones[-1] if phones else None
        if symbol.label in PAUSES:
            continue
        if last and symbol.label in SUFFIXES:
            last.end = symbol.end
        elif last and last.word == symbol.word and last.label + symbol.label in DIGRAPHS:
            last.label, last.end = last.label + symbol.label, symbol.end
        else:
            phones.append(symbol)
    return phones


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE), include_alignments=True)
    random = np.random.default_rng(0)
    phn, wrd = [], []
    for scene in Path(__file__).with_name("demo.txt").read_text().split("# ")[1:]:
        name, *lines = scene.strip().split("\n")
        audio, now, heard_to = [], 0.0, 0.0
        for line in lines:
            config = SynthesisConfig(
                length_scale=random.uniform(0.95, 1.25),
                noise_scale=random.uniform(0.4, 0.8),
                noise_w_scale=random.uniform(0.3, 0.8),
            )
            (chunk,) = voice.synthesize(line, config, include_alignments=True)
            words = re.findall(r"[a-z']+", line.lower())
            phones = timed_phones(voice, chunk, words, now)
            for phone in phones:
                if phone.start > heard_to:
                    phn.append(f"{name} {heard_to:.3f} {phone.start:.3f} SIL\n")
                phn.append(f"{name} {phone.start:.3f} {phone.end:.3f} {phone.label}\n")
                heard_to = phone.end
            for k, word in enumerate(words):
                own = [phone for phone in phones if phone.word == k]
                wrd.append(f"{name} {own[0].start:.3f} {own[-1].end:.3f} {word}\n")
            pause = np.zeros(round(random.uniform(0.4, 0.7) * chunk.sample_rate))
            audio += [chunk.audio_float_array * random.uniform(0.4, 0.7), pause]
            now += (len(chunk.audio_float_array) + len(pause)) / chunk.sample_rate
        samples = soxr.resample(np.concatenate(audio), chunk.sample_rate, RATE)
        samples += random.normal(0, 3e-4, len(samples))
        with soundfile.SoundFile(OUT / f"{name}.ogg", "w", RATE, 1, compression_level=0.75) as file:
            for block in np.array_split(samples, 100):  # libsndfile's encoder wants short blocks
                file.write(block)
    (OUT / "gold.phn").write_text("".join(phn), encoding="utf-8")
    (OUT / "gold.wrd").write_text("".join(wrd), encoding="utf-8")


if __name__ == "__main__":
    main()
