"""Checks of the settings in the `ros2_control` tags of the driver's URDF.

A robot at rest does not show that its driver reports commands as measurements, or lets it sag.
"""

from collections.abc import Iterator
from xml.etree import ElementTree

from eyehand.doctor.findings import Finding, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey

MOCK_PLUGINS = ("mock_components/", "fake_components/")
CONSEQUENCE = "so the guard cannot tell that a joint is blocked or unpowered"


def check_hardware(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the warnings on each hardware component that has joints of ours."""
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
    settings = {
        setting.get("name"): (setting.text or "").strip()
        for setting in component.findall("hardware/param")
    }
    if plugin.startswith(MOCK_PLUGINS):
        problem = f"{plugin} only echoes its commands, {CONSEQUENCE}"
        yield warning(subject, problem, "for a real robot, start the driver without mock hardware")
    elif settings.get("open_loop", "").lower() == "true":
        problem = f"with open_loop it only echoes its commands, {CONSEQUENCE}"
        fix = "set open_loop: false in the driver (for lbr, in lbr_system_config.yaml)"
        yield warning(subject, problem, fix)
    if "effector_mass" in settings and not _is_positive(settings["effector_mass"]):
        problem = "the driver does not carry the paddle's weight"
        fix = "set effector_mass in fd.config.xacro to the kg of effector and paddle together"
        yield warning(subject, problem, fix)


def _is_positive(number: str) -> bool:
    try:
        return float(number) > 0
    except ValueError:
        return False
