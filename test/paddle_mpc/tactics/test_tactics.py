"""What tactics are asked and told, and what `attack` makes of it."""

from dataclasses import replace

import numpy as np
import pytest

from eyehand_core.ball import BallModel
from eyehand_core.scoring import Call, End, GamePhase, Scoreboard
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.stroke.targets import Targets
from paddle_mpc.tactics.attack import AttackTactics
from paddle_mpc.tactics.competitor import Competitor
from paddle_mpc.tactics.protocol import Fate, PlayedShot, Turn

TABLE = BallModel()


def last_shots(fate_of, scatter=0.02, count=60):
    """Return the last third of the shots that `attack` plays against an opponent."""
    random = np.random.default_rng(0)
    tactics = AttackTactics(TABLE, random)
    shots = []
    for _ in range(count):
        shot = tactics.choose(Turn(3))
        assert Targets(shot.target).fault(TABLE) is None
        tactics.learn(PlayedShot(shot, fate_of(shot), tuple(random.normal(shot.target, scatter))))
        shots.append(shot)
    return shots[-count // 3 :]


@pytest.mark.parametrize(
    "is_weak",
    [
        lambda shot: shot.target[1] > 0.3,
        lambda shot: shot.target[1] < -0.3,
        lambda shot: shot.target[0] > 1.0,
        lambda shot: shot.topspin < 0,
    ],
)
def test_attack_finds_what_the_opponent_misses(is_weak):
    shots = last_shots(lambda shot: Fate.UNANSWERED if is_weak(shot) else Fate.ANSWERED)
    assert all(map(is_weak, shots))


def test_attack_gives_up_a_winning_shot_that_it_cannot_make():
    shots = last_shots(lambda shot: Fate.FAULT if abs(shot.target[1]) > 0.5 else Fate.ANSWERED)
    assert all(abs(shot.target[1]) < 0.5 for shot in shots)


def test_attack_keeps_further_from_the_edges_when_it_is_less_accurate():
    def width(scatter):
        return np.mean(
            [abs(shot.target[1]) for shot in last_shots(lambda _: Fate.ANSWERED, scatter, 12)]
        )

    assert width(0.13) < width(0.01)


def test_the_13th_return_is_played_safe():
    shot = AttackTactics(TABLE, np.random.default_rng(0)).choose(Turn(26))
    assert abs(shot.target[1]) < 0.5
    assert not shot.topspin


class Notebook:
    """Plays a shot whose pace is the stroke's number, and notes each fate under that."""

    def __init__(self):
        self.fates = {}

    def choose(self, turn):
        return ShotSpec(pace=turn.stroke)

    def learn(self, played):
        self.fates[played.shot.pace] = played.fate


@pytest.mark.parametrize(
    ("end", "serves", "landed", "asked", "fates"),
    [
        (End.NEAR, True, True, [1, 3, 5, 1], {1: Fate.ANSWERED, 3: Fate.UNANSWERED}),
        (End.NEAR, True, False, [1, 3, 5, 1], {1: Fate.ANSWERED, 3: Fate.FAULT}),
        (End.NEAR, False, True, [3, 5, 3], {3: Fate.UNANSWERED}),
        (End.FAR, True, True, [2, 4, 2], {2: Fate.ANSWERED}),
        (End.FAR, True, False, [2, 4, 2], {2: Fate.UNANSWERED}),
    ],
)
def test_a_point_of_three_strokes(end, serves, landed, asked, fates):
    steps = [(1, False), (1, True), (2, False), (2, True), (3, False), (3, landed)]
    in_play = Scoreboard(phase=GamePhase.IN_PLAY)
    boards = [Scoreboard(), *(replace(in_play, strokes=n, landed=good) for n, good in steps)]
    boards.append(boards[-1].after(Call(End.NEAR if landed else End.FAR, "")))
    notebook = Notebook()
    competitor = Competitor(notebook, end, serves=serves)

    shots = list(filter(None, map(competitor.follow, boards)))

    assert [shot.pace for shot in shots] == asked
    assert [shot.serve for shot in shots] == [stroke == 1 for stroke in asked]
    assert notebook.fates == fates
