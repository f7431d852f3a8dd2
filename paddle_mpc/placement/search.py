"""The search for the base's pose and the ready pose.

An arm has several ways of holding a paddle, which no small change turns into each other. So many
random placements compete: each round improves the survivors by an evolution strategy on more shots
than the last, and the stroke planner itself then judges the finalists.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile
from paddle_mpc.placement.estimate import ArmPlacement, CoverageEstimate
from paddle_mpc.placement.strikes import StrikeSet, window_of
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke
from paddle_mpc.stroke.repertoire import FACES
from paddle_mpc.stroke.search import StrokeSearch, miss_of
from paddle_mpc.stroke.settings import PlannerSettings
from paddle_mpc.stroke.swing import Swings


class SearchRound(NamedTuple):
    """How many placements go on, and on how many shots each is tried and improved."""

    survivors: int
    shots: int
    trials: int
    """For each survivor."""


STARTS = 300
ROUNDS = (SearchRound(STARTS, 30, 0), SearchRound(20, 60, 60), SearchRound(4, 200, 250))
# Random placements are drawn at most this many times as often as they are needed.
DRAWS_A_START = 30
# The paddle waits within this box of `world`.
WAITING_BOX_M = np.array([[-2.3, -0.6, 0.85], [-1.0, 0.6, 1.35]])
# One standard deviation of a trial's change, before it is scaled by a factor within this range.
STEP_M = 0.06
STEP_RAD = 0.15
STEP_SCALES = (0.2, 2.0)
# The chance that a trial changes any one value.
CHANGED_SHARE = 0.5
# The ready pose stays this far from each joint's limits, so that the joint can run either way.
READY_ROOM_RAD = 0.4
# The planner is asked this many times for a shot.
REPLANS = 8


@dataclass(frozen=True)
class Coverage:
    """A placement, and which of the shots the stroke planner found a stroke for."""

    placement: ArmPlacement
    covered: Mask
    paddle: Array
    """Where it waits, in `world`."""


class _Candidate(NamedTuple):
    values: Array
    """The base's x, y, z, roll, pitch and yaw, and where the paddle waits."""
    placement: ArmPlacement


