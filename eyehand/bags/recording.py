"""`--record`: every message of a lock-step run, in the order of publication."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from eyehand.bags.run import describe_run
from eyehand.bags.writer import BagWriter
from eyehand.runtime.simulation import Simulation


@contextmanager
def recording(simulation: Simulation, path: Path) -> Iterator[None]:
    """Record at simulated time until the block ends. A run that fails keeps its bag too."""
    run = describe_run(simulation.graph, simulation.parameters, simulated=True)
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
