"""Least squares with soft bounds, re-solved each tick for new known values."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit

# A fixed count, so that every tick takes the same time and a seeded run repeats exactly.
ITERATIONS = 25
# Over-relaxation, between 1 and 2, speeds up the splitting's convergence.
RELAXATION = 1.6


class BoundedLeastSquares:
    """Minimises `w' cost w / 2`, plus a penalty where `bounded @ w` leaves its bounds.

    The vector w starts with `known` given values; the rest is free. Passing a bound costs
    `firmness` times what it takes to move that row alone. Only `wanted @ w` is returned.
    """

    def __init__(
        self, cost: Array, bounded: Array, wanted: Array, known: int, firmness: Array
    ) -> None:
        solved = np.linalg.solve(
            cost[known:, known:], np.hstack([cost[known:, :known], bounded[:, known:].T])
        )
        unbounded = np.vstack([np.eye(known), -solved[:, :known]])
        self._rows = bounded @ unbounded
        self._wanted = wanted @ unbounded
        # How far each bounded row moves under a unit multiplier on each.
        mobility = bounded[:, known:] @ solved[:, known:]
        pull = np.linalg.inv(mobility + np.diag(np.diag(mobility)) / 2)
        self._follow = np.ascontiguousarray(mobility @ pull)
        self._correct = wanted[:, known:] @ solved[:, known:] @ pull
        self._yielding = firmness / (firmness + 2)
        self.excess = np.zeros(len(bounded))
        """The iteration's state, which starts the next solve."""

    def solve(self, known: Array, lower: Array, upper: Array) -> Array:
        """Return the wanted rows at the optimum, after a fixed number of iterations."""
        matrices = self._rows, self._wanted, self._follow, self._correct
        return _solve(*matrices, self._yielding, known, lower, upper, self.excess)


@njit(cache=True, fastmath=True)
def _solve(
    rows: Array,
    wanted: Array,
    follow: Array,
    correct: Array,
    yielding: Array,
    known: Array,
    lower: Array,
    upper: Array,
    state: Array,
) -> Array:
    free = _times(rows, known)
    result = _times(wanted, known)
    if _within(lower - free, upper - free):
        state[:] = 0.0
        return result
    return result + _times(correct, _iterate(follow, yielding, lower - free, upper - free, state))


@njit(cache=True, fastmath=True)
def _times(matrix: Array, vector: Array) -> Array:
    """Return `matrix @ vector`, for which Numba would load BLAS."""
    result = np.empty(len(matrix))
    for row in range(len(matrix)):
        total = 0.0
        for column in range(len(vector)):
            total += matrix[row, column] * vector[column]
        result[row] = total
    return result


@njit(cache=True)
def _within(lower: Array, upper: Array) -> bool:
    """Return whether the unbounded optimum keeps all bounds, which are given relative to it."""
    for row in range(len(lower)):  # noqa: SIM110 - Numba compiles no generators
        if not lower[row] <= 0 <= upper[row]:
            return False
    return True


@njit(cache=True, fastmath=True)
def _iterate(follow: Array, yielding: Array, lower: Array, upper: Array, state: Array) -> Array:
    """Run Douglas-Rachford splitting on the rows' departure from their unbounded optimum."""
    count = len(state)
    pull = np.zeros(count)
    inside = np.zeros(count)
    for _ in range(ITERATIONS):
        for row in range(count):
            nearest = min(max(state[row], lower[row]), upper[row])
            inside[row] = state[row] + yielding[row] * (nearest - state[row])
            pull[row] = 2 * inside[row] - state[row]
        for row in range(count):
            reached = 0.0
            for other in range(count):
                reached += follow[row, other] * pull[other]
            state[row] += RELAXATION * (reached - inside[row])
    return pull
