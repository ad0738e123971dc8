"""Muzinich's sound classes: the SVD of a bigram table, and Ward's clustering of its factors."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from ..data import Flags, Ints, Reals
from ..errors import InputError
from ..formats.tidy import Table
from ..plugin.protocols import Plugin
from .bigrams import find_vowels, name_vowels, pooled, shares

if TYPE_CHECKING:
    import pandas

EDGE = "edge"
# A phone is rare under this share of the mean phone's count. A z-score gives its few bigrams the
# weight of a common phone's, so it joins a class only once the classes are made. The share was set
# by hand, on arctic-slt and ljspeech.
RARE = 0.25
# A phone changes sides if its squared distance to the other is smaller by this factor. It was set
# by hand, on ljspeech and the Russian text.
CLEARLY = 1.5


class ClassOptions(Plugin):
    components: int = Field(4, ge=1, le=1000)
    """How many principal components the clustering uses."""
    classes: int = Field(5, ge=3, le=1000)
    """How many classes, with the turn edges as one of them."""
    normalise: Literal["columns", "rows"] = "columns"
    """What is z-scored. The paper takes columns."""
    split: Literal["alternation", "ward"] = "alternation"
    """How consonants are parted from vowels: where speech alternates most, or as in the paper by
    Ward's method on the principal components."""


class Tree(NamedTuple):
    phones: Ints
    """Its leaves, as places in the inventory."""
    merges: Reals
    """A SciPy linkage matrix."""


class Factors(NamedTuple):
    variance: Reals
    """Each component's share."""
    preceding: Reals
    """The paper's Ue: a row for each phone, then for a turn's start, then for its end."""
    following: Reals
    """The paper's Ve, in the same order."""


class Analysis(NamedTuple):
    """How the classes came about."""

    options: ClassOptions
    inventory: tuple[str, ...]
    bigrams: Ints
    factors: Factors
    consonants: Tree
    vowels: Tree


@dataclass(frozen=True, eq=False)
class SoundClasses:
    """The tables have the preceding class in rows and the following one in columns."""

    names: tuple[str, ...]
    counts: Ints
    classes: dict[str, str]
    """Each phone's class."""
    analysis: Analysis | None = None
    """None where only a table of counts was given."""

    @cached_property
    def residuals(self) -> Reals:
        """Pearson's."""
        expected = np.outer(self.counts.sum(1), shares(self.counts.sum(0)))
        return np.asarray((self.counts - expected) / np.sqrt(np.where(expected, expected, 1)))

    @property
    def automaton(self) -> Reals:
        """The probability of each class after each."""
        return shares(self.counts, 1)

    @property
    def variance(self) -> Reals:
        return self.analysis.factors.variance if self.analysis else np.zeros(0)

    def members(self) -> dict[str, list[str]]:
        """Each class's phones."""
        used = sorted(set(self.classes.values()), key=self.names.index)
        return {name: [p for p, own in self.classes.items() if own == name] for name in used}

    def chi_square(self) -> dict[str, float]:
        from scipy.special import chdtrc

        statistic = float(np.square(self.residuals).sum())
        rows, columns = (max(int(self.counts.any(axis).sum()) - 1, 0) for axis in (1, 0))
        p = float(chdtrc(rows * columns, statistic)) if rows * columns else 1.0
        return {"statistic": statistic, "degrees_of_freedom": rows * columns, "p": p}

    def describe_test(self) -> str:
        statistic, freedom, p = self.chi_square().values()
        chance = "< 0.001" if p < 0.001 else f"= {p:.3f}"
        return f"Chi-square is {statistic:.1f} on {freedom} degrees of freedom, p {chance}."

    def tables(self) -> dict[str, Any]:
        return {"counts": self.counts, "residuals": self.residuals, "automaton": self.automaton}

    def to_pandas(self, table: Literal["classes", "steps"] = "classes") -> "pandas.DataFrame":
        """Gives a row for each phone, with its class and count, or for each step between
        classes."""
        if table == "classes" and self.analysis:
            counts = self.analysis.bigrams.sum(axis=1).tolist()
            rows = [
                (*each, count) for each, count in zip(self.classes.items(), counts, strict=False)
            ]
            return Table({"phone": str, "class": str, "count": int}, rows).to_pandas()
        columns = {"preceding": str, "following": str, "count": int}
        steps = [
            (self.names[a], self.names[b], *(own[a, b].item() for own in self.tables().values()))
            for a, b in np.ndindex(self.counts.shape)
        ]
        return Table(columns | {"residual": float, "probability": float}, steps).to_pandas()

    def to_json(self) -> dict[str, Any]:
        tables = {
            name: {
                a: dict(zip(self.names, row, strict=True))
                for a, row in zip(self.names, table.tolist(), strict=True)
            }
            for name, table in self.tables().items()
        }
        head = {"classes": self.classes, "variance": self.variance.tolist()}
        return head | tables | {"chi_square": self.chi_square()}


