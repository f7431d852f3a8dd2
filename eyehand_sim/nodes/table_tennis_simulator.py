"""One robot against a launcher."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from eyehand_msgs.msg import ShotReport, ShotRequest, ShotResult

from eyehand_core.geometry import WORLD
from eyehand_core.ros.base import LATCHED, Wiring
from eyehand_core.ros.convert import set_seconds, set_vector
from eyehand_core.settings import within
from eyehand_sim.nodes.match import MatchSettings, MatchSimulator
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.table_tennis.court import HEIGHT
from eyehand_sim.table_tennis.launchers import launched_shots, read_shots
from eyehand_sim.table_tennis.playability import require_playable
from eyehand_sim.table_tennis.rules import NEAR
from eyehand_sim.table_tennis.shot_scores import AskedShot
from eyehand_sim.table_tennis.shots_referee import ShotsReferee, ShotVerdict

_OnTable = Annotated[float, within(-1.5, 1.5, "m")]


@dataclass(frozen=True)
class TableTennisSettings(MatchSettings):
    """The simulator's parameters."""

    shots: Annotated[int, within(0, 1_000_000_000)] = 0
    """How many shots to play; with 0, the whole file or without end."""
    shots_file: str = ""
    """Ball states to send in turn; the built-in launcher if empty."""
    serves: bool = False
    """Whether the file's rows are serves."""
    target: tuple[_OnTable, _OnTable] = (0.8, 0.0)
    """The point (x, y) from which landing errors are measured. A numbered shot has its own."""


class TableTennisSimulator(MatchSimulator[TableTennisSettings]):
    """Sends shots while the robot says that it is `playing`, or gives it a ball to serve."""

    Parameters = TableTennisSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        recorded = read_shots(Path(settings.shots_file)) if settings.shots_file else None
        self.set_up({NEAR: ""})
        if recorded is None:
            source = launched_shots(self.court, self.generator())
        else:
            path = Path(settings.shots_file)
            require_playable(self.court, recorded, path, serves=settings.serves)
            source = iter(recorded)
        self.referee = ShotsReferee(
            self.court, source, settings.shots, np.array(settings.target), serves=settings.serves
        )
        self._verdicts = self.advertise(ShotReport, "truth/shots")
        self.subscribe(ShotRequest, "upcoming_shot", self._on_upcoming, LATCHED)
        self.subscribe(ShotResult, "shot_results", self._on_result)

    @property
    def ball_referee(self) -> ShotsReferee:
        return self.referee

    @property
    def serve_is_due(self) -> bool:
        return self.referee.awaits_serve

    def after_tick(self) -> None:
        super().after_tick()
        playing = self.ends[0].playing and not self.falls and not self.practising
        self.referee.tick(self.time, playing=playing)
        self.finish_after_play(over=self.referee.finished)
        while self.referee.verdicts:
            self._publish_verdict(self.referee.verdicts.pop(0))
        for row, reason in self.referee.skips:
            self.get_logger().warning(f"skipped the shot in row {row}: {reason}")
        self.referee.skips.clear()

    def progress(self) -> str:
        returns = self.referee.returns
        return f"{returns} of {returns + self.referee.misses.total()} shots returned"

    def result(self) -> dict[str, Any]:
        return {**self.referee.result(), "falls": self.falls, **self.footwork_result()}

    def _asked(self, request: ShotRequest) -> AskedShot:
        x, y = request.target.tolist() if request.id else self.settings.target
        return AskedShot((x, y), request.serve, request.id)

    def _on_upcoming(self, request: ShotRequest) -> None:
        self.referee.upcoming = self._asked(request)

    def _on_result(self, result: ShotResult) -> None:
        report = result.report
        if result.asked.serve and report.shot and report.outcome == ShotReport.LET_GO:
            self.referee.note_no_serve(self._asked(result.asked))

    def _publish_verdict(self, verdict: ShotVerdict) -> None:
        shot, cause, landing, target = verdict
        report = ShotReport(shot=shot, reason=cause)
        report.outcome = ShotReport.MISSED if landing is None else ShotReport.RETURNED
        report.header.frame_id = WORLD
        set_seconds(report.header.stamp, self.time)
        set_vector(report.target, np.array([*target, HEIGHT]))
        point = np.full(3, np.nan) if landing is None else np.append(landing, HEIGHT)
        set_vector(report.landing, point)
        self._verdicts.publish(report)


def main() -> None:
    """Run the node."""
    simulate(TableTennisSimulator)
