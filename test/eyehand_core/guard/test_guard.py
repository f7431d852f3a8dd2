import numpy as np
import pytest

from eyehand_core.guard.guard import Guard, GuardSettings, Reference
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline
from eyehand_sim.controllers import TrajectoryController

OWNER = "stroke_planner"


class Rig:
    """A guard before a stock controller whose joints follow it perfectly."""

    def __init__(self, robot, **settings):
        self.robot, self.time = robot, 0.0
        self.owned = robot.indices(robot.owners[OWNER])
        self.guard = Guard(robot, GuardSettings(**settings))
        self.controller = TrajectoryController(robot.joints, robot.home, from_desired=True)
        self.guard.arm(0.0, self.sample())
        for _ in range(25):
            self.tick()

    def sample(self):
        return JointSample(self.time, *self.controller.desired(np.array([self.time]))[0, :2])

    def tick(self, motion=None):
        """Return what the controller would do from the next tick on, if nothing more came."""
        if motion is not None:
            self.guard.offer(OWNER, Reference(self.time, self.robot.owners[OWNER], motion))
        (command,) = self.guard.step(self.sample()).values()
        assert len(command.times) <= 5
        self.time += TICK
        self.controller.receive(self.time, list(self.robot.joints), command, None)
        return self.controller.desired(np.linspace(self.time, command.end + 0.01, 40))

    def swing(self, size, duration):
        knots = np.zeros((2, 3, len(self.owned)))
        knots[:, 0] = self.robot.home[self.owned]
        knots[1, 0] += size
        return Spline(self.time + np.array([TICK, duration]), knots)


@pytest.mark.parametrize("seed", range(4))
def test_no_reference_brings_a_command_beyond_the_limits(humanoid, seed):
    rig, random, limits = Rig(humanoid), np.random.default_rng(seed), humanoid.limits
    motion, nearest = None, np.inf
    for _ in range(1500):
        if random.random() < 0.03:
            knots = random.normal(size=(3, 3, len(rig.owned))) * 10 ** random.uniform(-1, 4)
            motion = Spline(rig.time + np.cumsum(random.uniform(1e-3, 0.3, 3)), knots)
        future = rig.tick(motion if random.random() < 0.9 else None)
        position, speed, acceleration = future.transpose(1, 0, 2)
        nearest = min(nearest, (limits.upper - position).min(), (position - limits.lower).min())
        assert np.all(np.abs(speed) <= limits.velocity)
        assert np.all(np.abs(acceleration) <= limits.acceleration)
        assert not speed[-1].any()
    assert 0 < nearest < 0.03


def test_a_reference_within_the_limits_is_followed(humanoid):
    rig = Rig(humanoid)
    motion = rig.swing(0.3, 0.4)
    for _ in range(50):
        commanded = rig.tick(motion)[0, 0, rig.owned]
        np.testing.assert_allclose(commanded, motion.at(rig.time)[0], atol=3e-4)
    assert not rig.guard.clamped


def test_a_stale_reference_brakes(humanoid):
    rig = Rig(humanoid)
    motion = rig.swing(0.4, 1.0)
    for _ in range(40):
        rig.tick(motion)
    assert np.abs(rig.sample().velocity).max() > 0.5
    for _ in range(8):
        rig.tick()
    assert np.abs(rig.sample().velocity).max() < 1e-9


def test_braked_joints_follow_again_only_from_where_they_are(humanoid):
    rig = Rig(humanoid)
    motion = rig.swing(0.4, 1.0)
    for tick in range(70):
        rig.tick(motion if tick < 30 else None)
    stopped = rig.sample().position
    for _ in range(5):
        np.testing.assert_array_equal(rig.tick(motion)[-1, 0], stopped)
    assert "too far from where" in rig.guard.held[OWNER]
    rig.tick(Spline.at_rest(0.0, stopped[rig.owned]))
    assert not rig.guard.held
    assert rig.tick(motion)[1, 1].any()


def test_a_late_command_changes_only_the_future(humanoid):
    rig = Rig(humanoid)
    (command,) = rig.guard.step(rig.sample(), now=rig.time + 0.024).values()
    assert command.times[-3] == pytest.approx(rig.time + 0.04)


@pytest.mark.parametrize("phase", [0.0, 0.0008, 0.004, 0.009])
@pytest.mark.parametrize("delay", [0.0, 0.012, 0.022])
def test_a_short_reference_is_followed_smoothly_at_any_phase_and_delay(humanoid, phase, delay):
    guard, joints = Guard(humanoid, GuardSettings()), humanoid.owners[OWNER]
    guard.driver_period = 0.001
    owned, at_home = humanoid.indices(joints), (humanoid.home, 0 * humanoid.home)
    guard.arm(phase, JointSample(phase, *at_home))
    speeds = []
    for time in phase + TICK * np.arange(60):
        times = time + TICK * np.array([1.9, 3.1])
        knots = np.full((2, 2, len(owned)), 0.1)
        knots[:, 0] = humanoid.home[owned] + 0.1 * (times[:, None] - 0.2)
        guard.offer(OWNER, Reference(time, joints, Spline(times, knots)))
        [command] = guard.step(JointSample(time, *at_home), time + delay).values()
        speeds.append(command.at(command.times[-1] - 0.02)[1, owned])
    np.testing.assert_allclose(speeds[-10:], 0.1, atol=1e-3)


def test_the_speed_scale_slows_every_joint(humanoid):
    rig = Rig(humanoid, speed_scale=0.1)
    motion = rig.swing(0.4, 0.2)
    shares = [np.abs(rig.tick(motion)[:, 1] / humanoid.limits.velocity).max() for _ in range(30)]
    assert 0.09 < max(shares) <= 0.1


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_nan_is_refused(humanoid, value):
    rig = Rig(humanoid)
    with pytest.raises(ValueError, match="NaN"):
        rig.tick(rig.swing(value, 0.3))
    np.testing.assert_allclose(rig.tick()[-1, 0], humanoid.home)


def test_an_owner_cannot_command_another_owners_joint(humanoid):
    rig = Rig(humanoid)
    joints = ["left_knee", *humanoid.owners[OWNER][1:]]
    with pytest.raises(ValueError, match="left_knee"):
        rig.guard.offer(OWNER, Reference(rig.time, joints, rig.swing(0.1, 0.3)))


def test_it_starts_disarmed_and_arms_only_on_a_fresh_robot_at_rest(humanoid):
    guard, still = Guard(humanoid, GuardSettings()), np.zeros(30)
    assert guard.step(JointSample(0.0, humanoid.home, still)) == {}
    for sample, reason in [
        (None, "no fresh"),
        (JointSample(0.0, humanoid.home, still), "no fresh"),
        (JointSample(1.0, humanoid.home, still + 1), "is moving"),
        (JointSample(1.0, humanoid.home + 9, still), "outside its limits"),
    ]:
        with pytest.raises(ValueError, match=reason):
            guard.arm(1.0, sample)
    assert not guard.armed
