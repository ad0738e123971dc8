import json
import subprocess
import sys
from pathlib import Path

import pytest
from synthetic import DEMO, demo_speech, write_audio

from pywordseg.cli.tables import print_table

SCENE = DEMO / "3-toys.ogg"
PAPER = ("--preset", "mcinnes-goldwater")


def test_the_commands_on_the_demo(cli, tmp_path):
    done = cli("run")
    assert "synthetic" in done.stderr
    assert "elephant" in done.stdout
    scores = json.loads((tmp_path / "runs/demo/scores.json").read_text("utf-8"))
    assert json.loads(cli("evaluate", "runs/demo", "--gold", DEMO, "--json").stdout) == scores
    assert "coverage" in cli("evaluate", "runs/demo/clusters.class", "--gold", DEMO).stdout
    assert "purity" in cli("show", "runs/demo").stdout
    assert "transcript" in cli("show", "runs/demo", 1).stdout
    assert "clusters 1 to" in cli("show", "runs/demo", 9999, status=2).stderr
    again = json.loads(cli("cluster", "runs/demo", "--clusterer", "newman-ratio", "--json").stdout)
    assert Path(again["folder"]) == Path("runs/demo-newman-ratio")
    assert Path(json.loads(cli("run", "--json").stdout)["folder"]) == Path("runs/demo-2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["."], "holds no audio"),
        ([SCENE, "--matcher", "dtw"], "Choose from: "),
        ([SCENE, "--preset", "paper"], "mcinnes-goldwater"),
        ([SCENE, *PAPER, "--set", "matcher.windw=3"], "Its options: window, core_thr"),
        ([SCENE, *PAPER, "--set", "matcher.window=some"], "input should be 'all'"),
        ([SCENE, *PAPER, "--set", "matcher.theta=nan"], "cannot take theta"),
        ([SCENE, "--set", "window=3"], "as in matcher.window"),
        ([SCENE, "--set", "macher.window=3"], "These do: speech, features, matcher"),
        ([SCENE, "--threads", "0"], "cannot take threads"),
        ([SCENE, "--evaluator", "words"], "needs gold"),
        ([SCENE, "--gold", "other.wrd"], "matches no recording. It names elsewhere"),
        ([SCENE, "--gold", "bad.wrd"], "bad.wrd, line 2"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, tmp_path, arguments, message):
    (tmp_path / "other.wrd").write_text("elsewhere 0 1 word\n", "utf-8")
    (tmp_path / "bad.wrd").write_text("3-toys 0 1 word\n3-toys 2 1 word\n", "utf-8")
    assert message in cli("run", *arguments, "--out", "out", status=2).stderr
    assert not (tmp_path / "out").exists()


def test_all_unreadable_files_are_listed_together(cli, tmp_path):
    write_audio(tmp_path / "audio/good.wav")
    (tmp_path / "audio/empty.wav").touch()
    (tmp_path / "audio/text.flac").write_text("not audio", "utf-8")
    message = cli("run", "audio", status=2).stderr
    assert "empty.wav" in message
    assert "text.flac" in message


def test_names_stay_text(cli, tmp_path):
    name = "=1+1 [red]:smile: é"
    write_audio(tmp_path / "[bold]@ann" / f"{name}.wav", demo_speech(60))
    assert name in cli("run", "[bold]@ann", "--out", "run").stdout
    assert "[bold]@ann" in cli("show", "run", 1).stdout
    assert f",'{name}," in (tmp_path / "run/clusters.csv").read_text("utf-8")


def test_the_instruction_set_can_be_forced(cli):
    assert "OpenMP" in cli("--version").stdout
    assert "this processor runs" in cli("run", env={"PYWORDSEG_SIMD": "mmx"}, status=2).stderr


@pytest.mark.parametrize("argument", ["--help", "plugins"])
def test_help_and_listing_import_nothing_heavy(argument):
    command = [sys.executable, "-X", "importtime", "-m", "pywordseg", argument]
    imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
    assert "click" in imports
    assert "numpy" not in imports
    assert "pydantic" not in imports


def test_a_long_table_is_aligned_and_stays_text(capsys):
    print_table(["n>", "name", "x>"], [(k, "[b]\u732b" if k else "a", 0.5) for k in range(400)])
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] == ["  n   name        x", "  0   a       0.500", "  1   [b]\u732b   0.500"]
    assert len(lines) == 401
