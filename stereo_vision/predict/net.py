"""The net, which stands in the plane x = 0 of `world`."""

from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import X, Y, Z

UNBOUNDED_M = 1e6  # the side of a table without edges
OVERHANG_M = 0.1525  # beyond each side of the table
HEIGHT_TOLERANCE_M = 0.015  # of a table that is the one in `world`
FEWEST_CROSSINGS = 5
MOST_THROUGH_NET = 0.05  # of the crossings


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
