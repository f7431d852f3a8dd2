"""Each key of the conditions changes what the plant does, by the amount that it reports."""

import copy
import dataclasses
import json
import math
from collections import defaultdict
from contextlib import contextmanager
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation
from std_msgs.msg import Float64MultiArray

from eyehand.graphs import balance, hanoi, juggle, table_tennis
from eyehand.runtime.overrides import under
from eyehand.runtime.simulation import Simulation
from eyehand_core.hanoi.markers import find_markers
from eyehand_core.robot.model import RobotModel
from eyehand_core.ros.convert import seconds
from eyehand_sim.ball import RADIUS, SPIN, VX, VY, VZ, Air, air_acceleration
from eyehand_sim.conditions import STANDARD
from eyehand_sim.draws import Draws
from eyehand_sim.hanoi.scene import LENS
from eyehand_sim.humanoid.flex import tune_flex
from eyehand_sim.humanoid.sensors import Sensors
from eyehand_sim.humanoid.soles import add_humanoid
from eyehand_sim.juggling.balls import FLYING, NO_HIT, Balls
from eyehand_sim.servos import Servos
from eyehand_sim.table_tennis import court
from eyehand_sim.world import compile_room, empty_room

pytestmark = pytest.mark.nodes

BALL_IN_VIEW = np.array([-0.5, 0.0, 1.0])
PLAYER = {
    "servo_bandwidth_hz": 10,
    "joint_zero": 0.01,
    "link_mass": [0.2, 0.2],
    "floor_friction": 0.5,
    "stance_error": [0.05, 0.05],
    "stance_error_deg": [4, 4],
    "paddle_mount": [0.01, 0.01],
    "paddle_mount_deg": [2, 2],
    "camera_rate": 100,
    "camera_latency": 0.035,
    "camera_jitter": 0.005,
    "camera_stamp_error": [0.004, 0.004],
    "pixel_noise": 2,
    "focal_error": [0.05, 0.05],
    "mounting_error": 0.03,
    "mounting_error_deg": 2,
}


def draws_of(**values):
    spans = {key: (value, value) for key, value in values.items()}
    return Draws(dataclasses.replace(STANDARD, **spans))


@contextmanager
def plant(graph, folder, conditions, **overrides):
    """Yield a simulation with no controllers, and each topic's messages with their times."""
    path = folder / "conditions.yaml"
    path.write_text(yaml.safe_dump(conditions))
    alone = dataclasses.replace(graph, nodes=(), overrides=overrides)
    heard = defaultdict(list)
    with Simulation(under(alone, str(path)), autostart=False) as simulation:
        simulation.taps.append(
            lambda topic, message: heard[topic].append((simulation.time, copy.deepcopy(message)))
        )
        yield simulation, heard


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    with plant(table_tennis.graph(), tmp_path_factory.mktemp("player"), PLAYER) as running:
        simulation, heard = running
        simulator = simulation.simulator
        mujoco.mj_kinematics(simulator.model, simulator.data)
        start = copy.copy(simulator.data)
        simulation.run_for(1.0)
        [end] = simulator.ends
        yield SimpleNamespace(
            simulator=simulator, end=end, start=start, heard=heard, drawn=simulator.draws.record
        )


def pose_in(data, body, frame):
    rotation = data.body(frame).xmat.reshape(3, 3).T
    position = rotation @ (data.body(body).xpos - data.body(frame).xpos)
    return position, rotation @ data.body(body).xmat.reshape(3, 3)


def test_joint_zeros_and_the_paddles_mount_move_the_paddle(player, humanoid):
    zeros = np.array([player.drawn["joint_zero"][name] for name in humanoid.joints])
    expected = RobotModel(humanoid).pose(humanoid.home - zeros, "paddle")
    position, rotation = pose_in(player.start, "paddle", humanoid.root_link)
    shift = expected[:3, :3].T @ (position - expected[:3, 3])
    turn = Rotation.from_matrix(expected[:3, :3].T @ rotation).as_rotvec(degrees=True)

    assert np.abs(zeros).max() > 0.008
    assert player.start.qpos[player.end.standing.servos.position_slots] == pytest.approx(
        humanoid.home
    )
    assert shift == pytest.approx([0.01] * 3, abs=1e-5)
    assert turn == pytest.approx([2.0] * 3, abs=1e-3)


