"""Collision checks with Coal: the arm and its load against the board, the cell and itself."""

import itertools
from collections.abc import Callable
from typing import Any

import coal
import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.hanoi.toy import PEGS, Toy
from eyehand_core.robot.contacts import ContactRules
from eyehand_core.robot.shapes import RobotShapes
from hanoi_planner.board import Load, PuzzleBoard
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.puzzle import stack_on

# Anything nearer than this counts as a collision.
CLEARANCE_M = 0.0015
# Taken off the held disk's underside, which starts and ends in contact.
LOAD_TRIM_M = 0.004
TABLE_SIZE_M = (4.0, 4.0, 0.1)
# Pinocchio's joint for what does not move.
FIXED_JOINT = 0


class CollisionChecker:
    """Holds what never changes: the arm's shapes, the table and the profile's obstacles."""

    def __init__(self, arm: GraspingArm) -> None:
        self._arm = arm
        shapes = RobotShapes(arm.kinematics)
        self._fixed = shapes.geometry
        parts = self._fixed.geometryObjects
        self._moving = [
            index for index, part in enumerate(parts) if part.parentJoint != FIXED_JOINT
        ]
        self._pair_links(shapes.rules)
        _, _, table_thickness = TABLE_SIZE_M
        table = _upright(np.array([0, 0, arm.profile.table_height - table_thickness / 2]))
        self._cell = [self._add(self._fixed, "the table", coal.Box(*TABLE_SIZE_M), table)]
        first_obstacle_pair = len(self._fixed.collisionPairs)
        for name, box in arm.profile.obstacles.items():
            placement = _upright(np.array(box.centre), pin.rpy.rpyToMatrix(0.0, 0.0, box.yaw))
            self._cell.append(self._add(self._fixed, name, coal.Box(*box.size), placement))

        self._obstacle_pairs = range(first_obstacle_pair, len(self._fixed.collisionPairs))

    def check(
        self,
        path: Array,
        opening: float,
        board: PuzzleBoard | None,
        load: Load | None,
        berth: float = CLEARANCE_M,
    ) -> None:
        """Raise `PATH_BLOCKED`, naming both parties, if any of the postures (n, joint) collides.

        The arm's links must keep `berth` metres from the profile's obstacles.
        """
        scene = self._fixed.copy()
        peg_pairs: dict[str, int] = {}
        if board is not None:
            added = {name: self._add(scene, name, *solid) for name, solid in _solids(board).items()}
            if load is not None:
                peg_pairs = self._add_load(scene, board, load, path[0], added)
        results = scene.createData()
        for request in results.collisionRequests:
            request.security_margin = CLEARANCE_M
        for pair in self._obstacle_pairs:
            results.collisionRequests[pair].security_margin = berth
        kinematics = self._arm.kinematics
        for positions in path:
            if board is not None and peg_pairs:
                self._let_peg_through(results, peg_pairs, board, positions)
            q = self._arm.configuration(positions, opening)
            if pin.computeCollisions(kinematics.model, kinematics.data, scene, results, q, True):
                raise TaskError(Reason.PATH_BLOCKED, _first_collision(scene, results))

    def hand_test(
        self, board: PuzzleBoard, opening: float, peg_room: float = 0.0
    ) -> Callable[[Array], bool]:
        """Return a quick test of whether the hand alone, at a tool pose, is clear of the board.

        The pegs count as `peg_room` metres thicker and taller.
        """
        arm = self._arm
        placed = self._placed_at_home(opening)
        wrist = arm.kinematics.model.frames[arm.tool_frame].parentJoint
        tool_to_world = pin.SE3(arm.pose(arm.home))
        hand = [
            (part.geometry, tool_to_world.actInv(placement))
            for part, placement in zip(self._fixed.geometryObjects, placed.oMg, strict=True)
            if part.parentJoint in arm.kinematics.model.subtrees[wrist]
        ]
        solids = _solids(board, peg_room).values()
        request = coal.CollisionRequest()
        request.security_margin = CLEARANCE_M

        def is_clear(pose: Array) -> bool:
            for shape, shape_to_tool in hand:
                placement = pin.SE3(pose) * shape_to_tool
                for solid in solids:
                    if coal.collide(shape, placement, *solid, request, coal.CollisionResult()):
                        return False
            return True

        return is_clear

    def _placed_at_home(self, opening: float) -> Any:
        kinematics = self._arm.kinematics
        placed = self._fixed.createData()
        q = self._arm.configuration(self._arm.home, opening)
        pin.updateGeometryPlacements(kinematics.model, kinematics.data, self._fixed, placed, q)
        return placed

    def _pair_links(self, rules: ContactRules) -> None:
        """Check each pair of links, except the two fingers and those that may or do touch."""
        parts = self._fixed.geometryObjects
        placed = self._placed_at_home(0.0)
        parents = self._arm.kinematics.model.parents
        for first, second in itertools.combinations(range(len(parts)), 2):
            lower, upper = sorted((parts[first].parentJoint, parts[second].parentJoint))
            are_siblings = parents[upper] == parents[lower]
            if are_siblings or rules.may_touch(parts[first].name, parts[second].name):
                continue
            gap = coal.distance(
                parts[first].geometry,
                placed.oMg[first],
                parts[second].geometry,
                placed.oMg[second],
                coal.DistanceRequest(),
                coal.DistanceResult(),
            )
            if gap > 2 * CLEARANCE_M:
                self._fixed.addCollisionPair(pin.CollisionPair(first, second))

    def _add(self, scene: Any, name: str, shape: Any, placement: Any) -> int:
        """Add something that stands still, and pair it with every moving link."""
        index = scene.addGeometryObject(pin.GeometryObject(name, FIXED_JOINT, placement, shape))
        for link in self._moving:
            scene.addCollisionPair(pin.CollisionPair(link, index))
        return int(index)

    def _add_load(
        self, scene: Any, board: PuzzleBoard, load: Load, positions: Array, added: dict[str, int]
    ) -> dict[str, int]:
        """Fix the disk to the tool, level at `positions`; return its pair with each peg."""
        toy = board.toy
        tool = self._arm.kinematics.model.frames[self._arm.tool_frame]
        tool_to_world = pin.SE3(self._arm.pose(positions))
        thickness = toy.disk_thickness - LOAD_TRIM_M
        above_tool = LOAD_TRIM_M + thickness / 2 - load.depth
        centre = tool_to_world.translation + np.array([0, 0, above_tool])
        disk_to_world = _upright(centre, board.board_to_world[:3, :3])
        placement = tool.placement * tool_to_world.actInv(disk_to_world)
        shape = _disk(toy, toy.disks[load.disk].width, thickness)
        held = scene.addGeometryObject(
            pin.GeometryObject("the held disk", tool.parentJoint, placement, shape)
        )
        for other in (*self._cell, *added.values()):
            scene.addCollisionPair(pin.CollisionPair(held, other))
        if toy.kind == "pads":
            return {}
        return {
            peg: scene.findCollisionPair(pin.CollisionPair(held, added[f"peg {peg}"]))
            for peg in PEGS
        }

    def _let_peg_through(
        self, results: Any, peg_pairs: dict[str, int], board: PuzzleBoard, positions: Array
    ) -> None:
        """Let the held disk pass a peg on whose axis it is, since its shape has no hole."""
        tool_in_board = np.linalg.solve(board.board_to_world, self._arm.pose(positions)[:, 3])
        for peg, pair in peg_pairs.items():
            if np.hypot(*(tool_in_board[:2] - board.toy.places[peg])) < board.toy.play:
                results.deactivateCollisionPair(pair)
            else:
                results.activateCollisionPair(pair)


