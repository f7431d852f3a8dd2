import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import eyehand
from eyehand.bags.reader import Bag
from eyehand.bags.setting import setting_of
from eyehand.commands.cli import application
from eyehand.graphs import balance, rally
from eyehand.launching.arguments import Arguments
from eyehand.launching.plan import make_plan
from eyehand.runs.task import prepare
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.graph import configure
from eyehand_core.errors import InputError, RunError

FAILING_PLAYER = """
from balance_control.nodes.stroke_player import StrokePlayer

class Mine(StrokePlayer):
    def __init__(self, wiring):
        super().__init__(wiring)
        self.every(1.5, lambda: 1 / 0)
"""


def run(*words):
    return CliRunner().invoke(application(), ["run", *map(str, words)], catch_exceptions=False)


def test_importing_eyehand_loads_nothing_heavy_and_analysis_needs_no_ros():
    program = """
import sys, eyehand
assert not {"numpy", "rclpy", "typer"} & sys.modules.keys()
sys.modules.update(dict.fromkeys(["rclpy", "eyehand_msgs", "mujoco", "pandas", "distributed"]))
eyehand.read_bag, eyehand.analyse_bag, eyehand.fit_ball_model, eyehand.run, eyehand.study
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_public_name_is_documented(request):
    manual = (request.config.rootpath / "docs/python.md").read_text()
    for name in eyehand.__all__:
        assert getattr(eyehand, name).__doc__
        assert f"`{name}" in manual


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("juggle --apex -1", "^--apex is -1.0: expected"),
        ("table-tennis --target 9 9", "^--target: .* off the far court"),
        ("walk --to 900 0 0", "^--to: .* within 100 m"),
        ("hanoi --goal Z", "^--goal: unknown peg 'Z'"),
        ("balance --test push --ramp -1", "^--ramp is -1.0: expected"),
        ("balance --set safety_guard.speed_scale=2", "^safety_guard.speed_scale is '2': expected"),
        ("balance --set safety_guard.speed_scal=1", "did you mean 'speed_scale'"),
        ("balance --set safety_gaurd.speed_scale=1", "did you mean 'safety_guard'"),
        ("balance --set speed_scale=1", "expected NODE.KEY"),
        ("balance --set safety_guard.speed_scale", "expected NODE.KEY=VALUE"),
        ("balance --use stroke_planner=json", "^--use: unknown node 'stroke_planner'"),
        ("balance --use stroke_player=json", "can only be replaced whole"),
        ("balance --use stroke_player=absent", "^--use: no module 'absent'"),
    ],
)
def test_a_bad_option_is_named_as_it_was_typed(words, cause):
    with pytest.raises(InputError, match=cause):
        run(*words.split())


def test_a_seed_has_64_bits():
    refused = run("rally", "--seed", 2**63)
    assert refused.exit_code == 2
    assert "--seed" in refused.stderr
    graph = rally.graph(aim_seed=2**63 - 1)
    assert configure(graph, list(graph.nodes), None)["far/stroke_planner"]["seed"] == 2**63 - 1


@pytest.mark.parametrize(
    ("task", "options", "cause"),
    [
        ("jugle", {}, "did you mean 'juggle'"),
        ("juggle", {"bals": 2}, "did you mean 'balls'"),
        ("juggle", {"balls": "two"}, "^balls is 'two': expected int"),
        ("juggle", {"apex": -1}, "^apex is -1.0: expected"),
        ("juggle", {"seed": -1}, "^seed is -1: expected"),
    ],
)
def test_a_bad_keyword_is_named(task, options, cause):
    with pytest.raises(InputError, match=cause):
        eyehand.run(task, **options)


def test_set_overrides_the_options_and_can_pick_one_robot():
    chosen = {"balance_controller.controller": "off", "far/safety_guard.speed_scale": "5e-1"}
    task, setup = prepare("rally", {"controller": "zmp", "parameters": chosen})
    graph = setup.applied_to(task.graph)
    parameters = configure(graph, list(graph.nodes), None)
    assert parameters["near/balance_controller"]["controller"] == "off"
    assert parameters["near/safety_guard"]["speed_scale"] == 1.0
    assert parameters["far/safety_guard"]["speed_scale"] == 0.5


@pytest.mark.parametrize(
    ("task", "asked", "figures", "success"),
    [
        ("juggle", {"bounces": 9}, {"bounces": 9, "ended_by": "bounces"}, True),
        ("juggle", {"bounces": 9}, {"bounces": 4, "ended_by": "ball_lost"}, False),
        ("juggle", {"bounces": 0}, {"bounces": 4, "ended_by": "ball_lost"}, True),
        ("juggle", {"bounces": 0}, {"bounces": 0, "ended_by": "stopped", "reason": None}, False),
        ("rally", {"hits": 9}, {"hits": 9, "ended_by": "reached"}, True),
        ("rally", {"hits": 9}, {"hits": 4, "ended_by": "far: net"}, False),
        ("rally", {"hits": 0}, {"hits": 4, "ended_by": "far: net"}, True),
        ("table-tennis", {"shots": 9}, {"shots": 9, "returns": 8}, True),
        ("table-tennis", {"shots": 9}, {"shots": 4, "returns": 4}, False),
        ("hanoi", {}, {"solved": False, "ended_by": "done", "reason": "solved"}, False),
    ],
)
def test_success_is_reaching_what_was_asked(task, asked, figures, success):
    simulator = SimpleNamespace(settings=SimpleNamespace(**asked), finished=True)
    verdict = prepare(task, {})[0].judge(SimpleNamespace(simulator=simulator), figures)
    assert verdict.success is success
    assert bool(verdict.reason) is not (task == "table-tennis" and success)


@pytest.mark.nodes
def test_strict_exits_with_3_after_a_fall():
    words = "balance --robot ishuro --test push --force 30 --ramp 0 --json --strict"
    ran = run(*words.split())
    result = json.loads(ran.stdout)
    assert (ran.exit_code, result["success"], result["reason"]) == (3, False, "the robot fell")


@pytest.mark.nodes
def test_a_users_node_that_raises_ends_in_a_safe_stop_and_the_bag_names_it(tmp_path):
    module = tmp_path / "mine.py"
    module.write_text(FAILING_PLAYER)
    with pytest.raises(RunError, match=r"stroke_player .* ZeroDivisionError.*mine.py, line 7"):
        eyehand.run("balance", use={"stroke_player": module}, record=tmp_path / "bag")
    with Bag(tmp_path / "bag") as bag:
        assert setting_of(bag).parameter("stroke_player", "replaced_by", "") == str(module)
    figures = eyehand.analyse_bag(tmp_path / "bag").figures
    assert (figures["success"], figures["falls"], figures["limit_violations"]) == (False, 0, 0)


@pytest.mark.nodes
def test_a_launch_starts_a_users_node_under_the_name_of_ours(tmp_path):
    module = tmp_path / "mine.py"
    module.write_text(FAILING_PLAYER)
    typed = {"use": f"stroke_player={module}", "sim": "none", "nodes": "stroke_player"}
    [process] = make_plan(*Arguments(balance.graph, {}).parse(typed)).processes
    entry = "from eyehand.runtime.executable import main; main()"
    command = [sys.executable, "-c", entry, "balance_control.nodes.stroke_player"]
    command += [*process.arguments, "--ros-args", "--params-file"]
    with closing(PrivateDomain()) as domain:
        ended = subprocess.run(
            [*command, process.write_parameters(tmp_path)],
            env=os.environ | domain.environment,
            capture_output=True,
            text=True,
            check=False,
            timeout=300,
        )
    assert ended.returncode == 1
    assert f"error: stroke_player ({module}) failed: ZeroDivisionError" in ended.stderr


@pytest.mark.nodes
def test_a_hang_up_closes_the_bag(tmp_path):
    words = ["run", "balance", "--strokes", "100", "--json", "--record", tmp_path / "bag"]
    with subprocess.Popen(
        [sys.executable, "-m", "eyehand", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        assert any(b"To attach" in line for line in process.stderr)
        process.send_signal(signal.SIGHUP)
        result = json.loads(process.communicate()[0])
    assert (process.returncode, result["success"], result["reason"]) == (0, False, "interrupted")
    assert (tmp_path / "bag/metadata.yaml").exists()
