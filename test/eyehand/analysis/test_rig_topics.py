"""A bag with only the topics that a real rig records gives the run's counts and causes."""

import json

import pytest

from eyehand.bags.reader import Bag

pytestmark = [pytest.mark.nodes, pytest.mark.long]

NOT_ON_A_RIG = ("/goals", "/progress", "/eyehand/run")
SHOT_COUNTS = ("shots", "skipped_shots", "hits", "returns", "falls")


@pytest.fixture
def record(eyehand, analysed, make_bag, tmp_path):
    """Runs a task. Returns its result, its bag's analysis, and that of a rig's topics alone."""

    def run(robot, *words, config=None):
        (tmp_path / "config.yaml").write_text(json.dumps(config or {}))
        result = eyehand("run", *words, "--config", "config.yaml", "--record", "bag", "--json")
        with Bag(tmp_path / "bag") as bag:
            entries = [
                (raw.time / 1e9, raw.topic.name, raw.topic.type, raw.data)
                for raw in bag.messages()
                if "/truth/" not in raw.topic.name and not raw.topic.name.endswith(NOT_ON_A_RIG)
            ]
        whole = analysed(tmp_path / "bag")
        of_rig = analysed(make_bag(entries), robot)
        assert (of_rig.facts["task"], of_rig.facts["judged_by"]) == (words[0], "robot")
        assert of_rig.losses == []
        assert part(whole.as_json(), "success", "reason") == part(result, "success", "reason")
        return result, whole, of_rig

    return run


def part(figures, *keys):
    return {key: figures[key] for key in keys}


def verdicts(analysis):
    return [(row["outcome"], row["cause"]) for row in analysis.tables["shots"].records()]


def test_table_tennis(record, tmp_path):
    too_short, ordinary = "0.4,0,1.0,-1.4,0,1.5,0,60,0", "1.3,0,1.15,-5.2,0,1.5,0,-40,0"
    (shots := tmp_path / "shots.csv").write_text(
        f"x,y,z,vx,vy,vz,wx,wy,wz\n{too_short}\n{ordinary}"
    )
    result, whole, of_rig = record("humanoid", "table-tennis", "--shots-file", shots, "--seed", 3)

    assert part(whole.figures, *SHOT_COUNTS) == part(result, *SHOT_COUNTS)
    assert part(of_rig.figures, *SHOT_COUNTS, "let_go") == part(result, *SHOT_COUNTS, "let_go")
    assert verdicts(of_rig) == verdicts(whole)
    assert {outcome for outcome, _ in verdicts(of_rig)} == {"let go", "returned"}
    error = result["landing_error_mean_m"]
    assert of_rig.figures["landing_error_mean_m"] == pytest.approx(error, abs=0.02)


def test_a_rally_that_ends_at_the_first_return(record):
    result, _, of_rig = record("humanoid", "rally", "--hits", 2)

    assert of_rig.figures["hits"] == result["hits"] == 2
    assert not any("camera" in note for note in of_rig.notes)


def test_balance(record):
    brief = {"balance_simulator": {"aftermath": 1.5, "push": {"hold": 1.5}}}
    result, whole, of_rig = record(
        "humanoid", "balance", "--test", "push", "--force", 20, config=brief
    )

    assert of_rig.figures["falls"] == result["falls"] == 0
    assert whole.figures["push_n"] == pytest.approx(20)
    assert of_rig.figures["push_n"] == pytest.approx(20, rel=0.15)
    peaks = "sway_peak_deg", "foot_torque_peak_nm", "zmp_excursion_m"
    assert part(of_rig.figures, *peaks) == pytest.approx(part(result, *peaks), rel=0.15)


def test_walking(record):
    result, _, of_rig = record("humanoid", "walk", "--to", 0.1, 0, 0)

    assert part(of_rig.figures, "steps", "falls") == part(result, "steps", "falls")
    assert result["steps"] > 0


def test_juggling(record):
    result, whole, of_rig = record("delta", "juggle", "--bounces", 3)

    assert of_rig.figures["bounces"] == result["bounces"] == 3
    assert of_rig.tables["bounces"].rows == whole.tables["bounces"].rows


def test_hanoi(record):
    result, whole, of_rig = record("iiwa14", "hanoi", "--disks", 1)

    keys = "solved", "moves", "optimal_moves", "recoveries", "ended_by"
    assert part(of_rig.figures, *keys) == part(result, *keys)
    for analysis in (whole, of_rig):
        (move,) = analysis.tables["moves"].records()
        assert (move["disk"], move["from"], move["to"]) == (1, "A", "C")
