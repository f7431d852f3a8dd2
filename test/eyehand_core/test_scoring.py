"""The laws by which a game is scored."""

import numpy as np
import pytest

from eyehand_core.scoring import Call, End, GamePhase, GameScore, Scoreboard


def test_two_serves_each_and_one_each_from_ten_all():
    score = GameScore()
    servers = ""
    while not score.is_over:
        servers += score.server.name[0]
        score = score.after(End.NEAR if score.near == score.far else End.FAR)
    assert servers == 5 * "NNFF" + 5 * "NF"
    assert (score.near, score.far, score.winner) == (15, 15, End.NOBODY)


@pytest.mark.parametrize("seed", range(30))
def test_a_game_is_won_at_eleven_and_two_clear(seed):
    random = np.random.default_rng(seed)
    board = Scoreboard()
    while board.phase is not GamePhase.GAME_OVER:
        board = board.after(Call(End(random.choice([-1, 0, 1])), ""))
    fewer, more = sorted([board.score.near, board.score.far])
    assert (fewer, more) == (15, 15) or more == max(11, fewer + 2)
    assert board.score.winner == np.sign(board.score.far - board.score.near)
