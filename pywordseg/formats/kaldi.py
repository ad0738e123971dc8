"""Kaldi's data folders: wav.scp, segments and utt2spk."""

from pathlib import Path

from ..errors import Problem
from .document import Document, Interval
from .text import LATEST_TIME, BadLine, clean_name, numbered_lines, parse_span

RECORDINGS, SEGMENTS, SPEAKERS = "wav.scp", "segments", "utt2spk"
TO_THE_END = LATEST_TIME


def _entries(path: Path, problems: list[Problem]) -> dict[str, tuple[int, str]]:
    """Each line's number and value, by its key."""
    entries: dict[str, tuple[int, str]] = {}
    for number, line in numbered_lines(path):
        key, *value = line.split(maxsplit=1)
        if not value:
            problems.append(Problem(f"'{key}' has nothing after it.", path, number))
        elif entries.setdefault(clean_name(key), (number, value[0]))[1] != value[0]:
            problems.append(Problem(f"'{key}' is listed twice.", path, number))
    return entries


def read_recordings(path: Path, problems: list[Problem]) -> dict[str, Path]:
    """The audio files in a wav.scp, by id."""
    files = {}
    for name, (number, value) in _entries(path, problems).items():
        if value.endswith("|") or value.startswith("|"):
            message = (
                "this is a shell command, and pywordseg runs none. Put the audio file's path "
                "there: FLAC, MP3 and SPHERE are read as they are."
            )
            problems.append(Problem(message, path, number))
            continue
        # Kaldi's paths start from the recipe's folder, which is some way above the data's.
        places = [folder / value for folder in (*path.parents, Path.cwd())]
        if found := next((place for place in places if place.is_file()), None):
            files[name] = found
        else:
            problems.append(Problem(f"{value} does not exist. Mend the path.", path, number))
    return files


def read_kaldi(path: Path) -> Document:
    """`path` is the segments file, or wav.scp, where each recording is one utterance."""
    document, listed = Document(path), path.with_name(SPEAKERS)
    speakers = _entries(listed, document.problems) if listed.exists() else None

    def speaker(utterance: str) -> str:
        if speakers is not None and clean_name(utterance) not in speakers:
            raise BadLine(f"'{utterance}' has no speaker in {SPEAKERS}.")
        return clean_name(speakers[clean_name(utterance)][1]) if speakers else ""

    def whole(line: str) -> list[Interval]:
        name = line.split()[0]
        return [Interval(clean_name(name), 0, TO_THE_END, speaker=speaker(name))]

    def segment(line: str) -> list[Interval]:
        fields = line.split()
        if len(fields) not in (4, 5) or not all(map(str.isdecimal, fields[4:])):
            raise BadLine("expected 'utterance recording start end'.")
        utterance, recording, start, end, *channel = fields
        open_ended = end.rstrip("0").rstrip(".") == "-1"
        first, last = parse_span(start, start if open_ended else end)
        return [
            Interval(
                clean_name(recording),
                first,
                TO_THE_END if open_ended else last,
                speaker=speaker(utterance),
                channel=int(channel[0]) + 1 if channel else 0,
            )
        ]

    return document.add(numbered_lines(path), whole if path.name == RECORDINGS else segment)
