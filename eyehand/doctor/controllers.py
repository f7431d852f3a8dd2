"""Checks that the guard's commands will reach each controller, and be understood."""

from collections.abc import Iterator
from typing import Any

from rclpy.duration import Infinite
from rclpy.qos import LivelinessPolicy, QoSCompatibility, QoSProfile, qos_check_compatible

from eyehand.bags.definitions import type_name
from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey, Wait, node_of
from eyehand.doctor.topics import where_else
from eyehand.drivers.profile import full_name

STREAMING = "interpolate_from_desired_state"
# With its defaults spelt out, as they are in a discovered endpoint's.
GUARDS_QOS = QoSProfile(
    depth=1,
    deadline=Infinite,
    liveliness=LivelinessPolicy.AUTOMATIC,
    liveliness_lease_duration=Infinite,
)


def check_controllers(rig: ExpectedRig, survey: GraphSurvey, wait: Wait) -> Iterator[Finding]:
    """Yield the findings on each controller, and on a gripper's action."""
    for name, (kind, ours) in rig.commands().items():
        topic = rig.topic(ours)
        listeners = survey.controllers(topic)
        faults = [] if listeners else [_nobody(rig, survey, ours, kind)]
        for end in listeners:
            faults += _mismatches(topic, kind, end)
            faults += _settings(rig, name, node_of(end), survey.parameters_of(node_of(end), wait))
        faults += [
            error(topic, f"{node_of(end)} commands it too", "stop that node before arming")
            for end in survey.publishers(topic)
            if end.node_name != "safety_guard"
        ]
        yield from faults or [ok(topic, f"{node_of(listeners[0])} listens")]
    if action := rig.setting("gripper_adapter", "action"):
        yield _gripper(full_name(action, rig.namespace), rig, survey.actions())


def _nobody(rig: ExpectedRig, survey: GraphSurvey, ours: str, kind: type) -> Finding:
    topics = survey.get_topic_names_and_types()
    found = [
        name for name, kinds in topics if type_name(kind) in kinds and survey.controllers(name)
    ]
    found = [name for name in found if name.endswith(ours[ours.rindex("/") :])]
    fix = where_else(rig, ours, found)
    grippers = [name for name, kind in survey.actions().items() if "GripperCommand" in kind]
    if grippers and ours.endswith("/commands"):
        fix = f"for the action {grippers[0]}, add the driver profile gripper_action"
    return error(rig.topic(ours), "no controller listens", fix)


def _mismatches(topic: str, kind: type, listener: Any) -> Iterator[Finding]:
    if listener.topic_type != type_name(kind):
        problem = f"{node_of(listener)} takes {listener.topic_type}, not {type_name(kind)}"
        yield error(topic, problem, "correct the controller's type in the robot's profile")
    verdict, reason = qos_check_compatible(GUARDS_QOS, listener.qos_profile)
    if verdict == QoSCompatibility.ERROR:
        cause = reason.partition("ERROR: ")[2].partition(";")[0]
        fix = "make it subscribe volatile, with no deadline and no liveliness"
        yield error(topic, f"the QoS of {node_of(listener)} gets no command: {cause}", fix)


def _settings(
    rig: ExpectedRig, name: str, node: str, settings: dict[str, Any]
) -> Iterator[Finding]:
    assert rig.robot is not None
    controller = rig.robot.controllers[name]
    ours, theirs = list(map(rig.driver.joint, controller.joints)), settings.get("joints")
    by_name = controller.type == "trajectory"
    if theirs and (sorted(theirs) != sorted(ours) if by_name else list(theirs) != ours):
        problem = f"its joints are {', '.join(theirs)}; eyehand sends {', '.join(ours)}"
        fix = f"list them, in its order, under controllers.{name} in the robot's profile, and"
        yield error(node, problem, f"{fix} map other names under joints in the driver's")
    if not by_name:
        return
    fix = f"set {STREAMING}: true in the controller's parameters, and restart it"
    if not settings:
        yield warning(node, f"it does not say whether {STREAMING} is set", fix)
    elif not (settings.get(STREAMING) or settings.get("open_loop_control")):
        yield error(node, "it restarts each command from the measured state, and will crawl", fix)


def _gripper(action: str, rig: ExpectedRig, served: dict[str, str]) -> Finding:
    kinds = {name: kind.rpartition("/")[2] for name, kind in served.items()}
    if kinds.get(action) == rig.setting("gripper_adapter", "type"):
        return ok(action, "is served")
    found = [name for name in (action, *kinds) if kinds.get(name, "").endswith("GripperCommand")]
    if not found:
        return error(action, "nobody serves it", "start the gripper's driver and its controller")
    fix = f"for gripper_adapter in the driver's profile, set action: {found[0]}"
    problem = f"nobody serves it as {rig.setting('gripper_adapter', 'type')}"
    return error(action, problem, f"{fix} and type: {kinds[found[0]]}")
