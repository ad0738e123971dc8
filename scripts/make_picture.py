"""Takes the README's picture of the page, on the demo. It needs the browser extra and Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import pywordseg

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    run = pywordseg.run(out=Path(folder, "demo"))
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1360, "height": 720})
    with pywordseg.review(run) as server:
        page.goto(server.url)
        for summary in pywordseg.show(run, top=4)[::-1]:
            page.locator("#list .row").nth(summary.cluster - 1).click()
            page.fill("#label", summary.word)
            page.press("#label", "Enter")
        page.wait_for_timeout(1500)
        page.screenshot(path=Path(__file__).parents[1] / "docs/report.png")
