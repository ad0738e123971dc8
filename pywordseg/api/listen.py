"""Extracts a corpus's features."""

from collections.abc import Mapping
from typing import Any, Unpack

from ..data import Corpus, Frames
from ..plugin.stage import Choice
from ..stages.settings import resolve
from . import pipeline
from .keywords import CorpusKeywords
from .paths import Paths
from .workspace import working


def listen(
    corpus: Paths,
    features: Choice | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    **keywords: Unpack[CorpusKeywords],
) -> tuple[Corpus, Frames]:
    """Gives a corpus's utterances and their normalised features, as a matcher gets them. The
    arguments are those of `run`."""
    settings = resolve({"features": features}, (), keywords, options or {}, None)
    with working(settings.general, progress=False) as context:
        surveyed = pipeline.open_corpus(pipeline.inputs_of(corpus), settings, context)
        speech, _ = pipeline.extract(surveyed, settings, context)
        return speech.corpus, pipeline.normalise(speech, settings, context).frames
