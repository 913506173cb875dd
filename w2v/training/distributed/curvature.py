"""How to combine the ranks' changes to a row.

Adding them diverges, and averaging them learns too slowly; which is right depends on the direction.
Where the loss is flat, each rank made separate progress, and the changes add. Where it is steep,
each rank ran to the same minimum, and they should be averaged. So the sum is scaled, along each
axis of the loss's curvature, to what one process would have done on all the text.
"""

import math
from collections.abc import Callable

import numpy as np

from w2v.arrays import Floats, Longs
from w2v.kernels import core
from w2v.models.word2vec import Word2Vec

# These stand for the sigmoid's slope, and are tuned. Half as much lets the changes diverge; 0.35 spoils skip-gram.
SLOPES = {"skipgram": 0.22, "cbow": 0.33}
# Both of these are for each rank. An axis that is missed or misplaced lets all the ranks' changes add up
# along it, so the more ranks there are, the more axes are needed, and the more exactly.
AXES = 6  # the steepest, which are scaled one by one
SAMPLE = 128  # rows, from which they are found
POWER_STEPS = 3


class CurvatureSampler:
    """Estimates the loss's second derivative along a row, for a unit of load."""

    def __init__(self, model: Word2Vec) -> None:
        self._model = model
        self._picks: dict[tuple[str, int], Longs] = {}

    def _rows(self, name: str, count: int) -> Floats:
        """Pick a matrix's rows in proportion to their use."""
        model, is_input = self._model, name == "input"
        if (name, count) not in self._picks:
            uses = np.cumsum(model.sampler.centres if is_input else model.usage[name][0])
            self._picks[name, count] = np.searchsorted(uses, (np.arange(count) + 0.5) * uses[-1] / count)
        picks = self._picks[name, count]
        return model.input_vectors(picks) if is_input else model.tensors[name][picks]

    def sample(self, count: int) -> tuple[Floats, dict[str, float]]:
        """Give R, from so many rows of each matrix, and for each matrix the multiple of R'R that is its derivative.

        A score's second derivative along one row is the sigmoid's slope times the other row's outer product.
        Both sides get the mean of the two. If one were held back more along an axis, the other would
        grow there in its place, which steepens the first, and so on without end.
        """
        model, inputs = self._model, self._rows("input", count)
        if model.settings.model == "cbow":  # an average keeps the mean and loses variance
            mean = inputs.mean(axis=0)
            inputs = mean + (inputs - mean) / math.sqrt(model.sampler.mean_context)
        windows = model.sampler.windows_per_token
        per_window = {name: float(uses.sum() / windows) for name, (uses, _) in model.usage.items()}
        del per_window[model.input_name]
        targets = sum(per_window.values())
        outputs = [self._rows(name, count) * math.sqrt(rows / targets) for name, rows in per_window.items()]
        root = np.vstack([inputs, *outputs])
        root *= math.sqrt(SLOPES[model.settings.model] / (2 * count))
        return root, dict.fromkeys(per_window, 1.0) | {model.input_name: targets}


class Curvature:
    """The loss's steepest axes, and each matrix's curvature along each of them and then along the rest.

    It holds for one round only, since the axes turn as the model learns.
    """

    def __init__(self, sample: Callable[[int], tuple[Floats, dict[str, float]]], ranks: float) -> None:
        root, multiples = sample(round(SAMPLE * ranks))
        size = root.shape[1]
        n_axes = min(round(AXES * ranks), size - 1)
        basis = np.random.default_rng(0).standard_normal((size, n_axes), np.float32)
        for _ in range(POWER_STEPS):
            basis = np.linalg.qr(root.T @ (root @ basis))[0]
        projected = root @ basis
        values, rotation = np.linalg.eigh(projected.T @ projected)
        mean_of_rest = (np.vdot(root, root) - values.sum()) / (size - n_axes)  # from the trace
        values = np.maximum(np.append(values, mean_of_rest), 0)
        self._axes, self._ranks = basis @ rotation, ranks
        self._steepness = {name: values * multiple for name, multiple in multiples.items()}

    def scale(self, name: str, sums: Floats, loads: Floats, excess: Floats) -> None:
        """Scale the sum of the ranks' changes to each row. The result is `sums - excess`; both are written."""
        along = sums @ self._axes
        core.take_shares(sums, along, loads, self._steepness[name], self._ranks)
        np.matmul(along, self._axes.T, out=excess)
