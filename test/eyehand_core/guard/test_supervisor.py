import itertools

import numpy as np
import pytest

from eyehand_core.guard.guard import Guard, GuardSettings
from eyehand_core.guard.supervisor import STARTING_SAMPLES, GuardSupervisor, Severity
from eyehand_core.robot.state import TICK, JointSample

LATE_S = 0.09


class Host:
    """The node around a supervisor, which is fed samples of a robot at home."""

    def __init__(self, robot):
        self.robot = robot
        self.time = 1.0
        self.levels = []
        self.supervisor = GuardSupervisor(Guard(robot, GuardSettings()), self)

    def now(self):
        return self.time

    def diagnose(self, subject, severity, _):
        if subject == "samples":
            self.levels.append(severity)

    def send(self, _, commands):
        assert not commands

    def joint_state_hindrance(self):
        return ""

    def feed(self, *ages):
        home = self.robot.home
        for age in ages:
            self.time += TICK + LATE_S  # so that the stamps never go back
            self.supervisor.on_sample(JointSample(self.time - age, home, np.zeros_like(home)))


def test_a_queue_at_the_start_is_refused_without_a_warning(humanoid):
    host = Host(humanoid)
    host.feed(LATE_S, LATE_S)
    with pytest.raises(ValueError, match="90 ms late"):
        host.supervisor.arm()
    host.feed(0.0)
    assert not host.levels


def test_any_later_fault_is_warned_of_at_once_and_only_once(humanoid):
    host = Host(humanoid)
    host.feed(0.0, LATE_S)
    assert host.levels == [Severity.WARNING]
    host.feed(LATE_S, 0.0, 0.0)
    assert host.levels == [Severity.WARNING, Severity.OK]


def test_a_driver_that_is_late_from_the_start_is_warned_of(humanoid):
    host = Host(humanoid)
    host.feed(*itertools.repeat(LATE_S, STARTING_SAMPLES + 1))
    assert host.levels == [Severity.WARNING]
