"""Paths, their timing, their collision checks, and the follower's view of a lagging arm."""

import dataclasses
import re
from collections import deque

import numpy as np
import pytest

from eyehand_core.hanoi.profile import Obstacle
from eyehand_core.robot import Limits, load_robot
from eyehand_core.robot.state import TICK
from hanoi_planner.grasps import ROOMY_MARGIN_RAD, GraspSelector
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.follower import Follower, Tracking
from hanoi_planner.motion.paths import at_height, joint_line
from hanoi_planner.motion.planner import MotionPlanner, MoveRequest
from hanoi_planner.motion.timing import TimedPath
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.puzzle import Move
from hanoi_planner.rehearsal import rehearse

OPEN = 0.08


def refusal(call, *arguments):
    with pytest.raises(TaskError) as raised:
        call(*arguments)
    return raised.value.reason, str(raised.value)


def sampled(motion):
    return motion.sample(np.arange(motion.times[0] - TICK, motion.end + TICK, 0.001))


@pytest.fixture(scope="module")
def carry(planner, make_board):
    """The smallest of three disks on its way from A to C."""
    board, selector = make_board("AAA"), GraspSelector(planner)
    grasp = selector.select(board, Move(0, "A", "C"), planner.arm.home, OPEN)
    height = selector.travel_height(board)
    fetch = MoveRequest(grasp.taking(board), height, board)
    start = planner.plan(fetch, planner.arm.home, grasp.opening)[-1][-1]
    request = MoveRequest(grasp.leaving(board, "C"), height, board.without(0), grasp.load)
    return request, start, planner.plan(request, start, 0.04)


