import dataclasses

import numpy as np
import pinocchio as pin
import pytest
from scipy import signal
from scipy.optimize import minimize

from balance_control.ankle_pid import AnklePidLaw, Pid, PidGains
from balance_control.biped import Biped
from balance_control.controller import Gains, StandingController
from balance_control.full.law import STANDING, FullGains, FullLaw
from balance_control.full.modes import CENTRE, SWING, Modes
from balance_control.full.solver import BoundedLeastSquares
from balance_control.impedance import FootImpedance, ImpedanceGains, ImpedanceLaw
from balance_control.law import PlannedMotion, Stance, lead_ticks
from balance_control.practice import PracticeStroke, plan_stroke
from eyehand_core.errors import InputError
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline


def stance(biped, time=0.0, extra=0.0, zmp=(0.0, 0.0)):
    """Return the home pose at rest, with an extra wrench on each sole and the ZMP moved."""
    centre = biped.home_centre_of_mass()
    weight = biped.weight
    share = 0.5 + np.array([0.5, -0.5]) * centre[1] / 0.09
    wrenches = np.outer(weight * share, [0, 0, 1, 0, -centre[0], 0]) + extra
    x, y = centre[:2] + zmp
    return Stance(time, wrenches, weight * np.array([0, 0, 1, y, -x, 0]), centre, np.zeros(3))


def displacement(biped, positions, link):
    home, now = (pin.SE3(biped.kinematics.pose(q, link)) for q in (biped.robot.home, positions))
    return pin.log6(home.actInv(now)).vector


@pytest.mark.parametrize("axis", range(6))
def test_each_axis_of_a_foot_follows_the_continuous_response(biped, axis):
    foot = FootImpedance((80.0,) * 6, (600.0,) * 6, (9000.0,) * 6)
    selection = tuple(index == axis for index in range(6))
    law = ImpedanceLaw(biped, ImpedanceGains(selection, foot, foot), TICK)
    at_ankle = np.full(6, 20.0)
    at_sole = pin.SE3(np.eye(3), np.array([-0.025, 0, 0.09])).dualAction @ at_ankle
    loaded = stance(biped, extra=at_sole)
    times = TICK * np.arange(61)
    moved = [displacement(biped, law.step(loaded, [])[0], "left_foot") for _ in times[1:]]
    _, response = signal.step(([20.0], [80.0, 600.0, 9000.0]), T=times)
    assert np.abs(moved - np.outer(response[1:], selection)).max() < 0.01 * response.max()


def test_by_default_only_pitch_gives_way_and_the_left_foot_more(biped):
    law = ImpedanceLaw(biped, ImpedanceGains(), TICK)
    for _ in range(300):
        positions = law.step(stance(biped, extra=np.array([0, 0, 0, 5.0, 5.0, 5.0])), [])[0]
    left, right = (displacement(biped, positions, f"{side}_foot") for side in ("left", "right"))
    assert left[4] > 3 * right[4] > 0
    assert np.abs(np.delete([left, right], 4, axis=1)).max() < 1e-6


@pytest.mark.parametrize("force", [-400.0, 400.0])
def test_a_straight_knee_gives_no_wild_speed(humanoid, biped, force):
    home = humanoid.home.copy()
    home[biped.legs] *= 1e-3
    straight = Biped(dataclasses.replace(humanoid, home=home))
    law = ImpedanceLaw(straight, ImpedanceGains((True,) * 6), TICK)
    loaded = np.eye(6)[2] * force
    motion = np.array([law.step(stance(straight, extra=loaded), []).copy() for _ in range(100)])
    assert np.all(np.abs(np.diff(motion[:, 0], axis=0)) / TICK <= humanoid.limits.velocity)
    assert np.abs(motion[:, 1]).max() < 3.01
    assert np.abs(motion[:, 0] - home).max() < 0.3


