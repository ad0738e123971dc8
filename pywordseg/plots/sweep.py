"""A sweep's figures."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

from matplotlib.figure import Figure

from ..results.sweep import COVERAGE, ENTROPY, NED, Sweep, SweepRow
from .figure import axes_of, colours, drawing
from .labels import label_points

MARKERS = "osD^vPX"
# Values that span this factor go on a logarithmic axis.
WIDE_RANGE = 20
Series = dict[str, list[SweepRow]]


def _number(text: str) -> float | None:
    try:
        return value if math.isfinite(value := float(text)) else None
    except ValueError:
        return None


def _series(sweep: Sweep, across: str) -> Series:
    """Groups the rows that differ in one option alone."""
    series = defaultdict(list)
    for row in sweep.rows:
        others = (
            value if "." not in name else f"{name.partition('.')[2]}={value}"
            for name, value in row.setting.items()
            if name != across
        )
        series[textwrap.fill(", ".join(others), 36)].append(row)
    return series


def _styles(series: Series) -> Iterator[tuple[list[SweepRow], dict[str, str]]]:
    for name, colour, marker in zip(series, colours(len(series)), cycle(MARKERS), strict=False):
        yield series[name], {"label": f" {name}", "color": colour, "marker": marker}


def _size(series: Series) -> tuple[float, float]:
    lines = sum(name.count("\n") + 1 for name in series)
    return 6 + 0.07 * min(max(map(len, series)), 36), max(4.4, 0.22 * lines)


def _add_legend(figure: Figure, series: Series) -> None:
    if len(series) > 1:
        figure.legend(loc="outside right upper", fontsize=8)


def _against_option(sweep: Sweep, across: str, measure: str, source: str) -> Figure:
    """Numbers stand at their values and are joined. Names, and such values as `all`, stand
    apart."""
    values = list({row.setting.get(across, ""): None for row in sweep.rows})
    numbers = {value: number for value in values if (number := _number(value)) is not None}
    low, high = min(numbers.values(), default=0), max(numbers.values(), default=0)
    is_log = low > 0 and high >= WIDE_RANGE * low
    places = {value: math.log(n) if is_log else n for value, n in numbers.items()}
    first, last = min(places.values(), default=0), max(places.values(), default=0)
    names = [value for value in values if value not in numbers]
    gap = (last - first) / 4 or 1
    places |= {value: last + gap * k for k, value in enumerate(names, 1)}
    series = _series(sweep, across)
    up = "entropy reduction (bits a phone); higher is better" if measure == ENTROPY else measure
    with drawing(*_size(series), source) as figure:
        title = "Entropy reduction" if measure == ENTROPY else "Clusters"
        axes = axes_of(figure, title, across + " (logarithmic)" * is_log, up)
        for k, (rows, style) in enumerate(_styles(series)):
            own = sorted(
                (
                    (places[value], value in numbers, row)
                    for row in rows
                    if measure in row.mean
                    for value in [row.setting.get(across, "")]
                ),
                key=lambda each: each[0],
            )
            dodge = 0 if numbers else 0.4 * ((k + 0.5) / len(series) - 0.5)
            spread = [row.sd.get(measure, 0) for *_, row in own]
            xs, ys = [x + dodge for x, *_ in own], [row.mean[measure] for *_, row in own]
            axes.errorbar(xs, ys, spread if any(spread) else None, linestyle="", **style)  # type: ignore[arg-type]
            joined = sum(is_number for _, is_number, _ in own)
            axes.plot(xs[:joined], ys[:joined], color=style["color"], gid="curve")
        # Of numbers that crowd, the first has its name.
        ticks: dict[float, str] = {}
        for value in sorted(places, key=places.__getitem__):
            if value in names or not ticks or places[value] - max(ticks) > (last - first) / 25:
                ticks[places[value]] = textwrap.shorten(value, 200)[:40]
        is_tight = len(ticks) * max(map(len, ticks.values())) > 36 or len(numbers) > 4 < max(
            map(len, numbers)
        )
        axes.set_xticks(list(ticks), list(ticks.values()), rotation=90 if is_tight else 0)
        axes.axhline(0, color="none")
        axes.margins(0.08)
        _add_legend(figure, series)
    return figure


def _trade_off(sweep: Sweep, across: str, source: str) -> Figure:
    series, named = _series(sweep, across), []
    with drawing(*_size(series), source) as figure:
        axes = axes_of(
            figure, "NED and coverage", "coverage; higher is better", "NED; lower is better"
        )
        for rows, style in _styles(series):
            rows = [row for row in rows if NED in row.mean]
            points = [(row.mean[COVERAGE], row.mean[NED]) for row in rows]
            axes.plot([x for x, _ in points], [y for _, y in points], linestyle="", **style)  # type: ignore[arg-type]
            named += [
                (p, r.setting.get(across, "")[:40], style["color"])
                for p, r in zip(points, rows, strict=True)
            ]
        axes.update_datalim([(0, 0)])
        axes.margins(0.1)
        axes.autoscale_view()
        axes.set(xlim=(0, None), ylim=(0, None))
        _add_legend(figure, series)
        label_points(axes, [n[0] for n in named], [n[1] for n in named], [n[2] for n in named], 8)
    return figure


def figures(sweep: Sweep, source: str) -> Iterator[tuple[str, Figure, str]]:
    """Yields each one's name, the figure and its caption."""
    numeric = (
        name
        for name in sweep.varied
        if len({_number(row.setting[name]) for row in sweep.rows} - {None}) > 1
    )
    across = next(numeric, next(iter(sweep.varied), ""))
    measure, name = (
        (ENTROPY, "entropy-reduction") if ENTROPY in sweep.measures else ("clusters",) * 2
    )
    bars = "Bars are one standard deviation over seeds." * any(row.sd for row in sweep.rows)
    yield name, _against_option(sweep, across, measure, source), bars
    if NED in sweep.measures:
        yield (
            "ned-coverage",
            _trade_off(sweep, across, source),
            "Lower and further right is better.",
        )
