"""The page with the six figures and the table of Muzinich's paper, drawn for the user's text."""

import cmath
from collections.abc import Iterator

import numpy as np

from ..data import Reals
from ..phonotactics.induction import EDGE, Analysis, SoundClasses, Tree
from . import page, svg

SCREE_COMPONENTS = 20
# Past this many classes, the automaton shows only its strongest arcs.
MOST_ARCS = 40


def _colours(found: SoundClasses) -> dict[str, str]:
    return {name: svg.colour(None if name == EDGE else k) for k, name in enumerate(found.names)}


def _scree(variance: Reals, used: int) -> str:
    points = list(enumerate((100 * variance[:SCREE_COMPONENTS]).tolist(), 1))
    chart = svg.Chart([1, len(points)], [0, points[0][1]])
    chart.curve(points, svg.colour(None))
    for k, share in points:
        chart.dot(k, share, svg.colour(0 if k <= used else None))
    return chart.render("component", "% of the variance", {k: str(k) for k, _ in points})


def _factors(scores: Reals, first: int, names: list[str], fills: list[str]) -> str:
    xs, ys = scores[:, first].tolist(), scores[:, first + 1].tolist()
    chart = svg.Chart(xs, ys)
    for x, y, name, fill in zip(xs, ys, names, fills, strict=True):
        chart.parts.append(svg.label(chart.x(x), chart.y(y), name, fill=fill, font_size=14))
    return chart.render(f"factor {first + 1}", f"factor {first + 2}")


def _dendrogram(tree: Tree, names: list[str], fills: list[str]) -> str:
    from scipy.cluster.hierarchy import leaves_list

    order = leaves_list(tree.merges) if len(tree.merges) else np.zeros(1, np.int64)
    widest = max(len(names[phone]) for phone in tree.phones)
    width = max(svg.WIDTH, svg.LEFT + len(order) * (8 + 5 * min(widest, 3)))
    chart = svg.Chart([0, len(order) - 1], [0, *tree.merges[:, 2]], width)
    nodes = [(float(x), 0.0, fills[p]) for x, p in zip(order.argsort(), tree.phones, strict=True)]
    for x, phone in enumerate(tree.phones[order]):
        y = chart.y(0) + 11 + 13 * (x % 2) * (widest > 3)
        chart.parts.append(svg.label(chart.x(x), y, names[phone], fill=fills[phone], font_size=13))
    for first, second, height, _ in tree.merges.tolist():
        (x0, y0, left), (x1, y1, right) = nodes[int(first)], nodes[int(second)]
        stroke = left if left == right else svg.colour(None)
        chart.curve([(x0, y0), (x0, height), (x1, height), (x1, y1)], stroke)
        nodes.append(((x0 + x1) / 2, height, stroke))
    return chart.render("", "Ward distance", {})


def _automaton(found: SoundClasses) -> str:
    """Points of the plane are complex numbers."""
    count, centre = len(found.names), complex(svg.WIDTH, svg.HEIGHT + 40) / 2
    places = [centre + cmath.rect(140, cmath.tau * (k / count - 0.25)) for k in range(count)]
    radius, fills = min(24.0, 400 / count), list(_colours(found).values())
    arcs, labels = [], []
    strongest = np.argsort(-found.residuals, axis=None)[:MOST_ARCS]
    for a, b in zip(*np.divmod(strongest, count), strict=True):
        if found.residuals[a, b] <= 0:
            break
        way = places[a] - centre if a == b else places[b] - places[a]
        way /= abs(way)
        turn = cmath.rect(1, 0.5 if a == b else 0.3)
        leave, arrive = way * turn, (way if a == b else -way) / turn
        reach = 42 if a == b else abs(places[b] - places[a]) / 4
        start, tip = places[a] + radius * leave, places[b] + radius * arrive
        curve = [start, start + reach * leave, tip + reach * arrive, tip + 8 * arrive]
        head = [tip, tip + (11 + 5j) * arrive, tip + (11 - 5j) * arrive]
        p, q = ([f"{z.real:.1f},{z.imag:.1f}" for z in each] for each in (curve, head))
        width = float(1 + 4 * found.residuals[a, b] / found.residuals.max())
        path = f"M{p[0]} C{' '.join(p[1:])}"
        arcs.append(svg.tag("path", d=path, fill="none", stroke=fills[a], stroke_width=width))
        arcs.append(svg.tag("polygon", points=" ".join(q), fill=fills[a]))
        at = sum(w * z for w, z in zip((0.275, 0.444, 0.239, 0.042), curve, strict=True))
        halo = {"stroke": "var(--card)", "stroke_width": 5, "paint_order": "stroke"}
        labels.append(svg.label(at.real, at.imag, f"{found.automaton[a, b]:.2f}", "middle", **halo))
    for name, z, fill in zip(found.names, places, fills, strict=True):
        arcs.append(svg.tag("circle", cx=z.real, cy=z.imag, r=radius, fill=fill))
        labels.append(svg.label(z.real, z.imag, name, fill="var(--card)", font_weight=600))
    return svg.picture([*arcs, *labels], "The automaton", height=svg.HEIGHT + 30)


def _figures(found: SoundClasses, analysis: Analysis) -> Iterator[str]:
    colours, used, factors = _colours(found), analysis.options.components, analysis.factors
    names = [*analysis.inventory, "start", "end"]
    fills = [colours[name] for name in (*found.classes.values(), EDGE, EDGE)]
    yield page.sheet(
        "1. Scree plot",
        _scree(found.variance, used),
        f"The {used} components in use hold {found.variance[:used].sum():.1%} of the variance.",
    )
    yield page.sheet(
        "2. Preceding sounds",
        _factors(factors.preceding, 0, names, fills),
        "Sounds lie close when the same sounds follow them.",
    )
    yield page.sheet(
        "3. Following sounds",
        _factors(factors.following, 2, names, fills),
        "Sounds lie close when the same sounds precede them.",
    )
    yield page.sheet(
        "4. Consonants", _dendrogram(analysis.consonants, names, fills), "As preceding sounds."
    )
    yield page.sheet(
        "5. Vowels", _dendrogram(analysis.vowels, names, fills), "As following sounds."
    )


def render(found: SoundClasses, name: str) -> str:
    sheets = list(_figures(found, found.analysis)) if found.analysis else []
    caption = (
        "The steps that are commoner than chance, with their probabilities. Wider is stronger."
    )
    sheets.append(page.sheet("6. Automaton", _automaton(found), caption))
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
        sheets.append(page.sheet(title, page.table([["", *found.names], *rows]), caption))
    summary = f"{len(found.names)} sound classes, from {found.counts.sum():,} bigrams"
    return page.render_sheets(name, summary, sheets)
