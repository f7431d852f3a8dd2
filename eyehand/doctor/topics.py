"""Checks that each sensor's topic is there, of the right type, fast enough and on our clock."""

from collections.abc import Iterator

import numpy as np

from eyehand.bags.definitions import type_name
from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import ExpectedRig, Need
from eyehand.doctor.survey import GraphSurvey, TopicHistory, node_of
from eyehand.drivers.profile import load_driver
from eyehand_core.nodes.gripper_adapter import OWN_STATES
from eyehand_core.paths import config_folder
from eyehand_core.robot.state import OTHER_CLOCK

# Seconds from a stamp to the message's arrival, by urgency, and the other way.
OLDEST = {"control": 0.025, "vision": 0.05, "none": 1.0}
EARLIEST = 0.02
RATE_SHARE = 0.9
LEAST_DELIVERED = 0.8
FEWEST_FOR_A_RATE = 3
SYNCHRONISE = "synchronise the hosts' clocks with chrony or PTP"


def check_topics(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the findings on each sensor's topic."""
    clock_runs = not rig.use_sim_time or survey.now() > 0
    if not clock_runs:
        fix = "play the bag with --clock, or start the simulator; on hardware, drop use_sim_time"
        yield error("/clock", "use_sim_time is set, but no simulated time comes", fix)
    for need in rig.sensors():
        topic, stream = rig.topic(need.topic), survey.streams[need.topic]
        if not stream.messages:
            yield _silence(rig, survey, need)
        elif clock_runs and (fault := _clock(topic, need, stream)):
            yield fault
        else:
            yield _rate(topic, need, stream, rig.driver.rates.get(need.topic, 0.0))


def where_else(rig: ExpectedRig, ours: str, found: list[str]) -> str:
    """Say how to connect one of our topics, given the others of its type that are on the graph."""
    if not found:
        return "start the driver, with this shell's ROS_DOMAIN_ID and discovery range"
    for path in sorted((config_folder() / "drivers").glob("*.yaml")):
        driver = load_driver(path.stem)
        if ours in driver.topics and driver.topic(ours, rig.namespace) in found:
            return (
                f"{driver.topic(ours, rig.namespace)} is there: use the driver profile {path.stem}"
            )
    likeliest = max(found, key=lambda name: sum(part in name for part in ours.split("/")))
    return f"in the driver's profile, under topics, put `{ours}: {likeliest}` if that is the one"


def _silence(rig: ExpectedRig, survey: GraphSurvey, need: Need) -> Finding:
    topic, wanted = rig.topic(need.topic), type_name(need.kind)
    offers = survey.publishers(topic)
    if wrong := [offer for offer in offers if offer.topic_type != wanted]:
        problem = f"{node_of(wrong[0])} publishes {wrong[0].topic_type}, not {wanted}"
        return error(
            topic, problem, f"use a driver profile that maps {need.topic} to the right type"
        )
    if offers:
        fix = "activate it (`ros2 control list_controllers`), and check its link to the hardware"
        return error(topic, f"{node_of(offers[0])} offers it, but nothing comes", fix)
    if need.topic.endswith("/candidates"):
        fix = "for real cameras add camera:=images, and pairs:=hung if there is only that pair"
        return error(topic, "nobody publishes it", fix)
    taken = {rig.topic(other.topic) for other in rig.sensors()}
    found = [
        name
        for name, kinds in survey.get_topic_names_and_types()
        if wanted in kinds and name not in taken and survey.publishers(name)
    ]
    return error(topic, "nobody publishes it", where_else(rig, need.topic, found))


def _clock(topic: str, need: Need, stream: TopicHistory) -> Finding | None:
    """Judge the stamps, where a node reads them."""
    if not stream.stamps or need.topic.endswith(("camera_info", OWN_STATES)):
        return None
    if not any(stream.stamps):
        return error(topic, "its stamps are zero", "make the driver stamp each message")
    arrived = np.array(stream.arrivals) > 0
    if not arrived.any():
        return None
    # Messages and a simulated clock both wait for this program, so only what most show counts.
    age, slow_age = np.quantile(np.subtract(stream.arrivals, stream.stamps)[arrived], [0.1, 0.9])
    if age > OTHER_CLOCK:
        problem = "its stamps are on a simulated or a device's clock, and eyehand on the wall clock"
        return error(topic, problem, "use_sim_time:=true, or make the driver stamp with ROS time")
    if age < -OTHER_CLOCK:
        problem = "its stamps are on the wall clock, and eyehand on the simulated clock"
        return error(topic, problem, "drop use_sim_time:=true, or set it for the driver too")
    if slow_age < -EARLIEST:
        return error(topic, f"its stamps are {-1e3 * age:.0f} ms ahead of this clock", SYNCHRONISE)
    if age > (oldest := OLDEST[need.urgency]):
        problem = f"it comes {1e3 * age:.0f} ms after its stamps, not within {1e3 * oldest:.0f}"
        level = error if need.urgency == "control" else warning
        return level(topic, problem, f"{SYNCHRONISE}, and use a wired network")
    return None


def _rate(topic: str, need: Need, stream: TopicHistory, usual: float) -> Finding:
    if not (need.least_rate or usual):
        return ok(topic, "comes")
    gaps = np.diff(np.unique(stream.stamps or stream.arrivals))
    if len(gaps) < FEWEST_FOR_A_RATE:
        problem = f"only {len(gaps) + 1} different stamps came in {len(stream.arrivals)} messages"
        return error(topic, problem, "raise the driver's rate, and make it stamp each message anew")
    delivered = 1 / float(gaps.mean())
    rate = max(1 / float(np.median(gaps)), delivered) if stream.stamps else delivered
    if rate < RATE_SHARE * need.least_rate:
        level = error if need.urgency == "control" else warning
        fix = "raise the driver's rate; for ros2_control, the controller manager's update_rate"
        return level(topic, f"{rate:.0f} Hz, where eyehand needs {need.least_rate:.0f}", fix)
    if rate < RATE_SHARE * usual:
        fix = "check the driver's settings and load, or change `rates` in its profile"
        return warning(topic, f"{rate:.0f} Hz, where this driver gives {usual:.0f}", fix)
    if delivered < LEAST_DELIVERED * rate:
        problem = f"{rate:.0f} Hz, but {1 - delivered / rate:.0%} of it is lost"
        fix = "use a wired network and an idle computer. For images, give the driver the DDS"
        fix += " profile config/fastdds_images.xml, or between hosts raise net.core.rmem_max"
        return warning(topic, f"{problem}, with gaps of up to {1e3 * gaps.max():.0f} ms", fix)
    return ok(topic, f"{rate:.0f} Hz")
