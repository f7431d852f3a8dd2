"""One replay: the bag's messages in turn, to the nodes or to a comparison."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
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
from eyehand.replay.comparison import Comparison, Tally
from eyehand.replay.orders import Orders
from eyehand.replay.rebuild import CALIBRATION_FILES, lend_calibration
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
# By then every watchdog has fired, so the rest of a silence is skipped.
LONGEST_SILENCE = 5 * SECOND


@dataclass(frozen=True)
class Choices:
    """What the user asks of a replay."""

    config: Path | None = None
    tolerance: float = 0.0
    record: Path | None = None


class Replay:
    """A context manager, whose nodes are built on construction. Exhaust `steps`, then `result`."""

    def __init__(self, bag: Bag, setting: Setting, graph: Graph, choices: Choices) -> None:
        self._bag, self._graph, self._choices = bag, graph, choices
        self._in_lock_step = bool(bag.run and bag.run.lock_step)
        self._found = survey(bag, setting.topic("markers"))
        self._start = self._end = 0
        self._own_frames: set[tuple[str, str]] = set()
        self._fed: dict[str, int] = {}
        self._writer: BagWriter | None = None
        members = graph.members(simulated=False, autostart=True)
        self._parameters = configure(graph, members, choices.config)
        with ExitStack() as stack:
            self.sandbox = stack.enter_context(Sandbox(setting.driver))
            self._orders = self._build()
            self._sensors = self._find_sensors()
            self._names = {port.private: name for name, port in self.sandbox.outputs.items()}
            self._comparisons = dict(self._prepare_comparisons())
            if choices.record:
                self._writer = stack.enter_context(closing(self._open(choices.record, setting)))
            self._stack = stack.pop_all()

    def __enter__(self) -> "Replay":
        return self

    def __exit__(self, *_: object) -> None:
        # A guard that is destroyed disarms, which no bag has seen.
        self.sandbox.taps.clear()
        self._stack.close()

    def steps(self) -> Iterator[float]:
        """Replay, and yield the share that is done after each tick."""
        topics = {*self._sensors, *self._comparisons, *self._orders.topics}
        messages = on_sensors_clock(self._bag, topics, self._found.offset)
        # In lock-step, all of a tick's sensors were served before anything that followed from them.
        groups = (
            (list(group) for _, group in itertools.groupby(messages, lambda m: m.time))
            if self._in_lock_step
            else ([message] for message in messages)
        )
        for number, group in enumerate(groups):
            ticks = self.sandbox.ticks
            if number:
                self._advance(group[0].time, partial(self._sense, group))
            else:
                self._begin(group)
            for message in group:
                self._note(message)
            if self.sandbox.ticks != ticks:
                yield self._bag.progress

    def result(self) -> dict[str, Any]:
        """Return how the outputs compare."""
        for comparison in self._comparisons.values():
            comparison.finish()
        tallies = {n: c.tally for n, c in sorted(self._comparisons.items())}
        known = {n: tally for n, tally in tallies.items() if n in self._bag.topics}
        commands = [tally for tally in known.values() if tally.command]
        starts = [tally.spans_s[0][0] for tally in known.values() if tally.spans_s]
        refusals = [f"the guard did not arm: {reason}" for reason in self._orders.refusals]
        return {
            "task": self._graph.task,
            "lock_step": self._in_lock_step,
            "duration_s": round((self._end - self._start) / SECOND, 3),
            "nodes": [node.path for node in self._graph.nodes],
            "inputs": dict(sorted(self._fed.items())),
            "identical": not starts if known else None,
            "commands_identical": not any(t.spans_s for t in commands) if commands else None,
            "first_difference_s": min(starts, default=None),
            "topics": {n: t for n, t in known.items() if t.recorded or t.replayed},
            "not_recorded": {n: t.replayed for n, t in tallies.items() if n not in known},
            "warnings": self._bag.losses + refusals,
        }

    def _build(self) -> Orders:
        run, calibrated = self._bag.run, False
        for number, spec in enumerate(self._graph.nodes):
            own = self._parameters[spec.path]
            if spec.name in CALIBRATION_FILES:
                file = self._bag.scratch / f"calibration-{number}.yaml"
                calibrated |= lend_calibration(spec.name, own, self._found, file)
            try:
                self.sandbox.admit(spec, own)
            except InputError as error:
                raise InputError(f"{spec.path}: {error}; --config can set its parameters") from None
        orders = Orders(self._bag, self.sandbox, self._graph)
        recorded = run.parameters if run else {}
        if self._in_lock_step and any(path.endswith("autostart") for path in recorded):
            orders.use_autostart(self._parameters)
        else:
            unchanged = {
                path: {name for name, value in own.items() if recorded[path].get(name) == value}
                for path, own in self._parameters.items()
                if path in recorded and path in self.sandbox.members
            }
            orders.use_stand_in(self._found, unchanged, calibrated=calibrated)
        return orders

    def _find_sensors(self) -> dict[str, Port]:
        """Return the topics to feed: those that the nodes take and do not publish themselves."""
        wanted = {
            name: port
            for name, port in self.sandbox.inputs.items()
            if name not in self.sandbox.outputs or type_name(port.kind) == TRANSFORMS
        }
        sensors = {name: port for name, port in wanted.items() if name in self._bag.topics}
        for name, port in sensors.items():
            if (held := self._bag.topics[name].type) != type_name(port.kind):
                takes = f"the nodes take {type_name(port.kind)}; check --driver and --config"
                raise InputError(f"{self._bag.path}: {name} holds {held[:80]}, but {takes}")
        missing = [name for name, port in wanted.items() if name not in sensors]
        needed = [name for name in missing if wanted[name].ours.endswith("/joint_states")]
        if needed or all(type_name(port.kind) == TRANSFORMS for port in sensors.values()):
            absent = ", ".join((needed or missing)[:4])
            raise InputError(f"{self._bag.path}: it has no {absent}; --driver maps other names")
        return sensors

    def _prepare_comparisons(self) -> Iterator[tuple[str, Comparison]]:
        installed = Definitions()
        for name, port in self.sandbox.outputs.items():
            if not name.endswith(NOT_COMPARED):
                installed.load(kind := type_name(port.kind))
                definition, _ = installed.store.generate_msgdef(kind, ros_version=2)
                today = Topic(name, kind, definition=definition)
                topics = self._bag.topics.get(name, today), today
                tally = Tally(command=name in self.sandbox.commands)
                yield name, Comparison(tally, topics, self._choices.tolerance)

    def _open(self, path: Path, setting: Setting) -> BagWriter:
        joints = flatten(setting.driver.joints, "driver.joints.")
        parameters = {node.path: self._parameters[node.path] | joints for node in self._graph.nodes}
        simulated = bool(self._bag.run and self._bag.run.simulated)
        writer = BagWriter(path, describe_run(self._graph, parameters, simulated=simulated))
        for port in (self._sensors | self.sandbox.outputs).values():
            writer.add_topic(port.ours, port.kind, port.qos)
        return writer

    def _begin(self, group: Sequence[Message]) -> None:
        self._start = self._end = group[0].time
        self.sandbox.set_clocks(self._start)
        for topic, message in self.sandbox.early:
            self._on_output(topic, message)
        self.sandbox.taps.append(self._on_output)
        self.sandbox.connect(partial(self._sense, group))

    def _advance(self, time: int, sense: Callable[[], None]) -> None:
        """Fire the timers that are due before a time, and serve `sense` at it."""
        sandbox = self.sandbox
        if time < self._end - SECOND:
            self._start += time - self._end
            sandbox.set_clocks(time)
            for node in sandbox.nodes.values():
                node.reset()
        elif time < self._end:
            time = self._end
        before, self._end = self._end, time
        while (due := (sandbox.ticks + 1) * TICK_NS) < min(time, before + LONGEST_SILENCE):
            sandbox.tick()
        if due == time:
            sandbox.tick(sense)
        else:
            sandbox.set_clocks(time)
            sense()
            sandbox.settle()

    def _sense(self, group: Sequence[Message]) -> None:
        for message in group:
            name = message.topic.name
            if name in self._sensors and name not in self.sandbox.outputs:
                self._feed(name, self._deserialize(message))
            elif name in self._orders.topics:
                self._orders.follow(message)

    def _note(self, message: Message) -> None:
        """Compare a recorded output. By now the nodes have had their turn to publish the same."""
        name = message.topic.name
        if name not in self._comparisons:
            return
        if message.topic.type == TRANSFORMS and self._has_other_frames(message):
            return
        self._comparisons[name].recorded(self._elapsed, message.data)

    def _has_other_frames(self, message: Message) -> bool:
        """Sensors and nodes share `tf`. Feed what no node has published; say if there was any."""
        name, frames = message.topic.name, self._deserialize(message)
        if frames is None:
            return True
        others = [t for t in frames.transforms if (name, t.child_frame_id) not in self._own_frames]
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
            self._fed[name] = self._fed.get(name, 0) + 1
            if self._writer:
                self._writer.write_message(port.ours, self._now, message)
            self.sandbox.feed(port.private, message)

    def _on_output(self, topic: str, message: Any) -> None:
        name = self._names[topic]
        if hasattr(message, "transforms"):
            self._own_frames.update((name, entry.child_frame_id) for entry in message.transforms)
        if name in self._bag.topics and name in self._comparisons:
            self._comparisons[name].replayed(self._elapsed, serialize_message(message))
        elif name in self._comparisons:
            self._comparisons[name].tally.replayed += 1
        if self._writer:
            self._writer.write_message(self.sandbox.outputs[name].ours, self._now, message)

    @property
    def _now(self) -> int:
        return round(self.sandbox.time * SECOND)

    @property
    def _elapsed(self) -> float:
        return (self._now - self._start) / SECOND
