"""The Hanoi cell as a driver: an arm, a gripper and a camera, with the referee behind them."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import mujoco
import numpy as np
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Empty, Header, String

from eyehand_core.arrays import Array
from eyehand_core.camera import look_at, optical_frame
from eyehand_core.errors import InputError
from eyehand_core.hanoi.toy import ABSENT, PEGS, load_toy
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import LATCHED, RELIABLE, WARN, Wiring
from eyehand_core.ros.convert import to_stamp
from eyehand_core.ros.images import camera_info_message, image_message
from eyehand_core.settings import within
from eyehand_sim.ball import Z
from eyehand_sim.cameras.render import Renderer
from eyehand_sim.cameras.rig import with_focal_error
from eyehand_sim.gazebo.camera import GazeboRenderer
from eyehand_sim.hanoi.disturbances import HanoiDisturbances, Script
from eyehand_sim.hanoi.referee import HanoiReferee, fewest_moves
from eyehand_sim.hanoi.scene import LENS, cover_board, hanoi_cell, roughen_fingers
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings, VideoView

CAMERA_LATENCY_S = 0.03
# The camera's position and its aim point are each off by up to this along each axis.
CAMERA_SCATTER_M = 0.015
# The board lies up to this far from its nominal pose.
BOARD_SCATTER_M = 0.05
BOARD_TURN_RAD = math.radians(15.0)
# The disturbance `far-board` adds this to `board_distance`, which puts the board out of reach.
OUT_OF_REACH_M = 0.6
# The disturbances that act during the solve. The others are there from the start.
_SCRIPTS = {
    "missed-grasp": HanoiDisturbances.missed_grasp,
    "slip": HanoiDisturbances.slip,
    "moved-disk": HanoiDisturbances.moved_disk,
    "taken-disk": HanoiDisturbances.taken_disk,
}
DURING_THE_SOLVE = tuple(_SCRIPTS)

_Offset = Annotated[float, within(-5, 5, "m")]


@dataclass(frozen=True)
class HanoiSimulatorSettings(SimulatorSettings):
    """The node's parameters."""

    robot: str = "iiwa14"
    """The name of a shipped robot, or a profile."""
    toy: str = "pegs"
    """The name of a shipped toy, or a toy file."""
    start: str = "AAA"
    """Each disk's peg, smallest first."""
    goal: str = "C"
    """The peg on which the referee expects the tower."""
    disturbance: Literal[
        "none",
        "missed-grasp",
        "slip",
        "moved-disk",
        "taken-disk",
        "illegal-stack",
        "hidden-board",
        "far-board",
    ] = "none"
    """What goes wrong, before or during the solve."""
    board_distance: Annotated[float, within(0.1, 3, "m")] = 0.58
    """From the arm's base to the board's nominal centre, along x."""
    camera_offset: tuple[_Offset, _Offset, _Offset] = (0.70, 0.0, 0.48)
    """The camera's position, from the board's nominal centre."""
    camera_aim: tuple[_Offset, _Offset, _Offset] = (0.0, 0.0, 0.13)
    """The point at which the camera looks, from the board's nominal centre."""
    frame_rate: Annotated[float, within(0, 100, "Hz")] = 0.0
    """Frames a second, besides those that `camera/trigger` asks for."""


