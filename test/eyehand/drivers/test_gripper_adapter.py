"""The adapter and the guard, against a gripper that serves `control_msgs`' real actions."""

from dataclasses import dataclass

import pytest
from rclpy.action import ActionServer, GoalResponse
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String

from eyehand.doctor.survey import GraphSurvey
from eyehand.runtime.graph import NodeSpec
from eyehand_core.ros.base import LATCHED, Node
from eyehand_core.ros.convert import to_stamp
from eyehand_core.ros.joints import JointFeed

actions = pytest.importorskip("control_msgs.action", reason="the ROS wheels have no control_msgs")
pytestmark = pytest.mark.nodes
ADAPTER = NodeSpec("eyehand_core.nodes.gripper_adapter")


class Hand(Node):
    """Stalls on every goal, and so aborts it."""

    @dataclass(frozen=True)
    class Parameters:
        pass

    def __init__(self, wiring):
        super().__init__(wiring)
        self.goals, self.interlocks, self.verdict = [], [], GoalResponse.ACCEPT
        self.commands = self.advertise(Float64MultiArray, "gripper_controller/commands")
        self.arm = self.advertise(JointState, "joint_states")
        self.fingers = self.advertise(JointState, "gripper/joint_states")
        self.subscribe(String, "interlock", lambda m: self.interlocks.append(m.data), LATCHED)

    def serve(self, kind):
        def execute(handle):
            self.goals.append(handle.request.command)
            handle.abort()
            return kind.Result(stalled=True)

        name = "gripper_controller/gripper_cmd"
        ActionServer(self, kind, name, execute, goal_callback=lambda _: self.verdict)


@pytest.fixture
def start(lockstep):
    def start(**parameters):
        hand = lockstep.add(NodeSpec("hand"), {}, Hand)
        lockstep.add(ADAPTER, {"driver.joints.finger_left": "jaw", **parameters})
        lockstep.connect()
        return hand

    return start


def command(lockstep, hand, positions):
    for position in positions:
        lockstep.tick(lambda p=position: hand.commands.publish(Float64MultiArray(data=[p])))


@pytest.mark.parametrize("name", ["ParallelGripperCommand", "GripperCommand"])
def test_a_stream_becomes_a_few_goals_that_end_at_its_last_position(lockstep, start, name):
    if not hasattr(actions, name):
        pytest.skip(f"this control_msgs has no {name}")
    hand = start(type=name)
    assert hand.interlocks[-1] == f"nothing serves gripper_controller/gripper_cmd as {name}"
    hand.serve(getattr(actions, name))

    command(lockstep, hand, [0.04 - 0.001 * step for step in range(20)] + [0.02] * 40)

    assert 4 <= len(hand.goals) <= 6
    last = hand.goals[-1]
    if name == "GripperCommand":
        assert (last.position, last.max_effort) == (0.02, 40.0)
    else:
        assert (last.name, list(last.position), list(last.effort)) == (["jaw"], [0.02], [40.0])
    assert hand.interlocks[-1] == ""
    served = lockstep.add(NodeSpec("doctor"), {}, GraphSurvey).actions()
    assert served == {"/gripper_controller/gripper_cmd": f"control_msgs/action/{name}"}


def test_a_hand_that_queues_goals_gets_one_for_each_motion_and_none_after_a_stop(lockstep, start):
    hand = start(type="GripperCommand", preempts=False)
    armed = hand.advertise(Bool, "safety_guard/armed", LATCHED)
    stopped = hand.advertise(Bool, "safety_guard/stopped", LATCHED)
    goals, finished = [], []

    async def execute(handle):
        goals.append(handle.request.command.position)
        await hand.until(lambda: len(finished) >= len(goals))
        handle.succeed()
        hand.wake()
        return actions.GripperCommand.Result()

    name = "gripper_controller/gripper_cmd"
    ActionServer(hand, actions.GripperCommand, name, execute)
    hand.every(0.01, lambda: None)
    lockstep.connect()
    lockstep.tick(lambda: armed.publish(Bool(data=True)))

    command(lockstep, hand, [0.04 - 0.001 * step for step in range(20)] + [0.02] * 20)
    assert goals == [0.02]
    command(lockstep, hand, [0.025] * 20 + [0.03] * 20)
    assert goals == [0.02]
    finished += [True] * 3
    command(lockstep, hand, [0.03] * 20)
    assert goals == [0.02, 0.03]

    command(lockstep, hand, [0.029, 0.028])
    lockstep.tick(lambda: stopped.publish(Bool(data=True)))
    command(lockstep, hand, [0.028] * 20)
    lockstep.tick(lambda: stopped.publish(Bool(data=False)))
    command(lockstep, hand, [0.028] * 20)
    assert goals == [0.02, 0.03]


def test_a_rejection_raises_the_interlock_and_nonsense_is_not_passed_on(lockstep, start):
    hand = start()
    hand.serve(actions.ParallelGripperCommand)
    command(lockstep, hand, [float("nan"), 0.3] * 10)
    assert not hand.goals

    hand.verdict = GoalResponse.REJECT
    command(lockstep, hand, [0.02] * 20)
    assert "rejects its goals" in hand.interlocks[-1]
    hand.verdict = GoalResponse.ACCEPT
    command(lockstep, hand, [0.02] * 20)
    assert (len(hand.goals), hand.interlocks[-1]) == (1, "")


def test_a_slow_grippers_own_states_leave_the_tick_at_the_arms_rate(lockstep, start):
    hand, samples = start(own_states=True), []
    hand.serve(actions.ParallelGripperCommand)
    JointFeed(hand, ["joint_a1", "jaw"], samples.append)
    lockstep.connect()

    def sense():
        if lockstep.ticks in (1, 11, 21):
            hand.fingers.publish(JointState(name=["jaw"], position=[0.001 * lockstep.ticks]))
        state = JointState(name=["joint_a1"], position=[0.5])
        state.header.stamp = to_stamp(lockstep.time)
        hand.arm.publish(state)

    for _ in range(60):
        lockstep.tick(sense)

    assert [round(100 * sample.time) for sample in samples[:40]] == list(range(1, 41))
    assert samples[-1].position.tolist() == [0.5, 0.021]
    assert samples[-1].time < 0.5
    assert "no position of jaw comes on /gripper/joint_states" in hand.interlocks[-1]
