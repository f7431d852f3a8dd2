"""The doctor's judgement of a controller manager's answers. test/ros2_control has a real one."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from std_msgs.msg import Float64MultiArray, String
from std_srvs.srv import Trigger

from eyehand.commands.doctor import planned_rig
from eyehand.doctor.hardware import check_hardware
from eyehand.doctor.manager import check_managers
from eyehand.doctor.survey import GraphSurvey
from eyehand.runtime.graph import NodeSpec
from eyehand_core.ros.base import LATCHED, Node, NoSettings

pytestmark = pytest.mark.nodes

JOINTS = ["fd_x", "fd_y", "fd_z"]
EFFORTS = [f"{joint}/effort" for joint in JOINTS]


class Driver(Node):
    Parameters = NoSettings


class DeltaGraph:
    """The delta's manager and controller, as far as discovery shows them."""

    def __init__(self, runner, *, listens=True, namespace="fd"):
        self.runner = runner
        rig = planned_rig("juggle", {"driver": "forcedimension"})
        self.rig = replace(rig, use_sim_time=True)
        self.manager = runner.add(NodeSpec("controller_manager", namespace=namespace), {}, Driver)
        self.manager.create_service(Trigger, "~/list_controllers", lambda _, response: response)
        if listens:
            controller = runner.add(NodeSpec("fd_controller", namespace="fd"), {}, Driver)
            controller.subscribe(Float64MultiArray, "~/commands", lambda _: None)
        self.survey = runner.add(NodeSpec("doctor"), {}, GraphSurvey)

    def wait(self, duration, until):
        self.runner.connect()
        end = self.runner.time + duration
        while self.runner.time < end and not until():
            self.runner.tick(lambda: None)

    def manager_findings(self):
        return texts(check_managers(self.rig, self.survey, self.wait))

    def hardware_findings(self, urdf):
        outlet = self.manager.advertise(String, "robot_description", LATCHED)

        def wait(duration, until):
            # DDS serves a late subscriber by the wall clock, which simulated time outruns.
            outlet.publish(String(data=urdf))
            self.wait(duration, until)

        self.survey.listen(self.rig, 0.5, wait)
        return texts(check_hardware(self.rig, self.survey))


def texts(findings):
    return [f"{f.level} {f.subject}: {f.message}. {f.fix}" for f in findings]


def controller(name="fd_controller", state="active", claimed=EFFORTS):
    return SimpleNamespace(
        name=name,
        state=state,
        type="some/Type",
        claimed_interfaces=claimed if state == "active" else [],
        required_command_interfaces=claimed,
    )


def hardware(label, interfaces=EFFORTS):
    commands = [SimpleNamespace(name=name) for name in interfaces]
    return SimpleNamespace(
        name="delta", state=SimpleNamespace(label=label), command_interfaces=commands
    )


@pytest.fixture
def answering(lockstep, monkeypatch):
    """A function that gives the findings on a manager with these controllers and components."""
    services = SimpleNamespace(ListControllers=None, ListHardwareComponents=None)
    monkeypatch.setitem(sys.modules, "controller_manager_msgs.srv", services)

    def findings(controllers, components=(), **graph_options):
        graph = DeltaGraph(lockstep, **graph_options)
        answer = SimpleNamespace(controller=controllers, component=components)
        graph.survey.ask = lambda *_: None if controllers is None else answer
        return graph.manager_findings()

    return findings


@pytest.mark.parametrize(
    ("controllers", "listens", "expected"),
    [
        ([controller()], True, "ok /fd/fd_controller: an active some/Type"),
        ([controller(claimed=[f"filter/{name}" for name in EFFORTS])], True, "ok /fd/fd_contr"),
        ([controller("other")], False, "has not loaded it; it has other"),
        ([controller(state="unconfigured")], False, "log says of its parameters"),
        ([controller(state="inactive")], True, "set_controller_state fd_controller active -c /fd/"),
        ([controller(state="inactive"), controller("rival")], True, "--deactivate rival"),
        ([controller()], False, "it is a some/Type, and does not listen"),
        ([controller(claimed=EFFORTS[:2])], True, "does not command fd_z/effort"),
        ([controller(claimed=["fd_x/position"])], True, "with interface_name: effort"),
        (None, True, "warning /fd/controller_manager: it does not list"),
    ],
)
def test_each_state_of_a_controller_gets_one_finding(answering, controllers, listens, expected):
    (found,) = answering(controllers, listens=listens)
    assert expected in found


def test_only_inactive_hardware_with_our_joints_is_an_error(answering):
    components = [hardware("active"), hardware("inactive"), hardware("inactive", ["pan/position"])]
    _, found = answering([controller()], components)
    assert found.startswith("error hardware delta: it is inactive")


def test_a_driver_outside_ros2_control_is_not_missed_in_the_manager(answering):
    assert answering([controller("other")]) == []


def test_another_robots_manager_is_left_alone(answering):
    assert answering([], listens=False, namespace="other") == []


def test_without_the_managers_messages_it_says_what_to_install(lockstep, monkeypatch):
    monkeypatch.setitem(sys.modules, "controller_manager_msgs.srv", None)
    (found,) = DeltaGraph(lockstep).manager_findings()
    assert found.startswith("error /fd/controller_manager")
    assert "install controller_manager_msgs" in found


@pytest.mark.parametrize(
    ("plugin", "setting", "joint", "expected"),
    [
        ("\n mock_components/GenericSystem ", "port=1", "fd_x", "GenericSystem only echoes"),
        ("maker/Robot", "open_loop=True", "fd_x", "set open_loop: false"),
        ("maker/Robot", "open_loop=false", "fd_x", ""),
        ("maker/Robot", "effector_mass=-1.0", "fd_x", "does not carry the paddle's weight"),
        ("maker/Robot", "effector_mass=", "fd_x", "does not carry the paddle's weight"),
        ("maker/Robot", "effector_mass=0.4", "fd_x", ""),
        ("mock_components/GenericSystem", "open_loop=true", "pan", ""),
        ("<", "port=1", "fd_x", "it is not XML"),
    ],
)
def test_each_fault_in_our_hardwares_settings_is_found(lockstep, plugin, setting, joint, expected):
    name, value = setting.split("=")
    urdf = f"""<robot name="delta"><ros2_control name="delta" type="system">
        <hardware><plugin>{plugin}</plugin><param name="{name}">{value}</param></hardware>
        <joint name="{joint}"/>
    </ros2_control></robot>"""
    found = DeltaGraph(lockstep).hardware_findings(urdf)
    assert len(found) == bool(expected)
    assert all(text.startswith("warning") and expected in text for text in found)
