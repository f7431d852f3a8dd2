"""The standing plant meets the stated conditions, with no controller and no ROS."""

import mujoco
import numpy as np
import pytest
from scipy.optimize import curve_fit

from balance_control.biped import Biped
from balance_control.estimator import Attitude, StanceEstimator
from balance_control.zmp import model_zmp
from eyehand_core.humanoid import Feet
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline
from eyehand_sim.humanoid.disturbances import Push, Pusher
from eyehand_sim.humanoid.flex import tune_flex
from eyehand_sim.humanoid.referee import BalanceReferee, settling_time
from eyehand_sim.humanoid.sensors import Sensors
from eyehand_sim.humanoid.soles import ORIGIN, Stand, add_humanoid
from eyehand_sim.humanoid.truth import Truth, TruthReader
from eyehand_sim.physics import PhysicsEngine
from eyehand_sim.servos import STEPS_PER_TICK, Servos
from eyehand_sim.world import compile_room, empty_room


class Plant:
    def __init__(self, robot, seed=0, stand=ORIGIN, prefix=""):
        random = np.random.default_rng(seed)
        room = empty_room()
        add_humanoid(room, robot, random, stand, prefix)
        self.model, self.data = compile_room(room, robot.path)
        self.servos = Servos(robot, self.model, self.data, prefix)
        tune_flex(self.model, self.data, self.servos, random, prefix)
        self.witness = TruthReader(robot, PhysicsEngine(self.model, self.data), stand, prefix)
        self.sensors = Sensors(robot, self.witness, random)
        self.chest = prefix + robot.sections["body"]["chest"]

    def run(self, duration, push=None):
        """Yield each tick's truth."""
        pusher = push and Pusher(push, self.data, self.chest)
        for tick in range(round(duration / TICK)):
            if pusher:
                pusher.apply(tick * TICK)
            self.servos.begin_tick(self.data.time)
            for step in range(STEPS_PER_TICK):
                self.servos.actuate(step)
                mujoco.mj_step(self.model, self.data)
            yield self.witness.observe()

    def rest(self, duration=1.0):
        return list(self.run(duration))[-1]


@pytest.fixture(scope="module")
def ishuro():
    return load_robot("ishuro")


def ringing(plant, axis, force, guess):
    """Return the frequency in Hz and the damping ratio of the sway after a short push."""
    plant.rest(0.3)
    push = Push(force, hold=0.1, height=0.7, direction_deg=90.0 * axis)
    sway = np.array([truth.centre_of_mass[axis] for truth in plant.run(2.0, push)][15:])

    def free(time, decay, frequency, cosine, sine, mean):
        wave = cosine * np.cos(frequency * time) + sine * np.sin(frequency * time)
        return mean + np.exp(-decay * time) * wave

    start = (1.0, 2 * np.pi * guess, 1e-3, 1e-3, 0.0)
    (decay, frequency, *_), _ = curve_fit(free, TICK * np.arange(len(sway)), sway, start)
    return frequency / (2 * np.pi), decay / np.hypot(decay, frequency)


@pytest.mark.parametrize(("seed", "axis"), [(1, 0), (2, 0), (3, 0), (4, 1), (5, 1)])
def test_the_humanoid_rings_as_stated(humanoid, seed, axis):
    frequency, damping = ringing(Plant(humanoid, seed), axis, 25.0, 1.5)
    assert 1.4 < frequency < 1.6
    assert 0.08 < damping < 0.10


