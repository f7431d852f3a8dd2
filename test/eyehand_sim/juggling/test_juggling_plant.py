import numpy as np
import pytest

from eyehand_sim.ball import RADIUS
from eyehand_sim.juggling import mocap
from eyehand_sim.juggling.balls import FLYING, NO_HIT, SEATED, Balls
from eyehand_sim.juggling.referee import JugglingReferee


@pytest.fixture
def balls():
    return Balls(0.075, 0.16, 1.0, np.random.default_rng(0))


def watch_drop(balls, position):
    """Drop a ball on a paddle that stands still, and return the referee."""
    referee = JugglingReferee(0, lowest=-0.12)
    balls.add(np.array(position), FLYING)
    for _ in range(3000):
        if (struck := balls.step(np.zeros(3), np.zeros(3))) != NO_HIT:
            referee.note_hit(struck, RADIUS)
        referee.judge(balls)
    return referee


def test_a_bounce_counts_only_if_the_ball_rises_a_quarter_of_a_metre(balls):
    referee = watch_drop(balls, [0.0, 0.0, 0.52])
    assert (referee.bounces, referee.ended_by) == (1, "failed_to_rise")


def test_a_ball_beside_the_paddle_is_lost(balls):
    referee = watch_drop(balls, [0.08, 0.0, 0.52])
    assert (referee.bounces, referee.ended_by) == (0, "ball_lost")


def test_the_paddle_scatters_and_leans_outward_at_the_rim(balls):
    balls.add(np.zeros(3), FLYING)
    angles = []
    for _ in range(2000):
        balls.states[0] = 0.16, 0, RADIUS + 0.001, 0, 0, -3, 0, 0, 0
        assert balls.step(np.array([0.16, 0.0, 0.0]), np.zeros(3)) == 0
        angles.append(balls.states[0, 3:5] / (3 * (0.6 + balls.rig.surface.restitution)))
    lean = np.degrees(np.mean(angles, axis=0) - balls.rig.off_level)
    np.testing.assert_allclose(lean, [0.5, 0.0], atol=0.02)
    np.testing.assert_allclose(np.degrees(np.std(angles, axis=0)), 0.3, rtol=0.05)


def test_colliding_balls_keep_their_momentum(balls):
    for x, speed in ((-0.021, 1.0), (0.021, -1.0)):
        balls.states[balls.add(np.array([x, 0.0, 1.0]), FLYING), 3] = speed
    for _ in range(5):
        balls.step(np.zeros(3), np.zeros(3))
    assert balls.collisions == 1
    np.testing.assert_allclose(balls.states[:2, 3], [-0.85, 0.85], atol=0.01)


@pytest.mark.parametrize(("acceleration", "mode"), [(2.0, SEATED), (6.0, FLYING)])
def test_the_calibration_ring_holds_a_ball_only_in_gentle_motion(balls, acceleration, mode):
    balls.add(np.array([0.0, 0.0, RADIUS]), SEATED)
    balls.step(np.zeros(3), np.array([0.001 * acceleration, 0.0, 0.0]))
    assert balls.modes[0] == mode


def test_motion_capture_has_its_stated_faults():
    capture = mocap.MotionCapture(np.random.default_rng(0))
    truth = np.array([[5.0, 0, 0], [-5, 0, 0]])
    frames = [(capture.capture(truth) - capture.origin) @ capture.rotation for _ in range(6000)]
    markers = np.vstack(frames)
    real = markers[np.abs(markers[:, 0]) > 4]
    assert len(real) / 12000 == pytest.approx(0.99, abs=0.003)
    assert (len(markers) - len(real)) / 6000 == pytest.approx(0.005, abs=0.0025)
    assert real[:, 1].std() == pytest.approx(3e-4, rel=0.05)
    assert np.mean([frame[0, 0] > 0 for frame in frames if len(frame)]) == pytest.approx(
        0.5, abs=0.03
    )
    assert capture.next_time == pytest.approx(6001 / 120)
