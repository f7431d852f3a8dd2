"""Print a digest of all that the guard commands in short seeded runs, to check a refactoring.

`python benchmarks/fingerprint.py [RUN ...]`. Two versions of the code that print the same digests
on one machine have sent the same commands, bit for bit.
"""

import hashlib
import sys

from eyehand.graphs import balance, hanoi, juggle, rally, table_tennis, walk
from eyehand.runtime.simulation import Simulation

# Each run's graph, and the simulated seconds after which it is cut short.
RUNS = {
    "table-tennis": (lambda: table_tennis.graph(shots=3), 10.0),
    "rally": (rally.graph, 7.0),
    "balance": (balance.graph, 6.0),
    "balance-ishuro": (lambda: balance.graph("ishuro"), 4.0),
    "walk": (lambda: walk.graph(to=(0.4, 0.1, 20.0), floor="uneven"), 7.0),
    "juggle": (lambda: juggle.graph(balls=2, bounces=8), 20.0),
    "hanoi": (lambda: hanoi.graph(start="AA"), 20.0),
}


def fingerprint(name: str) -> str:
    """Return the digest of one run's commands, and how many there were."""
    build, duration = RUNS[name]
    commands = []

    def note(topic: str, message: object) -> None:
        if topic.endswith(("/joint_trajectory", "/commands")):
            commands.append(repr(message))

    with Simulation(build()) as simulation:
        simulation.taps.append(note)
        simulation.run_for(duration, lambda: simulation.finished)
    digest = hashlib.sha256("".join(commands).encode()).hexdigest()
    return f"{digest[:12]} of {len(commands)} commands"


if __name__ == "__main__":
    for run in sys.argv[1:] or RUNS:
        print(f"{run:<15} {fingerprint(run)}")
