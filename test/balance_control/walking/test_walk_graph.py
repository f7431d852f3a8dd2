"""The walk graph under the standard conditions, in short walks."""

import copy
import math
from contextlib import contextmanager

import pytest
from eyehand_msgs.action import Walk
from geometry_msgs.msg import Twist, TwistStamped
from std_srvs.srv import SetBool

from eyehand.graphs.walk import graph
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.overrides import on_engine, seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import Node, NoSettings
from eyehand_core.ros.convert import to_stamp
from eyehand_sim.humanoid.sensors import SensorFault

pytestmark = pytest.mark.nodes

CODES = Walk.Result


class Operator(Node):
    Parameters = NoSettings

    def __init__(self, wiring):
        super().__init__(wiring)
        self.caller = Caller(self, Walk, "walk")

        self.stopper = self.create_client(SetBool, "safety_guard/stop")
        self.feedback = []

    def send(self, x, y=0.0, yaw=0.0, caller=None):
        goal = Walk.Goal(x=x, y=y, yaw=yaw, relative=True)
        task = self.executor.create_task((caller or self.caller).call, goal, self.feedback.append)
        self.wake()
        return task


@contextmanager
def operated(robot="humanoid", config=None):
    with Simulation(seeded(graph(robot), 5), config) as simulation:
        operator = simulation.add(NodeSpec("operator"), {}, Operator)
        operator.other = Caller(operator, Walk, "walk")
        stamped = simulation.nodes["balance_controller"].settings.enable_stamped_cmd_vel
        operator.velocities = operator.advertise(TwistStamped if stamped else Twist, "cmd_vel")
        simulation.connect()
        yield simulation, operator
        assert simulation.result()["falls"] == simulation.result()["limit_violations"] == 0
        assert min(loads(simulation)) > 0.25


def loads(simulation):
    robot = simulation.simulator.robot
    return robot.truth.wrenches[:, 2] / robot.witness.weight


def ended(simulation, task):
    simulation.run_for(10.0, task.done)
    return task.result().result


def arm(simulation):
    simulation.run_for(5.0, lambda: simulation.nodes["balance_controller"].controller.settled)


def into_step(simulation, step):
    """Run until a step, counted from one, is in the air."""
    referee = simulation.simulator.referee
    soles = lambda: simulation.simulator.robot.truth.sole_positions[:, 2]  # noqa: E731
    simulation.run_for(10.0, lambda: referee.steps == step - 1 and soles().max() > 0.012)
    assert min(loads(simulation)) == 0


def test_ishuro_reaches_a_goal_on_the_uneven_floor_and_knows_where_it_is():
    with Simulation(seeded(graph("ishuro", to=(0.2, 0.04, 20), floor="uneven"), 5)) as simulation:
        latest = {}
        simulation.taps.append(latest.__setitem__)
        simulation.run_for(15.0, lambda: simulation.finished)
        result = simulation.result()
        walk = simulation.starters[0].outcomes["walk"].result
        place = latest["/body/odometry"].pose.pose.position
        true = simulation.simulator.data.body("pelvis").xpos
    assert result["falls"] == result["limit_violations"] == 0
    assert result["goal_error_m"] < 0.01
    assert result["goal_error_deg"] < 1
    assert (walk.code, walk.steps) == (CODES.DONE, result["steps"])
    assert math.dist(true, (place.x, place.y, place.z)) < 0.01
    assert latest["/zmp/desired"].point.x == pytest.approx(latest["/zmp"].point.x, abs=0.01)
    assert latest["/stepping"].data is False


def test_goals_are_refused_replaced_and_cancelled():
    with operated() as (simulation, operator):
        simulation.run_for(0.1)  # The guard's first heartbeat shows that it is there.
        refused = ended(simulation, operator.send(1.0))
        assert (refused.code, refused.reason) == (CODES.GUARD_STOPPED, "the guard is not armed")
        arm(simulation)
        first = operator.send(3.0)
        referee = simulation.simulator.referee
        into_step(simulation, 1)
        refused = ended(simulation, operator.send(1.0, math.nan, caller=operator.other))
        assert (refused.code, refused.reason[:19]) == (CODES.BAD_GOAL, "the goal's y is nan")
        second = operator.send(0.0, -3.0, -1.5, caller=operator.other)
        assert ended(simulation, first).code == CODES.REPLACED
        into_step(simulation, 3)
        operator.other.cancel()
        cancelled = ended(simulation, second)
        assert (cancelled.code, cancelled.steps, referee.steps) == (CODES.CANCELLED, 4, 4)
        assert referee.yaw < -0.4
        assert referee.point.real < 0.4
        assert [feedback.steps for feedback in operator.feedback][:2] == [1, 2]


