"""Finds groups of flights that are alike, and gives each group a model of its own.

A real ball's drag and lift vary with its spin in ways that one set of coefficients misses. A rig
whose shots fall into groups is therefore predicted better by a mixture.

Varied play with heavy spin has no such groups, but needs a mixture too. Lift levels off with spin,
and then dips, so that several rates of spin explain one flight. The rate decides whether the ball
will slide or roll at its bounce. Each rate is therefore a kind, as common as it is on the rig.
"""

import math

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import ShotKind, SpinPrior
from stereo_vision.predict import population
from stereo_vision.predict.arcs import Arc
from stereo_vision.track.motion import DRAG_INDEX

MOST_KINDS = 8
FEWEST_FLIGHTS = 4  # of a kind
MOST_GROUPED = 1000  # flights; grouping takes their number squared
LEARNING_PASSES = 2  # of `population.learn`, for each kind

# The differences that matter, in speed (m/s), topspin and sidespin (rad/s), and drag (1/m).
SCALES = np.array([0.15, 12.0, 12.0, 0.005])
_SPEED = 0  # its place among these features
_TOPSPIN = 1

# Play is varied if topspin spreads this much, in rad/s: over all shots, and within the groups.
VARIED_TOPSPIN = 90.0
VARIED_TOPSPIN_IN_GROUP = 40.0
# Its kinds are then steps of the spin ratio: topspin times the radius, over the ground speed.
RATIO_STEP = 0.07
TOPSPIN_RATIOS = RATIO_STEP * np.arange(-12, 20)
RATIO_DEVIATION = 0.05  # within a kind
LEAST_SPEED_DEVIATION_M_S = 1.0
# A kind's other two spins are those of the shots that are nearest in that ratio.
FEWEST_NEIGHBOURS = 20
NEIGHBOUR_SHARE = 0.35
UNSEEN_SHARE = 0.05  # of the shots, which may be of any kind


def find_kinds(model: BallModel, arcs: list[Arc]) -> tuple[ShotKind, ...]:
    """Return the kinds among arcs that were fitted under `model`; none if they are all alike."""
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return ()
    arcs, features, labels = _grouped(arcs)
    if _is_varied(features, labels):
        return _topspin_kinds(model, arcs)
    if labels.max() == 1:
        return ()
    groups = [members for members in _groups(labels) if len(members) >= FEWEST_FLIGHTS]
    return tuple(
        _kind(
            model,
            [arcs[index] for index in members],
            speeds=features[members, _SPEED],
            share=len(members) / len(arcs),
        )
        for members in groups
    )


def fall_into_groups(arcs: list[Arc]) -> bool:
    """Return whether the arcs are like a launcher's: a few groups, each with its own spin."""
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return False
    _, features, labels = _grouped(arcs)
    return bool(labels.max() > 1 and not _is_varied(features, labels))


def is_varied_play(arcs: list[Arc]) -> bool:
    """Return whether the arcs' topspins range widely, and in no groups."""
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return False
    _, features, labels = _grouped(arcs)
    return _is_varied(features, labels)


def _grouped(arcs: list[Arc]) -> tuple[list[Arc], Array, Indices]:
    """Return at most `MOST_GROUPED` of the arcs, their features, and their groups' labels."""
    arcs = arcs[:: 1 + (len(arcs) - 1) // MOST_GROUPED]
    features = np.array([_features(arc) for arc in arcs])
    tree = linkage(features / SCALES, "ward")
    cuts = [fcluster(tree, count, "maxclust") for count in range(1, MOST_KINDS + 1)]
    return arcs, features, min(cuts, key=lambda cut: _information_criterion(features / SCALES, cut))


def _is_varied(features: Array, labels: Indices) -> bool:
    topspins = features[:, _TOPSPIN]
    groups = _groups(labels)
    in_group = sum(len(members) * topspins[members].std() for members in groups) / len(labels)
    return bool(topspins.std() > VARIED_TOPSPIN and in_group > VARIED_TOPSPIN_IN_GROUP)


def _kind(model: BallModel, arcs: list[Arc], speeds: Array, share: float) -> ShotKind:
    """Return the kind that one group of arcs makes."""
    own = model
    for _ in range(LEARNING_PASSES):
        own, arcs = population.learn(own, arcs, model, population.KIND_FREEDOM)
    return ShotKind(
        share=share,
        speed=(float(speeds.mean()), float(np.hypot(speeds.std(), SCALES[_SPEED]))),
        drag=own.drag,
        magnus=own.magnus,
        table=own.table,
        bounce_bias=own.bounce_bias,
        spin=own.spin,
        deviations=own.deviations,
    )


def _topspin_kinds(model: BallModel, arcs: list[Arc]) -> tuple[ShotKind, ...]:
    """Return a kind for each ratio of topspin to speed, with the share of the arcs near it."""
    arcs = population.with_known_spin(arcs)
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return ()
    speeds = np.array([arc.ground_speed for arc in arcs])
    ratios = np.array([arc.shot_spin[1] for arc in arcs]) * model.radius / speeds
    neighbours = max(FEWEST_NEIGHBOURS, round(NEIGHBOUR_SHARE * len(arcs)))
    kinds = []
    for ratio in TOPSPIN_RATIOS.tolist():
        weights = np.exp(-0.5 * np.square((ratios - ratio) / RATIO_STEP)) / math.sqrt(math.tau)
        weights += UNSEEN_SHARE / len(TOPSPIN_RATIOS)
        speed = float(np.average(speeds, weights=weights))
        variance = np.average(np.square(speeds - speed), weights=weights)
        nearest = np.argsort(np.abs(ratios - ratio))[:neighbours]
        spin = population.tied_spin([arcs[index] for index in nearest])
        corkscrew, _, sidespin = spin.mean
        corkscrew_deviation, _, sidespin_deviation = spin.deviation
        topspin_per_ratio = speed / model.radius
        topspin_deviation = RATIO_DEVIATION * topspin_per_ratio
        kinds.append(
            ShotKind(
                share=float(weights.mean()),
                speed=(speed, math.sqrt(variance + LEAST_SPEED_DEVIATION_M_S**2)),
                drag=model.drag,
                magnus=model.magnus,
                table=model.table,
                bounce_bias=model.bounce_bias,
                spin=SpinPrior(
                    (corkscrew, ratio * topspin_per_ratio, sidespin),
                    (corkscrew_deviation, topspin_deviation, sidespin_deviation),
                    spin.coupling,
                ),
                deviations=model.deviations,
                spin_follows_speed=True,
            )
        )
    return tuple(kinds)


def _features(arc: Arc) -> tuple[float, ...]:
    """Return what tells kinds apart, in the order of `SCALES`."""
    _, topspin, sidespin = arc.shot_spin
    return arc.ground_speed, topspin, sidespin, arc.parameters[DRAG_INDEX]


def _groups(labels: Indices) -> list[Indices]:
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _information_criterion(features: Array, labels: Indices) -> float:
    """Return Schwarz's criterion for one Gaussian a group, each at least one scale wide."""
    total, size = features.shape
    criterion = 0.0
    for members in _groups(labels):
        variances = features[members].var(axis=0) + 1.0
        criterion += len(members) * (np.log(variances).sum() - 2.0 * np.log(len(members) / total))
        criterion += (size + 1) * np.log(total)
    return criterion
