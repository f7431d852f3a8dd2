"""The planner without ROS, on perfect predictions."""

import copy
import dataclasses
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core.ball import BallModel, advance, impact
from eyehand_core.errors import InputError
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.settings import parse_flat
from eyehand_core.trajectory import Spline
from eyehand_sim.mujoco_robot import robot_spec
from eyehand_sim.table_tennis.rules import spin_of
from eyehand_sim.table_tennis.scene import add_court
from eyehand_sim.world import compile_room, empty_room, place
from paddle_mpc.stroke.aim import (
    FIRST_BOUNCE_X,
    FLIGHT_TIME,
    Aim,
    Contact,
    direction,
    fly_to_landing,
)
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.groundwork import Preparer
from paddle_mpc.stroke.planner import Planner, PlannerSettings
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.repertoire import BACKHAND, FOREHAND
from paddle_mpc.stroke.rubber import Rubber
from paddle_mpc.stroke.search import DISTANT_HIT_S, SLACK_TO_KEEP, STEPS
from paddle_mpc.stroke.settings import AimSettings
from paddle_mpc.stroke.states import PlayPhase
from paddle_mpc.stroke.swing import Swings, SwingSettings
from paddle_mpc.stroke.targets import Targets
from paddle_mpc.stroke.verdict import ShotOutcome

MODEL = BallModel()
RUBBER = np.array(dataclasses.astuple(MODEL.paddle))
TARGET = np.array([0.8, 0.0])
OWN_PLANNER = str(Path(__file__).parents[3] / "examples" / "own_planner.py")


def shot(y=0.0, velocity=(-5.2, 0.0, 1.5)):
    return np.array([1.3, y, 1.15, *velocity, 0.0, -40.0, 0.0])


def predicted(time, ball, identity=1, bounces=0):
    states, bounce_times, points = [ball], [], []
    while len(states) < 100 and states[-1][2] > 0:
        state, when = advance(states[-1], TICK, MODEL.coefficients)
        if when >= 0:
            bounce_times.append(time + (len(states) - 1) * TICK + when)
            points.append(state[:2])
        states.append(state)
    times = time + TICK * np.arange(len(states))
    path = times, np.array(states), np.eye(9), np.array(bounce_times), np.reshape(points, (-1, 2))
    return PredictedFlight(identity, 0, bounces, False, 0.1, 0.0, *path, MODEL.coefficients)


class Game:
    def __init__(self, planner):
        self.planner, self.time, self.motion, self.strokes = planner, 0.0, None, []
        self.pose = np.eye(4)
        self.pose[:3, 3] = np.add(planner.player.profile.stance, [0, 0, planner.player.height])
        self.home = planner.player.robot.home[planner.player.robot.indices(planner.joints)]
        planner.release()
        planner.verdicts.clear()
        planner.start(Targets(TARGET))
        self.path = []
        self.on_prediction = self.after_tick = lambda body: None
        self.run(90)
        self.path.clear()

    def run(self, ticks, ball=None, identity=1, change=lambda tick, ball: ball):
        bounces = 0
        for tick in range(ticks):
            self.time += TICK
            body = BaseState(self.time, self.pose, np.zeros(6))
            if ball is not None and ball[2] > 0:
                ball, when = advance(change(tick, ball), TICK, MODEL.coefficients)
                bounces += when >= 0
                self.planner.observe(predicted(self.time, ball, identity, bounces))
                self.on_prediction(body)
            motion = self.planner.step(JointSample(self.time, self.home, 0 * self.home), body)
            self.after_tick(body)
            if self.motion is not None:
                for ahead in (TICK, self.planner.command_delay):
                    sent = self.time + ahead
                    np.testing.assert_allclose(motion.at(sent), self.motion.at(sent), atol=1e-5)
            self.motion = motion
            shot, phase = self.planner.shot, self.planner.state.phase
            assert (phase in (PlayPhase.SEARCHING, PlayPhase.SWINGING)) == (shot is not None)
            assert (phase is PlayPhase.SWINGING) == bool(shot and shot.stroke)
            if self.planner.shot and self.planner.shot.stroke:
                self.strokes.append(self.planner.shot.stroke)
            self.path.append(motion.at(self.time)[:, :9])


@pytest.fixture(scope="module")
def planner(humanoid):
    return Planner(humanoid, MODEL, PlannerSettings())


@pytest.fixture
def game(planner):
    return Game(planner)


