"""The real nodes against the simulated cell."""

import numpy as np
import pytest
from eyehand_msgs.action import LookAtBoard, MoveArm, MoveGripper, SolveHanoi
from eyehand_msgs.msg import HanoiCode
from std_srvs.srv import SetBool

from eyehand.commands.run.hanoi import command, ending
from eyehand.graphs.hanoi import graph
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.ros.actions import Caller
from hanoi_planner.motion.paths import at_height
from hanoi_planner.motion.planner import MoveRequest
from hanoi_planner.nodes.messages import to_move_goal
from hanoi_planner.outcome import Reason
from hanoi_planner.perception.hand_eye import load_camera_pose, save_camera_pose

pytestmark = pytest.mark.nodes

ACTIONS = {
    SolveHanoi: "solve_hanoi",
    MoveArm: "move_arm",
    MoveGripper: "move_gripper",
    LookAtBoard: "look_at_board",
}


class Operator:
    """Arms the guard and sends goals by hand, to a graph whose camera needs no calibration."""

    def __init__(self, simulation):
        self.simulation, self.referee = simulation, simulation.simulator.referee
        self.node = simulation.nodes["safety_guard"]
        self.callers = {kind: Caller(self.node, kind, name) for kind, name in ACTIONS.items()}
        simulation.run_for(0.2)
        self.switch("safety_guard/arm", True)
        simulation.run_for(0.3)

    def switch(self, service, value):
        answer = self.node.create_client(SetBool, service).call_async(SetBool.Request(data=value))
        self.node.wake()
        self.simulation.run_for(1.0, answer.done)
        assert answer.result().success

    def send(self, kind, goal):
        self.task = self.node.executor.create_task(self.callers[kind].call, goal)
        self.node.wake()
        return self

    def finish(self):
        self.simulation.run_for(30.0, self.task.done)
        return self.task.result().result

    def until_lifted(self):
        self.simulation.run_for(10.0, lambda: self.referee.centres[0, 2] > 0.05)


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    """A configuration that holds the true pose of seed 0's camera."""
    folder = tmp_path_factory.mktemp("hanoi")
    with Simulation(graph(), autostart=False) as simulation:
        save_camera_pose(folder / "camera.yaml", simulation.simulator.camera_to_world)
    config = folder / "config.yaml"
    config.write_text(
        f"hanoi_perception: {{calibration_file: {folder / 'camera.yaml'}}}\n"
        "hanoi_sequencer: {policy: {patience: 0.5}}\n"
    )
    return config


def test_the_codes_are_those_of_the_message():
    assert all(getattr(HanoiCode, reason.name) == reason for reason in Reason)
    assert SolveHanoi.Result.BUSY == Reason.BUSY


@pytest.mark.parametrize(
    ("robot", "toy", "disturbance"), [("iiwa14", "pegs", "slip"), ("panda", "pads", "missed-grasp")]
)
def test_it_calibrates_recovers_and_solves(request, tmp_path, robot, toy, disturbance):
    if robot == "panda":
        request.getfixturevalue("panda")
    config, stored = tmp_path / "config.yaml", tmp_path / "camera.yaml"
    config.write_text(f"hanoi_perception: {{calibration_file: {stored}}}")
    with Simulation(seeded(graph(robot, toy, "ABB", "B", disturbance), 7), config) as simulation:
        simulation.run_for(40.0, lambda: simulation.finished)
        result = simulation.result() | ending(simulation)
        topics = [s.topic_name for node in simulation.nodes.values() for s in node.subscriptions]
        assert load_camera_pose(stored) == pytest.approx(
            simulation.simulator.camera_to_world, abs=0.002
        )
    expected = {"solved": True, "moves": 1, "disturbances": 1, "recoveries": 1, "ended_by": "done"}
    assert result == result | expected | {"collisions": 0, "limit_violations": 0}
    assert not [topic for topic in topics if "truth" in topic]


