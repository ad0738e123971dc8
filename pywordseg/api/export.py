"""Writes a lexicon in other tools' formats."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import soundfile

from ..audio.decode import VIDEO_SUFFIXES
from ..audio.praat_clock import praat_clock
from ..data import SAMPLE_RATE, Floats, Recording
from ..errors import InputError, OptionError, warn
from ..formats.audacity import format_labels
from ..formats.class_file import format_class_file
from ..formats.document import Interval
from ..formats.eaf import format_eaf
from ..formats.table import format_spreadsheet
from ..formats.textgrid import format_textgrid
from ..graph import with_singletons
from ..parallel.context import Context
from ..results import clips
from ..results.run import EXPORTS, Run, source_marks
from ..storage import ownership
from .finished_run import opened, reviewed
from .paths import Paths, StrPath, as_paths

MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
SUFFIXES = {"textgrid": ".TextGrid", "eaf": ".eaf", "audacity": ".txt"}
LONGEST_NAME = 200
RECORDINGS_AT_ONCE = 64


def safe_name(text: str, longest: int = LONGEST_NAME) -> str:
    """A file name on any system, of at most so many bytes, that is no option and not hidden."""
    name = re.sub(r'[<>:"/\\|?*`$;&\x00-\x1f\u202a-\u202e]|^[.\s-]|[.\s]$', "_", text)
    return name.encode()[:longest].decode(errors="ignore") or "_"


def _distinct(stems: Iterable[str]) -> Iterator[str]:
    """Some file systems ignore case."""
    taken: set[str] = set()
    for stem in stems:
        name, number = stem, 1
        while name.casefold() in taken:
            name, number = f"{stem} ({number + 1})", number + 1
        taken.add(name.casefold())
        yield name


def _textgrid(intervals: list[Interval], recording: Recording) -> str:
    delay, duration = praat_clock(recording)
    if delay:
        shifted = ((i, max(i.start + delay, 0), min(i.end + delay, duration)) for i in intervals)
        intervals = [i._replace(start=round(a, 6), end=round(b, 6)) for i, a, b in shifted if a < b]
    return format_textgrid(intervals, duration)


def _annotation_files(run: Run, form: str, folder: Path, audio: Paths) -> dict[str, str]:
    corpus = run.corpus
    intervals = defaultdict(list)
    for cluster, recording, start, end, _ in run.lexicon.rows():
        label = run.labels.get(cluster, f"cluster {cluster}")
        intervals[recording].append(Interval(recording, start, end, label))
    # An .eaf links to its audio, and a TextGrid for an MP3 is timed by Praat's decoding of it.
    needed = [
        k
        for k, r in enumerate(corpus.recordings)
        if form == "eaf" or (form == "textgrid" and r.path and r.path.suffix.lower() == ".mp3")
    ]
    files = clips.locate(run, needed, as_paths(audio), Context())
    stems = ("/".join(map(safe_name, r.id.split("/"))) for r in corpus.recordings)
    texts = {}
    for k, stem in enumerate(_distinct(stems)):
        name, own = stem + SUFFIXES[form], sorted(intervals[corpus.recordings[k].id])
        if form == "textgrid":
            texts[name] = _textgrid(own, corpus.recordings[k]._replace(path=files.get(k)))
        elif form == "eaf":
            suffix = files[k].suffix.lower()
            kind = MIME_TYPES.get(suffix, "video/*" if suffix in VIDEO_SUFFIXES else "audio/*")
            texts[name] = format_eaf(own, files[k], kind, (folder / name).parent)
        else:
            texts[name] = format_labels(own)
    return texts


def _wav(_: int, samples: Floats) -> bytes:
    out = io.BytesIO()
    soundfile.write(out, samples.clip(-1, 1), SAMPLE_RATE, format="WAV")
    return out.getvalue()


def _clips(run: Run, audio: Paths) -> Iterator[tuple[str, bytes]]:
    if not clips.has_audio(run.corpus):
        raise InputError("This run was made from features alone, so it has no clips.")
    stretches, context = clips.stretches_of(run.lexicon), Context()
    files = clips.locate(run, (s.recording for s in stretches), as_paths(audio), context)
    width = len(str(max(run.lexicon.clusters, default=0)))

    def stem(cluster: int, recording: str, start: float, end: float, _: str) -> str:
        label = f"_{safe_name(run.labels[cluster], 80)}" if cluster in run.labels else ""
        return f"{cluster:0{width}}{label}/{safe_name(recording)}_{start:.3f}-{end:.3f}"

    names = [f"{name}.wav" for name in _distinct(stem(*row) for row in run.lexicon.rows())]
    batches = defaultdict(list)
    for row, stretch in enumerate(stretches):
        batches[stretch.recording // RECORDINGS_AT_ONCE].append(row)

    def contents() -> Iterator[tuple[str, bytes]]:
        for rows in batches.values():
            sounds = clips.read_stretches(files, [stretches[row] for row in rows], _wav, context)
            yield from zip((names[row] for row in rows), sounds, strict=True)

    return contents()


def _with_all_pieces(run: Run) -> Run:
    whole = replace(run, clusters=with_singletons(run.clusters))
    seconds = float((whole.lexicon.end - whole.lexicon.start).sum())
    if seconds < run.corpus.speech_seconds / 2:
        warn(
            f"This run's pieces last {seconds / run.corpus.speech_seconds:.0%} of its utterances. "
            "Only seed-extend cuts all speech into pieces."
        )
    return whole


def export(
    source: Run | StrPath,
    format: str,
    out: StrPath,
    *,
    labels: StrPath | None = None,
    audio: Paths = (),
    all_pieces: bool = False,
    force: bool = False,
) -> list[Path]:
    """Writes a run's clusters in another tool's format, and gives the files.

    Args:
        source: A run or its folder.
        format: textgrid, eaf, audacity, csv, class or clips.
        out: The folder to write to.
        labels: A file that the report saved. The default is the run's labels.json.
        audio: Where the recordings are now, if they have moved.
        all_pieces: Give each piece that is in no cluster one of its own, for a full segmentation.
        force: Replace an export of another run.
    """
    if format not in EXPORTS:
        raise OptionError(f"'{format}' is not a format. Choose from: {', '.join(EXPORTS)}.")
    run, folder = opened(source), Path(out)
    marks = source_marks(run)
    run = reviewed(_with_all_pieces(run) if all_pieces else run, labels)
    if format == "clips":
        return ownership.write_files(folder, format, _clips(run, audio), marks, force)
    if format == "csv":
        rows = (
            (*row, run.labels.get(row[0], ""), round(float(run.confidence[row[0]]), 3))
            for row in run.lexicon.rows()
        )
        header = ("cluster", "recording", "start", "end", "speaker", "label", "confidence")
        texts = {"lexicon.csv": format_spreadsheet([header, *rows])}
    elif format == "class":
        texts = {"lexicon.class": format_class_file(run.lexicon)}
    else:
        texts = _annotation_files(run, format, folder, audio)
    contents = ((name, text.encode()) for name, text in texts.items())
    return ownership.write_files(folder, format, contents, marks, force)
