"""Following one robot's topics through a bag, and judging each ball soon after it has come.

Only the last seconds of the bag are held, so memory does not grow with its length.
"""

import math
from bisect import bisect_right
from typing import Any, NamedTuple

import numpy as np

from eyehand.analysis.section import Section, stamp_of
from eyehand.analysis.shots.approaches import Approach, Approaches
from eyehand.analysis.shots.flight import Sample
from eyehand.analysis.shots.hindsight import AnalysedShot, Hindsight, Outcome
from eyehand.analysis.shots.paddle import PaddleKinematics
from eyehand.analysis.shots.unseen import SHORTEST_GLIMPSE_S, glimpses, untracked_shots
from eyehand.analysis.window import MessageWindow
from eyehand.bags.fields import MALFORMED, seconds, xyz
from eyehand.bags.reader import Message
from eyehand_core.ball import BallModel

LONGEST_UNSEEN_S = 0.025
"""A track that has gone unseen for longer is a prediction, and no measurement."""
# The highest rates that the windows provide for.
DRIVER_RATE_HZ = 4000
CAMERA_RATE_HZ = 1000
NODE_RATE_HZ = 250
CLOCK_JUMP_S = 0.5
"""Stamps that go back this far have started again."""
JUDGING_PERIOD_S = 0.5
"""Between looks at the body's tilt and at the balls whose play is over."""
SEARCH_PERIOD_S = 4.0
"""Between searches of the cameras' detections while no ball is tracked."""
FALLEN_TILT_RAD = math.radians(35)
NOTHING_LEARNED = np.zeros(5)
"""The corrections to the ball model that a true state comes with."""


class TimedShot(NamedTuple):
    """A shot, and what must be added to its stamps to give seconds from the bag's start."""

    shot: AnalysedShot
    clock_offset: float

    @property
    def start(self) -> float:
        return self.shot.start + self.clock_offset

    @property
    def time(self) -> float:
        return self.shot.time + self.clock_offset


