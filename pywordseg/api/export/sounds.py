"""Sound files of fragments."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...errors import InputError
from ...parallel.context import Context
from ...results import clips
from ...results.reviewed import Reviewed
from .names import distinct, safe_name

RECORDINGS_AT_ONCE = 64


def sound_files(
    source: Reviewed, names: Mapping[int, str], audio: Sequence[Path]
) -> Iterator[tuple[str, bytes]]:
    """`names` are those of the files, by row of the lexicon."""
    stretches, context = clips.stretches_of(source.lexicon), Context()
    files = clips.locate(source.run, (stretches[row].recording for row in names), audio, context)
    batches = defaultdict(list)
    for row in names:
        batches[stretches[row].recording // RECORDINGS_AT_ONCE].append(row)
    for rows in batches.values():
        own = [stretches[row] for row in rows]
        sounds = clips.read_stretches(files, own, lambda _, s: clips.as_wav(s), context)
        yield from zip((names[row] for row in rows), sounds, strict=True)


def clip_files(source: Reviewed, audio: Sequence[Path]) -> Iterator[tuple[str, bytes]]:
    if not clips.has_audio(source.run.corpus):
        raise InputError("This run was made from features alone, so it has no clips.")
    width = len(str(max(source.lexicon.clusters, default=0)))

    def stem(cluster: int, recording: str, start: float, end: float, _: str) -> str:
        label = f"_{safe_name(source.form(cluster), 80)}" if source.form(cluster) else ""
        return f"{cluster:0{width}}{label}/{safe_name(recording)}_{start:.3f}-{end:.3f}"

    stems = distinct(stem(*row) for row in source.lexicon.rows())
    return sound_files(source, {row: f"{name}.wav" for row, name in enumerate(stems)}, audio)
