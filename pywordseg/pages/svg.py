"""Small charts as inline SVG, coloured by the page's style sheet."""

import math
from collections.abc import Iterable
from html import escape

WIDTH, HEIGHT = 560, 380
LEFT, RIGHT, TOP, BOTTOM = 58, 18, 14, 44
COLOURS = 6


def colour(index: int | None) -> str:
    return "var(--faint)" if index is None else f"var(--c{index % COLOURS})"


def tag(name: str, text: str = "", **attributes: object) -> str:
    listed = "".join(
        f' {key.replace("_", "-")}="{escape(f"{v:.1f}" if isinstance(v, float) else str(v))}"'
        for key, v in attributes.items()
    )
    return f"<{name}{listed}>{escape(text)}</{name}>"


def label(x: float, y: float, text: str, anchor: str = "middle", **attributes: object) -> str:
    return tag("text", text, x=x, y=y, text_anchor=anchor, dy=".35em", **attributes)


def line(points: Iterable[tuple[float, float]], stroke: str, width: float = 1.5) -> str:
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return tag("polyline", points=listed, fill="none", stroke=stroke, stroke_width=width)


def picture(parts: Iterable[str], title: str, width: float = WIDTH, height: float = HEIGHT) -> str:
    box = f'viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="{escape(title)}"'
    return f"<svg {box}>{''.join(parts)}</svg>"


class Scale:
    """Maps the range of some values, with a margin, onto pixels."""

    def __init__(self, values: Iterable[float], first: float, last: float) -> None:
        listed = list(values) or [0]
        margin = 0.06 * (max(listed) - min(listed)) + 1e-9 * abs(listed[0])
        margin = margin if margin > 1e-6 else 0.5
        self.low, self.high = min(listed) - margin, max(listed) + margin
        self.first, self.last = first, last

    def __call__(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return float(self.first + share * (self.last - self.first))

    def ticks(self) -> dict[float, str]:
        rough = (self.high - self.low) / 7
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * k for k in (1, 2, 5, 10) if power * k >= rough)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return {k * step: f"{k * step:g}" for k in steps}


class Chart:
    def __init__(self, xs: Iterable[float], ys: Iterable[float], width: float = WIDTH) -> None:
        self.x, self.y = Scale(xs, LEFT, width - RIGHT), Scale(ys, HEIGHT - BOTTOM, TOP)
        self.width = width
        self.parts: list[str] = []

    def curve(self, points: Iterable[tuple[float, float]], stroke: str) -> None:
        self.parts.append(line(((self.x(x), self.y(y)) for x, y in points), stroke))

    def dot(self, x: float, y: float, fill: str) -> None:
        self.parts.append(tag("circle", cx=self.x(x), cy=self.y(y), r=4, fill=fill))

    def render(self, across: str, up: str, ticks: dict[float, str] | None = None) -> str:
        faint, grid, frame = colour(None), "var(--line)", []
        for value, text in self.y.ticks().items():
            frame.append(line([(LEFT, y := self.y(value)), (self.width - RIGHT, y)], grid, 1))
            frame.append(label(LEFT - 6, y, text, "end", fill=faint))
        for value, text in (self.x.ticks() if ticks is None else ticks).items():
            frame.append(line([(x := self.x(value), TOP), (x, HEIGHT - BOTTOM)], grid, 1))
            frame.append(label(x, HEIGHT - BOTTOM + 12, text, fill=faint))
        frame.append(label((LEFT + self.width) / 2, HEIGHT - 9, across))
        frame.append(label(-(HEIGHT - BOTTOM) / 2, 9, up, transform="rotate(-90)"))
        return picture([*frame, *self.parts], f"{up} against {across}", self.width)
