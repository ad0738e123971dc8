"""A finished run, and the folder that stores it. docs/run-folder.md describes the format."""

import hashlib
import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ..data import (
    Alignment,
    Corpus,
    Floats,
    Frames,
    Ints,
    Lexicon,
    MatchGraph,
    Reals,
    Recording,
    Text,
    Tier,
    Utterance,
)
from ..errors import InputError, some, warn
from ..formats.class_file import format_class_file
from ..formats.table import format_clusters
from ..graph import centrality, confidences, lexicon_order, linked, to_lexicon
from ..plugin.protocols import Scores
from ..storage import ownership
from ..storage.checkpoints import pack
from ..storage.checksums import digest, file_hash
from .frames import FRAMES, decode_frames, encode_frames
from .word_list import Place, Word

if TYPE_CHECKING:
    import pandas

FORMAT = 2
MANIFEST, REPORT = "run.json", "report.html"
FILES = (
    "clusters.csv",
    "clusters.class",
    "graph.npz",
    "scores.json",
    "gold.npz",
    "texts.json",
    MANIFEST,
)
# These kinds of files are made from a run, and go when it is replaced.
EXPORTS = ("textgrid", "eaf", "audacity", "csv", "class", "clips", "wordlist", "lift", "cldf")
PAGE_MARK = '<meta name="generator" content="pywordseg">'
_GRAPH_ARRAYS = ("fragments", "edges", "distortion", "similarity")
_TEXTS = TypeAdapter(tuple[Text, ...])
_TIER_ARRAYS = ("track", "start", "end", "label")


class _Plugin(BaseModel):
    name: str


class _Options(BaseModel):
    seed: int
    group_by: Literal["corpus", "speaker", "recording"]
    features: _Plugin
    matcher: _Plugin
    clusterer: _Plugin
    evaluators: list[_Plugin]


class _Manifest(BaseModel, allow_inf_nan=False):
    """The parts of run.json that commands rely on."""

    files: list[str]
    hashes: dict[str, str] = Field(default_factory=dict)
    keeps_frames: bool = False
    options: _Options
    gold: list[object]
    versions: dict[str, str]
    cpu_seconds: dict[str, float]
    warnings: list[str]
    counts: dict[str, float]
    frame_step: float = Field(gt=0)
    speakers: list[str]
    recordings: list[Recording]
    words: dict[int, Word] = Field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A finished run. `lexicon` holds its clusters."""

    corpus: Corpus
    graph: MatchGraph
    step: float
    """Seconds a frame, for the graph's fragments."""
    clusters: Ints
    """The cluster of each of the graph's fragments; 0 for one that stays alone."""
    record: dict[str, Any]
    """How it was made: options, versions, CPU seconds and warnings."""
    gold: Alignment | None = None
    scores: Scores | None = None
    folder: Path | None = None
    words: dict[int, Word] = field(default_factory=dict)
    """In a run that `tag` made: the word that each cluster was sought as."""
    outlines: Floats | None = None
    """Each utterance's level in a few parts, by which its sound is known again."""
    frames: Frames | Path | None = field(default=None, repr=False)
    """The raw features if they are slow to make, or else the run folder that holds them."""
    token_confidence: Reals | None = None
    """In a run that `tag` made: each of the graph's fragments', from 0 to 1."""
    texts: tuple[Text, ...] = ()
    """The utterances' text, from the annotations."""

    def __repr__(self) -> str:
        counts, place = self.counts, f", in {self.folder}" if self.folder else ""
        return (
            f"<Run: {counts['clusters']} clusters of {counts['fragments']} fragments, from "
            f"{counts['speech_seconds'] / 60:.1f} minutes of speech{place}>"
        )

    def _repr_html_(self) -> str:
        # These modules are built on this one.
        from . import labels, notebook

        return notebook.cluster_table(labels.apply_labels(self))

    def to_pandas(self) -> "pandas.DataFrame":
        """Gives a row for each fragment, with the labels applied, as the csv export has it."""
        from . import labels, notebook

        return notebook.fragment_table(labels.apply_labels(self)).to_pandas()

    @cached_property
    def lexicon(self) -> Lexicon:
        return to_lexicon(self.corpus, self.graph.fragments, self.clusters, self.step)

    @cached_property
    def confidence(self) -> Reals:
        """Each cluster's, by its number. It runs from 0 to 1, and purer clusters have more."""
        if self.token_confidence is None:
            return confidences(self.clusters, self.graph)
        sums = np.bincount(self.clusters, self.token_confidence)
        return np.asarray(sums / np.bincount(self.clusters).clip(1))

    @cached_property
    def row_confidence(self) -> Reals:
        """Each row's of the lexicon: the tagger's, or else its cluster's."""
        if self.token_confidence is None:
            return self.confidence[self.lexicon.cluster]
        return self.token_confidence[lexicon_order(self.graph.fragments, self.clusters)]

    @cached_property
    def merit(self) -> Reals:
        """How typical each row of the lexicon is of its cluster."""
        order = lexicon_order(self.graph.fragments, self.clusters)
        return centrality(self.clusters, self.graph)[order]

    @cached_property
    def places(self) -> list[Place]:
        return [Place(name, (a, b), (a, b)) for _, name, a, b, _ in self.lexicon.rows()]

    @property
    def counts(self) -> dict[str, float]:
        return {
            "recordings": len(self.corpus.recordings),
            "speakers": len(self.corpus.speakers),
            "utterances": len(self.corpus.utterances),
            "speech_seconds": round(self.corpus.speech_seconds, 3),
            "matches": len(self.graph.edges),
            "clusters": len(self.lexicon.clusters),
            "fragments": len(self.lexicon),
            "unclustered": int((linked(self.graph) & (self.clusters == 0)).sum()),
        }


