import numpy as np
import pytest

from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle.paddle import FRICTION, GAIN, PaddleObserver
from paddle_mpc.juggle.settings import JugglingProfile


def observer(delay_ticks=1):
    workspace = Workspace(0.16, 0.2, 12.0, 1.0, delay_ticks)
    return PaddleObserver(JugglingProfile(paddle_radius=0.075), workspace, -0.01, np.zeros(3))


@pytest.mark.parametrize("delay", [0, 1, 2])
def test_it_learns_mass_and_friction_and_predicts_across_the_delay(delay):
    paddle, random = observer(delay), np.random.default_rng(0)
    position, velocity, sent = np.zeros(3), np.zeros(3), [np.zeros(3)] * delay
    predicted, true = [], []
    for tick in range(600):
        paddle.measure(0.01 * tick, position + random.normal(0.0, 1e-4, 3))
        predicted.append(paddle.start[3:].copy())
        true.append(velocity)
        sent.append(6.0 * np.cos(np.array([0.11, 0.15, 0.2]) * tick))
        paddle.command(sent[-1])
        after = velocity + 0.01 * (sent.pop(0) - 0.3 * np.sign(velocity)) / 1.05
        position, velocity = position + 0.005 * (velocity + after), after
    np.testing.assert_allclose(paddle.axes[:, GAIN], 1 / 1.05, atol=0.015)
    np.testing.assert_allclose(paddle.axes[:, FRICTION], 0.3 / 1.05, atol=0.06)
    assert np.std(np.subtract(predicted[300:590], true[300 + delay : 590 + delay])) < 0.008


def test_a_rare_encoder_error_does_not_jolt_the_velocity():
    paddle = observer()
    for tick in range(101):
        paddle.measure(0.01 * tick, np.full(3, 6e-4 * (tick == 100)))
    assert np.abs(paddle.start[3:]).max() < 0.02


@pytest.mark.parametrize(("before", "after"), [(1, 3), (2, 0)])
def test_a_delay_that_is_set_acts_as_one_from_the_profile(before, after):
    told, built = observer(before), observer(after)
    told.set_delay(after)
    for tick in range(8):
        for paddle in (told, built):
            paddle.measure(0.01 * tick, np.full(3, 1e-4 * tick**2))
            paddle.command(np.full(3, float(tick)))
    assert told.start_time == pytest.approx(0.07 + 0.01 * after)
    np.testing.assert_array_equal(told.track, built.track)
