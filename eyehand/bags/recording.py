"""`--record`: every message of a simulation; in lock-step, in the order of publication."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from eyehand.bags.run import RunRecord, describe_run
from eyehand.bags.writer import BagWriter
from eyehand.launching.plan import Process
from eyehand.runtime.children import QUIETLY, Children
from eyehand.runtime.simulation import Simulation

RECORDER = "recorder"
# Seconds of the wall clock for the recorder to close its bag.
CLOSING_PATIENCE = 600.0


@contextmanager
def recording(simulation: Simulation, path: Path) -> Iterator[None]:
    """Record at simulated time until the block ends. A run that fails keeps its bag too."""
    run = describe_run(simulation.graph, simulation.parameters, simulated=True)
    if simulation.children:
        with _recorder(simulation, simulation.children, path, run):
            yield
        return
    run = msgspec.structs.replace(run, lock_step=True)
    with closing(BagWriter(path, run)) as bag:
        for node in simulation.nodes.values():
            for outlet in node.outlets:
                bag.add_topic(outlet.topic, outlet.publisher.msg_type, outlet.publisher.qos_profile)

        def record(topic: str, message: Any) -> None:
            bag.write_message(topic, round(simulation.time * 1e9), message)

        for topic, message in simulation.early:
            record(topic, message)
        simulation.taps.append(record)
        try:
            yield
        finally:
            simulation.taps.remove(record)
        bag.note("result", json.dumps(simulation.result()))


@contextmanager
def _recorder(
    simulation: Simulation, children: Children, path: Path, run: RunRecord
) -> Iterator[None]:
    """Record a free run from a process of its own, as `record:=` does."""
    result_file = children.folder / "result.json"
    settings = {
        "bag": str(path),
        "run": msgspec.json.encode(run).decode(),
        "result_file": str(result_file),
        "use_sim_time": True,
    }
    parameters = Process(RECORDER, "", settings, {}).write_parameters(children.folder)
    children.start(RECORDER, RECORDER, [*QUIETLY, "--params-file", str(parameters)])

    def is_listening() -> bool:
        listeners = simulation.simulator.get_subscriptions_info_by_topic("truth/conditions")
        return any(RECORDER in listener.node_name for listener in listeners)

    children.wait_until(is_listening)
    try:
        yield
        result_file.write_text(json.dumps(simulation.result()), encoding="utf-8")
    finally:
        children.stop(RECORDER, CLOSING_PATIENCE)
