"""The docs' examples run as they are printed."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from annotating import chat, write
from synthetic import DEMO, demo_speech, write_audio

import pywordseg

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_python_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("usage.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 4


def test_the_config_example(tmp_path):
    (tmp_path / "config.toml").write_text(example("usage.md", "toml"), "utf-8")
    used = pywordseg.run(DEMO, config=tmp_path / "config.toml").record["options"]
    assert (used["matcher"]["window"], used["clusterer"]["name"]) == (5, "newman-difference")


def test_the_plugin_example(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(example("plugins.md", "python"), "utf-8")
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


def test_the_sweep_and_online_examples(capsys):
    exec(example("sweeps.md", "python"), {})
    assert len(capsys.readouterr().out.splitlines()) == 4
    exec(example("online.md", "python"), {})
    assert int(capsys.readouterr().out.split()[0]) > 10


@pytest.mark.slow
def test_the_shell_examples(cli, tmp_path):
    """In one folder, with stand-ins for the files that they name."""
    for name in ("my-audio", "more-audio", "CORPUS", "audio"):
        write_audio(tmp_path / name / "day1.wav", demo_speech(60))
    turns = [(start, start + 5, "MOT") for start in range(0, 60, 5)]
    write(tmp_path / "my-audio/day1.cha", chat(turns, "day1"))
    for name in ("gold.wrd", "gold.phn"):
        lines = (DEMO / name).read_text("utf-8").splitlines(keepends=True)
        own = [line for line in lines if "3-toys" in line and float(line.split()[2]) < 60]
        write(tmp_path / "gold" / name, "".join(own).replace("3-toys", "day1"))
    (tmp_path / "hubert").mkdir()
    np.save(tmp_path / "hubert/day1.npy", np.random.default_rng(0).random((3000, 8)))
    write_audio(tmp_path / "ball.wav", demo_speech(60)[8000:16_000])
    for name in ("speech.txt", "new.txt"):
        shutil.copy(Path(__file__).parent / "format-1/phones.txt", tmp_path / name)
    blocks = (re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL) for page in PAGES)
    lines = [line for own in blocks for block in own for line in block.splitlines()]
    commands = [line for line in lines if line.startswith("pywordseg ")]
    assert len(commands) > 10
    for line in commands:
        command = f"{shlex.quote(sys.executable)} -m {line}"
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = "".join(page.read_text("utf-8").split("```")[::2])
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = (
            re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        )
        slugs = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
        assert not anchor or anchor in slugs, anchor


def test_the_architecture_page_names_every_folder_and_real_files():
    named = re.findall(r"`([\w/-]+(?:\.pyi?|/))`", (DOCS / "architecture.md").read_text("utf-8"))
    homes = [DOCS.parent / folder for folder in ("", "pywordseg", "cpp")]
    assert [name for name in named if not any((home / name).exists() for home in homes)] == []
    assert {f"{file.parent.name}/" for file in homes[1].glob("*/__init__.py")} <= set(named)


def test_the_api_reference_is_current():
    reference = runpy.run_path(str(DOCS.parent / "scripts/make_api_reference.py"))["reference"]
    assert (DOCS / "api.md").read_text(encoding="utf-8") == reference()
