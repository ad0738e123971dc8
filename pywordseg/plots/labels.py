"""Labels beside points, none over another."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .figure import GREY

# A label is tried at so many places on a spiral out from its point, and needs a line from this
# many pixels away.
PLACES, FAR = 6000, 22
PADDING, DOT = 2.5, 3.0


def label_points(
    axes: Axes, points: ArrayLike, names: Sequence[str], fills: Sequence[str], size: float = 10
) -> None:
    """Each takes the nearest free place. The layout is settled first, so call this last."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    axes.set_autoscale_on(False)
    data = np.reshape(points, (-1, 2))
    pixels, frame = axes.transData.transform(data), axes.get_window_extent()
    turns = np.arange(PLACES)
    spiral = (
        5 * np.sqrt(turns)[:, None] * np.column_stack([np.sin(2.4 * turns), np.cos(2.4 * turns)])
    )
    # A row is a box's centre and half of its size.
    taken = np.column_stack([pixels, np.full_like(pixels, DOT)])
    for point, pixel, name, fill in zip(data, pixels, names, fills, strict=True):
        text = axes.text(
            point[0], point[1], name, ha="center", va="center", size=size, color=fill, gid="label"
        )
        text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 0.3, "alpha": 0.85})
        half = np.array(text.get_window_extent().size) / 2 + PADDING
        places = pixel + spiral
        inside = ((places - half > frame.p0) & (places + half < frame.p1)).all(axis=1)
        # The frame may be too full, and then a label outside it is better than one on another.
        place = pixel
        for some in np.array_split(
            np.concatenate([places[inside], places[~inside]]), PLACES // 200
        ):
            clashes = (abs(some[:, None] - taken[:, :2]) < half + taken[:, 2:]).all(axis=2)
            if len(free := some[~clashes.any(axis=1)]):
                place = free[0]
                break
        taken = np.vstack([taken, np.append(place, half)])
        text.set_position(tuple(axes.transData.inverted().transform(place)))
        if np.hypot(*(place - pixel)) > FAR or (abs(place - pixel) - half).max() > 2 * DOT + 3:
            end = axes.transData.inverted().transform(pixel.clip(place - half, place + half))
            axes.plot(*np.column_stack([point, end]), color=GREY, linewidth=0.4, zorder=1)
