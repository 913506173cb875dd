"""Words in two dimensions: alone, in pairs, among their neighbours, or moving between two models."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v.arrays import Doubles, Floats, unit
from w2v.errors import UsageError
from w2v.files.escapes import printable
from w2v.files.paths import StrPath
from w2v.pictures.canvas import COLORS, picture
from w2v.vectors.vectors import Vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_WORDS = 500
NEIGHBORS = 10  # by default, where they are drawn
FIRST_GAP, RING_GAP = 6, 9  # pixels from a dot to its label, and to each further ring of places
OLD, NEW, BOTH = COLORS[0], COLORS[1], COLORS[4]


@dataclass
class _Scene:
    """What is to be drawn, by label. The words that were asked for are `bold`."""

    vectors: dict[str, Floats] = field(default_factory=dict)
    colors: dict[str, str] = field(default_factory=dict)
    bold: set[str] = field(default_factory=set)
    arrows: list[tuple[str, str]] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)  # by colour

    def add(self, label: str, vector: Floats, color: str) -> None:
        self.vectors.setdefault(label, vector)
        self.colors.setdefault(label, color)


def _one_model(vectors: Vectors, items: Sequence[str], n_neighbors: int) -> _Scene:
    groups = [[item] if item in vectors or not re.fullmatch("[^:]+:[^:]+", item) else item.split(":") for item in items]
    scene, queries = _Scene(), [vectors.query(group) for group in groups]
    for number, query in enumerate(queries):
        for word, vector in zip(query.words, query.vectors, strict=True):
            scene.add(word, vector, COLORS[number % len(COLORS)] if n_neighbors else OLD)
        if len(query.words) == 2:
            scene.arrows.append((query.words[0], query.words[1]))
    for word in list(scene.vectors) if n_neighbors else []:
        scene.bold.add(word)
        found = (other for other, _ in vectors.nearest(scene.vectors[word], n_neighbors + 1) if other != word)
        for other in list(found)[:n_neighbors]:
            scene.add(other, vectors[other], scene.colors[word])
    return scene


def _moves(old: Vectors, new: Vectors, words: Sequence[str], n_neighbors: int) -> _Scene:
    """All is drawn in the new model's space. A neighbour is where the model that has it as one puts it."""
    scene = _Scene(legend={OLD: f"near in {old.name}", NEW: f"near in {new.name}", BOTH: "near in both"})
    for word in words:
        scene.arrows.append((f"{word} (old)", f"{word} (new)"))
        scene.bold.update(scene.arrows[-1])
    for side, (model, color) in enumerate([(old.aligned_to(new), OLD), (new, NEW)]):
        for word, labels in zip(words, scene.arrows, strict=True):
            scene.add(labels[side], model[word], color)
            for other, _ in model.nearest(word, n_neighbors) if n_neighbors else []:
                scene.add(other, model[other], color)
                scene.colors[other] = color if scene.colors[other] == color else BOTH
    return scene


def _label_points(
    axes: "Axes", words: Sequence[str], bold: set[str], points: Doubles, arrows: list[tuple[int, int]]
) -> None:
    """Put each label at the nearest spot, on a widening ring, that is clear of labels, dots and arrows."""
    pixels = axes.transData.transform(points)
    marks = np.concatenate([pixels, *(np.linspace(pixels[a], pixels[b], 200) for a, b in arrows)])
    taken = np.hstack([marks - 3, marks + 3])
    to_data = axes.transData.inverted().transform
    for word, pixel, point in zip(words, pixels, points, strict=True):
        text = axes.text(
            point[0], point[1], printable(word), ha="center", va="center", weight="bold" if word in bold else "normal"
        )
        half = np.array(text.get_window_extent().size) / 2 + 2
        for step in count():
            ring, hour = step // 12, step * 5 % 12  # of a clock face; steps of 5 hours reach all, far apart
            gap, angle = FIRST_GAP + RING_GAP * ring, math.tau * hour / 12
            direction = np.array([math.cos(angle), math.sin(angle)])
            centre = pixel + direction * gap + direction / abs(direction).max() * half
            if not ((taken[:, :2] < centre + half).all(axis=1) & (taken[:, 2:] > centre - half).all(axis=1)).any():
                break
        text.set_position(tuple(to_data(centre)))
        taken = np.vstack([taken, [*(centre - half), *(centre + half)]])
        if ring:
            line = np.array([point, to_data(np.clip(pixel, centre - half, centre + half))])
            axes.plot(*line.T, color="0.7", linewidth=0.6, zorder=0)