class HanoiSimulator(Simulator[HanoiSimulatorSettings]):
    """The board's place, the disks' offsets and the camera's pose are drawn from the seed."""

    Parameters = HanoiSimulatorSettings
    view = VideoView(
        target=(0.45, 0.0, 0.28), distance=1.35, azimuth_deg=140.0, elevation_deg=-20.0
    )

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        random = self.generator()
        if settings.sim == "gazebo" and settings.disturbance == "slip":
            raise InputError("the disturbance slip needs MuJoCo: Gazebo's friction cannot change")
        robot = load_robot(settings.robot)
        toy = load_toy(settings.toy)
        toy.check_count(len(settings.start))
        self._start = "".join(map(toy.peg, settings.start))
        self._goal = toy.peg(settings.goal)
        distance = settings.board_distance
        if settings.disturbance == "far-board":
            distance += OUT_OF_REACH_M
        board_pose = _draw_board_pose(distance, random)
        room = hanoi_cell(robot, toy, len(self._start), board_pose, random, self.draws)
        if settings.disturbance == "hidden-board":
            cover_board(room, toy)
        self.build(room)
        roughen_fingers(robot, self.model)
        self.drive(robot)
        self.referee = HanoiReferee(robot, toy, len(self._start), self.model, self.data)
        self._lay_disks(random)

        self._fewest = fewest_moves(self._start, self._goal)
        move = int(random.integers(max(self._fewest - 1, 1)))
        self._disturbances = HanoiDisturbances(
            robot, self.model, self.referee, move, self.generator()
        )
        self._script: Script = iter(())
        self._accepted_at: float | None = None
        self.subscribe(Bool, "hanoi/solving", self._on_solving, LATCHED)
        self._truth = self.advertise(String, "truth/hanoi/pegs", LATCHED)
        self._published_arrangement = ""
        self._set_up_camera(np.array([distance, 0.0, self.data.body("board").xpos[Z]]))

    def _set_up_camera(self, board_centre: Array) -> None:
        settings = self.settings
        scatter = self.generator().uniform(-CAMERA_SCATTER_M, CAMERA_SCATTER_M, (2, 3))
        eye, aim = board_centre + scatter + (settings.camera_offset, settings.camera_aim)
        self.camera_to_world = look_at(eye, aim)
        lens = with_focal_error(LENS, self.draws.of("camera"))
        self.renderer = (
            GazeboRenderer(self.model, lens, self.generator())
            if settings.sim == "gazebo"
            else Renderer(self.model, lens, self.generator(), multisamples=0)
        )
        self._images = self.advertise(Image, "camera/image_raw")
        self._infos = self.advertise(CameraInfo, "camera/camera_info")
        self._next_frame = 0.0 if settings.frame_rate else math.inf
        self.subscribe(Empty, "camera/trigger", self._on_trigger, RELIABLE)

    @property
    def arrangement(self) -> str:
        """Where each disk last rested, smallest first."""
        return "".join(self.referee.peg_of(disk) or ABSENT for disk in range(len(self._start)))

    def stop(self) -> None:
        """Free the renderer."""
        self.renderer.close()

    def after_step(self, time: float) -> None:
        """Note the contacts, of which one may last less than a tick."""
        del time
        self.referee.note_contacts()

    def after_tick(self) -> None:
        """Judge, advance the disturbance, and take a picture if one is due."""
        referee = self.referee
        known = len(self.referee.collisions)
        referee.judge(self.time)
        if len(referee.collisions) > known:
            self.report("contacts", WARN, referee.collisions[-1])
        if self._published_arrangement != self.arrangement:
            self._published_arrangement = self.arrangement
            self._truth.publish(String(data=self._published_arrangement))
        if self.time >= self._next_frame:
            self._take_picture()
        next(self._script, None)

    def progress(self) -> str:
        """Say where the disks are."""
        if self._accepted_at is None:
            return "calibrating the camera"
        return f"{self.referee.moves} of {self._fewest} moves, disks on {self.arrangement}"

    def result(self) -> dict[str, Any]:
        """Return the referee's figures. The duration is that of a solved puzzle only."""
        referee = self.referee
        solved = self.referee.is_solved(self._goal)
        duration = max(referee.rested_at - (self._accepted_at or 0.0), 0.0)
        return {
            "solved": solved,
            "moves": referee.moves,
            "optimal_moves": self._fewest,
            "collisions": len(referee.collisions),
            "duration_s": round(duration, 2) if solved else None,
            "illegal_moves": len(referee.fouls),
            "disturbances": self._disturbances.count,
        }

    def _lay_disks(self, random: np.random.Generator) -> None:
        order = list(reversed(range(len(self._start))))
        if self.settings.disturbance == "illegal-stack":
            tallest = max(PEGS, key=self._start.count)
            stack = [disk for disk in order if self._start[disk] == tallest]
            if len(stack) < 2:
                raise InputError("an illegal stack needs two disks on one peg")
            second_smallest = stack[-2]
            order.remove(second_smallest)
            order.append(second_smallest)
        for disk in order:
            self.referee.lay(disk, self._start[disk], random)
        mujoco.mj_forward(self.model, self.data)

    def _on_solving(self, message: Bool) -> None:
        self.finished = not message.data
        if message.data and self._accepted_at is None:
            self._accepted_at = self.time
            if self.settings.disturbance in DURING_THE_SOLVE:
                self._script = _SCRIPTS[self.settings.disturbance](self._disturbances)

    def _on_trigger(self, _: Empty) -> None:
        self._next_frame = 0.0

    def _take_picture(self) -> None:
        rate = self.settings.frame_rate
        self._next_frame = self.time + 1 / rate if rate else math.inf
        header = Header(stamp=to_stamp(self.time), frame_id=optical_frame("camera"))
        frame = self.renderer.frame(self.data, self.camera_to_world)
        self.send_at(self.time + CAMERA_LATENCY_S, self._infos, camera_info_message(LENS, header))
        self.send_at(self.time + CAMERA_LATENCY_S, self._images, image_message(frame, header))


def _draw_board_pose(distance: float, random: np.random.Generator) -> tuple[float, float, float]:
    """Return x, y and yaw, drawn evenly from a disc about the point `distance` along x."""
    shift = BOARD_SCATTER_M * math.sqrt(random.uniform())
    bearing = random.uniform(0, math.tau)
    yaw = random.uniform(-BOARD_TURN_RAD, BOARD_TURN_RAD)
    return distance + shift * math.cos(bearing), shift * math.sin(bearing), yaw


def main() -> None:
    """Run the node."""
    simulate(HanoiSimulator)