def test_the_pid_matches_its_continuous_form():
    pid = Pid(PidGains((0.5, 0.5), (2.0, 2.0), (0.02, 0.02), 0.1, 10.0), TICK)
    times = TICK * np.arange(200)
    errors = 0.01 * np.sin(3 * times)
    outputs = []
    for error in errors:
        pid.step(np.full(2, error))
        outputs.append(pid.output[0])
    _, expected, _ = signal.lsim(([0.02, 0.5, 2.0], [0.1, 1.0, 0.0]), errors, times)
    assert np.abs(outputs - expected).max() < 0.03 * np.abs(expected).max()


def test_the_pid_leaves_its_limit_as_soon_as_the_error_turns():
    pid = Pid(PidGains((0.0, 0.0), (2.0, 2.0), filter_time=1e-3, most_lean=0.1), TICK)
    for _ in range(2000):
        pid.step(np.array([0.05, -0.05]))
    assert pid.output == pytest.approx([0.1, -0.1])
    assert pid.step(np.array([-0.05, 0.05])) == pytest.approx([-0.1, 0.1], rel=0.01)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_ankles_lean_the_body_away_from_the_error_on_flat_feet(biped, axis):
    law = AnklePidLaw(biped, PidGains(), TICK)
    error = 0.05 * np.eye(2)[axis] - biped.home_centre_of_mass()[:2]
    for _ in range(150):
        positions = law.step(stance(biped, zmp=error), [])[0]
    left, right = (pin.SE3(biped.kinematics.pose(positions, s)) for s in biped.feet.soles)
    assert left.actInv(right).isApprox(pin.SE3(np.eye(3), np.array([0, -0.18, 0])), 1e-3)
    shift = (biped.home_soles[0] * left.inverse()).translation - biped.home_root.translation
    assert shift[axis] < -0.01
    assert abs(shift[1 - axis]) < 1e-3


def test_the_modes_move_the_pelvis_and_leave_the_feet(biped):
    modes = Modes(biped)
    instant = 1e-6
    state = np.random.default_rng(0).uniform(-0.04, 0.04, (2, modes.count))
    motions = []
    for time in (0.0, instant):
        motions.append(np.array([biped.robot.home, 0 * biped.robot.home]))
        for _ in range(8):
            modes.to_joints(np.array([state[0] + time * state[1], state[1]]), motions[-1])
    for sole, home in zip(biped.feet.soles, biped.home_soles, strict=True):
        root = home * pin.SE3(biped.kinematics.pose(motions[0][0], sole)).inverse()
        assert (root.translation - biped.home_root.translation)[:2] == pytest.approx(state[0, :2])
        assert pin.log3(root.rotation) == pytest.approx(state[0, 2:5])
    assert motions[0][1] == pytest.approx((motions[1][0] - motions[0][0]) / instant, abs=0.01)


def test_a_strokes_effect_is_pinocchios(biped):
    robot = biped.robot
    modes = Modes(biped)
    joints = np.setdiff1d(np.arange(len(robot.joints)), biped.legs)
    knots = np.random.default_rng(1).uniform(-1, 1, (2, 2, len(joints)))
    stroke = PlannedMotion(joints, Spline(np.array([0.0, 1.0]), knots))
    times = np.linspace(0, 1, 5)
    expected = []
    for position, velocity, _ in stroke.motion.sample(times):
        motion = np.array([robot.home, 0 * robot.home])
        motion[:, joints] = position, velocity
        q = biped.configuration(biped.home_root, motion[0])
        v = biped.velocity(0, motion[1])
        centre, momentum = biped.momentum(q, v)
        expected.append([*centre[:2], *(momentum[[4, 3, 5]] * [1, -1, 1] / biped.weight)])
    errors = modes.stroke_effect([stroke], times) - expected
    errors[:, CENTRE] -= errors[0, CENTRE]
    assert np.abs(errors).max() < 1e-12


