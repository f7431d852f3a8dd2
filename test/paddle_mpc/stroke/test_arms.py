"""The planner on bolted arms, without ROS, on perfect predictions."""

import dataclasses
import functools

import mujoco
import numpy as np
import pytest
from scipy.optimize import linprog

from eyehand_core.ball import BallModel, impact
from eyehand_core.geometry import pose_of_rpy
from eyehand_core.registration import transform_points
from eyehand_core.robot import load_robot
from eyehand_core.settings import parse
from eyehand_sim.table_tennis.bolted import ArmContacts, add_bolted_arm, add_boxes
from eyehand_sim.table_tennis.scene import add_court
from eyehand_sim.world import compile_room, empty_room
from paddle_mpc.stroke import survey
from paddle_mpc.stroke.aim import fly_to_landing
from paddle_mpc.stroke.flight import BaseState, exact_flight
from paddle_mpc.stroke.optimiser import OptimisedStroke
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke
from paddle_mpc.stroke.reach import fastest_arrival
from paddle_mpc.stroke.search import StrokeSearch, miss_of
from paddle_mpc.stroke.settings import PlannerSettings
from paddle_mpc.stroke.swing import Swings, SwingSettings

MODEL = BallModel()
TARGET = np.array([0.8, 0.0])
ARMS = ["ur5e_paddle", "iiwa14_paddle", "ur5e_rail_paddle"]
STEP = 0.001


def arm_with(name="ur5e_paddle", **keys):
    robot = load_robot(name)
    sections = robot.sections | {"table_tennis": robot.sections["table_tennis"] | keys}
    return Player(dataclasses.replace(robot, sections=sections), MODEL, 0.02)


shipped = functools.cache(arm_with)


def stroke_for(player, y=0.2, **swing):
    """Replan from rest until the stroke has settled."""
    settings = parse(PlannerSettings, player.robot.profile.parameters["stroke_planner"], "")
    search = StrokeSearch(player, settings.aim, dataclasses.replace(settings.swing, **swing))
    flight = exact_flight(np.array([1.3, y, 1.15, -5.2, 0.0, 1.5, 0.0, -40.0, 0.0]), MODEL)
    rest = np.zeros_like(player.arm.chain.home)
    state = np.array([player.arm.chain.home, rest, rest])
    body = BaseState(0.1, player.root_to_world, np.zeros(6))
    window = flight.bounce_times[0], flight.end
    situation = Situation(flight, window, TARGET, False, body, 0.1, state, 0, rest)
    stroke = None
    for _ in range(12):
        found = search.improve(situation, stroke)
        stroke = found if isinstance(found, Stroke) else stroke
    assert stroke, found.text
    assert miss_of(stroke) <= 1
    return stroke


def states_of(stroke):
    return stroke.motion.sample(np.arange(stroke.motion.times[0], stroke.motion.end, STEP))


def landing_error(player, stroke, position, speeds):
    pose, jacobian = player.arm.chain.locate(position)
    pose = player.root_to_world @ pose
    linear, angular = (jacobian @ speeds).reshape(2, 3) @ player.root_to_world[:3, :3].T
    lever = stroke.ball[:3] - pose[:3, 3]
    assert np.linalg.norm(lever) < 0.05
    velocity = linear + np.cross(angular, lever)
    sent = impact(stroke.ball, stroke.face * pose[:3, 2], velocity, *player.rubber.surface, 0.02)
    return np.linalg.norm(fly_to_landing(sent, 1, MODEL.coefficients)[:2] - TARGET)


@pytest.mark.parametrize("name", ARMS)
def test_an_arm_returns_a_ball_within_its_limits_and_comes_home(name):
    player = shipped(name)
    stroke = stroke_for(player)
    assert landing_error(player, stroke, *stroke.motion.at(stroke.time)[:2]) < 0.08
    position, speed, acceleration = states_of(stroke).swapaxes(0, 1)
    limits = player.arm.limits
    assert np.all((limits.lower < position) & (position < limits.upper))
    assert np.all(np.abs(speed) < limits.velocity)
    assert np.all(np.abs(acceleration) < 0.98 * limits.acceleration)
    assert player.arm.clearance.gaps(position, player.root_to_world).min() > -0.005
    np.testing.assert_allclose(position[-1], player.arm.chain.home, atol=1e-4)
    assert stroke.motion.end < 2.2