def factorise(bigrams: Ints, common: Flags, normalise: str) -> Factors:
    """The common phones and the edges make the components, and the rest are projected on them."""
    start, kept = len(bigrams) - 1, np.append(common, [True, True])
    counts = np.insert(np.pad(bigrams, ((0, 1), (0, 0))), start, 0, axis=1)
    # Without the step from each turn's end to the next one's start, a column has no variance.
    counts[start + 1, start] = bigrams[start].sum() - 1
    logs, axis = np.log1p(counts), int(normalise == "rows")
    sample = logs.compress(kept, axis)
    spread = sample.std(axis, keepdims=True)
    scores = (logs - sample.mean(axis, keepdims=True)) / np.where(spread, spread, 1)
    left, values, right = np.linalg.svd(scores[np.ix_(kept, kept)])
    # A component's sign is arbitrary, and LAPACK's choice differs between machines.
    signs = np.sign(left[np.abs(left).argmax(0), np.arange(len(values))])
    scale = signs * (values > 1e-9) / np.sqrt(values.clip(1e-9))
    preceding, following = scores[:, kept] @ right.T, scores[kept].T @ left
    return Factors(shares(values**2), preceding * scale, following * scale)


def _vowels(bigrams: Ints, points: Reals, common: Ints, split: str) -> Flags:
    """Says which of the common phones are vowels."""
    counts = bigrams[np.ix_(np.append(common, -1), np.append(common, -1))]
    if split == "ward":
        return name_vowels(counts, np.isin(common, _cut(_ward(points, common), 2)[0]))
    # A consonant that mostly stands between consonants, as p in "spl", alternates as a vowel does.
    # One step of k-means moves it to the side whose components it shares.
    vowels, own = find_vowels(counts), points[common]
    to_vowels, to_consonants = (
        np.square(own - own[side].mean(0)).sum(1) for side in (vowels, ~vowels)
    )
    nearer: Flags = np.where(
        vowels, to_vowels < CLEARLY * to_consonants, CLEARLY * to_vowels < to_consonants
    )
    return nearer if 0 < nearer.sum() < len(nearer) else vowels


def _unstressed(phone: str) -> str:
    return re.sub(r"(?<=[A-Za-z])\d$|^[\u02c8\u02cc]", "", phone)


def _likeliest_class(bigrams: Ints, variants: Flags, group: Ints, count: int) -> int:
    """Gives the class whose neighbours are most like those of a rare phone, under any stress. Rare
    phones are in the group `count`."""
    known = np.append(np.arange(count), count + 1)
    table, member = pooled(bigrams, group, count + 1), np.eye(count + 2)[np.append(group, -1)]
    after, before = ((each[:-1][variants].sum(0) @ member)[known] for each in (bigrams, bigrams.T))
    likelihood = np.log(shares(table[:count, known] + 0.5, 1)) @ after
    likelihood += before @ np.log(shares(table[known, :count] + 0.5, 0))
    return int(likelihood.argmax())


def _ward(points: Reals, phones: Ints) -> Tree:
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist

    merges = linkage(pdist(points[phones]), "ward") if len(phones) > 1 else np.zeros((0, 4))
    return Tree(phones, merges)


def _cut(tree: Tree, count: int) -> list[Ints]:
    from scipy.cluster.hierarchy import cut_tree

    if count == len(tree.phones):
        return list(tree.phones[:, None])
    labels = cut_tree(tree.merges, count)[:, 0]
    return [tree.phones[labels == k] for k in range(count)]


def induce(inventory: tuple[str, ...], bigrams: Ints, options: ClassOptions) -> SoundClasses:
    if len(inventory) < options.classes - 1:
        raise InputError(
            f"The text has {len(inventory)} different phone(s), too few for {options.classes - 1} "
            "classes beside the edges. Give more text, or ask for fewer classes."
        )
    frequency = bigrams.sum(1)[:-1]
    is_common = frequency >= min(RARE * frequency.mean(), np.sort(frequency)[1 - options.classes])
    factors, common = factorise(bigrams, is_common, options.normalise), np.flatnonzero(is_common)
    preceding, following = (scores[:, : options.components] for scores in factors[1:])
    vowels = _vowels(bigrams, np.hstack([preceding, following]), common, options.split)
    trees = _ward(preceding, common[~vowels]), _ward(following, common[vowels])
    # Each tree is split once, consonants first, and from then on where it is highest.
    splits = sorted(
        (depth > 0, -height * (depth > 0), side)
        for side, tree in enumerate(trees)
        for depth, height in enumerate(tree.merges[::-1, 2])
    )
    sizes = np.bincount([0, 1, *(side for *_, side in splits[: options.classes - 3])])
    names: list[str] = []
    group = np.full(len(inventory), options.classes - 1)
    for letter, tree, size in zip("CV", trees, sizes.tolist(), strict=True):
        for k, phones in enumerate(sorted(_cut(tree, size), key=lambda p: -frequency[p].sum()), 1):
            group[phones] = len(names)
            names.append(f"{letter}{k}")
    rare, bases = np.flatnonzero(~is_common), np.array([_unstressed(p) for p in inventory])
    group[rare] = [_likeliest_class(bigrams, bases == bases[k], group, len(names)) for k in rare]
    classes = {phone: names[k] for phone, k in zip(inventory, group.tolist(), strict=True)}
    analysis = Analysis(options, inventory, bigrams, factors, *trees)
    return SoundClasses((*names, EDGE), pooled(bigrams, group), classes, analysis)
