"""The solver's working memory: one NumPy record, which also holds the model's function pointers.

The shapes of a record's fields are part of its type, so Numba compiles the passes with every loop
bound known. That more than doubles their speed.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float64
from numba.extending import intrinsic
from numpy.typing import NDArray

from paddle_mpc.ilqg.model import Model

Scratch = Any
"""One element of `allocate`'s array; compiled code reads its fields as attributes."""

_FUNCTIONS = ("step", "expand", "gap", "final")


def allocate(model: Model) -> NDArray[Any]:
    """Return an array of one record. Keep `model` alive for as long as it is used.

    The *value* is the cost to go from a state, V, and the *quality* that from a point, Q.
    """
    size = model.state_size
    controls = model.control_size
    shapes = {
        "value_gradient": (size,),
        "value_hessian": (size, size),
        "quality_gradient": (size + controls,),
        "quality_hessian": (size + controls, size + controls),
        "jacobian": (size, size + controls),
        "factor": (controls, controls),
        "policy": (size + 1, controls),
        "state": (size,),
        "other_state": (size,),
        "control": (controls,),
        "other_control": (controls,),
    }
    fields: list[Any] = [(name, np.float64, shape) for name, shape in shapes.items()]
    fields += [(name, np.uintp) for name in _FUNCTIONS]
    memory = np.zeros(1, np.dtype(fields, align=True))
    for name in _FUNCTIONS:
        memory[name] = getattr(model, name).address
    return memory


@intrinsic
def call(_typing: Any, address: Any, arrays: Any) -> Any:
    """Call the model function at `address` with a tuple of contiguous arrays.

    Numba's own first-class functions do the same, but take 10 microseconds each to pass in.
    """

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [context.get_value_type(each) for each in arrays])
        arguments = [builder.extract_value(values[1], i) for i in range(len(arrays))]
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), arguments)

    return float64(address, arrays), generate
