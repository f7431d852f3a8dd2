"""Nodes that share a process, and the clock that waits for none of them."""

import os
import time
from contextlib import closing
from pathlib import Path

import pytest
import rclpy
from rclpy.context import Context
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from std_srvs.srv import Trigger

import eyehand
from eyehand.graphs import balance, hanoi, juggle, rally, table_tennis
from eyehand.launching.arguments import Options
from eyehand.launching.plan import make_plan
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.group_clock import GroupClock
from eyehand.runtime.groups import NICENESS, Group, Member, Role
from eyehand.runtime.late_ticks import LateTicks
from eyehand.runtime.node_group import NodeGroup
from eyehand.runtime.overruns import Overrun
from eyehand.runtime.processes import NodeProcesses
from eyehand_core.errors import InputError
from eyehand_core.ros.base import RELIABLE, Node, NoSettings
from eyehand_core.ros.convert import to_stamp

pytestmark = pytest.mark.nodes


class Plain(Node):
    Parameters = NoSettings


def layout(graph, **options):
    plan = make_plan(graph, Options(sim="none", **options))
    groups = [[member.name for member in group.members] for group in plan.groups]
    return groups + [[process.name] for process in plan.ungrouped]


@pytest.mark.parametrize("graph", [table_tennis.graph, rally.graph, juggle.graph, hanoi.graph])
def test_every_node_runs_once_and_each_guard_and_watchdog_alone(graph):
    groups = layout(graph())
    everyone = graph().members(simulated=False, autostart=False, monitored=True)
    assert sorted(name for group in groups for name in group) == sorted(n.name for n in everyone)
    for group in groups:
        assert len(group) == 1 or not {"safety_guard", "force_watchdog", "monitor"} & set(group)
    assert len(groups) < len(layout(graph(), processes="each")) == len(everyone)


def test_frames_are_searched_apart_from_control_and_only_chosen_nodes_run():
    graph = table_tennis.graph(camera="images")
    vision = ["ball_detector", "ball_tracker", "trajectory_predictor"]
    assert vision in layout(graph)
    assert layout(graph, nodes=tuple(vision)) == [vision]
    assert ["zmp_estimator", "balance_controller"] in layout(graph, without=("stroke_planner",))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priority": 99}, "priority:= is 99: expected 3 to 49"),
        ({"cpus": (4096,)}, "no processor 4096"),
        ({"clock": "lockstep"}, "drivers never wait"),
    ],
)
def test_impossible_timing_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        layout(juggle.graph(), **options)


@pytest.fixture
def group(monkeypatch):
    """Two nodes on `/clock` in a group, and a plain node outside it."""
    with closing(PrivateDomain()) as domain:
        for name, value in domain.environment.items():
            monkeypatch.setenv(name, value)
        context = Context()
        rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
        members = [Member(name, {"use_sim_time": True}, {}) for name in ("first", "second")]
        with NodeGroup(context, Group(Role.CONTROL, members)) as runner:
            nodes = [runner.construct(Plain, m.name, "", m.parameters, {}) for m in members]
            outsider = rclpy.create_node("outsider", context=context)
            yield runner, *nodes, outsider
            outsider.destroy_node()
        context.shutdown()


