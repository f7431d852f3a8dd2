"""The umpire, on what the real tracker makes of simulated points, against the referee."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from eyehand_core.ball import BallModel
from eyehand_core.scoring import End, GamePhase, GameScore
from eyehand_sim.ball import fly
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.launchers import human_return, human_serves
from eyehand_sim.table_tennis.match_state import MatchPhase
from eyehand_sim.table_tennis.point_referee import PointReferee
from stereo_vision.track.belief import Mounting
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.tracker import MultiBallTracker, TrackerSettings
from stereo_vision.umpire.point import TrackedPoint
from stereo_vision.umpire.scorer import Scorer
from stereo_vision.umpire.sighting import Sighting, sightings_of

MODEL = BallModel()
FRAME_STEPS = 10
NOISE_M = 0.003
GOOD_SERVE = np.array([1.45, 0.0, 1.0, -4.8, 0.0, -1.9, 0.0, 0.0, 0.0])
TOSS = np.array([1.5, 0.0, 1.0, 0.0, 0.0, 2.5, 0.0, 0.0, 0.0])


def seen_from(end):
    """The factors that turn a ball from the far end into one from `end`."""
    return np.tile([end, end, 1.0], 3)


class Watched:
    """A table, a tracker that is given noisy positions, and the scorer behind it."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.table = Court(self.random, [])
        self.tracker = MultiBallTracker(MODEL, [Mounting()], TrackerSettings())
        self.scorer = Scorer(MODEL, End.NEAR)
        self.time = 0.0

    def show(self, *balls):
        self.time += FRAME_STEPS / 1000
        points = np.reshape([self.random.normal(ball[:3], NOISE_M) for ball in balls], (-1, 3))
        self.tracker.update(SensorFrame(self.time, 0, np.eye(4), points, np.full(3, NOISE_M)))
        states = [
            SimpleNamespace(
                id=track.id,
                position=track.belief.mean[:3],
                velocity=track.belief.mean[3:6],
                spin=track.belief.mean[6:9],
                carried=track.is_carried,
                unseen_for=track.unseen_for,
            )
            for track in self.tracker.tracks
        ]
        self.scorer.observe(self.time, sightings_of(self.time, states, MODEL))

    def rest(self, seconds=2.6):
        for _ in range(round(100 * seconds)):
            self.show()

    def play(self, serve, server, *, error=0.0, returned=0.0, hidden=lambda _: False):
        """Play a point out, with this scatter of each return, and return the referee's call."""
        referee = PointReferee(self.table, server, None, 0.0)
        referee.serve(serve * seen_from(server))
        dead_frames = 0
        plays_stroke = {}
        while referee.ball is not None and dead_frames < 80:
            ball = referee.ball
            for _ in range(FRAME_STEPS):
                if event := self.table.step(ball):
                    referee.judge(event)
            self.show(*([] if hidden(ball) else [ball]))
            dead_frames += referee.finished
            if referee.state.phase is MatchPhase.LANDED and ball[5] < 0:
                wanted = plays_stroke.setdefault(referee.strokes, self.random.random() < returned)
                if wanted:
                    self.strike(referee, error)
        self.rest()
        return referee.call

    def strike(self, referee, error):
        end = int(np.sign(referee.ball[0]))
        shot = human_return(self.table, (referee.ball * seen_from(end))[:3], self.random)
        if shot is not None:
            shot[3:6] += self.random.normal(0.0, error, 3)
            referee.ball[:] = shot * seen_from(end)
            referee.judge(court.PADDLE + (end == End.FAR))


def careless_points(seed, count):
    """Yield the referee's call, the umpire's, and how many that made, for each point."""
    watched = Watched(seed)
    serves = human_serves(watched.table, watched.random)
    for _ in range(count):
        watched.rest(3.0 if watched.scorer.board.phase is GamePhase.GAME_OVER else 0.0)
        before = watched.scorer.board
        serve = next(serves)
        serve[3:6] += watched.random.normal(0.0, 0.15, 3)
        truth = watched.play(serve, before.server, error=0.3, returned=0.8)
        yield truth, watched.scorer.board.last_call, watched.scorer.board.calls - before.calls


