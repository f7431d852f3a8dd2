"""A little of each task, by the real nodes in real Gazebo."""

import dataclasses

import pytest

from eyehand.graphs import balance, hanoi, juggle, table_tennis
from eyehand.runtime.overrides import on_engine
from eyehand.runtime.simulation import Simulation
from hanoi_planner.perception.hand_eye import save_camera_pose

pytestmark = pytest.mark.gazebo


def play(task, config=None, until=lambda plant: False):
    with Simulation(on_engine(task, "gazebo"), config) as simulation:
        simulation.run_for(40.0, lambda: simulation.finished or until(simulation.simulator))
        result = simulation.result()
    assert result["limit_violations"] == 0
    return result


def test_table_tennis_returns_a_shot(tmp_path):
    shots = tmp_path / "shots.csv"
    shots.write_text("x,y,z,vx,vy,vz,wx,wy,wz\n1.25,-0.1,1.15,-5.6,-0.1,0.7,0,-40,0\n")
    result = play(table_tennis.graph(shots_file=shots), until=lambda plant: plant.referee.returns)
    assert (result["returns"], result["falls"]) == (1, 0)
    assert result["landing_error_mean_m"] < 0.4


def test_balance_keeps_the_body_still_through_a_stroke():
    result = play(balance.graph(strokes=1), until=lambda plant: plant.time > plant.start + 0.8)
    assert result["falls"] == 0
    assert result["shoulder_force_peak_n"] == pytest.approx(100, rel=0.15)
    assert result["sway_peak_deg"] < 0.3


def test_juggling_calibrates_and_keeps_a_ball_up():
    result = play(juggle.graph(bounces=4), until=lambda plant: plant.referee.ended_by)
    assert (result["bounces"], result["ended_by"]) == (4, "bounces")


def test_hanoi_sees_a_disk_and_moves_it_onto_another(tmp_path):
    task, config = hanoi.graph(start="AC"), tmp_path / "config.yaml"
    with Simulation(dataclasses.replace(task, nodes=(), goals=())) as simulation:
        save_camera_pose(tmp_path / "camera.yaml", simulation.simulator.camera_to_world)
    config.write_text(f"hanoi_perception: {{calibration_file: {tmp_path / 'camera.yaml'}}}")
    result = play(dataclasses.replace(task, goals=task.goals[1:]), config)
    assert (result["solved"], result["moves"], result["collisions"]) == (True, 1, 0)
