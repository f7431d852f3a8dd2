"""Checks that the guard's commands will reach each controller, and be understood."""

from collections.abc import Iterator
from typing import Any

from rclpy.duration import Infinite
from rclpy.qos import LivelinessPolicy, QoSCompatibility, QoSProfile, qos_check_compatible

from eyehand.bags.definitions import type_name
from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey, Wait, node_of
from eyehand.doctor.topics import remapping_advice
from eyehand.drivers.profile import full_name

# The joint_trajectory_controller's parameter without which it cannot follow a stream of commands.
FROM_DESIRED_STATE = "interpolate_from_desired_state"
OWN_COMMANDERS = ("safety_guard", "force_watchdog")
# The QoS of the guard's commands, with its defaults spelt out as a discovered endpoint's are.
COMMAND_QOS = QoSProfile(
    depth=1,
    deadline=Infinite,
    liveliness=LivelinessPolicy.AUTOMATIC,
    liveliness_lease_duration=Infinite,
)


def check_controllers(rig: ExpectedRig, survey: GraphSurvey, wait: Wait) -> Iterator[Finding]:
    """Yield the findings on each controller, and on a gripper's action."""
    for controller, (kind, our_topic) in rig.commands().items():
        topic = rig.topic(our_topic)
        listeners = survey.controllers(topic)
        faults = [] if listeners else [_no_listener(rig, survey, our_topic, kind)]
        for listener in listeners:
            node = node_of(listener)
            faults += _check_subscription(topic, kind, listener)
            faults += _check_parameters(rig, controller, node, survey.parameters_of(node, wait))
        faults += [
            error(topic, f"{node_of(publisher)} commands it too", "stop that node before arming")
            for publisher in survey.publishers(topic)
            if publisher.node_name not in OWN_COMMANDERS
        ]
        yield from faults or [_check_active(survey, topic, node_of(listeners[0]))]
    if action := rig.setting("gripper_adapter", "action"):
        yield _check_gripper(full_name(action, rig.namespace), rig, survey.actions())


def _check_active(survey: GraphSurvey, topic: str, listener: str) -> Finding:
    """Judge a controller by the evidence that the guard will go by."""
    if fault := survey.activity.fault_of(topic):
        fix = (
            "activate the controller; a driver outside ros2_control must publish true, latched,"
            f" on {topic.rpartition('/')[0]}/active"
        )
        return error(topic, f"the guard will not arm: {fault}", fix)
    return ok(topic, f"{listener} listens")


def _no_listener(rig: ExpectedRig, survey: GraphSurvey, our_topic: str, kind: type) -> Finding:
    ending = "/" + our_topic.rpartition("/")[2]
    grippers = _gripper_actions(survey.actions())
    if grippers and ending == "/commands":
        fix = f"for the action {grippers[0]}, add the driver profile gripper_action"
    else:
        candidates = [
            topic
            for topic in survey.topics_of_type(kind)
            if topic.endswith(ending) and survey.controllers(topic)
        ]
        fix = remapping_advice(rig, our_topic, candidates)
    return error(rig.topic(our_topic), "no controller listens", fix)


def _check_subscription(topic: str, kind: type, listener: Any) -> Iterator[Finding]:
    if listener.topic_type != type_name(kind):
        problem = f"{node_of(listener)} takes {listener.topic_type}, not {type_name(kind)}"
        yield error(topic, problem, "correct the controller's type in the robot's profile")
    verdict, reasons = qos_check_compatible(COMMAND_QOS, listener.qos_profile)
    if verdict == QoSCompatibility.ERROR:
        first_reason = reasons.partition("ERROR: ")[2].partition(";")[0]
        fix = "make it subscribe volatile, with no deadline and no liveliness"
        yield error(topic, f"the QoS of {node_of(listener)} gets no command: {first_reason}", fix)


def _check_parameters(
    rig: ExpectedRig, name: str, node: str, parameters: dict[str, Any]
) -> Iterator[Finding]:
    """Judge the parameters of the `node` that stands for the robot's controller `name`."""
    assert rig.robot is not None
    controller = rig.robot.controllers[name]
    sent = [rig.driver.joint(joint) for joint in controller.joints]
    taken = list(parameters.get("joints") or ())
    # A trajectory names its joints. A forward controller knows them only by their order.
    is_trajectory = controller.type == "trajectory"
    joints_agree = sorted(taken) == sorted(sent) if is_trajectory else taken == sent
    if taken and not joints_agree:
        yield error(
            node,
            f"its joints are {', '.join(taken)}; eyehand sends {', '.join(sent)}",
            f"list them, in its order, under controllers.{name} in the robot's profile, and"
            " map other names under joints in the driver's",
        )
    if is_trajectory:
        yield from _check_interpolation(node, parameters)


def _check_interpolation(node: str, parameters: dict[str, Any]) -> Iterator[Finding]:
    fix = f"set {FROM_DESIRED_STATE}: true in the controller's parameters, and restart it"
    if not parameters:
        yield warning(node, f"it does not say whether {FROM_DESIRED_STATE} is set", fix)
    elif not (parameters.get(FROM_DESIRED_STATE) or parameters.get("open_loop_control")):
        yield error(node, "it restarts each command from the measured state, and will crawl", fix)
    if parameters.get("interpolation_method") == "none":
        problem = "it jumps from point to point, which breaks the guard's limits"
        yield error(node, problem, "set interpolation_method: splines, and restart it")
    if parameters.get("allow_trajectory_replacement"):
        problem = "it blends each command with the one before, which may break the guard's limits"
        yield warning(node, problem, "set allow_trajectory_replacement: false, and restart it")


def _gripper_actions(served: dict[str, str]) -> list[str]:
    return [action for action, kind in served.items() if kind.endswith("GripperCommand")]


def _check_gripper(action: str, rig: ExpectedRig, served: dict[str, str]) -> Finding:
    """Judge the gripper's action, given the type of each action that is `served`."""
    wanted_type = rig.setting("gripper_adapter", "type")
    if served.get(action, "").endswith(f"/{wanted_type}"):
        return ok(action, "is served")
    grippers = _gripper_actions(served)
    if not grippers:
        return error(action, "nobody serves it", "start the gripper's driver and its controller")
    found = action if action in grippers else grippers[0]
    found_type = served[found].rpartition("/")[2]
    return error(
        action,
        f"nobody serves it as {wanted_type}",
        f"for gripper_adapter in the driver's profile, set action: {found} and type: {found_type}",
    )
