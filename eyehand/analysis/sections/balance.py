"""Balance: the papers' plots, and their figures by the robot's own sensors."""

import io
import math
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from eyehand.analysis.findings import Event, Findings, Picture, Table
from eyehand.analysis.section import Section
from eyehand.analysis.series import Series
from eyehand.bags.fields import seconds, xyzw
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK

RESULTS = (
    *("falls", "sway_peak_deg", "settling_s", "foot_torque_peak_nm", "zmp_excursion_m"),
    *("zmp_margin_min_m", "zmp_error_final_m", "yaw_drift_deg"),
)
# Seconds: shown around the strokes, of rest before them, of a stroke, and for a final value.
BEFORE, AFTER, REST, STROKE, FINAL = 0.3, 2.5, 0.2, 1.1, 1.0
# The sensors' noise is as large as these bands, so they are applied to a mean over some ticks.
SETTLED_PITCH, SETTLED_CENTRE, SMOOTHED_TICKS = math.radians(0.05), 0.001, 15
FALLEN_PITCH = math.radians(20)
TORQUE_Y = [4, 10]
WRENCHES, CENTRE, PITCH, ZMP = slice(0, 12), slice(12, 14), 14, slice(15, 17)


class Balance(Section):
    """Keeps the estimator's view of each tick."""

    tasks = ("balance",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._stances, self._poses, self._zmps, self._pushes = map(Series, (15, 3, 3, 2))
        self._strokes: list[float] = []
        self._support = np.zeros((0, 2))
        self._armed: float | None = None
        self._offset = 0.0
        self.listen("stance", self._on_stance)
        self.listen("body/odometry", self._on_body)
        self.listen("zmp", lambda _, m: self._zmps.add(_time(m), m.point.x, m.point.y))
        self.listen("external_wrench", lambda _, m: self._pushes.add(_time(m), m.wrench.force.x))
        self.listen("support_polygon", self._on_support)
        self.listen("stroke_player/started", lambda _, m: self._strokes.append(seconds(m)))
        self.listen("safety_guard/armed", self._on_armed)

    def finish(self) -> Findings:
        found = Findings("Balance", dict.fromkeys(RESULTS))
        stances, poses, zmps = self._stances.rows, self._poses.rows, self._zmps.rows
        if min(map(len, (stances, poses, zmps, self._support))) < 3:
            found.notes.append("The bag holds too little of zmp_estimator's topics for the plots.")
            return found
        times = stances[:, 0]
        start = self._strokes[0] if self._strokes else max(self._armed or 0.0, times[0]) + BEFORE
        others = [_resampled(times, poses, 1), *(_resampled(times, zmps, axis) for axis in (1, 2))]
        kept = times >= min(start - BEFORE, times[-3])
        times, signals = times[kept], np.column_stack([stances[:, 1:], *others])[kept]
        signals[:, ZMP] -= (centre := (self._support.min(axis=0) + self._support.max(axis=0)) / 2)
        fell = bool(poses[:, 2].max() > FALLEN_PITCH)
        found.figures |= self._figures(times, signals, self._support - centre, fell=fell)
        found.charts += self._pictures(times - start, signals, start, fell=fell)
        ends = [*self._strokes[1:], math.inf]
        rows = []
        for number, (begin, end) in enumerate(zip(self._strokes, ends, strict=False), start=1):
            if len(own := signals[slice(*np.searchsorted(times, [begin - REST, end]))]):
                time = begin + self._offset
                rows.append([number, time, *_peaks(own)])
                found.events.append(Event("strokes", time, time + STROKE, f"stroke {number}"))
        columns = ("stroke", "time_s", "sway_peak_deg", "foot_torque_peak_nm", "zmp_excursion_m")
        found.tables.append(Table("strokes", columns, rows))
        return found

    def _figures(self, times: Array, signals: Array, hull: Array, *, fell: bool) -> dict[str, Any]:
        names = "sway_peak_deg", "foot_torque_peak_nm", "zmp_excursion_m"
        figures: dict[str, Any] = dict(zip(names, _peaks(signals), strict=True))
        edges = np.roll(hull, -1, axis=0) - hull
        inward = edges[:, ::-1] * [-1, 1] / np.linalg.norm(edges, axis=1, keepdims=True)
        inward *= -np.sign(np.sum(inward * hull, axis=1, keepdims=True))
        margins = (signals[:, ZMP] @ inward.T).min(axis=0) - np.sum(inward * hull, axis=1)
        figures |= {"falls": int(fell), "zmp_margin_min_m": float(margins.min())}
        if self._strokes and not fell and times[-1] > self._strokes[-1] + STROKE + FINAL:
            final, end = times > times[-1] - FINAL, self._strokes[-1] + STROKE
            errors = signals[:, CENTRE.start : PITCH + 1]
            errors = uniform_filter1d(errors - errors[final].mean(axis=0), SMOOTHED_TICKS, axis=0)
            astray = (abs(errors[:, 2]) > SETTLED_PITCH) | (
                np.hypot(*errors.T[:2]) > SETTLED_CENTRE
            )
            settled = times[astray].max(initial=end) - end
            figures["settling_s"] = None if astray[final].any() else round(float(settled), 2)
            figures["zmp_error_final_m"] = float(np.hypot(*signals[final, ZMP].mean(axis=0)))
        return figures

    def _pictures(self, times: Array, signals: Array, start: float, *, fell: bool) -> list[Picture]:
        from eyehand.analysis import balance_figures as papers

        strokes = [stroke - start for stroke in self._strokes]
        shown = times < (strokes[-1] + STROKE + AFTER if strokes else math.inf)
        times, signals, pushes = times[shown], signals[shown], self._pushes.rows
        size = papers.CM_PER_M * np.ptp(self._support, axis=0)
        feet = self.setting.robot and self.setting.robot.sections.get("feet")
        width = papers.CM_PER_M * feet["size"][1] if feet else size[1] / 2
        run = papers.BalanceTrace(
            times=times,
            wrenches=signals[:, WRENCHES].reshape(-1, 2, 6),
            pitch_deg=np.degrees(signals[:, PITCH] - _at_rest(signals)[PITCH]),
            zmp=papers.CM_PER_M * signals[:, ZMP],
            centre_of_mass=papers.CM_PER_M * signals[:, CENTRE],
            push=_resampled(times + start, pushes, 1) if len(pushes) else None,
            soles=np.outer([1, -1], [0.0, size[1] - width]) / 2,
            sole_size=np.array([size[0], width]),
            fell=fell,
            strokes=strokes,
        )
        law = self.parameter("balance_controller", "controller", "full")
        runs = {law if law in papers.CONTROLLER_COLOURS else "full": run}
        drawings = {
            "The floor's load on each foot, as measured": lambda t: papers.foot_loads(runs, t),
            "Pitch and ZMP, as estimated": lambda t: papers.sway(runs, t),
            "ZMP and centre of mass (dashed: the soles' edges)": lambda t: papers.push_responses(
                [runs], t
            ),
        }
        return [Picture(title, _png(draw(title))) for title, draw in drawings.items()]

    def _on_stance(self, time: float, stance: Any) -> None:
        self._offset = time - _time(stance)
        if math.isfinite(stance.wrenches.sum() + stance.centre_of_mass.sum()):
            self._stances.add(_time(stance), *stance.wrenches.tolist(), *stance.centre_of_mass[:2])

    def _on_body(self, _: float, odometry: Any) -> None:
        x, y, z, w = xyzw(odometry.pose.pose.orientation).tolist()
        pitch, tilt = math.asin(2 * (w * y - x * z)), math.acos(1 - 2 * (x * x + y * y))
        if math.isfinite(pitch):
            self._poses.add(_time(odometry), pitch, tilt)

    def _on_support(self, _: float, support: Any) -> None:
        """Keep the polygon of both soles, from before anything disturbs the robot."""
        if len(support.polygon.points) > 2 and not (len(self._support) and self._armed):
            corners = np.array([[point.x, point.y] for point in support.polygon.points])
            self._support = corners if np.isfinite(corners).all() else self._support

    def _on_armed(self, time: float, armed: Any) -> None:
        if armed.data and self._armed is None:
            self._armed = time - self._offset


def _time(message: Any) -> float:
    return seconds(message.header.stamp)


def _resampled(times: Array, rows: Array, column: int) -> Array:
    return np.interp(times, rows[:, 0], rows[:, column])


def _at_rest(signals: Array) -> Array:
    return signals[: round(REST / TICK)].mean(axis=0)


def _peaks(signals: Array) -> tuple[float, float, float]:
    """Return the largest changes from rest: of pitch, of the summed torque, and of the ZMP."""
    changes = signals[:, [PITCH, *TORQUE_Y, ZMP.start, ZMP.start + 1]]
    pitch, left, right, x, y = (changes - _at_rest(changes)).T
    return (
        math.degrees(abs(pitch).max()),
        float(abs(left + right).max()),
        float(np.hypot(x, y).max()),
    )


def _png(figure: Any) -> bytes:
    output = io.BytesIO()
    figure.savefig(output, format="png", dpi=120)
    return output.getvalue()


SECTION = Balance
