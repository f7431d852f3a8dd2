from pathlib import Path

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.playability import require_playable
from eyehand_sim.table_tennis.shots_referee import ShotsReferee

GOOD_SHOT = [1.3, 0, 1.15, -5.2, 0, 1.5, 0, -40, 0]
LONG_SHOT = [1.3, 0, 1.15, -9, 0, 2, 0, 0, 0]
SERVE = [1.3, 0, 1.15, -4.5, 0, -1.8, 0, -40, 0]
FROM_OUR_SIDE = [-1.3, 0, 1.15, 5.2, 0, 1.5, 0, 40, 0]


@pytest.fixture
def table():
    return Court(np.random.default_rng(0), [])


@pytest.mark.parametrize(
    ("shot", "serves", "said"),
    [
        ([1.3, 0, 0.39, -5.2, 0, 1.5, 0, -40, 0], False, r"table's top: 2\); z seems to count"),
        ([2.67, 0, 1.15, -5.2, 0, 1.5, 0, -40, 0], False, "x seems to count from the robot's end"),
        ([4.27, 0, 3.77, -17.1, 0, 4.9, 0, -40, 0], False, "in feet"),
        ([1.3, 0, 1.15, -18.7, 0, 5.4, 0, -40, 0], False, "km/h"),
        (FROM_OUR_SIDE, False, r"robot's side of the net: 2\); they seem to fly toward \+x"),
        ([1.3, 1.15, 0, -5.2, 1.5, 0, 0, 0, 40], False, "y seems to point up"),
        ([1.3, 0, -1.15, -5.2, 0, -1.5, 0, 40, 0], False, "z seems to point down"),
        ([0, 1.3, 1.15, 0, -5.2, 1.5, 40, 0, 0], False, "fly toward -y"),
        ([0, -1.3, 1.15, 0, 5.2, 1.5, -40, 0, 0], False, r"fly toward \+y"),
        (SERVE, False, r"short: 2\); they seem to be serves"),
        (GOOD_SHOT, True, "they seem not to be serves"),
        ([1.3, 0, 1.15, 5, 0, 0, 0, 0, 0], False, r"away from the robot: 2\); rows are in m,"),
    ],
)
def test_a_file_with_no_playable_row_is_refused_with_its_mistake(table, shot, serves, said):
    with pytest.raises(InputError, match=f"shots.csv: no row is a playable shot .*{said}"):
        require_playable(table, np.array([shot, shot], float), Path("shots.csv"), serves=serves)


def test_one_playable_row_is_enough_and_each_skipped_one_has_its_reason(table):
    shots = np.array([LONG_SHOT, SERVE, GOOD_SHOT, FROM_OUR_SIDE, LONG_SHOT], float)
    require_playable(table, shots, Path("shots.csv"), serves=False)
    referee = ShotsReferee(table, iter(shots), 0, np.zeros(2), serves=False)
    referee.tick(0.0, playing=True)
    referee.tick(1.6, playing=True)
    our_side = "starts on the robot's side of the net"
    assert referee.skips == [(1, "long or wide"), (2, "short"), (4, our_side), (5, "long or wide")]
    assert referee.result()["skipped_shots"] == 4
    assert referee.result()["skipped_by_reason"] == {"long or wide": 2, "short": 1, our_side: 1}


def test_the_robots_own_serves_take_no_row(table):
    referee = ShotsReferee(table, iter(np.array([LONG_SHOT], float)), 0, np.zeros(2), serves=False)
    referee.note_no_serve(referee.upcoming)
    referee.tick(0.0, playing=True)
    assert referee.skips == [(1, "long or wide")]
