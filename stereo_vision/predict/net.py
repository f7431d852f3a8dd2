"""The net, which stands in the plane x = 0 of `world`."""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, physics
from eyehand_core.ball.physics import VX, VZ, X, Y, Z
from eyehand_core.compiled import njit
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE, HEIGHT_INDEX, transform

UNBOUNDED_M = 1e6  # the side of a table without edges
OVERHANG_M = 0.1525  # beyond each side of the table
HEIGHT_TOLERANCE_M = 0.015  # of a table that is the one in `world`
FEWEST_CROSSINGS = 5
MOST_THROUGH_NET = 0.05  # of the crossings

NET_RESTITUTION = 0.1
NET_FRICTION = 1.0  # the mesh grips the ball
# What a touch adds to the velocity at random, as shares of the change that it makes.
MESH_SCATTER = 0.03
CORD_SCATTER = 0.2
NO_TOUCH = -1.0  # in place of the time of a touch


class Net(NamedTuple):
    """In m."""

    top: float
    half_width: float


NO_NET = Net(0.0, -1.0)  # which no ball lies within


def net_of(model: BallModel) -> Net:
    """Return the model's net. A table without edges has the standard one, if it has any."""
    if not (model.table_length and model.net_height):
        return NO_NET
    width = model.table_width if model.table_width < UNBOUNDED_M else BallModel.table_width
    return Net(model.table_height + model.net_height, 0.5 * width + OVERHANG_M)


@njit(cache=True)
def time_to_net(mean: Array, top: float, half_width: float, radius: float) -> float:
    """When a ball that flies straight on touches the net's mesh or its cord; or `NO_TOUCH`."""
    above = mean[Z] - top
    when = NO_TOUCH
    if mean[X] * mean[VX] < 0.0:
        when = max(0.0, (abs(mean[X]) - radius) / abs(mean[VX]))
    if when < 0.0 or above + when * mean[VZ] > 0.0:
        # It misses the mesh. Seen along the cord, it may still meet a circle of its own radius.
        closing = -(mean[X] * mean[VX] + above * mean[VZ])
        squared_speed = mean[VX] * mean[VX] + mean[VZ] * mean[VZ]
        outside = mean[X] * mean[X] + above * above - radius * radius
        discriminant = closing * closing - squared_speed * outside
        if closing <= 0.0 or discriminant <= 0.0:
            return NO_TOUCH
        when = max(0.0, (closing - math.sqrt(discriminant)) / squared_speed)
    is_between_posts = abs(mean[Y] + when * mean[physics.VY]) < half_width
    return when if is_between_posts and mean[Z] > mean[HEIGHT_INDEX] else NO_TOUCH


@njit(cache=True)
def rebound_from_net(mean: Array, covariance: Array, top: float, radius: float) -> None:
    """Take a belief about a ball that touches the net through the impact, in place."""
    normal = np.zeros(3)
    normal[X] = mean[X]
    normal[Z] = max(0.0, mean[Z] - top)
    normal /= max(math.hypot(normal[X], normal[Z]), 1e-12)
    after = physics.impact(
        mean[:BALL_SIZE], normal, np.zeros(3), NET_RESTITUTION, 0.0, NET_FRICTION, 0.0, radius
    )
    # Errors along the normal rebound as the ball does.
    change = np.zeros((BALL_SIZE, CORE_SIZE))
    for row in range(3):
        for column in range(3):
            change[row, column] = -(1.0 + NET_RESTITUTION) * normal[row] * normal[column]
            change[VX + row, VX + column] = change[row, column]
    transform(covariance, change)
    scatter = MESH_SCATTER + CORD_SCATTER * normal[Z]
    variance = 0.0
    for axis in range(VX, VZ + 1):
        variance += (scatter * (after[axis] - mean[axis])) ** 2
    for axis in range(VX, VZ + 1):
        covariance[axis, axis] += variance
    for index in range(BALL_SIZE):
        mean[index] = after[index]


def has_standard_height(model: BallModel) -> bool:
    """Return whether the model's table is as high as the one in `world`."""
    return abs(model.table_height - BallModel.table_height) < HEIGHT_TOLERANCE_M


def are_in_world(paths: list[Array], model: BallModel) -> bool:
    """Return whether the table has its standard height, and the paths (n, 3) clear its net."""
    net = net_of(model)
    crossings = []
    for positions in paths:
        sides = positions[:, X] > 0.0
        crossings += positions[1:][sides[:-1] != sides[1:]].tolist()
    if len(crossings) < max(FEWEST_CROSSINGS, 0.5 * len(paths)):
        return False
    places = np.array(crossings)
    is_over_net = (places[:, Z] > net.top) & (np.abs(places[:, Y]) < net.half_width)
    return bool(has_standard_height(model) and is_over_net.mean() > 1.0 - MOST_THROUGH_NET)
