"""Steps for balance: the geometry, the observer and the plans alone, and then the whole graph."""

import math

import numpy as np
import pytest
from scipy.spatial import Delaunay

import eyehand
from balance_control.law import Stance
from balance_control.planar import Pose
from balance_control.walking.catching.landing import LandingPlanner, SwingState
from balance_control.walking.catching.reach import LegReach
from balance_control.walking.catching.support import encloses, share_load
from balance_control.walking.catching.tipping import Tipping, TippingObserver
from eyehand_core.errors import InputError
from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.robot.state import TICK

HALF_SOLE = 0.12 + 0.07j
OMEGA = 3.2
TIMES = np.arange(0.22, 0.55, 0.01).tolist()


def test_the_soles_make_exactly_the_zmps_in_their_hull():
    random = np.random.default_rng(1)
    corners = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
    corners = corners.real * HALF_SOLE.real + 1j * corners.imag * HALF_SOLE.imag
    inside = 0
    for _ in range(300):
        left = Pose(complex(*random.normal(size=2)), random.uniform(-3, 3))
        right = left.then(Pose(complex(random.uniform(-0.5, 0.5), -random.uniform(0.16, 0.5))))
        placed = np.concatenate([foot.point + foot.forward * corners for foot in (left, right)])
        zmp = (left.point + right.point) / 2 + complex(*random.normal(0, 0.18, 2))
        share, pressure = share_load((left, right), zmp, HALF_SOLE)
        made = left.point + share * (right.point - left.point) + pressure
        own = pressure / left.forward
        assert 0 <= share <= 1
        assert max(abs(own.real) / HALF_SOLE.real, abs(own.imag) / HALF_SOLE.imag) < 1 + 1e-9
        if Delaunay(np.c_[placed.real, placed.imag]).find_simplex([zmp.real, zmp.imag]) >= 0:
            inside += 1
            assert made == pytest.approx(zmp)
            assert encloses((left, right), zmp, HALF_SOLE)
    assert 50 < inside < 250


def test_the_observer_finds_a_push_while_the_stance_frame_moves_and_turns():
    push = 0.1 - 0.05j
    observer = TippingObserver(500.0, TICK)
    for tick in range(40):
        time = tick * TICK
        # The ZMP stays at the origin of `world`, and the pendulum falls away from it.
        centre = push * (math.cosh(OMEGA * time) - 1)
        momentum = push * math.sinh(OMEGA * time) / OMEGA
        place = Pose(0.2j, 0.7) if tick > 25 else Pose()
        zmp = place.to(Pose()).point
        own = place.to(Pose(centre)).point
        turning = 500j * momentum / place.forward
        ground = 500 * np.array([0, 0, 1, zmp.imag, -zmp.real, 0])
        centre_of_mass = np.array([own.real, own.imag, 0.9])
        spin = np.array([turning.real, turning.imag, 0])
        stance = Stance(time, np.zeros((2, 6)), ground, centre_of_mass, spin, place=place)
        seen = observer.update(stance, 45.0).placed(place)
        if tick > 20:
            assert seen == pytest.approx((centre, momentum, push), abs=1e-3)


@pytest.fixture(scope="module")
def plan(biped):
    planner = LandingPlanner(LegReach(biped), HALF_SOLE, 0.18, 0.17, 0.0)

    def best(capture, foot=LEFT):
        beside = 0.18j if foot == LEFT else -0.18j
        tipping = Tipping(beside / 2, (capture - beside / 2) / OMEGA, 0j)
        return planner.best(SwingState(foot, beside, 0j, beside, 0.35), tipping, OMEGA, TIMES)

    return best


def test_an_undisturbed_step_keeps_its_place_and_time_with_no_shift_of_weight(plan):
    landing = plan(0.07j)
    assert (landing.place, landing.time) == pytest.approx((0.18j, 0.35))


def test_a_harder_shove_makes_the_step_longer_and_changes_its_time(plan):
    landings = [plan(forward + 0.07j) for forward in (0.14, 0.17, 0.2, 0.24)]
    assert np.all(np.diff([landing.place.real for landing in landings]) > 0)
    assert landings[-1].time < 0.33
    mirrored = plan(0.24 - 0.07j, RIGHT)
    assert mirrored.place == pytest.approx(landings[-1].place.conjugate())


def test_no_shove_makes_the_legs_cross_or_overreach(plan):
    for x, y in np.random.default_rng(2).uniform(-1, 1, (30, 2)):
        place = plan(complex(x, y)).place
        assert place.imag > 0.17 - 1e-9
        assert abs(place - 0.18j) < 0.65


def test_only_the_controller_full_has_footwork():
    with pytest.raises(InputError, match="--footwork needs --controller full, not zmp"):
        eyehand.run("balance", footwork=True, controller="zmp")


def pushed(robot, **push):
    parameters = {"balance_simulator.aftermath": 3.0}
    options = {"test": "push", "footwork": True, "parameters": parameters, "seed": 7}
    return eyehand.simulate("balance", robot=robot, **options, **push)


def assert_stands_as_at_first(simulation, spacing):
    left, right = simulation.simulator.robot.truth.sole_positions
    assert left - right == pytest.approx([0, spacing, 0], abs=0.2 * spacing)
    assert not simulation.nodes["balance_controller"].controller.walker.moving


@pytest.mark.nodes
@pytest.mark.parametrize(
    ("robot", "force", "hold", "spacing"),
    [("ishuro", 7.5, 1.0, 0.11), ("humanoid", 350, 0.1, 0.18)],
)
def test_a_push_is_caught_by_steps_and_the_feet_close_again(robot, force, hold, spacing):
    with pushed(robot, force=force, hold=hold) as simulation:
        simulation.simulator.start = 1.8
        simulation.simulator.end = 1.8 + hold
        simulation.complete()
        result = simulation.result()
        assert_stands_as_at_first(simulation, spacing)
    assert result["success"], result["reason"]
    assert result["steps"] >= 2


@pytest.mark.nodes
def test_a_robot_that_is_stopped_in_a_catching_step_lands_it_and_lifts_no_further_foot():
    with pushed("humanoid", force=250.0, hold=0.1) as simulation:
        node = simulation.nodes["balance_controller"]
        walker = node.controller.walker
        simulation.run_for(5.0, lambda: walker.catching and walker.stepper.swing)
        node._shutting_down = True
        simulation.run_for(2.5, lambda: not walker.moving)
        assert (walker.steps, walker.moving) == (1, False)
        assert simulation.result()["falls"] == 0


@pytest.mark.nodes
def test_a_walk_that_is_shoved_goes_on_to_its_goal():
    shove = {"push_after": 1.0, "push.force": 250, "push.hold": 0.1}
    parameters = {f"walk_simulator.{key}": value for key, value in shove.items()}
    caught = False
    with eyehand.simulate("walk", to=(0.9, 0, 0), seed=7, parameters=parameters) as simulation:
        while not simulation.finished:
            simulation.step()
            caught |= simulation.nodes["balance_controller"].controller.walker.catching
        result = simulation.result()
    assert caught
    assert result["success"], result["reason"]
    assert result["goal_error_m"] < 0.05
