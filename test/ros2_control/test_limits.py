"""What the real joint_trajectory_controller writes to the hardware keeps the robot's limits."""

import pytest

LEFT = (0.45, 0.35, 0.2)
RIGHT = (0.45, -0.35, 0.2)
HOME = None
FAST_RAD_S = 0.8
BRAKING_TIME_S = 0.6
RELEASING_TIME_S = 0.3


def play_moves(arm):
    for target in (LEFT, RIGHT, HOME, LEFT):
        result = arm.result_of(arm.move(target)).result
        assert result.code == 0, (result.reason, arm.complaints)
    arm.wait(BRAKING_TIME_S)


def play_stop(arm):
    move = arm.move(RIGHT)
    arm.wait_for_speed(FAST_RAD_S)
    arm.set_stop(True)
    assert arm.result_of(move).result.code != 0
    arm.wait(BRAKING_TIME_S)
    arm.set_stop(False)
    arm.wait(RELEASING_TIME_S)
    assert arm.result_of(arm.move(RIGHT)).result.code == 0
    arm.wait(RELEASING_TIME_S)


def play_killed_guard(arm):
    arm.move(LEFT)
    arm.wait_for_speed(FAST_RAD_S)
    arm.kill_guard()
    arm.wait(BRAKING_TIME_S)


@pytest.mark.parametrize(
    ("rate", "state_rate"), [(100, 100), (225, 225), (500, 500), (1000, 1000), (1000, 100)]
)
def test_moves_a_stop_and_a_killed_guard_keep_every_limit(mock_arm, rate, state_rate):
    outputs = {}
    with mock_arm(rate) as arm:
        arm.parameters["joint_state_broadcaster"] = {"update_rate": state_rate}
        arm.start()
        arm.spawn()
        arm.launch()
        arm.record()
        arm.arm()
        for play in (play_moves, play_stop, play_killed_guard):
            play(arm)
            outputs[play.__name__.removeprefix("play_")] = arm.take_output()

    # The controller drops a state rather than wait for its publisher.
    seen = {name: len(out.times) / (rate * out.times[-1]) for name, out in outputs.items()}
    for name, output in outputs.items():
        print(  # noqa: T201 - `pytest -s` shows the figures.
            f"{rate} Hz, {name}: speed {output.speed_share:.3f} and acceleration"
            f" {output.acceleration_share:.3f} of the limit; {seen[name]:.1%} of the updates seen"
        )
    for name, output in outputs.items():
        assert seen[name] > 0.8, name
        assert output.position_margin > 0, name
        assert 0.25 < output.speed_share <= 1, name
        assert output.acceleration_share <= 1, name
        assert output.ends_at_rest, name