def serve_until(runner, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        runner.serve(0.01)


def test_a_group_hears_each_message_once_and_outlives_a_node_that_raises(group):
    runner, first, second, outsider = group
    heard = []
    answers = first.advertise(String, "words")
    first.subscribe(String, "words", lambda m: m.data == "ping" and answers.publish(String()))
    first.subscribe(String, "words", lambda m: m.data == "die" and 1 / 0)
    second.subscribe(String, "words", lambda m: heard.append(m.data))
    outsider.create_subscription(String, "words", print, RELIABLE)
    words = outsider.create_publisher(String, "words", RELIABLE)
    runner.start()
    for count, word in ((2, "ping"), (3, "die"), (4, "ping"), (5, "end")):
        words.publish(String(data=word))
        serve_until(runner, lambda count=count: len(heard) >= count)
    assert heard == ["ping", "", "die", "ping", "end"]
    assert "ZeroDivisionError" in first.failure


def test_deferred_work_comes_after_the_groups_messages_and_other_processes(group, monkeypatch):
    runner, first, second, _ = group
    events = []
    monkeypatch.setattr(os, "sched_yield", lambda: events.append("others"))
    words = first.advertise(String, "words")
    second.subscribe(String, "words", lambda message: events.append(message.data))
    runner.start()
    first.defer(lambda: events.append("deferred"))
    words.publish(String(data="message"))
    runner.settle()
    assert events == ["message", "others", "deferred"]


def test_a_group_serves_services_and_follows_the_clock_back_too(group):
    runner, first, second, outsider = group
    events = []
    first.every(0.01, lambda: events.append(first.now()))
    second.reset = lambda: events.append("reset")
    second.create_service(Trigger, "ask", lambda *_: Trigger.Response(success=True))
    client = first.create_client(Trigger, "ask")
    clock = outsider.create_publisher(Clock, "/clock", RELIABLE)
    runner.start()
    for now in (1.0, 1.01, 1.02, 1.09, 0.5, 0.52):
        clock.publish(Clock(clock=to_stamp(now)))
        serve_until(runner, lambda now=now: second.get_clock().now().to_msg() == to_stamp(now))
    assert events[-4:] == pytest.approx([1.02, 1.09, "reset", 0.52])
    assert client.wait_for_service(60)
    answer = client.call_async(Trigger.Request())
    serve_until(runner, answer.done)
    assert answer.result().success


def test_a_free_clock_runs_on_between_ticks_but_never_into_the_next():
    clock = GroupClock(simulated=True, free=True)
    clock.tick(2.0, time.time() - 0.004)
    assert 2.0039 < clock.now() < 2.01
    clock.tick(2.0, time.time() - 5.0)
    assert 2.009 < clock.now() < 2.01


def test_a_tick_is_late_if_any_command_is_and_the_longest_overrun_is_blamed():
    late = LateTicks()
    delays = {1: (0.002, 0.009), 2: (0.002, 0.011), 3: (), 4: (0.001, 0.001)}
    late.on_joint_state(0, 0.0, [])
    for number, arrivals in delays.items():
        late.on_joint_state(number, 0.01 * number, ["legs", "arms"])
        for topic, delay in zip(["legs", "arms"], arrivals, strict=False):
            late.on_command(topic, number, 0.01 * number + delay)
    late.on_overrun(Overrun(0.0201, 0.0230, "guard"))
    late.on_overrun(Overrun(0.0231, 0.0299, "planner"))
    late.judge_until(5)
    late.judge_until(5)
    assert (late.ticks, late.causes) == (4, {"planner": 1, "unexplained": 1})


SLOW_PLAYER = """
import time
from balance_control.nodes.stroke_player import StrokePlayer

class Slow(StrokePlayer):
    def _on_tick(self, sample):
        if round(100 * sample.time) % 20 == 0:
            end = time.thread_time() + 0.015
            while time.thread_time() < end:
                pass
        super()._on_tick(sample)
"""


@pytest.mark.long
def test_a_free_run_does_not_wait_for_a_slow_node_and_names_it(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_PLAYER)
    use = {"stroke_player": str(tmp_path / "slow.py")}
    with eyehand.simulate("balance", clock="free", use=use) as simulation:
        statuses = simulation.simulator.statuses
        simulation.run_for(3.0)
        simulation.run_for(30.0, lambda: "stroke_player" in statuses["late ticks"].message)
        result = simulation.result()
        said = statuses["late ticks"].message
    assert 0 < result["late_ticks"] <= result["ticks"] < 100 * result["simulated_s"]
    assert any(cause.startswith("stroke_player") for cause in result["late_ticks_by_node"])
    assert "stroke_player" in said


@pytest.mark.long
def test_only_the_processes_off_the_way_to_the_robot_are_nicer():
    with NodeProcesses(balance.graph(), processes="grouped") as running:
        running.run_for(0.1)
        own = os.getpriority(os.PRIO_PROCESS, 0)
        for name, role in (("control", Role.CONTROL), ("operator", Role.OPERATOR)):
            threads = Path(f"/proc/{running.processes[name].pid}/task").iterdir()
            found = {os.getpriority(os.PRIO_PROCESS, int(thread.name)) for thread in threads}
            assert found == {min(own + NICENESS.get(role, 0), 19)}
    assert NICENESS[Role.OPERATOR] > 0 == NICENESS.get(Role.GUARD, 0)


def test_a_timer_first_fires_a_whole_period_after_the_first_tick():
    clock = GroupClock(simulated=True, free=False)
    fired = []
    clock.every(1.0, lambda: fired.append(clock.now()))
    clock.fire_timers()
    for tick in range(195, 420):
        clock.tick(tick / 100, time.time())
        clock.fire_timers()
    assert fired == [3.0, 4.0]
