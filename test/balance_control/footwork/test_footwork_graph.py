"""Footwork on the running nodes."""

import pytest

import eyehand
from balance_control.footwork.moves import MOVES
from eyehand.graphs import table_tennis
from eyehand_core.errors import InputError

pytestmark = pytest.mark.nodes

# The first shows the cameras where the robot stands. The next pass 0.8 m to the left and 0.8 m to
# the right. The fourth gives time for the step back, and the last is too short for a robot that
# does not step in.
SHOTS = """x,y,z,vx,vy,vz,wx,wy,wz
1.3,0.1,1.1,-5.0,-0.3,1.6,0,0,0
1.3,0.1,1.1,-5.0,1.3,1.6,0,0,0
1.3,0.2,1.1,-5.0,-1.9,1.6,0,0,0
1.3,0.1,1.1,-5.0,-0.3,1.6,0,0,0
1.0,0.1,1.0,-2.9,0.0,2.0,0,0,0
"""


def test_a_misplaced_robot_shifts_aside_steps_in_and_ends_at_its_stance(tmp_path):
    shots = tmp_path / "shots.csv"
    shots.write_text(SHOTS)
    conditions = tmp_path / "askew.yaml"
    conditions.write_text("{stance_error: [0.04, 0.04], stance_error_deg: [3, 3]}")
    # Conditions that only the simulator is given start no calibration.
    askew = {"table_tennis_simulator.conditions": str(conditions)}
    moves = set()
    with eyehand.simulate("table-tennis", shots_file=shots, footwork=True, parameters=askew) as run:
        run.listen("trunk/choice", lambda message: moves.add(message.move))
        run.complete()
        result = run.result()
    assert any(MOVES[move].foot is not None for move in moves if move > 0)
    assert any(MOVES[move].foot is None for move in moves if move > 0)
    assert result["success"]
    assert result["returns"] == 5
    assert result["steps"] >= 4
    assert result["stance_error_m"] < 0.03
    assert result["stance_error_deg"] < 2


def test_legs_that_do_not_play_yet_stand_still_for_the_calibration():
    stepping = []
    with eyehand.simulate("table-tennis", footwork=True, conditions="lab") as run:
        run.listen("stepping", lambda message: stepping.append(message.data))
        run.run_for(0.5)
    assert not any(stepping)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"robot": "ur5e_paddle"}, "needs legs"), ({"controller": "zmp"}, "controller full, not zmp")],
)
def test_footwork_is_refused_where_it_cannot_work(options, cause):
    with pytest.raises(InputError, match=cause):
        table_tennis.graph(footwork=True, **options)
