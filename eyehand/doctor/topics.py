"""Checks that each sensor's topic is there, of the right type, fast enough and on our clock."""

from collections.abc import Iterator

import numpy as np

from eyehand.bags.definitions import type_name
from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import ExpectedRig, SensorTopic
from eyehand.doctor.survey import GraphSurvey, TopicHistory, node_of
from eyehand.drivers.profile import load_driver
from eyehand_core.nodes.gripper_adapter import OWN_STATES
from eyehand_core.paths import config_folder
from eyehand_core.robot.state import OTHER_CLOCK

# From a message's stamp to its arrival, by the topic's urgency.
LONGEST_DELAY_S = {"control": 0.025, "vision": 0.05, "none": 1.0}
# How far a stamp may lie in the future.
LONGEST_LEAD_S = 0.02
# The share of the expected rate that a driver must reach.
LEAST_RATE_SHARE = 0.9
# The share of a driver's messages that must arrive.
LEAST_DELIVERED_SHARE = 0.8
FEWEST_GAPS_FOR_A_RATE = 3
SYNCHRONISE = "synchronise the hosts' clocks with chrony or PTP"


def check_topics(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the findings on each sensor's topic."""
    clock_runs = not rig.use_sim_time or survey.now() > 0
    if not clock_runs:
        fix = "play the bag with --clock, or start the simulator; on hardware, drop use_sim_time"
        yield error("/clock", "use_sim_time is set, but nothing arrives on /clock", fix)
    for sensor in rig.sensors():
        topic = rig.topic(sensor.topic)
        history = survey.streams[sensor.topic]
        if not history.messages:
            yield _explain_silence(rig, survey, sensor)
            continue
        stamp_fault = _check_stamps(topic, sensor, history) if clock_runs else None
        usual_rate = rig.driver.rates.get(sensor.topic, 0.0)
        yield stamp_fault or _check_rate(topic, sensor, history, usual_rate)


def remapping_advice(rig: ExpectedRig, ours: str, found: list[str]) -> str:
    """Say how to connect the topic `ours`, given the others of its type `found` on the graph."""
    if not found:
        return "start the driver, with this shell's ROS_DOMAIN_ID and discovery range"
    for path in sorted((config_folder() / "drivers").glob("*.yaml")):
        driver = load_driver(path.stem)
        theirs = driver.topic(ours, rig.namespace)
        if ours in driver.topics and theirs in found:
            return f"{theirs} is there: use the driver profile {path.stem}"
    likeliest = max(found, key=lambda name: sum(part in name for part in ours.split("/")))
    return f"in the driver's profile, under topics, put `{ours}: {likeliest}` if that is the one"


def _explain_silence(rig: ExpectedRig, survey: GraphSurvey, sensor: SensorTopic) -> Finding:
    topic = rig.topic(sensor.topic)
    wanted_type = type_name(sensor.kind)
    publishers = survey.publishers(topic)
    for publisher in publishers:
        if publisher.topic_type != wanted_type:
            problem = f"{node_of(publisher)} publishes {publisher.topic_type}, not {wanted_type}"
            fix = f"use a driver profile that maps {sensor.topic} to the right type"
            return error(topic, problem, fix)
    if publishers:
        fix = "activate it (`ros2 control list_controllers`), and check its link to the hardware"
        return error(topic, f"{node_of(publishers[0])} offers it, but no message arrives", fix)
    if sensor.topic.endswith("/candidates"):
        fix = "for real cameras add camera:=images, and pairs:=hung if there is only that pair"
        return error(topic, "nobody publishes it", fix)
    in_use = {rig.topic(other.topic) for other in rig.sensors()}
    candidates = [
        name
        for name in survey.topics_of_type(sensor.kind)
        if name not in in_use and survey.publishers(name)
    ]
    return error(topic, "nobody publishes it", remapping_advice(rig, sensor.topic, candidates))


def _check_stamps(topic: str, sensor: SensorTopic, history: TopicHistory) -> Finding | None:
    """Return what is wrong with a topic's stamps, if a node reads them."""
    if not history.stamps or sensor.topic.endswith(("camera_info", OWN_STATES)):
        return None
    if not any(history.stamps):
        return error(topic, "its stamps are zero", "make the driver stamp each message")
    after_clock_started = np.array(history.arrivals) > 0
    if not after_clock_started.any():
        return None
    delays = np.subtract(history.arrivals, history.stamps)[after_clock_started]
    # The doctor may itself be slow to take a message or a tick of a simulated clock. So a topic
    # counts as late, or as early, only if nine messages in ten are.
    short_delay, long_delay = np.quantile(delays, [0.1, 0.9])
    if short_delay > OTHER_CLOCK:
        problem = "its stamps are on a simulated or a device's clock, and eyehand on the wall clock"
        return error(topic, problem, "use_sim_time:=true, or make the driver stamp with ROS time")
    if short_delay < -OTHER_CLOCK:
        problem = "its stamps are on the wall clock, and eyehand on the simulated clock"
        return error(topic, problem, "drop use_sim_time:=true, or set it for the driver too")
    delay_ms = 1e3 * short_delay
    if long_delay < -LONGEST_LEAD_S:
        return error(topic, f"its stamps are {-delay_ms:.0f} ms ahead of this clock", SYNCHRONISE)
    allowed_ms = 1e3 * LONGEST_DELAY_S[sensor.urgency]
    if delay_ms > allowed_ms:
        problem = f"it comes {delay_ms:.0f} ms after its stamps, not within {allowed_ms:.0f}"
        return _too_slow(sensor, topic, problem, f"{SYNCHRONISE}, and use a wired network")
    return None


def _check_rate(
    topic: str, sensor: SensorTopic, history: TopicHistory, usual_rate: float
) -> Finding:
    if not (sensor.least_rate or usual_rate):
        return ok(topic, "comes")
    gaps = np.diff(np.unique(history.stamps or history.arrivals))
    if len(gaps) < FEWEST_GAPS_FOR_A_RATE:
        problem = f"only {len(gaps) + 1} different stamps came in {len(history.arrivals)} messages"
        return error(topic, problem, "raise the driver's rate, and make it stamp each message anew")
    delivered_rate = 1 / float(gaps.mean())
    rate = delivered_rate
    if history.stamps:  # Lost messages lengthen the mean gap between stamps, but not the median.
        rate = max(1 / float(np.median(gaps)), delivered_rate)
    if rate < LEAST_RATE_SHARE * sensor.least_rate:
        problem = f"{rate:.0f} Hz, where eyehand needs {sensor.least_rate:.0f}"
        fix = "raise the driver's rate; for ros2_control, the controller manager's update_rate"
        return _too_slow(sensor, topic, problem, fix)
    if rate < LEAST_RATE_SHARE * usual_rate:
        fix = "check the driver's settings and load, or change `rates` in its profile"
        return warning(topic, f"{rate:.0f} Hz, where this driver gives {usual_rate:.0f}", fix)
    if delivered_rate < LEAST_DELIVERED_SHARE * rate:
        return warning(
            topic,
            f"{rate:.0f} Hz, but {1 - delivered_rate / rate:.0%} of it is lost,"
            f" with gaps of up to {1e3 * gaps.max():.0f} ms",
            "use a wired network and an idle computer. For images, give the driver the DDS"
            " profile config/fastdds_images.xml, or between hosts raise net.core.rmem_max",
        )
    return ok(topic, f"{rate:.0f} Hz")


def _too_slow(sensor: SensorTopic, topic: str, problem: str, fix: str) -> Finding:
    """Return an error if control depends on the topic, and otherwise a warning."""
    level = error if sensor.urgency == "control" else warning
    return level(topic, problem, fix)
