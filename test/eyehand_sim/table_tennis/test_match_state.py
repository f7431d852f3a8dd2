import itertools

import numpy as np
import pytest

from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.match_state import MatchEvent, MatchPhase, MatchState
from eyehand_sim.table_tennis.rally_referee import RallyReferee
from eyehand_sim.table_tennis.shots_referee import ShotsReferee

GOOD_SHOT = np.array([1.3, 0, 1.15, -5.2, 0, 1.5, 0, -40, 0])
GOOD_SERVE = np.array([-1.65, 0, 1.1, 5.5, 0, -1.6, 0, 0, 0])
WAY_TO = {
    "WAITING": [],
    "IN_HAND": ["BALL_LAID"],
    "TOSSED": ["BALL_LAID", "TOSS"],
    "IN_FLIGHT": ["STRIKE"],
    "LANDED": ["STRIKE", "GOOD_BOUNCE"],
    "OVER": ["END"],
}
NEXT = {
    "WAITING": {"BALL_LAID": "IN_HAND", "STRIKE": "IN_FLIGHT", "END": "OVER"},
    "IN_HAND": {"TOSS": "TOSSED", "END": "OVER"},
    "TOSSED": {"STRIKE": "IN_FLIGHT", "TOSS_LEFT": "WAITING", "END": "OVER"},
    "IN_FLIGHT": {"GOOD_BOUNCE": "LANDED", "POINT_DECIDED": "WAITING", "END": "OVER"},
    "LANDED": {"STRIKE": "IN_FLIGHT", "POINT_DECIDED": "WAITING", "END": "OVER"},
    "OVER": {"END": "OVER"},
}


@pytest.fixture
def table():
    return court.Court(np.random.default_rng(0), [])


def fly_until(referee, table, phase):
    for _ in range(10):
        referee.judge(table.step(referee.ball, 1000))
        if referee.state.phase is phase:
            return
    pytest.fail(f"still {referee.state.phase}")


@pytest.mark.parametrize(("phase", "event"), list(itertools.product(MatchPhase, MatchEvent)))
def test_every_event_in_every_phase(phase, event):
    state = MatchState()
    for step in WAY_TO[phase.name]:
        state.handle(MatchEvent[step])
    assert state.phase is phase
    if event.name in NEXT[phase.name]:
        state.handle(event)
        assert state.phase.name == NEXT[phase.name][event.name]
    else:
        with pytest.raises(RuntimeError, match=f"{event.name} .* {phase.name}"):
            state.handle(event)
        assert state.phase is phase


def test_a_rally_goes_from_the_cup_to_a_return(table):
    referee = RallyReferee(table, 2, np.random.default_rng(0))
    referee.lay(GOOD_SERVE.copy())
    assert referee.state.phase is MatchPhase.IN_HAND
    referee.note_toss(np.array([-1.65, 0, 0.9, 0, 0, 2.5, 0, 0, 0]))
    referee.follow(np.array([-1.65, 0, 1.1, 0, 0, -1.5, 0, 0, 0]))
    referee.judge(court.PADDLE)
    fly_until(referee, table, MatchPhase.LANDED)
    while referee.state.phase is MatchPhase.LANDED:
        referee.judge(table.step(referee.ball, 10))
        referee.tick()
    assert referee.state.phase is MatchPhase.IN_FLIGHT
    fly_until(referee, table, MatchPhase.OVER)
    assert referee.result() == {"hits": 2, "ended_by": "reached"}


def test_a_dropped_toss_is_made_again_and_the_first_cause_stands(table):
    referee = RallyReferee(table, 0, None)
    referee.lay(GOOD_SERVE.copy())
    referee.note_toss(referee.ball)
    referee.judge(court.FLOOR)
    referee.lay(GOOD_SERVE.copy())
    referee.note_toss(referee.ball)
    referee.judge(court.PADDLE)
    referee.end("a robot fell")
    assert referee.result() == {"hits": 0, "ended_by": "near: the toss rose less than 16 cm"}


def test_a_serve_that_never_comes_ends_the_rally(table):
    referee = RallyReferee(table, 0, None)
    for _ in range(1510):
        referee.tick()
    assert referee.ended_by == "near: no serve"


def test_a_stroke_counts_only_after_the_bounce(table):
    referee = ShotsReferee(table, iter([GOOD_SHOT] * 2), 0, np.zeros(2), serves=False)
    referee.tick(0.0, playing=True)
    referee.judge(court.PADDLE)
    assert referee.state.phase is MatchPhase.WAITING
    referee.tick(1.6, playing=True)
    fly_until(referee, table, MatchPhase.LANDED)
    referee.judge(court.PADDLE)
    referee.ball[:] = GOOD_SHOT * [-1, 1, 1, -1, 1, 1, 1, -1, 1]
    fly_until(referee, table, MatchPhase.WAITING)
    referee.tick(3.2, playing=True)
    assert referee.finished
    assert (referee.hits, referee.returns) == (2, 1)
    assert referee.misses == {"hit before its bounce": 1}
