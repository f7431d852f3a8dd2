"""The node that chooses a robot's shots in a game, and has it serve in its turn."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from eyehand_msgs.msg import Score, ShotRequest, ShotResult

from eyehand_core.ball import load_ball_model
from eyehand_core.plugins import load_implementation
from eyehand_core.robot import load_robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.ros.base import LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.process import spin
from eyehand_core.scoring import End, from_score
from eyehand_core.settings import within
from paddle_mpc.nodes._stroke_messages import shot_request
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.tactics.attack import AttackTactics
from paddle_mpc.tactics.competitor import Competitor
from paddle_mpc.tactics.protocol import SteadyTactics, TacticsProtocol

STYLES: dict[str, type[TacticsProtocol]] = {"attack": AttackTactics, "steady": SteadyTactics}
# A serve is asked for again if the umpire has not seen it after this long.
SERVE_AGAIN_AFTER_S = 5.0
SERVE_CHECK_PERIOD_S = 0.5


@dataclass(frozen=True)
class TacticianSettings:
    """The tactician's parameters."""

    robot: str = "humanoid"
    """The name or the path of the robot's profile. Somebody else serves for one with no cup."""
    model: str = ""
    """The same file as the stroke planner's `model`, for the table's size."""
    style: Literal["attack", "steady"] = "attack"
    """`attack` plays what the opponent has missed; `steady` plays flat to the court's middle."""
    implementation: str = ""
    """A module or a file with tactics of your own, in place of `style`."""
    end: Literal["near", "far"] = "near"
    """The umpire's name for this robot's end. It is `near` if the two share their `world`."""
    score_topic: str = "score"
    """Where the umpire states the game."""
    seed: Annotated[int, within(0, 2**63 - 1)] = 0
    """The seed of the tactics' random choices."""


class Tactician(Node[TacticianSettings]):
    """Answers the umpire's score with requests on `next_shot`."""

    Parameters = TacticianSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        own = self.settings.implementation
        self._kind = (
            load_implementation(own, TacticsProtocol) if own else STYLES[self.settings.style]
        )
        self._table = load_ball_model(self.settings.model)
        profile = load_robot(self.settings.robot).section("table_tennis", PlayerProfile)
        self._serves = bool(profile.cup)
        self._requests = self.advertise(ShotRequest, "next_shot")
        self.subscribe(Score, self.settings.score_topic, self._on_score, LATCHED)
        self.subscribe(ShotResult, "shot_results", self._on_result, RELIABLE)
        self.every(SERVE_CHECK_PERIOD_S, self._repeat_serve)
        self.reset()

    def reset(self) -> None:
        """Forget the opponent."""
        tactics = self._kind(self._table, np.random.default_rng(self.settings.seed))
        self._competitor = Competitor(tactics, End[self.settings.end.upper()], serves=self._serves)
        self._awaited_serve: ShotSpec | None = None
        self._asked_at = -math.inf

    def _on_score(self, message: Score) -> None:
        board = from_score(message)
        if board is None:
            self.report("score", WARN, "its phase, server or winner has no known value")
            return
        if "score" in self.statuses:
            self.report("score", OK, "understood")
        self._awaited_serve = None
        shot = self._competitor.follow(board)
        if shot:
            self._ask_for(shot)

    def _on_result(self, result: ShotResult) -> None:
        landing = result.report.landing
        if math.isfinite(landing.x + landing.y):
            self._competitor.note_landing(result.asked.id, (landing.x, landing.y))

    def _ask_for(self, shot: ShotSpec) -> None:
        self._requests.publish(shot_request(shot))
        self._awaited_serve = shot if shot.serve else None
        self._asked_at = self.now()

    def _repeat_serve(self) -> None:
        if self._awaited_serve and self.now() > self._asked_at + SERVE_AGAIN_AFTER_S:
            self._ask_for(self._awaited_serve)


def main() -> None:
    """Run the node."""
    spin(Tactician)
