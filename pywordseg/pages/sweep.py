"""The page with a sweep's plots and tables."""

from collections import defaultdict
from html import escape

from ..results.sweep import COVERAGE, ENTROPY, HEADLINES, NED, Sweep, SweepRow
from . import page, svg


def _series(sweep: Sweep) -> dict[str, list[SweepRow]]:
    """The rows that differ in the first varied option alone."""
    series = defaultdict(list)
    for row in sweep.rows:
        series[", ".join([*row.setting.values()][1:])].append(row)
    return series


def _first(row: SweepRow) -> str:
    return next(iter(row.setting.values()), "")


def _legend(sweep: Sweep) -> str:
    return " ".join(
        f'<span style="color: {svg.colour(k)}">● {escape(name)}</span>'
        for k, name in enumerate(_series(sweep))
        if name
    )


def _against_option(sweep: Sweep, measure: str) -> str:
    place = {value: k for k, value in enumerate({_first(row): None for row in sweep.rows})}
    ranges = {
        id(row): [row.mean[measure] + side * row.sd.get(measure, 0) for side in (-1, 1)]
        for row in sweep.rows
        if measure in row.mean
    }
    chart = svg.Chart([-0.2, len(place) - 0.8], [0, *(y for ys in ranges.values() for y in ys)])
    for k, rows in enumerate(_series(sweep).values()):
        rows, colour = [row for row in rows if id(row) in ranges], svg.colour(k)
        chart.curve([(place[_first(row)], row.mean[measure]) for row in rows], colour)
        for row in rows:
            chart.dot(x := place[_first(row)], row.mean[measure], colour)
            chart.curve([(x, y) for y in ranges[id(row)]], colour)
    ticks = {float(x): value[:20] for value, x in place.items()}
    return chart.render(next(iter(sweep.varied), ""), HEADLINES[measure][0], ticks)


def _trade_off(sweep: Sweep) -> str:
    scored = [row.mean for row in sweep.rows if NED in row.mean]
    chart = svg.Chart([0, *(1.1 * m[COVERAGE] for m in scored)], [0, *(m[NED] for m in scored)])
    for k, rows in enumerate(_series(sweep).values()):
        for row in (row for row in rows if NED in row.mean):
            chart.dot(x := row.mean[COVERAGE], y := row.mean[NED], svg.colour(k))
            chart.parts.append(svg.label(chart.x(x), chart.y(y) - 12, _first(row)[:20]))
    return chart.render("coverage", "NED")


def render(sweep: Sweep) -> str:
    measure, legend = ENTROPY if ENTROPY in sweep.measures else "clusters", _legend(sweep)
    title = "Entropy reduction, in bits a phone" if measure == ENTROPY else "Clusters"
    caption = "Bars are one standard deviation over seeds."
    sheets = [page.sheet(title, _against_option(sweep, measure) + legend, caption)]
    if NED in sweep.measures:
        caption = "Lower and further right is better."
        sheets.append(page.sheet("NED and coverage", _trade_off(sweep) + legend, caption))
    for title, table in (("Results", sweep.headlines()), ("By speaker", sweep.by_speaker())):
        sheets += [page.sheet(title, page.table(table), wide=True)] if table else []
    name = sweep.folder.resolve().name if sweep.folder else "sweep"
    return page.render_sheets(name, f"{len(sweep.rows)} settings", sheets)
