"""The page with a sweep's figures and tables."""

from collections.abc import Iterator

from .. import plots
from ..results.sweep import Sweep
from . import page


def files(sweep: Sweep) -> Iterator[tuple[str, bytes]]:
    source, sheets = page.describe(sweep.about), []
    if plots.can_plot():
        from ..plots.sweep import figures

        for name, figure, caption in figures(sweep, source):
            yield from (own := page.figure_files(name, figure)).items()
            sheets.append(page.figure_sheet(name, own, caption))
    for title, table in (("Results", sweep.headlines()), ("By speaker", sweep.by_speaker())):
        sheets += [page.sheet(title, page.table(table), sweep.legend, wide=True)] if table else []
    name = sweep.folder.resolve().name if sweep.folder else "sweep"
    yield "sweep.html", page.render_sheets(name, f"{len(sweep.rows)} settings. {source}", sheets)