def test_a_stroke_keeps_a_jerk_and_a_tool_speed_that_it_would_otherwise_pass():
    def peaks(player):
        states = states_of(stroke_for(player))
        jerk = np.abs(np.diff(states[:, 2], axis=0)).max() / STEP
        return np.array([jerk, player.arm.tool_speeds(states[::5])[0].max()])

    jerk, speed = limits = peaks(shipped()) * [0.7, 0.9]
    assert np.all(peaks(arm_with(jerk={"*": float(jerk)}, tool_speed=float(speed))) < 1.01 * limits)


def test_a_stroke_leads_a_driver_that_lags():
    player = shipped()
    lag = 0.06
    stroke = stroke_for(player, driver_lag=lag)
    assert isinstance(stroke, OptimisedStroke)
    position = player.arm.chain.home
    for command, _, _ in stroke.motion.sample(np.arange(0.1, stroke.time, STEP / 5)):
        speeds = (command - position) / lag
        position = position + STEP / 5 * speeds
    assert np.abs(command - position).max() > 0.03
    assert landing_error(player, stroke, position, speeds) < 0.08


def test_a_motion_that_is_clear_is_refused_if_braking_would_not_be():
    free = shipped()
    home = free.arm.chain.home
    goal = home + 0.6 * np.eye(6)[0]
    motion = Swings(free.arm, SwingSettings(recovery=0.3)).straight(0.0, home, goal)
    beyond = free.root_to_world @ free.arm.chain.locate(home + 1.3 * np.eye(6)[0])[0]
    boxed = arm_with(obstacles={"lamp": {"centre": beyond[:3, 3].tolist(), "size": [0.02] * 3}})
    swings = Swings(boxed.arm, SwingSettings())
    assert swings.refusal(motion, boxed.root_to_world) is None
    boxed.arm.extra = dataclasses.replace(boxed.arm.extra, braking_share=0.15)
    assert "had to brake" in swings.refusal(motion, boxed.root_to_world).detail


@pytest.mark.parametrize("name", ARMS)
def test_a_posture_that_the_clearance_allows_touches_nothing_in_mujoco(name):
    shelf = {"centre": [-1.9, 0.5, 1.5], "size": [0.3, 0.5, 0.1], "yaw": 0.5}
    player = arm_with(name, obstacles={"shelf": shelf})
    room = empty_room()
    add_bolted_arm(room, player.robot, np.random.default_rng(0), np.eye(4))
    add_boxes(room, player.profile.obstacles, np.eye(4))
    add_court(room, "white")
    model, data = compile_room(room, "test")
    contacts = ArmContacts(model, data, player.robot.root_link)
    arm = player.arm
    postures = np.random.default_rng(1).uniform(arm.limits.lower, arm.limits.upper, (800, model.nq))
    touched = []
    for posture in postures:
        data.qpos[:] = posture
        mujoco.mj_forward(model, data)
        touched.append(contacts.first())
    allowed = arm.clearance.gaps(postures, player.root_to_world).min(axis=1) >= 0
    assert allowed.sum() > 150
    assert any("box_shelf" in contact for contact in filter(None, touched))
    assert set(np.array(touched)[allowed]) == {None}


@pytest.mark.parametrize("seed", range(12))
def test_the_fastest_arrival_is_that_of_a_linear_program(seed):
    travel, speed, time = np.random.default_rng(seed).uniform([-0.9, -2, 0.2], [0.6, 2, 0.7])
    count = 60
    step = time / count
    speeds = step * np.tri(count)
    distance = step * (speeds.sum(axis=0) - speeds[-1] / 2)
    room = np.repeat([2.0 - speed, 2.0 + speed], count)
    best = linprog(
        -speeds[-1], np.r_[speeds, -speeds], room, [distance], [travel - speed * time], (-10, 10)
    )
    expected = speed - best.fun if best.success else -np.inf
    assert fastest_arrival(travel, speed, time, 2.0, 10.0) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", ARMS)
def test_the_base_is_found_from_the_poses_in_which_the_ball_is_shown(name):
    player = shipped(name)
    pivot = np.array(player.profile.stance)
    expected = np.array([survey.ball_on_paddle(player, q) for q in survey.showing_postures(player)])
    moved = pose_of_rpy(pivot + np.array([0.03, -0.02, 0.01]), (0, 0, 0.03))
    seen = transform_points(moved, expected - pivot)
    correction = survey.base_correction(survey.fit_base(expected, seen, pivot), pivot)
    np.testing.assert_allclose(transform_points(correction, expected), seen, atol=1e-9)
    with pytest.raises(ValueError, match="seen in 3 poses"):
        survey.fit_base(expected[:3], seen[:3], pivot)
    with pytest.raises(ValueError, match="from any one pose"):
        survey.fit_base(expected, seen * [1, 1.3, 1], pivot)