def landing(game, stroke):
    """Where the ball goes if the joints do exactly as planned."""
    position, speeds, _ = stroke.motion.at(stroke.time)
    pose, jacobian = game.planner.player.arm.chain.locate(position)
    pose = game.pose @ pose
    assert np.linalg.norm(pose[:3, 3] - stroke.ball[:3]) == pytest.approx(0.025, abs=0.003)
    normal, velocity = stroke.face * pose[:3, 2], game.pose[:3, :3] @ jacobian[:3] @ speeds
    return fly_to_landing(
        impact(stroke.ball, normal, velocity, *RUBBER, 0.02), 1, MODEL.coefficients
    )


@pytest.mark.parametrize(("y", "face"), [(0.45, BACKHAND), (0.0, BACKHAND), (-0.62, FOREHAND)])
def test_a_stroke_returns_the_ball_within_the_limits_and_ends_at_home(game, y, face):
    game.run(200, shot(y))
    assert game.strokes[-1].face == face
    np.testing.assert_allclose(landing(game, game.strokes[-1])[:2], TARGET, atol=0.04)
    limits = game.planner.player.arm.limits
    position, speed, _ = np.transpose(game.path, (1, 0, 2))
    assert np.all((limits.lower < position) & (position < limits.upper))
    assert np.all(np.abs(speed) < limits.velocity)
    np.testing.assert_allclose(position[-1], game.home[:9], atol=1e-9)


def spied(monkeypatch, owner, name):
    """The arguments of each call of a method from now on."""
    calls = []
    method = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or method(*given))
    return calls


@pytest.mark.parametrize("y", [0.45, -0.62])
def test_planning_ahead_leaves_a_tick_no_replan_and_returns_the_ball(game, monkeypatch, y):
    planner = game.planner
    replans = spied(monkeypatch, planner.search, "plan")
    during_ticks = []

    def on_prediction(body):
        planner.plan_ahead(body)
        during_ticks.append(-len(replans))

    def after_tick(body):
        during_ticks.append(len(replans))
        planner.prepare(body)

    game.on_prediction, game.after_tick = on_prediction, after_tick
    game.run(70, shot(y))
    assert sum(during_ticks) == 0
    starts = [situation.start for situation, _ in replans]
    assert len(starts) > 30
    assert np.diff(starts).min() > TICK / 2
    np.testing.assert_allclose(landing(game, game.strokes[-1])[:2], TARGET, atol=0.04)


def test_near_the_hit_a_tick_replans_on_a_prediction_newer_than_its_plan(game, monkeypatch):
    game.after_tick = game.planner.plan_ahead
    replans = spied(monkeypatch, game.planner.search, "plan")
    game.run(70, shot())
    ages = {}  # Of the prediction behind each tick's last replan, by the time until the hit.
    for situation, stroke in replans:
        age = situation.start - game.planner.command_delay - situation.flight.times[0]
        if stroke:
            ages[round(game.strokes[-1].time - situation.start, 6)] = round(age / TICK)
    assert {age for ahead, age in ages.items() if ahead < DISTANT_HIT_S - 0.03} == {0}
    assert {age for ahead, age in ages.items() if ahead > DISTANT_HIT_S + 0.03} == {1}


def test_prepared_groundwork_is_used_and_changes_no_stroke(humanoid, monkeypatch):
    monkeypatch.setattr(Planner, "plan_ahead", lambda *_: None)
    plain, prepared = (Game(Planner(humanoid, MODEL, PlannerSettings())) for _ in range(2))
    prepared.after_tick = prepared.planner.prepare
    laid = spied(monkeypatch, Preparer, "_lay")
    ahead = spied(monkeypatch, Preparer, "prepare")
    counts = []
    for game in (plain, prepared):
        game.planner.sequence.choose(ShotSpec(topspin=150))
        game.run(100, shot())
        counts.append(len(laid))
        laid.clear()
    assert len(ahead) > 5
    assert counts[1] <= counts[0] + 1
    np.testing.assert_allclose(prepared.path, plain.path, atol=1e-6)