@pytest.mark.parametrize("seed", range(3))
def test_the_solver_reaches_the_penalised_optimum(seed):
    random = np.random.default_rng(seed)
    root = random.normal(size=(20, 9))
    bounded = random.normal(size=(4, 9))
    known = np.full(3, 3.0)
    cost = root.T @ root
    bound = np.full(4, 0.3)
    firmness = np.full(4, 10.0)
    solver = BoundedLeastSquares(cost, bounded, np.eye(9)[3:], 3, firmness)
    weights = firmness / np.diag(bounded[:, 3:] @ np.linalg.solve(cost[3:, 3:], bounded[:, 3:].T))

    def penalised(free):
        whole = np.append(known, free)
        return whole @ cost @ whole + weights @ np.maximum(np.abs(bounded @ whole) - bound, 0) ** 2

    solved = [solver.solve(known, -bound, bound) for _ in range(3)][-1]
    assert solved == pytest.approx(minimize(penalised, np.zeros(6), tol=1e-10).x, abs=1e-3)
    assert np.abs(solved - solver.solve(known, -1e3 * bound, 1e3 * bound)).max() > 0.1


def references(controller, biped, ticks, strokes=(), **disturbance):
    """Return each tick's commanded positions and velocities."""
    knots = []
    for tick in ticks:
        controller.balance(stance(biped, tick * TICK, **disturbance), strokes)
        knots.append(controller.reference(tick * TICK).knots[0])
    return np.array(knots)


@pytest.mark.parametrize(("delay", "lead"), [(0.0, 2), (0.01, 2), (0.03, 4), (5.0, 12)])
def test_a_reference_starts_a_tick_after_the_command_delay(biped, delay, lead):
    controller = StandingController(biped, "off", Gains(), TICK, lead=lead_ticks(delay, TICK))
    assert controller.reference(1.0).times[0] == pytest.approx(1.0 + lead * TICK)


def test_full_keeps_the_limits_however_long_the_error_lasts(biped):
    controller = StandingController(biped, "full", Gains(), TICK)
    knots = references(controller, biped, range(400), zmp=(0.11, -0.15))
    limits = biped.robot.limits[controller.joints]
    assert np.all((limits.lower <= knots[:, 0]) & (knots[:, 0] <= limits.upper))
    assert np.all(np.abs(knots[:, 1]) <= limits.velocity)
    for name, (lower, upper) in biped.body.free_arm.items():
        swing = knots[:, 0, list(controller.joints).index(biped.robot.joints.index(name))]
        assert lower - 0.01 < swing.min() <= swing.max() < upper + 0.01


@pytest.mark.parametrize("name", ["off", "impedance", "zmp", "full"])
def test_a_law_glides_in_from_another_pose(biped, name):
    controller = StandingController(biped, name, Gains(), TICK)
    controller.follow(biped.robot.home + 0.1)
    positions = references(controller, biped, range(10))[:, 0]
    assert positions[0] == pytest.approx(biped.robot.home[controller.joints] + 0.1, abs=1e-3)
    # The stance here never responds, so a law moves of its own accord too. That is no glide.
    own = references(StandingController(biped, name, Gains(), TICK), biped, range(10))[:, 0]
    assert np.abs(np.diff(positions - own, axis=0)).max() < 0.002


def test_full_goes_on_from_where_it_was_held_with_the_push_that_it_knew(biped):
    controller = StandingController(biped, "full", Gains(), TICK)
    references(controller, biped, range(-50, 20), zmp=(0.03, 0.0))
    push = controller.law.observer.push.copy()
    references(controller, biped, range(20, 30), zmp=(0.03, 0.05))  # A sensor goes wrong.
    shift = controller.law.brake()[0, 0]
    for _ in range(50):
        controller.hold()
    held = controller.reference(0.79).knots[0, 0]
    [first] = references(controller, biped, [80], zmp=(-0.03, 0.0))
    assert abs(shift) > 0.01
    assert first[0] == pytest.approx(held, abs=1e-3)
    assert controller.law.brake()[0, 0] == pytest.approx(shift, rel=0.1)
    assert controller.law.observer.push == pytest.approx(push, abs=2e-3)


@pytest.mark.parametrize(("bow", "least", "most"), [(0.55, 0.1, 1.0), (0.65, 0.0, 0.02)])
def test_the_free_arm_helps_through_a_stroke_unless_the_waist_goes_far(biped, bow, least, most):
    law = FullLaw(biped, FullGains(), TICK)
    knots = np.zeros((3, 3, 1))
    knots[1, 0] = bow
    motion = Spline(np.array([0.0, 0.6, 1.5]), knots)
    stroke = PlannedMotion(biped.robot.indices(["waist_pitch"]), motion)
    swings = [law.advance(stance(biped, TICK * tick), [stroke])[0, SWING] for tick in range(20)]
    assert least < np.abs(swings).max() < most


