"""Which shots an arm covers, as a picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from eyehand_core.ball import BallModel
from eyehand_core.files import atomic_write
from paddle_mpc.placement.search import Coverage
from paddle_mpc.stroke.flight import PredictedFlight

TABLE_COLOUR = "#dbe6f3"


def draw_coverage(
    name: str, coverage: Coverage, flights: Sequence[PredictedFlight], table: BallModel, path: Path
) -> None:
    """Draw each shot's bounce from above, and where and when it leaves the table from behind."""
    end_line = -table.table_length / 2
    half_width = table.table_width / 2
    bounces = np.array([flight.bounce_points[0] for flight in flights])
    nearest = [np.argmin(np.abs(flight.states[:, 0] - end_line)) for flight in flights]
    passing = np.array([each.states[i, :3] for each, i in zip(flights, nearest, strict=True)])
    times = np.array([each.times[i] for each, i in zip(flights, nearest, strict=True)])

    page = Figure(figsize=(11, 4.6), layout="constrained")
    above, behind = page.subplots(1, 2)
    above.add_patch(Rectangle((end_line, -half_width), -end_line, 2 * half_width, fc=TABLE_COLOUR))
    behind.axvspan(-half_width, half_width, color=TABLE_COLOUR)
    covered = coverage.covered
    for shown, style, label in ((covered, "C0.", "covered"), (~covered, "C3x", "not covered")):
        above.plot(*bounces[shown].T, style, markersize=4, label=label)
        behind.plot(passing[shown, 1], times[shown], style, markersize=4)
    above.plot(*coverage.placement.profile.stance[:2], "ks", markersize=9, label="base")
    above.plot(*coverage.paddle[:2], "ko", markersize=9, fillstyle="none", label="waiting paddle")
    above.set(title="Bounces, from above", xlabel="x (m)", ylabel="y (m)", aspect="equal")
    behind.set(title="At the end line", xlabel="y (m)", ylabel="Time since the far hit (s)")
    behind.invert_xaxis()
    page.legend(loc="outside lower center", ncols=4)
    title = f"{name}: {covered.sum()} of {len(covered)} shots covered ({covered.mean():.0%})"
    page.suptitle(title, parse_math=False)
    with atomic_write(path) as draft:
        page.savefig(draft, format=path.suffix.lower().removeprefix("."))
