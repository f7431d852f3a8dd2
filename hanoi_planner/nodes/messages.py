"""Between the Hanoi messages and the planner's types, and between results and `TaskError`."""

from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
from eyehand_msgs.action import MoveArm
from eyehand_msgs.msg import HanoiBoard
from geometry_msgs.msg import Pose
from visualization_msgs.msg import Marker, MarkerArray

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.hanoi.toy import ABSENT, PEGS, Colour, Toy
from eyehand_core.ros.actions import ActiveGoal, Caller, serve
from eyehand_core.ros.base import OK, WARN, Node
from eyehand_core.ros.convert import placed, set_rotation, set_vector
from eyehand_core.ros.guard_link import GuardLink
from hanoi_planner.board import Load, PuzzleBoard
from hanoi_planner.motion.planner import MoveRequest
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.puzzle import stack_on

PEG_COLOUR = (200, 200, 190)
# No position in a goal is farther than this: a path is sampled every few mm.
FARTHEST_M = 5.0


def serve_task(
    node: Node[Any],
    kind: Any,
    name: str,
    execute: Callable[[ActiveGoal, Any], Awaitable[None]],
    guard: GuardLink | None = None,
) -> None:
    """Serve an action. `execute` fills the result, or raises what becomes its code and reason.

    With `guard`, a goal that fails because the guard has died says so.
    """

    async def attempt(goal: ActiveGoal) -> Any:
        result = kind.Result(reason="done")
        try:
            await execute(goal, result)
        except TaskError as error:
            result.code = int(error.reason)
            result.reason = str(error)
        except InputError as error:
            result.code = int(Reason.UNAVAILABLE)
            result.reason = str(error)
        return result

    supervised = guard.supervise(attempt, int(Reason.UNAVAILABLE)) if guard else attempt

    async def run(goal: ActiveGoal) -> Any:
        result = await supervised(goal)
        failed = result.code not in (Reason.DONE, Reason.CANCELED)
        node.report(name, WARN if failed else OK, result.reason, code=result.code)
        return result

    serve(node, kind, name, run)


async def call_task(caller: Caller, request: Any) -> Any:
    """Return an action's result, or raise its code and reason as a `TaskError`."""
    if not caller.ready:
        action = type(request).__name__.removesuffix("_Goal")
        raise TaskError(Reason.UNAVAILABLE, f"no node serves the {action} action")
    outcome = await caller.call(request)
    if not outcome.succeeded:
        raise TaskError(Reason(outcome.result.code or Reason.UNAVAILABLE), outcome.result.reason)
    return outcome.result


def to_pose(matrix: Array) -> Pose:
    """Return a 4 x 4 pose as a message."""
    pose = Pose()
    set_vector(pose.position, matrix[:3, 3])
    set_rotation(pose.orientation, matrix[:3, :3])
    return pose


def from_pose(pose: Pose, name: str) -> Array:
    """Return a message as a 4 x 4 pose. `name` says in a refusal whose pose it is."""
    matrix = placed(pose.position, pose.orientation)
    if not np.abs(matrix).max() < FARTHEST_M:
        raise TaskError(
            Reason.BAD_GOAL, f"{name} needs a quaternion, and a position within {FARTHEST_M:g} m"
        )
    return matrix


def to_board(board: PuzzleBoard) -> HanoiBoard:
    """Return the board as a message, without a stamp."""
    message = HanoiBoard(pose=to_pose(board.board_to_world), pegs=board.arrangement)
    message.header.frame_id = WORLD
    return message


def from_board(toy: Toy, message: HanoiBoard) -> PuzzleBoard:
    """Return the board that a message describes."""
    if len(message.pegs) != len(toy.disks) or set(message.pegs) - {*PEGS, ABSENT}:
        raise TaskError(
            Reason.BAD_GOAL,
            f"the board's pegs are {message.pegs[:20]!r}; expected one of A, B, C and - for each "
            f"of the toy's {len(toy.disks)} disks",
        )
    return PuzzleBoard(toy, from_pose(message.pose, "the board"), message.pegs)


def to_markers(board: PuzzleBoard) -> MarkerArray:
    """Return the pegs and the disks for RViz, in place of those drawn before."""
    toy = board.toy
    markers = [Marker(action=Marker.DELETEALL)]

    def stand(shape: int, foot: Array, width: float, height: float, colour: Colour) -> None:
        pose = board.board_to_world.copy()
        pose[:3, 3] = foot + pose[:3, 2] * height / 2
        marker = Marker(id=len(markers), type=shape, pose=to_pose(pose))
        marker.header.frame_id = WORLD
        set_vector(marker.scale, np.array([width, width, height]))
        marker.color.r, marker.color.g, marker.color.b = (channel / 255 for channel in colour)
        marker.color.a = 1.0
        markers.append(marker)

    shape = Marker.CYLINDER if toy.kind == "pegs" else Marker.CUBE
    for peg in PEGS:
        stand(Marker.CYLINDER, board.foot(peg), toy.place_width, toy.place_height, PEG_COLOUR)
        for level, index in enumerate(stack_on(board.arrangement, peg)):
            disk = toy.disks[index]
            stand(shape, board.seat(peg, level), disk.width, toy.disk_thickness, disk.colour)
    return MarkerArray(markers=markers)


def to_move_goal(request: MoveRequest) -> Any:
    """Return a request as a `MoveArm` goal."""
    goal = MoveArm.Goal(home=request.target is None, travel_height=float(request.travel_height))
    if request.target is not None:
        goal.target = to_pose(request.target)
    if request.board:
        goal.board = to_board(request.board)
    if request.load:
        goal.held_disk = request.load.disk + 1
        goal.held_depth = float(request.load.depth)
    return goal


def from_move_goal(toy: Toy, goal: Any) -> MoveRequest:
    """Return what a `MoveArm` goal asks for."""
    board = from_board(toy, goal.board) if goal.board.pegs else None
    for name, length in [("travel_height", goal.travel_height), ("held_depth", goal.held_depth)]:
        if not abs(length) < FARTHEST_M:
            raise TaskError(Reason.BAD_GOAL, f"{name} is {length} m")
    if goal.held_disk > (len(toy.disks) if board else 0):
        raise TaskError(Reason.BAD_GOAL, f"held_disk {goal.held_disk} is not on the board")
    return MoveRequest(
        None if goal.home else from_pose(goal.target, "the target"),
        goal.travel_height,
        board,
        Load(goal.held_disk - 1, goal.held_depth) if goal.held_disk else None,
    )
