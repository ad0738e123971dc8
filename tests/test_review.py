"""Correcting a word list in a real browser, with the server and without."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import tagging_task
from annotating import write
from synthetic import DEMO

import pywordseg


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    run = pywordseg.run(gold=DEMO, out=tmp_path_factory.mktemp("original"))
    pywordseg.report(run)
    return run.folder


@pytest.fixture
def run(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "run"))


@pytest.fixture
def server(run):
    with pywordseg.review(run) as serving:
        yield serving


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name(page, label):
    page.fill("#label", label)
    page.press("#label", "Enter")


def saved(page, run):
    """Gives the clusters by the labels file, which must be those that the page shows."""
    if page.url.startswith("http"):
        page.wait_for_function("() => !store.unsaved")
    else:
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as(run / "labels.json")
    shown = pywordseg.show(run)
    script = """view.groups.filter((g) => g.kept.length).map((g) =>
        [g.number, g.form, g.kept.map((i) => [i.recording, i.start, i.end])])"""
    assert [[*own[:2], sorted(own[2])] for own in page.evaluate(script)] == [
        [s.cluster, s.label or "", sorted([f.recording, f.start, f.end] for f in s.fragments)]
        for s in shown
    ]
    return {s.cluster: s for s in shown}


@pytest.mark.parametrize("served", [True, False])
def test_merge_split_move_and_undo(visit, run, server, served):
    page, before = visit(server.url if served else run / "report.html"), pywordseg.show(run)
    name(page, "kaá")
    press(page, "m", "2", "Enter")
    assert saved(page, run)[1].size == before[0].size + before[1].size
    press(page, "s", "ArrowRight", "s", "n")
    assert saved(page, run)[len(before) + 1].size == 2
    press(page, "ArrowDown", "v", "k", "a", "a", "Enter", "x")
    after = saved(page, run)
    assert (after[1].size, after[3].size) == (
        before[0].size + before[1].size - 1,
        before[2].size - 2,
    )
    assert after[3].label is None
    press(page, *["Control+z"] * 5)
    assert list(saved(page, run).values()) == before
    press(page, *["Control+Shift+z"] * 5)
    assert saved(page, run) == after
    page.reload()
    assert saved(page, run) == after


def test_one_name_makes_one_word_and_the_nearest_is_offered(visit, run, server):
    page, before = visit(server.url), pywordseg.show(run)
    words = [s.word if s.word and s.purity > 0.7 and not s.partial else None for s in before]
    offered = page.evaluate("view.groups.map((g) => nearestTo(g).slice(0, 4).map((o) => o.number))")
    twins = [k for k, word in enumerate(words) if word and words.count(word) > 1]
    assert np.mean([words[k] in [words[n - 1] for n in offered[k]] for k in twins]) > 0.7
    name(page, "ko")
    press(page, "ArrowDown", "l", "k", "o", "t", "Enter", "ArrowDown", "l", "k", "o", "Enter")
    after = saved(page, run)
    assert (after[1].size, after[2].label) == (before[0].size + before[2].size, "kot")


@pytest.mark.parametrize("served", [True, False])
def test_a_dragged_edge_is_carried_to_the_others(visit, run, server, served):
    """The tokens of a word all lack their first 120 ms, and one is put right."""
    tokens = tagging_task.gold_tokens(DEMO)["oliver"]
    short = [{"recording": r, "start": a + 0.12, "end": b, "word": "oliver"} for r, a, b in tokens]
    write(run / "labels.json", json.dumps({"format": 2, "tokens": short}))
    page = visit(server.url if served else pywordseg.report(run, force=True))
    page.fill("#filter", "label:oliver")
    page.press("#filter", "Enter")
    page.evaluate("point(view.items.findIndex(isJudged))")
    page.wait_for_function("() => scope.item === current()")
    page.locator("#start").hover()
    box, seconds = page.locator("#start").bounding_box(), page.evaluate("scope.last - scope.first")
    page.mouse.down()
    pixels = 0.12 / seconds * page.locator("#spectrogram").bounding_box()["width"]
    page.mouse.move(box["x"] + box["width"] / 2 - pixels, box["y"] + 9, steps=3)
    page.mouse.up()
    page.click("#carry")
    page.wait_for_selector("#notice")
    [word] = [s for s in saved(page, run).values() if s.label]
    starts = {(f.recording, f.end): f.start for f in word.fragments}
    errors = [abs(starts[name, end] - start) for name, start, end in tokens]
    assert np.median(errors) < 0.04


def test_find_more_offers_tokens_to_judge_by_ear(visit, run, server):
    page = visit(server.url)
    tokens = tagging_task.gold_tokens(DEMO)
    word = next(
        s
        for s in pywordseg.show(run)
        if s.size + 2 < len(tokens[s.word]) and s.duration > 0.3 and s.purity == 1
    )
    page.fill("#filter", f"#{word.cluster}")
    page.press("#filter", "Enter")
    page.click("#find")
    page.wait_for_function("() => played.length")
    first, second = page.evaluate("view.candidates.map((i) => [i.recording, i.start, i.end])")[:2]
    assert any(r == first[0] and a < sum(first[1:]) / 2 < b for r, a, b in tokens[word.word])
    press(page, "y", "x")
    after = saved(page, run)
    assert after[word.cluster].size == word.size + 1
    assert sum(s.size for s in after.values()) >= len(pywordseg.load_run(run).lexicon)
    page.click("#find")
    page.wait_for_selector("#find:enabled")
    assert not {first[1], second[1]} & set(page.evaluate("view.candidates.map((i) => i.start)"))


@pytest.mark.parametrize("served", [True, False])
def test_two_tabs_keep_each_others_work(visit, run, server, served):
    one, two = (visit(server.url if served else run / "report.html", tab) for tab in (1, 2))
    name(one, "ball")
    press(two, "ArrowDown")
    name(two, "dog")
    one.wait_for_function("() => view.groups[1].form === 'dog'")
    assert [s.label for s in saved(one, run).values() if s.label] == ["ball", "dog"]


def test_a_newer_file_outranks_the_browser_and_nothing_of_it_is_dropped(visit, run):
    page = visit(run / "report.html")
    name(page, "mine")
    first = pywordseg.show(run, 1)[0]
    marks = [
        {"recording": f.recording, "start": f.start, "end": f.end, "label": "theirs"}
        for f in first.fragments
    ]
    marks.append({"recording": "last week", "start": 1, "end": 2, "label": "old"})
    theirs = write(Path("theirs.json"), json.dumps({"format": 1, "fragments": marks}))
    page = visit(pywordseg.report(run, labels=theirs, force=True))
    assert page.input_value("#label") == "theirs"
    assert "'mine'" in page.inner_text("#notice")
    saved(page, run)
    assert "last week" in (run / "labels.json").read_text("utf-8")
    copy = shutil.copy(pywordseg.report(run, labels=[]), "copy.html")
    assert visit(Path(copy)).input_value("#label") == ""


def test_the_page_loads_and_merges_a_file(visit, run):
    page, (first, second) = visit(run / "report.html"), pywordseg.show(run, top=2)
    name(page, "today")
    tokens = [
        {"recording": f.recording, "start": f.start, "end": f.end, "word": "yesterday"}
        for f in (first.fragments[0], *second.fragments)
    ]
    os.utime(old := write(Path("old.json"), json.dumps({"format": 2, "tokens": tokens})), (9, 9))
    page.set_input_files("#file", old)
    page.get_by_text("1 conflict").wait_for()
    assert [s.label for s in saved(page, run).values() if s.label] == ["today", "yesterday"]
    page.set_input_files("#file", write(Path("bad.json"), '{"format": 2, "tokens": [{}]}'))
    page.get_by_text("bad.json is not a labels file").wait_for()


def test_play_all_follows_the_card_and_x_rejects_it(visit, run, server):
    page, first = visit(server.url), pywordseg.show(run, 1)[0]
    press(page, "a")
    page.wait_for_function("() => played.length === 2 && (KEYS.x(), KEYS.a(), true)")
    assert page.inner_text("#all") == "Play all"
    kept = [f.start for f in saved(page, run)[1].fragments]
    assert kept == [f.start for f in first.fragments[:1] + first.fragments[2:]]
    for button in ("#download", ".fragment .reject"):
        page.locator(button).first.focus()
        press(page, "Space")
    page.wait_for_function("() => played.length === 4")
    assert page.locator(".rejected").count() == 1


def test_filters(visit, run):
    page = visit(run / "report.html")
    name(page, "Kaá ko")
    total = len(shown := pywordseg.show(run))
    in_bath = sum(any(f.recording == "5-bath" for f in s.fragments) for s in shown)
    for text, count in [
        ("kaa", 1),
        ("kaà", 0),
        ('label:"kaá ko"', 1),
        ("unnamed", total - 1),
        ("size>=4", sum(s.size >= 4 for s in shown)),
        ("recording:5-bath", in_bath),
        ("recording:5-bat", 0),
        ("5-b*", in_bath),
    ]:
        page.fill("#filter", text)
        assert page.inner_text("#found") == f"{count} of {total} clusters", text
    page.press("#filter", "Escape")
    assert page.inner_text("#found") == f"{total} clusters"


@pytest.mark.parametrize(("width", "height"), [(360, 640), (820, 1000)])
def test_it_fits_a_small_screen(visit, run, width, height):
    page = visit(run / "report.html")
    page.set_viewport_size({"width": width, "height": height})
    for part in ("html", "#main", "#list"):
        assert page.locator(part).evaluate("(e) => e.scrollWidth <= e.clientWidth")
    assert page.locator(".fragment canvas").first.bounding_box()["y"] < height - 100


def test_a_long_list_has_few_rows_in_the_page(visit, run):
    made, count = pywordseg.load_run(run), 20_000
    fragments = np.resize(made.graph.fragments, (2 * count, 3))
    fragments[-2:, 1:] = 0, 1
    clusters = np.arange(2 * count) // 2 + 1
    large = replace(
        made,
        graph=replace(made.graph, fragments=fragments),
        clusters=clusters,
        gold=None,
        frames=None,
    )
    page = visit(pywordseg.report(large, "large.html", audio_minutes=0))
    page.evaluate("$('list').scrollTop = 1e7")
    page.get_by_text("20000", exact=True).click()
    name(page, "last")
    assert page.locator("#list .row").count() < 300
    assert page.locator("#list .named").inner_text().split()[:2] == ["20000", "last"]


def test_the_server_answers_its_own_page_alone(server, run):
    address = urlsplit(server.url)

    def status(path, method="GET", body=None, **headers):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request(method, path, body, headers)
        return connection.getresponse().status

    own, clip = address.path, "audio?channel=0&start=1&end=2&recording="
    assert address.hostname == "127.0.0.1"
    assert [status(own), status(f"{own}{clip}0")] == [200, 200]
    assert [status("/"), status(f"/{clip}0"), status(own[:-2] + "/")] == [403] * 3
    assert [status(own, Host="example.test"), status(own, Origin="null")] == [403] * 2
    assert [status(f"{own}{clip}{k}") for k in (5, -1, "run.json")] == [400] * 3
    assert [status(f"{own}run.json"), status(f"{own}../labels")] == [404] * 2
    assert status(f"{own}labels", "POST", "{") == 400
    broken = write(run / "labels.json", "{ being edited")
    edits = {"version": "", "edits": {"words": [{"id": "a"}]}}
    assert status(f"{own}labels", "POST", json.dumps(edits)) == 400
    assert broken.read_text("utf-8") == "{ being edited"


@pytest.mark.browser
def test_the_main_path_in_firefox(server, run, tmp_path):
    marionette = pytest.importorskip(
        "marionette_driver.marionette", reason="needs the browser extra"
    )
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("needs Firefox")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    prefs = {"marionette.port": port, "network.dns.disabled": "true"}
    write(
        tmp_path / "profile" / "user.js",
        "\n".join(f'user_pref("{key}", {value});' for key, value in prefs.items()),
    )
    command = [
        program,
        "--headless",
        "--marionette",
        "--no-remote",
        "--profile",
        tmp_path / "profile",
    ]
    process, before = subprocess.Popen(command, stderr=subprocess.DEVNULL), pywordseg.show(run)

    def wait(script):
        deadline = time.monotonic() + 30
        while not firefox.execute_script(f"return {script}", sandbox=None):
            assert time.monotonic() < deadline, script
            time.sleep(0.05)

    try:
        firefox = marionette.Marionette(port=port)
        firefox.start_session(timeout=90)
        for place in ((run / "report.html").as_uri(), server.url):
            firefox.navigate(place)
            wait("document.getElementById('times').textContent")
            firefox.find_element("id", "label").send_keys("ɓá\ue007")
            firefox.find_element("css selector", ".reject").click()
            firefox.find_element("css selector", "#nearest button:last-child").click()
            firefox.find_element("css selector", ".fragment:not(.rejected) .reject").send_keys(" ")
            wait("!document.getElementById('saved').textContent.startsWith('Saving')")
            wait("document.querySelectorAll('.rejected').length === 1")
            firefox.refresh()
            wait("document.getElementById('label').value === 'ɓá'")
            assert firefox.find_element("id", "found").text == f"{len(before) - 1} clusters"
    finally:
        process.kill()
        process.wait()
    assert pywordseg.show(run)[0].label == "ɓá"


def test_what_nobody_chose_erases_no_name(visit, run):
    """A colleague splits a cluster that is unnamed in her report, and names and unnames another."""
    first, second = pywordseg.show(run, top=2)
    tokens = [
        {"recording": f.recording, "start": f.start, "end": f.end, "word": str(s.cluster)}
        for s in (first, second)
        for f in s.fragments
    ]
    mine = write(Path("mine.json"), json.dumps({"format": 2, "tokens": tokens}))
    page = visit(run / "report.html")
    press(page, "n", "ArrowDown", "l", "b", "Enter", "Control+z")
    saved(page, run)
    merged = pywordseg.show(run, labels=[mine, run / "labels.json"], top=2)
    assert [(s.label, s.size) for s in merged] == [("1", first.size - 1), ("2", second.size)]
    for _ in range(2):
        page.set_input_files("#file", mine)
        page.wait_for_function("() => view.groups[1].form === '2'")
        press(page, "Control+z")
        page.reload()


def test_undo_spares_the_filter_and_another_tabs_edit(visit, run):
    one, two = (visit(run / "report.html", tab) for tab in (1, 2))
    name(one, "ball")
    press(one, "/", "b", "Control+z", "Escape")
    two.wait_for_function("() => view.group.form === 'ball'")
    press(two, "g", "t", "Enter")
    one.wait_for_function("() => view.group.gloss === 't'")
    press(one, "Control+z")
    assert saved(one, run)[1].label == "ball"
