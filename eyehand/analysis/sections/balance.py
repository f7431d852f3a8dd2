"""Balance: the papers' plots, and their figures by the robot's own sensors."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from eyehand.analysis.findings import FELL, Event, Findings, Table, ending_figures
from eyehand.analysis.section import Section
from eyehand.analysis.sections.walking import AIRBORNE_LOAD_SHARE, SHORTEST_STEP_S
from eyehand.analysis.series import Series
from eyehand.analysis.standing import charts
from eyehand.analysis.standing.push import FoundPush, felt_force, find_push
from eyehand.analysis.standing.signals import FINAL_S, REST_S, Peaks, StanceSignals, fused_pitch
from eyehand.bags.fields import seconds
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z

RESULT_KEYS = (
    "falls",
    "sway_peak_deg",
    "settling_s",
    "foot_torque_peak_nm",
    "zmp_excursion_m",
    "zmp_margin_min_m",
    "zmp_error_final_m",
    "yaw_drift_deg",
    "steps",
)
STROKE_S = 1.1
"""The length of a practice stroke."""
SHOWN_BEFORE_S = 0.3
SHOWN_AFTER_S = 2.5
FALLEN_TILT_RAD = math.radians(20)
FEWEST_SAMPLES = 3
FEWEST_CORNERS = 3


class Balance(Section):
    """Keeps the estimator's view of each tick."""

    tasks = ("balance",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        # Until `finish`, the series and the strokes are timed by their stamps.
        self._wrenches = Series(1 + 12)
        self._floor_force = Series(1 + 2)
        self._centre_of_mass = Series(1 + 2)
        self._pitch_and_rate = Series(1 + 2)
        self._zmp = Series(1 + 2)
        self._applied_force = Series(1 + 2)
        self._stroke_starts: list[float] = []
        self._clock_offset = 0.0
        """What must be added to a stamp to give seconds from the bag's start."""
        self._armed_at: float | None = None
        self._support = np.zeros((0, 2))
        self._fell = False
        self.listen("stance", self._on_stance)
        self.listen("body/odometry", self._on_body)
        self.listen("zmp", self._on_zmp)
        self.listen("truth/push" if self.has("truth/push") else "external_wrench", self._on_push)
        self.listen("support_polygon", self._on_support)
        self.listen("stroke_player/started", self._on_stroke)
        self.listen("safety_guard/armed", self._on_armed)

    def finish(self) -> Findings:
        findings = Findings("Balance", dict.fromkeys(RESULT_KEYS))
        samples = min(len(self._wrenches), len(self._pitch_and_rate), len(self._zmp))
        if samples < FEWEST_SAMPLES or not len(self._support):
            findings.notes.append("The bag holds too little of zmp_estimator's topics for plots.")
            return findings
        centre = (self._support.min(axis=0) + self._support.max(axis=0)) / 2
        support = self._support - centre
        signals = self._signals(centre, findings.notes)
        latest_start = signals.times[-FEWEST_SAMPLES]
        signals = signals.between(min(self._armed_at or -math.inf, latest_start), math.inf)

        strokes = self._strokes()
        findings.events += strokes
        if not strokes:
            self._add_push(findings, signals.times[0])
        disturbances = findings.events
        start = disturbances[0].start - SHOWN_BEFORE_S if disturbances else -math.inf
        signals = signals.between(min(start, latest_start), math.inf)
        findings.figures |= self._figures(signals, support, disturbances)
        findings.figures["steps"] = _count_steps(signals)
        findings.tables.append(_strokes_table(signals, strokes))

        end = strokes[-1].end + SHOWN_AFTER_S if strokes else math.inf
        shown = signals.between(-math.inf, max(end, signals.times[FEWEST_SAMPLES - 1]))
        findings.charts += charts.stance_charts(shown, support, disturbances)
        return findings

    def _signals(self, soles_centre: Array, notes: list[str]) -> StanceSignals:
        stamps = self._wrenches.times
        pitch, pitch_rate = self._pitch_and_rate.at(stamps).T
        if pitch_rate.any():
            pitch = fused_pitch(stamps, pitch, pitch_rate)
        else:
            notes.append("body/odometry has no angular rate, so sway includes the IMU's noise.")
        return StanceSignals(
            times=stamps + self._clock_offset,
            wrenches=self._wrenches.values.reshape(-1, 2, 6),
            pitch=pitch,
            zmp=self._zmp.at(stamps) - soles_centre,
            centre_of_mass=self._centre_of_mass.values,
        )

    def _strokes(self) -> list[Event]:
        starts = [stamp + self._clock_offset for stamp in self._stroke_starts]
        return [
            Event("strokes", start, start + STROKE_S, f"stroke {number}")
            for number, start in enumerate(starts, start=1)
        ]

    def _add_push(self, findings: Findings, since: float) -> None:
        """Add the outside force's chart, and the push if one shows."""
        applied = Series.of(
            self._applied_force.times + self._clock_offset, self._applied_force.values
        )
        felt = Series(1 + 2)
        push: FoundPush | None = None
        times = self._floor_force.times + self._clock_offset
        floor_force = self._floor_force.values[times >= since]
        # Load cells under the soles measure no level force.
        if floor_force.any():
            force, noise = felt_force(floor_force)
            felt = Series.of(times[times >= since], force)
            push = find_push(felt.times, felt.values, noise)
        if len(applied):
            push = find_push(applied.times, applied.values)
        if push:
            findings.figures["push_n"] = push.force
            findings.events.append(Event("push", push.start, push.end, f"{push.force:.3g} N"))
        if len(felt) or len(applied):
            findings.charts.append(charts.push_chart(felt, applied, findings.events))
        else:
            findings.notes.append(
                "A push cannot be shown: the feet measure no level force, and the bag has no "
                "external_wrench."
            )

    def _figures(
        self, signals: StanceSignals, support: Array, disturbances: list[Event]
    ) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "falls": int(self._fell),
            **signals.peaks()._asdict(),
            "zmp_margin_min_m": signals.least_zmp_margin(support),
            **ending_figures(FELL if self._fell else None),
        }
        if disturbances and not self._fell and signals.times[-1] > disturbances[-1].end + FINAL_S:
            figures["settling_s"] = signals.settling_time(since=disturbances[-1].end)
            # For a push the referee takes this error under the force, which is another figure.
            if self._stroke_starts:
                figures["zmp_error_final_m"] = signals.final_zmp_error()
        return figures

    def _on_stance(self, time: float, stance: Any) -> None:
        stamp = seconds(stance.header.stamp)
        self._clock_offset = time - stamp
        force_x, force_y, *_ = stance.ground.tolist()
        centre_x, centre_y, _ = stance.centre_of_mass.tolist()
        wrenches = stance.wrenches.tolist()
        if math.isfinite(sum([force_x, force_y, centre_x, centre_y, *wrenches])):
            self._wrenches.add(stamp, *wrenches)
            self._floor_force.add(stamp, force_x, force_y)
            self._centre_of_mass.add(stamp, centre_x, centre_y)

    def _on_body(self, _: float, odometry: Any) -> None:
        turn = odometry.pose.pose.orientation
        pitch = math.asin(2 * (turn.w * turn.y - turn.x * turn.z))
        tilt = math.acos(1 - 2 * (turn.x * turn.x + turn.y * turn.y))
        pitch_rate = odometry.twist.twist.angular.y
        if math.isfinite(pitch + pitch_rate):
            self._pitch_and_rate.add(seconds(odometry.header.stamp), pitch, pitch_rate)
            self._fell |= tilt > FALLEN_TILT_RAD

    def _on_zmp(self, _: float, zmp: Any) -> None:
        self._zmp.add(seconds(zmp.header.stamp), zmp.point.x, zmp.point.y)

    def _on_push(self, _: float, push: Any) -> None:
        force = push.wrench.force
        if math.isfinite(force.x + force.y):
            self._applied_force.add(seconds(push.header.stamp), force.x, force.y)

    def _on_stroke(self, _: float, start: Any) -> None:
        self._stroke_starts.append(seconds(start))

    def _on_support(self, _: float, support: Any) -> None:
        """Keep the polygon of both soles, from before anything disturbs the robot."""
        if len(self._support) and self._armed_at is not None:
            return
        corners = np.array([[point.x, point.y] for point in support.polygon.points])
        if len(corners) >= FEWEST_CORNERS and np.isfinite(corners).all():
            self._support = corners

    def _on_armed(self, time: float, armed: Any) -> None:
        if armed.data and self._armed_at is None:
            self._armed_at = time


def _count_steps(signals: StanceSignals) -> int:
    """Count the times that a foot took load again after long enough without."""
    loads = signals.wrenches[:, :, FORCE_Z]
    loaded = loads > AIRBORNE_LOAD_SHARE * np.abs(loads.sum(axis=1, keepdims=True))
    steps = 0
    for foot in loaded.T:
        samples = np.flatnonzero(foot)
        lifted = np.diff(samples) > 1  # and not just a gap in the bag
        steps += int(np.sum(lifted & (np.diff(signals.times[samples]) > SHORTEST_STEP_S)))
    return steps


def _strokes_table(signals: StanceSignals, strokes: list[Event]) -> Table:
    """Return the peaks from the rest before each stroke until the next begins."""
    starts = [stroke.start for stroke in strokes]
    rows = []
    for number, (start, next_start) in enumerate(pairwise([*starts, math.inf]), start=1):
        of_stroke = signals.between(start - REST_S, next_start)
        if len(of_stroke.times):
            rows.append([number, start, *of_stroke.peaks()])
    return Table("strokes", ("stroke", "time_s", *Peaks._fields), rows)


SECTION = Balance
