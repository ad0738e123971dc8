"""The page on which people hear, name and correct a run's clusters."""

from collections.abc import Sequence
from typing import Any

from ..data import Text
from ..results.labels import identity
from ..results.reviewed import Reviewed
from ..scoring.cluster_table import summarise
from ..scoring.suggestions import suggest
from ..storage.checksums import digest
from . import page
from .sound import CONTEXT

SCRIPTS = (
    *("word_list.js", "labels_file.js", "storage.js", "edits.js", "sound.js", "spectra.js"),
    *("elements.js", "drawing.js", "filter.js", "list.js", "cards.js", "edges.js", "picker.js"),
    "lexicon.js",
)


def contents(
    reviewed: Reviewed, texts: Sequence[Text], nearest: dict[int, list[int]], synthetic: bool
) -> dict[str, Any]:
    """Gives all but the sound. No option and no warning is among it: those hold paths."""
    run = reviewed.run
    corpus, lexicon, options = run.corpus, run.lexicon, run.record["options"]
    summaries = summarise(lexicon, run.gold, lexicon.clusters)
    forms, glosses = (suggest(lexicon, texts, kind) for kind in ("transcription", "translation"))
    clusters = [
        {
            "number": s.cluster,
            "size": s.size,
            "near": nearest.get(s.cluster, []),
            "word": f"[{s.word}]" if s.partial else s.word,
            "purity": s.purity,
            "tagged": run.words[s.cluster].id if s.cluster in run.words else None,
            "form": forms.get(s.cluster),
            "gloss": glosses.get(s.cluster),
        }
        for s in summaries
    ]
    fragments = (fragment for summary in summaries for fragment in summary.fragments)
    columns = lexicon.utterance.tolist(), fragments, run.row_confidence.round(2).tolist()
    speakers = corpus.speaker_index.tolist()
    return {
        "id": digest(sorted(recording.sha256 for recording in corpus.recordings))[:8],
        "name": run.folder.resolve().name if run.folder else "run",
        "synthetic": synthetic,
        "method": [*{options[stage]["name"]: 0 for stage in ("features", "matcher", "clusterer")}],
        "counts": run.counts,
        "gold": run.gold is not None,
        "recordings": [(r.id, r.duration, identity(r).model_dump()) for r in corpus.recordings],
        "speakers": corpus.speakers,
        "utterances": [
            (u.recording, round(u.start, 3), round(u.end, 3), speaker, u.channel)
            for u, speaker in zip(corpus.utterances, speakers, strict=True)
        ],
        "clusters": [{k: v for k, v in own.items() if v is not None} for own in clusters],
        "lastCluster": max([0, *lexicon.clusters, *run.words]),
        "fragments": [
            (utterance, f.start, f.end, f.transcript, confidence)
            for utterance, f, confidence in zip(*columns, strict=True)
        ],
        "texts": texts,
        "labels": reviewed.word_list.to_json(),
        "context": CONTEXT,
        "served": False,
        "chunks": [],
        "held": [],
        "seconds": 0,
        "pictures": {},
    }


def render(data: dict[str, Any]) -> bytes:
    title, body = f"{data['name']} - pywordseg", page.asset("lexicon.html")
    return page.render(title, body, SCRIPTS, data, data["served"]).encode(errors="replace")
