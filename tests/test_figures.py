"""The figures of `classes` and `sweep`."""

import json
from itertools import combinations
from pathlib import Path

import pytest

import pywordseg
from pywordseg import OptionError, Sweep, SweepRow
from pywordseg.pages import sweep as sweep_page

pytest.importorskip("matplotlib", reason="needs the plots extra")
from pywordseg.plots import sound_classes, sweep
from pywordseg.plots.figure import colours

PHONES = Path(__file__).parent / "format-1/phones.txt"
ABOUT = {"version": "1", "corpus": ["$my$ corpus"], "options": {"seed": 3}}


def drawn(figures):
    return {name: figure.axes[0] for name, figure, _ in figures}


def apart(axes):
    axes.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.texts if text.get_gid() == "label"]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    return len(boxes)


def made_up(option, values):
    scores = ("zerospeech.ned", "zerospeech.coverage", "entropy-reduction.per_phone")
    rows = [
        SweepRow({option: v}, [dict.fromkeys(scores, 0.3 + k / 1e3)]) for k, v in enumerate(values)
    ]
    return Sweep(rows, about=ABOUT)


@pytest.mark.parametrize(
    ("name", "count"), [("transcripts/es-ornat.txt", 7), ("corpora/ljspeech/gold.phn", 12)]
)
def test_every_phone_and_every_step_can_be_read(shared, name, count):
    found = pywordseg.classes(shared / name, classes=count)
    axes = drawn(sound_classes.figures(found, ""))
    assert apart(axes["preceding"]) == apart(axes["following"]) == len(found.classes) + 2
    assert apart(axes["automaton"]) == (count**2 if count > 7 else (found.residuals > 0).sum())
    assert (
        len({line.get_color() for line in axes["preceding"].lines if line.get_marker() == "o"})
        == count
    )


def test_no_colour_repeats():
    assert all(len(set(colours(count))) == count for count in range(1, 100))


def test_numbers_stand_at_their_values_and_names_are_not_joined():
    axes = drawn(sweep.figures(made_up("matcher.window", ["all", "10", "2", "5"]), ""))
    [curve] = [line for line in axes["entropy-reduction"].lines if line.get_gid() == "curve"]
    assert list(curve.get_xdata()) == [2, 5, 10]
    assert "entropy reduction" in axes["entropy-reduction"].get_ylabel()
    axes = drawn(sweep.figures(made_up("preset", ["default", "mcinnes-goldwater", "online"]), ""))
    assert not any(
        len(k.get_xdata()) for k in axes["entropy-reduction"].lines if k.get_gid() == "curve"
    )
    assert apart(axes["ned-coverage"]) == 3


def test_tables_mark_the_best_and_fit_on_paper(visit):
    result = made_up("preset", ["a" * 60, "b"])
    assert result.headlines()[0][1:] == ["NED ↓", "coverage ↑", "entropy reduction ↑"]
    assert [[cell[0] == "*" for cell in row[1:]] for row in result.headlines()[1:]] == [
        [True, False, False],
        [False, True, True],
    ]
    for name, content in sweep_page.files(result):
        Path(name).write_bytes(content)
    assert "$my$ corpus, seed=3" in Path("ned-coverage.svg").read_text("utf-8")
    page = visit(Path("sweep.html"))
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 400, "height": 900})
    assert page.locator("th").last.evaluate("(e) => e.getBoundingClientRect().right") <= 400


def test_files_say_what_made_them_and_tables_need_no_matplotlib(monkeypatch, caplog):
    pywordseg.classes(PHONES, classes=3, out="with")
    assert [len(list(Path("with").glob(f"*.{form}"))) for form in ("svg", "pdf")] == [6, 6]
    assert "format-1/phones.txt, components=4, classes=3" in Path("with/scree.svg").read_text(
        "utf-8"
    ).replace("\n", " ")
    monkeypatch.setattr("pywordseg.plots.find_spec", lambda name: None)
    pywordseg.classes(PHONES, out="without")
    assert not list(Path("without").glob("*.svg"))
    assert json.loads(Path("without/about.json").read_text("utf-8"))["corpus"] == [
        "format-1/phones.txt"
    ]
    assert caplog.text.count("[plots]") == 1
    with pytest.raises(OptionError, match="3 gives consonants and vowels"):
        pywordseg.classes(PHONES, classes=2)
