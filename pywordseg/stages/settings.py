"""Turns a preset, a TOML file and the user's choices into configured plugins."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ..audio.vad import Vad
from ..corpus.selection import Names, Selection
from ..errors import OptionError
from ..formats.text import read_text
from ..parallel.threads import available_cores
from ..plugin import registry
from ..plugin.protocols import (
    Clusterer,
    Evaluator,
    Features,
    Matcher,
    PrefersFeatures,
    Preset,
)
from ..plugin.stage import Choice, Stage, configure, validated

DEFAULT_PRESET = "default"
# A config file may name these as their flags do.
PLURALS = {name: f"{name}s" for name in ("speaker", "tier", "silence", "evaluator")}
KIND_OF_STAGE = {"features": "features", "matcher": "matchers", "clusterer": "clusterers"}

Options = dict[str, dict[str, Any]]
"""Values by stage and then by option."""


class General(Selection):
    """The options that belong to no stage."""

    preset: str = DEFAULT_PRESET
    evaluators: Names = ()
    group_by: Literal["corpus", "speaker", "recording"] = "corpus"
    shuffle: bool = False
    threads: int = Field(default_factory=available_cores, ge=1, le=1024)
    seed: int = Field(0, ge=0, lt=2**31)


@dataclass(frozen=True)
class Settings:
    general: General
    speech: Vad
    features: Stage[Features]
    matcher: Stage[Matcher]
    clusterer: Stage[Clusterer]
    evaluators: tuple[Stage[Evaluator], ...]

    def record(self) -> dict[str, Any]:
        """Every resolved option."""
        return {
            **self.general.model_dump(mode="json"),
            "speech": self.speech.model_dump(mode="json"),
            **{stage: getattr(self, stage).record() for stage in KIND_OF_STAGE},
            "evaluators": [stage.record() for stage in self.evaluators],
        }


def by_stage(dotted: Mapping[str, Any]) -> Options:
    """Splits keys such as "matcher.window"."""
    options: Options = {}
    for key, value in dotted.items():
        stage, dot, name = key.partition(".")
        if not dot:
            raise OptionError(f"The option '{key}' needs its stage, as in matcher.{key}.")
        options.setdefault(stage, {})[name.replace("-", "_")] = value
    return options


def require_stages(options: Options, stages: Sequence[str]) -> None:
    for stage in sorted(options.keys() - set(stages)):
        raise OptionError(f"'{stage}' takes no options here. These do: {', '.join(stages)}.")


def configure_evaluators(
    choices: Sequence[Choice], options: Options
) -> tuple[Stage[Evaluator], ...]:
    """An evaluator's options go by its name, whether it is given by name or as an instance."""
    choices = [choices] if isinstance(choices, str) else choices
    names = [c if isinstance(c, str) else configure("evaluators", c, {}).name for c in choices]
    return tuple(
        configure("evaluators", choice, options.get(name, {}))
        for choice, name in zip(choices, names, strict=True)
    )


def _read_config(path: Path) -> tuple[dict[str, Any], Options]:
    try:
        config = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OptionError(f"{path} is not valid TOML: {error}.") from None
    tables = {
        stage: {name.replace("-", "_"): value for name, value in table.items()}
        for stage, table in config.items()
        if isinstance(table, dict) and stage != "offset"
    }
    for stage in KIND_OF_STAGE.keys() & (config.keys() - tables.keys()):
        tables[stage] = {"name": config[stage]}
    plain = {key.replace("-", "_"): value for key, value in config.items() if key not in tables}
    return {PLURALS.get(key, key): value for key, value in plain.items()}, tables


def resolve(
    choices: Mapping[str, Choice | None],
    evaluators: Sequence[Choice],
    general: Mapping[str, Any],
    dotted: Mapping[str, Any],
    config: str | PathLike[str] | None,
    taken: dict[str, bool] | None = None,
) -> Settings:
    """Arguments override the TOML file, which overrides the preset. Options that a preset or a
    file sets for a named plugin are dropped when another plugin takes its place. With `taken`, an
    option that its plugin lacks is no error, and each option is noted there with whether it was."""
    plain, tables = _read_config(Path(config)) if config else ({}, {})
    given = {key: value for key, value in general.items() if value not in (None, (), [])}
    common = validated(General, plain | given, "A run")
    preset: Preset = registry.find("presets", common.preset).load()
    layers = [by_stage(preset.options), tables, by_stage(dotted)]
    for stage in KIND_OF_STAGE:
        layers[0].setdefault(stage, {})["name"] = getattr(preset, stage)
        if choices.get(stage):
            layers[2].setdefault(stage, {})["name"] = choices[stage]

    options: Options = {}
    for layer in layers:
        for stage, values in layer.items():
            known = options.get(stage, {})
            replaced = "name" in values and values["name"] != known.get("name")
            # A file's options without a name are meant for whichever plugin is chosen.
            unnamed = {} if "name" in tables.get(stage, {}) else tables.get(stage, {})
            options[stage] = (unnamed if replaced else known) | values

    def build(stage: str) -> Stage[Any]:
        values = dict(options[stage])
        kind, choice = KIND_OF_STAGE[stage], values.pop("name")
        if taken is not None:
            model = registry.find(kind, choice).load() if isinstance(choice, str) else type(choice)
            fields = getattr(model, "model_fields", {})
            taken.update({f"{stage}.{name}": name in fields for name in values})
            values = {name: value for name, value in values.items() if name in fields}
        return configure(kind, choice, values)

    matcher = build("matcher")
    features_chosen = any("name" in layer.get("features", {}) for layer in layers[1:])
    meant_for = (
        matcher.plugin.features if isinstance(matcher.plugin, PrefersFeatures) else preset.features
    )
    if matcher.name != preset.matcher and not features_chosen and meant_for != preset.features:
        own = [layer.get("features", {}) for layer in layers[1:]]
        options["features"] = {**own[0], **own[1], "name": meant_for}
    scorers = configure_evaluators(evaluators or common.evaluators or preset.evaluators, options)
    require_stages(options, ["speech", *KIND_OF_STAGE, *(stage.name for stage in scorers)])
    speech = validated(Vad, options.get("speech", {}), "Speech detection")
    return Settings(common, speech, build("features"), matcher, build("clusterer"), scorers)
