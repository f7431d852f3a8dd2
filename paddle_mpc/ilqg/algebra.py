"""Dense algebra for matrices too small to repay a call to LAPACK. Nothing here allocates."""

import math

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from paddle_mpc.ilqg.numba_private import NO_REFERENCE_COUNTS

# Reference counts cost as much as the arithmetic at these sizes, and NaN must stay detectable.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}, **NO_REFERENCE_COUNTS}
kernel = njit(cache=True, **_OPTIONS)
# Inlined into a caller that knows the sizes, these loops unroll.
inlined = njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)


@inlined
def clear(vector: Array) -> None:
    """Fill a vector with zeros."""
    for i in range(len(vector)):
        vector[i] = 0.0


@inlined
def clear_matrix(matrix: Array) -> None:
    """Fill a matrix with zeros."""
    for i in range(matrix.size):
        matrix.flat[i] = 0.0


@inlined
def dot(first: Array, second: Array) -> float:
    """Return the scalar product."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@inlined
def factorise(matrix: Array, shift: float, factor: Array) -> bool:
    """Factor the trailing block of `matrix`, plus `shift` times the identity, as L D L'.

    Only the lower triangle is read. `factor` sets the block's size, and gets L below its diagonal
    and 1 / D on it. Returns False if the block is not positive definite.
    """
    size = len(factor)
    first = len(matrix) - size
    for i in range(size):
        pivot = matrix[first + i, first + i] + shift
        for j in range(i):
            scaled = matrix[first + i, first + j]
            for k in range(j):
                scaled -= factor[k, i] * factor[j, k]
            factor[j, i] = scaled
            factor[i, j] = scaled * factor[j, j]
            pivot -= scaled * factor[i, j]
        if not 0.0 < pivot < math.inf:
            return False
        factor[i, i] = 1.0 / pivot
    return True


@inlined
def substitute(factor: Array, vector: Array) -> None:
    """Replace `vector` by the solution of the factored system."""
    size = len(factor)
    for i in range(1, size):
        for j in range(i):
            vector[i] -= factor[i, j] * vector[j]
    for i in range(size - 1, -1, -1):
        total = vector[i] * factor[i, i]
        for j in range(i + 1, size):
            total -= factor[j, i] * vector[j]
        vector[i] = total


@inlined
def add_pullback(
    jacobian: Array, slope: Array, curvature: Array, gradient: Array, hessian: Array, product: Array
) -> None:
    """Add J' slope to `gradient`, and J' curvature J to the lower triangle of `hessian`.

    `curvature` is symmetric. `product` is scratch, as long as `slope`. Zeros of J, of which
    mechanical systems have many, are skipped.
    """
    rows, columns = jacobian.shape
    for i in range(columns):
        clear(product)
        for k in range(rows):
            entry = jacobian[k, i]
            if entry != 0.0:
                gradient[i] += entry * slope[k]
                for j in range(rows):
                    product[j] += entry * curvature[k, j]
        for j in range(i + 1):
            total = 0.0
            for k in range(rows):
                total += product[k] * jacobian[k, j]
            hessian[i, j] += total
