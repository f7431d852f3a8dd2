"""Drills, their files, and the toss of either hand."""

from pathlib import Path

import numpy as np
import pytest

from eyehand.graphs.table_tennis import graph
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from paddle_mpc.stroke.drill import ShotSequence, ShotSpec, read_drill
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.settings import SwingSettings, TossSettings
from paddle_mpc.stroke.toss import Toss

LEFT_HANDED = Path(__file__).parents[3] / "examples" / "left_handed.yaml"


def test_a_drill_goes_round_and_a_serve_comes_between(tmp_path):
    path = tmp_path / "drill.yaml"
    path.write_text("- target: [1, 0.4]\n  topspin: -80\n- {pace: 5}\n")
    sequence, random = ShotSequence(read_drill(path)), np.random.default_rng(0)
    assert sequence.take_return(random) == ShotSpec((1.0, 0.4), topspin=-80.0, id=1)
    sequence.choose(ShotSpec(serve=True, id=9))
    assert sequence.upcoming.id == 9
    sequence.advance()
    assert [sequence.take_return(random).id for _ in range(3)] == [2, 1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "expected a list of shots"),
        ("target: [0.8, 0]", "expected a list of shots"),
        ("- {}\n- {spin: 50}", "shot 2: .*'spin'"),
        ("- {topspin: 3000}", "shot 1: topspin is 3000: expected -1000 to 1000 rad/s"),
        ("- {pace: .nan}", "shot 1: pace is nan"),
        ("- {target: [80, 0]}", "shot 1: the target .* is off the far court"),
        ("- {serve: true}", "shot 1: it is a serve, and .* names no table_tennis.cup"),
        ("- {}\n" * 1001, "1001 shots, and the limit is 1000"),
    ],
    ids=range(8),
)
def test_a_bad_drill_is_refused_with_its_place_and_cause(tmp_path, text, message):
    path = tmp_path / "drill.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        graph("ur5e_paddle", drill=path)


def test_a_left_handed_toss_is_the_mirror_image_and_is_within_the_laws(humanoid):
    throws = []
    for robot in (humanoid, load_robot(str(LEFT_HANDED))):
        player = Player(robot, BallModel(), 0.02)
        toss = Toss(player, TossSettings(), SwingSettings())
        posture, speeds, _ = toss.starting(0.0).at(toss.release_after)
        pose, jacobian = player.arm_to("cup", toss.joints).chain.locate(posture)
        throws.append([pose[:3, 3], jacobian[:3] @ speeds])
    right, left = np.array(throws)
    np.testing.assert_allclose(left, right * [1, -1, 1], atol=0.03)
    vx, vy, vz = left[1]
    assert vy > 0
    assert np.degrees(np.arctan2(np.hypot(vx, vy), vz)) < 25
    assert vz**2 / (2 * 9.81) > 0.25
