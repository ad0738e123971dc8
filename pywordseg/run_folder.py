"""A finished run, and the folder that stores it. docs/run-folder.md describes the format."""

import json
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import output
from .clustering import to_lexicon
from .data import Alignment, Corpus, Ints, Lexicon, MatchGraph, Recording, Tier, Utterance
from .errors import InputError
from .formats.class_file import format_class_file
from .formats.table import format_clusters
from .interfaces import Scores
from .work import pack

FORMAT = 1
FILES = ("clusters.csv", "clusters.class", "graph.npz", "scores.json", "gold.npz")
REPORT = "report.html"
_GRAPH_ARRAYS = ("fragments", "edges", "distortion", "similarity")
_TIER_ARRAYS = ("track", "start", "end", "label")


@dataclass(frozen=True, eq=False)
class Run:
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
    labels: dict[int, str] = field(default_factory=dict)
    """A listener's names for clusters."""

    @cached_property
    def lexicon(self) -> Lexicon:
        return to_lexicon(self.corpus, self.graph.fragments, self.clusters, self.step)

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
            "unclustered": len(self.clusters) - len(self.lexicon),
        }


def save_run(run: Run, folder: Path) -> None:
    """The folder must be held."""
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
        ),
    }
    if run.gold:
        arrays = {"tracks": np.array(run.gold.tracks, str)}
        for name in ("words", "phones"):
            tier = getattr(run.gold, name)
            arrays |= {f"{name}_{column}": getattr(tier, column) for column in _TIER_ARRAYS}
            arrays[f"{name}_labels"] = np.array(tier.labels, str)
        files["gold.npz"] = pack(arrays)
        files["scores.json"] = f"{json.dumps(run.scores, indent=1)}\n".encode()
    manifest = {
        "format": FORMAT,
        **run.record,
        "counts": run.counts,
        "frame_step": run.step,
        "speakers": corpus.speakers,
        "recordings": [r._asdict() | {"path": str(r.path)} for r in corpus.recordings],
    }
    output.publish(folder, files, manifest)
    if output.is_own_page(folder / REPORT):
        (folder / REPORT).unlink()  # it shows the run that was replaced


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


def _load(folder: Path) -> Run:
    record = json.loads((folder / output.MANIFEST).read_bytes())
    if (version := record.pop("format")) > FORMAT:
        raise InputError(f"{folder} has format {version}, which needs a newer pywordseg.")
    files, speakers, step = record.pop("files"), record.pop("speakers"), record.pop("frame_step")
    recordings = [Recording(**r | {"path": Path(r["path"])}) for r in record.pop("recordings")]
    del record["producer"], record["counts"]
    with np.load(folder / "graph.npz") as arrays:
        graph = MatchGraph(*(arrays[name] for name in _GRAPH_ARRAYS))
        clusters = arrays["clusters"]
        rows = zip(arrays["utterances"].tolist(), arrays["utterance_speakers"], strict=True)
    utterances = [
        Utterance(int(recording), start, end, speakers[speaker], int(channel))
        for (recording, start, end, channel), speaker in rows
    ]
    corpus = Corpus(tuple(recordings), tuple(utterances))
    gold = _load_gold(folder / "gold.npz") if "gold.npz" in files else None
    scores = json.loads((folder / "scores.json").read_bytes()) if gold else None
    return Run(corpus, graph, step, clusters, record, gold, scores, folder)


def load_run(folder: str | PathLike[str]) -> Run:
    """Opens a run folder. It needs neither the audio nor the gold files."""
    folder = Path(folder)
    try:
        output.finish_publishing(folder)
        if not (folder / output.MANIFEST).is_file():
            raise InputError(f"{folder} is not a run folder: it has no {output.MANIFEST}.")
        return _load(folder)
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"The run in {folder} is damaged: {error!r}.") from None
