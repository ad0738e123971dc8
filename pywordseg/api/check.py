"""Looks a corpus over."""

from collections.abc import Mapping
from typing import Any, Unpack

from ..corpus.survey import Survey
from ..plugin.stage import Choice
from ..stages.settings import resolve
from . import pipeline
from .keywords import RunKeywords
from .paths import Paths, StrPath
from .workspace import working


def check(
    corpus: Paths,
    *,
    gold: Paths = (),
    features: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    config: StrPath | None = None,
    **keywords: Unpack[RunKeywords],
) -> Survey:
    """Lists what `run` would use and skip, and every problem. Each argument is as in `run`."""
    settings = resolve({"features": features}, (), keywords, options or {}, config)
    with working(settings.general, progress=False) as context:
        return pipeline.survey(pipeline.inputs_of(corpus, gold), settings, context, False).survey
