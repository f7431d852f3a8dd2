"""The detector against the simulator's truth, while the robot plays from rendered frames.

python benchmarks/detection.py SHOTS.csv [SHOTS [SEED]]
"""

import math
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from eyehand.graphs.table_tennis import graph
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.ros.convert import seconds
from eyehand_sim.cameras.capture import Pixel, SimulatedCameras

ON_THE_BALL = 4.0  # px
LOWEST_IN_PLAY = 0.7  # m


class Judge:
    """Notes the true pixels of each frame, and compares the candidates with them."""

    def __init__(self, cameras: SimulatedCameras) -> None:
        self.errors: dict[str, list[float]] = defaultdict(list)
        self.strays: dict[str, list[int]] = defaultdict(list)
        self._truth: dict[float, dict[str, Pixel | None]] = {}
        capture = cameras.capture

        def capture_and_note(time: float, data: Any, ball: Any) -> Any:
            if ball and ball[0][2] > LOWEST_IN_PLAY:
                self._truth[round(time, 4)] = cameras.true_pixels(data, ball[0])
            return capture(time, data, ball)

        cameras.capture = capture_and_note  # type: ignore[method-assign]

    def hear(self, topic: str, message: Any) -> None:
        """Judge a message, if it holds candidates."""
        camera, _, kind = topic.strip("/").rpartition("/")
        if kind != "candidates":
            return
        truth = self._truth.get(round(seconds(message.header.stamp), 4), {}).get(camera)
        if truth:
            misses = [math.dist(truth, pixel) for pixel in zip(message.u, message.v, strict=True)]
            self.errors[camera].append(min(misses, default=math.inf))
            self.strays[camera].append(sum(miss > ON_THE_BALL for miss in misses))


def main(shots_file: str, shots: str = "20", seed: str = "100") -> None:
    """Play, and print the referee's result and each camera's figures."""
    play = graph(shots=int(shots), shots_file=Path(shots_file), camera="images")
    with Simulation(seeded(play, int(seed))) as simulation:
        judge = Judge(simulation.simulator.ends[0].cameras.cameras)
        simulation.taps.append(judge.hear)
        simulation.run_for(math.inf, lambda: simulation.finished)
        print(simulation.result())
    for camera, errors in sorted(judge.errors.items()):
        found = [error for error in errors if error <= ON_THE_BALL]
        print(
            f"{camera}: ball in view in {len(errors)} frames, found in "
            f"{len(found) / len(errors):.1%}; error median {np.median(found):.2f} px, "
            f"p99 {np.percentile(found, 99):.2f} px; "
            f"{np.mean(judge.strays[camera]):.3f} false candidates a frame"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