def test_the_robot_stands_off_its_stance(player):
    root = player.start.body("pelvis")
    left, right = (player.start.body(f"{side}_pad").xmat for side in ("left", "right"))
    heading = math.atan2(left[3] + right[3], left[0] + right[0])

    assert root.xpos[:2] - player.end.profile.stance[:2] == pytest.approx([0.05, 0.05])
    assert math.degrees(heading) == pytest.approx(4.0, abs=0.01)


def test_the_floor_bears_the_heavier_robot_with_the_given_friction(player):
    load = player.end.standing.truth.wrenches[:, 2].sum()

    assert load == pytest.approx(1.2 * 58 * 9.81, rel=0.03)
    assert set(player.simulator.data.contact.friction[:, 0]) == {0.5}


def test_soft_servos_spare_the_legs(player):
    model = player.simulator.model
    servos = player.end.standing.servos
    scratch = copy.copy(player.start)
    mujoco.mj_forward(model, scratch)
    for name, expected_hz in [("right_elbow", 10), ("waist_yaw", 10), ("left_knee", 25)]:
        push = np.eye(model.nv)[model.joint(name).dofadr]
        response = np.zeros_like(push)
        mujoco.mj_solveM(model, scratch, response, push)
        damping_per_inertia = model.actuator(name).gainprm[0] * (push @ response.T).item()
        assert damping_per_inertia / (2 * 0.71 * math.tau) == pytest.approx(expected_hz, rel=0.01)
    assert not servos.violation()


def test_frames_come_at_their_rate_late_and_wrongly_stamped(player):
    frames = player.heard["/hung/left/candidates"]
    arrivals = np.array([time for time, _ in frames])
    exposures = np.array([seconds(message.header.stamp) for _, message in frames]) - 0.004
    latencies = (arrivals - exposures)[1:]

    assert len(frames) == pytest.approx(95, abs=5)
    assert exposures[1:] == pytest.approx(exposures[1:].round(2), abs=1e-6)
    assert (np.diff(exposures) > 0).all()
    assert latencies.mean() == pytest.approx(0.04, abs=0.002)  # They go out on the next tick.
    assert np.ptp(latencies) > 0.015


def test_a_camera_is_not_where_and_what_it_says(player):
    cameras = player.end.cameras.cameras
    nominal = cameras.nominal[0]
    error = np.eye(4)
    error[:3, 3] = player.drawn["hung/left/mounting_shift"]
    turn = Rotation.from_rotvec(player.drawn["hung/left/mounting_turn_deg"], degrees=True)
    error[:3, :3] = turn.as_matrix()
    in_camera = np.linalg.solve(nominal.camera_to_parent @ error, [*BALL_IN_VIEW, 1.0])[:3]
    centre = nominal.model.matrix[:2, 2]
    expected = centre + 1.05 * (nominal.model.project(in_camera) - centre)
    ball = (BALL_IN_VIEW, np.zeros(3))
    frames = [cameras.capture(0.0, player.start, ball).get("hung/left", []) for _ in range(400)]
    pixels = np.array([points[0][:2] for points in frames if len(points) == 1])
    shifts = [value for key, value in player.drawn.items() if key.endswith("mounting_shift")]
    turns = [value for key, value in player.drawn.items() if key.endswith("mounting_turn_deg")]
    _, info = player.heard["/hung/left/camera_info"][0]

    assert pixels.mean(axis=0) == pytest.approx(np.ravel(expected), abs=0.3)
    assert pixels.std(axis=0) == pytest.approx([2.0, 2.0], rel=0.15)
    assert np.std(shifts) == pytest.approx(0.03, rel=0.5)
    assert np.std(turns) == pytest.approx(2.0, rel=0.5)
    assert info.k[0] == nominal.model.matrix[0, 0]


def test_the_drawn_values_are_published_for_the_bag(player):
    [(_, message)] = player.heard["/truth/conditions"]

    assert json.loads(message.data)["drawn"] == player.drawn


def readings(standing, draws, count):
    """Return the left foot's values, and the IMU's errors in attitude (deg) and rate."""
    robot = standing.servos.robot
    sensors = Sensors(robot, standing.witness, np.random.default_rng(0), draws)
    samples = [sensors.read(standing.truth, 0.0) for _ in range(count)]
    imu = np.array([sample["imu"] for sample in samples])
    wxyz = standing.witness.data.body(robot.sections["body"]["imu"]).xquat
    errors = Rotation.from_quat(np.roll(wxyz, -1)).inv() * Rotation.from_quat(imu[:, :4])
    feet = np.array([sample["left_foot"] for sample in samples])
    return feet, errors.as_rotvec(degrees=True), imu[:, 4:]


