"""Finds a driver that reports its commands as the measured joints, and so hides a blocked robot.

A robot at rest cannot show this, so it is read from the `ros2_control` tags of the driver's URDF.
"""

from collections.abc import Iterator
from xml.etree import ElementTree

from eyehand.doctor.findings import Finding, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey

MOCK_PLUGINS = ("mock_components/", "fake_components/")
CONSEQUENCE = "so the guard cannot tell that a joint is blocked or unpowered"


def check_echo(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield a warning for each hardware component that echoes the commands to joints of ours."""
    for topic, urdf in sorted(survey.descriptions.items()):
        try:
            robot = ElementTree.fromstring(urdf)
        except ElementTree.ParseError as fault:
            yield warning(topic, f"it is not XML: {fault}", "publish the URDF's text, not its path")
            continue
        for component in robot.iter("ros2_control"):
            joints = {joint.get("name") for joint in component.iter("joint")}
            if joints & rig.driver_joints:
                yield from _check_component(component)


def _check_component(component: ElementTree.Element) -> Iterator[Finding]:
    subject = f"hardware {component.get('name')}"
    plugin = component.findtext("hardware/plugin", "").strip()
    open_loop = component.findtext("hardware/param[@name='open_loop']", "").strip()
    if plugin.startswith(MOCK_PLUGINS):
        problem = f"{plugin} only echoes its commands, {CONSEQUENCE}"
        yield warning(subject, problem, "for a real robot, start the driver without mock hardware")
    elif open_loop.lower() == "true":
        problem = f"with open_loop it only echoes its commands, {CONSEQUENCE}"
        fix = "set open_loop: false in the driver (for lbr, in lbr_system_config.yaml)"
        yield warning(subject, problem, fix)
