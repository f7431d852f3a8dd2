"""The referee of a game, with an umpire that is told what to call."""

import itertools

import numpy as np
import pytest

from eyehand_core.scoring import Call, End, Scoreboard
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.game_referee import GameReferee
from eyehand_sim.table_tennis.launchers import human_serves, read_shots
from eyehand_sim.table_tennis.point_referee import PointReferee

NEAR_SERVE = np.array([-1.45, 0.0, 1.0, 4.8, 0.0, -1.9, 0.0, 0.0, 0.0])


@pytest.fixture
def table():
    return Court(np.random.default_rng(0), [])


def play_aces(table, umpire):
    """Play a game in which no ball is returned. `umpire` turns each true call into its own."""
    serves = human_serves(table, np.random.default_rng(0))
    referee = GameReferee(table, {End.NEAR: serves, End.FAR: serves}, None)
    board = Scoreboard()
    referee.hear(0.0, board)
    heard = 0
    for tick in itertools.takewhile(lambda _: not referee.finished, itertools.count()):
        point = referee.point
        if point and point.ball is not None:
            point.judge(table.step(point.ball, 10))
        referee.tick(tick / 100)
        if len(referee.points) > heard:
            heard += 1
            for call in umpire(heard, referee.points[-1].call):
                board = board.after(call)
                referee.hear(tick / 100, board)
    return referee


def test_aces_draw_the_game_and_each_wrong_call_is_counted(table):
    def umpire(number, call):
        return [Call(call.winner.other, "") if number in {2, 3} else call]

    result = play_aces(table, umpire).result()
    assert (result["score"], result["won"], result["serves"]) == ([15, 15], False, 15)
    assert (result["calls"], result["umpire_agreed"], result["serve_faults"]) == (30, 28, 0)


def test_the_game_goes_on_after_a_point_that_the_umpire_never_saw(table):
    referee = play_aces(table, lambda number, call: [] if number == 1 else [call])
    result = referee.result()
    assert not referee.abandoned
    assert result["umpire_agreed"] == result["calls"] - 1


def test_a_silent_umpire_ends_the_game(table):
    referee = GameReferee(table, {}, None)
    for second in range(40, 57):
        assert not referee.finished
        referee.tick(second)
    assert referee.abandoned == "the umpire calls for no serve"


@pytest.mark.parametrize(("since_point", "winner"), [(5.9, End.NEAR), (6.1, End.FAR)])
def test_a_serve_is_due_within_six_seconds(table, since_point, winner):
    point = PointReferee(table, End.NEAR, None, since_point)
    point.serve(NEAR_SERVE.copy())
    while not point.finished:
        point.judge(table.step(point.ball, 1000))
    assert point.call.winner is winner


def test_a_low_toss_loses_the_point(table):
    point = PointReferee(table, End.FAR, None, 0.0)
    point.lay(np.array([1.5, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]))
    point.note_toss(point.ball)
    table.step(point.ball, 150)
    point.follow(point.ball)
    point.judge(court.PADDLE + 1)
    assert point.call == Call(End.NEAR, "the toss rose less than 16 cm")


@pytest.mark.parametrize(("x", "winner"), [(1.2, End.NEAR), (1.5, End.FAR)])
def test_a_volley_loses_the_point_unless_the_ball_was_already_long(table, x, winner):
    point = PointReferee(table, End.NEAR, None, 0.0)
    point.serve(NEAR_SERVE.copy())
    point.ball[0] = x
    point.judge(court.PADDLE + 1)
    assert point.call.winner is winner


def test_drawn_serves_have_the_spread_of_the_recorded_ones(table, shared_data):
    recorded = read_shots(shared_data / "shots/serves.csv")
    random = np.random.default_rng(1)
    drawn, played = (
        np.array(list(itertools.islice(human_serves(table, random, rows), 200)))
        for rows in (None, recorded)
    )
    assert np.all(np.abs(drawn.mean(axis=0) - played.mean(axis=0)) < 0.4 * played.std(axis=0))
    np.testing.assert_allclose(drawn.std(axis=0), played.std(axis=0), rtol=0.35)