def test_the_feet_and_the_imu_have_their_errors(player):
    standing = player.end.standing
    weight = standing.witness.weight
    exact, *_ = readings(standing, draws_of(foot_noise=0.0), 1)
    wrong = draws_of(
        foot_noise=3.0, foot_gain=0.1, foot_offset=0.02, imu_noise_deg=0.5, gyro_noise=0.1
    )
    feet, attitudes, rates = readings(standing, wrong, 1000)
    offsets = 0.02 * weight * np.repeat([1.0, 0.1 * 0.24], 3)
    noise = 3 * 1.2 * np.repeat([1.0, 0.05], 3)

    assert (np.abs(feet.mean(axis=0) - (1.1 * exact[0] + offsets)) < 0.12 * noise).all()
    assert feet.std(axis=0) == pytest.approx(noise, rel=0.1)
    assert attitudes.std(axis=0) == pytest.approx([0.5] * 3, rel=0.1)
    assert rates.std(axis=0) == pytest.approx([0.1] * 3, rel=0.1)


def test_the_attitude_starts_at_its_bias_and_drifts(player):
    draws = draws_of(imu_noise_deg=0.0, imu_bias_deg=1.0)
    _, attitudes, _ = readings(player.end.standing, draws, 1000)

    assert attitudes[0] == pytest.approx([1.0] * 3, abs=0.1)
    assert np.diff(attitudes, axis=0).std() == pytest.approx(math.sqrt(2 * 0.01 / 20), rel=0.1)


def test_a_soles_cells_share_the_offset(tmp_path):
    conditions = {"foot_offset": [0.02, 0.02], "foot_noise": 0}
    with plant(balance.graph("ishuro"), tmp_path, conditions) as (simulation, _):
        simulation.run_for(0.3)
        standing = simulation.simulator.robot
        [exact], *_ = readings(standing, draws_of(foot_noise=0.0), 1)
        offsets = standing.sensors.read(standing.truth, 0.0)["left_foot"] - exact
        assert offsets.sum() == pytest.approx(0.02 * standing.witness.weight)


def tuned(robot, draws):
    room = empty_room()
    random = np.random.default_rng(0)
    add_humanoid(room, robot, random, draws=draws)
    model, data = compile_room(room, robot.path)
    servos = Servos(robot, model, data, draws=draws)
    tune_flex(model, data, servos, random, draws=draws)
    return model, data, servos


def test_a_lopsided_body_rings_at_the_given_frequency(humanoid):
    spans = {"ringing_hz": (1.1, 1.1), "joint_zero": (-0.005, 0.005)}
    model, data, servos = tuned(humanoid, Draws(dataclasses.replace(STANDARD, **spans)))
    forward = []
    for tick in range(250):
        data.body("chest").xfrc_applied[0] = 30.0 if tick < 10 else 0.0
        servos.begin_tick(data.time)
        for step in range(10):
            servos.actuate(step)
            mujoco.mj_step(model, data)
        forward.append(data.subtree_com[1, 0])
    rising = np.diff(forward[15:]) > 0
    first, second, *_ = np.flatnonzero(rising[:-1] & ~rising[1:])

    assert 100 / (second - first) == pytest.approx(1.1, rel=0.04)


def test_legs_too_soft_for_the_ringing_are_built_and_say_so(humanoid):
    sections = copy.deepcopy(humanoid.sections)
    sections["simulation"]["bandwidth_hz"] = 10
    draws = Draws()
    tuned(dataclasses.replace(humanoid, sections=sections), draws)

    assert "the leg servos let the body ring at" in draws.not_applied["ringing_hz"]


def test_the_air_has_a_constant_drag_coefficient_and_scaled_lift():
    air = court.Court(np.random.default_rng(0), [], draws_of(drag=0.8, magnus=1.3)).air
    spin = np.array([0.0, 0.0, 100.0])
    for speed in (2.0, 12.0):
        velocity = np.array([speed, 0.0, 0.0])
        drag, lift, _ = air_acceleration(velocity, spin, air)
        assert drag == pytest.approx(-0.8 * 0.280 * 0.5 * speed**2)
        assert lift == pytest.approx(1.3 * air_acceleration(velocity, spin, Air())[1])


