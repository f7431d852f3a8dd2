"""The action of ros2_control's gripper controllers, before a simulated gripper."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from eyehand_core.nodes.gripper_adapter import gripper_action
from eyehand_core.ros.actions import RESULT_LIFE
from eyehand_core.ros.base import Node
from eyehand_sim.imitation import Imitation

# The stock controller's defaults, without `allow_stalling`, and a tolerance fit for millimetres.
GOAL_TOLERANCE = 0.001
STALL_SPEED = 0.001
STALL_TIME = 1.0


class GripperServer:
    """A goal replaces the last. A stall aborts it and keeps its command; a cancel drops that."""

    def __init__(
        self,
        node: Node[Any],
        imitation: Imitation,
        command: Callable[[float], None],
        measure: Callable[[], tuple[float, float]],
    ) -> None:
        self._node, self._command, self._measure = node, command, measure
        self._kind = gripper_action(imitation.gripper_type)
        self._current: Any = None
        ActionServer(
            node,
            self._kind,
            imitation.gripper_action,
            self._execute,
            goal_callback=self._judge,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
            result_timeout=RESULT_LIFE,
        )

    @staticmethod
    def _judge(request: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if len(_positions(request)) == 1 else GoalResponse.REJECT

    async def _execute(self, handle: Any) -> Any:
        node, result, [target] = self._node, self._kind.Result(), _positions(handle.request)
        self._current, moved_at = handle, node.now()
        self._command(target)

        def is_over() -> bool:
            nonlocal moved_at
            position, speed = self._measure()
            moved_at = node.now() if abs(speed) > STALL_SPEED else moved_at
            result.reached_goal = abs(position - target) < GOAL_TOLERANCE
            result.stalled = node.now() > moved_at + STALL_TIME
            replaced = self._current is not handle
            return result.reached_goal or result.stalled or replaced or handle.is_cancel_requested

        await node.until(is_over)
        if handle.is_cancel_requested:
            self._command(self._measure()[0])
            handle.canceled()
        elif result.reached_goal:
            handle.succeed()
        else:
            handle.abort()
        node.wake()
        return result


def _positions(request: Any) -> list[float]:
    position = request.command.position
    return [position] if isinstance(position, float) else list(position)
