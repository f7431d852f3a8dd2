from pathlib import Path
from typing import Literal

import pytest

from eyehand.launching.arguments import Arguments, Options
from eyehand.runtime.graph import Graph, NodeSpec
from eyehand_core.errors import InputError


def build(
    robot: str = "humanoid",
    shots: int | None = None,
    file: Path | None = None,
    camera: Literal["points", "images"] = "points",
    target: tuple[float, float] = (0.8, 0.0),
) -> Graph:
    options = {"shots": shots, "file": file, "camera": camera, "target": target}
    return Graph("test", robot, (NodeSpec("node", options=options),))


ARGUMENTS = Arguments(build, dict.fromkeys(["shots", "file", "camera", "target"], "Help."))


def test_the_declared_defaults_give_the_default_graph():
    defaults = {name: ARGUMENTS.default(name) for name in ARGUMENTS.help}
    assert ARGUMENTS.parse(defaults) == (build(), Options())


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("robot", "ishuro", "ishuro"),
        ("shots", "20", 20),
        ("camera", "Images", "images"),
        ("file", "~/shots.csv", Path.home() / "shots.csv"),
        ("file", "shots.csv", Path.cwd() / "shots.csv"),
        ("target", "1 -0.3", (1.0, -0.3)),
        ("target", "[1, -0.3]", (1.0, -0.3)),
    ],
)
def test_a_tasks_arguments_reach_its_graph_with_their_types(name, text, value):
    assert ARGUMENTS.parse({name: text})[0] == build(**{name: value})


def test_common_arguments_are_read_in_any_letter_case():
    _, options = ARGUMENTS.parse({"sim": "None", "rviz": "True", "autostart": "0", "seed": "3"})
    assert options == Options(sim="none", rviz=True, autostart=False, seed=3)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("recrod", "bag", "unknown launch argument 'recrod'; did you mean 'record'"),
        ("sim", "mujco", "sim:=mujco: expected one of mujoco, gazebo, harmonic, none"),
        ("shots", "many", "shots:=many: expected int"),
        ("seed", "-1", "seed:=-1: expected int >= 0"),
        ("rviz", "maybe", "rviz:=maybe: expected bool"),
        ("target", "1", "target:=1: expected array of length 2"),
    ],
)
def test_a_bad_argument_is_named_with_its_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        ARGUMENTS.parse({name: text})
