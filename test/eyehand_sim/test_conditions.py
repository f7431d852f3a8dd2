"""Files of conditions, and the values that a seed draws from them."""

import dataclasses

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_sim.conditions import LAB, SIGNED, STANDARD, Conditions, load_conditions
from eyehand_sim.draws import Draws

KEYS = [field.name for field in dataclasses.fields(Conditions)]


@pytest.fixture
def load(tmp_path):
    def from_text(text, **options):
        path = tmp_path / "conditions.yaml"
        path.write_text(text)
        return load_conditions(str(path), **options)

    return from_text


def test_a_file_changes_only_what_it_names(load):
    text = "base: lab\ndrag: 0.8\nmagnus: [0.5, 0.6]\njoint_zero: 1e-2\nfoot_gain: [0.01, 0.02]"
    changes = {
        "drag": (0.8, 0.8),
        "magnus": (0.5, 0.6),
        "joint_zero": (-0.01, 0.01),
        "foot_gain": (0.01, 0.02),
    }
    assert load(text) == dataclasses.replace(LAB, **changes)
    assert load("base: standard") == STANDARD


def test_only_an_arm_has_the_labs_longest_delay(load):
    assert load("base: lab").command_delay == (0.02, 0.03)
    assert load("base: lab", arm=True).command_delay == (0.02, 0.04)
    assert load("base: lab\ncommand_delay: 0.05", arm=True).command_delay == (0.05, 0.05)


def test_the_lab_changes_every_key_and_its_signed_ones_are_symmetric():
    assert all(getattr(LAB, key) != getattr(STANDARD, key) for key in KEYS)
    assert [key for key in KEYS if getattr(LAB, key)[0] < 0] == list(SIGNED)
    assert all(sum(getattr(LAB, key)) == 0 for key in SIGNED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("comand_delay: 0.03", "did you mean 'command_delay'"),
        ("", "is empty"),
        ("base: Lab2", "unknown base 'Lab2'"),
        ("command_delay: 30", "command_delay is 30: expected 0 to 0.5 s"),
        ("joint_zero: 0.3", "expected -0.1 to 0.1 rad"),
        ("drag: [1.1, 0.7]", "give the lower value first"),
        ("drag: [0.7, 0.9, 1.1]", r"expected a value or \[low, high\]"),
        ("drag: .nan", "drag is nan"),
        ("drag: 0,8", "drag is '0,8'"),
        ("drag:", "drag is None"),
        ("drag: true", "drag is True"),
        ("drag: {low: 1}", "drag is {'low': 1}"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load(text)
    assert "conditions.yaml" in str(refusal.value)


def test_draws_fill_their_span_and_differ_between_parts():
    values = np.array([Draws(LAB, seed).value("drag") for seed in range(300)])
    assert 0.7 <= values.min() < 0.72
    assert 1.08 < values.max() <= 1.1
    draws = Draws(LAB, 1)
    assert draws.of("left").value("camera_latency") != draws.of("right").value("camera_latency")
    assert list(draws.record) == ["left/camera_latency", "right/camera_latency"]


def test_a_key_draws_the_same_whatever_the_others_are():
    alone = Draws(dataclasses.replace(STANDARD, magnus=LAB.magnus), 5)
    among_all = Draws(LAB, 5)
    among_all.value("drag")
    assert alone.value("magnus") == among_all.value("magnus")
