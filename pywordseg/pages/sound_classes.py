"""The page with the figures and the table of Muzinich's paper."""

from collections.abc import Iterator, Mapping
from typing import Any

from .. import plots
from ..phonotactics.induction import SoundClasses
from . import page


def files(found: SoundClasses, about: Mapping[str, Any]) -> Iterator[tuple[str, bytes]]:
    source, sheets = page.describe(about), []
    if plots.can_plot():
        from ..plots.sound_classes import figures

        for name, figure, caption in figures(found, source):
            yield from (own := page.figure_files(name, figure)).items()
            sheets.append(page.figure_sheet(name, own, caption))
    if found.classes:
        members = [(name, " ".join(phones)) for name, phones in found.members().items()]
        caption = "C and V are told by how they alternate. The numbers go by frequency."
        sheets.append(page.sheet("Classes", page.table([("class", "phones"), *members]), caption))
    for title, table, form, caption in (
        ("Pearson residuals", found.residuals, ".2f", found.describe_test()),
        ("Class bigrams", found.counts, "d", "The row's class comes first."),
    ):
        rows = [
            [a, *(f"{v:{form}}" for v in row)] for a, row in zip(found.names, table, strict=True)
        ]
        contents = page.table([["", *found.names], *rows])
        sheets.append(page.sheet(title, contents, caption, wide=len(found.names) > 6))
    summary = f"{len(found.names)} classes, from {found.counts.sum():,} bigrams. {source}"
    yield "classes.html", page.render_sheets("Sound classes", summary, sheets)
