import json
import os
import subprocess
import sys
from dataclasses import replace
from typing import ClassVar, get_type_hints

import numpy as np
import pytest
from synthetic import DEMO, built_in

import pywordseg
from pywordseg import MatchGraph, Plugin, PluginError
from pywordseg.stages.settings import General
from pywordseg.testing import check_plugin

SCENE = DEMO / "3-toys.ogg"
MINE = '''
import numpy as np
from pywordseg import Plugin

class Buckets(Plugin):
    """Deals fragments out."""

    count: int = 2
    """How many clusters."""

    def cluster(self, graph, context):
        return np.arange(len(graph.fragments)) % self.count
'''


def install(folder, package, **clusterers):
    """What pip would leave behind."""
    info = folder / f"{package}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n", "utf-8"
    )
    lines = [f"{name} = {target}" for name, target in clusterers.items()]
    (info / "entry_points.txt").write_text("\n".join(["[pywordseg.clusterers]", *lines]), "utf-8")
    return {"PYTHONPATH": str(folder)}


def test_a_third_partys_plugin_works_beside_a_broken_one(cli, tmp_path):
    (tmp_path / "mine.py").write_text(MINE, "utf-8")
    env = install(tmp_path, "mine", buckets="mine:Buckets", broken="missing:Thing")
    assert "broken" in cli("plugins", env=env).stdout
    assert "How many clusters." in cli("plugins", "buckets", env=env).stdout
    done = cli(
        "run", SCENE, "--clusterer", "buckets", "--set", "clusterer.count=3", "--json", env=env
    )
    assert json.loads(done.stdout)["clusters"] == 3
    assert "'broken' (package mine)" in cli("plugins", "--check", env=env, status=2).stderr


def test_two_plugins_of_one_name_name_both_packages(cli, tmp_path):
    env = install(tmp_path, "rival", **{"newman-ratio": "rival:Thing"})
    message = cli("run", SCENE, "--clusterer", "newman-ratio", env=env, status=2).stderr
    assert "rival" in message
    assert "pywordseg-speech" in message


def test_every_built_in_loads_and_documents_its_options():
    for info in pywordseg.plugins():
        described = info.describe()
        assert described["description"]
        assert info.kind == "presets" or all(o["help"] for o in described["options"].values())


GRAPH = MatchGraph(np.array([[0, 0, 9], [1, 0, 9]]), np.array([[0, 1]]), np.ones(1), np.ones(1))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (None, "gave a NoneType"),
        (replace(GRAPH, edges=np.array([[0, 2]])), "fragment that does not exist"),
        (replace(GRAPH, edges=np.array([0, 1])), "shape"),
        (replace(GRAPH, similarity=np.array([np.nan])), "NaN"),
        (replace(GRAPH, fragments=np.array([[0, 0, 9], [1, 0, 10**9]])), "outside its utterance"),
        (replace(GRAPH, fragments=np.array([[0, 0, 9], [-1, 0, 9]])), "utterance that does not"),
    ],
)
def test_a_matcher_that_breaks_its_contract_is_named(graph, message):
    class Faulty(Plugin):
        def match(self, frames, context):
            return graph

    with pytest.raises(PluginError, match=f"'Faulty'.*{message}"):
        pywordseg.run(SCENE, matcher=Faulty())


@pytest.mark.parametrize(
    ("extract", "message"),
    [
        (lambda count: np.full((count, 3), np.nan), "NaN"),
        (lambda count: np.ones(count), "shape"),
        (lambda count: np.ones((2 * count, 3)), "though its step is"),
        (lambda count: count / 0, "raised ZeroDivisionError"),
    ],
)
def test_features_that_break_their_contract_are_named(extract, message):
    class Faulty(Plugin):
        step: float = 0.01

        def extract(self, clip):
            return extract(len(clip.samples) // 160)

    with pytest.raises(PluginError, match=f"'Faulty'.*{message}"):
        pywordseg.run(SCENE, features=Faulty())


@pytest.mark.parametrize("name", built_in())
def test_the_built_ins_keep_their_contracts(name, tmp_path):
    options = {}
    if name == "precomputed":
        np.save(tmp_path / "3-toys.npy", np.random.default_rng(0).random((9000, 4)))
        options = {"path": tmp_path}
    assert check_plugin(name, options) is None


class Fickle(Plugin):
    """Ignores the seed."""

    def cluster(self, graph, context):
        return np.random.default_rng().integers(9, size=len(graph.fragments))


class Meddling(Plugin):
    """Writes to its input."""

    def cluster(self, graph, context):
        graph.similarity[:] = 1
        return graph.fragments[:, 0]


class Brittle(Plugin):
    """Needs two utterances."""

    def match(self, frames, context):
        return pywordseg.conflate([[0, 0, 1]], [[1, 0, 1]], [1])


@pytest.mark.parametrize(
    ("plugin", "message"),
    [(Fickle, "different results"), (Meddling, "read-only"), (Brittle, "given one utterance")],
)
def test_the_checks_catch_broken_promises(plugin, message):
    with pytest.raises(PluginError, match=message):
        check_plugin(plugin())


def test_a_class_in_the_current_folder_needs_no_installing(cli, tmp_path):
    (tmp_path / "mine.py").write_text(MINE, "utf-8")
    command = [
        # As with the command itself, the current folder is not on the path.
        *(sys.executable, "-P", "-m", "pywordseg"),
        "run",
        SCENE,
        "--clusterer=mine:Buckets",
    ]
    subprocess.run([*command, "--set=clusterer.count=3", "--out=run"], cwd=tmp_path, check=True)
    assert json.loads(cli("cluster", "run", "--json").stdout)["clusters"] == 3
    assert "no attribute" in cli("run", SCENE, "--matcher=mine:Missing", status=2).stderr


class Bands(Plugin):
    """Gives its process's id in the last column."""

    step: ClassVar[float] = 0.01
    helper_processes: ClassVar[bool] = True

    def extract(self, clip):
        frames = clip.samples[: len(clip.samples) // 160 * 160].reshape(-1, 160)
        return np.column_stack(
            [abs(np.fft.rfft(frames))[:, :9], np.full(len(frames), os.getpid() % 999)]
        )


class Scored(Bands):
    def normalise(self, frames, context):
        return pywordseg.z_scores(frames, context)


def test_normalise_may_give_the_values_alone():
    frames = pywordseg.listen(SCENE, Scored())[1]
    values = frames.values[frames.speech, :9]
    np.testing.assert_allclose(values.std(axis=0), 1, atol=1e-3)


def test_a_third_partys_features_get_helper_processes(monkeypatch):
    monkeypatch.setattr("pywordseg.stages.frontend.assemble.SECONDS_PER_PROCESS", 1)
    assert len(set(pywordseg.listen(DEMO, Bands(), threads=2)[1].values[:, -1])) == 2


@pytest.mark.parametrize(
    ("wrong", "right"), [("normalize", "normalise"), ("finger_print", "fingerprint")]
)
def test_a_misspelt_optional_part_is_an_error(wrong, right):
    misspelt = type("Misspelt", (Bands,), {wrong: lambda *_: None, "__module__": __name__})
    with pytest.raises(PluginError, match=f"'{wrong}'.*Rename it '{right}'"):
        pywordseg.listen(SCENE, misspelt())


def test_the_keywords_are_those_that_a_run_takes():
    assert set(get_type_hints(pywordseg.RunKeywords)) == set(General.model_fields) - {"evaluators"}
