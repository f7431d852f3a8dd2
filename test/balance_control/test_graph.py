"""The balance graph under the standard conditions, in short runs."""

import numpy as np
import pytest
from rclpy.parameter import Parameter

from eyehand.graphs.balance import graph
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation

pytestmark = pytest.mark.nodes

SHORT = "balance_simulator: {aftermath: %g}\nstroke_player: {rest: 0.8}\n"


def run(folder, test, aftermath):
    config = folder / "short.yaml"
    config.write_text(SHORT % aftermath)
    with Simulation(seeded(test, 7), config) as simulation:
        simulation.run_for(30.0, lambda: simulation.finished)
        return simulation.result()


@pytest.mark.long
def test_in_one_stroke_impedance_beats_off_and_full_beats_both(tmp_path):
    off, impedance, full = (
        run(tmp_path, graph(controller=law, strokes=1), aftermath)
        for law, aftermath in (("off", 2.0), ("impedance", 2.5), ("full", 1.5))
    )
    for figure in ("sway_peak_deg", "foot_torque_peak_nm", "zmp_excursion_m"):
        assert 2 * full[figure] < impedance[figure] < off[figure]
    assert off["settling_s"] is None
    assert impedance["settling_s"] < 1.3
    assert full["settling_s"] < 0.3
    assert [r["falls"] + r["limit_violations"] for r in (off, impedance, full)] == [0, 0, 0]


@pytest.mark.parametrize(("law", "force", "ramp"), [("zmp", 3.0, 0.0), ("full", 10.0, 2.0)])
@pytest.mark.long
def test_ishuro_stands_a_push_and_centres_its_zmp(tmp_path, law, force, ramp):
    test = graph("ishuro", test="push", controller=law, force=force, ramp=ramp)
    result = run(tmp_path, test, 0.5)
    assert result["falls"] == result["limit_violations"] == 0
    assert result["zmp_error_final_m"] < 0.005


def test_a_reversed_foot_sensor_keeps_the_guard_from_arming(tmp_path):
    config = tmp_path / "reversed.yaml"
    config.write_text("balance_simulator: {fault: {kind: reversed, sensor: right_foot, start: 0}}")
    with Simulation(graph(), config) as simulation:
        simulation.run_for(1.5)
        assert not simulation.nodes["safety_guard"].guard.armed
        assert simulation.starters[0].refusal.startswith("right foot sensor")
        assert "feet.sign" in simulation.starters[0].refusal


def test_odometry_follows_the_truth_and_gains_change_while_running():
    with Simulation(graph()) as simulation:
        latest = {}
        simulation.taps.append(latest.__setitem__)
        simulation.run_for(1.5)
        place = latest["/body/odometry"].pose.pose.position
        true = simulation.simulator.data.body("pelvis").xpos
        assert np.abs(true - [place.x, place.y, place.z]).max() < 0.002
        assert latest["/zmp"].point.x == pytest.approx(latest["/truth/zmp"].point.x, abs=0.001)
        assert len(latest["/support_polygon"].polygon.points) >= 4

        node = simulation.nodes["balance_controller"]
        changes = {"full.zmp": 0.02, "full.tilt": 0, "controller": "off"}
        accepted, *refused = (
            node.set_parameters_atomically([Parameter(name, value=value)])
            for name, value in changes.items()
        )
        assert accepted.successful
        assert node.settings.full.zmp == 0.02
        assert [result.successful for result in refused] == [False, False]
        assert "full.tilt" in refused[0].reason
