import csv
import json
import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from synthetic import DEMO

import pywordseg
from pywordseg import OptionError
from pywordseg.plugin import contracts

SCENE = DEMO / "3-toys.ogg"


def test_rows_equal_single_runs_and_work_is_shared(monkeypatch):
    calls = {}
    for name in ("normalise", "match", "cluster"):
        calls[name] = Mock(wraps=getattr(contracts, name))
        monkeypatch.setattr(contracts, name, calls[name])
    common = {"preset": "mcinnes-goldwater", "gold": DEMO}
    grid = {"matcher.window": [2, "all"], "clusterer": ["newman-ratio", "components"]}
    rows = pywordseg.sweep(SCENE, grid, shuffle=True, seeds=2, **common).rows
    assert [mock.call_count for mock in calls.values()] == [1, 6, 12]
    assert rows[5].setting == {
        "matcher.window": "2",
        "clusterer": "components",
        "order": "shuffled",
    }
    alone = pywordseg.run(
        SCENE, clusterer="components", options={"matcher.window": 2}, shuffle=True, seed=1, **common
    )
    assert rows[5].runs[1]["zerospeech.coverage"] == alone.scores["zerospeech"]["coverage"]
    assert rows[5].sd["zerospeech.coverage"] > 0
    assert not rows[1].sd


def write_childes(folder):
    """Two dyads, each with CHAT bullets for the mother and a phone alignment."""
    for dyad, stem in (("c1", "3-toys"), ("f1", "4-story")):
        (folder / dyad).mkdir(parents=True)
        shutil.copy(DEMO / f"{stem}.ogg", folder / dyad)
        turns = "".join(
            f"*MOT:\txxx . \x15{round(1000 * u.start)}_{round(1000 * u.end)}\x15\n"
            for u in pywordseg.listen(DEMO / f"{stem}.ogg")[0].utterances
        )
        (folder / dyad / f"{stem}.cha").write_text(f"@UTF8\n@Begin\n{turns}@End\n", "utf-8")


def test_the_papers_table_from_a_childes_folder(cli, tmp_path):
    write_childes(tmp_path / "brent")
    command = ["sweep", "brent", "--speaker=MOT", "--preset=mcinnes-goldwater", "--out=table"]
    command += ["--group-by=recording", "--set=matcher.window=all,2", "--shuffle", "--seeds=2"]
    printed = cli(*command, "--gold", DEMO / "gold.phn").stdout
    assert all(word in printed for word in ("c1/MOT", "f1/MOT", "overall", "±"))
    rows = list(csv.DictReader((tmp_path / "table/sweep.csv").read_text("utf-8").splitlines()))
    stored = json.loads((tmp_path / "table/sweep.json").read_text("utf-8"))["rows"]
    key = "entropy-reduction.speakers.f1/MOT.per_phone"
    assert [float(row[key]) for row in rows] == [row["mean"][key] for row in stored]
    assert stored[1]["mean"][key] > stored[3]["mean"][key]  # words recur close together
    assert (tmp_path / "table/sweep.html").read_text("utf-8").count("<svg") == 2
    assert "--force" in cli(*command, status=2).stderr


def test_presets_without_gold(cli):
    printed = cli("sweep", SCENE, "--preset", "default,online", "--preset", "park-glass", "--csv")
    rows = list(csv.DictReader(printed.stdout.splitlines()))
    assert [row["preset"] for row in rows] == ["default", "online", "park-glass"]
    assert all(float(row["clusters"]) for row in rows)


@pytest.mark.parametrize(
    "grid",
    [{"matcher.strictness": [0.5, 9]}, {"threads": [1]}, {"preset": "default"}, {"preset": []}],
)
def test_a_bad_grid_is_refused_before_the_audio_is_looked_at(grid):
    with pytest.raises(OptionError):
        pywordseg.sweep("nowhere", grid)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_discrete_units_are_compared_with_mfccs(tmp_path, shape):
    """The units are the gold phones, under numbers that say nothing of their sounds."""
    rows = [line.split() for line in (DEMO / "gold.phn").read_text("utf-8").splitlines()]
    ids = {phone: k for k, phone in enumerate(sorted({row[3] for row in rows}))}
    units = np.zeros(round(soundfile.info(SCENE).duration / 0.02), np.int16)
    for _, start, end, phone in (row for row in rows if row[0] == SCENE.stem):
        units[round(float(start) / 0.02) : round(float(end) / 0.02)] = ids[phone]
    np.save(tmp_path / "3-toys.npy", units.reshape(shape))
    options = {"features.path": tmp_path, "features.step": 0.02}
    grid = {"features": ["mfcc", "precomputed"], "features.vtln": [True, False]}
    frame = pywordseg.sweep(SCENE, grid, options=options, gold=DEMO).to_pandas()
    assert frame["features.vtln"].tolist() == ["True", "False", "n/a"]
    assert frame["zerospeech.ned"].iloc[2] < 0.3 and frame["words.tokens"].iloc[2] > 10
    with pytest.raises(OptionError, match=r"No plugin of this sweep has the option features\.pth"):
        pywordseg.sweep(SCENE, grid, options={"features.pth": tmp_path})
