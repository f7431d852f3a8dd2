"""One replay: the bag's messages in turn, to the nodes or to a comparison."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message

from eyehand.bags.definitions import Definitions, type_name
from eyehand.bags.reader import Bag, Message
from eyehand.bags.run import describe_run
from eyehand.bags.setting import Setting
from eyehand.bags.storage import Topic
from eyehand.bags.writer import BagWriter
from eyehand.replay.calibrations import CALIBRATION_FILES, lend_calibration, lend_measurements
from eyehand.replay.comparison import Comparison, Tally
from eyehand.replay.interventions import Interventions
from eyehand.replay.sandbox import Port, Sandbox
from eyehand.replay.survey import SECOND, on_sensors_clock, survey
from eyehand.runtime.graph import Graph, configure
from eyehand.runtime.lockstep import TICK_NS
from eyehand_core.errors import InputError
from eyehand_core.ros.goal_log import PROGRESS
from eyehand_core.settings import flatten

# These hold processor times, or beat from when a process began, which no two runs share.
NOT_COMPARED = ("/diagnostics", "/heartbeat", PROGRESS)
TRANSFORMS = "tf2_msgs/msg/TFMessage"
# A step back of more than this is a restart of the clock; a smaller one is jitter.
_LONGEST_STEP_BACK_NS = SECOND
_MOST_TOPICS_NAMED = 4
# By then every watchdog has fired, so the rest of a silence is skipped.
LONGEST_SILENCE_NS = 5 * SECOND


@dataclass(frozen=True)
class ReplayOptions:
    """What the user asks of a replay."""

    config: Path | None = None
    """Parameters to use in place of the recorded ones."""
    tolerance: float = 0.0
    """Numbers this close together count as the same."""
    record: Path | None = None
    """A bag to write the sensors and the new outputs to."""


class Replay:
    """A context manager, whose nodes are built on construction. Exhaust `steps`, then `result`."""

    def __init__(self, bag: Bag, setting: Setting, graph: Graph, choices: ReplayOptions) -> None:
        self._bag = bag
        self._graph = graph
        self._options = choices
        self._in_lock_step = bool(bag.run and bag.run.lock_step)
        self._survey = survey(bag, setting.topic("markers"))
        self._start_ns = 0
        self._latest_ns = 0
        self._own_frames: set[tuple[str, str]] = set()
        """The topic and the child frame of each transform that the nodes have published."""
        self._fed_counts: dict[str, int] = {}
        self._writer: BagWriter | None = None
        members = graph.members(simulated=False, autostart=True)
        self._parameters = configure(graph, members, choices.config)
        with ExitStack() as stack:
            self.sandbox = stack.enter_context(Sandbox(setting.driver))
            self._interventions = self._start_nodes()
            self._sensors = self._find_sensors()
            self._names_in_bag = {port.private: name for name, port in self.sandbox.outputs.items()}
            self._comparisons = dict(self._prepare_comparisons())
            if choices.record:
                self._writer = self._open_writer(choices.record, setting)
                stack.callback(self._writer.close)
            self._stack = stack.pop_all()

    def __enter__(self) -> "Replay":
        return self

    def __exit__(self, *_: object) -> None:
        # A guard that is destroyed disarms, which no bag has seen.
        self.sandbox.taps.clear()
        self._stack.close()

    def steps(self) -> Iterator[float]:
        """Replay, and yield the share that is done after each tick."""
        for number, group in enumerate(self._message_groups()):
            ticks = self.sandbox.ticks
            if number == 0:
                self._begin(group)
            else:
                self._advance(group[0].time, partial(self._feed_group, group))
            for message in group:
                self._compare_recorded(message)
            if self.sandbox.ticks != ticks:
                yield self._bag.progress

    def result(self) -> dict[str, Any]:
        """Return how the outputs compare."""
        for comparison in self._comparisons.values():
            comparison.finish()
        tallies = {name: each.tally for name, each in sorted(self._comparisons.items())}
        compared = {name: tally for name, tally in tallies.items() if name in self._bag.topics}
        commands = [tally for tally in compared.values() if tally.command]
        differ_from = [start for tally in compared.values() for start, _ in tally.spans_s]
        refusals = [f"the guard did not arm: {reason}" for reason in self._interventions.refusals]
        return {
            "task": self._graph.task,
            "lock_step": self._in_lock_step,
            "duration_s": round((self._latest_ns - self._start_ns) / SECOND, 3),
            "nodes": [node.path for node in self._graph.nodes],
            "inputs": dict(sorted(self._fed_counts.items())),
            "identical": _all_identical(compared.values()),
            "commands_identical": _all_identical(commands),
            "first_difference_s": min(differ_from, default=None),
            "topics": {
                name: tally for name, tally in compared.items() if tally.recorded or tally.replayed
            },
            "not_recorded": {
                name: tally.replayed for name, tally in tallies.items() if name not in compared
            },
            "warnings": self._bag.losses + refusals,
        }

    def _start_nodes(self) -> Interventions:
        """Construct the graph's nodes, and whatever operates them."""
        calibrated = False
        for number, spec in enumerate(self._graph.nodes):
            parameters = self._parameters[spec.path]
            if spec.name in CALIBRATION_FILES:
                file = self._bag.scratch / f"calibration-{number}.yaml"
                calibrated |= lend_calibration(spec.name, parameters, self._survey, file)
            original = parameters.get("calibration_file")
            if original and spec.name != "hanoi_perception":
                file = self._bag.scratch / f"measurements-{number}.yaml"
                if lend_measurements(spec, parameters, self._survey, file):
                    self._bag.complain(f"{spec.path} lacks its calibration {original[:200]!r}")
            try:
                self.sandbox.admit(spec, parameters)
            except InputError as error:
                raise InputError(f"{spec.path}: {error}; --config can set its parameters") from None
        interventions = Interventions(self._bag, self.sandbox, self._graph)
        recorded = self._bag.run.parameters if self._bag.run else {}
        if self._in_lock_step and any(path.endswith("autostart") for path in recorded):
            interventions.use_autostart(self._parameters)
        else:
            # A parameter that the user has set keeps that value, whatever was changed in the bag.
            as_recorded = {
                path: {name for name, value in values.items() if recorded[path].get(name) == value}
                for path, values in self._parameters.items()
                if path in recorded and path in self.sandbox.members
            }
            interventions.use_stand_in(self._survey, as_recorded, calibrated=calibrated)
        return interventions

    def _find_sensors(self) -> dict[str, Port]:
        """Return the topics to feed: those that the nodes take and do not publish themselves."""
        wanted = {
            name: port
            for name, port in self.sandbox.inputs.items()
            if name not in self.sandbox.outputs or type_name(port.kind) == TRANSFORMS
        }
        sensors = {name: port for name, port in wanted.items() if name in self._bag.topics}
        for name, port in sensors.items():
            held = self._bag.topics[name].type
            if held != type_name(port.kind):
                takes = f"the nodes take {type_name(port.kind)}; check --driver and --config"
                raise InputError(f"{self._bag.path}: {name} holds {held[:80]}, but {takes}")
        missing = [name for name in wanted if name not in sensors]
        missing_joints = [name for name in missing if wanted[name].ours.endswith("/joint_states")]
        only_transforms = all(type_name(port.kind) == TRANSFORMS for port in sensors.values())
        if missing_joints or only_transforms:
            absent = ", ".join((missing_joints or missing)[:_MOST_TOPICS_NAMED])
            raise InputError(f"{self._bag.path}: it has no {absent}; --driver maps other names")
        return sensors

    def _prepare_comparisons(self) -> Iterator[tuple[str, Comparison]]:
        installed = Definitions()
        for name, port in self.sandbox.outputs.items():
            if not name.endswith(NOT_COMPARED):
                kind = type_name(port.kind)
                installed.load(kind)
                definition, _ = installed.store.generate_msgdef(kind, ros_version=2)
                today = Topic(name, kind, definition=definition)
                as_recorded = self._bag.topics.get(name, today)
                tally = Tally(command=name in self.sandbox.commands)
                yield name, Comparison(tally, (as_recorded, today), self._options.tolerance)

    def _open_writer(self, path: Path, setting: Setting) -> BagWriter:
        joints = flatten(setting.driver.joints, "driver.joints.")
        parameters = {node.path: self._parameters[node.path] | joints for node in self._graph.nodes}
        simulated = bool(self._bag.run and self._bag.run.simulated)
        writer = BagWriter(path, describe_run(self._graph, parameters, simulated=simulated))
        for port in (self._sensors | self.sandbox.outputs).values():
            writer.add_topic(port.ours, port.kind, port.qos)
        return writer

    def _message_groups(self) -> Iterator[list[Message]]:
        """Yield the messages that reach the nodes together: a whole tick's, in a lock-step bag."""
        topics = {*self._sensors, *self._comparisons, *self._interventions.topics}
        messages = on_sensors_clock(self._bag, topics, self._survey.offset)
        if not self._in_lock_step:
            return ([message] for message in messages)
        return (list(group) for _, group in itertools.groupby(messages, lambda each: each.time))

    def _begin(self, group: Sequence[Message]) -> None:
        self._start_ns = group[0].time
        self._latest_ns = self._start_ns
        self.sandbox.set_clocks(self._start_ns)
        for topic, message in self.sandbox.early:
            self._on_output(topic, message)
        self.sandbox.taps.append(self._on_output)
        self.sandbox.connect(partial(self._feed_group, group))

    def _advance(self, time_ns: int, feed: Callable[[], None]) -> None:
        """Fire the timers that are due before a time, and call `feed` at it."""
        if time_ns < self._latest_ns - _LONGEST_STEP_BACK_NS:
            self._restart_clock(time_ns)
        time_ns = max(time_ns, self._latest_ns)
        tick_until_ns = min(time_ns, self._latest_ns + LONGEST_SILENCE_NS)
        self._latest_ns = time_ns
        while self._next_tick_ns < tick_until_ns:
            self.sandbox.tick()
        if self._next_tick_ns == time_ns:
            self.sandbox.tick(feed)
        else:
            self.sandbox.set_clocks(time_ns)
            feed()
            self.sandbox.settle()

    def _restart_clock(self, time_ns: int) -> None:
        """The nodes forget their state, and the time since the bag's start runs on."""
        self._start_ns += time_ns - self._latest_ns
        self._latest_ns = time_ns
        self.sandbox.set_clocks(time_ns)
        for node in self.sandbox.nodes.values():
            node.reset()

    def _feed_group(self, group: Sequence[Message]) -> None:
        for message in group:
            name = message.topic.name
            if name in self._sensors and name not in self.sandbox.outputs:
                self._feed(name, self._deserialize(message))
            elif name in self._interventions.topics:
                self._interventions.follow(message)

    def _compare_recorded(self, message: Message) -> None:
        """Compare a recorded output. By now the nodes have had their turn to publish the same."""
        name = message.topic.name
        if name not in self._comparisons:
            return
        if message.topic.type == TRANSFORMS and self._feed_sensor_frames(message):
            return
        self._comparisons[name].recorded(self._elapsed_s, message.data)

    def _feed_sensor_frames(self, message: Message) -> bool:
        """Sensors and nodes share `tf`. Feed what no node has published; say if there was any."""
        name = message.topic.name
        frames = self._deserialize(message)
        if frames is None:
            return True
        others = [
            transform
            for transform in frames.transforms
            if (name, transform.child_frame_id) not in self._own_frames
        ]
        if others and name in self._sensors:
            frames.transforms = others
            self._feed(name, frames)
            self.sandbox.settle()
        return bool(others)

    def _deserialize(self, message: Message) -> Any:
        name = message.topic.name
        port = self._sensors.get(name) or self.sandbox.outputs[name]
        try:
            return deserialize_message(message.data, port.kind)
        except (MemoryError, RuntimeError, ValueError):
            self._bag.complain(f"{name}: messages that cannot be decoded were not replayed")
            return None

    def _feed(self, name: str, message: Any) -> None:
        if message is not None:
            port = self._sensors[name]
            self._fed_counts[name] = self._fed_counts.get(name, 0) + 1
            if self._writer:
                self._writer.write_message(port.ours, self._now_ns, message)
            self.sandbox.feed(port.private, message)

    def _on_output(self, topic: str, message: Any) -> None:
        name = self._names_in_bag.get(topic)
        if name is None:  # the sandbox's own word that a controller is active
            return
        if hasattr(message, "transforms"):
            self._own_frames.update((name, entry.child_frame_id) for entry in message.transforms)
        if name in self._bag.topics and name in self._comparisons:
            self._comparisons[name].replayed(self._elapsed_s, serialize_message(message))
        elif name in self._comparisons:
            self._comparisons[name].tally.replayed += 1
        if self._writer:
            self._writer.write_message(self.sandbox.outputs[name].ours, self._now_ns, message)

    @property
    def _next_tick_ns(self) -> int:
        return (self.sandbox.ticks + 1) * TICK_NS

    @property
    def _now_ns(self) -> int:
        return round(self.sandbox.time * SECOND)

    @property
    def _elapsed_s(self) -> float:
        return (self._now_ns - self._start_ns) / SECOND


def _all_identical(tallies: Collection[Tally]) -> bool | None:
    """Return None if there is nothing to compare."""
    return not any(tally.spans_s for tally in tallies) if tallies else None
