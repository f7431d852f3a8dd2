from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import DescribeParameters
from rclpy.parameter import Parameter

from eyehand.commands import parameters as parameters_command
from eyehand.runtime import reference
from eyehand.runtime.graph import NodeSpec
from eyehand_core.errors import InputError
from eyehand_core.parameters import describe_parameters
from eyehand_core.ros.base import Node
from eyehand_core.settings import within

Metres = Annotated[float, within(-2, 2, "m")]


@dataclass(frozen=True)
class Aim:
    speed: Annotated[float, within(1, 60, "m/s")] = 5.0
    """How fast,
    over the ground."""
    point: tuple[Metres, Metres] = (0.8, 0.1)
    """Where."""


@dataclass(frozen=True)
class Settings:
    aim: Aim = Aim()
    balls: Annotated[int, within(1, 4)] = 1
    """How many."""
    color: Literal["white", "orange"] = "white"


class Tunable(Node):
    Parameters = Settings
    LIVE = ("aim",)

    def reconfigure(self, settings):
        pass


@pytest.fixture
def node(lockstep):
    return lockstep.add(NodeSpec("tunable"), {"aim.speed": 7}, Tunable)


@pytest.mark.nodes
def test_the_describe_service_gives_meaning_unit_range_and_whether_it_is_live(lockstep, node):
    client = node.create_client(DescribeParameters, "~/describe_parameters")
    assert client.wait_for_service(60)
    names = ["aim.speed", "aim.point", "balls", "color"]
    answer = client.call_async(DescribeParameters.Request(names=names))
    while not answer.done():
        lockstep.tick()
    speed, point, balls, color = answer.result().descriptors
    assert speed.description == "How fast, over the ground."
    assert (speed.type, speed.read_only) == (ParameterType.PARAMETER_DOUBLE, False)
    assert speed.floating_point_range[0].to_value == 60
    assert point.additional_constraints == "-2 to 2 m"
    assert (balls.integer_range[0].to_value, balls.read_only) == (4, True)
    assert color.additional_constraints == "white, orange"


@pytest.mark.nodes
@pytest.mark.parametrize(
    ("name", "value", "refusal"),
    [
        ("aim.speed", 50, ""),
        ("aim.point", [0, 0], ""),
        ("balls", 1, ""),
        ("aim.speed", 99.0, "aim.speed is 99.0: expected 1 to 60 m/s"),
        ("balls", 2, "balls is read only when tunable starts"),
    ],
)
def test_a_change_is_taken_or_refused_with_its_cause(node, name, value, refusal):
    node.describe_parameter(name)
    before = node.settings
    [result] = node.set_parameters([Parameter(name, value=value)])
    assert result.successful is not bool(refusal)
    assert refusal in result.reason
    assert (node.settings == before) is (bool(refusal) or name == "balls")


def test_every_parameter_has_a_description_and_every_number_a_range():
    lacking = []
    for name, kind in reference.node_classes().items():
        for info in describe_parameters(kind.Parameters()):
            if not info.description:
                lacking.append(f"{name}: {info.name} has no docstring")
            if None in info.ranges:
                lacking.append(f"{name}: {info.name} has no range")
        if kind.reconfigure is not Node.reconfigure and not kind.LIVE:
            lacking.append(f"{name} has `reconfigure` but no LIVE")
    assert not lacking, "\n".join(lacking)


def test_the_manual_lists_the_parameters_as_they_are(request):
    written = (request.config.rootpath / "docs/parameters.md").read_text()
    assert written == reference.page() + "\n", "run the command that the page names"


def test_the_command_lists_the_nodes_and_describes_a_group(capsys):
    parameters_command.command()
    assert capsys.readouterr().out.split() == sorted(reference.node_classes())
    parameters_command.command("stroke_planner.aim")
    speed, margin, *_ = (" ".join(each.split()) for each in capsys.readouterr().out.split("\n\n"))
    assert speed.startswith("aim.ground_speed: 3.9 A return's mean speed")
    assert speed.endswith("Allowed: 0.5 to 20 m/s. It can be changed while the node runs.")
    assert margin.startswith("aim.net_margin: ")


def test_a_description_tells_a_parameter_that_is_read_only():
    assert "can be changed" not in reference.describe("safety_guard.check_following")


@pytest.mark.parametrize(
    ("typed", "nearest"), [("safety_gard", "safety_guard"), ("safety_guard.speed", "speed_scale")]
)
def test_a_misspelt_name_is_refused_with_the_nearest(typed, nearest):
    with pytest.raises(InputError, match=f"did you mean '{nearest}'"):
        reference.describe(typed)
