"""What the solver needs to know of a system: four compiled functions.

A *point* is a state followed by a control. `parameters` is the model's own vector, handed through
untouched. Outputs arrive filled with zeros, so a function writes only what is not zero. A model
that depends on time carries a clock in its state.

The solver calls the functions through pointers, so one cached compilation of it serves every model
of the same sizes.
"""

from dataclasses import dataclass

from numba import cfunc, float64

from paddle_mpc.ilqg.numba_private import CFunc, signature_of

_VECTOR = float64[::1]
_MATRIX = float64[:, ::1]
_OPTIONS = {"cache": True, "error_model": "numpy"}
_STEP = float64(_VECTOR, _VECTOR, _VECTOR)
_EXPAND = float64(_VECTOR, _VECTOR, _MATRIX, _VECTOR, _MATRIX)
_GAP = float64(_VECTOR, _VECTOR, _VECTOR)
_FINAL = float64(_VECTOR, _VECTOR, _VECTOR, _MATRIX)

step_function = cfunc(_STEP, **_OPTIONS)
"""Decorates `step(point, parameters, next_state) -> running cost`."""

expansion_function = cfunc(_EXPAND, **_OPTIONS)
"""Decorates `expand(point, parameters, jacobian, gradient, hessian) -> running cost`."""

gap_function = cfunc(_GAP, **_OPTIONS)
"""Decorates `gap(state, parameters, gradient) -> distance to the contact`."""

state_cost = cfunc(_FINAL, **_OPTIONS)
"""Decorates `final(state, parameters, gradient, hessian) -> final cost`."""


@dataclass(frozen=True)
class Model:
    """A discrete-time system, its costs and its exit condition.

    Attributes:
        state_size: Length of a state.
        control_size: Length of a control.
        parameter_size: Length of the parameters.
        step: Writes the next state and returns the step's cost.
        expand: Writes the next state's Jacobian, and the gradient and the (Gauss-Newton) Hessian
            of the step's cost, all with respect to the point. Returns the step's cost.
        gap: Positive until the exit. Writes its gradient. A constant 1 gives a fixed horizon.
        final: The cost of the state at the exit, or at the horizon if that comes first.
    """

    state_size: int
    control_size: int
    parameter_size: int
    step: CFunc
    expand: CFunc
    gap: CFunc
    final: CFunc

    def __post_init__(self) -> None:
        """Refuse a function of the wrong kind, which a call through a pointer would not survive."""
        for name, decorator, signature in [
            ("step", "step_function", _STEP),
            ("expand", "expansion_function", _EXPAND),
            ("gap", "gap_function", _GAP),
            ("final", "state_cost", _FINAL),
        ]:
            if signature_of(getattr(self, name)) != signature:
                raise TypeError(f"{name} must be decorated with {decorator}")
