"""Writes a lexicon in other tools' formats."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import soundfile

from . import media, output
from .context import Context
from .data import SAMPLE_RATE, Floats
from .errors import InputError, OptionError
from .formats.class_file import format_class_file
from .formats.document import Interval
from .formats.eaf import format_eaf
from .formats.table import format_spreadsheet
from .formats.textgrid import format_textgrid
from .paths import Paths, StrPath, as_paths
from .run_folder import Run
from .stored import reviewed

FORMATS = ("textgrid", "eaf", "audacity", "csv", "class", "clips")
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


def _annotation_files(run: Run, form: str, folder: Path, audio: Paths) -> dict[str, str]:
    corpus = run.corpus
    intervals = defaultdict(list)
    for cluster, recording, start, end, _ in run.lexicon.rows():
        label = run.labels.get(cluster, f"cluster {cluster}")
        intervals[recording].append(Interval(recording, start, end, label))
    everything = range(len(corpus.recordings))
    files = media.locate(corpus, everything, as_paths(audio), Context()) if form == "eaf" else {}
    stems = ("/".join(map(safe_name, r.id.split("/"))) for r in corpus.recordings)
    texts = {}
    for k, stem in enumerate(_distinct(stems)):
        name, own = stem + SUFFIXES[form], sorted(intervals[corpus.recordings[k].id])
        if form == "textgrid":
            texts[name] = format_textgrid(own, corpus.recordings[k].duration)
        elif form == "eaf":
            texts[name] = format_eaf(own, files[k], (folder / name).parent)
        else:
            texts[name] = "".join(f"{i.start:.3f}\t{i.end:.3f}\t{i.label}\n" for i in own)
    return texts


def _wav(_: int, samples: Floats) -> bytes:
    out = io.BytesIO()
    soundfile.write(out, samples.clip(-1, 1), SAMPLE_RATE, format="WAV")
    return out.getvalue()


def _clips(run: Run, folder: Path, audio: Paths) -> list[Path]:
    if not media.has_audio(run.corpus):
        raise InputError("This run was made from features alone, so it has no clips.")
    stretches, context = media.stretches_of(run.lexicon), Context()
    files = media.locate(run.corpus, (s.recording for s in stretches), as_paths(audio), context)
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
            sounds = media.read_stretches(files, [stretches[row] for row in rows], _wav, context)
            yield from zip((names[row] for row in rows), sounds, strict=True)

    return output.write_files(folder, "clips", names, contents())


def export(
    source: Run | StrPath,
    format: str,
    out: StrPath,
    *,
    labels: StrPath | None = None,
    audio: Paths = (),
) -> list[Path]:
    """Writes a run's clusters into the folder `out`, and gives the files. `audio` is where the
    recordings are now, if they have moved."""
    if format not in FORMATS:
        raise OptionError(f"'{format}' is not a format. Choose from: {', '.join(FORMATS)}.")
    run, folder = reviewed(source, labels), Path(out)
    if format == "clips":
        return _clips(run, folder, audio)
    if format == "csv":
        rows = ((*row, run.labels.get(row[0], "")) for row in run.lexicon.rows())
        header = ("cluster", "recording", "start", "end", "speaker", "label")
        texts = {"lexicon.csv": format_spreadsheet([header, *rows])}
    elif format == "class":
        texts = {"lexicon.class": format_class_file(run.lexicon)}
    else:
        texts = _annotation_files(run, format, folder, audio)
    return output.write_files(folder, format, texts, ((n, t.encode()) for n, t in texts.items()))
