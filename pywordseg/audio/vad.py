"""Cuts a stream of audio into utterances."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from pydantic import Field

from ..data import SAMPLE_RATE, Flags, Floats
from ..plugin.protocols import Plugin
from .filters import quantile, runs

FRAME_SECONDS = 0.03
FRAME = round(FRAME_SECONDS * SAMPLE_RATE)
# The constants here were set by hand, on the demo and on ljspeech at several levels.
# The detector is late on weak onsets such as /f/, and late to stop.
LEAD_FRAMES = 1
# Its thresholds are absolute, so every recording's loud frames are brought to one level.
LOUD_RMS = 0.15
MOST_GAIN = 300.0
BACKGROUND_RMS, FEWEST_FRAMES = 0.002, 30
# Speech is at most this many times as loud at its peaks as at this quantile, and a bang is more.
CREST, SUSTAINED = 4.0, 0.65


def loud_level(levels: Floats) -> float:
    """From each frame's RMS."""
    rank = len(levels) * 19 // 20
    return float(np.partition(levels, rank)[rank])


def _gain(levels: Floats, loud: float) -> float:
    """A block is turned up further than its loudest sound allows, as long as its background stays
    faint. Otherwise one bang would hide all the quiet speech around it."""
    if len(levels) >= FEWEST_FRAMES:
        background, sustained = quantile(levels, 0.1), quantile(levels, SUSTAINED)
        own = min(loud_level(levels), CREST * sustained)
        loud = min(loud, max(own, background * LOUD_RMS / BACKGROUND_RMS))
    return 32768 * LOUD_RMS / max(loud, LOUD_RMS / MOST_GAIN)


class Vad(Plugin):
    """WebRTC's voice activity detector, with pauses and lengths tidied."""

    mode: int = Field(3, ge=0, le=3)
    """How readily sound is dismissed as noise, from 0 to 3."""
    min_pause: float = Field(0.3, ge=0.06, le=10)
    """A shorter pause does not end an utterance (seconds)."""
    min_utterance: float = Field(0.2, ge=0, le=10)
    """Anything shorter is dropped (seconds)."""
    max_utterance: float = Field(20.0, ge=1, le=120)
    """Anything longer is cut where it is quietest (seconds)."""
    voiced_only: bool = True
    """Leave out music, and sound with no voice in it. Turn it off for whisper or song."""

    def utterances(self, blocks: Iterable[Floats], loud: float = 0) -> Iterator[tuple[int, Floats]]:
        """Each utterance's first sample and its audio. At most a block and an utterance is held.
        `loud` is the recording's loud level as far as it is known."""
        import webrtcvad

        detector = webrtcvad.Vad(self.mode)
        pause = round(self.min_pause / FRAME_SECONDS)
        audio, voiced, origin = np.zeros(0, np.float32), np.zeros(0, bool), 0
        for block in chain(blocks, [None]):
            if block is not None:
                audio = np.concatenate([audio, block]) if len(audio) else block
                fresh = audio[len(voiced) * FRAME : len(audio) // FRAME * FRAME].reshape(-1, FRAME)
                if not len(fresh):
                    continue
                centred = fresh - np.einsum("ij->i", fresh)[:, None] / FRAME
                levels = np.sqrt(np.einsum("ij,ij->i", centred, centred) / FRAME)
                loud = max(loud, loud_level(levels))
                centred *= _gain(levels, loud)
                pcm = centred.clip(-32768, 32767, out=centred).astype(np.int16).tobytes()
                decisions = [
                    detector.is_speech(pcm[k : k + 2 * FRAME], SAMPLE_RATE)
                    for k in range(0, len(pcm), 2 * FRAME)
                ]
                voiced = np.concatenate([voiced, decisions])
            done = max(0, len(voiced) - LEAD_FRAMES)
            for first, end in _runs(voiced, pause):
                *pieces, last = self.cut(audio, max(0, first - LEAD_FRAMES) * FRAME, end * FRAME)
                if block is not None and end + pause > len(voiced):
                    done = last[0] // FRAME  # it may go on in the next block
                else:
                    pieces.append(last)
                for start, stop in pieces:
                    if stop - start >= self.min_utterance * SAMPLE_RATE:
                        yield origin + start, audio[start:stop]
            audio, voiced, origin = audio[done * FRAME :], voiced[done:], origin + done * FRAME

    def cut(self, audio: Floats, start: int, stop: int) -> list[tuple[int, int]]:
        """Splits a range of samples so that no piece is longer than `max_utterance`."""
        half = int(self.max_utterance / FRAME_SECONDS / 2) * FRAME
        pieces = []
        while stop - start > 2 * half:
            # Leave a quarter of the limit, so that the last piece is not a scrap.
            room = min(half, (stop - start - half - half // 2) // FRAME * FRAME)
            level = audio[start + half : start + half + room].reshape(-1, FRAME).std(axis=1)
            at = start + half + int(level.argmin()) * FRAME
            pieces.append((start, at))
            start = at
        return [*pieces, (start, stop)]


def _runs(voiced: Flags, pause: int) -> list[tuple[int, int]]:
    """The runs of voiced frames, joined across gaps shorter than `pause`."""
    joined: list[tuple[int, int]] = []
    for first, end in runs(voiced):
        is_near = joined and first - joined[-1][1] < pause
        joined.append((joined.pop()[0] if is_near else first, end))
    return joined
