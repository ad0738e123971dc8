"""Every command tells its own files from the user's in one way."""

import json
import os
import shutil
from pathlib import Path

import pytest
from annotating import write
from synthetic import DEMO

import pywordseg
from pywordseg import InputError, OutputError

SCENE, OTHER = DEMO / "3-toys.ogg", DEMO / "1-morning.ogg"
STORED = Path(__file__).parent / "format-1"
TEXTS = (STORED / "phones.txt").read_text("utf-8"), "\n".join(["pataki", "kitupa", "tuku"] * 30)


@pytest.fixture(scope="module")
def runs():
    return pywordseg.run(SCENE), pywordseg.run(OTHER)


@pytest.fixture(params=["clips", "classes", "report", "model"])
def command(request, runs, tmp_path):
    """Writes the output of one of two inputs, and gives one of its files."""

    def call(k, **more):
        if request.param == "clips":
            return pywordseg.export(runs[k], "clips", tmp_path, **more)[0]
        if request.param == "report":
            return pywordseg.report(runs[k], tmp_path / "page.html", audio_minutes=0, **more)
        if request.param == "classes":
            pywordseg.classes(text=TEXTS[k], format="chars", out=tmp_path, **more)
        else:
            model = pywordseg.segment(text=TEXTS[k], format="chars").model
            model.save(tmp_path / "model.json", **more)
        return tmp_path / "model.json"

    return call


def test_only_force_replaces_another_inputs_files_and_nothing_replaces_edits(command):
    content = command(0).read_bytes()
    assert command(0).read_bytes() == content
    with pytest.raises(OutputError, match="--force"):
        command(1)
    edited = write(command(1, force=True), "my edits")
    with pytest.raises(OutputError, match="changed since"):
        command(1, force=True)
    assert edited.read_text("utf-8") == "my edits"


@pytest.mark.parametrize("call", ["fsync", "rename", "replace"])
@pytest.mark.posix
def test_a_command_that_was_killed_does_not_refuse_its_own_files(command, monkeypatch, call):
    if not (child := os.fork()):
        original = getattr(os, call)
        monkeypatch.setattr(os, call, lambda *given: (original(*given), os._exit(9)))
        try:
            command(0)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert command(0).stat().st_size > 100


def test_a_report_never_replaces_another_kind_of_page(runs, tmp_path):
    pywordseg.classes(text=TEXTS[0], out=tmp_path)
    with pytest.raises(OutputError, match="would be lost"):
        pywordseg.report(runs[0], tmp_path / "classes.html", force=True)


def test_force_spares_edits_and_takes_stale_exports_away(tmp_path):
    run = pywordseg.run(SCENE, out=tmp_path)
    pywordseg.export(run, "clips", tmp_path / "clips")
    edited = write(pywordseg.export(run, "textgrid", tmp_path / "textgrid")[0], "my edits")
    pywordseg.run(OTHER, out=tmp_path, force=True)
    assert not (tmp_path / "clips").exists()
    assert edited.read_text("utf-8") == "my edits"
    write(tmp_path / "clusters.csv", "my edits")
    with pytest.raises(OutputError, match=r"clusters.csv, which was changed"):
        pywordseg.run(SCENE, out=tmp_path, force=True)


def test_force_replaces_a_format_1_run_unless_it_was_edited(tmp_path):
    clean, edited = (shutil.copytree(STORED / "run", tmp_path / name) for name in "ab")
    write(edited / "clusters.csv", "my edits")
    with pytest.raises(OutputError, match=r"clusters\.csv"):
        pywordseg.run(SCENE, out=edited, force=True)
    assert pywordseg.run(OTHER, out=clean, force=True).corpus == pywordseg.load_run(clean).corpus


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("damage", ["graph", "[]", "{", "options", "recordings", "frame_step"])
def test_a_foreign_graph_or_a_damaged_manifest_is_named(tmp_path, stored, damage):
    folder = tmp_path / "run"
    shutil.copytree(STORED / "run", folder) if stored else pywordseg.run(SCENE, out=folder)
    record = json.loads((folder / "run.json").read_text("utf-8"))
    if damage == "graph":
        shutil.copy(pywordseg.run(OTHER, out=tmp_path / "other").folder / "graph.npz", folder)
    else:
        write(
            folder / "run.json", json.dumps(record | {damage: {}}) if damage in record else damage
        )
    with pytest.raises(InputError, match="graph.npz" if damage == "graph" else "run.json.*damaged"):
        pywordseg.show(folder)
