import re
from urllib.request import ProxyHandler, build_opener

import pytest

from eyehand.runtime.simulation import Simulation
from eyehand.viewer.live import viewing
from eyehand.viewer.options import Address, address
from eyehand_core.errors import InputError

pytestmark = pytest.mark.nodes


def test_a_live_run_is_filmed_on_loopback_and_keeps_off_standard_output(standing_graph, capsys):
    with Simulation(standing_graph) as simulation:
        with viewing(simulation, Address(port=0), stop=False) as film:
            simulation.run_for(0.3)
            output = capsys.readouterr()
            url = re.search(r"http://127\.0\.0\.1:\d+", output.err)[0]
            assert b"<html" in build_opener(ProxyHandler({})).open(url).read()
            assert film.duration == pytest.approx(0.29)
            home = simulation.nodes["safety_guard"].guard.robot.home
            assert film.at(0.2)["joints"] == pytest.approx(home, abs=0.02)
            assert (film.at(0.2)["joints"] != film.at(0.1)["joints"]).any()
        assert output.out + capsys.readouterr().out == ""


def test_a_host_without_view_is_refused():
    with pytest.raises(InputError, match="belong to --view"):
        address("127.0.0.2", None, view=False)
