import re
from urllib.request import ProxyHandler, build_opener

import pytest

from eyehand.runtime.simulation import Simulation
from eyehand.viewer.live import describe_ending, viewing
from eyehand.viewer.options import Address, address
from eyehand_core.errors import InputError

pytestmark = pytest.mark.nodes


def test_a_live_run_is_served_on_loopback_and_keeps_off_standard_output(standing_graph, capsys):
    with Simulation(standing_graph) as simulation:
        with viewing(simulation, Address(port=0), stop=False) as view:
            simulation.run_for(0.3)
            output = capsys.readouterr()
            url = re.search(r"http://127\.0\.0\.1:\d+", output.err)[0]
            assert b"<html" in build_opener(ProxyHandler({})).open(url).read()
            assert view.duration == pytest.approx(0.29)
            home = simulation.nodes["safety_guard"].guard.robot.home
            assert view.at(0.2)["joints"] == pytest.approx(home, abs=0.02)
            assert (view.at(0.2)["joints"] != view.at(0.1)["joints"]).any()
        assert output.out + capsys.readouterr().out == ""


def test_a_host_without_view_is_refused():
    with pytest.raises(InputError, match="belong to --view"):
        address("127.0.0.2", None, view=False)


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ({"success": True, "reason": None}, "succeeded after 2.0 s"),
        ({"success": False, "reason": "fell"}, "ended without success after 2.0 s: fell"),
        ({"success": False, "interrupted": True}, "was interrupted after 2.0 s"),
    ],
)
def test_the_ending_is_told(result, words):
    assert describe_ending(result, 2.0) == f"The run {words}"
