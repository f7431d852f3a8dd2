"""A motion that is planned anew on every tick, toward a goal that may move."""

import math

from eyehand_core.arrays import Array


def approach(
    state: Array, goal: float, time: float, most: float, period: float, speed: float = 0.0
) -> None:
    """Move a position and its rate a tick along the cubic that passes `goal` at `speed` in `time`.

    The acceleration is at most `most`.
    """
    position, rate = state.tolist()
    time = max(time, 2 * period)
    first = (6 * (goal - position) - time * (4 * rate + 2 * speed)) / time**2
    jerk = 2 * (speed - rate - first * time) / time**2
    acceleration = first + jerk * period / 2
    move_at(
        state, rate + period * math.copysign(min(abs(acceleration), most), acceleration), period
    )


def move_at(state: Array, rate: Array | float, period: float) -> None:
    """Move positions and their rates on by a tick, in which the rates change evenly to `rate`."""
    state[0] += period * (state[1] + rate) / 2
    state[1] = rate
