"""The page on which people hear and name a run's clusters."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import OptionError
from ..formats.table import format_clusters
from ..graph import centrality, lexicon_order
from ..pages import page, pictures, sound
from ..results import clips
from ..results.labels import Mark, identity, marks_by_row, read_labels
from ..results.run import REPORT, Run, adopt, source_marks
from ..scoring.cluster_table import summarise
from ..spans import Cover
from ..stages.settings import General
from ..storage import ownership
from .finished_run import gold_of, labels_file, opened
from .paths import Paths, StrPath, as_paths
from .pipeline import DEMO
from .workspace import working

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
        "recordings": [(r.id, r.duration, identity(r).model_dump()) for r in corpus.recordings],
        "speakers": corpus.speakers,
        "clusters": [
            (
                s.cluster,
                s.size,
                s.speakers,
                s.duration,
                s.word,
                s.purity,
                s.partial,
                round(float(run.confidence[s.cluster]), 2),
            )
            for s in summaries
        ],
        "fragments": [
            (recordings[f.recording], f.start, f.end, speakers[f.speaker], f.transcript)
            for summary in summaries
            for f in summary.fragments
        ],
        "context": sound.CONTEXT,
    }


def _audible(run: Run, rejected: list[Mark]) -> sound.Audible:
    """Gives the sound that may leave this machine: the run's utterances, less what was rejected."""
    banned: dict[str, Cover] = defaultdict(Cover)
    for mark in rejected:
        banned[mark.recording].add((mark.start, mark.end))
    audible: sound.Audible = defaultdict(Cover)
    for u in run.corpus.utterances:
        for span in banned[run.corpus.recordings[u.recording].id].gaps((u.start, u.end)):
            audible[u.recording, u.channel].add(span)
    return audible


def _sound_and_pictures(
    run: Run, marks: list[Mark], by_row: dict[int, Mark], minutes: float, folders: Paths
) -> dict[str, Any]:
    rows, rejected = list(run.lexicon.rows()), {row for row in by_row if by_row[row].rejected}
    spans = [Mark(recording=rows[k][1], start=rows[k][2], end=rows[k][3]) for k in rejected]
    audible = _audible(run, spans + [mark for mark in marks if mark.rejected])
    stretches = clips.stretches_of(run.lexicon, sound.CONTEXT)
    merit = centrality(run.clusters, run.graph)[lexicon_order(run.graph.fragments, run.clusters)]
    matches = pictures.best_matches(run, rejected)
    shown = [row for pair in matches.values() for row in pair]
    merit[shown] += merit.max(initial=0)
    chosen = sound.choose(run.lexicon, stretches, merit, rejected, 60 * minutes)
    with working(General(), progress=False) as context:
        wanted = [stretch.recording for stretch in (*chosen, *(stretches[row] for row in shown))]
        files = clips.locate(run, wanted, as_paths(folders), context)
        embedded = sound.embed(files, chosen, stretches, audible, context)
        drawn = pictures.draw(run, matches, files, audible, context)
    for row in rejected:
        embedded.places[row] = None
    return embedded._asdict() | {"pictures": drawn}


def report(
    source: Run | StrPath,
    out: StrPath | None = None,
    *,
    gold: Paths = (),
    labels: StrPath | None = None,
    audio: Paths = (),
    audio_minutes: float = AUDIO_MINUTES,
    force: bool = False,
) -> Path:
    """Writes the page on which to play and name a run's clusters, and gives its path.

    Args:
        source: A run or its folder.
        out: The file to write. The default is report.html in the run's folder.
        gold: The default is the run's.
        labels: A file that the report saved. The default is the run's labels.json.
        audio: Where the recordings are now, if they have moved.
        audio_minutes: The most audio to embed. With 0, nothing made from the sound is in the page.
        force: Replace a report of another run.
    """
    run = opened(source)
    run = replace(run, gold=gold_of(run, gold))
    if not 0 <= audio_minutes <= MOST_AUDIO_MINUTES:
        raise OptionError(f"A report can hold from 0 to {MOST_AUDIO_MINUTES} minutes of audio.")
    if not (out or run.folder):
        raise OptionError("This run has no folder, so say where its report goes.")
    path = Path(out or run.folder or "")
    path = path / REPORT if path.is_dir() else path
    if run.folder and path.absolute() == (run.folder / REPORT).absolute():
        adopt(run.folder)
    ownership.require_room(
        path.parent, f"report {path.name}", [path.name], source_marks(run), force
    )
    data = _contents(run) | {"chunks": [], "places": [], "seconds": 0, "pictures": {}}
    saved = labels_file(run, labels)
    marks = read_labels(saved, run) if saved else []
    by_row = marks_by_row(run, marks)
    data["marks"] = {row: (mark.label, mark.rejected) for row, mark in by_row.items()}
    if audio_minutes and clips.has_audio(run.corpus):
        data |= _sound_and_pictures(run, marks, by_row, audio_minutes, audio)
    scripts = ("marks.js", "sound.js", "drawing.js", "lexicon.js")
    text = page.render(f"{data['name']} - pywordseg", page.asset("lexicon.html"), scripts, data)
    ownership.write_file(path, "report", text.encode(errors="replace"), source_marks(run), force)
    return path
