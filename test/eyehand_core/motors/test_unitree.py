from types import SimpleNamespace

import pytest

from eyehand_core.errors import InputError
from eyehand_core.motors.unitree import MOTOR_SLOTS, MotorSlots, checksum


# Each crc is what get_crc, in unitree_ros2's motor_crc_hg.cpp, gives for that command.
@pytest.mark.parametrize(
    ("case", "mode_pr", "mode_machine", "enabled", "crc"),
    [(0, 0, 0, 0, 0xFE172F9F), (1, 0, 5, 29, 0xD8BB9AD3), (2, 1, 6, 35, 0xEE3C98D1)],
)
def test_the_checksum_is_the_makers(case, mode_pr, mode_machine, enabled, crc):
    def motor(i):
        values = {"mode": 1, "q": 0.1 * i - case, "dq": -0.3 * i, "tau": 1.7 * case + i}
        values |= {"kp": 500.0 - i, "kd": 0.25 * i, "reserve": 0}
        return SimpleNamespace(**(values if i < enabled else dict.fromkeys(values, 0)))

    motors = list(map(motor, range(MOTOR_SLOTS)))
    command = SimpleNamespace(
        mode_pr=mode_pr, mode_machine=mode_machine, motor_cmd=motors, reserve=[0] * 4
    )
    assert checksum(command) == crc


def test_every_joint_needs_one_motor(soft):
    first, *others = soft.joints
    assert MotorSlots(soft, ["", *others, first]).of(range(31))[:2] == [30, 1]
    with pytest.raises(InputError, match=f"{first} must be named once"):
        MotorSlots(soft, others)
    with pytest.raises(InputError, match="left_kne'"):
        MotorSlots(soft, [*soft.joints, "left_kne"])
