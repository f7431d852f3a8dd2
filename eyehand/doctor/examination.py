"""All the checks of a live graph, for a task's rig or for the one whose nodes are running."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from eyehand.doctor.body import check_body
from eyehand.doctor.controllers import check_controllers
from eyehand.doctor.findings import Finding, error, note, warning
from eyehand.doctor.hardware import check_hardware
from eyehand.doctor.manager import check_managers
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey, Wait, never
from eyehand.doctor.topics import check_topics
from eyehand.doctor.vision import check_vision
from eyehand_core.ros.base import OK, WARN, Wiring

DISCOVERY_TIME_S = 2.0
POLL_PERIOD_S = 0.05


def examine(
    survey: GraphSurvey, rig: ExpectedRig | None, duration: float, wait: Wait
) -> Iterator[Finding]:
    """Listen for `duration` seconds, and yield the findings."""
    rig = rig or survey.running(wait)
    for name in survey.mute:
        fix = "wait until it has started, or restart it; or name the task and its arguments"
        yield warning(name, "it does not answer, so what it needs is not checked", fix)
    if rig is None:
        fix = "to check the drivers alone, name a task: eyehand doctor hanoi --driver lbr"
        yield note("graph", f"no eyehand node runs in {survey.get_namespace()}", fix)
        return
    survey.listen(rig, duration, wait)
    yield from check_topics(rig, survey)
    yield from check_managers(rig, survey, wait)
    yield from check_controllers(rig, survey, wait)
    yield from check_hardware(rig, survey)
    yield from check_body(rig, survey)
    yield from check_vision(rig, survey)
    yield from _check_diagnostics(rig, survey)


def _check_diagnostics(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Pass on the warnings and errors that the rig's own nodes report."""
    for name, status in sorted(survey.reports.items()):
        node = name.partition(":")[0]
        if status.level != OK and node in rig.parameters:
            level = warning if status.level == WARN else error
            fix = f"mend the findings above first; docs/nodes.md leads to the page on {node}"
            yield level(name, status.message, fix)


@contextmanager
def joined(namespace: str) -> Iterator[tuple[GraphSurvey, Wait]]:
    """Join the graph that this shell's environment names, and give it time to be discovered."""
    context = Context()
    arguments = ["--ros-args", "--log-level", "error", "--disable-external-lib-logs"]
    rclpy.init(args=arguments, context=context, signal_handler_options=SignalHandlerOptions.NO)
    survey = GraphSurvey(Wiring("doctor", namespace, context=context))
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(survey)

    def wait(duration: float, until: Callable[[], bool]) -> None:
        end = time.monotonic() + duration
        while not until() and time.monotonic() < end:
            executor.spin_once(POLL_PERIOD_S)

    try:
        wait(DISCOVERY_TIME_S, never)
        yield survey, wait
    finally:
        executor.shutdown()
        survey.destroy_node()
        context.shutdown()
