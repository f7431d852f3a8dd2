"""A stroke planner of one's own, which meets every ball where it crosses one vertical plane.

eyehand run table-tennis --use stroke_planner=examples/own_planner.py
"""

import numpy as np

from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke, contact_for
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.repertoire import BACKHAND, FOREHAND
from paddle_mpc.stroke.settings import AimSettings, SwingSettings
from paddle_mpc.stroke.swing import Swings

PLANE_AHEAD_M = 0.38  # Of the root link.
FOREHAND_BEYOND_M = 0.45  # To the right of it.
IK_STEPS = 15


class HittingPlanePlanner:
    """Plans anew on every tick, and needs no search."""

    def __init__(self, player: Player, aim: AimSettings, swing: SwingSettings) -> None:
        self.player = player
        self.aim = aim
        self.swings = Swings(player.arm, swing)

    def plan(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        arm = self.player.arm
        flight = situation.flight
        body = situation.body
        ahead = body.points_to_root(flight.states[:, :3])[:, 0]
        time = float(np.interp(-PLANE_AHEAD_M, -ahead, flight.times))
        earliest, latest = situation.window
        if not max(earliest, situation.start) < time < latest:
            return Refusal(RefusalReason.OUT_OF_REACH, "no legal hit lies in the plane")
        ball = flight.at(time)
        contact = contact_for(self.player, self.aim, situation, ball)
        if contact is None:
            return Refusal(RefusalReason.NO_RETURN)

        paddle = self.player.paddle_centre(ball, contact)
        point = body.points_to_root(paddle)
        nearer_face = FOREHAND if point[1] < -FOREHAND_BEYOND_M else BACKHAND
        face = current.face if current else nearer_face
        seed = current.motion.at(current.time)[0] if current else arm.chain.home
        facing = face * body.vector_to_root(contact.normal)
        posture = arm.posture(seed, point, facing, body.root_to_world, IK_STEPS, slack=5.0)
        if posture is None:
            return Refusal(RefusalReason.OUT_OF_REACH)
        speeds = arm.speeds(posture, body.velocity_to_root(contact.velocity, point), share=0.8)
        if speeds is None:
            return Refusal(RefusalReason.SPEED_LIMIT)
        hit = np.array([posture, speeds])
        swing = self.swings.through(situation.start, situation.state, time, hit, body.root_to_world)
        if isinstance(swing, Refusal):
            return swing
        return Stroke(time, face, ball, paddle, contact, swing)
