"""The shell that every HTML page shares: one file that loads nothing."""

import json
from html import escape
from importlib import resources
from typing import Any

from ..output import PAGE_MARK

POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def render(title: str, body: str, scripts: tuple[str, ...] = (), data: Any = None) -> str:
    """`body` is HTML. The scripts find `data` in the constant DATA."""
    # No text of the user's may close the element that holds it.
    held = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    code = "".join(map(asset, scripts))
    parse = 'const DATA = JSON.parse(document.getElementById("data").textContent);'
    script = (
        f'<script id="data" type="application/json">{held}</script>\n'
        f'<script>"use strict";\n{parse}\n{code}</script>'
    )
    return (
        f'<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n{PAGE_MARK}\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{asset('style.css')}</style>\n</head>\n"
        f"<body>\n{body}\n{script if scripts else ''}\n</body>\n</html>\n"
    )
