"""Record the tests' sample anew: a return, a gust and a crosswind, thinned and without truth.

Usage: python benchmarks/sample_bag.py test/eyehand/analysis/sample
"""

import struct
import sys
import tempfile
from pathlib import Path

from _copies import copy_bag
from misses import record

from eyehand.bags.reader import Message
from eyehand.bags.run import RUN_TOPIC
from eyehand_core.paths import find_config

LEFT_OUT = (
    *("/truth/", "/head/", "/feet/", "/imu", "/stance", "/zmp/model", "/robot_description"),
    *("/reference/balance_controller", "/joint_trajectory_controller", "/heartbeat"),
)
PREDICTION_PERIOD = 10**8  # ns
FIRST_BALL = 2 * 10**9  # ns


def thinned(message: Message) -> Message | None:
    """Predictions are most of a bag, and nothing happens before the first ball."""
    if message.topic.name == RUN_TOPIC:
        path = str(find_config("robot", "humanoid")).encode()
        text = message.data[8:].partition(b"\0")[0].replace(path, b"humanoid") + b"\0"
        return message._replace(data=message.data[:4] + struct.pack("<I", len(text)) + text)
    if message.topic.name == "/ball/prediction":
        return None if message.time % PREDICTION_PERIOD else message
    return message if message.time >= FIRST_BALL or message.topic.latched else None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "whole")
        record(["nothing", "gust", "crosswind"], 3, whole)
        copy_bag(
            whole,
            Path(sys.argv[1]),
            lambda name: name != "/tf" and not any(part in name for part in LEFT_OUT),
            thinned,
        )
