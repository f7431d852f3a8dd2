"""The juggling graph, through its actions. One graph is calibrated once and plays every game."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from eyehand_msgs.action import CalibrateMarkers, Juggle
from geometry_msgs.msg import Point
from std_srvs.srv import SetBool

from eyehand.graphs.juggle import graph
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.transforms import pose_matrix
from eyehand_sim.juggling.balls import FLYING
from paddle_mpc.juggle import costs
from paddle_mpc.juggle.bounce import RESTITUTION
from paddle_mpc.juggle.calibration import Calibration

pytestmark = pytest.mark.nodes

CORNERS = [(0.06, 0.0, 0.04), (-0.06, 0.0, 0.04), (0.0, 0.06, -0.04), (0.0, -0.06, -0.04)]


class Lab:
    """An armed graph, and an operator."""

    def __init__(self, simulation):
        self.simulation, self.plant = simulation, simulation.simulator
        self.controller, self._node = simulation.nodes["juggle_controller"], simulation.starters[0]
        self.game = Caller(self._node, Juggle, "juggle")
        self.calibration = Caller(self._node, CalibrateMarkers, "calibrate_markers")
        self.feedback = []
        simulation.run_for(3.0, lambda: self.controller.paddle.pilot is not None)

    def send(self, caller, request):
        task = self._node.executor.create_task(caller.call, request, self.feedback.append)
        self._node.wake()
        return task

    def result(self, task, within=3.0):
        self.simulation.run_for(within, task.done)
        assert task.done()
        return task.result().result

    def calibrate(self, places):
        return self.send(
            self.calibration,
            CalibrateMarkers.Goal(places=[Point(x=x, y=y, z=z) for x, y, z in places]),
        )

    def play(self, balls, bounces=0):
        self.plant.settings = dataclasses.replace(self.plant.settings, balls=balls)
        task = self.send(self.game, Juggle.Goal(bounces=bounces))
        self.simulation.step()
        return task

    def bounce(self, count):
        referee = self.plant.referee
        wanted = referee.bounces + count
        self.simulation.run_for(1.0 + 0.7 * count, lambda: referee.bounces >= wanted)
        assert (referee.bounces, referee.ended_by) == (wanted, "")

    def arm(self, armed):
        self.simulation.nodes["safety_guard"]._on_arm(
            SetBool.Request(data=armed), SetBool.Response()
        )
        self.simulation.run_for(0.02)

    def assert_at_rest(self, duration=0.2):
        start = self.plant.servos.position
        for _ in range(round(duration / 0.01)):
            self.simulation.step()
            assert np.linalg.norm(self.plant.servos.position - start) < 0.001
        assert self.plant.limit_violations == 0


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("juggling")
    config = folder / "config.yaml"
    config.write_text(
        f"juggle_controller: {{calibration.file: {folder}/markers.yaml, play.patience: 1.5}}"
    )
    with Simulation(dataclasses.replace(seeded(graph(), 7), goals=()), config) as simulation:
        lab = Lab(simulation)
        lab.uncalibrated = lab.result(lab.play(1))
        lab.calibrated = lab.result(lab.calibrate(CORNERS), within=10.0)
        yield lab


def test_it_will_not_juggle_before_it_is_calibrated(lab):
    assert lab.uncalibrated.code == Juggle.Result.NOT_READY
    assert "calibrate_markers" in lab.uncalibrated.reason


def test_calibration_finds_the_hidden_frame_and_saves_it(lab):
    result, capture = lab.calibrated, lab.plant.capture
    mocap_to_world = pose_matrix(result.transform)
    assert result.code == CalibrateMarkers.Result.DONE
    np.testing.assert_allclose(mocap_to_world[:3, :3], capture.rotation.T, atol=0.003)
    np.testing.assert_allclose(mocap_to_world @ [*capture.origin, 1], [0, 0, 0, 1], atol=0.001)
    assert Calibration.load(Path(result.path)).residual == result.residual < 3e-4


def test_flat_places_are_refused(lab):
    result = lab.result(lab.calibrate([(x, y, 0.0) for x, y, _ in CORNERS]))
    assert result.code == CalibrateMarkers.Result.BAD_PLACES


def test_a_ball_that_slips_is_refused_and_the_old_calibration_stays(lab):
    before, task = lab.controller.calibrator.current, lab.calibrate(CORNERS)
    lab.simulation.run_for(1.5)
    lab.plant.balls.states[0, 0] += 0.009
    assert lab.result(task, within=10.0).code == CalibrateMarkers.Result.INCONSISTENT
    assert (
        lab.controller.calibrator.current == before == Calibration.load(Path(lab.calibrated.path))
    )


def test_two_balls_alternate_while_restitution_and_spin_are_learnt(lab):
    task = lab.play(2, bounces=20)
    lab.bounce(16)
    assert lab.result(lab.calibrate(CORNERS)).code == CalibrateMarkers.Result.BUSY
    estimator, truth = lab.controller.juggler.estimator, lab.plant.balls
    assert estimator.learnt[RESTITUTION] == pytest.approx(truth.rig.surface.restitution, abs=0.015)
    for ball in estimator.balls.values():
        state = estimator.state(ball)
        nearest = np.argmin(np.linalg.norm(truth.states[:2, :3] - state[:3], axis=1))
        np.testing.assert_allclose(state[6:8], truth.states[nearest, 6:8], atol=3.0)
    hits = estimator.hits
    lab.simulation.run_for(1.0, lambda: estimator.hits > hits)
    assert abs(truth.states[np.argmax(truth.states[:2, 2]), 5]) < 0.5  # The other is at its apex.
    result = lab.result(task)
    assert (result.code, result.bounces, lab.feedback[-1].balls) == (Juggle.Result.DONE, 20, 2)
    lab.assert_at_rest()


def test_balls_come_and_go_without_disturbing_the_other(lab):
    task = lab.play(1)
    lab.bounce(2)
    balls = lambda: lab.controller.juggler.estimator.balls  # noqa: E731
    (first,) = balls()
    assert lab.plant.assistant.add()
    lab.bounce(6)
    both = set(balls())
    assert len(both) == 2
    assert first in both
    assert lab.plant.assistant.take()
    lab.bounce(2)
    assert len(balls()) == 1
    assert set(balls()) < both
    lab.game.cancel()
    assert lab.result(task).code == Juggle.Result.CANCELLED
    lab.assert_at_rest()


def test_a_ball_in_the_hand_leaves_the_paddle_still(lab):
    task = lab.play(0)
    ball = lab.plant.assistant.hold(0.05, 0.0)
    lab.plant.balls.states[ball, 2] = 0.15
    lab.assert_at_rest(1.2)
    assert len(lab.controller.juggler.estimator.balls) == 1
    assert lab.result(task).code == Juggle.Result.NO_BALL


def blind_the_cameras(lab):
    lab.plant.capture.blind = True


def knock_a_ball_away(lab):
    lab.plant.balls.states[np.argmax(lab.plant.balls.modes == FLYING), 3] = 1.0


def break_the_solver(lab):
    lab.controller.juggler.planner._parameters[costs.EFFORT] = np.nan


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (blind_the_cameras, Juggle.Result.MARKERS_LOST),
        (knock_a_ball_away, Juggle.Result.BALL_LEFT),
        (break_the_solver, Juggle.Result.SOLVER_DIVERGED),
    ],
)
def test_each_failure_ends_at_rest_with_its_code(lab, fault, code):
    task = lab.play(2)
    lab.bounce(2)
    fault(lab)
    result = lab.result(task)
    lab.plant.capture.blind = False
    assert result.code == code
    lab.assert_at_rest()


def test_disarming_ends_the_game(lab):
    task = lab.play(0)
    lab.arm(False)
    assert lab.result(task).code == Juggle.Result.GUARD_STOPPED
    assert lab.result(lab.play(0)).reason == "the guard has stopped the robot"
    lab.arm(True)


def test_no_node_listens_to_the_truth(lab):
    topics = [s.topic_name for node in lab.simulation.nodes.values() for s in node.subscriptions]
    assert "/ball/tracks" in topics
    assert not [topic for topic in topics if "truth" in topic]
