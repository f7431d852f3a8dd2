"""The two Kalman steps that the paddle's and the balls' filters share."""

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit


@njit(cache=True)
def propagate(covariance: Array, inputs: Indices, jacobian: Array) -> None:
    """Carry the covariance through a map from the states `inputs` to the first few of them.

    `jacobian` has a row for each of those outputs. All other states stay as they are.
    """
    outputs = len(jacobian)
    size = len(covariance)
    rows = np.zeros((outputs, size))
    for i in range(outputs):
        for k in range(len(inputs)):
            for j in range(size):
                rows[i, j] += jacobian[i, k] * covariance[inputs[k], j]
    for i in range(outputs):
        for j in range(size):
            covariance[inputs[i], j] = rows[i, j]
            covariance[j, inputs[i]] = rows[i, j]
    for i in range(outputs):
        for j in range(i + 1):
            total = 0.0
            for k in range(len(inputs)):
                total += rows[i, inputs[k]] * jacobian[j, k]
            covariance[inputs[i], inputs[j]] = total
            covariance[inputs[j], inputs[i]] = total


@njit(cache=True)
def observe(mean: Array, covariance: Array, index: int, value: float, variance: float) -> None:
    """Take in a measurement of one state."""
    column = covariance[index].copy()
    information = 1.0 / (column[index] + variance)
    innovation = value - mean[index]
    for i in range(len(mean)):
        mean[i] += column[i] * information * innovation
        for j in range(len(mean)):
            covariance[i, j] -= column[i] * column[j] * information