def test_careless_points_are_called_as_the_referee_has_them():
    points = list(careless_points(1, 40))
    assert len(Counter(truth.reason for truth, _, _ in points)) >= 3
    assert all(truth.winner is call.winner and calls == 1 for truth, call, calls in points)


def clips_the_net(table, serve):
    events = [each for each in table.foresee(serve, 4) if each[0] != court.CROSSED][:3]
    kinds = [kind for kind, _ in events]
    return kinds == [court.TABLE, court.NET, court.TABLE] and events[2][1][0] < 0


def test_a_serve_that_clips_the_net_is_played_again():
    watched = Watched(2)
    lower_serves = (GOOD_SERVE - drop * np.eye(9)[2] for drop in np.arange(0.0, 0.2, 0.002))
    serve = [each for each in lower_serves if clips_the_net(watched.table, each)][3]
    assert watched.play(serve, End.NEAR).winner is End.NOBODY
    board = watched.scorer.board
    assert (board.calls, board.last_call.winner, board.score) == (1, End.NOBODY, GameScore())


def test_the_receiver_wins_with_its_13th_return():
    watched = Watched(3)
    assert watched.play(GOOD_SERVE, End.NEAR, returned=1.0).reason == "13 good returns"
    board = watched.scorer.board
    assert (board.strokes, board.score.far, board.last_call.reason) == (26, 1, "13 good returns")


def test_a_bounce_that_is_hidden_still_counts():
    watched = Watched(4)
    truth = watched.play(GOOD_SERVE, End.NEAR, hidden=lambda ball: ball[0] > 0.2)
    assert truth.winner is watched.scorer.board.last_call.winner is End.NEAR


def test_a_ball_that_the_net_stops_unseen_has_not_landed():
    watched = Watched(7)
    into_the_net = np.array([1.3, 0.0, 0.9, -4.5, 0.0, -0.9, 0.0, 0.0, 0.0])
    truth = watched.play(into_the_net, End.NEAR, hidden=lambda ball: abs(ball[0]) < 0.12)
    assert truth.winner is watched.scorer.board.last_call.winner is End.FAR


def test_a_bounce_at_the_edge_counts_though_the_tracker_has_the_ball_fall_past():
    def seen(time, x, z, vx, vz):
        return Sighting(time, 1, np.array([x, 0.75, z, vx, 0.0, vz, 0.0, 0.0, 0.0]))

    point = TrackedPoint(MODEL, End.NEAR, seen(0.0, -0.3, 0.95, 4.5, 1.5))
    point.see(seen(0.30, 0.8, 0.83, 4.0, -1.7))
    point.see(seen(0.35, 1.0, 0.74, 4.0, -2.2))
    point.see(seen(0.45, 1.35, 0.92, 3.4, 0.6))
    assert point.landed


def test_a_ball_that_is_passed_to_the_server_is_no_point():
    watched = Watched(5)
    watched.play(GOOD_SERVE, End.FAR)
    assert watched.scorer.board.calls == 0


def score_after_a_fall(ball, hidden=lambda _: False):
    watched = Watched(6)
    while ball[2] > 0.1:
        fly(ball, FRAME_STEPS / 1000, watched.table.air)
        watched.show(*([] if hidden(ball) else [ball]))
    watched.rest()
    return watched.scorer.board.score


@pytest.mark.parametrize(("end", "score"), [(End.NEAR, GameScore(0, 1)), (End.FAR, GameScore())])
def test_only_the_server_loses_a_point_by_leaving_a_toss(end, score):
    assert score_after_a_fall(TOSS * seen_from(end)) == score


def test_a_toss_counts_though_most_of_its_rise_is_hidden():
    toss = TOSS * seen_from(End.NEAR)
    assert score_after_a_fall(toss, hidden=lambda ball: ball[5] > 1.1) == GameScore(0, 1)


def test_a_ball_that_the_server_lets_drop_is_no_toss():
    assert score_after_a_fall(np.array([-1.5, 0, 1.3, 0, 0, -0.3, 0, 0, 0.0])) == GameScore()
