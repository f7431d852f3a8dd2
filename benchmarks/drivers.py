"""The figures of docs/hardware.md: whole tasks through simulated plants that imitate drivers.

For example: `python benchmarks/drivers.py hanoi lbr,gripper_action --seeds 3`.
"""

from _experiments import Experiment, parser, run

FIRST_SEED = 101
TASKS = {"hanoi": {}, "juggle": {"balls": 2, "bounces": 100}, "table-tennis": {"shots": 10}}

if __name__ == "__main__":
    command_line = parser(__doc__)
    command_line.add_argument("task", choices=TASKS)
    command_line.add_argument("driver")
    command_line.add_argument("--config")
    command_line.add_argument("--robot")
    arguments = command_line.parse_args()
    options = TASKS[arguments.task] | {"driver": arguments.driver, "config": arguments.config}
    if arguments.robot:
        options["robot"] = arguments.robot
    run(arguments.task, Experiment(arguments.task, [FIRST_SEED], options), arguments)
