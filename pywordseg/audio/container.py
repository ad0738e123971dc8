"""Decodes MP3, AAC, video and streamed files through FFmpeg, on the clock that a player shows."""

import mmap
import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np

from ..data import Floats
from ..errors import InputError
from .track import Block, Header

# Timestamps may part from the count of samples by this many seconds before they are obeyed.
CLOCK_TOLERANCE = 0.05
# A jump back or ahead by more seconds than these is a new clock, as where two files were joined.
MOST_BACK, MOST_AHEAD = 0.5, 3600
# A seek lands this many seconds early, and then earlier if it has overshot.
SEEK_MARGINS = (1, 20)
# The packets after a seek, and tags between joined files, often do not decode.
MOST_BAD_PACKETS = 50
# Other formats only estimate their length, from their size or their timestamps.
STATING_LENGTH = ("mov", "matroska")
LENGTH_TOLERANCE = 0.5


def _unreadable(path: Path, reason: str) -> InputError:
    return InputError(
        f"this cannot be read as audio ({reason.rstrip('.').lower() or 'it is damaged'}). Convert "
        "it to WAV or FLAC, or move it out of the corpus.",
        path,
    )


@contextmanager
def _default_track(path: Path) -> Iterator[Any]:
    try:
        # A playlist under a video's name must not reach the network.
        options = {"protocol_whitelist": "file"}
        with av.open(f"file:{path}", options=options) as container:
            tracks = container.streams.audio
            if not tracks:
                raise _unreadable(path, "it has no sound track")
            default = av.stream.Disposition.default
            yield next((track for track in tracks if track.disposition & default), tracks[0])
    except (av.FFmpegError, ValueError) as error:
        raise _unreadable(path, getattr(error, "strerror", None) or str(error)) from None


def _origin(track: Any) -> float:
    return float(track.container.start_time or 0) / av.time_base


def _decoded(track: Any) -> Iterator[tuple[float | None, Block]]:
    """Yields each frame with its time."""
    bad, origin = 0, _origin(track)
    converters: dict[object, Any] = {}
    for packet in track.container.demux(track):
        try:
            frames, bad = packet.decode(), 0
        except av.InvalidDataError:
            if (bad := bad + 1) > MOST_BAD_PACKETS:
                raise
            continue
        for frame in frames:
            time = None if frame.time is None else frame.time - origin
            converted = [frame]
            if frame.format.name != "fltp":
                form = frame.format.name, frame.layout.name, frame.sample_rate
                if form not in converters:
                    converters[form] = av.AudioResampler("fltp")
                converted = converters[form].resample(frame)
            for each in converted:
                yield time, Block(each.to_ndarray().T, each.sample_rate)


def _continuous(track: Any, seek: float) -> Generator[tuple[float, Block]]:
    """Yields blocks that abut, each with its time. Silence fills the gaps in the timestamps."""
    if seek:
        track.container.seek(int((seek + _origin(track)) / track.time_base), stream=track)
    now: float | None = None
    shift = tolerance = 0.0
    for time, (samples, rate) in _decoded(track):
        if now is None:
            if seek and time is None:
                return
            now = round(time * rate) / rate if seek and time else 0.0
        gap = 0.0 if time is None else time + shift - now
        if not -MOST_BACK < gap < MOST_AHEAD:
            shift -= gap
        elif gap < -tolerance:
            samples = samples[round(-gap * rate) :]
        elif gap > tolerance:
            for first in range(0, missing := round(gap * rate), rate):
                size = min(rate, missing - first)
                yield now, Block(np.zeros((size, samples.shape[1]), np.float32), rate)
                now += size / rate
        yield now, Block(samples, rate)
        now, tolerance = now + len(samples) / rate, CLOCK_TOLERANCE


@lru_cache(64)
def _last_packet(path: Path, version: object) -> float | None:
    """Gives the time of the last packet, or None if the clock restarts, which rules seeking out."""
    with _default_track(path) as track:
        last, origin, unit = 0.0, _origin(track), float(track.time_base)
        for packet in track.container.demux(track):
            if packet.pts is not None:
                time = packet.pts * unit - origin
                if not -MOST_BACK < time - last < MOST_AHEAD:
                    return None
                last = time
        return last


def _is_joined(path: Path) -> bool:
    """Whether an MP3 is longer than its Xing tag says. FFmpeg then only estimates its length."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        # The tag's flags say that a count of frames and one of bytes follow.
        tag = re.search(rb"(?s)(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f]....(....)", data)
        return not tag or 1.05 * int.from_bytes(tag[1]) < len(data) - tag.start()


class Container:
    def __init__(self, path: Path) -> None:
        self.path = path

    def _end(self) -> float | None:
        status = self.path.stat()
        return _last_packet(self.path, (status.st_size, status.st_mtime_ns))

    def _around(self, start: float) -> Iterator[tuple[float, Block]]:
        """Yields timed blocks from some time no later than `start`."""
        seeks = [start - margin for margin in SEEK_MARGINS if start > margin]
        for seek in [*seeks, 0] if seeks and self._end() is not None else [0]:
            with _default_track(self.path) as track, closing(_continuous(track, seek)) as timed:
                try:
                    first = next(timed, None)
                except av.FFmpegError:
                    if not seek:
                        raise
                    continue
                if first and first[0] <= start:
                    yield from chain([first], timed)
                    return

    def header(self) -> Header:
        duration = 0.0
        for time, (samples, rate) in self._around(self._end() or 0):
            duration = round(time + len(samples) / rate, 7)
        if not duration:
            raise _unreadable(self.path, "nothing in it decodes")
        with _default_track(self.path) as track:
            container, codec, claimed = track.container, track.codec_context, 0.0
            # An MP3 states its length in the same tag as its encoder's delay.
            tagged = container.format.name == "mp3" and container.start_time
            if tagged or container.format.name.startswith(STATING_LENGTH):
                alone = container.duration if len(container.streams) == 1 else 0
                claimed = (track.duration or 0) * track.time_base or (alone or 0) / av.time_base
            claimed = 0 if tagged and _is_joined(self.path) else claimed
            cut_short = claimed > duration + LENGTH_TOLERANCE
            return Header(duration, codec.sample_rate, codec.layout.nb_channels, cut_short)

    def blocks(self, start: float, seconds: int) -> Iterator[Block]:
        held: list[Floats] = []
        form, count = (0, 0), 0
        for time, (samples, rate) in self._around(start):
            if held and (form != (rate, samples.shape[1]) or count >= seconds * rate):
                yield Block(np.concatenate(held), form[0])
                held, count = [], 0
            if len(samples := samples[max(round((start - time) * rate), 0) :]):
                held.append(samples)
                form, count = (rate, samples.shape[1]), count + len(samples)
        if held:
            yield Block(np.concatenate(held), form[0])