def test_a_pause_holds_the_disk_in_the_air_and_a_cancel_puts_it_down(calibrated):
    with Simulation(graph(), calibrated, autostart=False) as simulation:
        operator = Operator(simulation).send(SolveHanoi, SolveHanoi.Goal(goal_peg="C"))
        operator.until_lifted()
        operator.switch("hanoi_sequencer/pause", True)
        simulation.run_for(1.5)
        held = operator.referee.centres[0].copy()
        simulation.run_for(1.0)
        assert operator.referee.centres[0] == pytest.approx(held, abs=2e-4)
        assert held[2] > operator.referee.toy.top
        operator.callers[SolveHanoi].cancel()
        assert operator.finish().code == Reason.CANCELED
        assert (simulation.simulator.arrangement, operator.referee.loose) == ("CAA", set())
        assert not operator.referee.collisions
        assert not simulation.simulator.limit_violations


@pytest.mark.parametrize(
    ("disturbance", "code"),
    [("illegal-stack", Reason.ILLEGAL_STACK), ("hidden-board", Reason.BOARD_HIDDEN)],
)
def test_a_bad_board_is_refused_with_the_arm_still(calibrated, disturbance, code):
    with Simulation(graph(disturbance=disturbance), calibrated, autostart=False) as simulation:
        operator = Operator(simulation)
        before, farthest = operator.referee.tool, []
        simulation.every(0.01, lambda: farthest.append(abs(operator.referee.tool - before).max()))
        assert operator.send(SolveHanoi, SolveHanoi.Goal(goal_peg="C")).finish().code == code
        assert max(farthest) < 5e-4


def test_the_mover_refuses_stops_and_when_kept_blind_is_caught_by_the_referee(arm):
    with Simulation(graph(), autostart=False) as simulation:
        operator, simulator = Operator(simulation), simulation.simulator
        target = arm.pose(arm.home)
        for kind, goal, code in [
            (LookAtBoard, LookAtBoard.Goal(), Reason.NOT_CALIBRATED),
            (MoveGripper, MoveGripper.Goal(opening=float("nan")), Reason.BAD_GOAL),
            (MoveArm, MoveArm.Goal(home=True, held_disk=2), Reason.BAD_GOAL),
            (MoveArm, to_move_goal(MoveRequest(target, np.inf)), Reason.BAD_GOAL),
            (MoveArm, to_move_goal(MoveRequest(at_height(target, 0.0))), Reason.PATH_BLOCKED),
        ]:
            assert operator.send(kind, goal).finish().code == code

        target[1, 3] = 0.4
        operator.send(MoveArm, to_move_goal(MoveRequest(target)))
        simulation.run_for(0.25)
        operator.callers[MoveArm].cancel()
        assert operator.finish().code == Reason.CANCELED
        assert 0.02 < simulator.data.body("tool").xpos[1] < 0.3
        assert not simulator.limit_violations

        target[:3, 3] = simulator.data.body("disk_1").xpos + np.array([0, 0.04, 0.03])
        operator.send(MoveArm, to_move_goal(MoveRequest(target, 0.2)))
        simulation.run_for(3.0, lambda: bool(operator.referee.collisions))
        assert "board" in operator.referee.collisions[0]
        operator.switch("safety_guard/arm", False)
        assert operator.finish().code == Reason.UNAVAILABLE


def test_the_referee_calls_an_illegal_move_a_foul():
    with Simulation(graph(start="AB", goal="A"), autostart=False) as simulation:
        referee, data = simulation.simulator.referee, simulation.simulator.data
        data.joint("disk_2").qpos[:3] = data.joint("disk_1").qpos[:3] + np.array([0, 0, 0.016])
        simulation.run_for(0.3)
        assert referee.fouls == ["disk 2 was put on a smaller one"]
        assert (referee.moves, simulation.result()["solved"]) == (1, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"disks": 7}, "holds 1 to 6 disks, not 7"),
        ({"disks": 0}, "not 0"),
        ({"start": "ABD"}, "unknown peg 'D'"),
        ({"goal": "left"}, "unknown peg 'left'"),
        ({"start": "AB", "disks": 3}, "places 2 disks"),
        ({"board": "peg"}, "did you mean 'pegs'"),
    ],
)
def test_the_command_refuses_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        command(**options)
