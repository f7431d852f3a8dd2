"""What a stroke leaves to the legs: its lean, its way home, and their step back."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

import eyehand
from eyehand_core.ball import BallModel
from eyehand_core.humanoid import FORCE_Z, GRAVITY
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.flight import BaseState
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.refusal import RefusalReason
from paddle_mpc.stroke.swing import HOMING_ZMP_SHARE, Swings, SwingSettings
from paddle_mpc.stroke.trunk import STAY, WAY_BACK, PathChooser, TrunkOffer

YAW, PITCH = 0, 1
WIDE_BACKHANDS = """x,y,z,vx,vy,vz,wx,wy,wz
1.25,0.05,1.1,-3.7,0.9,2.05,0,-30,0
0.9,0.15,1.25,-3.8,0.95,1.3,0,-30,0
1.15,-0.05,1.2,-3.7,1.45,1.0,0,-30,30
"""


@pytest.fixture(scope="module")
def player(humanoid):
    return Player(humanoid, BallModel(), SwingSettings().margin)


def with_waist(player, yaw=0.0, pitch=0.0):
    posture = player.arm.chain.home.copy()
    posture[[YAW, PITCH]] = yaw, pitch
    return posture


def away_from_the_table(player):
    pose = player.root_to_world.copy()
    pose[0, 3] -= 1.0
    return pose


def whole_centre(player, posture):
    positions = player.robot.home.copy()
    positions[player.arm.chain.indices] = posture
    model = player.whole.model
    data = model.createData()
    centre = pin.centerOfMass(model, data, player.whole.configuration(positions))
    return centre * data.mass[0] / sum(inertia.mass for inertia in model.inertias)


@pytest.mark.parametrize("seed", range(3))
def test_the_lean_is_the_whole_robots_and_has_its_slopes(player, seed):
    arm = player.arm
    posture = arm.chain.home + np.random.default_rng(seed).uniform(-0.7, 0.7, len(arm.chain.home))
    lean, slopes = arm.lean(posture)
    shift = whole_centre(player, posture) - whole_centre(player, arm.chain.home)
    assert lean == pytest.approx(shift[:2], abs=1e-9)
    assert arm.leans(posture[None]) == pytest.approx([complex(*shift[:2])], abs=1e-9)
    probed = [(arm.lean(posture + 1e-6 * unit)[0] - lean) / 1e-6 for unit in np.eye(len(posture))]
    assert slopes == pytest.approx(np.transpose(probed), abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_tipping_is_the_change_of_pinocchio_s_momentum_about_the_floor(player, seed):
    arm = player.arm
    chain = arm.chain
    states = np.random.default_rng(seed).uniform(-1, 1, (4, 3, len(chain.home)))
    floor = np.array([0.0, 0.0, -player.root_to_world[2, 3]])
    momenta = []
    for posture, speeds, _ in states:
        momentum = pin.computeCentroidalMomentum(chain.model, chain.data, posture, speeds)
        momenta.append(momentum.angular + np.cross(chain.data.com[0] - floor, momentum.linear))
    largest = np.linalg.norm(np.diff(momenta, axis=0)[:, :2], axis=1).max()
    weight = 9.81 * sum(inertia.mass for inertia in player.whole.model.inertias)
    assert arm.tipping(states, 0.1) == pytest.approx(largest / 0.1 / weight)


def test_a_deep_bow_is_refused_however_slow_but_a_bowed_robot_may_rise(player):
    swings = Swings(player.arm, SwingSettings(lean=(0.06, 0.12)))
    home = player.arm.chain.home
    pose = away_from_the_table(player)

    def refusal(start, end):
        return swings.refusal(swings.straight(0.0, start, end, leisure=5.0), pose)

    assert refusal(home, with_waist(player, pitch=0.5)) is None
    deep = with_waist(player, pitch=0.9)
    assert refusal(home, deep).reason is RefusalReason.BALANCE_LIMIT
    assert "swing.lean" in refusal(home, deep).detail
    assert refusal(deep, home) is None


@pytest.mark.parametrize(("step", "allowed"), [(0.05, True), (0.2, False)])
def test_a_robot_that_has_stepped_in_may_lean_less_far_aside(player, step, allowed):
    swings = Swings(player.arm, SwingSettings())
    chooser = PathChooser(player, swings)
    times = np.linspace(0.0, 1.0, 11)
    path = np.outer(times, [step, 0.0, 0.0, 0.0, 0.0, 0.0])
    chooser.take(TrunkOffer([STAY], np.zeros(1), np.zeros(1), times, path[None]))
    chooser.move = STAY
    body = chooser.on_path(BaseState(0.0, player.root_to_world, np.zeros(6)))
    reach = swings.straight(0.0, player.arm.chain.home, with_waist(player, 1.2, 0.6), leisure=5.0)
    refusal = swings.refusal(reach, replace(body, root_to_world=away_from_the_table(player)))
    assert refusal is None if allowed else "swing.lean" in refusal.detail


@pytest.mark.parametrize(("yaw", "pitch"), [(0.0, 0.7), (1.1, 0.7), (-0.5, 0.7)])
def test_the_way_home_from_a_bow_moves_the_zmp_no_more_than_its_share(player, yaw, pitch):
    settings = SwingSettings()
    chain = player.arm.chain
    motion = Swings(player.arm, settings).straight(0.0, with_waist(player, yaw, pitch), chain.home)
    weight = GRAVITY * sum(inertia.mass for inertia in player.whole.model.inertias)
    shifts = []
    for state in motion.sample(np.linspace(0.0, motion.end, 50)):
        rate = pin.computeCentroidalMomentumTimeVariation(chain.model, chain.data, *state)
        lever = chain.data.com[0] + [0.0, 0.0, player.height]
        shifts.append(np.hypot(*(rate.angular + np.cross(lever, rate.linear))[:2]) / weight)
    assert motion.end > settings.recovery
    assert max(shifts) == pytest.approx(HOMING_ZMP_SHARE * settings.zmp_shift, rel=0.15)


def test_a_standing_robot_may_not_turn_its_free_hand_into_the_table(player):
    clearance = player.arm.clearance
    hand = [link == "the free hand" for link in clearance.links]
    postures = np.array([player.arm.chain.home, with_waist(player, -1.3, 0.2)])
    at_home, turned = clearance.gaps(postures, player.root_to_world)[:, hand].min(axis=1)
    assert turned < 0 < at_home


@pytest.mark.parametrize(("sinking", "move"), [(0.0, None), (0.05, None), (0.3, STAY)])
def test_the_legs_wait_while_their_step_back_would_take_the_paddle_into_the_table(
    player, sinking, move
):
    chooser = PathChooser(player, Swings(player.arm, SwingSettings()))
    body = BaseState(0.0, player.root_to_world, np.zeros(6))
    home = Spline.at_rest(0.0, player.arm.chain.home)
    motion = home.then(Spline.at_rest(1.0, player.arm.chain.home))
    times = np.linspace(0.0, 1.0, 11)
    path = np.outer(times, [0.0, 0.0, -sinking, 0.0, 0.0, 0.0])
    offer = TrunkOffer([WAY_BACK], np.zeros(1), np.zeros(1), times, path[None])
    chooser.take(offer)
    chooser.follow(0.0, None, motion, body)
    assert (chooser.move, chooser.offer) == (move, None)
    chooser.follow(motion.end, None, motion, body)
    assert chooser.move is None


@pytest.mark.nodes
def test_a_robot_on_soft_soles_keeps_both_feet_down_through_wide_backhands(tmp_path):
    shots = tmp_path / "shots.csv"
    shots.write_text(WIDE_BACKHANDS)
    conditions = tmp_path / "soft.yaml"
    conditions.write_text("{ringing_hz: [1.15, 1.15]}")
    # Conditions that only the simulator is given start no calibration.
    soft = {"table_tennis_simulator.conditions": str(conditions)}
    loads = []
    with eyehand.simulate("table-tennis", shots_file=shots, parameters=soft) as run:
        run.run_for(0.2)
        while not run.finished:
            run.step()
            loads.append(run.simulator.ends[0].standing.truth.wrenches[:, FORCE_Z].min())
        run.complete()
        result = run.result()
    assert result["success"]
    assert result["returns"] >= 2
    assert min(loads) > 40.0
