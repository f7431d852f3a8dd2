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
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey, Wait
from eyehand.doctor.topics import check_topics
from eyehand.doctor.vision import check_vision
from eyehand_core.ros.base import OK, WARN, Wiring

DISCOVERY_TIME = 2.0  # s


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
    yield from check_controllers(rig, survey, wait)
    yield from check_body(rig, survey)
    yield from check_vision(rig, survey)
    for name, status in sorted(survey.reports.items()):
        if status.level != OK and (node := name.partition(":")[0]) in rig.parameters:
            fix = f"mend the findings above first; docs/nodes.md leads to the page on {node}"
            yield (warning if status.level == WARN else error)(name, status.message, fix)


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
        while not until() and (left := end - time.monotonic()) > 0:
            executor.spin_once(min(left, 0.05))

    try:
        wait(DISCOVERY_TIME, lambda: False)
        yield survey, wait
    finally:
        executor.shutdown()
        survey.destroy_node()
        context.shutdown()
