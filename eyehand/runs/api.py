"""`eyehand.run` and `eyehand.simulate`."""

import os
import shutil
import tempfile
import weakref
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eyehand.runs.result import ResultTable, RunResult
from eyehand.runs.task import prepare
from eyehand_core.errors import RunError

if TYPE_CHECKING:
    from eyehand.runs.simulation import TaskSimulation


def simulate(task: str, **options: Any) -> "TaskSimulation":
    """Return a task's simulation at time 0, for a `with` block. It takes the options of `run`."""
    prepared = prepare(task, options)
    from eyehand.runs.simulation import TaskSimulation

    return TaskSimulation(*prepared)


def run(
    task: str,
    *,
    record: str | os.PathLike[str] | None = None,
    tables: bool = True,
    **options: Any,
) -> RunResult:
    """Simulate a task to its end, as `eyehand run` does.

    Args:
        task: `table-tennis`, `rally`, `game`, `balance`, `walk`, `juggle` or `hanoi`.
        record: Where to write a bag.
        tables: Without `record`, whether to keep a temporary bag for the result's `tables`.
        **options: The command's options, such as `shots=5`, `robot="g1"`, `seed=3`, `sim`,
            `conditions="lab"`, `calibration`, `clock="free"` and `config`;
            `parameters={"NODE.KEY": value}` for `--set`; `use={"NODE": "MODULE"}`;
            and `driver`, the profiles of drivers for the simulator to imitate.

    Raises:
        InputError: An option, a file or a parameter cannot be used.
        RunError: The simulator, or a module given to `use`, failed.
    """
    from eyehand.bags.recording import recording
    from eyehand.bags.writer import check_destination

    if record:
        check_destination(Path(record))
    bag = _Bag(record) if record or tables else None
    with ExitStack() as stack:
        simulation = stack.enter_context(simulate(task, **options))
        if bag:
            stack.enter_context(recording(simulation, bag.path))
        simulation.complete()
        figures = simulation.result()
    if simulation.failure:
        raise RunError(simulation.failure)
    return RunResult(figures, bag.tables if bag else None)


class _Bag:
    """The user's bag, or else a temporary one that lasts as long as this object."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        if not path:
            folder = tempfile.mkdtemp(prefix="eyehand-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            path = Path(folder, "run")
        self.path = Path(path).absolute()

    def tables(self) -> dict[str, ResultTable]:
        from eyehand.analysis.analysis import analyse_bag

        tables = analyse_bag(self.path).tables
        return {name: ResultTable(table.columns, table.rows) for name, table in tables.items()}