class PlacementSearch:
    """`bounds` has the least and the most of the base's x, y, z, roll, pitch and yaw as two rows.

    `reaction` is the time from the far player's hit until the arm can move.
    """

    def __init__(
        self,
        robot: Robot,
        settings: PlannerSettings,
        table: BallModel,
        bounds: Array,
        target: Array,
        reaction: float,
    ) -> None:
        if robot.profile.floating_base:
            raise InputError(f"{robot.path}: floating_base is true, and only an arm is bolted")
        self._robot = robot
        self._settings = settings
        self._table = table
        self._target = target
        self._reaction = reaction
        self._bounds = np.hstack([bounds, WAITING_BOX_M])
        self.player = Player(robot, table, settings.swing.margin)
        swings = Swings(self.player.arm, settings.swing)
        self._estimate = CoverageEstimate(self.player, swings, reaction)

    def finalists(
        self,
        flights: Sequence[PredictedFlight],
        seed: int,
        note: Callable[[str], None],
        rounds: Sequence[SearchRound] = ROUNDS,
    ) -> list[ArmPlacement]:
        """Return the placements with the best estimates, the best first."""
        random = np.random.default_rng(seed)
        candidates = self._starts(random)
        for survivors, shots, trials in rounds:
            speed = self._settings.aim.ground_speed
            strikes = StrikeSet.along(flights[:shots], self._target, speed)
            scored = [
                self._improved(each, strikes, trials, random) for each in candidates[:survivors]
            ]
            scored.sort(key=lambda entry: -entry[0])
            candidates = [candidate for _, candidate in scored]
            best, _ = scored[0]
            note(f"{len(scored)} placements on {strikes.shot_count} shots: about {best:.0%}")
        return [candidate.placement for candidate in candidates]

    def coverage(self, placement: ArmPlacement, flights: Sequence[PredictedFlight]) -> Coverage:
        """Ask the stroke planner for each shot, with the arm at rest and an exact prediction."""
        joints = self.player.arm.chain.joints
        section = self._robot.sections["table_tennis"] | {
            "stance": placement.profile.stance,
            "attitude": placement.profile.attitude,
            "ready": dict(zip(joints, placement.ready.tolist(), strict=True)),
        }
        sections = self._robot.sections | {"table_tennis": section}
        settings = self._settings
        robot = dataclasses.replace(self._robot, sections=sections)
        player = Player(robot, self._table, settings.swing.margin)
        planner = StrokeSearch(player, settings.aim, settings.swing)
        covered = np.array([self._returns(planner, player, flight) for flight in flights])
        paddle = player.root_to_world @ player.arm.chain.locate(placement.ready)[0]
        return Coverage(placement, covered, paddle[:3, 3])

    def _returns(self, planner: StrokeSearch, player: Player, flight: PredictedFlight) -> bool:
        start = self._reaction
        body = BaseState(start, player.root_to_world, np.zeros(6))
        home = player.arm.chain.home
        rest = np.zeros_like(home)
        state = np.array([home, rest, rest])
        situation = Situation(
            flight,
            window_of(flight),
            self._target,
            serving=False,
            body=body,
            start=start,
            state=state,
            trailing=rest,
        )
        planner.forget()
        stroke = None
        for _ in range(REPLANS):
            found = planner.improve(situation, stroke)
            if miss_of(found) <= 1:
                return True
            stroke = found if isinstance(found, Stroke) else stroke
        return False

    def _starts(self, random: np.random.Generator) -> list[_Candidate]:
        limits = self.player.arm.limits
        middle = np.clip(0.0, limits.lower, limits.upper)
        lower = np.maximum(limits.lower, middle - np.pi)
        upper = np.minimum(limits.upper, middle + np.pi)
        starts = []
        for _ in range(STARTS * DRAWS_A_START):
            values = random.uniform(*self._bounds)
            start = self._candidate(values, random.choice(FACES), random.uniform(lower, upper))
            starts += [start] if start else []
            if len(starts) == STARTS:
                break
        if not starts:
            raise InputError(
                f"from nowhere within the bounds can {self._robot.name} hold its paddle behind "
                "the table, with its post clear of the table and of the obstacles"
            )
        return starts

    def _improved(
        self, best: _Candidate, strikes: StrikeSet, trials: int, random: np.random.Generator
    ) -> tuple[float, _Candidate]:
        share = self._estimate.share(best.placement, strikes)
        steps = np.repeat([STEP_M, STEP_RAD, STEP_M], 3)
        steps = np.append(steps, STEP_RAD * self.player.arm.chain.per_radian)
        for _ in range(trials):
            scale = np.exp(random.uniform(*np.log(STEP_SCALES)))
            change = random.normal(0.0, scale * steps) * (random.random(len(steps)) < CHANGED_SHARE)
            of_values, of_joints = np.split(change, [len(best.values)])
            values = np.clip(best.values + of_values, *self._bounds)
            trial = self._candidate(values, best.placement.face, best.placement.ready + of_joints)
            trial_share = self._estimate.share(trial.placement, strikes) if trial else 0.0
            if trial and trial_share > share:
                best = trial
                share = trial_share
        return share, best

    def _candidate(self, values: Array, face: float, near: Array) -> _Candidate | None:
        x, y, z, roll, pitch, yaw = values[:6].round(3).tolist()
        profile = dataclasses.replace(
            self.player.profile, stance=(x, y, z), attitude=(roll, pitch, yaw)
        )
        if not self._has_room(profile):
            return None
        arm = self.player.arm
        unwound = (near + np.pi) % (2 * np.pi) - np.pi
        turns_freely = arm.limits.upper - arm.limits.lower > 3 * np.pi
        near = np.where(turns_freely, unwound, near)
        placement = self._estimate.waiting(profile, values[6:], face, near)
        if placement is None:
            return None
        room = np.minimum(placement.ready - arm.limits.lower, arm.limits.upper - placement.ready)
        roomy = (room > READY_ROOM_RAD * arm.chain.per_radian).all()
        return _Candidate(values, placement) if roomy else None

    def _has_room(self, profile: PlayerProfile) -> bool:
        """Return whether the base and its post are behind the end line, and in no obstacle."""
        post = profile.post
        corner = profile.post_width / np.sqrt(2)
        if max(post.centre[0], profile.stance[0]) + corner > -self._table.table_length / 2:
            return False
        for box in profile.obstacles.values():
            apart = np.abs(np.subtract(post.centre, box.centre) @ box.pose[:3, :3])
            if (apart < box.half_size + np.array([corner, corner, post.half_size[2]])).all():
                return False
        return True
