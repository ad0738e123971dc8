"""The six figures of Muzinich's paper, drawn for the user's text."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path as Curve
from scipy.cluster.hierarchy import leaves_list

from ..data import Reals
from ..phonotactics.induction import EDGE, SoundClasses, Tree
from .figure import GREY, axes_of, colours, drawing
from .labels import label_points

SCREE_COMPONENTS = 20
# Past the first number of classes the automaton is a matrix, and past the second it has no numbers.
MOST_NODES, MOST_NUMBERED = 7, 24
NODE_RADIUS = 0.16


def _colours(found: SoundClasses) -> dict[str, str]:
    own = [name for name in found.names if name != EDGE]
    return dict(zip(own, colours(len(own)), strict=True)) | {EDGE: GREY}


def _scree(variance: Reals, used: int, source: str) -> Figure:
    shares = 100 * variance[:SCREE_COMPONENTS]
    each = np.arange(1, len(shares) + 1)
    with drawing(6, 4, source) as figure:
        axes = axes_of(figure, "Scree plot", "component", "% of the variance")
        axes.plot(each, shares, "o-", color=GREY)
        axes.plot(each[:used], shares[:used], "o", color=colours(1)[0], label="in use")
        axes.set(xticks=each, ylim=(0, None))
        axes.legend()
    return figure


def _factors(title: str, scores: Reals, first: int, found: SoundClasses, source: str) -> Figure:
    names, classes = [*found.classes, "start", "end"], [*found.classes.values(), EDGE, EDGE]
    fills, points = _colours(found), scores[:, first : first + 2]
    scale = max(1, (sum(len(name) + 1 for name in names) / 180) ** 0.5)
    with drawing(6.8 * scale, 5 * scale, source) as figure:
        axes = axes_of(figure, title, f"factor {first + 1}", f"factor {first + 2}")
        for name in found.names:
            own = points[np.array(classes) == name]
            axes.plot(*own.T, "o", markersize=3, color=fills[name], label=name)
        axes.margins(0.1)
        figure.legend(loc="outside right upper", ncols=len(found.names) // 22 + 1, fontsize=8)
        label_points(axes, points, names, [fills[name] for name in classes])
    return figure


def _dendrogram(title: str, tree: Tree, found: SoundClasses, source: str) -> Figure:
    """It lies on its side, so that names of any length fit."""
    names, fills = [*found.classes], [_colours(found)[name] for name in found.classes.values()]
    order = leaves_list(tree.merges) if len(tree.merges) else np.zeros(1, np.int64)
    nodes = [(float(y), 0.0, fills[p]) for y, p in zip(order.argsort(), tree.phones, strict=True)]
    with drawing(6, 1.6 + 0.21 * len(order), source) as figure:
        axes = axes_of(figure, title, "Ward distance")
        for first, second, height, _ in tree.merges.tolist():
            (y0, x0, one), (y1, x1, other) = nodes[int(first)], nodes[int(second)]
            stroke = one if one == other else GREY
            axes.plot([x0, height, height, x1], [y0, y0, y1, y1], color=stroke)
            nodes.append(((y0 + y1) / 2, height, stroke))
        leaves = tree.phones[order].tolist()
        axes.set_yticks(
            range(len(order)), [f"{names[p]}  {found.classes[names[p]]}" for p in leaves]
        )
        for tick, phone in zip(axes.get_yticklabels(), leaves, strict=True):
            tick.set_color(fills[phone])
        axes.set(xlim=(0, None), ylim=(len(order) - 0.5, -0.5))
    return figure


def _automaton(found: SoundClasses, source: str) -> Figure:
    """Points of the plane are complex numbers."""
    count, fills = len(found.names), [_colours(found)[name] for name in found.names]
    places = 1j * np.exp(-2j * np.pi * np.arange(count) / count)
    with drawing(6, 6, source) as figure:
        axes = axes_of(figure, "Automaton: the steps that are commoner than chance")
        axes.set(xlim=(-1.7, 1.7), ylim=(-1.7, 1.7), aspect=1)
        axes.set_axis_off()
        for name, z, fill in zip(found.names, places, fills, strict=True):
            axes.add_patch(Circle((z.real, z.imag), NODE_RADIUS, color=fill))
            axes.text(z.real, z.imag, name, color="white", weight="bold", ha="center", va="center")
        arcs, middles = np.argwhere(found.residuals > 0).tolist(), []
        for a, b in arcs:
            way = places[a] if a == b else (places[b] - places[a]) / abs(places[b] - places[a])
            turn = np.exp(0.5j if a == b else 0.3j)
            leave, arrive = way * turn, (way if a == b else -way) / turn
            reach = 0.45 if a == b else abs(places[b] - places[a]) / 4
            start, tip = places[a] + NODE_RADIUS * leave, places[b] + NODE_RADIUS * arrive
            curve = np.array([start, start + reach * leave, tip + reach * arrive, tip])
            path = Curve(
                np.column_stack([curve.real, curve.imag]), [Curve.MOVETO, *[Curve.CURVE4] * 3]
            )
            width = 0.8 + 3 * found.residuals[a, b] / found.residuals.max()
            axes.add_patch(
                FancyArrowPatch(
                    path=path, arrowstyle="-|>", mutation_scale=14, color=fills[a], lw=width
                )
            )
            middle = curve @ np.array([0.275, 0.444, 0.239, 0.042])
            middles.append((middle.real, middle.imag))
        numbers = [f"{found.automaton[a, b]:.2f}" for a, b in arcs]
        label_points(axes, middles, numbers, [fills[a] for a, _ in arcs], 9)
    return figure


def _matrix(found: SoundClasses, source: str) -> Figure:
    count, most = len(found.names), abs(found.residuals).max() or 1
    side = 1.5 + (0.42 if count <= MOST_NUMBERED else 0.18) * count
    with drawing(side + 1.2, side, source) as figure:
        axes = axes_of(figure, "Automaton: each step's probability", "following", "preceding")
        image = axes.imshow(found.residuals, cmap="RdBu_r", vmin=-most, vmax=most)
        figure.colorbar(image, label="Pearson residual; over 0 is commoner than chance", shrink=0.7)
        axes.set_xticks(range(count), found.names, rotation=90)
        axes.set_yticks(range(count), found.names)
        for (a, b), share in np.ndenumerate(found.automaton) if count <= MOST_NUMBERED else ():
            ink = "white" if abs(found.residuals[a, b]) > 0.6 * most else "black"
            axes.text(
                b, a, f"{share:.2f}", ha="center", va="center", size=8, color=ink, gid="label"
            )
    return figure


def figures(found: SoundClasses, source: str) -> Iterator[tuple[str, Figure, str]]:
    """Yields each one's name, the figure and its caption."""
    if analysis := found.analysis:
        used, factors = analysis.options.components, analysis.factors
        held = (
            f"The {used} components in use hold {found.variance[:used].sum():.1%} of the variance."
        )
        yield "scree", _scree(found.variance, used, source), held
        yield (
            "preceding",
            _factors("Preceding sounds", factors.preceding, 0, found, source),
            "Sounds lie close when the same sounds follow them.",
        )
        yield (
            "following",
            _factors("Following sounds", factors.following, 2, found, source),
            "Sounds lie close when the same sounds precede them.",
        )
        yield (
            "consonants",
            _dendrogram("Consonants", analysis.consonants, found, source),
            "As preceding sounds.",
        )
        yield (
            "vowels",
            _dendrogram("Vowels", analysis.vowels, found, source),
            "As following sounds.",
        )
    draw = _automaton if len(found.names) <= MOST_NODES else _matrix
    yield "automaton", draw(found, source), "The numbers are probabilities."
