"""The docs' examples run as they are printed."""

import re
from pathlib import Path

from synthetic import DEMO

import pywordseg

DOCS = Path(__file__).parents[1] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("usage.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 4


def test_the_config_example(tmp_path):
    (tmp_path / "config.toml").write_text(example("usage.md", "toml"))
    used = pywordseg.run(DEMO, config=tmp_path / "config.toml").record["options"]
    assert (used["matcher"]["window"], used["clusterer"]["name"]) == (5, "newman-difference")


def test_the_plugin_example(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(example("plugins.md", "python"))
    monkeypatch.syspath_prepend(tmp_path)
    from mine import BestPairs

    run = pywordseg.run(DEMO, clusterer=BestPairs())
    assert {summary.size for summary in pywordseg.show(run)} == {2}


def test_the_listening_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("listening.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 3
    assert len(list((tmp_path / "grids").glob("*.TextGrid"))) == 5


def test_the_transcripts_example(capsys):
    exec(example("transcripts.md", "python"), {})
    assert capsys.readouterr().out.splitlines()[-1].replace(" ", "") == "siD6dOgi"
