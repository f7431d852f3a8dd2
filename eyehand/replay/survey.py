"""A first look through a bag, for what must be known before the nodes start."""

import itertools
import json
import math
import statistics
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from eyehand.bags.decoding import CDR_HEADER, is_little_endian, starts_with_stamp
from eyehand.bags.reader import Bag, Message
from eyehand_core.ros.goal_log import GOALS

CLOCK = "/clock"
ARMED = "/safety_guard/armed"
COMMAND_DELAY = "/safety_guard/command_delay"
SECOND = 10**9  # ns
SENSORS = ("/joint_states", "/camera_info", "markers")  # those with the least latency first
CLOCK_SAMPLES = 50
# Up to this, the time from a stamp to its recording is taken for latency, not for another clock.
LONGEST_LATENCY_NS = SECOND // 50
MOST_FRAMES = 1000
# No calibration ends sooner after arming, so the transforms until then are from before the run.
_SHORTEST_CALIBRATION_NS = SECOND
_STAMP_SIZE = 8


@dataclass
class BagSurvey:
    """What a first pass through a bag finds. Times are in nanoseconds."""

    first_armed: float = math.inf
    goal_topics: set[str] = field(default_factory=set)
    """Those that hold a goal."""
    fixed_frames: dict[str, Any] = field(default_factory=dict)
    """What `tf_static` held before anything could have been calibrated, by child frame."""
    marker_frame: str = ""
    offset: int = 0
    """How far the sensors' clock is ahead of the recorder's."""
    command_delays: dict[str, float] = field(default_factory=dict)
    """The delay in seconds that each guard stated as it started, by its namespace."""


def survey(bag: Bag, markers: str) -> BagSurvey:
    """Read the few topics that say what an operator did, and on which clock the sensors run."""
    found = BagSurvey()
    wanted = [name for name in bag.topics if name.endswith((ARMED, GOALS, "/tf_static"))]
    for message in bag.messages(wanted) if wanted else ():
        name = message.topic.name
        decoded = bag.decode(message)
        before_calibration = message.time < found.first_armed + _SHORTEST_CALIBRATION_NS
        if name.endswith(ARMED) and getattr(decoded, "data", None) is True:
            found.first_armed = min(found.first_armed, message.time)
        elif name.endswith(GOALS) and goal_entry(decoded).get("event") == "goal":
            found.goal_topics.add(name)
        elif before_calibration and len(found.fixed_frames) < MOST_FRAMES:
            for transform in getattr(decoded, "transforms", ()):
                found.fixed_frames[transform.child_frame_id] = transform
    for name in bag.topics:
        delay = getattr(bag.first(name), "data", None) if name.endswith(COMMAND_DELAY) else None
        if isinstance(delay, float):
            found.command_delays[name.removesuffix(COMMAND_DELAY).strip("/")] = delay
    header = getattr(bag.first(markers), "header", None)
    found.marker_frame = getattr(header, "frame_id", "")
    # eyehand's own recorder keeps the nodes' clock.
    found.offset = 0 if bag.run else _clock_offset(bag)
    return found


def _clock_offset(bag: Bag) -> int:
    """Return how far the stamps of the promptest sensor are ahead of the recorder's clock."""
    for ending in SENSORS:
        topics = [
            name
            for name, topic in bag.topics.items()
            if name.endswith(ending) and starts_with_stamp(topic)
        ]
        samples = list(itertools.islice(bag.messages(topics), CLOCK_SAMPLES)) if topics else []
        if samples:
            offset = statistics.median_high(stamp_of(each.data) - each.time for each in samples)
            return offset if abs(offset) > LONGEST_LATENCY_NS else 0
    return 0


def goal_entry(message: Any) -> dict[str, Any]:
    """Return what a `GoalLog` wrote, or nothing if the message is something else."""
    try:
        entry = json.loads(message.data)
    except (AttributeError, RecursionError, TypeError, ValueError):
        return {}
    return entry if isinstance(entry, dict) else {}


def stamp_of(data: bytes) -> int:
    """Return the time in nanoseconds with which a serialized message begins."""
    stamp = data[CDR_HEADER : CDR_HEADER + _STAMP_SIZE].ljust(_STAMP_SIZE, b"\0")
    whole, fraction = struct.unpack("<iI" if is_little_endian(data) else ">iI", stamp)
    return int(whole * SECOND + fraction)


def on_sensors_clock(bag: Bag, topics: set[str], offset: int) -> Iterator[Message]:
    """Yield messages with the time at which they came by the clock that stamped them.

    `ros2 bag record` keeps the wall's time unless it is told otherwise, also of a simulation.
    """
    if not offset:
        yield from bag.messages(topics)
        return
    clock = None
    for message in bag.messages(topics | {CLOCK}):
        if message.topic.name == CLOCK:
            clock = stamp_of(message.data)
        else:
            yield message._replace(time=max(message.time + offset, 0) if clock is None else clock)
