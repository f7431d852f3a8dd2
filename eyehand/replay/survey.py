"""A first look through a bag, for what must be known before the nodes start."""

import itertools
import json
import math
import statistics
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from eyehand.bags.decoding import starts_with_stamp
from eyehand.bags.reader import Bag, Message
from eyehand_core.ros.goal_log import GOALS

CLOCK = "/clock"
ARMED = "/safety_guard/armed"
SECOND = 10**9
SENSORS = ("/joint_states", "/camera_info", "markers")
CLOCK_SAMPLES = 50
# Up to this, the time from a stamp to its recording is taken for latency.
SAME_CLOCK = SECOND // 50
MOST_FRAMES = 1000


@dataclass
class BagSurvey:
    """Times are in nanoseconds."""

    first_armed: float = math.inf
    goal_topics: set[str] = field(default_factory=set)
    """Those that hold a goal."""
    fixed_frames: dict[str, Any] = field(default_factory=dict)
    """What `tf_static` held before anything could have been calibrated, by child frame."""
    marker_frame: str = ""
    offset: int = 0
    """How far the sensors' clock is ahead of the recorder's."""


def survey(bag: Bag, markers: str) -> BagSurvey:
    """Read the few topics that say what an operator did, and on which clock the sensors run."""
    found = BagSurvey()
    wanted = [name for name in bag.topics if name.endswith((ARMED, GOALS, "/tf_static"))]
    for message in bag.messages(wanted) if wanted else ():
        name, decoded = message.topic.name, bag.decode(message)
        if name.endswith(ARMED) and getattr(decoded, "data", None) is True:
            found.first_armed = min(found.first_armed, message.time)
        elif name.endswith(GOALS) and goal_entry(decoded).get("event") == "goal":
            found.goal_topics.add(name)
        elif message.time < found.first_armed + SECOND and len(found.fixed_frames) < MOST_FRAMES:
            found.fixed_frames |= {t.child_frame_id: t for t in getattr(decoded, "transforms", ())}
    if markers in bag.topics and (first := next(bag.messages([markers]), None)):
        found.marker_frame = getattr(getattr(bag.decode(first), "header", None), "frame_id", "")
    # eyehand's own recorder keeps the nodes' clock.
    found.offset = 0 if bag.run else _offset(bag)
    return found


def _offset(bag: Bag) -> int:
    """Go by the joint states if there are any: they are the sensor with the least latency."""
    for ending in SENSORS:
        topics = [n for n, t in bag.topics.items() if n.endswith(ending) and starts_with_stamp(t)]
        if first := list(itertools.islice(bag.messages(topics), CLOCK_SAMPLES) if topics else ()):
            offset = statistics.median_high(stamp_of(m.data) - m.time for m in first)
            return offset if abs(offset) > SAME_CLOCK else 0
    return 0


def goal_entry(message: Any) -> dict[str, Any]:
    """Return what a `GoalLog` wrote, or nothing if the message is something else."""
    try:
        entry = json.loads(message.data)
    except (AttributeError, RecursionError, TypeError, ValueError):
        return {}
    return entry if isinstance(entry, dict) else {}


def stamp_of(data: bytes) -> int:
    """Return the time with which a serialized message begins."""
    padded = data[:12].ljust(12, b"\0")
    whole, fraction = struct.unpack_from("<iI" if padded[1] else ">iI", padded, 4)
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