def played(game, asked):
    """The verdict, and the spin and the landing if the joints do exactly as planned."""
    game.planner.sequence.choose(asked)
    game.run(200, shot())
    stroke, arm = game.strokes[-1], game.planner.player.arm
    position, speeds, _ = stroke.motion.at(stroke.time)
    pose, jacobian = arm.chain.locate(position)
    normal, velocity = stroke.face * pose[:3, 2], jacobian[:3] @ speeds
    leaving = impact(stroke.ball, normal, velocity, *RUBBER, 0.02)
    path = np.array(game.path)
    assert np.abs(path[:, 1] / arm.limits.velocity).max() < 0.93
    assert arm.clearance.gaps(path[:, 0], game.pose).min() > -0.005
    [verdict] = game.planner.verdicts
    return verdict, leaving[7:], fly_to_landing(leaving, 1, MODEL.coefficients)[:2]


@pytest.mark.parametrize("spin", [(150, 0), (-100, 0), (0, 80)])
def test_a_shot_gets_the_spin_that_is_asked_for(game, spin):
    verdict, given, place = played(game, ShotSpec((0.9, 0.0), 0.0, *spin))
    np.testing.assert_allclose(given, spin, atol=12)
    np.testing.assert_allclose(place, (0.9, 0.0), atol=0.08)
    assert verdict.shortfall == ""


def test_a_shot_beyond_the_arm_keeps_its_place_and_says_what_it_lacks(game):
    verdict, (topspin, _), place = played(game, ShotSpec(pace=20, topspin=900))
    assert 120 < topspin < 400
    assert verdict.planned.topspin == pytest.approx(topspin, abs=15)
    np.testing.assert_allclose(place, TARGET, atol=0.15)
    assert re.search(r"a pace of \d\.\d m/s for 20, a topspin of \d+ rad/s", verdict.shortfall)


def test_with_no_ball_in_the_cup_it_tosses_again_and_then_plays_on(game):
    planner, tosses = game.planner, set()
    planner.sequence.choose(ShotSpec(serve=True, id=7))
    while not planner.verdicts and game.time < 20:
        game.run(20)
        tosses |= {planner.server.motion.times[0]} if planner.server.motion else set()
    [verdict] = planner.verdicts
    assert (len(tosses), verdict.asked.id, verdict.reason) == (3, 7, "no toss to hit")
    assert not planner.sequence.upcoming.serve


def test_a_replan_leaves_alone_what_a_slow_link_has_under_way(game, monkeypatch):
    monkeypatch.setattr(game.planner, "command_delay", 0.04)
    game.run(200, shot(), change=lambda tick, ball: ball + 0.01 * np.eye(9)[4] * (tick < 30))
    assert len({id(stroke) for stroke in game.strokes}) > 3
    np.testing.assert_allclose(landing(game, game.strokes[-1])[:2], TARGET, atol=0.04)


@pytest.mark.parametrize(("jump", "followed"), [(0.005, False), (0.03, True)])
def test_just_before_the_hit_only_a_large_change_is_followed(game, jump, followed):
    def change(_tick, ball):
        stroke = game.planner.shot and game.planner.shot.stroke
        if stroke and not before and stroke.time - game.time < 0.115:
            before.append(stroke)
            return ball + jump * np.eye(9)[1]
        return ball

    before = []
    game.run(90, shot(), change=change)
    assert game.strokes[-1].ball[1] - before[0].ball[1] == pytest.approx(jump * followed, abs=1e-3)


def test_it_replans_for_a_changed_prediction_and_a_swaying_body(game):
    def change(tick, ball):
        game.pose[0, 3] += 0.0004
        return ball + (tick == 30) * np.array([0, 0, 0, 0, 0.3, 0, 0, 0, 0])

    game.run(60, shot(), change=change)
    assert game.strokes[-1].ball[1] > game.strokes[0].ball[1] + 0.04
    np.testing.assert_allclose(landing(game, game.strokes[-1])[:2], TARGET, atol=0.04)


def test_a_ball_that_swerves_gets_the_other_face_with_one_solution_a_tick(game, monkeypatch):
    times, aim = [], Aim.returning
    monkeypatch.setattr(Aim, "returning", lambda *given: times.append(game.time) or aim(*given))
    swerve = np.array([0, 0, 0, 0, -1.3, 0, 0, 0, 0])
    game.run(70, shot(), change=lambda tick, ball: ball + (tick == 6) * swerve)
    assert (game.strokes[0].face, game.strokes[-1].face) == (BACKHAND, FOREHAND)
    np.testing.assert_allclose(landing(game, game.strokes[-1])[:2], TARGET, atol=0.04)
    assert len(set(times)) == len(times) > 20