def test_ishuros_ankles_are_stiff_and_damped(ishuro):
    plant = Plant(ishuro, 1)
    ankle = ishuro.joints.index("left_ankle_pitch")
    before = plant.rest()
    angle = plant.servos.position[ankle]
    after = list(plant.run(1.0, Push(2.0)))[-1]
    torque = after.wrenches[0, 4] - before.wrenches[0, 4]
    assert abs(torque / (plant.servos.position[ankle] - angle)) > 300
    frequency, damping = ringing(Plant(ishuro, 1), 0, 2.0, 2.7)
    assert damping > 0.3
    assert frequency == pytest.approx(ishuro.sections["body"]["ringing"][0], rel=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_ishuro_starts_over_its_soles_centre(ishuro, seed):
    truth = Plant(ishuro, seed).rest(0.5)
    assert np.linalg.norm((truth.centre_of_mass - truth.sole_positions.mean(axis=0))[:2]) < 0.002


@pytest.mark.parametrize(("name", "joints", "mass"), [("humanoid", 30, 58), ("ishuro", 22, 6.84)])
def test_the_robots_have_the_published_size(name, joints, mass):
    robot = load_robot(name)
    assert len(robot.joints) == joints
    assert Biped(robot).mass == pytest.approx(mass)


@pytest.mark.parametrize(("force", "falls"), [(5.5, False), (7.5, True)])
def test_ishuro_falls_where_statics_says(ishuro, force, falls):
    plant = Plant(ishuro)
    referee = BalanceReferee(ishuro.section("feet", Feet))
    referee.start()
    for truth in plant.run(3.5, Push(force, ramp=1.5)):
        referee.judge(truth, down=plant.witness.is_down())
    assert referee.result()["falls"] == falls
    assert (referee.result()["zmp_margin_min_m"] < 0.002) == falls


@pytest.mark.parametrize(("name", "force", "swing"), [("humanoid", 15, 0.5), ("ishuro", 2.5, 0.5)])
def test_measured_and_model_zmp_follow_the_true_one(name, force, swing):
    """With a turned robot, a sideways push and a swinging arm, from noisy sensors."""
    robot = load_robot(name)
    plant = Plant(robot, 3, Stand((1.0, 0.5, 0.0), np.pi), "far/")
    biped = Biped(robot)
    estimator = StanceEstimator(biped)
    push = Push(force, ramp=0.5, height=0.7, direction_deg=30.0)
    plant.rest(0.5)
    knots = np.zeros((3, 3, len(robot.joints)))
    knots[:, 0] = robot.home
    knots[1, 0, robot.joints.index("left_shoulder_pitch")] -= swing
    motion = Spline(np.array([0.6, 1.1, 1.6]), knots)
    (controller,) = plant.servos.controllers.values()
    controller.receive(0.5, list(robot.joints), motion, knots[0, :2])
    true = []
    estimates = []
    for truth in plant.run(1.5, push):
        left, right, imu = plant.sensors.read(truth, 0.0).values()
        rotation = np.zeros(9)
        mujoco.mju_quat2Mat(rotation, np.roll(imu[:4], 1))
        attitude = Attitude(rotation.reshape(3, 3), imu[4:])
        feet = np.array([left, right])
        joints = plant.servos.position, plant.servos.velocity
        estimates.append(estimator.estimate(0.0, *joints, attitude, feet))
        true.append(truth.zmp - truth.sole_positions[:, :2].mean(axis=0))
    true = np.array(true)
    assert np.ptp(true, axis=0).min() > 0.008
    assert np.abs([estimate.zmp for estimate in estimates] - true).max() < 0.0015

    errors = []
    blind = []
    direction = -np.array([np.cos(np.pi / 6), np.sin(np.pi / 6), 0.0])
    for tick in range(10, 140, 10):
        rate = (estimates[tick + 8].momentum - estimates[tick - 8].momentum) / (16 * TICK)
        window = slice(tick - 8, tick + 9)
        centre = np.mean([e.stance.centre_of_mass for e in estimates[window]], axis=0)
        outside = push.at(tick * TICK) * np.append(direction, np.cross([0, 0, 0.7], direction))
        mean = true[window].mean(axis=0)
        errors.append(model_zmp(biped.mass, centre, rate, outside) - mean)
        blind.append(model_zmp(biped.mass, centre, rate, np.zeros(6)) - mean)
    assert np.sqrt(np.mean(np.square(errors))) < 0.003
    assert np.abs(blind).max() > 0.012


def test_the_sensors_have_the_stated_noise(humanoid):
    plant = Plant(humanoid)
    truth = plant.rest(0.1)
    readings = [plant.sensors.read(truth, 0.0) for _ in range(1000)]
    foot, imu = (np.std([r[name] for r in readings], axis=0) for name in ("left_foot", "imu"))
    assert foot == pytest.approx([1.0] * 3 + [0.05] * 3, rel=0.12)
    assert imu[4:] == pytest.approx(0.003, rel=0.12)
    assert np.degrees(2 * imu[:3]) == pytest.approx(0.02, rel=0.12)


def test_an_arm_in_the_body_is_named_but_a_folded_elbow_is_not(humanoid):
    plant = Plant(humanoid)
    plant.data.joint("right_elbow").qpos = -2.5
    mujoco.mj_forward(plant.model, plant.data)
    assert plant.witness.arm_contact() is None
    plant.data.joint("right_shoulder_roll").qpos = 0.6
    mujoco.mj_forward(plant.model, plant.data)
    assert "right_" in plant.witness.arm_contact()


@pytest.mark.parametrize(("decay", "expected"), [(2.0, np.log(20) / 2 - 0.5), (0.2, None)])
def test_settling_time_of_a_known_decay(decay, expected):
    times = np.arange(0.0, 10.0, TICK)
    pitches = np.radians(np.exp(-decay * times) * (1 if expected else np.cos(9 * times)))
    trace = [Truth(None, None, None, None, np.zeros(3), pitch, 0.0) for pitch in pitches]
    settled = settling_time(times, trace, 0.5)
    assert settled == (expected and pytest.approx(expected, abs=TICK))