@pytest.mark.parametrize(("sideways", "lost"), [(1.0, 0.4 * 1.2), (9.0, 0.3 * 1.6 * 5)])
def test_the_paddle_returns_a_gripping_and_a_sliding_ball_as_given(sideways, lost):
    rubber = {"restitution": 0.75, "softening": 0.03, "friction": 0.3, "grip": 0.2}
    draws = draws_of(drag=0.0, magnus=0.0, **{f"paddle_{key}": rubber[key] for key in rubber})
    table = court.Court(np.random.default_rng(0), [(0.075, 0.01)], draws)
    table.obstacles[court.FIXED_OBSTACLES, :3] = (-2.0, 0.0, 1.0)
    ball = np.array([-2.0, 0.0, 1.027, sideways, 0.0, -5.0, 0.0, 0.0, 0.0])

    assert table.step(ball) == court.PADDLE
    assert ball[VZ] == pytest.approx((0.75 - 0.03 * 5) * 5, abs=0.02)
    assert ball[VX] == pytest.approx(sideways - lost, abs=0.02)
    assert ball[VY] == 0.0


def test_a_juggled_ball_loses_its_share_of_spin():
    balls = Balls(0.075, 0.16, 1.0, np.random.default_rng(0), draws_of(juggling_spin_loss=0.3))
    ball = balls.states[balls.add(np.array([0.0, 0.0, RADIUS + 0.001]), FLYING)]
    ball[VZ] = -3.0
    ball[SPIN] = (0.0, 0.0, 100.0)

    assert balls.step(np.zeros(3), np.zeros(3)) != NO_HIT
    assert ball[SPIN][2] == pytest.approx(70.0, abs=0.1)


def test_markers_are_late_and_noisy(tmp_path):
    conditions = {"marker_latency": 0.03, "marker_noise": 0.002}
    with plant(juggle.graph(), tmp_path, conditions) as (simulation, heard):
        simulator = simulation.simulator
        simulation.run_for(0.5)
        frames = [simulator.capture.capture(np.zeros((1, 3))) for _ in range(500)]
    latencies = [time - seconds(message.header.stamp) for time, message in heard["/markers"]]

    assert 0.03 - 1e-6 <= min(latencies) <= max(latencies) <= 0.04 + 1e-6
    assert np.std([f[0] for f in frames if len(f) == 1], axis=0) == pytest.approx(0.002, rel=0.15)


def forces_in_effect(simulation, ticks):
    """Send each tick's number as a force, in mN, and return which one acts in the next tick."""
    [driver] = simulation.simulator.drivers
    [(name, controller)] = driver.servos.controllers.items()
    acting = []
    for tick in range(1, ticks + 1):
        simulation.feed(f"/{name}/commands", Float64MultiArray(data=[tick / 1000, 0.0, 0.0]))
        simulation.step()
        acting.append(round(1000 * controller.values[0]))
    return np.array(acting)


def test_commands_come_late_and_some_never(tmp_path):
    conditions = {"command_delay": 0.03, "command_loss": 0.2}
    with plant(juggle.graph(), tmp_path, conditions) as (simulation, _):
        acting = forces_in_effect(simulation, 300)
    ages = (np.arange(1, 301) - acting)[10:]

    assert ages.min() == 3
    assert np.mean(ages > 3) == pytest.approx(0.2, abs=0.06)


def test_a_parameter_overrides_the_conditions_even_at_its_default(tmp_path):
    overrides = {"juggle_simulator.command_delay": 0.01}
    with plant(juggle.graph(), tmp_path, {"command_delay": 0.03}, **overrides) as (simulation, _):
        assert forces_in_effect(simulation, 5).tolist() == [0, 1, 2, 3, 4]
        assert simulation.result()["drawn"]["command_delay"] == 0.01


def test_the_hanoi_camera_renders_with_another_focal_length_than_it_states(tmp_path):
    spans = []
    for error in (0.0, 0.05):
        with plant(hanoi.graph(), tmp_path, {"focal_error": [error, error]}) as (simulation, _):
            simulator = simulation.simulator
            markers = find_markers(
                simulator.renderer.frame(simulator.data, simulator.camera_to_world)
            )
            spans.append(markers[1].mean(axis=0) - LENS.matrix[:2, 2])

    assert spans[1] == pytest.approx(1.05 * spans[0], abs=0.5)