@pytest.mark.parametrize(("swerve", "kept"), [(0.06, True), (0.3, False)])
def test_a_stroke_that_no_replan_confirms_is_kept_only_if_it_would_still_hit(
    game, monkeypatch, swerve, kept
):
    def change(tick, ball):
        if tick == 15:
            monkeypatch.setattr(game.planner.search, "improve", lambda *given: no_stroke)
        return ball + (tick == 15) * np.array([0, 0, 0, 0, swerve, 0, 0, 0, 0])

    no_stroke = Refusal(RefusalReason.OUT_OF_REACH)
    game.run(45, shot(), change=change)
    assert game.strokes
    assert (game.planner.shot.stroke is not None) == kept


def test_just_above_the_table_the_paddle_gives_way_in_its_own_plane(game):
    arm, normal = game.planner.player.arm, np.array([1.0, 0.0, 0.0])
    high, low = (np.array([-1.33, -0.2, z]) - game.pose[:3, 3] for z in (0.885, 0.86))
    start = arm.cheapest_posture(high, normal, game.pose)
    assert arm.posture(start, low, normal, game.pose, STEPS) is None
    posture = arm.posture(start, low, normal, game.pose, STEPS, SLACK_TO_KEEP)
    pose, _ = arm.chain.locate(posture)
    np.testing.assert_allclose(pose[:3, 3], low + np.array([0, 0, 0.02]), atol=0.003)
    np.testing.assert_allclose(pose[:3, 2], normal, atol=0.004)


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("speed_share", "too fast for the joints"),
        ("effort_share", "too hard for the joints"),
        ("zmp_shift", "too violent for the balance"),
        ("twist", "too violent for the balance"),
    ],
)
def test_a_swing_is_refused_just_where_it_passes_a_bound(game, setting, reason):
    game.run(200, shot(-0.62))
    arm, motion = game.planner.player.arm, game.strokes[0].motion
    _, speed, acceleration = motion.sample(np.linspace(*motion.times[[0, -1]], 999)).swapaxes(0, 1)
    effects, limits = arm.effects(motion.knots[1, 0]), arm.limits
    torque = acceleration @ effects.inertia.T + effects.gravity
    shares = {
        "speed_share": speed / limits.velocity,
        "effort_share": [torque / limits.effort, acceleration / limits.acceleration],
        "zmp_shift": acceleration @ effects.tilting[:2].T,
        "twist": acceleration @ effects.tilting[2],
    }
    ends = motion.times[0], motion.knots[0], motion.times[1], motion.knots[1, :2], game.pose
    allowed, refused = (
        Swings(arm, SwingSettings(**{setting: share * np.abs(shares[setting]).max()})).through(
            *ends
        )
        for share in (1.01, 0.95)
    )
    np.testing.assert_allclose(allowed.knots, motion.knots)
    assert refused == reason
    worst = np.abs(shares[setting]).max()
    if setting.endswith("share"):
        peaks = np.abs(shares[setting]).reshape(-1, len(arm.chain.joints)).max(axis=0)
        assert peaks[arm.chain.joints.index(refused.detail.split()[0])] > 0.95 * worst
        worst *= 100
    needed, bound = map(float, re.findall(r"\d+\.\d+", refused.detail))
    assert (needed, bound) == pytest.approx((worst, 0.95 * worst), rel=0.04)


@pytest.mark.parametrize(
    ("ball", "reason"),
    [
        (np.array([0.4, 0, 1.0, -1.4, 0, 1.5, 0, 60, 0]), "out of reach"),
        (shot(0.0, (-9.0, 0.0, 2.0)), "it will not land on our court"),
        (np.array([0.5, 0, 0.78, -1.5, 0, 0, 0, -75, 0]), "it will not land on our court"),
    ],
    ids=["short", "long", "rolling"],
)
def test_a_hopeless_ball_is_let_go_with_a_reason_and_no_motion(game, ball, reason):
    game.run(260, ball)
    assert [(v.outcome, v.reason) for v in game.planner.verdicts] == [(ShotOutcome.LET_GO, reason)]
    assert np.abs(np.array(game.path)[:, 1]).max() < 1e-9


