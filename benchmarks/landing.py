"""What a return's landing error is made of, under any conditions.

Usage: python benchmarks/landing.py SHOTS.csv [--seed N] [--shots N] [--conditions NAME]

At each hit, the planner's idea of the ball, the paddle's facing, its velocity and the rubber is
replaced by the truth, one after the other. Each replacement moves the landing by that error's cost.
The means partly cancel, because the planner has learned to aim against them; the scatter does not.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import eyehand
from eyehand_core.arrays import Array
from eyehand_core.ball import impact
from eyehand_sim.ball import POSITION, RADIUS
from eyehand_sim.table_tennis import court
from paddle_mpc.stroke.aim import fly_to_landing

CAUSES = ("the ball's estimate", "the paddle's facing", "the paddle's velocity", "the rubber")


def costs(ball: Array, table: court.Court, planner: Any) -> Array:
    """Return how far each of `CAUSES` moves the landing, in x and y, of a ball about to be hit."""
    blade = table.obstacles[court.FIXED_OBSTACLES]
    normal = blade[court.ROTATION : court.TURNING].reshape(3, 3)[:, 2]
    lever = ball[POSITION] - blade[court.CENTRE : court.ROTATION]
    turning, velocity = blade[court.TURNING : court.HALF_SIZE].reshape(2, 3)
    truths = (
        ball,
        normal * np.sign(normal[0]),
        velocity + np.cross(turning, lever),
        table._surfaces[court.FIXED_OBSTACLES],
    )
    stroke = planner._return.stroke
    rubber = planner.player.rubber.surface
    beliefs = (stroke.ball, stroke.contact.normal, stroke.contact.velocity, rubber)
    landings = []
    for replaced in range(len(CAUSES) + 1):
        *contact, surface = truths[:replaced] + beliefs[replaced:]
        leaving = impact(*contact, *surface, RADIUS)
        landings.append(fly_to_landing(leaving, 1, planner._return.shot.flight.coefficients)[:2])
    return np.diff(landings, axis=0)


def main() -> None:
    """Play, and print each cause's mean and scatter."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shots_file", type=Path)
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--shots", type=int, default=25)
    parser.add_argument("--conditions", default="lab")
    parser.add_argument("--calibration", type=Path, help="a folder, which a second run reuses")
    hits = []
    with eyehand.simulate("table-tennis", **vars(parser.parse_args())) as simulation:
        simulator = simulation.simulator
        planner = simulation.nodes["stroke_planner"].planner
        follow = simulator.court.follow

        def follow_and_note(ball: Array) -> int:
            before = ball.copy()
            event: int = follow(ball)
            if event == court.PADDLE and ball is simulator.ball and planner._return:
                hits.append(costs(before, simulator.court, planner))
            return event

        simulator.court.follow = follow_and_note
        simulation.complete()
        result = simulation.result()
    print({key: value for key, value in result.items() if key not in ("drawn", "calibration")})
    means = np.linalg.norm(np.nanmean(hits, axis=0), axis=1)
    scatters = np.linalg.norm(np.nanstd(hits, axis=0), axis=1)
    for cause, mean, scatter in zip(CAUSES, means, scatters, strict=True):
        print(f"{cause:<24}mean {100 * mean:4.1f} cm, scatter {100 * scatter:4.1f} cm")


if __name__ == "__main__":
    main()
