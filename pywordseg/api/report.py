"""The page on which people hear and name a run's clusters, as one file."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import OptionError
from ..pages import lexicon, pictures, sound
from ..parallel.context import Context
from ..results import clips
from ..results.reviewed import Reviewed
from ..results.run import REPORT, Run, adopt, source_marks
from ..spans import Cover
from ..stages.settings import General
from ..storage import ownership
from .finished_run import gold_of, opened, reviewed, texts_of
from .nearest import nearest_clusters
from .paths import Paths, StrPath, as_paths
from .pipeline import is_demo
from .workspace import working

# This holds an hour of speech with the pauses around it.
AUDIO_MINUTES = 90.0
MOST_AUDIO_MINUTES = 600


def _audible(source: Reviewed) -> sound.Audible:
    """Gives the sound that may leave this machine: the run's utterances, less what was rejected."""
    banned: dict[str, Cover] = defaultdict(Cover)
    places = [token.place for token in source.word_list.tokens if token.rejected]
    for place in [*places, *(source.run.places[row] for row in source.dropped)]:
        for span in place[1:]:
            banned[place.recording].add(span)
    return sound.utterance_covers(source.run.corpus, banned)


def _sound_and_pictures(
    source: Reviewed, minutes: float, folders: Paths, context: Context
) -> dict[str, Any]:
    run, audible = source.run, _audible(source)
    matches = pictures.best_matches(run, source.dropped)
    chosen = sound.choose(source, 60 * minutes)
    shown = [run.lexicon.utterance[row] for pair in matches.values() for row in pair]
    wanted = [each.recording for each in (*chosen, *(run.corpus.utterances[k] for k in shown))]
    files = clips.locate(run, wanted, as_paths(folders), context)
    drawn = pictures.draw(run, matches, files, audible, context)
    return sound.embed(files, chosen, audible, context)._asdict() | {"pictures": drawn}


def report(
    source: Run | StrPath,
    out: StrPath | None = None,
    *,
    gold: Paths = (),
    labels: Paths | None = None,
    text: Paths = (),
    with_text: bool = False,
    audio: Paths = (),
    audio_minutes: float = AUDIO_MINUTES,
    force: bool = False,
) -> Path:
    """Writes the page on which to play and name a run's clusters, and gives its path.

    Args:
        source: A run or its folder.
        out: The file to write. The default is report.html in the run's folder.
        gold: The default is the run's.
        labels: Files of labels, which are merged. The default is the run's labels.json.
        text: Tables of untimed text to put in the page.
        with_text: Put the text of the run's annotations in the page.
        audio: Where the recordings are now, if they have moved.
        audio_minutes: The most audio to embed. With 0, nothing made from the sound is in the page.
        force: Replace a report of another run.
    """
    run = opened(source)
    run = replace(run, gold=gold_of(run, gold), texts=run.texts if with_text else ())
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
    corrected, texts = reviewed(run, labels), texts_of(run, text)
    with working(General(), progress=False) as context:
        data = lexicon.contents(corrected, texts, nearest_clusters(run, context), is_demo(run))
        if audio_minutes and clips.has_audio(run.corpus):
            data |= _sound_and_pictures(corrected, audio_minutes, audio, context)
    ownership.write_file(path, "report", lexicon.render(data), source_marks(run), force)
    return path