def source_marks(run: Run) -> set[str]:
    """Gives what the ledger knows a run's reports and exports by: its folder or its clusters."""
    place = [digest(run.folder.resolve())] if run.folder else []
    return {ownership.UNRECORDED, digest(format_clusters(run.lexicon)), *place}


def kept_frames(run: Run) -> Frames | None:
    if not isinstance(run.frames, Path):
        return run.frames
    frames = decode_frames(run.frames, run.step, run.record["options"]["features"]["name"])
    if len(frames) != len(run.corpus.utterances):
        raise InputError("these features are another run's.", run.frames / FRAMES)
    return frames


def _files(run: Run) -> dict[str, bytes]:
    corpus = run.corpus
    utterances = [(u.recording, u.start, u.end, u.channel) for u in corpus.utterances]
    files = {
        "clusters.csv": format_clusters(run.lexicon).encode(),
        "clusters.class": format_class_file(run.lexicon).encode(),
        "graph.npz": pack(
            {name: getattr(run.graph, name) for name in _GRAPH_ARRAYS}
            | {
                "clusters": run.clusters,
                "utterances": np.array(utterances, np.float64).reshape(-1, 4),
                "utterance_speakers": corpus.speaker_index,
            }
            | ({} if run.outlines is None else {"outlines": run.outlines.astype(np.float16)})
            | ({} if run.token_confidence is None else {"confidence": run.token_confidence})
        ),
    }
    if run.texts:
        files["texts.json"] = _TEXTS.dump_json(run.texts)
    if run.gold:
        arrays = {"tracks": np.array(run.gold.tracks, str)}
        for name in ("words", "phones"):
            tier = getattr(run.gold, name)
            arrays |= {f"{name}_{column}": getattr(tier, column) for column in _TIER_ARRAYS}
            arrays[f"{name}_labels"] = np.array(tier.labels, str)
        files["gold.npz"] = pack(arrays)
        files["scores.json"] = f"{json.dumps(run.scores, indent=1)}\n".encode()
    return files


