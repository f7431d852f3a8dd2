"""Bags for the analysis: a recorded sample, changed copies of it, and bags made from formulas."""

import json
from pathlib import Path

import numpy as np
import pytest
from mcap.writer import Writer
from rosbags.interfaces import Nodetype
from typer.testing import CliRunner

from eyehand.analysis.analysis import analyse
from eyehand.bags.decoding import known_types
from eyehand.bags.reader import Bag
from eyehand.bags.setting import setting_of
from eyehand.commands.cli import application


def build(kind, given):
    """Return a message of `rosbags` from some of its fields; a `stamp` is in seconds."""
    store = known_types()
    if isinstance(given, float):
        given = {"sec": int(given), "nanosec": round(given % 1 * 1e9)}
    fields = store.fielddefs[kind][1]
    return store.types[kind](*(value_of(shape, given.get(name)) for name, shape in fields))


def value_of(shape, given):
    node, detail = shape
    if node == Nodetype.NAME:
        return build(detail, {} if given is None else given)
    if node == Nodetype.BASE:
        return given if given is not None else "" if detail[0] == "string" else 0
    element, length = detail
    given = [None] * length * (node == Nodetype.ARRAY) if given is None else given
    items = [value_of(element, item) for item in given]
    numeric = element[0] == Nodetype.BASE and element[1][0] != "string"
    return np.array(items, element[1][0]) if numeric else items


def serialized(kind, content):
    if isinstance(content, bytes):
        return content
    message = build(kind, content) if isinstance(content, dict) else content
    return bytes(known_types().serialize_cdr(message, kind))


@pytest.fixture(scope="session")
def sample():
    """Three simulated shots with no truth: a return, a gust, and a crosswind on the return."""
    return Path(__file__).with_name("sample")


@pytest.fixture
def make_bag(tmp_path):
    """Writes (seconds, topic, type, content) with the upstream writer, and no definitions."""

    def make(entries, name="made.mcap"):
        channels = {}
        with (tmp_path / name).open("wb") as file:
            writer = Writer(file)
            writer.start("ros2")
            for time, topic, kind, content in sorted(entries, key=lambda entry: entry[0]):
                if topic not in channels:
                    schema = writer.register_schema(kind, "ros2msg", b"")
                    channels[topic] = writer.register_channel(topic, "cdr", schema)
                writer.add_message(channels[topic], round(time * 1e9), serialized(kind, content), 0)
            writer.finish()
        return tmp_path / name

    return make


@pytest.fixture
def foreign(sample, make_bag):
    """Copies the sample as `ros2 bag record` would. `change` may alter or drop a message."""

    def copy(change=lambda topic, message: (topic, message), name="foreign.mcap", added=()):
        with Bag(sample) as bag:
            entries = [
                (1.7e9 + raw.time / 1e9, changed[0], raw.topic.type, changed[1])
                for raw in bag.messages(set(bag.topics) - {"/eyehand/run"})
                if (changed := change(raw.topic.name, bag.decode(raw)))
            ]
        return make_bag([*entries, *added], name)

    return copy


@pytest.fixture(scope="session")
def analysed():
    def run(path, *options):
        with Bag(path) as bag:
            return analyse(bag, setting_of(bag, *options))

    return run


@pytest.fixture
def eyehand(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns its output: decoded, if it is JSON."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        result = CliRunner().invoke(application(), list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in words else result.stdout

    return run
