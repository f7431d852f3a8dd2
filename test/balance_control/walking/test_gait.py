import itertools
import math

import numpy as np
import pytest
from scipy.optimize import linprog

from balance_control.planar import Pose
from balance_control.walking.gait import OUTWARD, Gait, GaitPlanner, stay

SIZE = (0.24, 0.14)
SPACING = 0.18
GAIT = Gait()
PLANNER = GaitPlanner(GAIT, SIZE, SPACING)
HOME = PLANNER.footprint(0, Pose()), PLANNER.footprint(1, Pose())


def walk(course, most=200):
    """Return the footprints after each step."""
    feet = list(HOME)
    trail = [HOME]
    for foot, pose in itertools.islice(PLANNER.steps(HOME, course), most):
        feet[foot] = pose
        trail.append(tuple(feet))
    return trail


def goals(count):
    for x, y, yaw, reach in np.random.default_rng(3).uniform(-1, 1, (count, 4)):
        yield Pose(3 * reach**2 * complex(x, y), math.pi * yaw)


def corners(pose):
    signs = itertools.product((1, -1), repeat=2)
    return [pose.then(Pose(complex(x * SIZE[0], y * SIZE[1]) / 2)).point for x, y in signs]


def collide(left, right):
    """Return whether some point is a mixture of the corners of each."""
    points = np.array([*corners(left), *np.negative(corners(right))])
    rows = [points.real, points.imag, [1] * 4 + [0] * 4, [0] * 4 + [1] * 4]
    return linprog(np.zeros(8), A_eq=rows, b_eq=[0, 0, 1, 1]).success


def test_every_goal_is_reached_with_the_feet_side_by_side():
    for goal in goals(300):
        trail = walk(PLANNER.toward(goal))
        assert len(trail) < 30 + abs(goal.point) / GAIT.forward
        for foot, pose in enumerate(trail[-1]):
            left = pose.to(PLANNER.footprint(foot, goal))
            assert abs(left.point) < 0.003
            assert abs(left.yaw) < 0.005


def test_no_step_is_out_of_reach_and_the_legs_never_cross():
    for goal in goals(100):
        for left, right in walk(PLANNER.toward(goal)):
            offset = right.to(left)
            assert -1e-9 <= abs(offset.yaw) <= GAIT.turn + 1e-9
            assert SIZE[1] + GAIT.gap <= offset.point.imag < SPACING + GAIT.sideways + 0.01
            assert abs(offset.point) < math.hypot(GAIT.forward, SPACING) + 0.07


def test_a_swinging_foot_clears_the_other():
    assert collide(Pose(0.1j), Pose())
    for goal in goals(4):
        for before, after in itertools.pairwise(walk(PLANNER.toward(goal))):
            for share in (0.5, 1.0):
                feet = [
                    Pose(*(a + share * (b - a) for a, b in zip(old, new, strict=True)))
                    for old, new in zip(before, after, strict=True)
                ]
                assert not collide(*feet)


@pytest.mark.parametrize(
    ("goal", "steps", "turns"),
    [
        (Pose(), 0, False),
        (Pose(1.0), 5, False),
        (Pose(-0.48), 4, False),
        (Pose(-0.28j), 4, False),
        (Pose(0j, 1.0), None, True),
        (Pose(3j), None, True),
        (Pose(-4.0, math.pi), None, True),
    ],
)
def test_it_turns_only_where_that_saves_steps(goal, steps, turns):
    trail = walk(PLANNER.toward(goal))
    assert (max(abs(left.yaw) for left, _ in trail) > 0.9) == turns
    assert steps in (None, len(trail) - 1)


@pytest.mark.parametrize(("velocity", "turning"), [(0.2, 0), (-0.1, 0), (-0.05j, 0), (0, 0.2)])
def test_a_velocity_is_kept(velocity, turning):
    trail = walk(PLANNER.along(complex(velocity), turning), 6)
    stride = trail[4][0].to(trail[6][0])
    assert stride.yaw == pytest.approx(2 * GAIT.step_time * turning)
    if not turning:
        assert stride.point == pytest.approx(2 * GAIT.step_time * velocity)


def test_a_stop_sets_the_next_foot_beside_the_other():
    feet = walk(PLANNER.along(0.3 + 0.05j, 0.1), 3)[-1]
    ((foot, pose),) = PLANNER.steps(feet, stay, 1)
    assert feet[0].to(pose).point == pytest.approx(1j * OUTWARD[foot] * SPACING)