class BallFollower:
    """Subscribes through a section to what tells of its robot's shots."""

    def __init__(self, section: Section, table: BallModel) -> None:
        self.fell = False
        self.tracked_any = False
        """Whether any ball was tracked, whichever way it flew."""
        self.cut_short = 0
        """The legal balls that were still on their way when play or the bag ended."""
        self._section = section
        self._windows: list[MessageWindow] = []
        self._shots: list[TimedShot] = []
        self._glimpse_times: list[float] = []
        """In seconds from the bag's start."""
        self._clock_offset = 0.0
        # The rest of the times are stamps.
        self._now = -math.inf
        self._judged_at = -math.inf
        self._searched_until = -math.inf
        self._switch_times = [-math.inf]
        self._playing = [True]
        """Whether the robot was playing from each of `_switch_times` on."""

        self._has_truth = section.has("truth/ball") and section.has("truth/shots")
        self._tracked = Approaches(table.table_height)
        self._balls = Approaches(table.table_height) if self._has_truth else self._tracked
        if self._has_truth:
            section.listen("truth/ball", self._on_truth)
        if section.has("ball/tracks"):
            section.listen("ball/tracks", self._on_tracks)
        else:
            section.listen("ball/prediction", self._on_prediction)

        self._body = self._window("body/odometry")
        self.paddle = self._paddle_kinematics()
        self._hindsight = Hindsight(
            table,
            self._balls,
            self._tracked,
            predictions=self._window("ball/prediction"),
            strikes=self._window("strike"),
            reports=self._window("shots"),
            verdicts=self._window("truth/shots"),
            paddle=self.paddle,
        )
        self._cameras = [] if self._has_truth else self._camera_windows()
        clock_topic = "joint_states" if section.has("joint_states") else "ball/tracks"
        section.listen_raw(clock_topic, self._on_tick)
        section.listen("playing", self._on_playing)

    def finish(self) -> list[TimedShot]:
        """Judge the last balls, and return all in the order in which they came."""
        self._catch_up(math.inf)
        shots = list(self._shots)
        if not self._has_truth:
            spans = [(timed.start, timed.time) for timed in shots]
            shots += [TimedShot(shot, 0.0) for shot in untracked_shots(spans, self._glimpse_times)]
        return sorted(shots, key=lambda timed: timed.start)

    def _window(self, topic: str, rate: int = NODE_RATE_HZ) -> MessageWindow:
        window = MessageWindow(self._section.bag, rate)
        self._windows.append(window)
        self._section.listen_raw(topic, window.add)
        return window

    def _camera_windows(self) -> list[MessageWindow]:
        return [
            self._window(topic, CAMERA_RATE_HZ)
            for topic in self._section.bag.topics
            if topic.startswith(f"/{self._section.namespace}") and topic.endswith("/candidates")
        ]

    def _paddle_kinematics(self) -> PaddleKinematics | None:
        setting = self._section.setting
        if not setting.robot:
            return None
        joints = self._window("joint_states", DRIVER_RATE_HZ)
        reference = self._window("reference/stroke_planner")
        corrections = self._window("body/correction")
        return PaddleKinematics(
            setting.robot, setting.driver, joints, reference, self._body, corrections
        )

    def _on_playing(self, _: float, message: Any) -> None:
        self._switch_times.append(self._now)
        self._playing.append(message.data)

    def _on_truth(self, _: float, odometry: Any) -> None:
        stamp = seconds(odometry.header.stamp)
        twist = odometry.twist.twist
        parts = odometry.pose.pose.position, twist.linear, twist.angular
        state = np.concatenate([xyz(part) for part in parts])
        self._balls.add(Sample(stamp, stamp, state, NOTHING_LEARNED))

    def _on_tracks(self, _: float, tracks: Any) -> None:
        for ball in tracks.balls:
            self._add_tracked(seconds(tracks.header.stamp), ball)

    def _on_prediction(self, _: float, prediction: Any) -> None:
        self._add_tracked(seconds(prediction.header.stamp), prediction.ball)

    def _add_tracked(self, stamp: float, ball: Any) -> None:
        if ball.unseen_for < LONGEST_UNSEEN_S and not ball.carried:
            state = np.concatenate([ball.position, ball.velocity, ball.spin], dtype=float)
            if np.isfinite(state).all():
                self.tracked_any = True
                self._search_cameras(stamp)
                self._searched_until = stamp
                learned = ball.coefficients.astype(float)
                self._tracked.add(Sample(stamp, max(self._now, stamp), state, learned))

    def _on_tick(self, message: Message) -> None:
        now = stamp_of(message)
        if now < self._now - CLOCK_JUMP_S:
            self._start_again()
        self._now = now
        if not self._judged_at <= now < self._judged_at + JUDGING_PERIOD_S:
            self._judged_at = now
            self._clock_offset = self._section.elapsed(message) - now
            self._searched_until = min(self._searched_until, now)
            self._catch_up(now)

    def _start_again(self) -> None:
        """Judge what is left from before a jump of the clock, and forget the rest."""
        self._catch_up(math.inf)
        self._tracked.samples.clear()
        self._balls.samples.clear()
        for window in self._windows:
            window.clear()
        self._switch_times = [-math.inf]
        self._playing = self._playing[-1:]

    def _catch_up(self, until: float) -> None:
        """Judge the balls whose play is over by a stamp; with infinity, all."""
        if self._now > self._searched_until + SEARCH_PERIOD_S or until == math.inf:
            self._search_cameras(self._now)
            # A glimpse that has only just begun is left to the next search.
            self._searched_until = self._now - 2 * SHORTEST_GLIMPSE_S
        self._check_tilt()
        if self._has_truth:
            self._tracked.open.clear()
        for approach, next_start in self._balls.over(until):
            if self._was_playing(approach[0].known_at):
                self._judge(approach, next_start)

    def _judge(self, approach: Approach, next_start: float) -> None:
        try:
            shot = self._hindsight.judge(approach, next_start)
        except MALFORMED:
            time = approach[0].time + self._clock_offset
            loss = f"the ball at {time:.1f} s is left out: its data is malformed"
            self._section.bag.complain(loss)
            return
        has_arrived = shot.time < self._now
        if has_arrived and (not shot.cause or self._was_playing(shot.time)):
            self._shots.append(TimedShot(shot, self._clock_offset))
        elif shot.outcome is not Outcome.ILLEGAL:
            self.cut_short += 1

    def _check_tilt(self) -> None:
        found = self._body.latest(self._now, JUDGING_PERIOD_S)
        robot = self._section.setting.robot
        bolted = robot and not robot.profile.floating_base
        if found and not bolted:
            turn = found.message.pose.pose.orientation
            cosine_of_tilt = 1 - 2 * (turn.x * turn.x + turn.y * turn.y)
            self.fell |= cosine_of_tilt < math.cos(FALLEN_TILT_RAD)

    def _search_cameras(self, until: float) -> None:
        """Look for glimpses of a ball in the cameras' detections since the last tracked one."""
        if until <= self._searched_until + SHORTEST_GLIMPSE_S:
            return
        for camera in self._cameras:
            for stamp in glimpses(camera, self._searched_until, until):
                if self._was_playing(stamp):
                    self._glimpse_times.append(stamp + self._clock_offset)

    def _was_playing(self, stamp: float) -> bool:
        return self._playing[bisect_right(self._switch_times, stamp) - 1]