@pytest.mark.parametrize("stamped", [False, True])
def test_it_follows_a_velocity_until_that_goes_silent(stamped, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"balance_controller: {{enable_stamped_cmd_vel: {stamped}}}")
    with operated(config=config) as (simulation, operator):
        arm(simulation)
        referee = simulation.simulator.referee
        twist = Twist()
        twist.linear.x = -0.15
        for _ in range(6):
            with_stamp = TwistStamped(twist=twist)
            with_stamp.header.stamp = to_stamp(simulation.time)
            operator.velocities.publish(with_stamp if stamped else twist)
            simulation.run_for(0.2)
        walker = simulation.nodes["balance_controller"].controller.walker
        simulation.run_for(5.0, lambda: not walker.moving)
        assert referee.steps == 3
        assert referee.point == pytest.approx(2 * 0.7 * -0.15, abs=0.01)


def stall_stances(simulation):
    """Hold back two stances, and then deliver each a tick late for a while."""
    outlet = simulation.nodes["zmp_estimator"]._stances
    queue = []
    publish = outlet.publish
    outlet.publish = lambda message: queue.append(copy.deepcopy(message))
    simulation.run_for(0.02)
    for _ in range(20):
        late = list(queue)
        queue[:] = []
        simulation.tick(lambda late=late: [*map(publish, late), simulation.simulator.advance()])
    outlet.publish = publish


def test_late_stances_do_not_end_a_walk_and_a_stop_puts_the_swing_foot_down():
    with operated() as (simulation, operator):
        arm(simulation)
        task = operator.send(3.0)
        into_step(simulation, 1)
        stall_stances(simulation)
        into_step(simulation, 2)
        operator.stopper.call_async(SetBool.Request(data=True))
        operator.wake()
        assert ended(simulation, task).code == CODES.GUARD_STOPPED
        assert simulation.simulator.referee.steps == 2
        assert ended(simulation, operator.send(1.0)).code == CODES.GUARD_STOPPED


@pytest.mark.long
def test_a_failed_sensor_puts_the_swing_foot_down_and_the_next_walk_starts_from_there():
    with operated() as (simulation, operator):
        arm(simulation)
        task = operator.send(3.0)
        referee = simulation.simulator.referee
        into_step(simulation, 2)
        simulation.simulator.robot.sensors.fault = SensorFault(
            "nan", "left_foot", simulation.time, 2.2
        )
        result = ended(simulation, task)
        assert (result.code, result.reason[:16]) == (CODES.SENSOR_FAULT, "left foot sensor")
        assert referee.steps == 2
        assert ended(simulation, operator.send(1.0)).code == CODES.NOT_STANDING
        arm(simulation)
        start = referee.point
        assert ended(simulation, operator.send(0.12)).code == CODES.DONE
        assert referee.point == pytest.approx(start + 0.12, abs=0.02)


@pytest.mark.parametrize("to", [(math.nan, 0, 0), (1, 0, math.inf), (0, 1e9, 0)])
def test_a_bad_goal_is_refused_before_anything_starts(to):
    with pytest.raises(InputError, match="must be finite, and within 100 m"):
        graph(to=to)


@pytest.mark.gazebo
def test_a_step_in_gazebo():
    with Simulation(on_engine(graph("ishuro", to=(0.06, 0, 0)), "gazebo")) as simulation:
        simulation.run_for(6.0, lambda: simulation.simulator.referee.steps == 2)
        result = simulation.result()
    assert result["falls"] == result["limit_violations"] == 0
    assert result["goal_error_m"] < 0.01