def _draw(scene: _Scene, path: StrPath | BytesIO) -> Doubles:
    """Draw on the first two principal components, and give the points."""
    labels = list(scene.vectors)
    units = unit(np.array(list(scene.vectors.values()))).astype(np.float64)
    left, scales, _ = np.linalg.svd(np.pad(units - units.mean(axis=0), ((0, 0), (0, 1))), full_matrices=False)
    points, shares = left[:, :2] * scales[:2], scales[:2] ** 2 / max(float(scales @ scales), 1e-30)
    arrows = [(labels.index(start), labels.index(end)) for start, end in scene.arrows]
    side = 6.5 + math.sqrt(len(labels)) / 1.8
    with picture(path, side, side * 0.75, [*labels, *scene.legend.values()]) as axes:
        sizes = [70 if label in scene.bold else 22 for label in labels]
        axes.scatter(points[:, 0], points[:, 1], s=sizes, color=list(scene.colors.values()), zorder=3)
        for start, end in arrows:
            style = {"arrowstyle": "-|>", "color": "0.2" if scene.bold else NEW, "shrinkA": 4, "shrinkB": 4}
            axes.annotate("", tuple(points[end]), tuple(points[start]), arrowprops=style)
        for color, meaning in scene.legend.items():
            axes.scatter([], [], s=22, color=color, label=printable(meaning))
        if scene.legend:
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
        reach = np.maximum(np.ptp(points, axis=0) * 0.14, 0.02)
        (x_low, y_low), (x_high, y_high) = points.min(axis=0) - reach, points.max(axis=0) + reach
        axes.set(xlim=(x_low, x_high), ylim=(y_low, y_high), xticks=[], yticks=[])
        axes.set_xlabel(f"first component ({shares[0]:.0%} of the variance)")
        axes.set_ylabel(f"second component ({shares[1]:.0%})")
        _label_points(axes, labels, scene.bold, points, arrows)
    return points


class Places(dict[str, tuple[float, float]]):
    """Each label's place. `png` has the picture if it was not written to a file, and a notebook shows that."""

    png = b""

    def _repr_mimebundle_(self, **_options: Any) -> dict[str, Any]:
        return {"image/png": self.png, "text/plain": f"<a picture of {len(self)} words>"} if self.png else {}


def plot_words(
    vectors: Vectors, items: Sequence[str], path: StrPath | None, n_neighbors: int | None, later: Vectors | None
) -> Places:
    """Draw words, with an arrow for each item `a:b`, or for each word's move to a `later` model. Give their places."""
    if n_neighbors is None:
        is_one_word = len(items) == 1 and (items[0] in vectors or ":" not in items[0])
        n_neighbors = NEIGHBORS if is_one_word or later is not None else 0
    scene = _one_model(vectors, items, n_neighbors) if later is None else _moves(vectors, later, items, n_neighbors)
    if not 2 <= len(scene.vectors) <= MAX_WORDS:
        raise UsageError(f"a picture takes from 2 to {MAX_WORDS} different words, not {len(scene.vectors)}")
    buffer = BytesIO()
    places = Places(zip(scene.vectors, map(tuple, _draw(scene, path or buffer).tolist()), strict=True))
    places.png = buffer.getvalue()
    return places
