"""The channel field of NIST's formats."""

from collections import defaultdict

from .document import Document


def parse_channel(text: str) -> int:
    """Channels are numbers, or the sides A and B of a telephone call."""
    return int(text) if text.isdecimal() else {"A": 1, "B": 2}.get(text.upper(), 0)


def keep_varying_channels(document: Document) -> Document:
    """Most tools write 1, or 0, whatever they were given. So a channel counts only where it varies
    within a recording, and is then counted from 1."""
    channels: dict[str, set[int]] = defaultdict(set)
    for interval in document.intervals:
        channels[interval.recording].add(interval.channel)
    shifts = {name: int(0 in own) for name, own in channels.items() if len(own) > 1}
    document.intervals = [
        i._replace(channel=i.channel + shifts[i.recording] if i.recording in shifts else 0)
        for i in document.intervals
    ]
    return document
