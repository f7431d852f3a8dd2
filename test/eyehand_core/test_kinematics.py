"""The compiled kinematics against Pinocchio and NumPy."""

import numpy as np
import pinocchio as pin
import pytest

from eyehand_core import kinematics


def random_tree(random, parents):
    """Return a model with a prismatic joint among revolute ones, and its screws at zero."""
    model = pin.Model()
    for link, parent in enumerate(parents):
        axis = random.normal(size=3)
        kind = pin.JointModelPrismaticUnaligned if link == 1 else pin.JointModelRevoluteUnaligned
        placement = pin.exp6(random.normal(0, 0.5, 6))
        model.addJoint(parent + 1, kind(axis / np.linalg.norm(axis)), placement, f"joint_{link}")
    screws = pin.computeJointJacobians(model, model.createData(), np.zeros(model.nq))
    return model, screws.T.copy()


def displacements_of(model, angles):
    before, after = model.createData(), model.createData()
    pin.forwardKinematics(model, before, 0 * angles)
    pin.forwardKinematics(model, after, angles)
    return [now * then.inverse() for now, then in zip(after.oMi, before.oMi, strict=True)][1:]


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_on_a_moved_base_lies_where_pinocchio_puts_it(seed):
    random = np.random.default_rng(seed)
    parents = np.array([kinematics.BASE, 0, 1, 0, 3, kinematics.BASE])
    model, screws = random_tree(random, parents.tolist())
    angles = random.uniform(-3, 3, 6)
    base = pin.exp6(random.normal(size=6))
    displacements = kinematics.identity_displacements(6)
    displacements[kinematics.BASE] = base.homogeneous[:3]
    moved = np.empty((6, 6))
    kinematics.forward_kinematics(parents, screws, angles, displacements, moved)
    expected = [(base * link).homogeneous[:3] for link in displacements_of(model, angles)]
    np.testing.assert_allclose(displacements[:-1], expected, atol=1e-12)
    jacobian = base.action @ pin.computeJointJacobians(model, model.createData(), angles)
    np.testing.assert_allclose(moved.T, jacobian, atol=1e-12)


@pytest.mark.parametrize("shape", [(6, 7), (2, 2), (6, 3)])
def test_damped_least_squares_is_its_formula_and_bounded_at_a_singularity(shape):
    random = np.random.default_rng(0)
    jacobian = random.normal(size=shape)
    jacobian[1] = jacobian[0]
    goals = random.normal(size=(2, shape[0]))
    damping = random.uniform(0.01, 0.02, shape[0])
    motions = kinematics.damped_least_squares(jacobian, goals, damping)
    expected = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + np.diag(damping), goals.T)
    np.testing.assert_allclose(motions, expected.T, atol=1e-10)
    assert np.linalg.norm(motions) <= np.linalg.norm(goals) / (2 * np.sqrt(damping.min()))


def test_steps_converge_on_the_target_and_the_speeds_give_the_twist():
    random = np.random.default_rng(0)
    model, screws = random_tree(random, range(-1, 6))
    goal = random.uniform(-1, 1, 7)
    target = displacements_of(model, goal)[-1].homogeneous[:3].copy()
    twist = random.normal(size=6)
    angles = goal + 0.1
    for _ in range(8):
        step, speeds = kinematics.inverse_kinematics_step(
            screws, angles, target, twist, np.full(6, 1e-10)
        )
        angles = angles + step
    np.testing.assert_allclose(
        displacements_of(model, angles)[-1].homogeneous[:3], target, atol=1e-9
    )
    jacobian = pin.computeJointJacobians(model, model.createData(), angles)
    np.testing.assert_allclose(jacobian @ speeds, twist, atol=1e-6)
