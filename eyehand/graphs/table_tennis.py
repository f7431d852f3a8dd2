"""One robot returns a launcher's shots."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Literal

from eyehand.graphs import balance
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given
from eyehand_core.errors import InputError
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.settings import parse
from paddle_mpc.stroke.drill import ShotSpec, read_drill
from paddle_mpc.stroke.targets import Targets

CameraMode = Literal["points", "images"]
CameraPairs = Literal["both", "hung", "head"]
Controller = Literal["off", "impedance", "zmp", "full"]
DEFAULT_TARGET = (0.8, 0.0)  # x and y in `world`, m
LAUNCHER_SHOTS = 20
# The tracker's parameters for a robot whose every step may slip by some millimetres.
STEPPING_RIG = {
    "follows_stance": True,
    "stance_shift": 0.05,
    "stance_turn": 0.05,
    "stance_memory": 600.0,
}


def player(
    robot: str,
    camera: CameraMode,
    pairs: CameraPairs,
    controller: Controller | None,
    namespace: str = "",
    seed: int = 0,
    *,
    footwork: bool = False,
) -> tuple[NodeSpec, ...]:
    """Return one robot's nodes, from its cameras to its guard. Only legs need balancing."""
    loaded = load_robot(robot)
    stance = loaded.section("table_tennis", PlayerProfile).stance
    stance_x = stance[0]
    names = [f"{pair}/{eye}" for pair in _pairs_of(loaded, pairs) for eye in ("left", "right")]
    cameras = {"cameras": names}
    node = partial(NodeSpec, namespace=namespace)
    detector = node("stereo_vision.nodes.ball_detector", cameras | {"ball_color": "orange"})
    standing = loaded.profile.floating_base
    steps = (footwork and standing) or None
    rig = {"stance": stance, **(STEPPING_RIG if steps else {})}
    law = given(controller=controller, plays=steps)
    legs = node("balance_control.nodes.balance_controller", options=law)
    return (
        *([detector] if camera == "images" else []),
        node("stereo_vision.nodes.ball_tracker", cameras | {"rig": rig}),
        node("stereo_vision.nodes.trajectory_predictor", {"player_x": stance_x}),
        node("balance_control.nodes.zmp_estimator", {"stand": stance, **given(plays=steps)})
        if standing
        else node("paddle_mpc.nodes.fixed_base"),
        node("paddle_mpc.nodes.stroke_planner", {"seed": seed}, given(footwork=steps)),
        *([legs] if standing else []),
        node("eyehand_core.nodes.safety_guard"),
    )


def calibrations(namespace: str = "", robot: str = "humanoid") -> tuple[StartingGoal, ...]:
    """Return the goals by which a `player` measures its body and its rig, in order."""
    goal = partial(StartingGoal, type="Calibrate", namespace=namespace)
    cameras = goal("calibrate_cameras")
    paddle = goal("calibrate_paddle")
    if load_robot(robot).profile.floating_base:
        return (*balance.calibrations(namespace), cameras, paddle)
    return cameras, goal("calibrate_base"), paddle


def check_controller(controller: Controller | None, *robots: str) -> None:
    """Refuse a balance controller where no robot has legs."""
    if controller and not any(load_robot(robot).profile.floating_base for robot in robots):
        raise InputError(f"controller is {controller}, but {robots[0]} has no legs to balance on")


def check_footwork(controller: Controller | None, *robots: str) -> None:
    """Refuse footwork where no robot has legs, or under a controller that cannot step."""
    if not any(load_robot(robot).profile.floating_base for robot in robots):
        raise InputError(f"footwork needs legs, and {robots[0]} has none")
    if controller not in (None, "full"):
        raise InputError(f"footwork needs the controller full, not {controller}")


def simulated_cameras(camera: CameraMode, pairs: CameraPairs) -> dict[str, object]:
    """Return the simulator's parameters that go with a `player`'s cameras."""
    return {"cameras": {"mode": camera, "pairs": _pairs(pairs)}}


def check_target(target: tuple[float, float]) -> None:
    """Refuse a target that is off the far court."""
    fault = _target_fault(target)
    if fault:
        raise InputError(fault)


def _target_fault(target: tuple[float, float]) -> str | None:
    # It loads Numba, which a launch's own process would then hold for nothing.
    from eyehand_core.ball import BallModel

    return Targets(target).fault(BallModel())


def drill_shots(path: Path, robot: str) -> list[ShotSpec]:
    """Read a drill, and refuse one that the robot cannot set out to play."""
    shots = read_drill(path)
    has_cup = bool(load_robot(robot).section("table_tennis", PlayerProfile).cup)
    for shot in shots:
        fault = _target_fault(shot.target)
        if shot.serve and not has_cup:
            fault = f"it is a serve, and the profile of {robot} names no table_tennis.cup"
        if fault:
            raise InputError(f"{path}, shot {shot.id}: {fault}")
    return shots


def _goal(shots: Sequence[ShotSpec]) -> StartingGoal:
    """Return the goal that plays these shots in turn."""
    first = shots[0]
    if len(shots) == 1 and first == ShotSpec(first.target):
        return StartingGoal("play", "Play", {"target": list(first.target)})
    requests = [asdict(shot) | {"target": list(shot.target)} for shot in shots]
    return StartingGoal("drill", "PlayDrill", {"shots": requests})


def graph(
    robot: str = "humanoid",
    *,
    shots: int | None = None,
    shots_file: Path | None = None,
    serves: bool = False,
    camera: CameraMode = "points",
    pairs: CameraPairs = "both",
    controller: Controller | None = None,
    target: tuple[float, float] = DEFAULT_TARGET,
    pace: float = 0.0,
    spin: float = 0.0,
    sidespin: float = 0.0,
    drill: Path | None = None,
    footwork: bool = False,
) -> Graph:
    """Return the graph. Without `shots` it plays a whole file, or 20 of the launcher's."""
    check_target(target)
    check_controller(controller, robot)
    if footwork:
        check_footwork(controller, robot)
    if serves and not shots_file:
        raise InputError("serves come from a file: give a shots file too")
    fields = {"target": target, "pace": pace, "topspin": spin, "sidespin": sidespin}
    asked = parse(ShotSpec, fields, "the shot")
    if drill and asked != ShotSpec(DEFAULT_TARGET):
        raise InputError("a drill gives each shot's target, pace and spin: give none beside it")
    goal = _goal(drill_shots(drill, robot) if drill else [asked])
    options = given(shots=shots, shots_file=shots_file and str(shots_file.absolute()))
    options |= given(footwork=footwork or None)
    simulator = NodeSpec(
        "eyehand_sim.nodes.table_tennis_simulator",
        {"shots": 0 if shots_file else LAUNCHER_SHOTS},
        options | {"serves": serves, "target": target} | simulated_cameras(camera, pairs),
    )
    nodes = player(robot, camera, pairs, controller, footwork=footwork)
    measures = calibrations(robot=robot)
    return Graph("table-tennis", robot, nodes, simulator, (goal,), calibrations=measures)


def _pairs(pairs: CameraPairs) -> list[str]:
    return ["hung", "head"] if pairs == "both" else [pairs]


def _pairs_of(robot: Robot, pairs: CameraPairs) -> list[str]:
    """Return those of the pairs that a robot has."""
    if robot.section("table_tennis", PlayerProfile).head:
        return _pairs(pairs)
    if pairs == "head":
        raise InputError(f"pairs is head, but {robot.path} names no table_tennis.head")
    return ["hung"]
