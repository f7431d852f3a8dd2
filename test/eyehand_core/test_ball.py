"""The ball model: laws that any flight and impact obey, and its file."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from eyehand_core.ball import BallModel, acceleration, advance, impact, load_ball_model, step
from eyehand_core.ball.model import Deviations, ShotKind, SpinPrior, Surface, save_ball_model
from eyehand_core.ball.physics import INERTIA_RATIO
from eyehand_core.errors import InputError
from eyehand_sim import ball as true_ball

MODEL = BallModel()


def impacts(count=300):
    random = np.random.default_rng(0)
    for _ in range(count):
        normal, surface_velocity = random.normal(0.0, 2.0, (2, 3))
        state = random.normal(0.0, np.repeat([1.0, 5.0, 100.0], 3))
        surface = Surface(*random.uniform((0.3, 0.0, 0.0, 0.0), (1.0, 0.03, 1.2, 0.5)))
        yield state, normal / np.linalg.norm(normal), surface_velocity, surface


def test_an_impact_keeps_angular_momentum_about_the_contact_and_gains_no_energy():
    def momentum(state):
        return np.cross(normal, state[3:6]) + INERTIA_RATIO * MODEL.radius * state[6:]

    def energy(state):
        turning = INERTIA_RATIO * MODEL.radius**2 * state[6:] @ state[6:]
        return np.sum((state[3:6] - surface_velocity) ** 2) + turning

    for before, normal, surface_velocity, surface in impacts():
        after = impact(before, normal, surface_velocity, *astuple(surface), MODEL.radius)
        assert momentum(after) == pytest.approx(momentum(before))
        assert energy(after) <= energy(before) + 1e-9
        assert (after[3:6] - surface_velocity) @ normal >= -1e-12


def test_flight_and_impact_agree_with_the_simulators_separate_physics():
    for state, normal, surface_velocity, surface in impacts(20):
        ours = impact(state, normal, surface_velocity, *astuple(surface), MODEL.radius)
        true_ball.rebound(state, normal, surface_velocity, true_ball.TrueSurface(*astuple(surface)))
        assert ours == pytest.approx(state)
        for _ in range(25):
            ours = step(ours, 0.02, MODEL.coefficients)
        for _ in range(500):
            true_ball.fly(state, 0.001, true_ball.Air())
        assert ours[:3] == pytest.approx(state[:3], abs=5e-4)


@pytest.mark.parametrize(
    ("x", "table_length", "rests"), [(1.3, 2.74, True), (1.4, 2.74, False), (0, 0, False)]
)
def test_a_dropped_ball_comes_to_rest_only_on_the_table(x, table_length, rests):
    state = np.array([x, 0.0, 1.0, 0, 0, 0, 0, 0, 0])
    coefficients = replace(MODEL, table_length=table_length).coefficients
    for _ in range(3000):
        state, _ = advance(state, 0.01, coefficients)
    assert (abs(state[2] - 0.78) < 0.002) == rests


def test_curves_scale_lift_and_drag_between_their_knots_and_beyond_them():
    speeds, ratios = np.meshgrid([4.0, 7.0, 10.0], 0.1 * np.arange(15), indexing="ij")
    curved = replace(
        MODEL,
        lift_curves=tuple(map(tuple, 1.0 + ratios)),
        drag_curves=tuple(map(tuple, 0.1 * speeds)),
    )
    for speed, ratio in ((5.5, 0.63), (20.0, 3.0), (1.0, 0.0)):
        state = (speed, 0.0, 0.0, 0.0, 0.0, ratio * speed / MODEL.radius)
        drag, lift, _ = acceleration(*state, MODEL.coefficients)
        factors = (0.1 * np.clip(speed, 4.0, 10.0), 1.0 + min(ratio, 1.4))
        assert acceleration(*state, curved.coefficients)[:2] == pytest.approx(
            np.multiply((drag, lift), factors)
        )
    assert np.isnan(acceleration(np.inf, 0.0, 0.0, 0.0, np.nan, 0.0, curved.coefficients)[0])


def test_a_model_survives_its_file(tmp_path):
    kind = ShotKind(0.5, (5, 0.2), 0.1, 0.004, MODEL.table, (0.1, 0), SpinPrior(), Deviations())
    model = replace(MODEL, drag=0.11, table_height=-0.02, kinds=(kind,))
    save_ball_model(model, tmp_path / "model.yaml")
    assert load_ball_model(tmp_path / "model.yaml") == model


def test_what_a_file_leaves_out_keeps_its_default(tmp_path):
    (tmp_path / "model.yaml").write_text("format: 1\ntable: {friction: 0.3}\n")
    table = replace(MODEL.table, friction=0.3)
    assert load_ball_model(tmp_path / "model.yaml") == replace(MODEL, table=table)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("drag: 0.1", "no `format` line"),
        ("format: 2", "format 2"),
        ("format: 1\ndrg: 0.1", "did you mean 'drag'"),
        ("format: 1\ndrag: -1", "drag is -1"),
        ("format: 1\ndrag: 130", "drag is 130"),
        ("format: 1\nradius: 20", "radius is 20"),
        ("format: 1\ntable_height: 760", "table_height is 760"),
        ("format: 1\ntable: {restitution: 50}", "table.restitution is 50"),
        ("format: 1\npaddle: {friction: 80}", "paddle.friction is 80"),
        ("format: 1\ntable_length: 274", "table_length is 274"),
        ("format: 1\nlift_curves: [[1, 1]]", r"lift_curves has rows of \[2\]"),
        ("format: 1\nnet_height: 15.25", "net_height is 15.25"),
        ("format: 1\ndeviations: {position: [2, 2, 2]}", "deviations.position"),
    ],
)
def test_a_bad_model_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "model.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_ball_model(tmp_path / "model.yaml")
