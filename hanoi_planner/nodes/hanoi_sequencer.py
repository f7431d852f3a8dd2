"""The node that solves the puzzle, through the actions of the mover and of perception."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from eyehand_msgs.action import LookAtBoard, MoveArm, MoveGripper, SolveHanoi
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from eyehand_core.ros.actions import ActiveGoal, Caller
from eyehand_core.ros.base import LATCHED, OK, WARN, Node, Wiring
from eyehand_core.ros.process import spin
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.planner import MotionPlanner, MoveRequest
from hanoi_planner.nodes.messages import call_task, from_board, serve_task, to_move_goal
from hanoi_planner.sequencer import PAUSE_INTERVAL_S, ArmState, Policy, Progress, Sequencer

# The opening of a `MoveGripper` goal that moves nothing.
MEASURE_ONLY = -1.0


@dataclass(frozen=True)
class SequencerSettings:
    """The node's parameters."""

    robot: str = "iiwa14"
    """The name or the path of the robot's profile."""
    toy: str = "pegs"
    """`pegs`, `pads`, or the path of a toy's file."""
    policy: Policy = field(default_factory=Policy)
    """How hard to grip, and how long to keep trying."""


class HanoiSequencer(Node[SequencerSettings]):
    """Serves `solve_hanoi` and `~/pause`. It is the sequencer's `Cell`."""

    Parameters = SequencerSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._toy = load_toy(self.settings.toy)
        planner = MotionPlanner(GraspingArm(load_robot(self.settings.robot)))
        self._sequencer = Sequencer(self._toy, planner, self, self.settings.policy)
        self._goal: ActiveGoal | None = None
        self.paused = False
        self._camera = Caller(self, LookAtBoard, "look_at_board")
        self._arm = Caller(self, MoveArm, "move_arm")
        self._gripper = Caller(self, MoveGripper, "move_gripper")
        self._solving = self.advertise(Bool, "hanoi/solving", LATCHED)
        self.create_service(SetBool, "~/pause", self._on_pause)
        self.every(PAUSE_INTERVAL_S, lambda: None)  # A sleep ends only at a callback.
        serve_task(self, SolveHanoi, "solve_hanoi", self._solve)

    @property
    def canceled(self) -> bool:
        """Whether the client wants the solve to end."""
        return bool(self._goal and self._goal.cancelled)

    async def look(self) -> PuzzleBoard:
        """Read the board from a fresh image."""
        return from_board(self._toy, (await call_task(self._camera, LookAtBoard.Goal())).board)

    async def move(self, request: MoveRequest) -> ArmState:
        """Move the arm."""
        self.report("setback", OK, "none")
        result = await call_task(self._arm, to_move_goal(request))
        return ArmState(np.array(result.positions), result.opening, result.planning_time)

    async def grip(self, opening: float | None) -> ArmState:
        """Move the fingers, or with None only measure."""
        request = MoveGripper.Goal(opening=MEASURE_ONLY if opening is None else opening)
        result = await call_task(self._gripper, request)
        return ArmState(np.array(result.positions), result.opening)

    def announce(self, progress: Progress) -> None:
        """Send feedback."""
        assert self._goal is not None
        self._goal.feedback(
            SolveHanoi.Feedback(
                moves=progress.moves,
                moves_left=progress.moves_left,
                pegs=progress.arrangement,
                paused=progress.paused,
            )
        )

    def warn(self, setback: str, recoveries: int) -> None:
        """Raise a diagnostic, which lasts until the arm next moves."""
        self.report("setback", WARN, setback, recoveries=recoveries)

    async def _solve(self, goal: ActiveGoal, result: Any) -> None:
        self._goal = goal
        self._solving.publish(Bool(data=True))
        try:
            await self._sequencer.solve(goal.request.goal_peg, goal.request.disks)
        finally:
            self._goal = None
            progress = self._sequencer.progress
            result.moves = progress.moves
            result.recoveries = progress.recoveries
            result.planning_time_max = progress.planning_time_max
            if self.context.ok():
                self._solving.publish(Bool(data=False))

    def _on_pause(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        self.paused = request.data
        answer = "the arm will wait above the next peg" if self.paused else "the arm goes on"
        return SetBool.Response(success=True, message=answer)


def main() -> None:
    """Run the node."""
    spin(HanoiSequencer)
