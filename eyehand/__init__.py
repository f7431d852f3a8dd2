"""Fast eye-hand robot tasks for ROS 2. `docs/python.md` describes the names below.

Each is imported on first use, so that `import eyehand` needs neither ROS nor a simulator.
"""

import importlib
import os
from typing import TYPE_CHECKING, Any

import eyehand_core.compatibility  # noqa: F401

if TYPE_CHECKING:
    from eyehand.analysis.analysis import analyse_bag as analyse_bag
    from eyehand.bags.arrays import read_bag as read_bag
    from eyehand.flights.estimation import fit_ball_model as fit_ball_model
    from eyehand.flights.estimation import flight_spin as flight_spin
    from eyehand.flights.estimation import measure_shots as measure_shots
    from eyehand.flights.estimation import predict_flight as predict_flight
    from eyehand.flights.reading import read_flights as read_flights
    from eyehand.runs.api import run as run
    from eyehand.runs.api import simulate as simulate
    from eyehand.runs.result import ResultTable as ResultTable
    from eyehand.runs.result import RunResult as RunResult
    from eyehand.runs.simulation import TaskSimulation as TaskSimulation
    from eyehand.studies.api import study as study
    from eyehand.studies.result import StudyResult as StudyResult
    from eyehand_core.ball import BallModel as BallModel
    from eyehand_core.errors import InputError as InputError
    from eyehand_core.errors import RunError as RunError
    from eyehand_core.robot import Robot as Robot
    from eyehand_core.robot import load_robot as load_robot
    from paddle_mpc import ilqg as ilqg
    from stereo_vision.predict.flights import Flight as Flight

# Read when NumPy is imported. Our matrices are small, and a pool of threads only takes the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_MODULE_OF = {
    "BallModel": "eyehand_core.ball",
    "Flight": "stereo_vision.predict.flights",
    "InputError": "eyehand_core.errors",
    "ResultTable": "eyehand.runs.result",
    "Robot": "eyehand_core.robot",
    "RunError": "eyehand_core.errors",
    "RunResult": "eyehand.runs.result",
    "StudyResult": "eyehand.studies.result",
    "TaskSimulation": "eyehand.runs.simulation",
    "analyse_bag": "eyehand.analysis.analysis",
    "fit_ball_model": "eyehand.flights.estimation",
    "flight_spin": "eyehand.flights.estimation",
    "ilqg": "paddle_mpc.ilqg",
    "load_robot": "eyehand_core.robot",
    "measure_shots": "eyehand.flights.estimation",
    "predict_flight": "eyehand.flights.estimation",
    "read_bag": "eyehand.bags.arrays",
    "read_flights": "eyehand.flights.reading",
    "run": "eyehand.runs.api",
    "simulate": "eyehand.runs.api",
    "study": "eyehand.studies.api",
}


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


# Hidden from type checkers, so that they know the names above and report a misspelt one.
if not TYPE_CHECKING:
    __all__ = list(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'eyehand' has no attribute {name!r}")
        module = importlib.import_module(_MODULE_OF[name])
        return module if module.__name__.endswith(f".{name}") else getattr(module, name)
