"""Each motion-capture program's export of one shot reads as that shot, in metres with z up."""

import numpy as np
import pytest

from eyehand.flights.reading import read_flights
from eyehand_core.errors import InputError
from eyehand_sim.flights import Venue

TIMES = np.arange(120) / 200
SHOT = [1.3, 0.1, 1.1, -5.5, -0.3, 1.6, 0.0, -30.0, 0.0]
BALL = Venue().flight(SHOT, TIMES, np.random.default_rng(0))[:, :3]
SEEN = np.arange(120) % 25 != 10
STILL = np.array([0.5, 2.0, 0.1])


def marker_cells(index, scale, hidden="", y_up=False):
    cells = []
    for (x, y, z), seen in ((scale * STILL, True), (scale * BALL[index], SEEN[index])):
        cells += [f"{v:.5f}" if seen else hidden for v in ((x, z, -y) if y_up else (x, y, z))]
    return cells


def motive(unit="Meters", scale=1.0, y_up=True):
    header = [
        f"Format Version,1.23,Take Name,shot,Export Frame Rate,200.0,Length Units,{unit}",
        "",
        ",Type" + 4 * ",Rigid Body" + 6 * ",Marker",
        ",Name" + 4 * ",bat" + 3 * ",bat:Marker1" + 3 * ",Unlabeled 1001",
        ",ID" + 10 * ",1",
        "," + 4 * ",Rotation" + 6 * ",Position",
        "Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,X,Y,Z",
    ]
    return header + [
        ",".join([str(i), str(time), *"0001", *marker_cells(i, scale, y_up=y_up)])
        for i, time in enumerate(TIMES)
    ]


def vicon():
    header = ["Devices", "1000", "Frame,Sub Frame,Fx", "1,0,3.5", "", "Trajectories", "200"]
    header += [",,Rig:post,,,*1,,", "Frame,Sub Frame,X,Y,Z,X,Y,Z", "," + 6 * ",mm"]
    rows = [",".join([str(i), "0", *marker_cells(i, 1000)]) for i in range(len(TIMES))]
    return [*header, *rows, "", "Joints", "200"]


def qualisys(hidden="0.000", with_time=True):
    header = ["NO_OF_FRAMES\t120", "NO_OF_MARKERS\t2", "FREQUENCY\t200", "DATA_INCLUDED\t3D"]
    header += ["MARKER_NAMES\tpost\t"] + with_time * ["Frame\tTime\tpost X\tpost Y\tpost Z"]
    return header + [
        "\t".join(with_time * [str(i + 1), str(time)] + marker_cells(i, 1000, hidden))
        for i, time in enumerate(TIMES)
    ]


def saved(tmp_path, lines):
    (tmp_path / "take.csv").write_text("\r\n".join(lines) + "\r\n", "utf-8-sig")
    return tmp_path / "take.csv"


@pytest.mark.parametrize(
    "lines",
    [
        motive(),
        motive("Millimeters", 1000, y_up=False),
        vicon(),
        qualisys(),
        qualisys("NULL", with_time=False),
        ["sep=;", *(line.replace(",", ";").replace(".", ",") for line in motive())],
        ['"' + line.upper().replace(",", '", "') + '"\r\n' for line in vicon()],
        [line.replace(".", ",") for line in qualisys()],
    ],
)
def test_an_export_gives_the_ball_and_not_the_still_marker(tmp_path, lines):
    (flight,) = read_flights(saved(tmp_path, lines), report=pytest.fail)
    assert flight.times == pytest.approx(TIMES[SEEN])
    assert flight.positions == pytest.approx(BALL[SEEN], abs=1e-5)


def test_decimal_commas_and_a_comment_change_nothing(tmp_path):
    header = "NO_OF_FRAMES\t40\nNO_OF_MARKERS\t1\nFREQUENCY\t100\nDATA_INCLUDED\t3D\n# Tuesday\n"
    times = np.arange(40) / 100
    rows = "".join(f"{2e3 * t:.3f}\t0.000\t{1e3 + 2e3 * t - 4905 * t * t:.3f}\n" for t in times)
    (tmp_path / "a.tsv").write_text(header + rows.replace(".", ","))
    (flight,) = read_flights(tmp_path / "a.tsv", report=pytest.fail)
    assert flight.positions[:, 0] == pytest.approx(2.0 * flight.times)


def test_our_own_file_may_have_a_title_that_vicon_uses(tmp_path):
    rows = [",".join(map(str, [1, *row])) for row in np.column_stack([TIMES, BALL])]
    (flight,) = read_flights(saved(tmp_path, ["Trajectories", "flight,t,x,y,z", *rows]))
    assert flight.positions == pytest.approx(BALL)


def test_a_broken_row_is_named_and_costs_no_other(tmp_path):
    lines, notes = motive(), []
    lines[50] = lines[50].replace(".", "?")
    (flight,) = read_flights(saved(tmp_path, lines), report=notes.append)
    assert len(flight) == SEEN.sum() - 1
    assert "line 51" in notes[0]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (motive("Cubits"), "unknown unit 'cubits'"),
        (motive()[:3], "no header of 3-D markers as Motive"),
        (vicon()[:4], "no header of 3-D markers as Vicon"),
        ([line.replace("3D", "6D") for line in qualisys()], "as Qualisys"),
        (qualisys()[:12], "no marker falls freely"),
    ],
)
def test_an_unusable_export_is_explained(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read_flights(saved(tmp_path, lines))
