"""The whole graph, in lock-step."""

import hashlib
import json
import signal
import subprocess
import sys

import pytest
from eyehand_msgs.action import Play

from eyehand.graphs import rally, table_tennis
from eyehand.runtime.graph import StartingGoal
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.paths import package_share

pytestmark = pytest.mark.nodes
RUN = [sys.executable, "-m", "eyehand", "run", "table-tennis"]


def play(graph, seed=3):
    """Return the result, a digest of every command, and who listens to the truth."""
    digest = hashlib.sha256()

    def tap(topic, message):
        if topic.endswith("/joint_trajectory"):
            digest.update(message.points[0].positions)

    with Simulation(seeded(graph, seed)) as simulation:
        simulation.taps.append(tap)
        simulation.run_for(60, lambda: simulation.finished)
        simulation.wind_down()
        node = simulation.simulator
        truths = [name for name, _ in node.get_topic_names_and_types() if "/truth/" in name]
        listeners = {name: node.get_subscriptions_info_by_topic(name) for name in truths}
        outcomes = [starter.outcomes["play"].result for starter in simulation.starters]
        return simulation.result(), digest.hexdigest(), listeners, outcomes


@pytest.fixture(scope="module")
def played():
    return play(table_tennis.graph(shots=3))


def test_it_returns_the_launchers_shots_and_knows_it(played):
    result, _, _, (outcome,) = played
    assert (result["shots"], result["returns"], outcome.returns) == (3, 3, 3)
    assert result["landing_error_mean_m"] < 0.15
    assert result["falls"] == result["limit_violations"] == 0


def test_no_node_listens_to_the_truth(played):
    assert played[2] == {"/truth/ball": [], "/truth/conditions": [], "/truth/shots": []}


@pytest.mark.long
def test_one_seed_gives_the_same_commands(played):
    assert play(table_tennis.graph(shots=3))[1] == played[1]


@pytest.mark.long
def test_two_robots_rally_from_a_serve():
    result, *_ = play(rally.graph(hits=4))
    assert (result["hits"], result["ended_by"]) == (4, "reached")
    assert result["falls"] == result["limit_violations"] == 0


def test_the_g1_plays_from_its_profile():
    try:
        package_share("example-robot-data")
    except InputError as error:
        pytest.skip(str(error))
    result, *_ = play(table_tennis.graph("g1", shots=2))
    assert result["returns"] >= 1
    assert result["falls"] == result["limit_violations"] == 0


def test_the_action_refuses_a_target_off_the_table():
    graph = table_tennis.graph()
    graph = type(graph)(
        **vars(graph) | {"goals": (StartingGoal("play", "Play", {"target": [2.0, 0.0]}),)}
    )
    result, _, _, (outcome,) = play(graph)
    assert outcome.code == Play.Result.BAD_TARGET
    assert result["shots"] == 0


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--shots-file", "x,y,z,vx,vy,vz,wx,wy,wz\n1,0,1,fast,0,0,0,0,0", "line 2: vx is 'fast'"),
        ("--config", "stroke_planner: {aim: {net_margn: 0.1}}", "did you mean 'aim.net_margin'"),
        ("--config", "stroke_planer: {}", "did you mean 'stroke_planner'"),
        ("--robot", "urdf: [", "line 1"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, option, content, message):
    (path := tmp_path / "input.txt").write_text(content)
    run = subprocess.run([*RUN, option, path], capture_output=True, text=True, check=False)
    assert run.returncode == 2
    (line,) = run.stderr.splitlines()
    assert str(path) in line
    assert message in line


def test_the_result_says_why_play_stopped_early(tmp_path):
    (config := tmp_path / "slow.yaml").write_text("stroke_planner: {swing: {speed_share: 0.001}}")
    run = subprocess.run([*RUN, "--config", config, "--json"], capture_output=True, check=True)
    result = json.loads(run.stdout)
    assert result["shots"] == 0
    assert result["reason"].startswith("the way to the ready pose is too fast for the joints: ")
    assert "swing.speed_share" in result["reason"]


def test_sigterm_stops_play_and_closes_the_bag(tmp_path):
    command = [*RUN, "--shots", "1000", "--json", "--record", tmp_path / "bag"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"ROS_DOMAIN_ID" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 0
    assert b"Traceback" not in errors
    assert json.loads(output)["interrupted"]
    assert (tmp_path / "bag" / "metadata.yaml").exists()