def _hashes(files: dict[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def adopt(folder: Path) -> None:
    """Lists a run's files in the ledger if that lacks them, as in format 1 or after a copy. The
    tables are made again from the graph, so that an edited one is not taken for ours."""
    if "run" in ownership.read_ledger(folder).files:
        return
    with suppress(InputError):
        made = _hashes(_files(load_run(folder)))
        opened = [n for n in FILES if not n.startswith("clusters") and (n in made or n == MANIFEST)]
        hashes = made | {name: file_hash(folder / name) for name in opened}
        hashes |= {
            f"{FRAMES}/{file.name}": file_hash(file) for file in (folder / FRAMES).glob("*.npz")
        }
        # Format 1 left the spaces in a class file's names.
        spaced = format_class_file(load_run(folder).lexicon, one_field=False).encode()
        if (file := folder / "clusters.class").is_file() and file.read_bytes() == spaced:
            hashes |= _hashes({file.name: spaced})
        ownership.adopt(folder, "run", hashes)
        if (page := folder / REPORT).is_file() and PAGE_MARK.encode() in page.read_bytes()[:400]:
            ownership.adopt(folder, f"report {REPORT}", {REPORT: file_hash(page)})


def require_room(folder: Path, force: bool) -> None:
    """Raises unless writing a run into the folder loses nothing."""
    ownership.finish_writing(folder)
    adopt(folder)
    ownership.require_room(folder, "run", FILES, (), force)


def _remove_exports(folder: Path, marks: set[str]) -> None:
    changed = []
    for place in (folder, *filter(Path.is_dir, folder.iterdir())):
        if (place / ownership.LEDGER).exists() and (
            place == folder or not (place / MANIFEST).exists()
        ):
            changed += ownership.remove(place, (*EXPORTS, "report"), marks)
            with suppress(OSError):
                place.rmdir()
    if changed:
        warn(f"These edited files are kept, but show the run that was replaced: {some(changed)}.")


def save_run(run: Run, folder: Path) -> None:
    """The folder must be held, and `require_room` must have passed."""
    files, corpus = _files(run), run.corpus
    manifest = {
        "producer": "pywordseg",
        "files": list(files),
        "format": FORMAT,
        "hashes": _hashes(files),
        "keeps_frames": run.frames is not None,
        **run.record,
        "counts": run.counts,
        "frame_step": run.step,
        "speakers": corpus.speakers,
        "recordings": [r._asdict() | {"path": str(r.path)} for r in corpus.recordings],
        "words": {cluster: word.model_dump(mode="json") for cluster, word in run.words.items()},
    }
    files[MANIFEST] = f"{json.dumps(manifest, indent=1)}\n".encode()
    replaced: set[str] = set()
    with suppress(InputError):
        replaced = source_marks(load_run(folder))
    kept = encode_frames(frames) if (frames := kept_frames(run)) is not None else ()
    ownership.write_files(folder, "run", chain(kept, files.items()), (), force=True)
    if replaced:
        _remove_exports(folder, replaced)


def _load_gold(path: Path) -> Alignment:
    with np.load(path) as arrays:
        words, phones = (
            Tier(
                **{column: arrays[f"{name}_{column}"] for column in _TIER_ARRAYS},
                labels=tuple(arrays[f"{name}_labels"].tolist()),
            )
            for name in ("words", "phones")
        )
        return Alignment(tuple(map(tuple, arrays["tracks"].tolist())), words, phones)


def _read_manifest(folder: Path) -> tuple[_Manifest, dict[str, Any]]:
    """Gives the checked parts of run.json, and the record of how the run was made."""
    try:
        record = json.loads((folder / MANIFEST).read_bytes())
        if (version := record.pop("format")) > FORMAT:
            raise InputError(f"{folder} has format {version}, which needs a newer pywordseg.")
        manifest = _Manifest.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        cause = "it is not the JSON of a run"
    else:
        layout = (
            "producer",
            "files",
            "hashes",
            "keeps_frames",
            "counts",
            "frame_step",
            "speakers",
            "recordings",
            "words",
        )
        return manifest, {key: value for key, value in record.items() if key not in layout}
    raise InputError(
        f"this file is damaged ({cause}). Run again, with a new --out.", folder / MANIFEST
    )


def _load(folder: Path) -> Run:
    manifest, record = _read_manifest(folder)
    foreign = "is damaged, or is not the one that this run wrote. Run again, with a new --out."
    for name in manifest.hashes.keys() & {"graph.npz", "gold.npz"}:
        if file_hash(folder / name) != manifest.hashes[name]:
            raise InputError(f"this file {foreign}", folder / name)
    with np.load(folder / "graph.npz") as arrays:
        graph = MatchGraph(*(arrays[name] for name in _GRAPH_ARRAYS))
        clusters = arrays["clusters"]
        outlines = arrays["outlines"].astype(np.float32) if "outlines" in arrays else None
        confidence = arrays.get("confidence")
        rows = zip(arrays["utterances"].tolist(), arrays["utterance_speakers"], strict=True)
    utterances = [
        Utterance(int(recording), start, end, manifest.speakers[speaker], int(channel))
        for (recording, start, end, channel), speaker in rows
    ]
    corpus = Corpus(tuple(manifest.recordings), tuple(utterances))
    gold = _load_gold(folder / "gold.npz") if "gold.npz" in manifest.files else None
    scores = json.loads((folder / "scores.json").read_bytes()) if gold else None
    has_texts = (texts := folder / "texts.json").name in manifest.files and texts.exists()
    run = Run(
        corpus,
        graph,
        manifest.frame_step,
        clusters,
        record,
        gold,
        scores,
        folder,
        manifest.words,
        outlines,
        folder if (folder / FRAMES).is_dir() and manifest.keeps_frames else None,
        confidence,
        _TEXTS.validate_json(texts.read_bytes()) if has_texts else (),
    )
    # Format 1 has no hashes.
    counted = ("utterances", "speech_seconds", "matches", "clusters", "fragments")
    if any(run.counts[name] != manifest.counts[name] for name in counted) or any(
        u.recording >= len(corpus.recordings) for u in utterances
    ):
        raise InputError(f"this file {foreign}", folder / "graph.npz")
    return run


def load_run(folder: str | PathLike[str]) -> Run:
    """Opens a run folder. It needs neither the audio nor the gold files."""
    folder = Path(folder)
    try:
        ownership.finish_writing(folder)
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a run folder: it has no {MANIFEST}.")
        return _load(folder)
    except OSError as error:
        raise InputError(
            f"this cannot be read: {error.strerror}.", Path(error.filename or folder)
        ) from None
    except ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile:
        message = "its graph.npz, gold.npz or scores.json is damaged, or is another run's."
        raise InputError(f"{message} Run again, with a new --out.", folder) from None
