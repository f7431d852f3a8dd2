import csv
import json
import os

import numpy as np
import pytest

from eyehand_core.errors import InputError

POINT, DIAGNOSTICS = "geometry_msgs/msg/PointStamped", "diagnostic_msgs/msg/DiagnosticArray"
MARKUP = "</script><img src=x onerror=alert(1)><a href='x'>link</a>"
FORMULA = '=HYPERLINK("x")\x1b[2J'


def stream(topic, times, latency=0.0):
    return [(t + latency, topic, POINT, {"header": {"stamp": float(t)}}) for t in times]


def status(time, level, message, name="motor"):
    content = {"status": [{"level": level, "name": name, "message": message}]}
    return time, "/diagnostics", DIAGNOSTICS, content


@pytest.fixture
def unruly(make_bag):
    return make_bag(
        [
            *stream(f"/{MARKUP}", np.arange(1, 3, 0.1)),
            status(1.5, 1, MARKUP, MARKUP),
            status(2, 2, FORMULA),
        ],
        "<b>bag.mcap",
    )


def test_rates_gaps_and_latencies_are_those_put_in(make_bag, analysed):
    times = 100 + np.arange(0, 90, 0.05)
    holed, dying = times[(times < 130.01) | (times > 130.49)], times[times < 160]
    path = make_bag(stream("/holed", holed, 0.012) + stream("/dying", dying, 0.012))

    analysis = analysed(path)

    topics = analysis.as_json()["topics"]
    assert topics["/dying"]["rate_hz"] == pytest.approx(20)
    assert topics["/holed"]["latency_median_ms"] == 12
    assert analysis.tables["gaps"].rows == [
        [pytest.approx(30), pytest.approx(0.5), "/holed"],
        [pytest.approx(59.95), pytest.approx(30), "/dying"],
    ]


def test_stamps_of_another_clock_give_no_latency(make_bag, analysed):
    analysis = analysed(make_bag(stream("/simulated", np.arange(1, 3, 0.1), 1.7e9)))
    assert analysis.as_json()["topics"]["/simulated"]["latency_median_ms"] is None
    assert "not on the recorder's clock" in analysis.notes[0]


def test_only_a_foreign_bag_is_told_to_use_simulated_time(make_bag, analysed):
    run = {"format": 1, "task": "ball-tracking", "simulated": True, "robot": None, "parameters": {}}
    description = (1, "/eyehand/run", "std_msgs/msg/String", {"data": json.dumps(run)})
    log = (1, "/rosout", "rcl_interfaces/msg/Log", {"stamp": 1.7e9})
    marker = (1, "/marker", POINT, {"header": {"stamp": 1.7e9}})

    assert analysed(make_bag([description, log])).notes == []
    assert "--use-sim-time" not in analysed(make_bag([description, marker])).notes[0]
    assert "--use-sim-time" in analysed(make_bag([marker])).notes[0]


def test_a_diagnostic_lasts_until_it_changes(make_bag, analysed):
    levels = [(0, "fine"), (1, "warm"), (1, "warm"), (2, "hot"), (0, "fine"), (1, "warm")]
    analysis = analysed(make_bag([status(time, *level) for time, level in enumerate(levels)]))
    assert analysis.tables["diagnostics"].rows == [
        [1, 3, "warning", "motor", "warm"],
        [3, 4, "error", "motor", "hot"],
        [5, 5, "warning", "motor", "warm"],
    ]


def test_an_empty_bag_has_a_report(make_bag, eyehand, tmp_path):
    assert eyehand("analyze", make_bag([]), "--json")["messages"] == 0
    assert "0 messages" in (tmp_path / "made.report.html").read_text()


def test_a_bags_text_is_no_formula_and_steers_no_terminal(unruly, eyehand, tmp_path):
    assert "\x1b" not in eyehand("analyze", unruly, "--csv", "tables")
    with (tmp_path / "tables/diagnostics.csv").open(newline="") as file:
        messages = [row["message"] for row in csv.DictReader(file)]
    assert messages == [MARKUP, "'" + FORMULA.replace("\x1b", "\\x1b")]


def test_a_bags_text_stays_text_in_the_browser(unruly, eyehand, page, tmp_path):
    eyehand("analyze", unruly, "--out", "report.html")

    page.goto((tmp_path / "report.html").as_uri())

    assert page.inner_text("h1") == "<b>bag.mcap"
    assert MARKUP in page.inner_text("#diagnostics")
    page.wait_for_selector(".y3tick")
    assert MARKUP.startswith(page.text_content(".y3tick").removesuffix("…"))
    assert page.locator("img, b, svg a").count() == 0


def test_a_failure_leaves_the_old_report(unruly, eyehand, tmp_path, monkeypatch):
    (report := tmp_path / "report.html").write_text("old")
    (tmp_path / "notes.txt").write_text("no bag")
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match="not a bag"):
        eyehand("analyze", unruly, "notes.txt", "--out", report)
    with pytest.raises(InputError, match="would overwrite a part of a bag"):
        eyehand("analyze", unruly, "--out", unruly)

    def fill_disk(path, text, *_):
        path.write_bytes(text[:100].encode())
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(type(report), "write_text", fill_disk)
    with pytest.raises(InputError, match="No space left"):
        eyehand("analyze", unruly, "--out", report)

    assert report.read_text() == "old"
    assert set(tmp_path.iterdir()) == before
