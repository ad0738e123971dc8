"""Plays and draws a run's clusters, for notebooks and papers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .. import plots
from ..errors import InputError, OptionError
from ..pages import pictures, sound
from ..parallel.context import Context
from ..results import clips, notebook
from ..results.reviewed import Reviewed
from ..results.run import Run
from .finished_run import require_cluster, reviewed
from .paths import Paths, StrPath, as_paths

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEADING = 20


@dataclass(frozen=True)
class Sound:
    """It plays in Jupyter. `wav` is the contents of a WAV file."""

    wav: bytes = field(repr=False)

    def _repr_html_(self) -> str:
        return notebook.player(self.wav)


def _require_plots() -> None:
    if not plots.can_plot():
        raise OptionError(plots.MISSING)


def _files(run: Run, stretches: Iterable[clips.Stretch], audio: Paths) -> clips.Files:
    if not clips.has_audio(run.corpus):
        raise InputError("This run was made from features alone, so it has no sound.")
    return clips.locate(run, (s.recording for s in stretches), as_paths(audio), Context())


def _typical(source: Reviewed, cluster: int, most: int) -> list[clips.Stretch]:
    require_cluster(source, cluster)
    if most < 1:
        raise OptionError("most must be at least 1.")
    return clips.stretches_of(source.lexicon, rows=source.best_rows(cluster)[:most])


def play(source: Run | StrPath, cluster: int, *, most: int = 12, audio: Paths = ()) -> Sound:
    """Gives a cluster's most typical fragments in turn. `audio` is where the recordings are now."""
    words = reviewed(source, None)
    files = _files(words.run, _typical(words, cluster, most), audio)
    return Sound(notebook.cluster_sound(words, cluster, most, files))


def plot_cluster(
    source: Run | StrPath, cluster: int, *, most: int = 12, audio: Paths = ()
) -> "Figure":
    """Draws the spectrograms of a cluster's most typical fragments, as a matplotlib figure."""
    _require_plots()
    from ..plots.clusters import spectrograms

    words = reviewed(source, None)
    own, recordings = _typical(words, cluster, most), words.run.corpus.recordings
    sounds = clips.read_stretches(_files(words.run, own, audio), own, lambda _, s: s, Context())
    names = [f"{recordings[s.recording].id[-22:]} {s.start:.2f}" for s in own]
    return spectrograms(words.name(cluster), sounds, names)


def plot_match(source: Run | StrPath, cluster: int, *, audio: Paths = ()) -> "Figure":
    """Draws the distance matrix and the path of a cluster's best match. Darker is nearer."""
    _require_plots()
    from ..plots.clusters import match

    words = reviewed(source, None)
    require_cluster(words, cluster)
    run, best = words.run, pictures.best_matches(words.run, words.dropped, [cluster])
    if not best:
        raise OptionError(f"Cluster {cluster} has no match between two of its fragments.")
    files = _files(run, clips.stretches_of(run.lexicon, rows=best[cluster]), audio)
    drawn = pictures.draw(run, best, files, sound.utterance_covers(run.corpus, {}), Context())
    names = [run.places[row].recording for row in best[cluster]]
    return match(words.name(cluster), drawn[cluster], names)


def plot_timeline(source: Run | StrPath, clusters: Iterable[int] | None = None) -> "Figure":
    """Draws where clusters occur in time. The default is the leading 20."""
    _require_plots()
    from ..plots.clusters import timeline

    words = reviewed(source, None)
    wanted = list(words.lexicon.clusters)[:LEADING] if clusters is None else list(clusters)
    for cluster in wanted or [1]:
        require_cluster(words, cluster)
    return timeline(words.lexicon, {c: words.name(c) for c in wanted or [1]})
