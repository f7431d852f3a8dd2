"""Real Gazebo under the plants' parts, and the ways in which it fails."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

from eyehand_core.errors import RunError
from eyehand_core.robot import load_robot
from eyehand_sim.gazebo import sdf
from eyehand_sim.gazebo.court import GazeboCourt, add_faces
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.gazebo.process import GazeboProcess
from eyehand_sim.gazebo.shapes import add
from eyehand_sim.humanoid.soles import ORIGIN, add_humanoid
from eyehand_sim.humanoid.truth import TruthReader
from eyehand_sim.servos import STEPS_PER_TICK, Servos
from eyehand_sim.table_tennis import court, scene
from eyehand_sim.world import compile_room, empty_room


def test_a_missing_gazebo_is_named_with_the_command_that_installs_it(monkeypatch, tmp_path):
    monkeypatch.setenv("EYEHAND_GAZEBO", str(tmp_path))
    with pytest.raises(RunError, match=f"not in {tmp_path}; run `make gazebo`"):
        GazeboProcess()


def assert_gone(gazebo):
    assert not Path(f"/proc/{gazebo.pid}").exists()
    assert not gazebo.folder.exists()


@pytest.mark.gazebo
def test_a_gazebo_without_physics_is_refused():
    gazebo, world = GazeboProcess(), sdf.new_world()
    add(world.find("plugin"), "engine", {"filename": "no-such-engine"})
    gazebo.start(world, models=[])
    with pytest.raises(RunError, match=r"runs without physics.*no-such-engine"):
        gazebo.step()
    assert_gone(gazebo)


@pytest.mark.gazebo
@pytest.mark.parametrize(
    ("blow", "cause"), [(signal.SIGKILL, "died of signal 9"), (signal.SIGSTOP, "has not answered")]
)
def test_a_gazebo_that_dies_or_hangs_is_reported(blow, cause):
    gazebo = GazeboProcess()
    gazebo.start(sdf.new_world(), models=[])
    gazebo.step()
    gazebo.socket.settimeout(2.0 if blow == signal.SIGSTOP else None)
    os.kill(gazebo.pid, blow)
    os.waitid(os.P_PID, gazebo.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
    with pytest.raises(RunError, match=cause):
        gazebo.step()
    assert_gone(gazebo)


@pytest.mark.gazebo
def test_dart_flies_and_bounces_the_ball_as_the_referee_foresees():
    room = empty_room()
    scene.add_court(room, "orange")
    add_faces(room, {})
    physics = GazeboPhysics(*compile_room(room, ""))
    table = GazeboCourt(np.random.default_rng(0), [], physics)
    ball = np.array([0.1, 0.0, 1.0, -6.0, 0.3, -1.5, 50.0, -300.0, 100.0])
    foreseen, seen = table.foresee(ball, 2), []
    for _ in range(300):
        physics.step()
        if event := table.follow(ball):
            seen.append((event, ball.copy()))
    # A fast ball that replaces this spinning one meets nothing in mid-air.
    ball, events = np.array([1.3, 0.0, 1.2, -20.0, 0.0, 0.0, 0.0, 0.0, 0.0]), []
    for _ in range(5):
        physics.step()
        events.append(table.follow(ball))
    physics.close()
    assert not any(events)
    assert [event for event, _ in seen] == [court.CROSSED, court.TABLE]
    assert seen[1][1][:3] == pytest.approx(foreseen[1][1][:3], abs=0.01)
    assert seen[1][1][5] == pytest.approx(foreseen[1][1][5], rel=0.02)
    assert seen[1][1][3:5] == pytest.approx(foreseen[1][1][3:5], abs=0.2)
    assert_gone(physics.process)


@pytest.mark.gazebo
def test_rigid_soles_carry_the_weight_under_the_centre_of_mass():
    robot, room = load_robot("ishuro"), empty_room()
    add_humanoid(room, robot, np.random.default_rng(0))
    model, data = compile_room(room, "")
    physics, servos = GazeboPhysics(model, data), Servos(robot, model, data)
    witness = TruthReader(robot, physics, ORIGIN, "")
    servos.begin_tick(0.0)
    for step in range(50 * STEPS_PER_TICK):
        servos.actuate(step % STEPS_PER_TICK)
        physics.step()
    truth = witness.observe()
    physics.close()
    assert truth.wrenches[:, 2].sum() == pytest.approx(witness.weight, rel=0.005)
    assert truth.zmp == pytest.approx(truth.centre_of_mass[:2], abs=0.001)
