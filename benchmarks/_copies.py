"""Copies of a bag with other topics or times."""

import struct
from collections.abc import Callable
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.metadata import parse_qos

from eyehand.bags.decoding import starts_with_stamp, store_for
from eyehand.bags.reader import Bag, Message

SECONDS = struct.Struct("<i")
# Where the whole seconds of a message's times lie, beyond its header's.
MORE_STAMPS = {"eyehand_msgs/msg/Strike": (28,)}


def copy_bag(
    source: Path,
    target: Path,
    keep: Callable[[str], bool] = lambda _: True,
    change: Callable[[Message], Message | None] = lambda message: message,
    times: int = 1,
) -> None:
    """Write the chosen topics and messages some `times` in a row, with no custom data."""
    writer = Writer(target, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with Bag(source) as bag, writer:
        topics = {name: topic for name, topic in bag.topics.items() if keep(name)}
        connections = {}
        places = {}
        for name, topic in topics.items():
            connections[name] = writer.add_connection(
                name,
                topic.type,
                typestore=store_for(topic),
                offered_qos_profiles=parse_qos(topic.qos),
            )
            places[name] = (4, *MORE_STAMPS.get(topic.type, ())) * starts_with_stamp(topic)
        shift = 0
        length = 0
        for _ in range(times):
            for topic, time, recorded in filter(None, map(change, bag.messages(topics))):
                data = bytearray(recorded)
                for place in places[topic.name] if shift else ():
                    SECONDS.pack_into(data, place, SECONDS.unpack_from(data, place)[0] + shift)
                writer.write(connections[topic.name], time + shift * 10**9, data)
                length = max(length, time // 10**9 + 1)
            shift += length
