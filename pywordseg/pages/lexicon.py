"""The page on which people hear and name a run's clusters."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import media, output
from ..clustering import centrality, lexicon_order
from ..errors import OptionError, OutputError
from ..formats.table import format_clusters
from ..labels import marks_by_row, read_labels
from ..paths import Paths, StrPath, as_paths
from ..pipeline import DEMO
from ..run_folder import REPORT, Run
from ..settings import General
from ..stored import gold_of, labels_file, opened
from ..summary import summarise
from ..workplace import working
from . import page, pictures, sound

AUDIO_MINUTES = 30.0
MOST_AUDIO_MINUTES = 600


def _contents(run: Run) -> dict[str, Any]:
    """What any report shows. No option and no warning is among it: those hold paths."""
    corpus, lexicon, options = run.corpus, run.lexicon, run.record["options"]
    summaries = summarise(lexicon, run.gold, lexicon.clusters)
    recordings = {recording.id: k for k, recording in enumerate(corpus.recordings)}
    speakers = {speaker: k for k, speaker in enumerate(corpus.speakers)}
    return {
        "id": hashlib.sha256(format_clusters(lexicon).encode()).hexdigest()[:16],
        "name": run.folder.resolve().name if run.folder else "run",
        "synthetic": all(r.path and r.path.parent == DEMO for r in corpus.recordings),
        "method": [options[stage]["name"] for stage in ("features", "matcher", "clusterer")],
        "counts": run.counts,
        "gold": run.gold is not None,
        "recordings": [(r.id, r.duration) for r in corpus.recordings],
        "speakers": corpus.speakers,
        "clusters": [
            (s.cluster, s.size, s.speakers, s.duration, s.word, s.purity, s.partial)
            for s in summaries
        ],
        "fragments": [
            (recordings[f.recording], f.start, f.end, speakers[f.speaker], f.transcript)
            for summary in summaries
            for f in summary.fragments
        ],
        "context": sound.CONTEXT,
    }


def _sound_and_pictures(run: Run, minutes: float, folders: Paths) -> dict[str, Any]:
    stretches = media.stretches_of(run.lexicon, sound.CONTEXT)
    merit = centrality(run.clusters, run.graph)[lexicon_order(run.graph.fragments, run.clusters)]
    matches = pictures.best_matches(run)
    shown = [row for pair in matches.values() for row in pair]
    merit[shown] += merit.max(initial=0)
    chosen = sound.choose(run.lexicon, stretches, merit, 60 * minutes)
    with working(General(), progress=False) as context:
        wanted = [stretch.recording for stretch in (*chosen, *(stretches[row] for row in shown))]
        files = media.locate(run.corpus, wanted, as_paths(folders), context)
        return sound.embed(files, chosen, stretches, context)._asdict() | {
            "pictures": pictures.draw(run, matches, files, context)
        }


def report(
    source: Run | StrPath,
    out: StrPath | None = None,
    *,
    gold: Paths = (),
    labels: StrPath | None = None,
    audio: Paths = (),
    audio_minutes: float = AUDIO_MINUTES,
) -> Path:
    """Writes the page, by default into the run's folder. `audio` is where the recordings are
    now, if they have moved. With `audio_minutes` of 0, nothing made from the sound is in it."""
    run = opened(source)
    run = replace(run, gold=gold_of(run, gold))
    if not 0 <= audio_minutes <= MOST_AUDIO_MINUTES:
        raise OptionError(f"A report can hold from 0 to {MOST_AUDIO_MINUTES} minutes of audio.")
    if not (out or run.folder):
        raise OptionError("This run has no folder, so say where its report goes.")
    path = Path(out or run.folder or "")
    path = path / REPORT if path.is_dir() else path
    if os.path.lexists(path) and not output.is_own_page(path):
        raise OutputError(f"{path} is not a report, and would be lost. Choose another --out.")
    data = _contents(run) | {"chunks": [], "places": [], "seconds": 0, "pictures": {}}
    saved = labels_file(run, labels)
    marks = marks_by_row(run, read_labels(saved)) if saved else {}
    data["marks"] = {row: (mark.label, mark.rejected) for row, mark in marks.items()}
    if audio_minutes and media.has_audio(run.corpus):
        data |= _sound_and_pictures(run, audio_minutes, audio)
    scripts = ("marks.js", "sound.js", "drawing.js", "lexicon.js")
    text = page.render(f"{data['name']} - pywordseg", page.asset("lexicon.html"), scripts, data)
    output.replace_file(path, text.encode(errors="replace"))
    return path
