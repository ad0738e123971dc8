"""The shell that every HTML page shares: one file that loads nothing."""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources
from typing import TYPE_CHECKING, Any

from ..errors import some
from ..results.run import PAGE_MARK

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def render(
    title: str, body: str, scripts: tuple[str, ...] = (), data: Any = None, served: bool = False
) -> str:
    """`body` is HTML. The scripts find `data` in the constant DATA. Only a page that is
    `served` may ask its server for more."""
    policy = f"{POLICY}; connect-src 'self'" if served else POLICY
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
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{asset('style.css')}</style>\n</head>\n"
        f"<body>\n{body}\n{script if scripts else ''}\n</body>\n</html>\n"
    )


def table(rows: Iterable[Sequence[object]]) -> str:
    """The first row is the header."""
    lines = (
        "".join(f"<{kind}>{escape(str(cell))}</{kind}>" for cell in row)
        for k, row in enumerate(rows)
        for kind in ["td" if k else "th"]
    )
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def sheet(title: str, contents: str, caption: str = "", wide: bool = False) -> str:
    """`contents` is HTML."""
    note = f"<figcaption>{escape(caption)}</figcaption>"
    opening = '<figure class="wide">' if wide else "<figure>"
    return f"{opening}<h2>{escape(title)}</h2>{contents}{note}</figure>"


def describe(about: Mapping[str, Any]) -> str:
    """Says in a line what results were made from, with no whole path."""
    options = "".join(
        f", {name}={some(value, 3) if isinstance(value, list | tuple) else value}"
        for name, value in about["options"].items()
    )
    return f"Made by pywordseg {about['version']} from {some(about['corpus'], 3)}{options}."


def figure_files(name: str, figure: "Figure") -> dict[str, bytes]:
    from ..plots.figure import encoded

    return {f"{name}.{form}": encoded(figure, form) for form in ("svg", "pdf")}


def figure_sheet(name: str, files: Mapping[str, bytes], caption: str) -> str:
    svg = files[f"{name}.svg"].decode()
    note = f"<figcaption>{escape(caption)} Saved as {name}.svg and {name}.pdf.</figcaption>"
    return f"<figure>{svg[svg.index('<svg') :]}{note}</figure>"


def render_sheets(title: str, summary: str, sheets: Iterable[str]) -> bytes:
    """A page of figures and tables."""
    head = f'<header><h1>{escape(title)}</h1><span class="faint">{escape(summary)}</span></header>'
    body = f'{head}<div class="sheets">{"".join(sheets)}</div>'
    return render(f"{title} - pywordseg", body).encode(errors="replace")
