"""Finds groups of flights that are alike, and gives each group a model of its own.

A real ball's drag and lift vary with its spin in ways that one set of coefficients misses. A rig
whose shots fall into groups is therefore predicted better by a mixture.

Varied play with heavy spin has no such groups, but needs a mixture too. Lift levels off with spin,
so the air shows only that a spin is heavy; how heavy, and so whether the ball will slide or roll at
its bounce, is best guessed from the rig's other shots of that speed and curve.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import ShotKind, SpinPrior, shot_axes
from stereo_vision.predict import population
from stereo_vision.predict.arcs import Arc
from stereo_vision.track.belief import GROUND_VELOCITY, SPIN, VELOCITY
from stereo_vision.track.motion import DRAG_INDEX, FRICTION_INDEX, MAGNUS_INDEX, RESTITUTION_INDEX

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
# It is then cut into cells of one shot or a few, each of which stands for its neighbourhood.
MOST_CELLS = 48
CELL_SPEED_DEVIATION = 0.9  # m/s
CELL_SPIN_DEVIATION = np.array([25.0, 35.0, 50.0])  # rad/s
CELL_DEVIATIONS: dict[str, Any] = {
    "drag": 0.005,
    "magnus": 0.0005,
    "restitution": 0.03,
    "friction": 0.02,
}
OWN_CORKSCREW_SHARE = 0.3  # the rest of a cell's corkscrew spin goes by its sidespin


def find_kinds(model: BallModel, arcs: list[Arc]) -> tuple[ShotKind, ...]:
    """Return the kinds among arcs that were fitted under `model`; none if they are all alike."""
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return ()
    arcs, features, labels = _grouped(arcs)
    if _is_varied(features, labels):
        return _cells(model, [arc for arc in arcs if arc.bounces])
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


def _cells(model: BallModel, arcs: list[Arc]) -> tuple[ShotKind, ...]:
    """Return kinds that tile varied shots. Only arcs with a bounce show their whole spin."""
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return ()
    parameters = np.array([arc.parameters for arc in arcs])
    speeds = np.linalg.norm(parameters[:, GROUND_VELOCITY], axis=1)
    spins = np.array([each[SPIN] @ shot_axes(each[VELOCITY]) for each in parameters])
    drags = parameters[:, DRAG_INDEX]
    scales = [CELL_SPEED_DEVIATION, *CELL_SPIN_DEVIATION[1:], CELL_DEVIATIONS["drag"]]
    tree = linkage(np.column_stack([speeds, spins[:, 1:], drags]) / scales, "ward")
    table = replace(
        model.table,
        restitution=float(np.median(parameters[:, RESTITUTION_INDEX])),
        friction=max(float(np.median(parameters[:, FRICTION_INDEX])), 0.0),
    )
    return tuple(
        ShotKind(
            share=len(members) / len(arcs),
            speed=(float(speeds[members].mean()), CELL_SPEED_DEVIATION),
            drag=max(float(drags[members].mean()), 0.0),
            magnus=max(float(parameters[members, MAGNUS_INDEX].mean()), 0.0),
            table=table,
            bounce_bias=model.bounce_bias,
            spin=_spin_prior(spins[members], model.spin),
            deviations=replace(model.deviations, **CELL_DEVIATIONS),
        )
        for members in _groups(fcluster(tree, MOST_CELLS, "maxclust"))
    )


def _spin_prior(spins: Array, rig: SpinPrior) -> SpinPrior:
    """Return the prior about a cell's spins (n, 3).

    The air hardly shows corkscrew spin, so it is tied to sidespin as in all the rig's shots.
    """
    corkscrew, topspin, sidespin = spins.mean(axis=0).tolist()
    deviation = np.hypot(spins.std(axis=0), CELL_SPIN_DEVIATION)
    slope = rig.coupling * rig.deviation[0] / rig.deviation[2]
    usual_corkscrew = rig.mean[0] + slope * (sidespin - rig.mean[2])
    corkscrew = usual_corkscrew + OWN_CORKSCREW_SHARE * (corkscrew - usual_corkscrew)
    tied_deviation = slope * deviation[2]
    deviation[0] = np.hypot(deviation[0], tied_deviation)
    coupling = np.clip(
        tied_deviation / deviation[0], -population.MOST_COUPLING, population.MOST_COUPLING
    )
    return SpinPrior((corkscrew, topspin, sidespin), tuple(deviation.tolist()), float(coupling))


def _features(arc: Arc) -> tuple[float, ...]:
    """Return what tells kinds apart, in the order of `SCALES`."""
    _, topspin, sidespin = arc.parameters[SPIN] @ shot_axes(arc.parameters[VELOCITY])
    ground_speed = np.hypot(*arc.parameters[GROUND_VELOCITY])
    return ground_speed, topspin, sidespin, arc.parameters[DRAG_INDEX]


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
