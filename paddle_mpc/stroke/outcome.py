"""What comes of a hit with given joint positions and speeds, and how that changes with them.

A *hit* is a vector: the joints' positions, their speeds, by how much later than that state the
ball is met, and for how long the return flies. Its *outcome* is a vector in `world`, whose parts
the slices below name. The ball is followed for the given time, and not to the table, since that
is nearly linear in the paddle's motion. A serve bounces once on its way.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import impact, step, table_impact
from eyehand_core.ball.physics import RADIUS, TABLE_HALF_LENGTH, TABLE_HALF_WIDTH, time_to_table
from eyehand_core.compiled import njit
from eyehand_core.kinematics import (
    ANGULAR,
    BASE,
    cross,
    forward_kinematics,
    identity_displacements,
    triple,
)
from eyehand_core.rotations import velocity_at
from paddle_mpc.stroke.brush import spin_of_shot
from paddle_mpc.stroke.reach import tool_at

# The last two entries of a hit.
DELAY = -2
FLYING_TIME = -1
# Where the parts of an outcome begin. All but the last five have three entries.
OFF_CENTRE = 0  # the ball from the blade's centre, in its plane
ARRIVAL = 3  # the ball's position at the end of its flight
TURNING = 6  # the rate of the normal
BRUSH = 9  # the paddle's velocity in its plane, which makes spin
NORMAL = 12
VELOCITY = 15  # of the blade where it meets the ball
CENTRE = 18
GAP = 21  # from the face to the ball's surface
NET_HEIGHT = 22  # the z at which the return passes the net
TOPSPIN = 23  # of the ball as it leaves
SIDESPIN = 24
OWN_BOUNCE = 25  # the x of a serve's first bounce
SIZE = 26
# The rows of a `setting`: the base's velocity at the paddle, and the rig's bias of the normal.
CARRIED, BIAS = range(2)

FLIGHT_STEPS = 8
PROBE = 1e-5


@njit(cache=True)
def outcome_and_slopes(
    hit: Array,
    screws: Array,
    face_at_zero: Array,
    root_to_world: Array,
    ball: Array,
    setting: Array,
    rubber: Array,
    coefficients: Array,
    standoff: float,
    probes: int,
    serving: bool,
) -> Array:
    """Return the outcome as a first row, and then its slopes by a hit's first `probes` entries.

    `face_at_zero` is the blade's pose at zero angles, with z out of the face that hits, and
    `standoff` is the distance from its centre to that of a ball on the face.
    """
    joints = len(screws)
    parents = np.arange(BASE, joints - 1)
    displacements = identity_displacements(joints)
    for row in range(3):
        for column in range(4):
            displacements[BASE, row, column] = root_to_world[row, column]
    moved_screws = np.empty_like(screws)
    found = np.zeros((1 + probes, SIZE))
    for row in range(1 + probes):
        probed = hit.copy()
        if row:
            probed[row - 1] += PROBE
        forward_kinematics(parents, screws, probed, displacements, moved_screws)
        twist = np.zeros(6)
        for joint in range(joints):
            for entry in range(6):
                twist[entry] += moved_screws[joint, entry] * probed[joints + joint]
        for axis in range(3):
            twist[axis] += setting[CARRIED, axis]
        met = step(ball, probed[DELAY], coefficients)
        outcome = found[row]
        _meet(displacements[joints - 1], face_at_zero, twist, met, probed[DELAY], standoff, outcome)
        _send(met, setting[BIAS], rubber, coefficients, probed[FLYING_TIME], serving, outcome)
        for entry in range(SIZE if row else 0):
            outcome[entry] = (outcome[entry] - found[0, entry]) / PROBE
    return found


@njit(cache=True)
def _meet(
    displacement: Array,
    face_at_zero: Array,
    twist: Array,
    ball: Array,
    delay: float,
    standoff: float,
    outcome: Array,
) -> None:
    """Fill in what concerns the paddle."""
    centre, normal = tool_at(displacement, face_at_zero)
    moving = velocity_at(twist, centre)
    turning = cross(triple(twist, ANGULAR), normal)
    velocity = velocity_at(twist, triple(ball, 0))
    height = 0.0
    speed = 0.0
    for axis in range(3):
        outcome[CENTRE + axis] = centre[axis] + delay * moving[axis]
        outcome[NORMAL + axis] = normal[axis] + delay * turning[axis]
        height += (ball[axis] - outcome[CENTRE + axis]) * outcome[NORMAL + axis]
        speed += velocity[axis] * outcome[NORMAL + axis]
    outcome[GAP] = height - standoff
    for axis in range(3):
        along = outcome[NORMAL + axis]
        outcome[OFF_CENTRE + axis] = ball[axis] - outcome[CENTRE + axis] - height * along
        outcome[TURNING + axis] = turning[axis]
        outcome[VELOCITY + axis] = velocity[axis]
        outcome[BRUSH + axis] = velocity[axis] - speed * along


@njit(cache=True)
def _send(
    ball: Array,
    bias: Array,
    rubber: Array,
    coefficients: Array,
    time: float,
    serving: bool,
    outcome: Array,
) -> None:
    """Fill in what concerns the return."""
    normal = np.empty(3)
    for axis in range(3):
        normal[axis] = outcome[NORMAL + axis] + bias[axis]
    length = math.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2)
    for axis in range(3):
        normal[axis] /= length
    velocity = outcome[VELOCITY : VELOCITY + 3]
    restitution, slope, friction, grip = rubber
    ball = impact(ball, normal, velocity, restitution, slope, friction, grip, coefficients[RADIUS])
    outcome[TOPSPIN], outcome[SIDESPIN] = spin_of_shot(ball)
    if serving:
        ball, until_bounce = _first_bounce(ball, time, coefficients)
        time -= until_bounce
        outcome[OWN_BOUNCE] = ball[0]
    span = time / FLIGHT_STEPS
    before_net = ball
    for _ in range(FLIGHT_STEPS):
        ball = step(ball, span, coefficients)
        if ball[0] < 0.0:
            before_net = ball
    for axis in range(3):
        outcome[ARRIVAL + axis] = ball[axis]
    for _ in range(2):  # Newton's method for the time at which x is zero.
        remaining = -before_net[0] / max(before_net[3], 1.0)
        before_net = step(before_net, min(remaining, time), coefficients)
    outcome[NET_HEIGHT] = before_net[2]


@njit(cache=True)
def _first_bounce(ball: Array, longest: float, coefficients: Array) -> tuple[Array, float]:
    """Return the ball as it leaves an endless table, and when; or as it is after `longest`."""
    endless = coefficients.copy()
    endless[TABLE_HALF_LENGTH] = np.inf
    endless[TABLE_HALF_WIDTH] = np.inf
    span = longest / FLIGHT_STEPS
    for steps in range(FLIGHT_STEPS):
        after = step(ball, span, endless)
        when = time_to_table(ball, after, span, endless)
        if when >= 0.0:
            return table_impact(step(ball, when, endless), endless), steps * span + when
        ball = after
    return ball, longest