@pytest.mark.parametrize(
    ("tick", "velocity"), [(28, (-0.8, 0.3, 1.0)), (46, (-3.0, 3.0, 0.3))], ids=["net cord", "edge"]
)
def test_a_deflected_ball_causes_no_wild_stroke(game, tick, velocity):
    game.run(220, shot(), change=lambda now, b: np.r_[b[:3], velocity, b[6:]] if now == tick else b)
    path, arm = np.array(game.path), game.planner.player.arm
    assert np.abs(path[:, 1] / arm.limits.velocity).max() < 0.92
    assert arm.clearance.gaps(path[:, 0], game.pose).min() > -0.005
    assert len(game.planner.verdicts) == 1


def test_a_second_ball_does_not_distract_from_the_first(game):
    game.run(20, shot(0.3))
    first = game.planner.shot
    game.planner.observe(predicted(game.time, shot(-0.5), identity=2))
    game.run(1)
    assert game.planner.shot is first
    assert game.strokes[-1].ball[1] == pytest.approx(0.3, abs=0.01)


def test_an_arm_that_cannot_get_ready_stays_still_and_says_why(game):
    game.planner.release()
    game.planner.start(Targets(TARGET))
    game.pose[:3, 3] += [0.3, 0, -0.25]
    game.motion, game.home = None, game.home + 0.1
    game.run(5)
    assert "too near the body or the table" in game.planner.blocked
    refusal = game.planner.homing_refusal
    assert refusal.reason is RefusalReason.COLLISION
    assert re.match(r"(paddle|right_\w+) would come \d+\.\d mm nearer", refusal.detail)
    assert not np.array(game.path)[:, 1].any()


def test_an_arm_that_was_braked_far_out_comes_home_slowly(game, monkeypatch):
    planner, joints = game.planner, len(game.planner.player.arm.chain.home)
    game.motion, game.home = None, game.home + np.pad([1.0, 0.8], (0, len(game.home) - 2))
    game.pose[0, 3] -= 0.5
    monkeypatch.setattr(planner.swings, "settings", SwingSettings(twist=0.01))
    braked = np.array([game.home[:joints], np.zeros(joints), np.zeros(joints)])
    assert planner.swings.homeward(0.0, braked, game.pose) == "too violent for the balance"
    planner.resume_from_measured()
    game.run(300)
    assert not planner.blocked
    np.testing.assert_allclose(game.path[-1][0], planner.player.arm.chain.home, atol=1e-9)


def test_a_refusal_is_its_reasons_text_to_programs_that_compare_strings():
    refusal = copy.deepcopy(Refusal(RefusalReason.TOO_LATE, "by 3 ms"))
    assert {"too late": 1}[refusal] == 1
    assert (refusal.reason, refusal.text) == (RefusalReason.TOO_LATE, "too late: by 3 ms")


def test_a_new_aim_changes_the_stroke_under_way(game, monkeypatch):
    monkeypatch.setattr(game.planner.search, "aim", game.planner.search.aim)

    def change(tick, ball):
        if tick == 20:
            game.planner.set_aim(AimSettings(ground_speed=4.5))
        return ball

    game.run(70, shot(), change=change)
    before, after = (landing(game, game.strokes[index]) for index in (0, -1))
    for flight, stroke, speed in (before, game.strokes[0], 3.9), (after, game.strokes[-1], 4.5):
        distance = np.linalg.norm(flight[:2] - stroke.ball[:2])
        assert distance / flight[FLIGHT_TIME] == pytest.approx(speed, abs=0.05)
    np.testing.assert_allclose(after[:2], TARGET, atol=0.04)


@pytest.mark.parametrize(
    ("name", "value"),
    [("aim.net_margin", 60), ("swing.margin", 20), ("swing.recovery", 600), ("toss.wait", 1500)],
)
def test_a_setting_in_the_wrong_unit_is_refused(name, value):
    with pytest.raises(InputError, match=f"{name} is {value}"):
        parse_flat(PlannerSettings, {name: value}, "test")


@pytest.fixture(scope="module")
def own_planner(humanoid):
    return Planner(humanoid, MODEL, PlannerSettings(implementation=OWN_PLANNER))


@pytest.mark.parametrize("y", [0.0, -0.62])
def test_the_example_planner_returns_the_ball(own_planner, y):
    game = Game(own_planner)
    game.run(200, shot(y))
    assert type(own_planner.search).__name__ == "HittingPlanePlanner"
    np.testing.assert_allclose(landing(game, game.strokes[-1])[:2], TARGET, atol=0.06)


