"""Checks of what ros2_control's controller manager says of its controllers and its hardware."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import PurePosixPath
from typing import Any

from eyehand.doctor.findings import Finding, error, list_names, ok, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey, Wait, node_of
from eyehand.drivers.profile import full_name

# The stock controller for each type that a robot's profile can name.
STOCK_CONTROLLERS = {
    "trajectory": "joint_trajectory_controller/JointTrajectoryController",
    "position": "forward_command_controller/ForwardCommandController",
    "effort": "forward_command_controller/ForwardCommandController",
}


def check_managers(rig: ExpectedRig, survey: GraphSurvey, wait: Wait) -> Iterator[Finding]:
    """Yield the findings of each controller manager that should run one of the rig's controllers.

    A driver without ros2_control has no manager, and gets no finding.
    """
    for manager in survey.managers():
        expected = _controllers_beside(manager, rig, survey)
        if not expected:
            continue
        try:
            services = import_module("controller_manager_msgs.srv")
        except ImportError:
            problem = "its messages are not installed, so the guard cannot arm on its controllers"
            yield error(manager, problem, "install controller_manager_msgs on this computer")
            continue
        listed = survey.ask(services.ListControllers, f"{manager}/list_controllers", wait)
        if not listed:
            fix = "read its log: it may be waiting for robot_description, or for its hardware"
            yield warning(manager, "it does not list its controllers", fix)
            continue
        loaded = {controller.name: controller for controller in listed.controller}
        for ours, theirs in expected.items():
            yield from _check_controller(rig, survey, manager, loaded, ours, theirs)
        service = f"{manager}/list_hardware_components"
        if hardware := survey.ask(services.ListHardwareComponents, service, wait):
            yield from _check_components(rig, manager, hardware.component)


def _controllers_beside(manager: str, rig: ExpectedRig, survey: GraphSurvey) -> dict[str, str]:
    """Return the manager's name for each of the rig's controllers in the manager's namespace."""
    names = {}
    for ours, (_, our_topic) in rig.commands().items():
        topic = rig.topic(our_topic)
        # A controller is a node, and its topic lies under its name unless it is remapped.
        listeners = survey.controllers(topic)
        nodes = [PurePosixPath(node_of(listener)) for listener in listeners]
        node = PurePosixPath(topic).parent
        if nodes and node not in nodes:
            node = nodes[0]
        if node.parent == PurePosixPath(manager).parent:
            names[ours] = node.name
    return names


def _check_controller(
    rig: ExpectedRig,
    survey: GraphSurvey,
    manager: str,
    loaded: dict[str, Any],
    ours: str,
    theirs: str,
) -> Iterator[Finding]:
    """Judge the controller that the robot's profile calls `ours`, and the manager `theirs`."""
    assert rig.robot is not None
    wanted = rig.robot.controllers[ours]
    stock_type = STOCK_CONTROLLERS[wanted.type]
    subject = full_name(theirs, str(PurePosixPath(manager).parent))
    _, our_topic = rig.commands()[ours]
    topic = rig.topic(our_topic)
    has_listener = bool(survey.controllers(topic))
    controller = loaded.get(theirs)
    if controller is None and has_listener:
        return  # A driver outside ros2_control serves this topic.
    if controller is None:
        problem = f"{manager} has not loaded it; it has {list_names(loaded) or 'no controller'}"
        fix = (
            f"configure it as a {stock_type}, and start it with `ros2 run controller_manager"
            f" spawner {theirs} -c {manager}`; or map its topic in the driver's profile"
        )
        yield error(subject, problem, fix)
    elif controller.state != "active":
        yield _explain_inactive(subject, controller, manager, loaded)
    elif not has_listener:
        problem = f"it is a {controller.type}, and does not listen on {topic}"
        fix = f"make it a {stock_type}, or correct controllers.{ours} in the robot's profile"
        yield error(subject, problem, fix)
    else:
        joints = [rig.driver.joint(joint) for joint in wanted.joints]
        yield _check_claims(subject, controller, joints, wanted.type)


def _explain_inactive(
    subject: str, controller: Any, manager: str, loaded: dict[str, Any]
) -> Finding:
    problem = f"it is {controller.state}, and ignores commands"
    needed = set(controller.required_command_interfaces)
    rivals = [name for name, other in loaded.items() if needed & set(other.claimed_interfaces)]
    if rivals:
        problem += f"; its command interfaces are claimed by {list_names(rivals)}"
        command = f"switch_controllers --activate {controller.name} --deactivate {' '.join(rivals)}"
    else:
        command = f"set_controller_state {controller.name} active"
    fix = f"ros2 control {command} -c {manager}"
    if controller.state == "unconfigured":
        fix = f"mend what the manager's log says of its parameters, and spawn {subject} again"
    return error(subject, problem, fix)


def _check_claims(subject: str, controller: Any, joints: list[str], kind: str) -> Finding:
    """Judge the command interfaces that an active controller holds."""
    # Each is `joint/interface`, with another controller's name in front if it is chained to that.
    claims = [PurePosixPath(name) for name in controller.claimed_interfaces]
    if kind == "trajectory":  # It can follow its trajectory by position, velocity or effort.
        unclaimed = [
            joint for joint in joints if not any(claim.match(f"{joint}/*") for claim in claims)
        ]
        fix = "list them under joints in the controller's parameters"
    else:  # It passes each number on as it is, so another interface would misread it.
        needed = [f"{joint}/{kind}" for joint in joints]
        unclaimed = [name for name in needed if not any(claim.match(name) for claim in claims)]
        fix = f"list those joints in the controller's parameters, with interface_name: {kind}"
    if unclaimed:
        claimed = list_names(controller.claimed_interfaces) or "nothing"
        return error(subject, f"it does not command {list_names(unclaimed)}, but {claimed}", fix)
    return ok(subject, f"an active {controller.type}")


def _check_components(rig: ExpectedRig, manager: str, components: list[Any]) -> Iterator[Finding]:
    """Yield an error for each hardware component that has joints of ours, and is not active."""
    for component in components:
        joints = {interface.name.rpartition("/")[0] for interface in component.command_interfaces}
        if joints & rig.driver_joints and component.state.label != "active":
            yield error(
                f"hardware {component.name}",
                f"it is {component.state.label}, so the robot does not move",
                "read the manager's log, and then:"
                f" ros2 control set_hardware_component_state {component.name} active -c {manager}",
            )
