"""Reads measured flights from a CSV file, a motion-capture export or a bag."""

import warnings
from pathlib import Path

from eyehand.bags.ball_points import ball_points
from eyehand.bags.flights import flights_in
from eyehand.bags.layout import is_bag
from eyehand.bags.reader import Bag
from eyehand.bags.setting import setting_of
from eyehand.flights.motion_capture import export_format, exported_flights
from eyehand_core.errors import InputError, Report
from stereo_vision.predict.flights import Flight, usable_flights
from stereo_vision.predict.flights import read_flights as read_csv_flights


def read_flights(
    path: Path | str,
    *,
    topic: str | None = None,
    robot: str | None = None,
    driver: str | None = None,
    config: Path | None = None,
    report: Report = warnings.warn,
) -> list[Flight]:
    """Return the usable flights of a CSV file, a motion-capture export or a bag.

    Args:
        path: A bag; a CSV file with the columns flight, t, x, y and z (s, m, z up); or markers as
            Motive, Vicon or Qualisys export them.
        topic: A bag's topic of positions. By default its markers, or else a stereo pair.
        robot: The robot's name or profile, for a bag that does not state it.
        driver: The driver profile that names a bag's topics.
        config: The parameter file with which a bag was recorded.
        report: Takes a line about each row or flight that is left out.

    Raises:
        InputError: No flight can be used, or the units or axes are wrong.
    """
    path = Path(path)
    if not is_bag(path):
        if topic or robot or driver or config:
            raise InputError(f"{path}: --topic, --robot, --driver and --config are only for bags")
        exported_as = export_format(path)
        if exported_as is None:
            return read_csv_flights(path, report)
        return usable_flights(exported_flights(path, exported_as, report), path, report)
    with Bag(path) as bag:
        setting = setting_of(bag, robot, driver, config)
        has_table = setting.parameter("ball_tracker", "table", setting.task != "juggle")
        flights = flights_in(ball_points(bag, setting, topic, report), table=has_table)
        for loss in bag.losses:
            report(f"{path}: {loss}")
    if not flights:
        raise InputError(f"{path}: no ball falls freely in it; positions must be in metres, z up")
    return usable_flights(flights, path, report)
