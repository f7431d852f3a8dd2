"""First-exit iLQG: trajectory optimisation that ends at a contact, not after a fixed time."""

from paddle_mpc.ilqg.model import Model, expansion_function, gap_function, state_cost, step_function
from paddle_mpc.ilqg.solver import Solution, Solver

__all__ = [
    "Model",
    "Solution",
    "Solver",
    "expansion_function",
    "gap_function",
    "state_cost",
    "step_function",
]