def _first_collision(scene: Any, results: Any) -> str:
    """Name the first two shapes that were found to collide, and say how near they are."""
    index = [result.isCollision() for result in results.collisionResults].index(True)
    pair = scene.collisionPairs[index]
    one, other = (scene.geometryObjects[shape].name for shape in (pair.first, pair.second))
    gap = pin.computeDistance(scene, results, index).min_distance
    needed = results.collisionRequests[index].security_margin
    return f"{one} would touch {other} (gap {1e3 * gap:.1f} mm, of {1e3 * needed:g} needed)"


def _solids(board: PuzzleBoard, peg_room: float = 0.0) -> dict[str, tuple[Any, Any]]:
    """Return the shape and placement of the board, its pegs, and its disks with their play."""
    toy = board.toy
    rotation = board.board_to_world[:3, :3]

    def standing(foot: Array, height: float) -> Any:
        return _upright(foot + rotation[:, 2] * height / 2, rotation)

    _, _, board_thickness = toy.board_size
    below = standing(board.board_to_world[:3, 3], -board_thickness)
    solids = {"the board": (coal.Box(*toy.board_size), below)}
    for peg in PEGS:
        post = coal.Cylinder(toy.place_width / 2 + peg_room, toy.place_height + 2 * peg_room)
        solids[f"peg {peg}"] = post, standing(board.foot(peg), toy.place_height)
        for level, disk in enumerate(stack_on(board.arrangement, peg)):
            shape = _disk(toy, toy.disks[disk].width + 2 * toy.play, toy.disk_thickness)
            solids[f"disk {disk + 1}"] = shape, standing(board.seat(peg, level), toy.disk_thickness)
    return solids


def _upright(centre: Array, rotation: Array | None = None) -> Any:
    return pin.SE3(np.eye(3) if rotation is None else rotation.copy(), centre)


def _disk(toy: Toy, width: float, thickness: float) -> Any:
    if toy.kind == "pegs":
        return coal.Cylinder(width / 2, thickness)
    return coal.Box(width, width, thickness)
