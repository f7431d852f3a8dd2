"""The bookkeeping of a study, with made-up outcomes; and real runs, here and on a cluster."""

import csv
import json
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import eyehand
from eyehand.commands.cli import application
from eyehand.studies import execution
from eyehand.studies.trials import parse_seeds
from eyehand.studies.worker import TrialOutcome
from eyehand_core.errors import InputError, RunError

SCALE = "safety_guard.speed_scale"
JOURNAL = Path("s.csv.resume")
CRASHING_NODE = """
import os
from eyehand_core.ros.base import Node, NoSettings

class Crasher(Node):
    Parameters = NoSettings
    def __init__(self, wiring):
        os.kill(os.getpid(), 9)
"""


class MadeUpRuns:
    """Seeds differ a lot, and the speed scale adds a little, which only pairing shows."""

    def __init__(self):
        self.made = []
        self.trouble = {}

    def __call__(self, trial, *_):
        trouble = self.trouble.get(trial.seed)
        if trouble is KeyboardInterrupt:
            while not JOURNAL.exists() or JOURNAL.read_text().count("success") < len(self.made):
                time.sleep(0.01)
            raise KeyboardInterrupt
        if trouble:
            return trouble
        self.made.append(trial.seed)
        scale = float(trial.options.get("parameters", {}).get(SCALE, 1.0))
        sway = 10.0 * trial.seed + scale * (1 + 0.01 * trial.seed)
        return TrialOutcome({"success": True, "reason": "=1+1", "falls": 0, "sway_peak_deg": sway})


@pytest.fixture
def runs(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    made_up = MadeUpRuns()
    monkeypatch.setattr(execution, "run_trial", made_up)
    return made_up


def command(*words):
    return CliRunner().invoke(application(), ["study", *map(str, words)], catch_exceptions=False)


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def row(table, setting, figure):
    return next(r for r in table.records() if (r["setting"], r["figure"]) == (setting, figure))


def test_pairing_shows_a_difference_that_the_intervals_hide(runs):
    result = eyehand.study("balance", range(1, 7), vary={SCALE: [0.5, 1.0]})
    slow = row(result.summary, f"{SCALE}=0.5", "sway_peak_deg")
    fast = row(result.summary, f"{SCALE}=1.0", "sway_peak_deg")
    paired = row(result.differences, f"{SCALE}=1.0", "sway_peak_deg")
    assert slow["low"] < fast["value"] < slow["high"]
    assert 0.5 < paired["low"] < paired["value"] < paired["high"] < 0.55
    assert row(result.summary, f"{SCALE}=1.0", "falls")["high"] == pytest.approx(0.39, abs=0.01)
    assert result.to_pandas().shape == (12, 7)


def test_the_command_writes_a_row_a_run_a_plot_and_a_summary(runs, tmp_path):
    ran = command("balance", "--seeds", "1-2,5", "--set", f"{SCALE}=0.5,1", "--out", "s.csv")
    rows = rows_of("s.csv")
    assert [(r["seed"], r[SCALE]) for r in rows] == [(s, v) for s in "125" for v in ("0.5", "1")]
    assert rows[0]["reason"] == "'=1+1"
    assert "6/6" in ran.stderr
    assert f"{SCALE}=1, less {SCALE}=0.5" in ran.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["s.csv", "s.png"]


def test_a_list_is_one_value(runs):
    target = "table_tennis_simulator.target"
    command("table-tennis", "--seed", 1, "--set", f"{target}=[1,0],[0.8,0.2]", "--out", "s.csv")
    assert [json.loads(r[target]) for r in rows_of("s.csv")] == [["1", "0"], ["0.8", "0.2"]]


def test_an_interrupted_study_resumes_and_a_finished_one_starts_anew(runs):
    def study():
        runs.made.clear()
        return eyehand.study("balance", range(1, 5), out="s.csv", jobs=1)

    runs.trouble = dict.fromkeys([3, 4], KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        study()
    kept = {int(r["seed"]) for r in rows_of("s.csv")}
    assert kept == {1, 2}
    with JOURNAL.open("a") as journal:
        journal.write('\n["cut off by a kill", {"succ')
    runs.trouble = {}
    assert study().runs["seed"] == [1, 2, 3, 4]
    assert runs.made == [3, 4]
    study()
    assert runs.made == [1, 2, 3, 4]


def test_only_a_failed_run_is_repeated_unless_an_input_has_changed(runs, tmp_path):
    def study():
        runs.made.clear()
        return command("balance", "--seeds", "1-3", "--config", "c.yaml", "--out", "s", "--strict")

    (tmp_path / "c.yaml").write_text("")
    runs.trouble = {2: TrialOutcome(error="the physics diverged")}
    assert study().exit_code == 3
    assert [r["error"] for r in rows_of("s")] == ["", "the physics diverged", ""]
    (tmp_path / "c.yaml").write_text("safety_guard: {speed_scale: 0.9}")
    study()
    assert sorted(runs.made) == [1, 3]
    runs.trouble = {}
    assert study().exit_code == 0
    assert runs.made == [2]


@pytest.mark.parametrize(("bad_input", "kind"), [(True, InputError), (False, RunError)])
def test_a_study_in_which_nothing_works_keeps_the_old_table(runs, tmp_path, bad_input, kind):
    (tmp_path / "s.csv").write_text("old")
    runs.trouble = {1: TrialOutcome(error="no", bad_input=bad_input)}
    with pytest.raises(kind, match="every run failed: no"):
        eyehand.study("balance", [1], out="s.csv")
    assert (tmp_path / "s.csv").read_text() == "old"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", f"{SCALE}=0.5,7"], f"{SCALE} is '7': expected"),
        (["--set", f"{SCALE}=1,1"], "1 is given twice"),
        (["--set", "speed_scale=1"], "expected NODE.KEY=A,B"),
        (["--apex", "-1"], "--apex is -1"),
        (["--seeds", "1-3,2"], "seeds: 2 is given twice"),
        (["--jobs", "0"], "--jobs is 0"),
        (["--plot", "s.gif"], "ends in one of"),
        (["--out", "absent/s.csv"], "cannot write absent/s.csv"),
        (["--config", "c.yaml", "--out", "c.yaml"], "would overwrite"),
    ],
)
def test_bad_input_is_refused_before_any_run(runs, tmp_path, words, cause):
    (tmp_path / "c.yaml").write_text("")
    with pytest.raises(InputError, match=cause):
        command("juggle", "--out", "s.csv", *words)
    assert not runs.made


@pytest.mark.parametrize("text", ["", "a", "5-1", "-1", "1-2-3", "1-9999999999", str(2**63)])
def test_bad_seeds_are_refused(text):
    with pytest.raises(InputError, match="--seeds"):
        parse_seeds(text)


@pytest.mark.nodes
@pytest.mark.long
def test_a_cluster_gives_a_local_runs_result_and_both_survive_a_crash(tmp_path):
    distributed = pytest.importorskip("distributed")
    crasher = tmp_path / "crasher.py"
    crasher.write_text(CRASHING_NODE)
    options = {"vary": {"use.stroke_player": ["builtin", crasher]}, "to": (0.05, 0, 0)}
    local = eyehand.study("walk", [4], **options)
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = eyehand.study("walk", [4], scheduler=cluster.scheduler_address, **options)
    for result in (local, remote):
        assert result.runs["success"] == [True, False]
        assert "its process was killed" in result.errors[0]
    assert remote.runs["goal_error_m"] == local.runs["goal_error_m"]
