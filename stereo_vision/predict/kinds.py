"""Finds groups of flights that are alike, and gives each group a model of its own.

A real ball's drag and lift vary with its spin in ways that one set of coefficients misses. A rig
whose shots fall into groups is therefore predicted better by a mixture.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import ShotKind, shot_axes
from stereo_vision.predict import population
from stereo_vision.predict.arcs import Arc
from stereo_vision.track.belief import GROUND_VELOCITY, SPIN, VELOCITY
from stereo_vision.track.motion import DRAG_INDEX

MOST_KINDS = 8
FEWEST_FLIGHTS = 4  # of a kind
MOST_GROUPED = 1000  # flights; grouping takes their number squared
LEARNING_PASSES = 2  # of `population.learn`, for each kind

# The differences that matter, in speed (m/s), topspin and sidespin (rad/s), and drag (1/m).
SCALES = np.array([0.15, 12.0, 12.0, 0.005])
_SPEED = 0  # its place among these features


def find_kinds(model: BallModel, arcs: list[Arc]) -> tuple[ShotKind, ...]:
    """Return the kinds among arcs that were fitted under `model`; none if they are all alike."""
    if len(arcs) < 2 * FEWEST_FLIGHTS:
        return ()
    arcs = arcs[:: 1 + (len(arcs) - 1) // MOST_GROUPED]
    features = np.array([_features(arc) for arc in arcs])
    tree = linkage(features / SCALES, "ward")
    cuts = [fcluster(tree, count, "maxclust") for count in range(1, MOST_KINDS + 1)]
    labels = min(cuts, key=lambda cut: _information_criterion(features / SCALES, cut))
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
