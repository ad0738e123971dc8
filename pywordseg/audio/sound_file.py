"""Decodes WAV, AIFF, SPHERE, FLAC and Ogg through libsndfile, which believes headers. This module
checks them against the file first."""

import io
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal

import soundfile

from ..errors import InputError
from .track import Block, Header

# Programs that write a WAV to a pipe put one of these in place of its size (sox, arecord, ffmpeg).
UNKNOWN_SIZES = (0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF)
UNCOMPRESSED = ("PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")
# RFC 3533: the capture pattern, version 0, and the flag of a logical stream's first page.
OGG_FIRST_PAGE = b"OggS\0\2"
# libsndfile gives a stream of unknown length the largest count that it can.
MOST_FRAMES = 1 << 48


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """soundfile seeks after every read of a seekable file, which makes FLAC decode parts again."""

    def seekable(self) -> bool:
        return False


class _Slice(io.RawIOBase):
    """A range of a file's bytes, as a file of its own."""

    def __init__(self, file: BinaryIO, first: int, end: int) -> None:
        self.file, self.first, self.size, self.position = file, first, end - first, 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: Any) -> int:
        self.file.seek(self.first + self.position)
        data = self.file.read(max(min(len(buffer), self.size - self.position), 0))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def _is_chunk(head: bytes, room: int, order: Literal["little", "big"]) -> bool:
    named = re.match(rb"[ -~]{4}", head) and int.from_bytes(head[4:8], order) <= room
    return bool(named) or head.startswith((b"ID3", b"TAG"))


def _sample_bytes(file: BinaryIO, size: int) -> tuple[int, int, bool] | None:
    """Gives where a WAV's or an AIFF's samples begin, how many bytes its header claims for them,
    and whether they go on past that."""
    magic, large = file.read(12)[:4], 0
    if magic not in (b"RIFF", b"RF64", b"FORM"):
        return None
    order: Literal["little", "big"] = "big" if magic == b"FORM" else "little"
    while len(head := file.read(8)) == 8:
        first, claimed = file.tell(), int.from_bytes(head[4:], order)
        if head[:4] == b"ds64":
            large = int.from_bytes(file.read(16)[8:], order)
        if head[:4] in (b"data", b"SSND"):
            claimed = large if magic == b"RF64" else claimed
            file.seek(min(first + claimed, size))
            after, room = file.read(9), size - first - claimed
            # Some programs leave out the byte that pads a chunk to an even size.
            ends = room < 16 or any(_is_chunk(after[k:], room, order) for k in (0, claimed % 2))
            skipped = 8 if head[:4] == b"SSND" else 0
            return first + skipped, claimed - skipped, not ends
        file.seek(first + claimed + claimed % 2)
    return None


class SoundFile:
    """One stream, or the links of a chained Ogg file end to end."""

    def __init__(self, links: list[soundfile.SoundFile], cut_short: bool) -> None:
        self.links, self.cut_short = links, cut_short

    def header(self) -> Header:
        last = self.links[-1]
        if last.format == "FLAC" and last.frames:
            try:
                last.seek(last.frames - 1)
            except soundfile.LibsndfileError:
                path = Path(os.fsdecode(last.name))
                raise InputError("this file is cut short. Copy it again.", path) from None
        seconds = sum(link.frames / link.samplerate for link in self.links)
        channels = min(link.channels for link in self.links)
        return Header(seconds, self.links[0].samplerate, channels, self.cut_short)

    def blocks(self, start: float, seconds: int) -> Iterator[Block]:
        for link in self.links:
            rate, passed = link.samplerate, round(start * link.samplerate)
            start = max(start - link.frames / rate, 0)
            if passed >= link.frames:
                continue
            if passed:
                link.seek(passed)
            # What is read is a view, which keeps all the room that was asked for.
            most = min(seconds * rate, link.frames - passed)
            while len(samples := link.read(most, "float32", always_2d=True)):
                yield Block(samples, rate)


def _ogg_links(file: BinaryIO) -> list[_Slice]:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        firsts = [0]
        while (first := data.find(OGG_FIRST_PAGE, firsts[-1] + 1)) > 0:
            firsts.append(first)
        return [_Slice(file, a, b) for a, b in zip(firsts, [*firsts[1:], len(data)], strict=True)]


def _checked(path: Path, stack: ExitStack) -> SoundFile | None:
    # As bytes, a name that is not valid in the locale's encoding opens too. Windows needs text.
    name = (
        str(path) if str(path).encode(errors="ignore").decode() == str(path) else os.fsencode(path)
    )
    sound, size = stack.enter_context(_Stream(name)), path.stat().st_size
    if sound.format == "MP3" or (sound.format == "FLAC" and not 0 < sound.frames < MOST_FRAMES):
        return None
    if sound.format == "FLAC":
        return SoundFile([sound], False)
    file = stack.enter_context(path.open("rb"))
    if sound.format == "OGG":
        slices = _ogg_links(file)
        links = [stack.enter_context(_Stream(each)) for each in slices] if slices[1:] else [sound]
        if any(link.frames > MOST_FRAMES for link in links):
            return None
        log = links[-1].extra_info
        return SoundFile(links, "lacks an end-of-stream" in log and "Junk after" in log)
    if sound.format == "NIST":
        count = re.search(rb"sample_count -i (\d+)", file.read(1024))
        return SoundFile([sound], bool(count and int(count[1]) > sound.frames))
    if (found := _sample_bytes(file, size)) is None:
        return SoundFile([sound], False)
    first, claimed, goes_on = found
    if goes_on and sound.subtype in UNCOMPRESSED:
        endian = "BIG" if sound.format == "AIFF" and sound.endian != "LITTLE" else "LITTLE"
        form = sound.samplerate, sound.channels, sound.subtype, endian, "RAW"
        sound = stack.enter_context(_Stream(_Slice(file, first, size), "r", *form))
    return SoundFile([sound], first + claimed > size and claimed not in UNKNOWN_SIZES)


@contextmanager
def opened(path: Path) -> Iterator[SoundFile | None]:
    """Gives None for a file that libsndfile cannot open, or whose length it cannot tell."""
    with ExitStack() as stack:
        try:
            sound = _checked(path, stack)
        except soundfile.LibsndfileError:
            sound = None
        try:
            yield sound
        except soundfile.LibsndfileError as error:
            raise InputError(f"this file is damaged ({error.error_string})", path) from None