def tamper(monkeypatch, planner, change):
    plan = planner.search.plan

    def tampered(situation, current):
        found = plan(situation, current)
        if isinstance(found, Refusal):
            return found
        knots = found.motion.knots.copy()
        change(knots)
        return dataclasses.replace(found, motion=Spline(found.motion.times, knots))

    monkeypatch.setattr(planner.search, "plan", tampered)


def test_another_planners_stroke_is_not_sent_if_it_breaks_a_limit(own_planner, monkeypatch):
    game = Game(own_planner)
    tamper(monkeypatch, own_planner, lambda knots: knots[1, 1].fill(30.0))
    game.run(40, shot())
    assert own_planner.shot.reason.reason is RefusalReason.SPEED_LIMIT
    assert not np.array(game.path)[:, 1].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda knots: knots[0, 0].fill(0.0), "must begin at"),
        (lambda knots: knots[-1, 1].fill(0.1), "must end at rest"),
        (lambda knots: knots[1].fill(np.nan), "must be finite"),
    ],
)
def test_a_stroke_that_breaks_the_protocol_is_an_error(own_planner, monkeypatch, change, message):
    game = Game(own_planner)
    tamper(monkeypatch, own_planner, change)
    with pytest.raises(ValueError, match=message):
        game.run(40, shot())


def test_the_head_follows_the_ball(game):
    game.run(45, shot(-0.5))
    player = game.planner.player
    joints = [game.planner.joints.index(joint) for joint in player.head.joints]
    head = game.pose @ player.head.locate(game.motion.at(game.time)[0, joints])[0]
    sight = game.planner.shot.flight.now[:3] - head[:3, 3]
    assert np.degrees(np.arccos(head[:3, 0] @ sight / np.linalg.norm(sight))) < 8


def test_a_posture_that_the_clearance_allows_touches_nothing_in_mujoco(game):
    player, room = game.planner.player, empty_room()
    place(room, robot_spec(player.robot, np.random.default_rng(0)), game.pose[:3, 3] + [0, 0, 1e-3])
    add_court(room, "white")
    room.add_exclude(bodyname1="right_upper_arm", bodyname2="right_forearm")
    model, data = compile_room(room, "test")
    for name, value in zip(player.robot.joints, player.robot.home, strict=True):
        data.joint(name).qpos = value
    arm, touching = player.arm, []
    postures = np.random.default_rng(0).uniform(arm.limits.lower, arm.limits.upper, (1500, 9))
    postures[:, :2] *= 0.5
    for posture in postures:
        for name, value in zip(arm.chain.joints, posture, strict=True):
            data.joint(name).qpos = value
        mujoco.mj_forward(model, data)
        bodies = {model.body(model.geom_bodyid[geom]).name for geom in data.contact.geom.ravel()}
        touching.append(bool(bodies & {"paddle", "right_hand", "right_forearm", "right_upper_arm"}))
    allowed = arm.clearance.gaps(postures, game.pose).min(axis=1) >= 0
    assert sum(touching) > 50
    assert allowed.sum() > 900
    assert not (allowed & touching).any()


@pytest.mark.parametrize("seed", range(10))
def test_the_aim_lands_any_spin_on_the_target_over_the_net(seed):
    random = np.random.default_rng(seed)
    ball = random.normal(
        [-1.4, 0, 1.05, -2.5, 0, 0, 0, -60, 0], [0.1, 0.3, 0.08, 0.5, 0.5, 1, 40, 60, 40]
    )
    target = Targets(TARGET, (0.6, 1.0)).draw(random)
    contact = Aim(MODEL, MODEL.coefficients, RUBBER, 3.9, 0.06).returning(ball, target)
    hit = impact(ball, contact.normal, contact.velocity, *RUBBER, 0.02)
    x, y, _, _, height, _ = fly_to_landing(hit, 1, MODEL.coefficients)
    np.testing.assert_allclose([x, y], target, atol=2e-3)
    assert height > MODEL.net_height + 0.02 + 0.06