def test_the_zmp_may_pass_its_bound_only_while_the_capture_point_has(biped):
    support = FullLaw(biped, FullGains(), TICK)._supports[STANDING]
    _, upper = support.bounds
    forward, left = upper[:2]
    support.outreach(complex(0.5 * forward, -1.1 * left))
    assert upper[0] == forward
    assert 1.2 * left < upper[1] <= biped.half_stance + biped.feet.size[1] / 2
    support.outreach(complex(0.5 * forward, -0.9 * left))
    assert tuple(upper[:2]) == (forward, left)


def test_a_toss_is_performed_exactly(biped):
    robot = biped.robot
    controller = StandingController(biped, "full", Gains(), TICK)
    joints = robot.indices(["left_shoulder_pitch", "left_shoulder_roll", "left_elbow"])
    knots = np.zeros((2, 3, 3))
    knots[:, 0] = robot.home[joints] + [[0, 0, 0], [-0.6, 0.1, -0.5]]
    toss = PlannedMotion(joints, Spline(np.array([0.2, 1.2]), knots), free_arm=True)
    before = references(controller, biped, range(20), zmp=(0.01, 0.0))
    during = references(controller, biped, range(20, 100), [toss])
    own = [list(controller.joints).index(joint) for joint in joints]
    assert np.abs(np.diff(np.vstack([before, during])[:, 0, own], axis=0)).max() < 0.02
    assert during[-1][:, own] == pytest.approx(toss.motion.at(1.01)[:2], abs=1e-3)


def test_the_practice_stroke_is_the_stated_one(humanoid, biped):
    motion = plan_stroke(humanoid, PracticeStroke())
    model = biped.model
    data = biped.data
    shoulder = model.getJointId("right_shoulder_pitch")
    paddles = []
    arms = []
    for positions in motion.sample(np.array([0.0, 0.4 - 1e-6, 0.4, 1.1]))[:, 0]:
        paddles.append(biped.kinematics.pose(positions, "paddle")[:3, 3])
        pin.centerOfMass(model, data, biped.kinematics.configuration(positions))
        arms.append(data.oMi[shoulder].act(data.com[shoulder]))
    assert motion.end == pytest.approx(1.1)
    assert paddles[2] - paddles[0] == pytest.approx([0.48, 0, 0], abs=1e-5)
    assert (paddles[2] - paddles[1]) / 1e-6 == pytest.approx([2.5, 0, 0], abs=1e-3)
    assert paddles[3] == pytest.approx(paddles[0])
    assert np.linalg.norm(arms[2] - arms[0]) > 0.18
    assert data.mass[shoulder] > 4.5


@pytest.mark.parametrize(
    ("change", "cause"), [({"length": 2.0}, "reach"), ({"speed": 6.0}, "passes")]
)
def test_an_impossible_practice_stroke_is_refused(humanoid, change, cause):
    with pytest.raises(InputError, match=cause):
        plan_stroke(humanoid, PracticeStroke(**change))


RETUNED = Gains(
    ImpedanceGains((True,) * 6, FootImpedance(stiffness=(5e4,) * 6)),
    PidGains(proportional=(0.5, 0.5), integral=(1.5, 1.5)),
    FullGains(zmp=0.015, shift_time=0.2),
)


@pytest.mark.parametrize("name", ["impedance", "zmp", "full"])
def test_new_gains_take_effect_without_a_jump(biped, name):
    runs = []
    for gains in (Gains(), RETUNED):
        controller = StandingController(biped, name, Gains(), TICK)
        references(controller, biped, range(20), extra=2.0, zmp=(0.01, 0.0))
        controller.tune(gains)
        runs.append(references(controller, biped, range(20, 60), extra=2.0, zmp=(0.01, 0.0))[:, 0])
    assert np.abs(runs[0][0] - runs[1][0]).max() < 5e-4
    assert np.abs(runs[0][-1] - runs[1][-1]).max() > 1e-3
