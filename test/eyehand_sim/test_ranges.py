import pytest

from eyehand_core.errors import InputError
from eyehand_core.humanoid import Feet
from eyehand_core.settings import parse, parse_flat
from eyehand_sim.nodes.balance_simulator import BalanceSimulatorSettings
from eyehand_sim.nodes.juggle_simulator import JuggleSimulatorSettings
from eyehand_sim.nodes.table_tennis_simulator import TableTennisSettings


def test_soles_in_millimetres_are_refused():
    feet = {"soles": ["l", "r"], "sensors": ["l", "r"], "force_range": 2500, "size": [240, 140]}
    with pytest.raises(InputError, match=r"size.* 0\.01 to 0\.6 m"):
        parse(Feet, feet, "robot.yaml")


@pytest.mark.parametrize(
    ("settings", "name", "value"),
    [
        (JuggleSimulatorSettings, "paddle_radius", 75),
        (JuggleSimulatorSettings, "seed", 2**63),
        (TableTennisSettings, "cameras.latency", 10),
        (TableTennisSettings, "command_delay", 10),
        (BalanceSimulatorSettings, "push.height", 686),
    ],
)
def test_a_setting_in_the_wrong_unit_is_refused_by_name(settings, name, value):
    with pytest.raises(InputError, match=f"{name} is {value}"):
        parse_flat(settings, {name: value}, "simulator")
