"""Fixtures for the tests of bags and of launching."""

import dataclasses
from collections import defaultdict

import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

from eyehand.graphs import balance


@pytest.fixture
def standing_graph():
    """The smallest real graph: the simulated humanoid and its guard."""
    graph = balance.graph()
    guards = tuple(node for node in graph.nodes if node.name == "safety_guard")
    return dataclasses.replace(graph, nodes=guards)


@pytest.fixture
def read_bag():
    """Decodes a bag with the upstream reader alone, into (seconds, message) lists by topic."""

    def read(path):
        topics = defaultdict(list)
        with (path / f"{path.name}.mcap").open("rb") as file:
            reader = make_reader(file, decoder_factories=[DecoderFactory()], validate_crcs=True)
            for _, channel, record, message in reader.iter_decoded_messages():
                topics[channel.topic].append((record.log_time / 1e9, message))
        return dict(topics)

    return read
