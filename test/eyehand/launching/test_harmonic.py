"""The shipped worlds for Gazebo Harmonic, and the launch that joins them to the nodes."""

import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml

from eyehand.commands import world
from eyehand.graphs import balance, hanoi, juggle, rally, table_tennis
from eyehand.launching.arguments import Options
from eyehand.launching.plan import make_plan
from eyehand_core.errors import InputError
from eyehand_core.paths import config_folder

NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]?\d+)?")
GRAPHS = {
    "table-tennis": lambda: table_tennis.graph(camera="images"),
    "balance": balance.graph,
    "juggle": juggle.graph,
    "hanoi": hanoi.graph,
}


def shipped(task):
    return config_folder() / "gazebo" / task.replace("-", "_")


@pytest.mark.parametrize("task", world.Task)
def test_a_shipped_world_is_what_the_command_writes(tmp_path, task):
    out = tmp_path / "world"
    world.command(task, out)
    names = sorted(path.relative_to(out) for path in out.rglob("*.*"))
    assert names == sorted(path.relative_to(shipped(task)) for path in shipped(task).rglob("*.*"))
    for name in (name for name in names if name.suffix != ".png"):
        new, old = ((folder / name).read_text() for folder in (out, shipped(task)))
        assert NUMBER.split(new) == NUMBER.split(old), f"write {name} anew with `eyehand world`"
        new, old = ([abs(float(n)) for n in NUMBER.findall(text)] for text in (new, old))
        assert new == pytest.approx(old, abs=1e-6)


def test_a_world_that_cannot_be_written_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="exists already"):
        world.command(world.Task.HANOI, tmp_path)
    with pytest.raises(InputError, match="force-torque sensor in each foot"):
        world.command(world.Task.BALANCE, tmp_path / "world", "ishuro")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("task", GRAPHS)
def test_the_world_the_description_and_the_controllers_agree(task):
    plan = make_plan(GRAPHS[task](), Options(sim="harmonic"))
    names = [process.name for process in plan.processes]
    assert "autostart" in names
    assert not any(name.endswith("_simulator") for name in names)
    assert all(process.parameters["use_sim_time"] for process in plan.processes)

    sdf = ElementTree.parse(shipped(task) / "world.sdf")
    joints = ElementTree.fromstring(plan.harmonic.description()).findall("ros2_control/joint")
    moving = {joint.get("name") for joint in sdf.iter("joint") if joint.get("type") != "fixed"}
    assert {joint.get("name") for joint in joints} == moving
    offered = {(j.get("name"), c.get("name")) for j in joints for c in j.iter("command_interface")}
    nodes = yaml.safe_load((shipped(task) / "controllers.yaml").read_text())
    words = plan.harmonic.programs()[-1].arguments[1:]
    spawned = [nodes[name]["ros__parameters"] for name in words if not name.startswith("--")]
    assert offered == {
        (joint, values.get("interface_name") or values["command_interfaces"][0])
        for values in spawned
        for joint in values["joints"]
    }
    bridge = yaml.safe_load((shipped(task) / "bridge.yaml").read_text())
    assert {entry["gz_topic_name"] for entry in bridge} >= {t.text for t in sdf.iter("topic")}


def programs(task="hanoi"):
    harmonic = make_plan(GRAPHS[task](), Options(sim="harmonic")).harmonic
    return {program.executable: program for program in harmonic.programs()}


@pytest.mark.parametrize("task", GRAPHS)
def test_the_controllers_get_the_time_of_each_step_and_our_nodes_that_of_each_tick(task):
    started = programs(task)
    fast = started["parameter_bridge"].remappings["/clock"]
    assert started["throttle"].arguments[:4] == ("messages", fast, "100", "/clock")
    assert "use_wall_clock:=true" in started["throttle"].arguments
    sdf = ElementTree.parse(shipped(task) / "world.sdf")
    assert [rule.text for rule in sdf.iterfind(".//plugin/ros/remapping")] == [f"/clock:={fast}"]


@pytest.mark.parametrize(
    ("distribution", "variable"),
    [("jazzy", "FASTRTPS_DEFAULT_PROFILES_FILE"), ("kilted", "FASTDDS_DEFAULT_PROFILES_FILE")],
)
def test_the_bridge_gets_room_for_images_unless_the_user_has_a_profile(
    monkeypatch, distribution, variable
):
    monkeypatch.setattr(os, "environ", {"ROS_DISTRO": distribution})
    profile = str(config_folder() / "fastdds_images.xml")
    assert programs()["parameter_bridge"].environment == {variable: profile}
    os.environ[variable] = "mine.xml"
    assert not programs()["parameter_bridge"].environment


def test_the_spawner_outwaits_a_gazebo_that_is_slow_to_start():
    options = [word for word in programs()["spawner"].arguments if word.startswith("--")]
    assert options == [
        "--controller-manager-timeout=120",
        "--service-call-timeout=120",
        "--switch-timeout=120",
    ]


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (table_tennis.graph, {}, "add camera:=images"),
        (rally.graph, {}, "no world for rally"),
        (lambda: balance.graph("ishuro"), {}, "eyehand world balance --robot ishuro"),
        (hanoi.graph, {"world": config_folder()}, "it has no world.sdf"),
        (hanoi.graph, {"seed": 3}, "takes no driver"),
        (hanoi.graph, {"sim": "gazebo", "world": config_folder()}, "needs sim:=harmonic"),
    ],
)
def test_what_harmonic_cannot_run_is_refused(graph, options, cause):
    with pytest.raises(InputError, match=cause):
        make_plan(graph(), Options(**{"sim": "harmonic"} | options))


def test_sim_gazebo_keeps_the_nodes_and_changes_only_the_engine_and_the_ball_model():
    plans = [make_plan(table_tennis.graph(), Options(sim=sim)) for sim in ("mujoco", "gazebo")]
    changed = {
        name
        for ours, theirs in zip(plans[0].processes, plans[1].processes, strict=True)
        for name, value in theirs.parameters.items()
        if ours.parameters.get(name) != value
    }
    assert changed == {"sim", "model"}


@pytest.mark.skipif(not shutil.which("gz"), reason="Gazebo Harmonic's gz is not on the path")
@pytest.mark.parametrize("task", GRAPHS)
def test_a_shipped_world_loads_and_steps_in_harmonic(tmp_path, task):
    command = make_plan(GRAPHS[task](), Options(sim="harmonic")).harmonic.command
    # Without its controllers' plugin, which would wait for a robot description.
    folder = shutil.copytree(shipped(task), tmp_path / "world")
    tree = ElementTree.parse(folder / "world.sdf")
    for model in tree.iterfind(".//model[plugin]"):
        model.remove(model.find("plugin"))
    text = ElementTree.tostring(tree.getroot(), encoding="unicode")
    (folder / "world.sdf").write_text(text.replace("ns0:", "gz:").replace(":ns0", ":gz"))
    environment = {n: v for n, v in os.environ.items() if n != "LD_LIBRARY_PATH"}
    environment |= {"GZ_IP": "127.0.0.1", "GZ_PARTITION": tmp_path.name, "HOME": str(tmp_path)}
    run = subprocess.run(
        [*command, "--iterations", "50", "-v", "4"],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=True,
    )
    assert "[Err]" not in run.stdout
    assert "gz::physics::dartsim::Plugin" in run.stdout
