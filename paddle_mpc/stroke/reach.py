"""A quick estimate of how hard a strike is, for choosing among many.

A strike's *strain* is the least share of the joints' speed and acceleration limits with which they
get to its posture in time, and give the paddle its speed along the normal there.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.kinematics import (
    BASE,
    TRANSLATION,
    Triple,
    column_of,
    forward_kinematics,
    identity_displacements,
    rotated,
)
from eyehand_core.rotations import transformed, velocity_at
from paddle_mpc.stroke.aim import FLIGHT_TIME, PITCH, SPEED, YAW, direction, first_guess

# The time that an approach loses to building its acceleration up and down.
RAMPS_S = 0.04
# The strain is found by this many bisections, up to this value.
BISECTIONS = 8
MOST_STRAIN = 2.0


@njit(cache=True)
def rough_contacts(
    balls: Array, target: Array, ground_speed: float, coefficients: Array
) -> tuple[Array, Array]:
    """Return about the paddle's normal, and its speed along that, for each of the ball's states."""
    normals = np.empty((len(balls), 3))
    speeds = np.empty(len(balls))
    for index, ball in enumerate(balls):
        distance = math.hypot(target[0] - ball[0], target[1] - ball[1])
        goal = np.array([target[0], target[1], distance / ground_speed])
        swing = first_guess(ball, goal, FLIGHT_TIME, coefficients)
        normal = direction(swing[YAW], swing[PITCH])
        for axis in range(3):
            normals[index, axis] = normal[axis]
        speeds[index] = swing[SPEED]
    return normals, speeds


@njit(cache=True)
def tool_at(displacement: Array, tool_at_zero: Array) -> tuple[Triple, Triple]:
    """Return the tool's position and z axis, once the last link is displaced."""
    position = transformed(displacement, column_of(tool_at_zero, TRANSLATION))
    return position, rotated(displacement, column_of(tool_at_zero, 2))


@njit(cache=True)
def strains(
    screws: Array,
    tool_at_zero: Array,
    state: Array,
    limits: Array,
    postures: Array,
    normals: Array,
    speeds: Array,
    ahead: Array,
) -> Array:
    """Return each strike's strain; infinite beyond `MOST_STRAIN`, or for a posture of NaN.

    Args:
        screws: The chain's.
        tool_at_zero: The tool's pose at zero angles.
        state: The joints' present positions and velocities, as rows.
        limits: Their top speeds and accelerations, as rows.
        postures: Shaped (strike, joint).
        normals: In the root frame.
        speeds: Along the normals, in m/s.
        ahead: The time until each strike, in s.
    """
    joints = len(screws)
    parents = np.arange(BASE, joints - 1)
    displacements = identity_displacements(joints)
    moved_screws = np.empty_like(screws)
    levers = np.empty(joints)
    found = np.full(len(postures), np.inf)
    for strike, posture in enumerate(postures):
        if math.isnan(posture[0]):
            continue
        forward_kinematics(parents, screws, posture, displacements, moved_screws)
        point, _ = tool_at(displacements[joints - 1], tool_at_zero)
        for joint in range(joints):
            x, y, z = velocity_at(moved_screws[joint], point)
            levers[joint] = x * normals[strike, 0] + y * normals[strike, 1] + z * normals[strike, 2]
        time = max(ahead[strike] - RAMPS_S, 0.0)
        too_little = 0.0
        share = MOST_STRAIN
        for _ in range(BISECTIONS):
            if _tool_speed(state, limits, share, posture, levers, time) >= speeds[strike]:
                found[strike] = share
            elif share == MOST_STRAIN:
                break
            else:
                too_little = share
            share = (too_little + found[strike]) / 2
    return found


@njit(cache=True)
def _tool_speed(
    state: Array, limits: Array, share: float, posture: Array, levers: Array, time: float
) -> float:
    """Return the most speed that the tool can have in a posture; -inf if it cannot be there."""
    total = 0.0
    for joint, lever in enumerate(levers):
        sign = math.copysign(1.0, lever)
        travel = sign * (posture[joint] - state[0, joint])
        speed = sign * state[1, joint]
        top_speed = max(share * limits[0, joint], abs(speed))
        arrival = fastest_arrival(travel, speed, time, top_speed, share * limits[1, joint])
        if arrival == -math.inf:
            return arrival
        total += abs(lever) * arrival
    return total


@njit(cache=True)
def fastest_arrival(
    travel: float, speed: float, time: float, top_speed: float, acceleration: float
) -> float:
    """Return the highest velocity with which a joint can end a travel; -inf if it cannot make it.

    It backs off as hard as it can, and then accelerates as hard as it can.
    """
    least = -_longest_travel(-speed, time, top_speed, acceleration)
    if not least <= travel <= _longest_travel(speed, time, top_speed, acceleration):
        return -math.inf
    slowest = speed - acceleration * time
    spare = travel - speed * time + acceleration * time**2 / 2
    arrival = slowest + 2 * math.sqrt(acceleration * max(spare, 0.0))
    if slowest + arrival < -2 * top_speed:  # It would back off too fast, so it cruises back.
        spare = travel + top_speed * time - (speed + top_speed) ** 2 / (2 * acceleration)
        arrival = math.sqrt(2 * acceleration * max(spare, 0.0)) - top_speed
    return min(arrival, top_speed, speed + acceleration * time)


@njit(cache=True)
def _longest_travel(speed: float, time: float, top_speed: float, acceleration: float) -> float:
    rising = min((top_speed - speed) / acceleration, time)
    return speed * time + acceleration * rising * (time - rising / 2)
