"""Compiling what any stroke planner calls, or loading it, so that the first ball does not wait."""

import numpy as np

from eyehand_core.ball import advance, impact, step
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.aim import Aim, fly_to_landing
from paddle_mpc.stroke.brush import spin_of_shot
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.settings import AimSettings
from paddle_mpc.stroke.swing import Swings


def warm_up(player: Player, swings: Swings) -> None:
    """Call each compiled step once."""
    table = player.table
    arm = player.arm
    home = arm.chain.home
    surface = player.rubber.surface
    ball = np.array([-1.3, 0.0, table.table_height + 0.3, -4.0, 0.0, 0.0, 0.0, 0.0, 0.0])
    forward = np.array([1.0, 0.0, 0.0])
    advance(step(ball, TICK, table.coefficients), TICK, table.coefficients)
    impact(ball, forward, np.zeros(3), *surface, table.radius)
    aim = Aim(table, table.coefficients, surface, AimSettings.ground_speed, 0.0)
    aim.returning(ball, np.array([0.8, 0.0]))
    fly_to_landing(ball, 1, table.coefficients)
    spin_of_shot(ball)
    arm.posture(home, np.zeros(3), forward, None, steps=1)
    arm.speeds(home, np.zeros(3), 1.0)
    swings.homeward(0.0, Spline.at_rest(0.0, home).at(0.0), player.root_to_world)