@pytest.mark.parametrize("seed", range(8))
def test_the_aim_gives_any_ball_the_topspin_and_the_sidespin(seed):
    random = np.random.default_rng(seed)
    ball = random.normal([-1.4, 0, 1.05, -3, 0, 0, 0, -80, 0], [0, 0.3, 0, 0.3, 0.5, 1, 30, 40, 40])
    spin = tuple(random.uniform([-130, -70], [150, 70]))
    contact = Aim(MODEL, MODEL.coefficients, RUBBER, 3.9, 0.06, spin).returning(ball, TARGET)
    hit = impact(ball, contact.normal, contact.velocity, *RUBBER, 0.02)
    np.testing.assert_allclose(fly_to_landing(hit, 1, MODEL.coefficients)[:2], TARGET, atol=2e-3)
    np.testing.assert_allclose(spin_of(hit), spin, atol=2)


def test_a_serve_bounces_on_both_courts():
    ball = np.array([-1.4, 0, 1.0, 0, -0.5, -2, 0, 0, 0])
    contact = Aim(MODEL, MODEL.coefficients, RUBBER, 3.9, 0.06).serving(ball, TARGET)
    hit = impact(ball, contact.normal, contact.velocity, *RUBBER, 0.02)
    flight = fly_to_landing(hit, 2, MODEL.coefficients)
    assert -1.37 < flight[FIRST_BOUNCE_X] < 0
    np.testing.assert_allclose(flight[:2], TARGET, atol=2e-3)


def hit(random, truth):
    ball = random.normal([0, 0, 1, -2.5, 0, 0, 0, -60, 0], [0, 0, 0, 0.5, 0.5, 1, 30, 50, 30])
    yaw, pitch = random.normal(0, 0.15, 2)
    contact = Contact(direction(yaw, pitch), 1.7 * direction(yaw, pitch))
    normal = direction(yaw + truth[2], pitch + truth[3])
    rebound = impact(ball, normal, contact.velocity, truth[0], 0.02, 1.0, truth[1], 0.02)
    rebound[3:] += random.normal(0, [0.03] * 3 + [3] * 3)
    return ball, contact, rebound, np.zeros((9, 9))


def test_the_rubber_and_the_bias_are_learned_and_an_edge_hit_is_not():
    random, rubber, truth = np.random.default_rng(0), Rubber(MODEL), [0.85, 0.25, 0.02, -0.015]
    assert all(rubber.learn(*hit(random, truth)) for _ in range(60))
    assert np.all(np.abs(rubber.estimate - truth) < [0.006, 0.03, 0.004, 0.004])
    ball, contact, rebound, covariance = hit(random, truth)
    assert not rubber.learn(ball, contact, rebound * 0.3, covariance)


def test_a_calibration_finds_a_tilt_that_turns_with_the_paddle_and_aims_against_it():
    random, rubber, tilt = np.random.default_rng(0), Rubber(MODEL), [0.015, -0.01, 0.0]

    def held(normal):
        """Either face forward, at any roll."""
        face_forward, _ = Rotation.align_vectors([random.choice([-1, 1]) * normal], [[0, 0, 1]])
        return face_forward * Rotation.from_rotvec([0, 0, random.uniform(-3, 3)])

    def true_normal(blade, commanded):
        return (blade * Rotation.from_rotvec(tilt) * blade.inv()).apply(commanded)

    rubber.forget()
    for _ in range(40):
        ball, contact, _, covariance = hit(random, [0.85, 0.25, 0.0, 0.0])
        blade = held(contact.normal)
        normal = true_normal(blade, contact.normal)
        rebound = impact(ball, normal, contact.velocity, 0.75, 0.02, 1.0, 0.2, 0.02)
        assert rubber.learn(ball, contact, rebound, covariance, blade.as_matrix())
    restored = Rubber(MODEL)
    restored.restore(rubber.findings())
    commanded = restored.facing_for(contact.normal, blade.as_matrix())
    np.testing.assert_allclose(true_normal(blade, commanded), contact.normal, atol=0.002)
    np.testing.assert_allclose(restored.surface, [0.75, 0.02, 1.0, 0.2], atol=0.01)


def test_a_rig_that_has_turned_in_play_is_learned_anew():
    random, rubber = np.random.default_rng(0), Rubber(MODEL)
    for yaw in (0.0, 0.12):
        for _ in range(40):
            rubber.learn(*hit(random, [0.85, 0.25, yaw, 0.0]))
        assert rubber.estimate[2] == pytest.approx(yaw, abs=0.015)


@pytest.mark.parametrize("centre", [(-0.5, 0), (1.4, 0), (0.8, 0.8), (np.nan, 0)])
def test_a_target_off_the_far_court_is_refused(centre):
    assert "off the far court" in Targets(centre).fault(MODEL)