def test_the_tool_keeps_to_the_pegs_until_the_disk_is_clear_and_never_stops_between(arm, carry):
    request, start, legs = carry
    crossing, descent = (sampled(TimedPath(leg, arm.limits, 0.9).motion(0.0)) for leg in legs)
    for states, axis in (crossing, arm.pose(start)), (descent, request.target):
        points = np.array([arm.pose(positions)[:3, 3] for positions in states[::5, 0]])
        low = points[:, 2] - request.load.depth < request.board.top
        assert low.sum() > 20
        assert np.abs(points[low, :2] - axis[:2, 3]).max() < 2e-4
    assert np.abs(crossing[150:-150, 1]).max(axis=1).min() > 0.1
    assert arm.pose(descent[-1, 0]) == pytest.approx(request.target, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_timing_keeps_the_limits_and_nearly_always_rides_one(arm, seed):
    random, along = np.random.default_rng(seed), np.linspace(0, 1, 60)[:, None]
    postures = random.normal(0, 0.4, 7) * along + random.normal(0, 0.2, 7) * np.sin(5 * along)
    states = sampled(TimedPath(postures, arm.limits, 0.9).motion(3.0))
    used = np.abs(states[:, 1:] / [arm.limits.velocity, arm.limits.acceleration]).max(axis=(1, 2))
    assert used.max() < 0.91
    assert np.median(used) > 0.85
    assert states[[0, -1], 0] == pytest.approx(postures[[0, -1]])


@pytest.mark.parametrize(("distance", "fastest"), [(0.1, 2 * (0.1 / 4) ** 0.5), (2.0, 2.25)])
def test_one_joint_takes_the_textbook_time_and_the_smoothing(distance, fastest):
    limits = Limits(*np.array([[-9.0], [9.0], [1.0], [4.0], [1.0]]))
    motion = TimedPath(joint_line(np.zeros(1), np.array([distance])), limits, 1.0).motion(0.0)
    assert fastest < motion.end < fastest + 0.07


def test_a_joint_slows_toward_its_limit_as_the_guard_demands(arm):
    end = arm.home.copy()
    end[6] = arm.limits.upper[6] - 0.04
    states = sampled(TimedPath(joint_line(arm.home, end), arm.limits, 0.9).motion(0.0))
    braking_time = (arm.limits.velocity / arm.limits.acceleration).max()
    assert (states[:, 0, 6] + braking_time * states[:, 1, 6]).max() < arm.limits.upper[6]


@pytest.mark.parametrize("moment", [0.0, 0.2, 0.45, 0.7, 5.0])
def test_braking_changes_nothing_before_and_stays_on_the_path(arm, carry, moment):
    path = TimedPath(carry[2][0], arm.limits, 0.9)
    whole, braked = path.motion(0.0), path.motion(0.0, brake_at=moment)
    assert braked.at(moment)[:2] == pytest.approx(whole.at(moment)[:2], abs=1e-9)
    assert braked.end < moment + 0.4
    assert np.abs(sampled(braked)[:, 2] / arm.limits.acceleration).max() < 1
    assert np.abs(sampled(whole)[:, 0] - braked.knots[-1, 0]).max(axis=1).min() < 2e-3


def test_a_carry_that_ends_off_the_peg_is_blocked(planner, carry):
    request, start, _ = carry
    askew = request.target.copy()
    askew[0, 3] += 0.005
    beside = dataclasses.replace(request, target=askew)
    reason, message = refusal(planner.plan, beside, start, 0.04)
    assert reason == Reason.PATH_BLOCKED
    assert re.fullmatch(r"the held disk would touch peg C \(gap \S+ mm, of 1.5 needed\)", message)


def planner_among(**obstacles):
    arm = GraspingArm(load_robot("iiwa14"))
    arm.profile = dataclasses.replace(arm.profile, obstacles=obstacles)
    return MotionPlanner(arm)


@pytest.mark.parametrize(
    "obstacle",
    [
        Obstacle((0.58, 0.0, 0.15), (0.5, 0.02, 0.3)),  # a wall to go over
        Obstacle((0.60, 0.0, 0.6), (0.03, 0.03, 1.2)),  # a post to go round
    ],
)
def test_a_blocked_carry_takes_a_level_detour_above_the_travel_height(planner, arm, obstacle):
    ends = [at_height(arm.pose(arm.home), 0.1) for _ in range(2)]
    ends[0][1, 3], ends[1][1, 3] = 0.22, -0.22
    start = planner.plan(MoveRequest(ends[0], 0.15), arm.home, OPEN)[-1][-1]
    request, cell = MoveRequest(ends[1], 0.15), planner_among(thing=obstacle)
    direct = np.vstack(cell.trace(request, start))
    assert "thing" in refusal(cell.checker.check, direct, OPEN, None, None)[1]

    legs = cell.plan(request, start, OPEN)
    states = np.vstack([sampled(TimedPath(leg, arm.limits, 0.9).motion(0.0)) for leg in legs])
    cell.checker.check(states[::5, 0], OPEN, None, None, 0.01)
    poses = np.array([arm.pose(positions) for positions in states[::5, 0]])
    low = poses[poses[:, 2, 3] < 0.148]
    assert np.abs(np.abs(low[:, 1, 3]) - 0.22).max() < 2e-4
    assert poses[:, 2, 2].max() < -0.9999
    assert poses[-1] == pytest.approx(ends[1], abs=1e-4)
    assert np.abs(states[:, 2] / arm.limits.acceleration).max() < 0.91


def test_the_way_home_goes_round_too(planner, arm):
    aside = at_height(arm.pose(arm.home), 0.15)
    aside[1, 3] = 0.35
    start = planner.plan(MoveRequest(aside), arm.home, OPEN)[-1][-1]
    cell = planner_among(wall=Obstacle((0.58, 0.18, 0.15), (0.4, 0.02, 0.3)))
    legs = cell.plan(MoveRequest(None, 0.15), start, OPEN)
    assert max(arm.pose(positions)[2, 3] for positions in legs[0]) > 0.3
    assert legs[-1][-1] == pytest.approx(arm.home, abs=0.01)


def test_an_arm_that_is_walled_in_refuses_by_name(planner, arm):
    aside = arm.pose(arm.home)
    aside[1, 3] = 0.45
    cell = planner_among(screen=Obstacle((0.7, 0.2, 0.7), (1.0, 0.01, 1.4)))
    assert "screen" in refusal(cell.plan, MoveRequest(aside), arm.home, OPEN)[1]


def test_the_table_the_arm_itself_and_an_obstacle_are_named(planner, arm):
    down = MoveRequest(at_height(arm.pose(arm.home), 0.0))
    assert "the table" in refusal(planner.plan, down, arm.home, OPEN)[1]
    folded = np.radians([[0, 30, 0, -119, 0, 119, 0]])
    assert refusal(planner.checker.check, folded, OPEN, None, None)[1].count("link_") > 0
    cell = planner_among(lamp=Obstacle((0.55, 0.3, 0.4), (0.1, 0.1, 0.1)))
    aside = arm.pose(arm.home)
    aside[1, 3] = 0.3
    assert planner.plan(MoveRequest(aside), arm.home, OPEN)
    assert "lamp" in refusal(cell.plan, MoveRequest(aside), arm.home, OPEN)[1]


def test_a_pose_beyond_the_arm_is_out_of_reach(planner, arm):
    far = arm.pose(arm.home)
    far[0, 3] = 1.2
    assert refusal(planner.plan, MoveRequest(far), arm.home, OPEN)[0] == Reason.OUT_OF_REACH


def test_the_fingers_turn_away_from_a_crowding_neighbour(planner, arm, make_board):
    board, selector = make_board("-----A", yaw=0.0), GraspSelector(planner)
    places = {"A": (0.0, 0.099), "B": (0.0, 0.0), "C": (0.0, -0.099)}
    board = dataclasses.replace(board, toy=dataclasses.replace(board.toy, places=places))
    alone = selector.select(board, Move(5, "A", "C"), arm.home, OPEN)
    crowded = dataclasses.replace(board, arrangement="BBBBBA")
    turned = selector.select(crowded, Move(5, "A", "C"), arm.home, OPEN)
    assert abs(alone.rotation[1, 1]) == pytest.approx(1.0)
    assert abs(turned.rotation[1, 1]) < 0.9


def test_short_fingers_come_in_at_a_slant_with_the_joints_well_inside(panda, make_board):
    planner, board = MotionPlanner(GraspingArm(panda)), make_board("BBA")
    selector, arm = GraspSelector(planner), planner.arm
    grasp = selector.select(board, Move(2, "A", "C"), arm.home, 0.07)
    request = MoveRequest(grasp.taking(board), selector.travel_height(board), board)
    assert (
        arm.limit_margins(planner.plan(request, arm.home, grasp.opening)[-1]).min()
        > ROOMY_MARGIN_RAD
    )
    assert "73 mm wide" in refusal(selector.opening_for, board, 3)[1]


@pytest.mark.parametrize(("peg_height", "least_deg"), [(0.105, 0), (0.14, 25)])
def test_taller_pegs_are_taken_at_a_tilt_that_is_searched_for(
    planner, make_board, peg_height, least_deg
):
    board = make_board("AA")
    board = dataclasses.replace(board, toy=dataclasses.replace(board.toy, place_height=peg_height))
    tilts = [
        np.degrees(np.arccos(-grasp.rotation[2, 2])) for grasp, _ in rehearse(planner, board, "C")
    ]
    assert len(tilts) == 3
    assert least_deg <= max(tilts) <= least_deg + 10


def follow(arm, postures, lag_ticks, sag=0.0):
    """Return how long a driver that lags takes to settle, and where it then is."""
    follower = Follower(arm, Tracking(following_error=0.3))
    commands = deque([np.append(postures[0], 0.04)] * (lag_ticks + 1), maxlen=lag_ticks + 1)
    for tick in range(500):
        measured = commands[0] - sag * (tick > 0)
        commands.append(follower.tick(tick * TICK, measured).at((tick + 2) * TICK)[0])
        if tick == 10:
            follower.start(postures - sag)
        if tick > 10 and follower.arm_has_settled():
            break
    return tick, measured[:-1]


def test_settling_waits_for_the_measured_arm_however_it_lags_or_sags(arm, carry):
    leg = carry[2][0]
    prompt, _ = follow(arm, leg, 1)
    late, measured = follow(arm, leg, 16, sag=0.004)
    assert late - prompt == pytest.approx(15, abs=2)
    assert measured == pytest.approx(leg[-1] - 0.004, abs=3e-4)


@pytest.mark.parametrize("delay", [TICK, 0.04])
def test_the_reference_covers_what_a_delayed_guard_reads_and_starts_after_it(arm, carry, delay):
    leg = carry[2][0]
    measured = np.append(leg[0], 0.04)
    follower = Follower(arm, Tracking())
    follower.command_delay = delay
    follower.tick(0.0, measured)
    follower.start(leg)
    first = follower.tick(TICK, measured)
    read = TICK + delay + TICK * np.array([1, 2])

    assert first.times[0] <= read[0] < read[1] <= first.end
    assert first.at(read[0])[0] == pytest.approx(measured, abs=1e-9)


def test_an_arm_that_does_not_follow_is_braked_and_named(arm, carry):
    reason, message = refusal(follow, arm, carry[2][0], 400)
    assert reason == Reason.NOT_FOLLOWING
    assert "joint_a" in message
