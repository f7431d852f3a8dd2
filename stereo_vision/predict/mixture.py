"""Several paths that one ball may take, and the one path that stands for them all."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from stereo_vision.predict.path import Path
from stereo_vision.track.belief import POSITION, VELOCITY

OUTLIER_DENSITY = 1.0  # per m^3, of samples that belong to no path
MEDIAN_ITERATIONS = 20


@dataclass(frozen=True, eq=False)
class PathMixture:
    """Paths with the same start time, step and length."""

    paths: tuple[Path, ...]
    log_weights: Array
    """Up to a constant."""

    @classmethod
    def of(cls, outcomes: Iterable[tuple[Path, float]]) -> PathMixture:
        """Gather paths and their log weights."""
        paths, log_weights = zip(*outcomes, strict=True)
        return cls(paths, np.array(log_weights))

    @property
    def likeliest(self) -> Path:
        """The path with the most weight."""
        return self.paths[int(np.argmax(self.log_weights))]

    def given(self, times: Array, positions: Array, noise: Array) -> PathMixture:
        """Return the mixture reweighed by samples, at times since the start. Any may be stray."""
        log_weights = self.log_weights.copy()
        for index, path in enumerate(self.paths):
            nearest = np.minimum(np.round(times / path.step).astype(int), len(path.states) - 1)
            states = path.states[nearest]
            since = (times - path.step * nearest)[:, None]
            errors = positions - states[:, POSITION] - since * states[:, VELOCITY]
            variances = np.square(path.deviations[nearest]) + np.square(noise)
            costs = (np.square(errors) / variances + np.log(math.tau * variances)).sum(axis=1)
            log_weights[index] += np.logaddexp(-0.5 * costs, math.log(OUTLIER_DENSITY)).sum()
        return PathMixture(self.paths, log_weights)

    def median(self) -> tuple[Array, Array]:
        """Return the positions (n, 3) with the least expected miss, and the variances about them.

        A ball slides or rolls, and clears the net or does not: the mean of two such paths is one
        that no ball takes. Weiszfeld's iteration finds their geometric median instead.
        """
        weights = np.exp(self.log_weights - self.log_weights.max())
        means = np.array([path.states[:, POSITION] for path in self.paths])
        variances = np.square([path.deviations for path in self.paths])
        # Close to its own mean, a Gaussian's expected miss is as if it lay this far off.
        nearest_squared = 0.5 * variances.sum(axis=2)
        centre = np.average(means, axis=0, weights=weights)
        for _ in range(MEDIAN_ITERATIONS):
            misses = np.sqrt(np.square(means - centre).sum(axis=2) + nearest_squared)
            pulls = (weights[:, None] / misses)[:, :, None]
            centre = (pulls * means).sum(axis=0) / pulls.sum(axis=0)
        return centre, np.average(variances + np.square(means - centre), axis=0, weights=weights)
