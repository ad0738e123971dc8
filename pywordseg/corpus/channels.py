"""Finds out whether a recording's speakers each have a channel of their own."""

from collections.abc import Sequence

import numpy as np

from ..audio import decode
from ..data import SAMPLE_RATE, Recording
from ..formats.document import Interval
from ..spans import Cover

# A sample of this many turns of each speaker is measured, with this many seconds around each.
SAMPLED_TURNS, LONGEST_SAMPLE, MARGIN = 12, 6.0, 0.5
WINDOW = 0.1
# A microphone is a speaker's own if it has four times (6 dB) the power of any other. A stereo
# pair in a room differs by less.
OWN_CHANNEL = 4.0


def own_channels(recording: Recording, channels: int, turns: Sequence[Interval]) -> dict[str, int]:
    """Gives each speaker's channel, or nothing if the channels do not tell two speakers apart."""
    speakers = list(dict.fromkeys(turn.speaker for turn in turns))
    if channels < 2 or len(speakers) < 2 or not recording.path:
        return {}
    spoken = [[(t.start, t.end) for t in turns if t.speaker == speaker] for speaker in speakers]
    spans = Cover(
        (max(start - MARGIN, 0), min(end + MARGIN, start + LONGEST_SAMPLE, recording.duration))
        for own in spoken
        for start, end in own[:: len(own) // SAMPLED_TURNS + 1]
    ).spans
    size, times, powers = round(WINDOW * SAMPLE_RATE), [], []
    decoders = (decode.read_spans(recording.path, k + 1, spans) for k in range(channels))
    for (start, _), *clips in zip(spans, *decoders, strict=True):
        count = len(clips[0]) // size
        times += (start + WINDOW * np.arange(count)).tolist()
        windows = np.stack(clips)[:, : count * size].reshape(channels, count, size)
        powers += windows.var(axis=2).T.tolist()
    if not times:
        return {}
    # Speakers overlap, so each one's share of each channel's power comes from a regression.
    covers = [Cover(own) for own in spoken]
    active = [[1.0, *(c.shared((t, t + WINDOW)) / WINDOW for c in covers)] for t in times]
    shares = np.linalg.lstsq(np.array(active), np.array(powers))[0][1:].clip(0)
    ranked, best = np.sort(shares, axis=1), shares.argmax(axis=1)
    is_clear = ranked[:, -1] > OWN_CHANNEL * ranked[:, -2]
    # Speech that runs on in a channel whoever is annotated leaves only chance differences.
    is_clear &= ranked[:, -1] > np.mean(powers, axis=0)[best] / 2
    if len(set(best[is_clear].tolist())) < 2:
        return {}
    return dict(zip(speakers, (best + 1).tolist(), strict=True))
