"""A game's first point on the whole graph, and what the tools make of its bag."""

import pytest
from eyehand_msgs.msg import BallTracks, Score
from std_msgs.msg import Bool

from eyehand.analysis.analysis import analyse_bag
from eyehand.bags.reader import Bag
from eyehand.bags.recording import recording
from eyehand.bags.setting import setting_of
from eyehand.commands import score as score_command
from eyehand.replay.rebuild import graph_of
from eyehand.replay.session import Replay, ReplayOptions
from eyehand.runs.simulation import TaskSimulation
from eyehand.runs.task import prepare
from eyehand.runtime.graph import NodeSpec
from eyehand.viewer.captions import captions_of, spin_caption
from eyehand.viewer.frame_builder import FrameBuilder
from eyehand.viewer.scene_spec import scene_spec_of
from eyehand_core.errors import InputError
from eyehand_core.ros.base import LATCHED

pytestmark = pytest.mark.nodes


@pytest.mark.long
def test_a_point_is_served_called_reported_and_shown(tmp_path, capsys):
    path = tmp_path / "bag"
    task, setup = prepare("game", {"opponent": "steady", "far_robot": "ur5e_paddle"})
    with TaskSimulation(task, setup) as simulation, recording(simulation, path):
        points = simulation.simulator.referee.points
        simulation.run_for(30.0, lambda: bool(points and points[0].umpires_calls))
        simulation.run_for(0.05)
        result = simulation.result()
    assert (result["calls"], result["umpire_agreed"], result["limit_violations"]) == (1, 1, 0)
    assert (result["serves"], result["serve_faults"]) == (1, 0)
    near, far = result["score"]

    analysis = analyse_bag(path)
    for key in ("score", "won", "serves", "serve_faults"):
        assert analysis.estimated[key] == result[key]
    assert analysis.tables["near_played"].records()[0]["serve"]
    assert not [note for note in analysis.notes if "joint states lack" in note]

    capsys.readouterr()
    score_command.command(path)
    assert capsys.readouterr().out.split()[-2:] == [str(near), str(far)]

    with Bag(path) as bag:
        setting = setting_of(bag)
        with Replay(bag, setting, graph_of(bag, setting), ReplayOptions()) as replay:
            list(replay.steps())
            replayed = replay.result()
    assert replayed["commands_identical"]
    assert replayed["topics"]["/near/score"].replayed > 2

    with Bag(path) as bag:
        spec = scene_spec_of(setting_of(bag), "game", pytest.fail)
        builder = FrameBuilder(spec, {"/near/score", "/near/ball/tracks"}, 0.0)
        for message in bag.messages(builder.topics):
            builder.take(message.topic.name, bag.decode(message), message.time / 1e9)
        builder.flush()
    assert "elbow_joint" in spec.of_prefix("far/").robot.joints
    last_frame = builder.frames.at(builder.frames.duration)
    assert captions_of(last_frame)[0] == f"near {near} : {far} far, near serves"
    builder.frames.close()


def test_the_umpire_waits_for_the_robot_and_can_be_overruled(lockstep):
    node = lockstep.add(NodeSpec("stereo_vision.nodes.umpire"), {"robots": ["near"]})
    scores = []
    lockstep.taps.append(lambda topic, message: topic == "/score" and scores.append(message))
    tracks = node.advertise(BallTracks, "ball/tracks")
    playing = node.advertise(Bool, "near/playing", LATCHED)
    corrections = node.advertise(Score, "score/correction")
    lockstep.connect()

    def send(outlet, message):
        lockstep.tick(lambda: outlet.publish(message))
        lockstep.tick(lambda: tracks.publish(BallTracks()))
        return [(score.near_points, score.far_points, score.server) for score in scores]

    assert send(playing, Bool(data=False)) == []
    assert send(playing, Bool(data=True)) == [(0, 0, Score.NEAR)]
    assert send(corrections, Score(near_points=99))[1:] == []
    assert send(corrections, Score(near_points=4, far_points=2))[1:] == [(4, 2, Score.FAR)]


def test_a_file_with_no_legal_serve_is_refused(tmp_path):
    path = tmp_path / "serves.csv"
    path.write_text("x,y,z,vx,vy,vz,wx,wy,wz\n1.3,0,1.1,-5,0,1,0,0,0\n")
    task, setup = prepare("game", {"opponent": "human", "serves_file": path})
    with pytest.raises(InputError, match="no row is a serve"):
        TaskSimulation(task, setup)


def test_spin_is_named_as_a_player_would():
    assert spin_caption([40.0, -118.0, 31.0]) == "backspin 120, sidespin 30 left rad/s"
    assert spin_caption([0.0, 3.0, -4.0]) == "no spin"
